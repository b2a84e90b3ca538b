"""The training set of one contrast, and cross-validation of the penalty grid inside it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from srdgene.errors import InputError
from srdgene.fitting.splits import assign_folds, normalised
from srdgene.solver.batch import Paths, largest_l1, solve_paths
from srdgene.solver.design import Design, standardise
from srdgene.study.sampling import cap_each, donors_per_class, stands_for
from srdgene.study.study import Settings, Study

TUNING_TOL = 1e-3  # these fits only rank penalties
_BARRED = 1e15  # a penalty factor that no gradient overcomes
_FIRST_L1 = 0.9  # of the l1 at which the first gene enters


@dataclass(frozen=True)
class TrainingSet:
    design: Design
    y: ndarray
    weights: ndarray  # before classes are balanced
    donors: ndarray | None
    settings: Settings
    rng: np.random.Generator
    rows: ndarray  # of the study

    def fit_weights(self, included: ndarray | float = 1.0) -> ndarray:
        return normalised(self.weights * included, self.y, balanced=self.settings.balanced)

    def n_donors(self, included: ndarray | slice = slice(None)) -> int:
        """How many samples, or donors, the smaller side has."""
        sides = (self.y[included] > 0).astype(np.int64)
        if not sides.any():
            return 0
        donors = None if self.donors is None else self.donors[included]
        return int(donors_per_class(sides, donors).min())

    def solve(
        self, weights: ndarray, l1s: ndarray, l2s: ndarray | float, factors: ndarray, tol: float
    ) -> Paths:
        loss, delta = self.settings.loss, self.settings.delta
        return solve_paths(
            self.design, self.y, weights, l1s, l2s, loss=loss, delta=delta, tol=tol, factors=factors
        )


def training_sets(
    study: Study, rows: ndarray, contrasts: Sequence[int], *purpose: int
) -> Iterator[TrainingSet]:
    """For each contrast, its samples among `rows`. Contrasts on the same rows share a design."""
    design, designed = None, rows[:0]
    for contrast in contrasts:
        rng = study.rng(*purpose, contrast)
        used, y, weights = draw_sides(study, rows, contrast, rng)
        if design is None or not np.array_equal(used, designed):
            covariates = None if study.covariates is None else study.covariates[used]
            design, designed = standardise(study.X, used, covariates=covariates), used
        donors = None if study.donors is None else study.donors[used]
        yield TrainingSet(design, y, weights, donors, study.settings, rng, used)


def draw_sides(
    study: Study, rows: ndarray, contrast: int, rng: np.random.Generator
) -> tuple[ndarray, ndarray, ndarray]:
    """The contrast's rows among `rows`, capped on each side, with their signs and weights."""
    signs = study.signs(contrast)
    rows = rows[signs[rows] != 0]
    y, weights = signs[rows], study.weights[rows]
    if not study.is_subsampled:
        return rows, y, weights
    sides = (y > 0).astype(np.int64)
    donors = None if study.donors is None else study.donors[rows]
    drawn = cap_each(sides, study.settings.max_per_side, rng, donors)
    return rows[drawn], y[drawn], weights[drawn] * stands_for(sides, drawn)


def penalty_factors(design: Design, *, moderated: bool = False) -> ndarray:
    """1 for each gene, but barring those that are constant in all samples but one.

    `moderated` raises the penalty of genes that vary little, by adding the median SD to each SD as
    SAM does: their standardised values are mostly measurement noise.
    """
    n, spreads = design.n_samples, design.spreads
    usable = spreads > 0
    if n > 4:
        usable &= design.kurtoses < 0.98 * (n - 2 + 1 / (n - 1))  # the most that n values can have
    if not usable.any():
        return np.full(len(spreads), _BARRED)
    usable &= spreads > 1e-6 * spreads[usable].mean()
    factors = np.ones(len(spreads))
    if moderated:
        factors = np.minimum(1 + np.median(spreads[usable]) * design.inverse_spreads, 4.0) / 1.5
    return np.where(usable, factors, _BARRED)


@dataclass(frozen=True)
class Validation:
    """Paths for each l2 and inner fold, in that order, on a grid of l1 for each l2."""

    l1s: ndarray
    folds: ndarray
    weights: ndarray  # of the whole training set
    paths: Paths
    scales: ndarray  # l2 x fold x l1: what scales a fit's training scores to unit size
    scores: ndarray  # sample x l2 x l1: out of fold, so scaled


def cross_validate(
    training: TrainingSet, factors: ndarray, n_l1: int, included: ndarray | None = None
) -> Validation:
    """Fit the grid on each inner fold. Samples not `included` are scored, but never trained on."""
    y, settings, n = training.y, training.settings, len(training.y)
    included = np.ones(n, bool) if included is None else included
    n_folds = min(settings.inner_folds, training.n_donors(included))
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

    weights = training.fit_weights(included)
    fold_weights = training.fit_weights(included & (folds != np.arange(n_folds)[:, None]))
    first_l1 = (largest_l1(training.design, y, weights, settings.delta) / factors).max()
    l2s = np.array(settings.l2s)
    l1s = l1_grid(max(first_l1, 1e-3), l2s, n_l1)
    paths = training.solve(
        np.tile(fold_weights, (len(l2s), 1)),
        np.repeat(l1s, n_folds, axis=0),
        np.repeat(l2s, n_folds),
        factors,
        TUNING_TOL,
    )
    scores = paths.scores.reshape(len(l2s), n_folds, n_l1, n)
    scales = unit_scale(scores, fold_weights)
    held_out = scores[:, folds, :, np.arange(n)] * scales.transpose(1, 0, 2)[folds]
    return Validation(l1s, folds, weights, paths, scales, held_out)


def l1_grid(first_l1: float, l2s: ndarray, n_l1: int) -> ndarray:
    """A falling row for each l2. It ends sooner for a large l2, which lets genes in faster."""
    last = 0.05 * np.clip(l2s, 1.0, 100.0) ** np.log10(2)  # 0.05, 0.1, 0.2 at l2 = 1, 10, 100
    return first_l1 * _FIRST_L1 * (last[:, None] / _FIRST_L1) ** np.linspace(0, 1, n_l1)


def unit_scale(scores: ndarray, weights: ndarray) -> ndarray:
    """1 / the weighted root mean square of each row of scores; 0 for a row of zeros.

    Not the SD: a nearly empty model is all intercept, and dividing by its SD would blow it up.
    """
    squares = (np.square(scores, dtype=np.float64) @ weights[..., None])[..., 0]
    return 1 / np.sqrt(np.where(squares > 1e-18, squares, np.inf))
