"""Maximum likelihood on a few terms, such as the clinical variables."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy import ndarray
from scipy.special import expit

from srdgene.study.responses.response import Derivatives

# On standardised terms, against a sum over the samples: it only keeps finite the coefficient of a
# level that holds no event, or one class alone.
_RIDGE = 0.01
_MOST_STEPS, _LONGEST_STEP = 50, 3.0


class Coefficients(NamedTuple):
    coef: ndarray
    intercept: float
    errors: ndarray  # standard errors, by Huber's sandwich

    def __call__(self, terms: ndarray) -> ndarray:
        return terms @ self.coef + self.intercept


def regress(derivatives: Callable[[ndarray], Derivatives], terms: ndarray) -> Coefficients:
    """By Newton's method. `terms` is samples x any number, and may be collinear."""
    means, spreads = terms.mean(axis=0), terms.std(axis=0)
    spreads = np.where(spreads > 1e-12 * np.abs(means), spreads, np.inf)
    columns = np.column_stack([(terms - means) / spreads, np.ones(len(terms))])
    coef, ridge = np.zeros(columns.shape[1]), _RIDGE * np.eye(columns.shape[1])
    for _ in range(_MOST_STEPS):
        slopes, hessian = derivatives(columns @ coef)
        covariance = np.linalg.inv(columns.T @ hessian(columns) + ridge)
        step = covariance @ (slopes @ columns + _RIDGE * coef)
        length = np.abs(columns @ step).max()
        coef -= step / max(length / _LONGEST_STEP, 1.0)
        if length < 1e-3:  # so what is left is near its square
            break
    own = coef[:-1] / spreads
    errors = np.linalg.norm(slopes[:, None] * columns @ covariance, axis=0)
    return Coefficients(own, coef[-1] - means @ own, errors[:-1] / spreads)


def logistic(signs: ndarray, scores: ndarray, weights: ndarray) -> Derivatives:
    shares = expit(scores)
    curvature = weights * shares * (1 - shares)
    return Derivatives(weights * (shares - (signs > 0)), lambda terms: curvature[:, None] * terms)
