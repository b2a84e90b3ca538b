"""The predictor: a cross-fitted model for each contrast, and the mixer that weighs them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from srdgene.fitting.linear import LinearModel
from srdgene.fitting.plan import make_plan
from srdgene.fitting.resampling import HeldOut, Resampled, fitting_tasks, gather, score_rows
from srdgene.fitting.splits import ALL_SAMPLES, Split
from srdgene.fitting.training import TrainingSet
from srdgene.fitting.tuning import tuning_sets
from srdgene.prediction.crossfit import CrossFit, cross_fit
from srdgene.prediction.mixing import Mixer, fit_mixer, mixing_rows
from srdgene.running.runner import Runner, one_blas_thread
from srdgene.running.task import Task
from srdgene.study.design import MIN_DONORS
from srdgene.study.study import Study


@dataclass(frozen=True)
class Predictor:
    models: list[LinearModel]  # one for each contrast
    mixer: Mixer
    mixed_rows: ndarray  # what the mixer was fitted on
    mixed_scores: ndarray

    @classmethod
    def assemble(
        cls, study: Study, split: Split, models: Sequence[LinearModel], scores: ndarray
    ) -> "Predictor":
        """`scores` are those of the split's `mixing_rows` x contrasts."""
        rows = mixing_rows(study, split)
        mixer = fit_mixer(study, rows, scores)
        return cls(list(models), mixer, rows, mixer(scores))


class Unmixed(NamedTuple):
    """One contrast's model, and out-of-fold scores of some of its training rows."""

    model: LinearModel
    scores: ndarray


def predictors(
    study: Study, split: Split, contrasts: Sequence[int], scored: ndarray | None = None
) -> list[HeldOut]:
    """For each contrast, the cross-fitted model and its scores of the held-out rows.

    With the model come out-of-fold scores of the training rows `scored`, by default the mixer's.
    """
    scored = mixing_rows(study, split) if scored is None else scored
    sets = tuning_sets(study, split, contrasts)
    fits = [with_scores(study, training, cross_fit(training), scored) for training in sets]
    held_out = score_rows(study, split.held_out, [model for model, _ in fits])
    return list(map(HeldOut, fits, held_out.T))


def with_scores(study: Study, training: TrainingSet, fit: CrossFit, rows: ndarray) -> Unmixed:
    """The model, and scores of the `rows` by models that were not trained on them."""
    drawn, scores = np.isin(rows, training.rows), np.empty(len(rows))
    order = np.argsort(training.rows)
    scores[drawn] = fit.scores[order[np.searchsorted(training.rows[order], rows[drawn])]]
    if not drawn.all():
        scores[~drawn] = score_rows(study, rows[~drawn], [fit.model])[:, 0]
    return Unmixed(fit.model, scores)


def gather_predictors(study: Study, splits: list[Split], results: list[list[HeldOut]]) -> Resampled:
    """`gather` for `predictors`, whose contrasts are then mixed."""

    def mixed(split: Split, fits: list[Unmixed]) -> Predictor:
        models, scores = zip(*fits, strict=True)
        return Predictor.assemble(study, split, models, np.column_stack(scores))

    apart = gather(study, splits, results)
    with one_blas_thread():
        together = [mixed(split, fits) for split, fits in zip(splits, apart.models, strict=True)]
        for split, predictor in zip(splits, together, strict=True):
            held_out = split.repeat, split.held_out
            apart.scores[held_out] = predictor.mixer(apart.scores[held_out])
        return Resampled(splits, together, apart.scores, mixed(ALL_SAMPLES, apart.on_all_samples))


def fit_predictor(study: Study, runner: Runner) -> tuple[Predictor, ndarray]:
    """The predictor of all samples alone, and their out-of-fold scores: samples x contrasts."""
    if study.is_subsampled and study.design.donors is not None:
        # A sample that was not drawn has others of its donor among those that were.
        n_folds = max(study.settings.inner_folds, MIN_DONORS)
        splits = make_plan(study, n_folds=n_folds).splits(study, 1)
        results = runner.run(study, fitting_tasks(study, predictors, splits))
        resampled = gather_predictors(study, splits, results)
        return resampled.on_all_samples, resampled.scores[0]
    rows = np.arange(study.n_samples)
    tasks = [Task(predictors, (ALL_SAMPLES, [c], rows)) for c in range(study.n_contrasts)]
    models, own = zip(*gather(study, [], runner.run(study, tasks)).on_all_samples, strict=True)
    apart = np.column_stack(own)
    mixed = apart[mixing_rows(study, ALL_SAMPLES)]
    predictor = Predictor.assemble(study, ALL_SAMPLES, models, mixed)
    return predictor, predictor.mixer(apart)
