"""Which labels are probably wrong, and which two were probably swapped.

The calibration spreads wrong labels evenly over the classes, under one slope. Real errors go from
one class to one other; the predictor then learns some of them, and the calibration reads the rest
as overlap. So each pair of classes that stands clearly apart gets a model of its own: along the
difference of their scores lie two clouds, and each has its own share of the other's label.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray
from scipy.special import bdtrc, expit

from srdgene.prediction.calibration import Calibration

# Set on the array studies of benchmarks/label_noise.py and on pbmc_facs, clean and with flips.
_TAILS = 6.0  # the clouds are Student's t with these degrees of freedom
_APART, _FAR_APART = 3.5, 8.0  # the clouds' distance, in their spreads
_UNEVEN = 0.05  # how rarely even noise may give a pair so many errors
_LEANING = 2.5  # standard errors
_PRIOR_WRONG, _PRIOR_RIGHT = 0.2, 8.0  # as if so many more labels had been seen
_STEPS = 25


class Doubts(NamedTuple):
    wrong: ndarray  # the probability that each label is wrong
    suspect: ndarray


def doubt_labels(by_class: ndarray, outcomes: ndarray, calibration: Calibration) -> Doubts:
    """From out-of-fold scores, samples x outcomes."""
    wrong = calibration.wrong_label(by_class, outcomes)
    suspect = calibration.suspects(by_class, outcomes)
    called, n_classes = by_class.argmax(axis=1), by_class.shape[1]
    rows_of = [np.flatnonzero(outcomes == outcome) for outcome in range(n_classes)]
    confused = np.sort(np.column_stack([outcomes, called])[called != outcomes], axis=1)
    for one, other in np.unique(confused, axis=0):
        rows = np.concatenate([rows_of[one], rows_of[other]])
        rows = rows[(called[rows] == one) | (called[rows] == other)]
        difference = by_class[rows, one] - by_class[rows, other]
        even_share = calibration.noise / (n_classes - 1)
        in_pair = _wrong_in_pair(difference, outcomes[rows] == one, even_share)
        wrong[rows] = np.maximum(wrong[rows], in_pair.wrong)
        suspect[rows] |= in_pair.suspect
    return Doubts(wrong, suspect)


def _wrong_in_pair(scores: ndarray, labelled: ndarray, even_share: float) -> Doubts:
    """`labelled` marks the samples that carry the label of the class with the higher `scores`."""
    no_doubt = Doubts(np.zeros(len(scores)), np.zeros(len(scores), bool))
    given = np.array([labelled, ~labelled])
    belongs = np.array([scores > 0, scores <= 0]) * 1.0  # cloud x sample
    if (belongs * given).sum(axis=1).min() < 3:
        return no_doubt
    pull = np.ones_like(belongs)  # a t distribution gives far samples less say
    for _ in range(_STEPS):
        sizes, strays = belongs.sum(axis=1), (belongs * ~given).sum(axis=1)
        centres = (belongs * pull) @ scores / ((belongs * pull).sum(axis=1) + 1e-12)
        squares = (scores - centres[:, None]) ** 2
        spread = (belongs * pull * squares).sum(axis=1)
        variances = (spread + 10 * spread.sum() / len(scores)) / (sizes + 10) + 1e-12
        distances = squares / variances[:, None]
        pull = (_TAILS + 1) / (_TAILS + distances)
        fits = -(_TAILS + 1) / 2 * np.log1p(distances / _TAILS) - np.log(variances)[:, None] / 2
        counts = np.where(
            given, (sizes - strays + _PRIOR_RIGHT)[:, None], strays[:, None] + _PRIOR_WRONG
        )
        logs = fits + np.log(counts)
        belongs = expit(logs - logs[::-1])
    apart = (centres[0] - centres[1]) / np.sqrt(variances.mean())
    uneven = (
        bdtrc(np.rint(strays).astype(int) - 1, np.rint(sizes).astype(int), even_share) < _UNEVEN
    )
    # Out of fold, a mislabelled sample lies anywhere in its true cloud. Strays that keep to the
    # side of their own label are that class's tail, or a subtype of it.
    inward = np.array([[-1], [1]]) * (scores - centres[:, None]) / np.sqrt(variances)[:, None]
    leaning = (belongs * ~given * pull * inward).sum(axis=1)
    leaning /= np.sqrt(strays * (sizes - strays) / (sizes + 1e-12)) + 1e-6
    near = uneven & (leaning < _LEANING) & (apart > _APART)
    holds = (near | (apart > _FAR_APART)) & (strays < sizes / 2)
    wrong = (belongs * ~given * holds[:, None]).sum(axis=0)
    contradicted = np.where(labelled, 1, -1) * (fits[1] - fits[0]) > np.log(3)
    return Doubts(wrong, (wrong > 0.5) & contradicted)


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
