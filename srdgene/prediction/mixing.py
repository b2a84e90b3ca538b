"""Weigh the scores of several contrasts against each other.

Each contrast is fitted alone, and knows nothing of which classes are alike: a model of cytotoxic T
cells against the rest scores NK cells highly too. A multinomial regression on the out-of-fold
scores learns that. It is linear, so the predictor stays a linear function of the genes.
"""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray
from scipy.optimize import minimize
from scipy.special import log_softmax

from srdgene.fitting.splits import Split
from srdgene.prediction.calibration import class_scores, margins
from srdgene.study.sampling import cap_each
from srdgene.study.study import Stream, Study

_RIDGE = 3.0  # against a loss that is summed over the samples
_PER_CLASS = 200


@dataclass(frozen=True)
class Mixer:
    matrix: ndarray  # contrasts x contrasts
    offsets: ndarray

    def __call__(self, scores: ndarray) -> ndarray:
        return scores @ self.matrix + self.offsets


def mixing_rows(study: Study, split: Split) -> ndarray:
    """Enough training rows to fit a mixer on; none for one contrast, which needs no mixing."""
    rows = split.training_rows(study)
    if len(study.contrasts) == 1:
        return rows[:0]
    return rows[cap_each(study.codes[rows], _PER_CLASS, study.rng(Stream.MIXING, *split.stream))]


def fit_mixer(study: Study, rows: ndarray, scores: ndarray) -> Mixer:
    """From the `scores` of `rows`. The mixed scores have margins of about 1."""
    if len(study.contrasts) == 1:
        return Mixer(np.ones((1, 1)), np.zeros(1))
    outcomes, codes, n = study.outcomes[rows], study.codes[rows], len(study.contrasts)
    weights = study.weights[rows] * np.bincount(study.codes)[codes] / np.bincount(codes)[codes]
    if study.settings.balanced:
        weights = 1 / np.bincount(outcomes)[outcomes]
    weights = weights / weights.mean()
    inputs = np.column_stack([scores, np.ones(len(rows))])
    targets = np.eye(n + study.has_baseline)[outcomes] * weights[:, None]
    ridge = np.append(np.full(n, _RIDGE), 0.0)[:, None]

    def loss_and_gradient(flat: ndarray) -> tuple[float, ndarray]:
        coef = flat.reshape(n + 1, -1)
        logs = log_softmax(inputs @ coef, axis=1)
        gradient = inputs.T @ (np.exp(logs) * weights[:, None] - targets) + ridge * coef
        return (ridge * coef**2).sum() / 2 - (targets * logs).sum(), gradient.ravel()

    start = np.zeros((n + 1) * targets.shape[1])
    coef = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B").x.reshape(n + 1, -1)
    if study.has_baseline:
        coef = coef[:, :n] - coef[:, n:]
    by_class = class_scores(inputs @ coef, has_baseline=study.has_baseline)
    coef = coef / (np.abs(margins(by_class, outcomes)).mean() or 1.0)
    return Mixer(coef[:n], coef[n])
