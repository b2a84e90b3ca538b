"""Find the new cell types in a shifted cohort, which must not take part in its alignment.

One cell is too noisy to tell a new type from another platform. The mean of a cluster is not, and
the difference between two clusters holds no shift.
"""

import numpy as np
from numpy import ndarray
from scipy.spatial.distance import cdist

from srdgene.prediction.newdata.centroids import Centroids, Samples, floored
from srdgene.values.layout import filled_with_means

NO_CLASS = -1
_FEWEST_CELLS = 18  # of a new type; fewer are often doublets, and are judged one by one
_LEAST_COSINE = 0.8  # as a share of the best one; set on cell lines, whose doublets come near it


class Clusters:
    """K-means on the cells, as they were before any alignment."""

    def __init__(self, cells: Samples, centroids: Centroids) -> None:
        from sklearn.cluster import KMeans  # slow to import, and only a shift needs it

        values, n_classes = filled_with_means(cells.values), len(centroids.means)
        n_clusters = min(len(values) // (2 * _FEWEST_CELLS), 2 * n_classes + 4) + 2
        self._k_means = KMeans(n_clusters, n_init=3, random_state=0).fit(values)
        codes, measured = self._k_means.labels_, ~np.isnan(cells.values).all(axis=0)
        values -= centroids.covariate_effects(cells.covariates)
        classes = _classes_of(codes, values[:, measured], centroids, measured)
        self.classes = classes[codes]  # of each cell's cluster
        self._are_new = (classes == NO_CLASS) & (np.bincount(codes) >= _FEWEST_CELLS)

    def are_new(self, cells: Samples) -> ndarray:
        return self._are_new[self._k_means.predict(filled_with_means(cells.values))]


def _classes_of(codes: ndarray, values: ndarray, centroids: Centroids, genes: ndarray) -> ndarray:
    """The two clusters that differ most like two classes are anchors, which name the others."""
    sizes = np.maximum(np.bincount(codes), 1)
    found = np.eye(len(sizes))[codes].T @ values / sizes[:, None]
    squares = (values - found[codes]) ** 2
    # Their own SDs alone would undo the genes' gains, but also hide a new type's markers.
    variances = np.sqrt(floored(squares.mean(axis=0))) * centroids.spreads[genes]
    noise = np.bincount(codes, squares @ (1 / variances)) / np.maximum(sizes * (sizes - 1), 1)
    found, expected = found / np.sqrt(variances), (centroids.means / centroids.spreads)[:, genes]
    products, classes_apart = found @ expected.T, cdist(expected, expected) + 1e-9
    apart = cdist(found, found, "sqeuclidean") + 1e-9
    apart = np.sqrt(np.maximum(apart - noise - noise[:, None], apart / 2))

    def cosines(anchor: int) -> ndarray:
        """Clusters x their classes x the anchor's class: how alike the two differences are."""
        along = (products - products[anchor]) / apart[anchor][:, None]
        return (along[:, :, None] - along[:, None, :]) / classes_apart

    first = max(range(len(sizes)), key=lambda anchor: cosines(anchor).max())
    from_first = cosines(first)
    second, second_class, first_class = np.unravel_index(from_first.argmax(), from_first.shape)
    fits = np.maximum(from_first[..., first_class], cosines(int(second))[..., second_class])
    return np.where(fits.max(axis=1) < _LEAST_COSINE * fits.max(), NO_CLASS, fits.argmax(axis=1))
