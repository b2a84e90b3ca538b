"""Stability selection from end to end: lay out the tasks, run them, and gather their results."""

from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy import ndarray

from srdgene.fitting.plan import Plan
from srdgene.fitting.resampling import Resampled, fitting_tasks, gather
from srdgene.fitting.tuning import TunedModel, tuned_models
from srdgene.prediction.predictor import gather_predictors, predictors
from srdgene.running.runner import Runner
from srdgene.running.task import Task
from srdgene.study.study import Study
from srdgene.testing.stability import Scores, stability_scores


@dataclass(frozen=True)
class GeneStatistics:
    """What one contrast's models say of each gene."""

    count: ndarray
    mean_coef: ndarray  # on standardised genes, over all models, zeros included
    mean_abs_coef: ndarray
    path: Scores

    @property
    def score(self) -> ndarray:
        return self.path.shares.sum(axis=0) / len(self.path.l1s)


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
        [Task(stability_scores, (c,)) for c in range(len(study.contrasts))],
        fitting_tasks(study, tuned_models, splits),  # the shortest last, so workers end together
    ]
    results = iter(runner.run(study, [task for stage in stages for task in stage]))
    of_predictors, of_scoring, of_tuning = (list(islice(results, len(s))) for s in stages)
    tuned = gather(study, splits, of_tuning)
    genes = [
        _gene_statistics([models[contrast] for models in tuned.models], scores)
        for contrast, scores in enumerate(of_scoring)
    ]
    if not with_predictor:
        return Selection(genes, tuned, gather(study, [], []))
    return Selection(genes, tuned, gather_predictors(study, predictor_splits, of_predictors))


def _gene_statistics(tuned: list[TunedModel], path: Scores) -> GeneStatistics:
    n_genes = path.shares.shape[1]
    genes = np.concatenate([fit.model.genes for fit in tuned])
    coef = np.concatenate([fit.coef for fit in tuned]) / len(tuned)
    return GeneStatistics(
        count=np.bincount(genes, minlength=n_genes),
        mean_coef=np.bincount(genes, coef, n_genes).astype(np.float64),
        mean_abs_coef=np.bincount(genes, np.abs(coef), n_genes).astype(np.float64),
        path=path,
    )
