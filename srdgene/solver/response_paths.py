"""The regularisation paths of a number and of survival, for one data set as given."""

import numpy as np
import pandas as pd
from numpy import ndarray
from numpy.typing import ArrayLike

from srdgene.errors import InputError
from srdgene.matrix import Matrix
from srdgene.solver.batch import MAX_STEPS, Times
from srdgene.solver.loss import Loss
from srdgene.solver.path import check_samples, path_as_given


def regression_path(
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
    """As `srd_path`, for numbers `y`, whose margin is ``1 - |y - X @ b - b0|``.

    Both losses are the squared error up to a residual of 1, so scale `y` to suit. From there
    ``"huber"`` grows linearly, and ``"ramp"`` levels off at a residual of 2.
    """
    X, weights = check_samples(X, np.shape(y), sample_weight)
    numbers = np.asarray(y, np.float64)
    if not np.isfinite(numbers).all():
        raise InputError("y holds missing or infinite values.")
    middle = np.median(numbers[weights > 0])  # where the fit starts
    chosen = Loss(loss, delta, "numbers")
    coefs, intercepts = path_as_given(X, numbers - middle, weights, l1s, l2, chosen, tol, max_steps)
    return coefs, intercepts + middle


def cox_path(
    X: Matrix,
    y: ArrayLike,
    l1s: ArrayLike,
    l2: float,
    *,
    strata: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    tol: float = 1e-6,
    max_steps: int = MAX_STEPS,
) -> ndarray:
    """Minimise ``-loglik(X @ b) / n + l1 * |b|_1 + l2 / 2 * |b|^2`` for each l1.

    The likelihood is Cox's partial one, with Breslow's rule for tied times. `y` is as in
    scikit-survival: records of whether the event happened, and the time. Each of the `strata` has a
    baseline hazard of its own. The other arguments are as in `srd_path`.

    Returns
    -------
    The coefficients, ``(len(l1s), n_genes)``.
    """
    times, events = times_and_events(y)
    X, weights = check_samples(X, times.shape, sample_weight)
    codes = np.zeros(len(times), int) if strata is None else pd.factorize(np.asarray(strata))[0]
    if codes.shape != times.shape or codes.min() < 0:
        raise InputError("strata needs a value, not a missing one, for each sample.")
    if not weights @ events:
        raise InputError("No sample had the event.")
    order = np.lexsort((-times, codes))
    return path_as_given(
        X, events[order], weights[order], l1s, l2, Loss(of="events"), tol, max_steps,
        order, Times.of(times[order], codes[order]),
    )[0]  # fmt: skip


def is_survival(y: ArrayLike) -> bool:
    return getattr(getattr(y, "dtype", None), "names", None) is not None


def times_and_events(y: ArrayLike) -> tuple[ndarray, ndarray]:
    """From scikit-survival's records."""
    records = np.asarray(y)
    names = records.dtype.names or ()
    if records.ndim != 1 or len(names) != 2 or records.dtype[0].kind != "b":
        raise InputError(
            "y must be a structured array with two fields: True where the event happened, and the "
            "time. np.rec.fromarrays([events, times]) makes one."
        )
    times = records[names[1]].astype(np.float64)
    if not (np.isfinite(times) & (times >= 0)).all():
        raise InputError("The times must be finite, and not negative.")
    return times, records[names[0]]
