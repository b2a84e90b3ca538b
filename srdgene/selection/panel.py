"""A small set of genes that complement each other.

Genes join one at a time. Each step refits SRD with a ridge on the genes so far, and adds the gene
with the steepest gradient: the one that best mends the samples that are still misplaced.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy import ndarray

from srdgene.fitting.linear import LinearModel
from srdgene.fitting.plan import Plan
from srdgene.fitting.resampling import score_rows
from srdgene.fitting.splits import ALL_SAMPLES, Split
from srdgene.fitting.training import TrainingSet, penalty_factors, training_sets, unit_scale
from srdgene.fitting.tuning import REFIT_TOL
from srdgene.prediction.crossfit import cross_fit
from srdgene.prediction.mixing import mixing_rows
from srdgene.prediction.predictor import Predictor
from srdgene.running.runner import Runner
from srdgene.running.task import Task
from srdgene.solver.batch import gradients
from srdgene.solver.design import standardise
from srdgene.solver.kernels import losses
from srdgene.study.study import Stream, Study
from srdgene.values.layout import densified

_L2 = 3.0  # chosen for panels of ten genes on the bulk studies of benchmarks/label_noise.py


@dataclass(frozen=True)
class GrownPanel:
    genes: list[int]  # in the order in which they joined
    predictor: Predictor  # of the whole panel
    scores: ndarray  # size x held-out sample x contrast


def grow_panel(
    study: Study, split: Split, n_genes: int, forced: list[int], allowed: ndarray
) -> GrownPanel:
    """One panel for all contrasts, which starts with the `forced` genes."""
    contrasts = range(len(study.contrasts))
    sets = list(
        training_sets(study, split.training_rows(study), contrasts, Stream.PANEL, *split.stream)
    )
    weights = [training.fit_weights(cross_fit(training).trusted) for training in sets]
    factors = [penalty_factors(training.design, moderated=True) for training in sets]
    fitted = [np.zeros(len(training.y)) for training in sets]
    genes: list[int] = []
    scores, mixed = [], mixing_rows(study, split)
    for size in range(n_genes):
        if size < len(forced):
            genes.append(forced[size])
        else:
            gain = np.zeros(len(allowed))
            for training, w, factor, f in zip(sets, weights, factors, fitted, strict=True):
                slopes = w * training.y * losses.huber_slope(training.y * f, 1.0)
                gain += (gradients(training.design, slopes) / factor) ** 2
            gain[~allowed] = gain[genes] = -1.0
            genes.append(int(gain.argmax()))
        refits = [_refit(training, w, genes) for training, w in zip(sets, weights, strict=True)]
        models, fitted = [model for model, _ in refits], [f for _, f in refits]
        # So few genes hardly overfit, so the training scores can stand for out-of-fold ones.
        predictor = Predictor.assemble(study, split, models, score_rows(study, mixed, models))
        scores.append(predictor.mixer(score_rows(study, split.held_out, models)))
    return GrownPanel(genes, predictor, np.array(scores))


def _refit(
    training: TrainingSet, weights: ndarray, genes: list[int]
) -> tuple[LinearModel, ndarray]:
    design = training.design.of_genes(np.array(genes))
    paths = replace(training, design=design).solve(
        weights[None], np.zeros(1), _L2, np.ones(len(genes)), REFIT_TOL
    )
    coef, intercept = paths.blend(unit_scale(paths.scores, weights[None]))
    model = LinearModel.from_design(design, coef, intercept)
    return replace(model, genes=np.array(genes)[model.genes]), paths.scores[0, 0]


def correlations(study: Study, genes: list[int]) -> ndarray:
    """Panel genes x all genes, after the covariates are regressed out."""
    design = standardise(study.X, covariates=study.covariates)
    values = densified(study.X[:, genes]) - design.means[genes]
    values = np.nan_to_num(values) * design.inverse_spreads[genes] / design.n_samples
    return np.array([gradients(design, column) for column in values.T]).clip(-1, 1)


@dataclass(frozen=True)
class PanelSearch:
    final: GrownPanel  # on all samples
    nested: list[GrownPanel]  # on each training set
    scores: ndarray  # out of fold: size x repeat x sample x contrast


def search_panel(
    study: Study, plan: Plan, runner: Runner, n_genes: int, forced: list[int], allowed: ndarray
) -> PanelSearch:
    splits = plan.splits(study, plan.n_repeats)
    tasks = [Task(grow_panel, (s, n_genes, forced, allowed)) for s in [ALL_SAMPLES, *splits]]
    final, *nested = runner.run(study, tasks)
    scores = np.empty((n_genes, plan.n_repeats, len(study.codes), len(study.contrasts)))
    for split, grown in zip(splits, nested, strict=True):
        scores[:, split.repeat, split.held_out] = grown.scores
    return PanelSearch(final, nested, scores)
