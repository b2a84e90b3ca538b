"""Errors, and the area under the ROC curve."""

import numpy as np
from numpy import ndarray


def wrongness(by_class: ndarray, outcomes: ndarray) -> ndarray:
    """1 for each sample whose own class does not score highest; tied scores share the credit."""
    top = by_class == by_class.max(axis=1, keepdims=True)
    return 1 - top[np.arange(len(top)), outcomes] / top.sum(axis=1)


def beaten(scores: ndarray, others: ndarray) -> ndarray:
    """The share of `others` below each score, with half of those that tie."""
    others = np.sort(others)
    below = np.searchsorted(others, scores) + np.searchsorted(others, scores, "right")
    return below / (2 * len(others))


def auc(scores: ndarray, signs: ndarray) -> float:
    """The chance that a sample of sign +1 outscores one of sign -1."""
    return float(beaten(scores[signs > 0], scores[signs < 0]).mean())
