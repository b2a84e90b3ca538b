"""Stability selection from end to end: lay out the tasks, run them, and gather their results."""

from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
from numpy import ndarray

from srdgene.fitting.plan import Plan
from srdgene.fitting.resampling import Resampled, fitting_tasks, gather
from srdgene.fitting.tuning import TunedModel, tuned_models
from srdgene.prediction.predictor import gather_predictors, predictors
from srdgene.running.runner import Runner
from srdgene.running.task import Task
from srdgene.study.study import Study
from srdgene.testing.effects import side_means
from srdgene.testing.stability import Scores, q_values, stability_scores
from srdgene.testing.units import label_units

_PERMUTATIONS_PER_TASK = 10


@dataclass(frozen=True)
class GeneStatistics:
    """One contrast's figures, by gene. Those from permutations are NaN where there were none."""

    count: ndarray
    mean_coef: ndarray  # on standardised genes, over all models, zeros included
    mean_abs_coef: ndarray
    difference: ndarray  # of the two sides' mean values
    score: ndarray
    p_value: ndarray
    q_value: ndarray
    path: Scores  # the score before it is averaged over l1

    def among(self, places: ndarray, n_genes: int) -> "GeneStatistics":
        """With these genes at `places` among more, which never vary and so were not fitted."""
        untested = np.nan if np.isnan(self.q_value).all() else 1.0
        spread: dict[str, Any] = {}
        for name in (
            "count",
            "mean_coef",
            "mean_abs_coef",
            "difference",
            "score",
            "p_value",
            "q_value",
        ):
            values = getattr(self, name)
            spread[name] = np.full(n_genes, untested if "value" in name else 0, values.dtype)
            spread[name][places] = values
        return replace(self, **spread)


@dataclass(frozen=True)
class Selection:
    genes: list[GeneStatistics]
    tuned: Resampled  # of a `TunedModel` for each contrast
    predictor: Resampled  # of `Predictor`; empty if it was not asked for


def select(study: Study, plan: Plan, runner: Runner, *, with_predictor: bool = True) -> Selection:
    splits = plan.splits(study, plan.n_repeats)
    predictor_splits = splits[: plan.n_predictor_repeats * plan.n_folds]
    stages = [
        fitting_tasks(study, predictors, predictor_splits) if with_predictor else [],
        *(_scoring_tasks(study, c, plan.n_permutations) for c in range(len(study.contrasts))),
        fitting_tasks(study, tuned_models, splits),  # the shortest last, so workers end together
    ]
    results = iter(runner.run(study, [task for stage in stages for task in stage]))
    of_predictors, *of_scoring, of_tuning = (list(islice(results, len(s))) for s in stages)
    tuned = gather(study, splits, of_tuning)
    sides = side_means(study)
    genes = [
        _gene_statistics([models[contrast] for models in tuned.models], scores, sides[contrast])
        for contrast, scores in enumerate(of_scoring)
    ]
    if not with_predictor:
        return Selection(genes, tuned, gather(study, [], []))
    return Selection(genes, tuned, gather_predictors(study, predictor_splits, of_predictors))


def _scoring_tasks(study: Study, contrast: int, n_permutations: int) -> list[Task]:
    numbers = range(1 + n_permutations * label_units(study, contrast).can_be_permuted)
    return [
        Task(stability_scores, (contrast, numbers[start : start + _PERMUTATIONS_PER_TASK]))
        for start in numbers[::_PERMUTATIONS_PER_TASK]
    ]


def _gene_statistics(
    tuned: list[TunedModel], scored: list[Scores], sides: ndarray
) -> GeneStatistics:
    observed, *permuted = (table for scores in scored for table in scores.shares)
    n_genes, l1s = observed.shape[1], scored[0].l1s
    genes = np.concatenate([fit.model.genes for fit in tuned])
    coef = np.concatenate([fit.coef for fit in tuned]) / len(tuned)
    score = observed.sum(axis=0) / len(l1s)
    p_value = q_value = np.full(n_genes, np.nan)
    if permuted:
        null = (table.sum(axis=0) / len(l1s) for table in permuted)
        p_value, q_value = q_values(score, np.concatenate([s[s > 0] for s in null]), len(permuted))
    return GeneStatistics(
        count=np.bincount(genes, minlength=n_genes),
        mean_coef=np.bincount(genes, coef, n_genes).astype(np.float64),
        mean_abs_coef=np.bincount(genes, np.abs(coef), n_genes).astype(np.float64),
        difference=np.nan_to_num(sides[0] - sides[1]),
        score=score,
        p_value=p_value,
        q_value=q_value,
        path=Scores(l1s, [observed]),
    )
