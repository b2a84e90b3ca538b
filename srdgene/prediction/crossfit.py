"""The predictor that resists wrong labels.

With more genes than samples, a fit absorbs a wrong label before the ramp can reject it, but a
margin taken out of fold sees it. So each round cross-validates the grid, averages the best grid
points, and leaves the samples whose margin is clearly negative out of the next round. The fold
models of the later rounds are averaged into one linear model.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from srdgene.fitting.linear import LinearModel
from srdgene.fitting.training import TrainingSet, cross_validate, penalty_factors
from srdgene.fitting.tuning import smooth_errors

_BEST_SHARE = 0.25  # of the grid
_DOUBTED_MARGIN = -0.3  # on scores of unit size
_MANY_SAMPLES = 400  # from here one round's margins are precise enough


class CrossFit(NamedTuple):
    model: LinearModel
    scores: ndarray  # of the training samples: out of fold, averaged over the rounds
    trusted: ndarray  # those whose label the scores do not contradict


def cross_fit(training: TrainingSet) -> CrossFit:
    y, design = training.y, training.design
    factors = penalty_factors(design, moderated=True)
    n_rounds = 4 if len(y) < _MANY_SAMPLES else 2
    n_l1 = max(2 * training.settings.n_l1 // 3, 2)  # an average needs no fine grid
    trusted, scores = np.ones(len(y), bool), np.zeros(len(y))
    coef, intercept = np.zeros(len(factors)), 0.0
    for done in range(n_rounds):
        validation = cross_validate(training, factors, n_l1, trusted)
        errors = smooth_errors(validation, y)
        best = errors <= np.sort(errors, axis=None)[int(_BEST_SHARE * errors.size)]
        averaged = validation.scores[:, best].mean(axis=1)
        # A small class is overfitted more, so out of fold both lean towards the large one.
        lean = validation.weights @ averaged if training.settings.balanced else 0.0
        scores += (averaged - lean - scores) / (done + 1)
        if done:
            chosen = np.broadcast_to(best[:, None], validation.scales.shape)
            shares = validation.scales * chosen / (chosen.sum() * (n_rounds - 1))
            round_coef, round_intercept = validation.paths.blend(shares.reshape(-1, n_l1))
            coef, intercept = coef + round_coef, intercept + round_intercept - lean / (n_rounds - 1)
        plausible = scores * y > _DOUBTED_MARGIN
        if training.n_donors(plausible) >= min(3, training.n_donors()):
            trusted = plausible
    return CrossFit(LinearModel.from_design(design, coef, intercept), scores, trusted)
