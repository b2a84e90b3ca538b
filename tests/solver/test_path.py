import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

import srdgene as sg
from srdgene.solver.kernels import losses


def loss_and_slope(r, loss):
    """The losses' tables, written out again."""
    zones = [r >= 1, r >= 0, r >= -1, r < -1]
    if loss == "huber":
        return (
            np.select(zones, [0, (1 - r) ** 2, 1 - 2 * r, 1 - 2 * r]),
            np.select(zones, [0, 2 * (r - 1), -2, -2]),
        )
    return (
        np.select(zones, [0, (1 - r) ** 2, 2 - (1 + r) ** 2, 2]),
        np.select(zones, [0, 2 * (r - 1), -2 * (1 + r), 0]),
    )


def objective(X, y, w, coef, intercept, l1, l2, loss):
    values, _ = loss_and_slope(y * (X @ coef + intercept), loss)
    return w @ values + l1 * np.abs(coef).sum() + l2 / 2 * coef @ coef


def kkt_residual(X, y, w, coef, intercept, l1, l2, loss):
    slopes = w * y * loss_and_slope(y * (X @ coef + intercept), loss)[1]
    gradient = X.T @ slopes + l2 * coef
    by_gene = np.where(coef != 0, np.abs(gradient + l1 * np.sign(coef)), np.abs(gradient) - l1)
    return max(by_gene.max(), abs(slopes.sum()))


def problem(seed, n=60, p=150, positive=0.5, shift=1.0):
    rng = np.random.default_rng(seed)
    y = np.where(np.arange(n) < max(round(positive * n), 1), 1.0, -1.0)
    X = rng.standard_normal((n, p)) + rng.uniform(0, 1.5) * rng.standard_normal((n, 1))
    X[:, :5] += shift * y[:, None]
    return X, y


def balanced(y):
    return 0.5 / np.where(y > 0, (y > 0).sum(), (y < 0).sum())


@pytest.fixture(scope="module")
def colon():
    adata = sg.datasets.colon()
    X = adata.X.clip(100, 16000)
    X = np.log10(X[:, (X.max(0) / X.min(0) > 5) & (X.max(0) - X.min(0) > 500)])
    return (X - X.mean(0)) / X.std(0), np.where(adata.obs["label"] == "tumour", 1.0, -1.0)


@pytest.mark.parametrize("loss", ["ramp", "huber"])
def test_the_losses_are_those_of_the_paper(loss):
    r = np.linspace(-3, 3, 601)
    values, slopes = loss_and_slope(r, loss)
    np.testing.assert_allclose(losses.value(r, loss == "ramp", 1.0), values, atol=1e-12)
    np.testing.assert_allclose(losses.slope(r, loss == "ramp", 1.0), slopes, atol=1e-12)


@pytest.mark.parametrize(
    ("l1", "l2", "expected", "n_genes", "expected_intercept"),
    [
        (0.5, 0.1, 0.7273686, 8, 0.30383),
        (0.2, 1, 0.5152671, 47, 0.29946),
        (0.05, 0.01, 0.1841264, 39, 0.35753),
        (0.3, 10, 0.6904814, 118, 0.29999),
    ],
)
def test_huber_gives_gcdnets_objectives(colon, l1, l2, expected, n_genes, expected_intercept):
    X, y = colon
    [coef], [intercept] = sg.srd_path(X, y, [l1], l2, loss="huber")
    found = objective(X, y, np.full(62, 1 / 62), coef, intercept, l1, l2, "huber")
    assert found == pytest.approx(expected, abs=1e-6)
    assert np.count_nonzero(coef) == n_genes
    assert intercept == pytest.approx(expected_intercept, abs=1e-5)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("l1", "l2", "delta"), [(0.1, 0, 1), (0.02, 0.5, 0.3), (0, 2, 2.5)])
def test_huber_matches_cvxpy(seed, l1, l2, delta):
    X, y = problem(seed, n=40, p=60, positive=0.35)
    X = X * np.geomspace(0.2, 5, 60) + 3
    w = np.random.default_rng(seed).dirichlet(np.ones(40))
    b, b0 = cp.Variable(60), cp.Variable()
    shortfall = cp.pos(1 - cp.multiply(y, X @ b + b0))
    goal = w @ cp.huber(shortfall, delta) / delta + l1 * cp.norm1(b) + l2 / 2 * cp.sum_squares(b)
    least = cp.Problem(cp.Minimize(goal)).solve(solver="CLARABEL")
    [b.value], [b0.value] = sg.srd_path(X, y, [l1], l2, loss="huber", sample_weight=w, delta=delta)
    assert goal.value == pytest.approx(least, abs=1e-6)


@given(
    seed=st.integers(0, 10_000),
    n=st.integers(4, 250),
    p=st.integers(5, 300),
    l2=st.sampled_from([0, 0.01, 1, 100]),
    loss=st.sampled_from(["ramp", "huber"]),
    tol=st.sampled_from([1e-4, 1e-6, 1e-8]),
    form=st.sampled_from(["plain", "rescaled", "sparse", "copies"]),
)
def test_every_fit_meets_the_kkt_conditions(seed, n, p, l2, loss, tol, form):
    X, y = problem(seed, n, p, positive=0.4)
    rng = np.random.default_rng(seed)
    if form == "rescaled":
        X = X * rng.lognormal(0, 1, p) + rng.normal(0, 10, p)
    elif form == "sparse":
        X = sparse.csr_array(np.where(X > 1, X, 0))
    elif form == "copies":
        X[:, 1], X[:, 2] = X[:, 0], 7.0
    w, l1s = rng.dirichlet(np.ones(n)), rng.permutation(np.geomspace(1.5, 0.01, 8))
    fits = sg.srd_path(X, y, l1s, l2, loss=loss, sample_weight=w, tol=tol)
    for coef, intercept, l1 in zip(*fits, l1s, strict=True):
        assert kkt_residual(X, y, w, coef, intercept, l1, l2, loss) <= tol


@pytest.mark.parametrize("convert", [np.asarray, lambda X: sparse.csr_array(X * (X > 1))])
def test_genes_that_a_bound_rules_out_meet_the_kkt_conditions_too(convert):
    X, y = problem(0, n=300, p=3000, shift=0.5)
    X, w, l1s = convert(X), balanced(y), np.geomspace(1.0, 0.03, 50)
    for coef, intercept, l1 in zip(*sg.srd_path(X, y, l1s, 1, tol=1e-4), l1s, strict=True):
        assert kkt_residual(X, y, w, coef, intercept, l1, 1, "ramp") <= 1e-4


@pytest.mark.parametrize("l2", [0, 1, 10])
def test_the_ramp_path_on_colon_is_stationary_and_not_trivial(colon, l2):
    X, y = colon
    w, l1s = np.full(62, 1 / 62), np.geomspace(1.2, 0.03, 30)
    for coef, intercept, l1 in zip(*sg.srd_path(X, y, l1s, l2), l1s, strict=True):
        assert kkt_residual(X, y, w, coef, intercept, l1, l2, "ramp") <= 1e-6
        if l1 < 0.3:
            assert (np.sign(X @ coef + intercept) != y).mean() < 0.2


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("positive", "weighted"), [(1 / 2, True), (1 / 6, True), (1 / 21, True), (0.4, False)]
)
def test_a_path_does_not_collapse(seed, positive, weighted):
    X, y = problem(seed, n=210, positive=positive)
    X -= X.mean(axis=1, keepdims=True)
    w = balanced(y) if weighted else None
    coefs, intercepts = sg.srd_path(X, y, np.geomspace(2.5, 0.1, 30), 1.0, sample_weight=w)
    for coef, intercept in zip(coefs[-12:], intercepts[-12:], strict=True):
        assert balanced(y) @ (np.sign(X @ coef + intercept) != y) < 0.1


def test_a_weight_of_two_is_a_sample_twice():
    X, y = problem(0)
    counts = np.arange(60) % 3
    weighted = sg.srd_path(X, y, [0.3, 0.1], 1, sample_weight=counts, tol=1e-9)
    repeated = sg.srd_path(X.repeat(counts, 0), y.repeat(counts), [0.3, 0.1], 1, tol=1e-9)
    np.testing.assert_allclose(weighted[0], repeated[0], atol=1e-7)


@pytest.mark.parametrize("convert", [np.asfortranarray, sparse.csc_matrix, lambda X: X.astype(int)])
def test_layouts_agree_and_are_left_alone(convert):
    X, y = problem(1)
    X = np.round(X).clip(0)
    given_X = convert(X)
    found = sg.srd_path(given_X, y, [0.1], 1, tol=1e-9)
    np.testing.assert_allclose(found[0], sg.srd_path(X, y, [0.1], 1, tol=1e-9)[0], atol=1e-7)
    assert (given_X != X).sum() == 0


def test_a_fit_that_did_not_converge_is_reported():
    with pytest.warns(ConvergenceWarning, match="1 of 1 fits"):
        sg.srd_path(*problem(0), [0.01], 0.01, max_steps=1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": np.arange(60) % 2}, "-1 and"),
        ({"y": np.ones(60)}, "Both classes"),
        ({"y": np.ones(5)}, "one label"),
        ({"X": np.full((60, 2), np.nan)}, "missing"),
        ({"l1s": [-1]}, "negative"),
        ({"l1s": []}, "one or more"),
        ({"loss": "hinge"}, "loss must"),
        ({"delta": 2}, "delta"),
        ({"sample_weight": -np.ones(60)}, "sample_weight"),
    ],
)
def test_bad_arguments_are_named(change, message):
    X, y = problem(0)
    with pytest.raises(sg.InputError, match=message):
        sg.srd_path(**{"X": X, "y": y, "l1s": [0.1], "l2": 1} | change)


def test_a_path_with_more_coefficients_than_there_was_room_for_is_whole(monkeypatch):
    X, y = np.random.default_rng(0).standard_normal((30, 80)), np.tile([-1, 1], 15)
    expected = sg.srd_path(X, y, [0.3, 0.1, 0.01], 1.0)[0]
    monkeypatch.setattr("srdgene.solver.batch._FIRST_ROOM", 4)
    np.testing.assert_array_equal(sg.srd_path(X, y, [0.3, 0.1, 0.01], 1.0)[0], expected)
