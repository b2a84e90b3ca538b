"""A few hundred genes by which to tell whether values are like the training's."""

from dataclasses import dataclass, replace

import numpy as np
from numpy import ndarray

_PRIOR_SAMPLES = 20  # a class's own variance counts as much as the common one from so many
_FLOOR = 0.15  # of the median variance, added to each: rare counts have long tails
# Limits on the mean square z, and on a cohort's shift. They were set so that held-out samples of
# the array, count and cell studies of benchmarks/cohorts.py pass.
_TRAINING_BEYOND, _LEAST_RATIO, _TAIL_SDS = 0.005, 2.0, 4.0
_HARMLESS_SHIFT, _CHANCE_SHIFT = 0.5, 4.0
_OTHER_GENES = 0.25  # in SDs, of the sets' means about their own
_LEVEL_SDS, _LEAST_STEADY = 4.0, 15


@dataclass(frozen=True)
class Landmarks:
    """Methods take `values`, samples x `genes`, with NaN for what is missing."""

    genes: ndarray  # places in the model's `gene_ids`
    means: ndarray  # (outcomes, then the covariates' columns) x genes: a sample's expected values
    spreads: ndarray  # outcomes x genes
    n_samples: int
    limit: float  # the `distances` beyond which a sample is unlike its class
    level_spread: float  # the SD of the training samples' `levels`

    @classmethod
    def of(
        cls,
        genes: ndarray,
        values: ndarray,
        outcomes: ndarray,
        n_outcomes: int,
        covariates: ndarray | None,
        folds: ndarray,
    ) -> "Landmarks":
        def fit(rows: ndarray) -> Landmarks:
            design = _design(outcomes[rows], n_outcomes, _rows_of(covariates, rows))
            return cls(genes, *_moments(values[rows], design, n_outcomes), int(rows.sum()), 0, 0)

        logs = np.empty(len(values))
        for out in (folds == fold for fold in np.unique(folds)):
            distances = fit(~out).distances(values[out], outcomes[out], _rows_of(covariates, out))
            logs[out] = np.log(distances + 1e-9)
        middle, high, highest = np.quantile(logs, [0.5, 0.84, 1 - _TRAINING_BEYOND])
        # The one worst array of a small study says little of its tail.
        tail = highest if len(logs) * _TRAINING_BEYOND >= 1 else -np.inf
        limit = max(tail, middle + max(_TAIL_SDS * (high - middle), np.log(_LEAST_RATIO)))
        whole = fit(np.ones(len(values), bool))
        levels = whole.levels(values, outcomes, covariates)
        return replace(whole, limit=float(np.exp(limit)), level_spread=float(levels.std()))

    def distances(self, values: ndarray, called: ndarray, covariates: ndarray | None) -> ndarray:
        """Each sample's mean square z in the class that it is `called`.

        Few genes give a high mean by chance, so a sample that lacks some is given the benefit.
        """
        z = self._residuals(values, called, covariates) / self.spreads[called]
        known = np.maximum((~np.isnan(z)).sum(axis=1), 1)
        return np.nansum(z * z, axis=1) / known * (known / len(self.genes)) ** 0.25

    def levels(self, values: ndarray, called: ndarray, covariates: ndarray | None) -> ndarray:
        """By how much each sample is higher all round, in the genes that follow the class least."""
        by_class = self._class_effects()
        steady = self._residuals(values, called, covariates)[:, by_class <= np.median(by_class)]
        enough = (~np.isnan(steady)).sum(axis=1) >= _LEAST_STEADY
        return np.nanmedian(np.where(enough[:, None], steady, 0.0), axis=1)

    def level(self, values: ndarray, called: ndarray, covariates: ndarray | None) -> float:
        """What was added to all values; 0 where the training samples differed as much."""
        level = float(np.median(self.levels(values, called, covariates)))
        least = max(_LEVEL_SDS * self.level_spread, _HARMLESS_SHIFT / 2 * np.median(self.spreads))
        return level if abs(level) > least else 0.0

    def shift(self, values: ndarray, called: ndarray, covariates: ndarray | None) -> float:
        """The SD, over genes, of the samples' mean z. No mix of the classes gives one."""
        z = self._residuals(values, called, covariates) / self.spreads[called]
        known = (~np.isnan(z)).sum(axis=0)
        means = np.nansum(z, axis=0)[known > 0] / known[known > 0]
        return float(np.median(np.abs(means)) / 0.6745) if len(means) else 0.0

    def tolerated_shift(self, n_samples: int) -> float:
        chance = 1 / n_samples + len(self.spreads) / 2 / self.n_samples
        return float(np.sqrt(_HARMLESS_SHIFT**2 + _CHANCE_SHIFT * chance))

    def parts_other_genes(self, values: ndarray, called: ndarray) -> bool:
        """Whether the sets `called` differ in genes that the classes do not: two batches, then."""
        by_class, called = self._class_effects(), np.unique(called, return_inverse=True)[1]
        members = np.eye(called.max() + 1)[called]
        means, spreads = _moments(values, members, members.shape[1])
        found = means[called].std(axis=0) / spreads[called].mean(axis=0)
        known = ~np.isnan(values).all(axis=0)
        excess = (found - by_class)[known & (by_class <= np.median(by_class))]
        chance = np.sqrt(len(means) / len(values))
        return len(excess) > 0 and bool(np.median(excess) > _OTHER_GENES + chance)

    def _class_effects(self) -> ndarray:
        return self.means[: len(self.spreads)].std(axis=0) / self.spreads.mean(axis=0)

    def _residuals(self, values: ndarray, called: ndarray, covariates: ndarray | None) -> ndarray:
        residuals = values - self.means[called]
        if covariates is not None:
            residuals -= covariates @ self.means[len(self.spreads) :]
        return residuals


def _rows_of(covariates: ndarray | None, rows: ndarray) -> ndarray | None:
    return None if covariates is None else covariates[rows]


def _design(outcomes: ndarray, n_outcomes: int, covariates: ndarray | None) -> ndarray:
    members = np.eye(n_outcomes)[outcomes]
    return members if covariates is None else np.hstack([members, covariates])


def _moments(values: ndarray, design: ndarray, n_outcomes: int) -> tuple[ndarray, ndarray]:
    known = ~np.isnan(values)
    overall = np.nansum(values, axis=0) / np.maximum(known.sum(axis=0), 1)
    centred = np.where(known, values - overall, 0.0)
    means = np.linalg.pinv(design.T @ design, hermitian=True) @ (design.T @ centred)
    squares, members = known * (centred - design @ means) ** 2, design[:, :n_outcomes]
    common = squares.sum(axis=0) / np.maximum(known.sum(axis=0) - n_outcomes, 1)
    variances = members.T @ squares + _PRIOR_SAMPLES * common
    variances /= np.maximum(members.T @ known - 1, 0) + _PRIOR_SAMPLES
    means[:n_outcomes] += overall
    return means, np.sqrt(variances + _FLOOR * np.median(common) + 1e-12)
