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
    power: float = 1.0  # the share of the classes' distance in SDs that such sizes leave

    @classmethod
    def of(cls, genes: ndarray, raw: ndarray, sizes: ndarray) -> tuple["Sizer", ndarray]:
        """A ridge regression on samples x `genes`, and each sample's size when it is held out."""
        from sklearn.linear_model import Ridge, RidgeCV  # slow to import
        from sklearn.model_selection import cross_val_predict

        positive = np.where(raw > 0, raw, np.inf)
        floors = np.where(np.isfinite(positive).any(axis=0), positive.min(axis=0), 1.0)
        logs = np.log(np.maximum(raw, 0) + floors)
        means = known_means(logs, axis=0)
        logs, wanted = np.nan_to_num(logs - means), np.log(sizes)
        ridge = RidgeCV(_RIDGES).fit(logs, wanted)
        held_out = cross_val_predict(Ridge(ridge.alpha_), logs, wanted, cv=min(len(raw), 10))
        return cls(genes, floors, means, ridge.coef_, float(ridge.intercept_)), np.exp(held_out)

    def transformed(self, block: Matrix, present: ndarray, transform: Transform) -> ndarray:
        """`block` holds the genes of the mask `present`."""
        raw, own = densified(block), present[self.genes]
        logs = np.log(
            np.maximum(raw[:, (present.cumsum() - 1)[self.genes[own]]], 0) + self.floors[own]
        )
        sizes = np.exp(np.nan_to_num(logs - self.means[own]) @ self.weights[own] + self.mean_size)
        return at_sizes(raw, sizes, transform)


def at_sizes(raw: ndarray, sizes: ndarray, transform: Transform) -> ndarray:
    return replace(transform, reference=None)(raw / sizes[:, None])
