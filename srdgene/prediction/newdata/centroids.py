"""Where each class lay in training: in the genes that new data are judged by, and in scores."""

from dataclasses import dataclass
from itertools import cycle
from typing import NamedTuple

import numpy as np
from numpy import ndarray
from scipy.special import ndtri

from srdgene.values.layout import filled_with_means

_PRIOR_SAMPLES = 20  # a class's own scatter counts as much as the common one from so many samples
_MOST_SCATTERS = 25  # their size is the cube of the number of classes
_FLOOR = 0.05  # of the median variance


class Samples(NamedTuple):
    """Samples as a model sees them."""

    values: ndarray  # of the centroids' genes, on the model's scale; NaN where there is none
    by_class: ndarray  # scores, samples x classes
    covariates: ndarray  # perhaps of no columns
    depths: ndarray  # the log of the share of the genes that are not 0

    @property
    def called(self) -> ndarray:
        return self.by_class.argmax(axis=1)

    def take(self, rows: ndarray) -> "Samples":
        return Samples(*(part[rows] for part in self))


@dataclass(frozen=True)
class Centroids:
    genes: ndarray  # places in the model's `gene_ids`
    means: ndarray  # classes x genes
    spreads: ndarray  # within a class
    slopes: ndarray  # the covariates' columns x genes, flattened: JSON keeps no empty shape
    n_samples: int
    score_means: ndarray  # classes x classes
    score_scatters: ndarray  # the scores' covariances in each class, or one for all

    @classmethod
    def of(cls, genes: ndarray, samples: Samples, classes: ndarray) -> "Centroids":
        n, n_classes = samples.by_class.shape
        values, members = filled_with_means(samples.values), np.eye(n_classes)[classes]
        overall, design = values.mean(axis=0), np.hstack([members, samples.covariates])
        values -= overall
        effects = np.linalg.pinv(design.T @ design, hermitian=True) @ (design.T @ values)
        values -= design @ effects
        variances = np.square(values, out=values).sum(axis=0, dtype=float) / max(n - n_classes, 1)
        means, slopes = effects[:n_classes] + overall, effects[n_classes:].ravel()
        scores = _score_moments(samples.by_class, members)
        return cls(genes, means, np.sqrt(floored(variances)), slopes, n, *scores)

    @property
    def score_variance(self) -> float:
        """Of one score within a class. With two classes, it holds the noise of both."""
        total, n_classes = self.score_scatters.mean(axis=0).trace(), len(self.means)
        return float(2 * total if n_classes == 2 else total / n_classes)

    def score_distances(self, samples: Samples) -> ndarray:
        """Mahalanobis's squared distance from the closest class, for each axis."""
        points = samples.by_class - samples.by_class.mean(axis=1, keepdims=True)
        classes = zip(self.score_means, cycle(np.linalg.inv(self.score_scatters)))
        squares = [((points - at) @ inverse * (points - at)).sum(axis=1) for at, inverse in classes]
        return np.min(squares, axis=0) / (len(self.means) - 1)

    def covariate_effects(self, covariates: ndarray) -> ndarray:
        return covariates @ self.slopes.reshape(-1, len(self.genes))

    def z_scores(self, samples: Samples) -> ndarray:
        """From the centroid of the class that each sample is called."""
        residuals = samples.values - self.means.astype(np.float32)[samples.called]
        if len(self.slopes):
            residuals -= self.covariate_effects(samples.covariates)
        return residuals / self.spreads.astype(np.float32)

    def shift(self, samples: Samples) -> float:
        """How many SDs the typical gene lies from where the samples' classes would put it.

        No mix of the classes gives a shift. Twice what chance gives is taken off.
        """
        z = self.z_scores(samples)
        means = known_means(z[:, ~np.isnan(z).all(axis=0)], axis=0)
        found = np.median(np.abs(means)) / ndtri(0.75) if len(means) else 0.0
        chance = 1 / len(z) + len(self.means) / 2 / self.n_samples
        return float(np.sqrt(max(found**2 - 4 * chance, 0)))


def _score_moments(by_class: ndarray, members: ndarray) -> tuple[ndarray, ndarray]:
    points, sizes = by_class - by_class.mean(axis=1, keepdims=True), members.sum(axis=0)
    means = members.T @ points / np.maximum(sizes, 1)[:, None]
    residuals = points - members @ means
    common = residuals.T @ residuals / len(points)
    common += np.eye(len(sizes)) * (_FLOOR * common.diagonal().mean() + 1e-3)
    if len(sizes) > _MOST_SCATTERS:
        return means, common[None]
    own = np.array([(residuals.T * is_member) @ residuals for is_member in members.T])
    return means, (own + _PRIOR_SAMPLES * common) / (sizes + _PRIOR_SAMPLES)[:, None, None]


def depths_of(values: ndarray, zeros: ndarray | float = 0.0) -> ndarray:
    n_known = (~np.isnan(values)).sum(axis=1)
    return np.log((n_known - (values == zeros).sum(axis=1) + 1) / (n_known + 1))


def floored(variances: ndarray) -> ndarray:
    """No gene counts as steady, though it may hardly have been seen."""
    return variances + _FLOOR * np.median(variances) + 1e-12


def known_means(values: ndarray, axis: int) -> ndarray:
    """As `np.nanmean`, but 0 where nothing is known."""
    known = ~np.isnan(values)
    return values.sum(axis, np.float64, where=known) / np.maximum(known.sum(axis), 1)
