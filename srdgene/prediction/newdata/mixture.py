"""Find the classes among the scores of a shifted cohort.

Another platform keeps the order of the scores, and loses their origin and scale. Centring them
would assume the training's class shares. So the training's clouds are moved and stretched, with
shares of their own, until they fit. That needs two clouds to be seen: one could be any class.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray
from scipy.special import logsumexp

from srdgene.prediction.newdata.clouds import Clouds, squared_distances

# Set on simulated cohorts and on the array studies of benchmarks/cohorts.py.
_TAILS = 8.0  # the clouds are Student's t with these degrees of freedom
_STRETCH_SD, _NOISE_SD = 0.2, 0.25  # priors, about 1, on the clouds' distances and spreads
_MOST_SAMPLES = 150  # more would prove only that the clouds are not quite of this shape
_DECISIVE = 3.0  # in log likelihood
_LEAST_BLUR_LIMIT = 1.35
_STEPS, _MOST_STARTS = 60, 12


class Placement(NamedTuple):
    """A cohort's scores are `stretch` times the training's, plus `offset`."""

    offset: ndarray
    stretch: float
    noise: float  # the clouds' spread, against the training's
    shares: ndarray
    fit: float  # the log posterior

    def undone(self, by_class: ndarray) -> ndarray:
        return (by_class - self.offset) / self.stretch


def placements(by_class: ndarray, clouds: Clouds) -> list[Placement]:
    """The placements that the scores do not rule out, best first; none if one class would do."""
    n_classes = by_class.shape[1]
    starts = [np.full(n_classes, 1 / n_classes)]
    if n_classes <= _MOST_STARTS:
        starts += list(0.85 * np.eye(n_classes) + 0.15 / n_classes)
    found = sorted((_place(by_class, clouds, s) for s in starts), key=lambda one: -one.fit)
    alone = np.eye(n_classes)[[clouds.spreads.argmin(), clouds.spreads.argmax()]]
    if found[0].fit < _DECISIVE + max(_place(by_class, clouds, s).fit for s in alone):
        return []
    # Among many classes, some few would fit the subtypes of a cell type that training lacked.
    if found[0].noise / found[0].stretch > max(1 + (n_classes - 1) ** -0.5, _LEAST_BLUR_LIMIT):
        return []
    return [placement for placement in found if placement.fit > found[0].fit - _DECISIVE]


def _place(by_class: ndarray, clouds: Clouds, shares: ndarray) -> Placement:
    """EM from these shares. One that starts at 0 stays there."""
    points, centres = by_class @ clouds.whitener, clouds.centres @ clouds.whitener
    (n, axes), variances = points.shape, clouds.spreads**2
    each = min(_MOST_SAMPLES / n, 1.0)  # what a sample counts for
    offset, stretch, noise = by_class.mean(axis=0) - shares @ clouds.centres, 1.0, 1.0
    for _ in range(_STEPS):
        squares = squared_distances(points - offset @ clouds.whitener, stretch * centres)
        distances = squares / (variances * noise**2)
        logs = -(_TAILS + axes) / 2 * np.log1p(distances / (_TAILS - 2))
        logs += np.log(shares + 1e-300) - axes * np.log(clouds.spreads * noise)
        totals = logsumexp(logs, axis=1, keepdims=True)
        belongs = np.exp(logs - totals)
        weights = each * belongs * (_TAILS + axes) / (_TAILS - 2 + distances) / variances
        of_samples, of_classes = weights.sum(axis=1), weights.sum(axis=0)
        mean, centre = of_samples @ by_class, of_classes @ clouds.centres
        mean, centre = mean / weights.sum(), centre / weights.sum()
        spokes = centres - centre @ clouds.whitener
        along = (weights.T @ (points - mean @ clouds.whitener) * spokes).sum()
        prior = (noise / _STRETCH_SD) ** 2
        stretch = max((along + prior) / (of_classes @ (spokes**2).sum(axis=1) + prior), 0.2)
        offset, shares = mean - stretch * centre, belongs.mean(axis=0)
        prior = 0.5 / _NOISE_SD**2
        noise = np.sqrt(((weights * squares).sum() + prior) / (each * n * axes + prior))
    priors = (np.log(stretch) / _STRETCH_SD) ** 2 + (np.log(noise) / _NOISE_SD) ** 2
    fit = each * totals.sum() - priors / 2
    return Placement(offset, float(stretch), float(noise), shares, float(fit))
