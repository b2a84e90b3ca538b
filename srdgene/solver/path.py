"""The regularisation path for one data set, as given."""

import warnings

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike
from scipy import sparse

from srdgene import errors
from srdgene.errors import InputError
from srdgene.matrix import Matrix
from srdgene.solver.batch import MAX_STEPS, Times, solve_paths
from srdgene.solver.design import standardise
from srdgene.solver.loss import Loss

# Above this tolerance, in units of a gene's SD, float32 columns are exact enough.
_SINGLE_PRECISION_TOL = 2e-5


def srd_path(
    X: Matrix,
    y: ArrayLike,
    l1s: ArrayLike,
    l2: float,
    *,
    loss: str = "ramp",
    sample_weight: ArrayLike | None = None,
    tol: float = 1e-6,
    delta: float = 1.0,
    max_steps: int = MAX_STEPS,
) -> tuple[ndarray, ndarray]:
    """Minimise ``sum(w * loss(y * (X @ b + b0))) + l1 * |b|_1 + l2 / 2 * |b|^2`` for each l1.

    The ramp is not convex, so its solution is the stationary point reached from the convex fit
    and then followed from larger l1 to smaller.

    Parameters
    ----------
    X
        Samples x genes, dense or sparse. Used as given: not scaled, not changed.
    y
        -1 or +1 for each sample.
    l1s
        Lasso penalties, in any order.
    l2
        The ridge penalty; it may be 0.
    loss
        ``"ramp"``, the smoothed ramp, or ``"huber"``, its convex part.
    sample_weight
        The weights w; they are scaled to sum to 1. Equal by default.
    tol
        The bound on the KKT residual. A fit that misses it raises a `ConvergenceWarning`.
    delta
        For ``"huber"``, the width of the loss's quadratic zone.
    max_steps
        The most Newton steps for one fit.

    Returns
    -------
    The coefficients, ``(len(l1s), n_genes)``, and the intercepts.
    """
    chosen = Loss(loss, delta)
    X, signs, weights = check_problem(X, y, sample_weight)
    return path_as_given(X, signs, weights, l1s, l2, chosen, tol, max_steps)


def path_as_given(
    X: Matrix,
    y: ndarray,
    weights: ndarray,
    l1s: ArrayLike,
    l2: float,
    loss: Loss,
    tol: float,
    max_steps: int,
    rows: ndarray | None = None,
    times: Times | None = None,
) -> tuple[ndarray, ndarray]:
    """With the penalties on the genes' own units. `rows` of X are in the order of `y`."""
    penalties = np.atleast_1d(np.asarray(l1s, dtype=np.float64))
    if penalties.ndim != 1 or not len(penalties):
        raise InputError("l1s must be a list of one or more numbers.")
    check_penalties([*penalties, l2], tol)
    order = np.argsort(-penalties, kind="stable")

    design = standardise(X, rows, dtype=np.float32) if tol > 1e-5 else None
    if design is None or _needs_double(design.means, design.spreads, tol):
        design = standardise(X, rows, dtype=np.float64)
    # Centring moves a gene's gradient by its mean times the intercept's gradient.
    inner_tol = 0.9 * tol / (1 + np.abs(design.means).max())
    factors = np.where(design.spreads > 0, design.inverse_spreads, 1.0)
    paths = solve_paths(
        design, y, weights[None], penalties[order], l2,
        loss=loss, tol=inner_tol, factors=factors, max_steps=max_steps, times=times,
    )  # fmt: skip
    if not paths.converged.all():
        warnings.warn(
            f"{(~paths.converged).sum()} of {len(order)} fits did not converge in {max_steps} "
            "Newton steps. Standardise the genes, or raise l2, tol or max_steps.",
            errors.ConvergenceWarning,
            stacklevel=3,
        )
    values = paths.values * factors[paths.genes]
    coefs, intercepts = np.zeros((len(order), X.shape[1])), np.empty(len(order))
    coefs[order[paths.fits], paths.genes] = values
    offsets = np.bincount(paths.fits, values * design.means[paths.genes], len(order))
    intercepts[order] = paths.intercepts[0] - offsets
    return coefs, intercepts


def _needs_double(means: ndarray, spreads: ndarray, tol: float) -> bool:
    return bool(tol < _SINGLE_PRECISION_TOL * max((spreads + 0.1 * np.abs(means)).max(), 1.0))


def check_penalties(penalties: list[float], tol: float) -> None:
    if not all(0 <= penalty < np.inf for penalty in penalties) or not tol > 0:
        raise InputError("The penalties must be finite and not negative, and tol must be positive.")


def check_problem(
    X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None
) -> tuple[Matrix, ndarray, ndarray]:
    """Return X as floats, y as signs, and weights that sum to 1; or say what is wrong."""
    signs = np.asarray(y)
    X, weights = check_samples(X, signs.shape, sample_weight)
    if not np.isin(signs, (-1, 1)).all():
        raise InputError("y must hold only -1 and +1.")
    if len(np.unique(signs[weights > 0])) < 2:
        raise InputError("Both classes need a sample whose weight is above zero.")
    return X, signs.astype(np.float64), weights


def check_samples(
    X: Matrix, shape_of_y: tuple[int, ...], sample_weight: ArrayLike | None
) -> tuple[Matrix, ndarray]:
    X = X.tocsr() if sparse.issparse(X) else np.asarray(X)
    if X.dtype not in (np.float32, np.float64):
        X = X.astype(np.float64)
    if sparse.issparse(X) and not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    if X.ndim != 2 or not X.shape[1] or shape_of_y != X.shape[:1]:
        raise InputError(f"X has shape {X.shape} and y {shape_of_y}; each row needs one label.")
    if not np.isfinite(X.data if sparse.issparse(X) else X).all():
        raise InputError("X holds missing or infinite values.")
    weights = np.ones(shape_of_y) if sample_weight is None else np.asarray(sample_weight, float)
    if weights.shape != shape_of_y or not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError("sample_weight needs a finite weight, zero or more, for each sample.")
    return X, weights / (weights.sum() or 1.0)
