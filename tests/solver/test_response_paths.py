import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import srdgene as sg


def survival(seed, n=40, p=12):
    """Most times are tied."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n, p)) * (rng.random((n, p)) < 0.7)
    times = np.ceil(4 * rng.exponential(np.exp(-X[:, 0])))
    return X, np.rec.fromarrays([np.arange(n) % 4 > 0, times], names="event,time")


@pytest.mark.parametrize(("l1", "l2"), [(0.1, 0.0), (0.02, 0.5), (0.0, 0.1)])
def test_the_cox_fit_is_cvxpys_with_ties_strata_and_weights(l1, l2):
    X, y = survival(0)
    strata, weights = np.arange(len(y)) % 3, np.linspace(1, 2, len(y))
    weights /= weights.sum()
    coef = cp.Variable(X.shape[1])
    objective = l1 * cp.norm1(coef) + l2 / 2 * cp.sum_squares(coef)
    for i in np.flatnonzero(y.event):
        own = (y.time >= y.time[i]) & (strata == strata[i])
        objective += weights[i] * (
            cp.log_sum_exp(X[own] @ coef + np.log(weights[own])) - X[i] @ coef
        )
    cp.Problem(cp.Minimize(objective)).solve(solver=cp.CLARABEL)
    found = sg.cox_path(X, y, [l1], l2, strata=strata, sample_weight=weights, tol=1e-8)
    np.testing.assert_allclose(found[0], coef.value, atol=2e-4)


@given(st.integers(0, 10**6), st.sampled_from([3, 200]), st.sampled_from([0.0, 1.0]), st.booleans())
def test_a_cox_path_solves_the_score_equations(seed, n_genes, l2, is_sparse):
    X, y = survival(seed, p=n_genes)
    l1s = np.geomspace(0.4, 0.04, 5)
    coefs = sg.cox_path(sparse.csr_array(X) if is_sparse else X, y, l1s, l2)
    for l1, coef in zip(l1s, coefs, strict=True):
        shares = (y.time >= y.time[y.event, None]) * np.exp(X @ coef)
        means = shares @ X / shares.sum(axis=1, keepdims=True)
        score = (X[y.event] - means).sum(axis=0) / len(y) - l2 * coef
        assert np.abs(score).max() < l1 + 2e-6
        np.testing.assert_allclose(score[coef != 0], l1 * np.sign(coef[coef != 0]), atol=2e-6)


def numbers(seed=0):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((80, 10))
    y = 30 + 0.6 * X[:, 0] + 0.1 * rng.standard_normal(80)
    y[np.argsort(X[:, 0])[:8]] += 20  # wrong, and where they pull most
    return X, y


def test_hubers_regression_is_cvxpys():
    X, y = numbers()
    coef, intercept = cp.Variable(10), cp.Variable()
    loss = cp.sum(cp.huber(y - X @ coef - intercept, 1)) / len(y)
    cp.Problem(cp.Minimize(loss + 0.05 * cp.norm1(coef) + 0.1 * cp.sum_squares(coef))).solve(
        cp.CLARABEL
    )
    coefs, intercepts = sg.regression_path(X, y, [0.05], 0.2, loss="huber")
    np.testing.assert_allclose(
        [*coefs[0], intercepts[0]], [*coef.value, intercept.value], atol=1e-4
    )


def test_the_ramp_fits_as_if_the_wrong_values_were_not_there():
    X, y = numbers()
    right = y < 40
    expected = np.linalg.lstsq(np.column_stack([X, np.ones(80)])[right], y[right])[0]
    coefs, intercepts = sg.regression_path(X, y, [0.1, 0.0], 0.0)
    np.testing.assert_allclose([*coefs[1], intercepts[1]], expected, atol=1e-4)
    assert abs(sg.regression_path(X, y, [0.0], 0.0, loss="huber")[0][0, 0] - 0.6) > 0.1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda y: y.time, "structured array"),
        (lambda y: np.rec.fromarrays([y.time, y.event]), "structured array"),
        (lambda y: np.rec.fromarrays([y.event, -y.time]), "not negative"),
        (lambda y: np.rec.fromarrays([y.event & False, y.time]), "No sample had the event"),
    ],
)
def test_bad_survival_is_refused(change, message):
    X, y = survival(0)
    with pytest.raises(sg.InputError, match=message):
        sg.cox_path(X, change(y), [0.1], 0.0)
