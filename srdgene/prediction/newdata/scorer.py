"""A model, and how it reads one cohort: where its genes are, and what brings them to its scale."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy import ndarray

from srdgene.fitting.linear import LinearModel, score_all
from srdgene.matrix import Matrix
from srdgene.prediction.calibration import class_scores
from srdgene.prediction.model import Model
from srdgene.prediction.newdata.centroids import Samples, depths_of
from srdgene.values.layout import densified, stored_values

_MOST_BLANK = 0.6  # of a score's weight, in one sample
_NEVER_FLAT = 100  # genes; a cell may well have no count in a panel's


@dataclass(frozen=True)
class Scorer:
    """Arrays have an entry for each of the model's `gene_ids`. Methods take `values(block)`."""

    model: Model
    columns: ndarray  # in the data, or -1
    transform: Callable[[Matrix], Matrix]  # of the genes that are present, in the model's order
    gains: ndarray
    offsets: ndarray
    in_new_cluster: Callable[[Matrix, ndarray], ndarray] | None = None

    def values(self, block: Matrix) -> Matrix:
        """The present genes, transformed. Gains and offsets wait, so that zeros stay zeros."""
        as_trained = np.array_equal(self.columns, np.arange(block.shape[1]))
        return self.transform(block if as_trained else block[:, self.columns[self.columns >= 0]])

    def genes(self, values: Matrix, genes: ndarray) -> ndarray:
        """Some genes on the model's scale, with NaN for those that are absent."""
        gains = np.where(self.columns[genes] >= 0, self.gains[genes], np.nan).astype(np.float32)
        dense = densified(values[:, self._places(genes)]).astype(np.float32)
        return dense * gains + self.offsets[genes].astype(np.float32)

    def by_class(self, values: Matrix, covariates: ndarray) -> ndarray:
        """Scores, samples x classes."""
        model = self.model
        scores = score_all([self._on_values(score) for score in model.scores], values, covariates)
        return class_scores(model.mixer(scores), has_baseline=len(model.classes) > scores.shape[1])

    def samples(self, values: Matrix, covariates: ndarray) -> Samples:
        genes = self.model.training.centroids.genes
        shown = self.genes(values, genes)
        depths = depths_of(shown, self.offsets[genes].astype(np.float32))
        return Samples(shown, self.by_class(values, covariates), covariates, depths)

    def fits_no_class(self, values: Matrix, samples: Samples) -> ndarray:
        """Samples that are novel, hold one value throughout, or none for most of some score."""
        unlike = self.model.training.is_novel(samples)
        if self.in_new_cluster is not None:
            unlike |= self.in_new_cluster(values, samples.covariates)
        if values.shape[1] >= _NEVER_FLAT:
            unlike |= densified(values.max(axis=1) - values.min(axis=1)).ravel() == 0
        if np.isnan(stored_values(values)).any():
            genes = self.model.used_genes
            lost = np.isnan(self.genes(values, genes)) @ self.model.gene_weights.T
            unlike |= (lost > _MOST_BLANK).any(axis=1)
        return unlike

    def _on_values(self, score: LinearModel) -> LinearModel:
        kept = self.columns[score.genes] >= 0
        genes = score.genes[kept]
        return replace(
            score,
            genes=self._places(genes),
            coef=score.coef[kept] * self.gains[genes],
            means=(score.means[kept] - self.offsets[genes]) / self.gains[genes],
        )

    def _places(self, genes: ndarray) -> ndarray:
        return np.maximum(np.cumsum(self.columns >= 0) - 1, 0)[genes]
