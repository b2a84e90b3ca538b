"""The clinical variables alone, and the genes alone, on the folds of the joint predictor."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from srdgene.fitting.joint import Joint
from srdgene.fitting.linear import LinearModel
from srdgene.fitting.resampling import HeldOut, Resampled, fitting_tasks, score_rows
from srdgene.fitting.splits import Split
from srdgene.fitting.tuning import tuning_sets
from srdgene.prediction.intervals import Estimate, normal_interval
from srdgene.prediction.mixing import mixing_rows
from srdgene.prediction.performance import REUSED, held_out_figure
from srdgene.prediction.predictor import Unmixed, gather_predictors, predictors
from srdgene.running.runner import Runner
from srdgene.study.responses.response import Figure
from srdgene.study.study import Study


class Comparison(NamedTuple):
    clinical: Estimate
    genes: Estimate
    both: Estimate
    gain: Estimate  # of both over the clinical variables


def compare_with_clinical(study: Study, both: Resampled, runner: Runner) -> Comparison:
    def held_out(own: Study, fit: Callable[..., list[HeldOut]]) -> Figure:
        results = runner.run(own, fitting_tasks(own, fit, both.splits))
        return held_out_figure(
            own, both.splits, gather_predictors(own, both.splits, results).scores
        )

    of_clinical = held_out(replace(study, X=study.X[:, :1]), _clinical_predictors)
    of_genes = held_out(replace(study, design=study.design.without_clinical()), predictors)
    of_both = held_out_figure(study, both.splits, both.scores)
    gain = Figure(of_both.value - of_clinical.value, of_both.influence - of_clinical.influence)
    figures = of_clinical, of_genes, of_both, gain
    return Comparison(*(normal_interval(figure, study.design.donors, REUSED) for figure in figures))


def _clinical_predictors(study: Study, split: Split, contrasts: Sequence[int]) -> list[HeldOut]:
    """As `predictors`. So few terms hardly overfit, and their own scores can be mixed."""
    found = []
    for training in tuning_sets(study, split, contrasts):
        alone, no_genes = training.clinical_alone(), np.zeros(1)
        empty = LinearModel.from_design(training.design, no_genes, 0.0)
        model = Joint(0.0, alone.coef, alone.intercept).applied_to(empty)

        def scores(rows: ndarray, model: LinearModel = model) -> ndarray:
            return score_rows(study, rows, [model])[:, 0]

        found.append(
            HeldOut(Unmixed(model, scores(mixing_rows(study, split))), scores(split.held_out))
        )
    return found
