"""How far a sample lies from its nearest class: one number, in SDs of held-out training samples.

A distant type shows in its genes, and a close one only in the pattern of its scores.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy import ndarray

from srdgene.prediction.newdata.centroids import Centroids, Samples, known_means

# Below this range lies the noise of all genes, which would drown a few markers. Above it, one stray
# gene would pass for many.
_ORDINARY_Z, _WILD_Z = 2.0, 10.0
_UNASSIGNED_CELLS = 0.03
_FAR = 10.0  # a bulk sample is seldom of a new class, and too dear to leave out lightly


def distances_of(samples: Samples, centroids: Centroids) -> ndarray:
    """Samples x 2: in the genes, and in the scores. The roots make them about normal."""
    excess = np.abs(centroids.z_scores(samples)).clip(_ORDINARY_Z, _WILD_Z) - _ORDINARY_Z
    in_genes = known_means(excess**2, axis=1) + 1 / len(centroids.genes)
    return np.column_stack([in_genes ** (1 / 4), centroids.score_distances(samples) ** (1 / 3)])


@dataclass(frozen=True)
class Novelty:
    """Each array has an entry for either distance."""

    means: ndarray  # at a depth of 0
    slopes: ndarray  # on the depth
    spreads: ndarray
    limit: float  # beyond it, a sample is unassigned

    @classmethod
    def of(cls, samples: Samples, distances: ndarray, *, are_cells: bool) -> "Novelty":
        """From the `distances` that training samples had while they were held out."""
        depths, n_classes = samples.depths, samples.by_class.shape[1]
        slopes = (depths - depths.mean()) @ distances / (len(depths) * (depths.var() + 1e-4))
        level = distances - np.outer(depths, slopes)
        # The scores of few classes hardly have a pattern, so they count for less.
        spreads = (level.std(axis=0) + 0.01) / [1, 1 - 1 / n_classes]
        novelty = cls(level.mean(axis=0), slopes, spreads, _FAR)
        limit = np.quantile(novelty(distances, depths), 1 - _UNASSIGNED_CELLS)
        return replace(novelty, limit=float(limit)) if are_cells else novelty

    def __call__(self, distances: ndarray, depths: ndarray) -> ndarray:
        excess = distances - np.outer(depths, self.slopes) - self.means
        return np.linalg.norm(np.maximum(excess / self.spreads, 0), axis=1)
