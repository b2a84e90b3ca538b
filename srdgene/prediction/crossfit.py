"""The predictor that resists wrong labels.

With more genes than samples, a fit absorbs a wrong label before the ramp can reject it, but a
margin taken out of fold sees it. So each round cross-validates the grid, averages the best grid
points, and leaves the samples whose margin is clearly negative out of the next round. The fold
models of the later rounds are averaged into one linear model.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from srdgene.fitting.grid import PenaltyGrid
from srdgene.fitting.linear import LinearModel
from srdgene.fitting.training import TrainingSet
from srdgene.fitting.validation import CrossValidation, cross_validate, inner_folds, search

_BEST_POINTS = 8  # of the grid
_ROWS = 3  # of the grid, which the later rounds keep


class CrossFit(NamedTuple):
    model: LinearModel
    scores: ndarray  # of the training samples: out of fold, averaged over the rounds
    trusted: ndarray  # those whose label the scores do not contradict
    spread_of_genes: float  # as in `Joint`


def cross_fit(training: TrainingSet, validation: CrossValidation | None = None) -> CrossFit:
    """`validation` is the result of `search`, where the caller has it already."""
    y, design = training.y, training.design
    validation = validation or search(training)
    factors = validation.factors
    grid, n_best = _worth_repeating(training, validation), int(_best_points(validation).sum())
    n_rounds = 2 if training.has_many_samples else 4
    trusted, scores = np.ones(len(y), bool), np.zeros(len(y))
    coef, intercept = np.zeros(len(factors)), 0.0
    for done in range(n_rounds):
        if done:
            validation = cross_validate(training, factors, grid, inner_folds(training, trusted))
        best = _best_points(validation, n_best)
        averaged = validation.scores[:, best].mean(axis=1)
        lean = validation.leans[best].mean()
        scores += (averaged - scores) / (done + 1)
        if done:
            chosen = np.broadcast_to(best[:, None], validation.scales.shape)
            shares = validation.scales * chosen / (chosen.sum() * (n_rounds - 1))
            round_coef, round_intercept = validation.paths.blend(shares.reshape(-1, best.shape[1]))
            coef, intercept = coef + round_coef, intercept + round_intercept - lean / (n_rounds - 1)
        plausible = training.plausible(scores, trusted)
        if training.n_donors(plausible) >= min(3, training.n_donors()):
            trusted = plausible
    joint, model = training.joint(scores, trusted), LinearModel.from_design(design, coef, intercept)
    return CrossFit(
        joint.applied_to(model), joint(scores, training.clinical), trusted, joint.spread
    )


def _best_points(validation: CrossValidation, most: int | None = None) -> ndarray:
    """Row x l1: whether the point is among the best; by default a quarter of them, or eight."""
    errors = validation.smooth_errors
    most = most or min(_BEST_POINTS, errors.size // 4 + 1)
    return errors <= np.sort(errors, axis=None)[min(most, errors.size) - 1]


def _worth_repeating(training: TrainingSet, validation: CrossValidation) -> PenaltyGrid:
    """The best rows; where they are costly, only as far as the best points lie in them."""
    rows = np.sort(validation.smooth_errors.min(axis=1).argsort()[:_ROWS])
    if not (training.has_many_samples or training.is_trend):
        return validation.grid.rows(rows)
    best = _best_points(validation)[rows]
    grid, places = validation.grid.rows(rows[best.any(axis=1)]), np.flatnonzero(best.any(axis=0))
    return grid._replace(l1s=grid.l1s[:, places[0] : places[-1] + 1])
