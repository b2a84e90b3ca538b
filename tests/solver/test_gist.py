import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

import srdgene as sg
from srdgene.solver.gist import gist_fit

KNOTS = [-1, 0, 1]
SEEDS = st.integers(0, 10_000)
L1S, L2S = st.sampled_from([0.02, 0.1, 0.4]), st.sampled_from([0.05, 1.0, 20.0])


def problem(seed):
    """Genes that are not centred, a fifth of the labels flipped, and unequal weights."""
    rng = np.random.default_rng(seed)
    y = np.resize([1.0, -1.0], 40)
    X = rng.normal(rng.uniform(-5, 5, 60), 1, (40, 60))
    X[:, :5] += y[:, None]
    y[:8] *= -1
    weights = rng.uniform(0.5, 2, 40)
    return X, y, weights / weights.sum()


def penalty(coef, l1, l2):
    return l1 * np.abs(coef).sum() + l2 / 2 * coef @ coef


def convex_objective(X, y, weights, coef, intercept, l1, l2, delta):
    shortfall = np.maximum(1 - y * (X @ coef + intercept), 0)
    loss = np.where(shortfall < delta, shortfall**2 / delta, 2 * shortfall - delta)
    return weights @ loss + penalty(coef, l1, l2)


def ramp_objective(X, y, weights, coef, intercept, l1, l2):
    r = np.clip(y * (X @ coef + intercept), -1, 1)
    return weights @ (1 - 2 * r + r * np.abs(r)) + penalty(coef, l1, l2)


def ramp_residual(X, y, weights, coef, intercept, l1, l2):
    slopes = weights * y * np.interp(y * (X @ coef + intercept), KNOTS, [0, -2, 0])
    gradient = slopes @ X + l2 * coef
    excess = np.abs(gradient + l1 * np.sign(coef)) - l1 * (coef == 0)
    return max(excess.max(), abs(slopes.sum()))


@given(SEEDS, L1S, L2S, st.sampled_from([0.3, 1.0, 2.5]))
def test_gist_and_newton_agree_on_convex_problems(seed, l1, l2, delta):
    X, y, weights = problem(seed)
    options = {"loss": "huber", "sample_weight": weights, "delta": delta}
    fit = gist_fit(X, y, l1, l2, **options)
    [coef], [intercept] = sg.srd_path(X, y, [l1], l2, **options)
    reached = convex_objective(X, y, weights, fit.coef, fit.intercept, l1, l2, delta)
    assert fit.objectives == pytest.approx([reached], abs=1e-12)
    assert reached == pytest.approx(
        convex_objective(X, y, weights, coef, intercept, l1, l2, delta), abs=1e-9
    )


@pytest.mark.parametrize(("l1", "l2"), [(0.1, 0.0), (0.0, 1.0)])
def test_gist_matches_cvxpy_with_one_penalty(l1, l2):
    X, y, weights = problem(0)
    coef, intercept = cp.Variable(X.shape[1]), cp.Variable()
    loss = weights @ cp.huber(cp.pos(1 - cp.multiply(y, X @ coef + intercept)))
    least = cp.Problem(cp.Minimize(loss + l1 * cp.norm1(coef) + l2 / 2 * cp.sum_squares(coef)))
    fit = gist_fit(X, y, l1, l2, loss="huber", sample_weight=weights)
    assert fit.objectives[-1] == pytest.approx(least.solve(cp.CLARABEL), abs=1e-7)


@given(SEEDS, L1S, L2S)
def test_the_dc_loop_descends_from_the_convex_fit_to_a_stationary_point(seed, l1, l2):
    X, y, weights = data = problem(seed)
    fit = gist_fit(X, y, l1, l2, sample_weight=weights)
    convex = gist_fit(X, y, l1, l2, sample_weight=weights, loss="huber")
    assert fit.objectives[0] == pytest.approx(ramp_objective(*data, *convex[:2], l1, l2))
    assert fit.objectives[-1] == pytest.approx(ramp_objective(*data, *fit[:2], l1, l2))
    assert (np.diff(fit.objectives) <= 1e-14).all()
    assert ramp_residual(*data, *fit[:2], l1, l2) <= 1e-6
    [coef], [intercept] = sg.srd_path(X, y, [l1], l2, sample_weight=weights)
    assert ramp_residual(*data, coef, intercept, l1, l2) <= 1e-6


@pytest.mark.parametrize("convert", [sparse.csr_matrix, sparse.csc_array])
def test_sparse_input_gives_the_dense_fit(convert):
    X, y, _ = problem(1)
    X[X < 0] = 0
    dense, other = gist_fit(X, y, 0.1, 1.0), gist_fit(convert(X), y, 0.1, 1.0)
    assert dense.coef.any()
    np.testing.assert_allclose(other.coef, dense.coef, atol=1e-5)


def test_a_fit_that_runs_out_of_steps_is_reported():
    X, y, _ = problem(2)
    with pytest.warns(ConvergenceWarning, match="in 3 steps"):
        assert gist_fit(X, y, 0.05, 0.1, max_steps=3).n_steps == 3


def test_a_negative_penalty_is_refused():
    with pytest.raises(sg.InputError, match="penalties"):
        gist_fit(*problem(3)[:2], -0.1, 1.0)
