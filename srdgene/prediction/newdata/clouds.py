"""Where each class lies among the scores, and how far a sample is from all of them.

A cell of a type that training lacked scores as no known type does: low in every contrast, or high
in two that never go together.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy import ndarray
from scipy.special import chdtri

_PRIOR_SAMPLES = 20  # a class's own spread counts as much as the common one from so many samples
_LEAST_SPREAD = 0.1  # on scores whose margins are about 1
_MOST_SHAPES = 25  # their size is the cube of the number of classes
# The share of the training samples that may lie beyond the limit. Few axes show few new classes, so
# they are worth fewer false alarms. Set on pbmc_facs, with other splits than the benchmark's.
_BEYOND_PER_AXIS, _MOST_BEYOND = 0.004, 0.03


@dataclass(frozen=True)
class Clouds:
    centres: ndarray  # outcomes x outcomes, of scores as `class_scores` gives them
    whitener: ndarray  # outcomes x (outcomes - 1): to axes with a spread of 1 within a class
    spreads: ndarray  # of each class, on those axes
    shapes: ndarray | None  # outcomes x axes x axes: from those to each class's own
    limit: float  # the `distances` beyond which a sample is unlike every class

    @classmethod
    def of(cls, by_class: ndarray, outcomes: ndarray, folds: ndarray) -> "Clouds":
        """From out-of-fold scores of samples whose labels are not suspect."""
        held_out = np.concatenate(
            [
                _fit(by_class[~out], outcomes[~out]).distances(by_class[out])
                for out in (folds == fold for fold in np.unique(folds))
            ]
        )
        n, axes = len(outcomes), by_class.shape[1] - 1
        beyond = min(_BEYOND_PER_AXIS * axes, _MOST_BEYOND)
        # A small study does not show its tail, so the Gaussian's must be far out there.
        gaussian = chdtri(axes, beyond / 4 * min(n / 1000, 1) ** 2) / axes * (1 + 10 / n)
        limit = max(np.quantile(held_out, 1 - beyond), gaussian)
        return replace(_fit(by_class, outcomes), limit=float(limit))

    def distances(self, by_class: ndarray) -> ndarray:
        """The mean square, over the axes, of each sample's distance from the closest class."""
        points, centres = by_class @ self.whitener, self.centres @ self.whitener
        if self.shapes is None:
            squares = squared_distances(points, centres) / self.spreads**2
        else:
            own = zip(centres, self.shapes, strict=True)
            squares = np.column_stack(
                [(((points - c) @ shape) ** 2).sum(axis=1) for c, shape in own]
            )
        return squares.min(axis=1) / points.shape[1]

    def widened(self, factor: float) -> "Clouds":
        return replace(self, whitener=self.whitener / factor)


def squared_distances(points: ndarray, centres: ndarray) -> ndarray:
    squares = (points**2).sum(axis=1)[:, None] - 2 * points @ centres.T + (centres**2).sum(axis=1)
    return np.maximum(squares, 0.0)


def _fit(by_class: ndarray, outcomes: ndarray) -> Clouds:
    n, n_classes = by_class.shape
    members = np.eye(n_classes)[outcomes]
    sizes = members.sum(axis=0)
    centres = members.T @ by_class / np.maximum(sizes, 1)[:, None]
    # Only differences between scores mean anything.
    basis = np.linalg.svd(np.eye(n_classes) - 1 / n_classes)[0][:, :-1]
    residuals = (by_class - centres[outcomes]) @ basis
    variances, axes = np.linalg.eigh(residuals.T @ residuals / max(n - n_classes, 1))
    pull = max(n_classes / (n + n_classes), 0.02)
    variances = (1 - pull) * variances + pull * variances.mean()
    rotation = axes / np.sqrt(np.maximum(variances, _LEAST_SPREAD**2 / n_classes))
    residuals, shapes = residuals @ rotation, None
    squares = (residuals**2).mean(axis=1) @ members
    spreads = np.sqrt((squares + _PRIOR_SAMPLES) / (sizes + _PRIOR_SAMPLES))
    if n_classes <= _MOST_SHAPES:
        scatters = np.array([(residuals.T * own) @ residuals for own in members.T])
        scatters += _PRIOR_SAMPLES * np.eye(n_classes - 1)
        # A rare class's cloud is poorly known, so it is given room.
        room = 1 + _PRIOR_SAMPLES / np.maximum(sizes, 1)
        scatters *= (room / room.min())[:, None, None]
        shapes = np.linalg.cholesky(
            np.linalg.inv(scatters / (sizes + _PRIOR_SAMPLES)[:, None, None])
        )
    return Clouds(centres, basis @ rotation, spreads, shapes, np.inf)
