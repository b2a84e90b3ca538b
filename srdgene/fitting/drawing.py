"""From some rows of a study to the training set of each contrast."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy import ndarray

from srdgene.fitting.response_training import ResponseSet, SurvivalSet
from srdgene.fitting.training import TrainingSet
from srdgene.solver.design import standardise
from srdgene.study.responses.response import Response
from srdgene.study.responses.survival import Survival
from srdgene.study.sampling import cap_each, stands_for
from srdgene.study.study import Study


def training_sets(
    study: Study, rows: ndarray, contrasts: Sequence[int], *purpose: int
) -> Iterator[TrainingSet]:
    """For each contrast, its samples among `rows`. Contrasts on the same rows share a design."""
    design, designed, outcome = None, rows[:0], study.outcome
    for contrast in contrasts:
        rng = study.rng(*purpose, contrast)
        used, y, weights = draw_sides(study, rows, contrast, rng)
        if isinstance(outcome, Survival):
            order = np.lexsort((-outcome.values[used], outcome.strata[used]))
            used, y, weights = used[order], y[order], weights[order]
        own = study.design.among(used)
        if design is None or not np.array_equal(used, designed):
            design, designed = standardise(study.X, used, covariates=own.covariates), used
        clinical = np.empty((len(used), 0)) if own.clinical is None else own.clinical
        parts = design, y, weights, own.donors, study.settings, rng, used, clinical
        if isinstance(outcome, Survival):
            yield SurvivalSet(*parts, outcome.among(used))
        elif isinstance(outcome, Response):
            yield ResponseSet(*parts, outcome.among(used))
        else:
            yield TrainingSet(*parts)


def draw_sides(
    study: Study, rows: ndarray, contrast: int, rng: np.random.Generator
) -> tuple[ndarray, ndarray, ndarray]:
    """The contrast's rows among `rows`, capped on each side, with their signs and weights."""
    signs = study.outcome.signs(contrast)
    rows = rows[signs[rows] != 0]
    y, weights = signs[rows], study.weights[rows]
    if not study.is_subsampled:
        return rows, y, weights
    sides = (y > 0).astype(np.int64)
    donors = None if study.design.donors is None else study.design.donors[rows]
    drawn = cap_each(sides, study.settings.max_per_side, rng, donors)
    return rows[drawn], y[drawn], weights[drawn] * stands_for(sides, drawn)
