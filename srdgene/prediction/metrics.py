"""Errors, and the area under the ROC curve."""

import numpy as np
from numpy import ndarray


def class_errors(by_class: ndarray, outcomes: ndarray, codes: ndarray) -> ndarray:
    """The error within each class; tied scores share the credit."""
    top = by_class == by_class.max(axis=1, keepdims=True)
    right = top[np.arange(len(top)), outcomes] / top.sum(axis=1)
    return 1 - np.bincount(codes, right) / np.bincount(codes)


def auc(scores: ndarray, signs: ndarray) -> float:
    """The chance that a sample of sign +1 outscores one of sign -1."""
    negatives, positives = np.sort(scores[signs < 0]), scores[signs > 0]
    beaten = np.searchsorted(negatives, positives) + np.searchsorted(negatives, positives, "right")
    return float(beaten.mean() / (2 * len(negatives)))
