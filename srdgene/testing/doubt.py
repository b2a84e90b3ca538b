"""Which side of a contrast each unit is really on, where the genes plainly say so.

A held-out score is taken to be Gaussian on each true side, with a share of each side's labels
wrong. The expected sides then train a better score, for some rounds.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy import ndarray
from scipy.optimize import nnls
from scipy.special import expit, gammaln, logsumexp

from srdgene.testing.sharpening import Sharpener

_ROUNDS, _STEPS, _SMOOTHINGS = 8, 15, 3
_MOST_WRONG = 0.48  # of a true side
# Some split of the samples always fits a few lucky genes, and some real split, such as a batch,
# may happen to resemble the labels. These bounds keep both to about 1% of runs without an effect,
# on planted genes in golub, singh, khan_srbct and breast_expo.
_LEAST_GAIN = 12.0  # log likelihood, over the labels as given, for sides of one size
_MOST_CHANCE = 2e-3  # of so good an agreement with the labels


@dataclass(frozen=True)
class Sides:
    """By unit, on the scale of labels of -1 and +1."""

    expected: ndarray
    tested: ndarray  # what the genes are regressed on

    @classmethod
    def as_given(cls, labels: ndarray) -> "Sides":
        return cls(labels, labels)


class Mixture(NamedTuple):
    expected: ndarray
    slope: float  # of the log odds of the side, in the score
    log_likelihood: float


def fit_mixture(scores: ndarray, labels: ndarray) -> Mixture:
    """By EM, starting from the labels."""
    sides = np.array([labels > 0, labels < 0])
    belongs, wrong = sides * 1.0, np.full((2, 1), 0.1)
    for _ in range(_STEPS):
        sizes = belongs.sum(axis=1, keepdims=True) + 1e-9
        means = belongs @ scores[:, None] / sizes
        squares = np.square(scores - means)
        variance = (belongs * squares).sum() / len(scores) + 1e-12
        logs = np.log(sizes / len(scores) * np.where(sides, 1 - wrong, wrong))
        logs -= squares / (2 * variance)
        positive = expit(logs[0] - logs[1])
        belongs = np.array([positive, 1 - positive])
        n_wrong = (belongs * ~sides).sum(axis=1, keepdims=True)
        wrong = np.minimum((n_wrong + 0.2) / (belongs.sum(axis=1)[:, None] + 2), _MOST_WRONG)
    log_likelihood = np.logaddexp(*logs).sum() - len(scores) / 2 * np.log(variance)
    return Mixture(2 * positive - 1, (means[0, 0] - means[1, 0]) / variance, log_likelihood)


def _likelihood_as_given(scores: ndarray, labels: ndarray) -> float:
    """If every label is right. A side may then be more diverse than the other, as tumours are."""
    sides = scores[labels > 0], scores[labels < 0]
    return sum(
        len(side) * (np.log(len(side) / len(scores)) - np.log(side.var() + 1e-12) / 2 - 0.5)
        for side in sides
    )


def true_sides(labels: ndarray, predicted: ndarray, sharpener: Sharpener | None) -> Sides | None:
    """From the predictor's out-of-fold scores. None where the labels must stand as they are."""
    sides, gain = _refined(labels, labels, predicted, sharpener)
    if gain >= _LEAST_GAIN or sharpener is None:
        return sides if gain >= _LEAST_GAIN else None
    # From the labels, the rounds may settle on a few genes that happen to follow the wrong ones.
    # The second start goes mostly by which samples are alike.
    start = labels
    for _ in range(_SMOOTHINGS):
        start = np.tanh(2 * _standardised(sharpener.scores(start)[:, 1]) + 0.3 * labels)
    others, other_gain = _refined(start, labels, predicted, sharpener)
    if other_gain < _LEAST_GAIN:
        return None
    return sides if gain > other_gain / 2 else others  # in doubt, stay near the labels


def _refined(
    expected: ndarray, labels: ndarray, predicted: ndarray, sharpener: Sharpener | None
) -> tuple[Sides, float]:
    """The sides, and how much better they fit than the labels; 0 if they are unlike the labels."""
    for _ in range(_ROUNDS if sharpener else 1):
        parts = np.column_stack([predicted, *([sharpener.scores(expected)] if sharpener else [])])
        parts = _standardised(parts)
        scores = parts @ nnls(parts, expected - expected.mean())[0]
        if not scores.any():
            return Sides.as_given(labels), 0.0
        mixture = fit_mixture(scores, labels)
        expected, last = mixture.expected, expected
        if np.abs(expected - last).max() < 0.02:
            break
    gain = mixture.log_likelihood - _likelihood_as_given(scores, labels)
    gain *= np.sign(expected).var()  # a few outliers easily pass for a small side
    gain *= chance_of_agreement(expected > 0, labels > 0) <= _MOST_CHANCE
    # The expected side leans on the score, and so on every gene that shares the score's noise.
    # By Stein's lemma, that leak is the mean derivative times the score.
    leak = mixture.slope / 2 * np.mean(1 - expected**2)
    return Sides(expected, expected - leak * scores), float(gain)


def _standardised(values: ndarray) -> ndarray:
    return (values - values.mean(axis=0)) / (values.std(axis=0) + 1e-12)


def chance_of_agreement(one: ndarray, other: ndarray) -> float:
    """Fisher's exact test, one-sided, of two vectors of booleans."""

    def log_choose(n: int, k: ndarray | int) -> ndarray:
        return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)

    n, n_one, n_other = len(one), int(one.sum()), int(other.sum())
    both = np.arange((one & other).sum(), min(n_one, n_other) + 1)
    ways = log_choose(n_one, both) + log_choose(n - n_one, n_other - both)
    return float(np.exp(logsumexp(ways) - log_choose(n, n_other)))
