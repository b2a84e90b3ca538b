"""From out-of-fold scores to class probabilities, and to the chance that a label is wrong.

The true class follows a softmax of the scores, and a share of the labels name another class at
random. Fitting that share keeps wrong labels from flattening the probabilities.
"""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray
from scipy.special import softmax

_SLOPES = np.geomspace(0.02, 25.0, 70)
_NOISES = np.geomspace(0.001, 0.3, 24)
_SLOPE_SCALE = 6.0  # a weak prior: a few well separated samples do not prove certainty
_NOISE_PRIOR = 8.0  # as if this many more labels had been seen to be right
_EVIDENCE = 3.0  # how many times likelier a suspect's scores must be under another class


def class_scores(scores: ndarray, *, has_baseline: bool) -> ndarray:
    """A column for each outcome: the contrasts' scores, then 0 for the reference or the rest."""
    return np.pad(scores, ((0, 0), (0, int(has_baseline))))


def margins(by_class: ndarray, outcomes: ndarray) -> ndarray:
    """The score of each sample's own class, less that of the best other."""
    own = np.arange(by_class.shape[1]) == outcomes[:, None]
    return by_class[own] - np.where(own, -np.inf, by_class).max(axis=1)


def lead(by_class: ndarray, outcome: int) -> ndarray:
    """One class's score less that of the best other, for every sample."""
    return margins(by_class, np.full(len(by_class), outcome))


def leads(by_class: ndarray) -> ndarray:
    """`lead` for every class at once."""
    second, first = np.partition(by_class, -2, axis=1)[:, -2:].T[:, :, None]
    return by_class - np.where(by_class == first, second, first)


def _prevalences(outcomes: ndarray, n_classes: int, noise: float, *, balanced: bool) -> ndarray:
    """The true classes' shares, where the scores do not carry them already.

    Wrong labels swell a small class, so that half of its labels can be wrong at a noise of 0.2.
    """
    if not balanced:
        return np.ones(n_classes)
    labelled = np.bincount(outcomes, minlength=n_classes) / len(outcomes)
    return np.maximum(labelled - noise / (n_classes - 1), labelled / 10)


@dataclass(frozen=True)
class Calibration:
    slope: float
    noise: float  # the estimated share of wrong labels
    balanced: bool  # whether the scores take the classes to be equally common

    def probabilities(self, by_class: ndarray) -> ndarray:
        return softmax(self.slope * by_class, axis=1)

    def wrong_label(self, by_class: ndarray, outcomes: ndarray) -> ndarray:
        """The probability that each label is wrong, given the scores."""
        n_classes = by_class.shape[1]
        own = np.arange(n_classes) == outcomes[:, None]
        shares = _prevalences(outcomes, n_classes, self.noise, balanced=self.balanced)
        odds = self.probabilities(by_class) * shares
        wrong = (odds * ~own).sum(axis=1) * self.noise / (n_classes - 1)
        return wrong / (wrong + odds[own] * (1 - self.noise))

    def suspects(self, by_class: ndarray, outcomes: ndarray) -> ndarray:
        """Labels that are probably wrong, and not merely for naming a small class."""
        contradicted = self.slope * margins(by_class, outcomes) < -np.log(_EVIDENCE)
        return contradicted & (self.wrong_label(by_class, outcomes) > 0.5)


def calibrate(by_class: ndarray, outcomes: ndarray, *, balanced: bool) -> Calibration:
    """The median slope of the posterior on a grid, and the mean noise at that slope."""
    n, n_classes = by_class.shape
    shares = np.column_stack(
        [_prevalences(outcomes, n_classes, noise, balanced=balanced) for noise in _NOISES]
    )
    fits = []
    for slope in _SLOPES:
        odds = softmax(slope * by_class, axis=1)
        own = odds[np.arange(n), outcomes, None] * shares[outcomes] / (odds @ shares)
        fits.append(np.log(own * (1 - _NOISES) + (1 - own) * _NOISES / (n_classes - 1)).sum(axis=0))
    prior = _NOISE_PRIOR * np.log1p(-_NOISES) - 0.5 * (_SLOPES[:, None] / _SLOPE_SCALE) ** 2
    cell_areas = np.outer(_SLOPES, _NOISES)  # the grid is geometric
    posterior = softmax(np.array(fits) + prior + np.log(cell_areas))
    median = np.searchsorted(posterior.sum(axis=1).cumsum(), 0.5)
    noise = np.average(_NOISES, weights=posterior[median])
    return Calibration(float(_SLOPES[median]), float(noise), balanced)
