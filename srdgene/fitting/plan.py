"""How many folds, models and permutations a study gets, and its splits."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from srdgene.errors import InputError
from srdgene.fitting.splits import Split, outer_folds
from srdgene.study.sampling import donors_per_class
from srdgene.study.study import Stream, Study

MOST_MODELS, FEWEST_MODELS = 1000, 50
SMALL_STUDY = 1_000_000  # samples in a fit x genes x contrasts
_LIMIT = 100_000  # of models, and of permutations


@dataclass(frozen=True)
class Plan:
    n_folds: int
    n_repeats: int
    n_permutations: int
    n_predictor_repeats: int  # the first repeats also estimate the predictor's error
    n_tuned_repeats: int  # the first repeats choose penalties, and estimate those models' error

    @property
    def n_models(self) -> int:
        return self.n_folds * self.n_repeats

    def splits(self, study: Study, n_repeats: int) -> list[Split]:
        splits = []
        for repeat in range(n_repeats):
            folds = outer_folds(
                study.codes, study.donors, self.n_folds, study.rng(Stream.FOLDS, repeat + 1)
            )
            splits += [Split(repeat, k, np.flatnonzero(folds == k)) for k in range(self.n_folds)]
        return splits


def make_plan(
    study: Study,
    *,
    n_folds: int = 10,
    n_repeats: int | None = None,
    n_permutations: int | None = None,
    fdr: float = 0.1,
) -> Plan:
    """Fill in what is None: fewer models and permutations as the data grow."""
    _check_count("folds", n_folds, 2)
    _check_count("repeats", n_repeats, 1)
    _check_count("permutations", n_permutations, 0)
    if not 0.0001 <= fdr < 1:
        raise InputError(f"The false discovery rate must be from 0.0001 to below 1, not {fdr}.")
    most_folds = donors_per_class(study.codes, study.donors).min()
    if study.donors is not None and study.codes.max() > 1:
        # Not every fold can hold every class, and small folds leave rare ones more to train on.
        most_folds = min(len(np.unique(study.donors)), np.bincount(study.codes).min())
    n_folds = max(min(n_folds, int(most_folds)), 2)
    n, p = study.X.shape
    size = min(n, 2 * study.settings.max_per_side) * p * len(study.contrasts)
    n_models = min(max(MOST_MODELS * SMALL_STUDY / size, FEWEST_MODELS), MOST_MODELS)
    if n_repeats is None:
        n_repeats = ceil(n_models / n_folds)
    if n_permutations is None:
        n_permutations = max(min(round(n_models / 5), 100), 20)
    _check_count("models", n_folds * n_repeats, 2)
    n_predictor_repeats = min(n_repeats, ceil(n_models / 200))
    n_tuned_repeats = n_repeats if study.settings.as_published else n_predictor_repeats
    return Plan(
        *map(int, (n_folds, n_repeats, n_permutations, n_predictor_repeats, n_tuned_repeats))
    )


def _check_count(name: str, count: int | None, least: int) -> None:
    if count is not None and not (isinstance(count, int | np.integer) and least <= count <= _LIMIT):
        raise InputError(
            f"The number of {name} must be a whole number from {least} to {_LIMIT:,}, not {count}."
        )
