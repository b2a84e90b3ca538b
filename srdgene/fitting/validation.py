"""Cross-validation of the penalties inside a training set, on a grid that follows the data."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy import ndarray
from scipy.special import expit

from srdgene.errors import InputError
from srdgene.fitting.grid import SMALL_L2S, Entry, PenaltyGrid, Point, beyond, entry_of, first_grid
from srdgene.fitting.splits import assign_folds
from srdgene.fitting.training import TrainingSet, unit_scale
from srdgene.solver.batch import Paths

_SHARPNESS = 8.0  # of the smooth error, on scores of unit size
_TYPICAL_SIZE = 80  # samples of the array studies on which that was chosen
_POOR = 0.15  # a smooth error that calls for a look at a small ridge
_PROBED_SHAPE = 5  # genes for each sample; among more, a small ridge finds nothing new
_LEAST_GAIN = 0.02  # of the smooth error; at 0.01 cells took twice as long, for 0.004 less error


@dataclass(frozen=True)
class Folds:
    of_sample: ndarray
    training_weights: ndarray  # fold x sample
    weights: ndarray  # of the whole training set


@dataclass(frozen=True)
class CrossValidation:
    """Paths for each row of the grid and each inner fold, in that order."""

    grid: PenaltyGrid
    folds: Folds
    factors: ndarray
    y: ndarray
    paths: Paths
    scales: ndarray  # row x fold x l1: what scales a fit's training scores to unit size
    leans: ndarray  # row x l1: what is taken off the scaled scores, to centre them
    scores: ndarray  # sample x row x l1: out of fold, scaled and centred
    as_published: bool = False
    is_trend: bool = False  # whether `y` holds residuals, and not labels

    @cached_property
    def mistakes(self) -> ndarray:
        """1 for a score on the wrong side; for a trend, the squared error at the best slope."""
        if not self.is_trend:
            return 0.5 - 0.5 * np.sign(self.scores * self.y[:, None, None])
        weights = self.folds.weights
        squares = np.tensordot(weights, self.scores**2, 1) + 1e-9
        slopes = np.tensordot(weights * self.y, self.scores, 1) / squares
        # The size of the slope, so that a score that points the wrong way is worse than none.
        return (self.y[:, None, None] - np.abs(slopes) * self.scores) ** 2

    @cached_property
    def wrongness(self) -> ndarray:
        """Whether each score is on the wrong side, with the step at 0 rounded off.

        Out of fold, the scores of a model with many genes shrink, however well they separate.
        """
        if self.is_trend:
            return self.mistakes
        sizes = np.sqrt(np.tensordot(self.folds.weights, self.scores**2, 1) + 1e-9)
        # As a kernel's bandwidth, the rounding narrows with the cube root of the samples.
        narrowing = (_TYPICAL_SIZE * self.folds.weights @ self.folds.weights) ** (-1 / 3)
        scores = self.scores if self.as_published else self.scores * (narrowing / sizes)
        return expit(scores * (-_SHARPNESS * self.y)[:, None, None])

    @cached_property
    def smooth_errors(self) -> ndarray:
        return np.tensordot(self.folds.weights, self.wrongness, 1)

    @property
    def best(self) -> Point:
        return self.grid.point(self.smooth_errors.argmin())

    def is_better(self, point: Point, other: Point) -> bool:
        """By more than the standard error of the difference, and by enough to matter."""
        gains = self.wrongness[:, *other] - self.wrongness[:, *point]
        gain = self.folds.weights @ gains
        return gain > max(np.linalg.norm(self.folds.weights * (gains - gain)), _LEAST_GAIN)

    def joined(self, other: "CrossValidation") -> "CrossValidation":
        return replace(
            self,
            grid=self.grid.joined(other.grid),
            paths=self.paths.joined(other.paths),
            scales=np.concatenate([self.scales, other.scales]),
            leans=np.concatenate([self.leans, other.leans]),
            scores=np.concatenate([self.scores, other.scores], axis=1),
        )


def inner_folds(training: TrainingSet, included: ndarray | None = None) -> Folds:
    """Samples not `included` are scored, but never trained on."""
    y, n = training.y, len(training.y)
    included = np.ones(n, bool) if included is None else included
    n_folds = min(training.settings.inner_folds, training.n_donors(included))
    if n_folds < 2:
        raise InputError("Cross-validation needs two samples, or donors, of each class.")
    folds = training.rng.integers(n_folds, size=n)
    donors = None if training.donors is None else training.donors[included]
    folds[included] = assign_folds(
        (y[included] > 0).astype(np.int64), donors, n_folds, training.rng
    )
    if training.donors is not None:
        fold_of_donor = training.rng.integers(n_folds, size=training.donors.max() + 1)
        fold_of_donor[donors] = folds[included]
        folds = fold_of_donor[training.donors]
    in_training = included & (folds != np.arange(n_folds)[:, None])
    return Folds(folds, training.fit_weights(in_training), training.fit_weights(included))


def cross_validate(
    training: TrainingSet,
    factors: ndarray,
    grid: PenaltyGrid,
    folds: Folds,
    *,
    as_published: bool = False,
) -> CrossValidation:
    (n_rows, n_l1), (n_folds, n) = grid.l1s.shape, folds.training_weights.shape
    paths = training.solve(
        np.tile(folds.training_weights, (n_rows, 1)),
        np.repeat(grid.l1s, n_folds, axis=0),
        np.repeat(grid.l2s, n_folds),
        factors,
        training.tuning_tol,
    )
    scores = paths.scores.reshape(n_rows, n_folds, n_l1, n)
    scales, own = unit_scale(scores, folds.training_weights), folds.of_sample
    held_out = scores[:, own, :, np.arange(n)] * scales.transpose(1, 0, 2)[own]
    leans = np.zeros(grid.l1s.shape)
    if training.settings.balanced and not as_published:
        # A small class is overfitted more, so out of fold both sides lean towards the large one.
        # With few genes the fit's own threshold is sound, and only that change is undone.
        leans = np.tensordot(folds.weights, held_out, 1)
        if training.has_few_genes:
            leans -= ((scores @ folds.training_weights[..., None])[..., 0] * scales).mean(axis=1)
    return CrossValidation(
        grid, folds, factors, training.aims, paths, scales, leans, held_out - leans, as_published,
        training.is_trend,
    )  # fmt: skip


def search(training: TrainingSet) -> CrossValidation:
    """Cross-validate a first grid, and widen it while the best point lies at its edge."""
    factors, folds = training.factors, inner_folds(training)
    entry = entry_of(training, factors)
    grid = first_grid(training, entry)
    validation = cross_validate(training, factors, grid, folds)
    while training.settings.l2s is None and (row := _next_row(validation, entry)) is not None:
        validation = validation.joined(cross_validate(training, factors, row, folds))
    return validation


def _next_row(validation: CrossValidation, entry: Entry) -> PenaltyGrid | None:
    """The row beyond an edge that holds the best point, if the error still falls towards it."""
    grid, best, errors = validation.grid, validation.best, validation.smooth_errors
    row, place = best
    l2, others = grid.l2s[row], np.flatnonzero(grid.l2s != grid.l2s[row])
    if l2 in (grid.l2s.min(), grid.l2s.max()):
        other_row, other_place = grid.point(errors[others].argmin())
        if validation.is_better(best, Point(others[other_row], other_place)):
            wider = beyond(grid, entry, row, l2_step=0.1 if l2 == grid.l2s.min() else 10.0)
            if wider is not None:
                return wider
    is_last = grid.l1s[best] == grid.l1s[grid.l2s == l2].min()
    if is_last and validation.is_better(best, Point(row, max(place - 2, 0))):
        return beyond(grid, entry, row)
    # A signal behind a strong factor shows only at a small ridge, and no edge leads there.
    could_hide = len(validation.factors) < _PROBED_SHAPE * len(validation.y)
    if could_hide and errors[best] > _POOR and grid.l2s.min() > 2 * SMALL_L2S[0]:
        return entry.grid(np.array(SMALL_L2S[:1]), errors.shape[1])
    return None
