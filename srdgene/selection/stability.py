"""The stability score: how often a sparse model chooses each gene in half of the samples."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray
from scipy import sparse
from scipy.special import ndtri

from srdgene.differential.units import members_of
from srdgene.fitting.drawing import draw_sides
from srdgene.fitting.splits import assign_folds, normalised
from srdgene.fitting.training import TUNING_TOL, penalty_factors
from srdgene.solver.batch import solve_paths
from srdgene.solver.design import DesignMatrix, standardise
from srdgene.solver.loss import Loss
from srdgene.study.responses.response import Response
from srdgene.study.study import Stream, Study
from srdgene.values.layout import weighted_means

_N_PAIRS = 8  # of complementary halves
_N_L1 = 6
_NULL_GENES = 150  # about how many genes the smallest l1 admits by chance


def score_penalties(y: ndarray, n_genes: int) -> tuple[ndarray, float]:
    """Values of l1, and l2, from the sizes of the classes alone.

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
    l1s: ndarray
    shares: sparse.csr_array  # l1 x genes: of the halves, those that chose the gene


def _scored_units(study: Study, contrast: int) -> tuple[DesignMatrix, ndarray]:
    """The design of the contrast's units, and a sample of each."""
    rows, units = np.flatnonzero(study.outcome.signs(contrast)), study.design.units
    covariates = study.design.covariates
    if units is None:
        rows = draw_sides(study, rows, contrast, study.rng(Stream.SCORED_UNITS, contrast))[0]
        covariates = None if covariates is None else covariates[rows]
        return standardise(study.X, rows, covariates=covariates), rows
    members, firsts = members_of(units, len(units))
    inside = np.flatnonzero(np.isin(firsts, rows))
    members = members[inside]
    means = np.asfortranarray(weighted_means(members, study.X), dtype=np.float32)
    covariates = None if covariates is None else members @ covariates
    return standardise(means, covariates=covariates), firsts[inside]


def stability_scores(study: Study, contrast: int) -> Scores:
    design, rows = _scored_units(study, contrast)
    y, factors = study.outcome.signs(contrast)[rows], penalty_factors(design)
    l1s, l2 = score_penalties(y, int((factors == 1).sum()))
    donors = None if study.design.donors is None else study.design.donors[rows]
    sides, rng = (y > 0).astype(np.int64), study.rng(Stream.HALVES, contrast, 0)
    halves = np.array([assign_folds(sides, donors, 2, rng) for _ in range(_N_PAIRS)])
    weights = np.vstack([halves, 1 - halves])
    weights = weights[(weights @ sides > 0) & (weights @ (1 - sides) > 0)]
    counts = np.zeros(_N_L1 * len(factors))
    if len(weights):
        # The convex loss: scores this small stay where the ramp differs little from it.
        weights, loss = normalised(weights, y, balanced=True), Loss("huber")
        if isinstance(study.outcome, Response):  # as labels, its residuals have an SD of 1
            residuals = study.outcome.among(rows).residuals()
            y, loss = (residuals - residuals.mean()) / residuals.std(), Loss("huber", of="numbers")
            weights = normalised(weights > 0, y, balanced=False)
        paths = solve_paths(design, y, weights, l1s, l2, loss=loss, tol=TUNING_TOL, factors=factors)
        counts += np.bincount(paths.fits % _N_L1 * len(factors) + paths.genes, None, len(counts))
    return Scores(l1s, sparse.csr_array(counts.reshape(_N_L1, -1) / (2 * _N_PAIRS)))
