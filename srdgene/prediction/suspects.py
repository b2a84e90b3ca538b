"""Which labels are probably wrong, and which two were probably swapped.

The calibration spreads wrong labels evenly over the classes, under one slope. Real errors go from
one class to one other; the predictor then learns some of them, and the calibration reads the rest
as overlap. So each pair of classes that stands clearly apart gets a model of its own: along the
difference of their scores lie two clouds, and each has its own share of the other's label.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy import ndarray
from scipy.special import bdtrc, expit

from srdgene.prediction.calibration import Calibration

# Set on the array studies of benchmarks/label_noise.py and on pbmc_facs, clean and with flips.
_TAILS = 6.0  # the clouds are Student's t with these degrees of freedom
_APART, _FAR_APART = 3.5, 8.0  # the clouds' distance, in their spreads
_LABELS_APART = 2.75  # the same by the labels as given, which overlapping classes do not reach
_UNEVEN = 0.05  # how rarely even noise may give a pair so many errors
_LEANING = 2.5  # standard errors
_PRIOR_WRONG, _PRIOR_RIGHT = 0.2, 8.0  # as if so many more labels had been seen
_STEPS, _N_BINS = 25, 1000


class Doubts(NamedTuple):
    wrong: ndarray  # the probability that each label is wrong
    suspect: ndarray


def doubt_labels(by_class: ndarray, outcomes: ndarray, calibration: Calibration) -> Doubts:
    """From out-of-fold scores, samples x outcomes."""
    wrong = calibration.wrong_label(by_class, outcomes)
    suspect = calibration.suspects(by_class, outcomes)
    called, n_classes = by_class.argmax(axis=1), by_class.shape[1]
    rows_of = (
        pd.DataFrame({"label": outcomes, "called": called}).groupby(["label", "called"]).indices
    )
    for pair in sorted({(min(key), max(key)) for key in rows_of if key[0] != key[1]}):
        rows = np.concatenate([rows_of[key] for key in product(pair, pair) if key in rows_of])
        difference = by_class[rows, pair[0]] - by_class[rows, pair[1]]
        # In narrow bins, a million cells take no longer than a thousand.
        width = np.ptp(difference) / _N_BINS or 1.0
        bins = 2 * np.floor(difference / width).astype(np.int64) + (outcomes[rows] == pair[0])
        place, filled = pd.factorize(bins)
        in_pair = _wrong_in_pair(
            (filled // 2 + 0.5) * width,
            filled % 2 == 1,
            np.bincount(place),
            calibration.noise / (n_classes - 1),
        )
        wrong[rows] = np.maximum(wrong[rows], in_pair.wrong[place])
        suspect[rows] |= in_pair.suspect[place]
    return Doubts(wrong, suspect)


def _wrong_in_pair(scores: ndarray, labelled: ndarray, n: ndarray, even_share: float) -> Doubts:
    """For bins of `n` samples. `labelled` marks the label of the class with the higher `scores`."""
    given = np.array([labelled, ~labelled])
    belongs = np.array([scores > 0, scores < 0]) * 1.0  # cloud x bin
    if ((belongs * given) @ n).min() < 3:
        return Doubts(np.zeros(len(scores)), np.zeros(len(scores), bool))
    pull = np.ones_like(belongs)  # a t distribution gives far samples less say
    for _ in range(_STEPS):
        sizes, strays, say = belongs @ n, (belongs * ~given) @ n, belongs * pull * n
        centres = say @ scores / (say.sum(axis=1) + 1e-12)
        squares = (scores - centres[:, None]) ** 2
        spread = (say * squares).sum(axis=1)
        variances = (spread + 10 * spread.sum() / n.sum()) / (sizes + 10) + 1e-12
        distances = squares / variances[:, None]
        pull = (_TAILS + 1) / (_TAILS + distances)
        fits = -(_TAILS + 1) / 2 * np.log1p(distances / _TAILS) - np.log(variances)[:, None] / 2
        right, astray = sizes - strays + _PRIOR_RIGHT, strays + _PRIOR_WRONG
        logs = fits + np.log(np.where(given, right[:, None], astray[:, None]))
        belongs = expit(logs - logs[::-1])
    apart = (centres[0] - centres[1]) / np.sqrt(variances.mean())
    n_strays, n_members = np.rint([strays, sizes]).astype(np.int64)
    uneven = bdtrc(n_strays - 1, n_members, even_share) < _UNEVEN
    # Out of fold, a mislabelled sample lies anywhere in its true cloud. Strays that keep to the
    # side of their own label are that class's tail, or a subtype of it.
    inward = np.array([[-1], [1]]) * (scores - centres[:, None]) / np.sqrt(variances)[:, None]
    leaning = (belongs * ~given * pull * inward) @ n
    leaning /= np.sqrt(np.maximum(strays * (sizes - strays), 0) / (sizes + 1e-12)) + 1e-6
    near = uneven & (leaning < _LEANING) & (apart > _APART)
    near &= _labels_apart(scores, given * n) > _LABELS_APART
    holds = (near | (apart > _FAR_APART)) & (strays < sizes / 2)
    wrong = (belongs * ~given * holds[:, None]).sum(axis=0)
    contradicted = np.where(labelled, 1, -1) * (fits[1] - fits[0]) > np.log(3)
    return Doubts(wrong, (wrong > 0.5) & contradicted)


def _labels_apart(scores: ndarray, counts: ndarray) -> float:
    """The distance of the two labels' medians, in SDs that a few wrong labels do not widen."""

    def median(values: ndarray, weights: ndarray) -> float:
        order = np.argsort(values)
        return values[order][np.searchsorted(weights[order].cumsum(), weights.sum() / 2)]

    centres = [median(scores, own) for own in counts]
    spreads = [median(abs(scores - c), own) for c, own in zip(centres, counts, strict=True)]
    return float(0.6745 * (centres[0] - centres[1]) / (np.mean(spreads) + 1e-12))


def likely_swaps(outcomes: ndarray, called: ndarray, suspect: ndarray, donors: ndarray) -> ndarray:
    """For each sample, the other of its donor that has its label while it has that one's; or -1.

    Only where each is the donor's one sample with that label: among cells, some pair always fits.
    """
    partners = np.full(len(outcomes), -1)
    units = donors * (outcomes.max() + 1) + outcomes
    alone = np.flatnonzero(suspect & (np.bincount(units)[units] == 1))
    flagged = {(donors[row], outcomes[row], called[row]): row for row in alone}
    for (donor, label, looks), row in flagged.items():
        partners[row] = flagged.get((donor, looks, label), -1)
    return partners
