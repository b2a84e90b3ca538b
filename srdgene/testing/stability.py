"""False discovery rates: a stability score for each gene, calibrated by permuting the labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy import ndarray
from scipy import sparse
from scipy.special import ndtri

from srdgene.fitting.splits import assign_folds, normalised
from srdgene.fitting.training import TUNING_TOL, penalty_factors
from srdgene.solver.batch import solve_paths
from srdgene.solver.design import Design, standardise
from srdgene.study.study import Stream, Study
from srdgene.testing.units import Units, label_units
from srdgene.values.layout import weighted_means

_N_PAIRS = 8  # of complementary halves
_N_L1 = 6
_NULL_GENES = 150  # about how many genes the smallest l1 admits by chance


def _unit_design(study: Study, units: Units) -> Design:
    """Scaled on all units. That uses no label, so every permutation shares it."""
    covariates = None if study.covariates is None else units.members @ study.covariates
    if study.exchange.units is None:
        return standardise(study.X, units.firsts, covariates=covariates)
    means = np.asfortranarray(weighted_means(units.members, study.X), dtype=np.float32)
    return standardise(means, covariates=covariates)


def score_penalties(y: ndarray, n_genes: int) -> tuple[ndarray, float]:
    """Values of l1, and l2, from the sizes of the classes, which no permutation changes.

    A gene's gradient at the empty model is its correlation with the label over the SD of the
    label, so the grid is a run of z-scores for a half-sample. It starts higher among many genes,
    or the scores would tie. l2 grows with the genes per sample: else a few true genes would fit a
    half, and crowd the rest out until each scored no better than the best of the noise.
    """
    lowest = max(1.1, -ndtri(min(0.5 * _NULL_GENES / max(n_genes, 1), 0.5)))
    half, label_sd = len(y) / 2, (y > 0).std()
    correlations = np.tanh(np.linspace(lowest + 2.4, lowest, _N_L1) / np.sqrt(half))
    return correlations / label_sd, max(3 * n_genes / (half * 4 * label_sd**2), 30.0)


@dataclass(frozen=True)
class Scores:
    """For each labelling, how often each gene was chosen: a sparse l1 x genes table of shares."""

    l1s: ndarray
    shares: list[sparse.csr_array]


def stability_scores(study: Study, contrast: int, permutations: Sequence[int]) -> Scores:
    """Score the genes under each permutation of the labels. Number 0 is the labels as they are."""
    units = label_units(study, contrast)
    design = _unit_design(study, units)
    factors = penalty_factors(design)
    l1s, l2 = score_penalties(units.y, int((factors == 1).sum()))
    donors = None if study.donors is None else study.donors[units.firsts]
    by_block, tables = np.argsort(units.blocks, kind="stable"), []
    for permutation in permutations:
        rng, y = study.rng(Stream.PERMUTATIONS, contrast, permutation), units.y.copy()
        if permutation:
            y[by_block] = y[np.lexsort((rng.random(len(y)), units.blocks))]
        sides = (y > 0).astype(np.int64)
        halves = np.array([assign_folds(sides, donors, 2, rng) for _ in range(_N_PAIRS)])
        weights = np.vstack([halves, 1 - halves])  # no other weights: they may follow the label
        weights = weights[(weights @ sides > 0) & (weights @ (1 - sides) > 0)]
        counts = np.zeros(_N_L1 * len(factors))
        if len(weights):
            # The convex loss: scores this small stay where the ramp differs little from it.
            weights = normalised(weights, y, balanced=True)
            paths = solve_paths(
                design, y, weights, l1s, l2, loss="huber", tol=TUNING_TOL, factors=factors
            )
            counts += np.bincount(
                paths.fits % _N_L1 * len(factors) + paths.genes, None, len(counts)
            )
        tables.append(sparse.csr_array(counts.reshape(_N_L1, -1) / (2 * _N_PAIRS)))
    return Scores(l1s, tables)


def q_values(observed: ndarray, null: ndarray, n_permutations: int) -> tuple[ndarray, ndarray]:
    """Each gene's p-value and q-value; `null` holds the non-zero scores of all permutations.

    The false discovery rate at a threshold is the mean number of scores that reach it, over the
    permutations and the true labelling, divided by the number that do in the true labelling.
    """
    thresholds, at, ties = np.unique(observed, return_inverse=True, return_counts=True)
    found = ties[::-1].cumsum()[::-1]
    by_chance = len(null) - np.searchsorted(np.sort(null), thresholds)
    expected = (by_chance + found) / (n_permutations + 1)
    rates = np.where(thresholds > 0, np.minimum(expected / found, 1.0), 1.0)
    p_values = np.where(thresholds > 0, expected / len(observed), 1.0)
    return p_values[at], np.minimum.accumulate(rates)[at]
