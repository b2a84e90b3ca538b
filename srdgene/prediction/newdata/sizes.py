"""A sample's size where only a panel's genes were measured."""

from dataclasses import dataclass, replace

import numpy as np
from numpy import ndarray

from srdgene.matrix import Matrix
from srdgene.prediction.newdata.centroids import known_means
from srdgene.values.layout import densified
from srdgene.values.transform import Transform

_RIDGES = np.geomspace(1e-3, 1e3, 13)


@dataclass(frozen=True)
class Sizer:
    """A sample's size from a panel's genes alone: its log is linear in theirs.

    Their sum would not do, since all of them may rise in one class.
    """

    genes: ndarray  # places in the model's `gene_ids`
    floors: ndarray  # added before the log
    means: ndarray  # of the logs
    weights: ndarray
    mean_size: float  # a log, too

    @classmethod
    def of(cls, genes: ndarray, raw: ndarray, sizes: ndarray) -> "Sizer":
        """A ridge regression on samples x `genes`."""
        from sklearn.linear_model import RidgeCV  # slow to import

        positive = np.where(raw > 0, raw, np.inf)
        floors = np.where(np.isfinite(positive).any(axis=0), positive.min(axis=0), 1.0)
        logs = np.log(np.maximum(raw, 0) + floors)
        means = known_means(logs, axis=0)
        ridge = RidgeCV(_RIDGES).fit(np.nan_to_num(logs - means), np.log(sizes))
        return cls(genes, floors, means, ridge.coef_, float(ridge.intercept_))

    def transformed(self, block: Matrix, present: ndarray, transform: Transform) -> ndarray:
        """`block` holds the genes of the mask `present`."""
        raw, own = densified(block), present[self.genes]
        logs = np.log(
            np.maximum(raw[:, (present.cumsum() - 1)[self.genes[own]]], 0) + self.floors[own]
        )
        sizes = np.exp(np.nan_to_num(logs - self.means[own]) @ self.weights[own] + self.mean_size)
        return replace(transform, reference=None)(raw / sizes[:, None])
