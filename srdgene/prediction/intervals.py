"""95% intervals for errors, the AUC and other figures.

An error is a weighted mean of what the samples contribute. Its interval is Wilson's, which
holds near 0 and 1 too, on the number of independent samples that would be as precise.
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy import ndarray
from scipy.special import stdtrit

from srdgene.prediction.metrics import beaten
from srdgene.study.responses.response import Figure

_UPPER = 0.975
_MOST_PER_SAMPLE = 2.5  # of an AUC's smaller side; Hanley and McNeil's formula gives 1.2 to 6


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def share(values: ndarray, weights: ndarray | None, donors: ndarray | None) -> Estimate:
    """The weighted mean of `values` from 0 to 1. Samples of a donor may go wrong together."""
    weights = np.ones(len(values)) if weights is None else weights
    weights = weights / weights.sum()
    mean = float(np.clip(weights @ values, 0, 1))
    # A small class weighs much, and may show no error by luck: so at most Kish's number.
    size, variance = 1 / (weights @ weights), _variance(weights * (values - mean), donors)
    return _wilson(mean, min(size, _worth(mean, variance)), donors)


def balanced_share(values: ndarray, classes: ndarray, donors: ndarray | None) -> Estimate:
    """The mean over the classes of their mean `values`."""
    return share(values, 1 / np.bincount(classes)[classes], donors)


def auc_figure(scores: ndarray, signs: ndarray) -> Figure:
    """The mean AUC of repeats x samples x contrasts of `scores`; `signs` is samples x contrasts.

    The influences are DeLong's.
    """
    areas, influence = [], np.zeros(len(signs))
    for column, sides in enumerate(signs.T):
        up, down = sides > 0, sides < 0
        for repeat in scores[:, :, column]:
            wins, losses = beaten(repeat[up], repeat[down]), 1 - beaten(repeat[down], repeat[up])
            areas.append(wins.mean())
            influence[up] += (wins - areas[-1]) / len(wins)
            influence[down] += (losses - areas[-1]) / len(losses)
    return Figure(float(np.mean(areas)), influence / len(areas))


def mean_auc(scores: ndarray, signs: ndarray, donors: ndarray | None) -> Estimate:
    """Few or no discordant pairs say too little of the variance, hence the ceiling."""
    area, influence = auc_figure(scores, signs)
    smallest = min((signs > 0).sum(axis=0).min(), (signs < 0).sum(axis=0).min())
    size = _worth(area, _variance(influence, donors))
    return _wilson(area, min(size, _MOST_PER_SAMPLE * smallest * signs.shape[1]), donors)


def normal_interval(figure: Figure, donors: ndarray | None, widened: float = 1.0) -> Estimate:
    """For a figure that is at most 1."""
    n = len(figure.influence) if donors is None else len(np.unique(donors))
    half = widened * stdtrit(max(n - 1, 1), _UPPER) * np.sqrt(_variance(figure.influence, donors))
    return Estimate(*map(float, (figure.value, figure.value - half, min(figure.value + half, 1))))


def _variance(influence: ndarray, donors: ndarray | None) -> float:
    if donors is None:
        return float(influence @ influence)
    summed = np.bincount(donors, influence)
    n_donors = len(np.unique(donors))
    return float(max(summed @ summed * n_donors / max(n_donors - 1, 1), influence @ influence))


def _worth(mean: float, variance: float) -> float:
    """How many independent samples give a share with this variance."""
    return mean * (1 - mean) / variance if variance > 1e-15 else np.inf


def _wilson(mean: float, size: float, donors: ndarray | None) -> Estimate:
    z = NormalDist().inv_cdf(_UPPER)
    if donors is not None:
        z = float(stdtrit(max(len(np.unique(donors)) - 1, 1), _UPPER))
    pull = z * z / size
    centre, half = mean + pull / 2, np.sqrt(pull * mean * (1 - mean) + pull * pull / 4)
    low, high = (centre - half) / (1 + pull), (centre + half) / (1 + pull)
    return Estimate(mean, float(np.clip(low, 0, mean)), float(np.clip(high, mean, 1)))
