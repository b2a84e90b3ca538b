"""A small set of genes that complement each other.

Genes join one at a time. Each step refits SRD with a ridge on the genes so far, and adds the gene
with the steepest gradient: the one that best mends the samples that are still misplaced.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy import ndarray
from scipy import sparse

from srdgene.fitting.drawing import training_sets
from srdgene.fitting.grid import PenaltyGrid, Point
from srdgene.fitting.linear import LinearModel, score_all
from srdgene.fitting.plan import Plan
from srdgene.fitting.splits import ALL_SAMPLES, Split
from srdgene.fitting.training import TrainingSet, unit_scale
from srdgene.fitting.tuning import REFIT_TOL
from srdgene.fitting.validation import cross_validate, inner_folds, search
from srdgene.prediction.crossfit import CrossFit, cross_fit
from srdgene.prediction.mixing import mixing_rows
from srdgene.prediction.predictor import Predictor
from srdgene.running.runner import Runner
from srdgene.running.task import Task
from srdgene.selection.request import Request
from srdgene.solver.batch import gradients
from srdgene.solver.design import standardise
from srdgene.study.study import Stream, Study
from srdgene.values.layout import densified

# The ridge at 100 samples, chosen for panels of ten on the studies of benchmarks/label_noise.py.
_L2, _L2_SAMPLES = 3.0, 100
_L2_STEPS = 0.1 ** np.arange(5)
_TUNED_AT = {2, 3, 5, 8, 12, 20, 32, 50, 80, 128, 200, 320, 500, 800}  # sizes
# A refit costs more the more genes there are. So a large panel gets one only when it has grown by a
# tenth, and in between the new gene alone is fitted.
_ALWAYS_REFITTED, _REFIT_GROWTH = 100, 1.1
_MOST_CURVATURE = 2.0  # of the loss along a standardised gene
_AVOIDED = 0.1  # of its gain: such a gene joins only where no other comes near


@dataclass(frozen=True)
class GrownPanel:
    genes: list[int]  # in the order in which they joined
    predictor: Predictor  # of the whole panel
    scores: ndarray  # size x held-out sample x contrast


class _Fit(NamedTuple):
    """One contrast's model on the genes so far."""

    model: LinearModel  # whose genes are places in the panel
    fitted: ndarray  # the training set's scores
    scale: float  # from those to the model's


def grow_panel(study: Study, split: Split, request: Request) -> GrownPanel:
    """One panel for all contrasts, which starts with the forced genes."""
    rows, contrasts = split.training_rows(study), range(study.n_contrasts)
    sets = list(training_sets(study, rows, contrasts, Stream.PANEL, *split.stream))
    of_all_genes, tunable = zip(*map(_first_look, sets), strict=True)
    trusted = [fit.trusted for fit in of_all_genes]
    weights = [training.fit_weights(kept) for training, kept in zip(sets, trusted, strict=True)]
    usual = l2 = _L2 * min(_L2_SAMPLES / np.median([len(training.y) for training in sets]), 1.0)
    fitted = [np.zeros(len(training.y)) for training in sets]
    genes: list[int] = []
    scores, mixed, refitted_at = [], mixing_rows(study, split), 0
    by_gene = study.X.tocsc() if sparse.issparse(study.X) else study.X
    for size in range(1, request.n_genes + 1):
        slopes = [_gradients(*of) for of in zip(sets, weights, fitted, strict=True)]
        genes.append(_next_gene(sets, slopes, genes, request))
        if size in _TUNED_AT and np.mean(tunable) >= 0.5:
            # One ridge for all contrasts, or those with a large one would draw all the genes.
            tuned = [_tuned_l2(*of, genes, usual) for of in zip(sets, trusted, strict=True)]
            l2 = float(np.exp(np.log(tuned).mean()))
        if size <= _ALWAYS_REFITTED or size >= min(_REFIT_GROWTH * refitted_at, request.n_genes):
            fits, refitted_at = (
                [_refit(*of, l2, genes) for of in zip(sets, of_all_genes, strict=True)],
                size,
            )
            models, fitted = [fit.model for fit in fits], [fit.fitted for fit in fits]
            own = score_all(models, densified(by_gene[:, genes]), study.design.covariates)
            models = [replace(model, genes=np.array(genes)[model.genes]) for model in models]
            # So few genes hardly overfit, so the training scores can stand for out-of-fold ones.
            predictor = Predictor.assemble(study, split, models, own[mixed])
        else:
            column = densified(by_gene[:, genes[-1:]])
            for contrast, training in enumerate(sets):
                alone = _step(training, genes[-1], slopes[contrast], l2)
                moved = alone.score(column, study.design.covariates)
                fitted[contrast] = fitted[contrast] + moved[training.rows]
                own[:, contrast] += fits[contrast].scale * moved
        scores.append(predictor.mixer(own[split.held_out]))
    return GrownPanel(genes, predictor, np.array(scores))


def _gradients(training: TrainingSet, weights: ndarray, fitted: ndarray) -> ndarray:
    return gradients(training.design, training.slopes(weights, fitted))


def _next_gene(
    sets: list[TrainingSet], slopes: list[ndarray], genes: list[int], request: Request
) -> int:
    if len(genes) < len(request.forced):
        return request.forced[len(genes)]
    gain = np.sum(
        [(own / training.factors) ** 2 for training, own in zip(sets, slopes, strict=True)], 0
    )
    gain[request.avoided] *= _AVOIDED
    gain[~request.allowed] = gain[genes] = -1.0
    return int(gain.argmax())


def _step(training: TrainingSet, gene: int, slopes: ndarray, l2: float) -> LinearModel:
    """What one coordinate step on a new gene adds to the scores."""
    coef = -slopes[[gene]] / (_MOST_CURVATURE + l2)
    return LinearModel.from_design(training.design.of_genes(np.array([gene])), coef, 0.0)


def _first_look(training: TrainingSet) -> tuple[CrossFit, bool]:
    """The predictor of all genes, and whether a small ridge may be tried.

    Genes that were picked from very many flatter a small ridge in any later cross-validation, so
    it must first have won on all genes.
    """
    validation = search(training)
    tunable = training.has_few_genes or validation.grid.l2s[validation.best.row] < 1
    return cross_fit(training, validation), bool(tunable)


def _tuned_l2(training: TrainingSet, trusted: ndarray, genes: list[int], usual: float) -> float:
    """The largest ridge, from the usual one down, that no other clearly beats."""
    of_panel = replace(training, design=training.design.of_genes(np.array(genes)))
    grid = PenaltyGrid(usual * _L2_STEPS, np.zeros((len(_L2_STEPS), 1)))
    found = cross_validate(of_panel, np.ones(len(genes)), grid, inner_folds(training, trusted))
    return next(
        l2 for row, l2 in enumerate(grid.l2s) if not found.is_better(found.best, Point(row, 0))
    )


def _refit(training: TrainingSet, of_all_genes: CrossFit, l2: float, genes: list[int]) -> _Fit:
    design = training.design.of_genes(np.array(genes))
    weights = training.fit_weights(of_all_genes.trusted)
    paths = replace(training, design=design).solve(
        weights[None], np.zeros(1), l2, np.ones(len(genes)), REFIT_TOL
    )
    scale = unit_scale(paths.scores, weights[None])
    model = LinearModel.from_design(design, *paths.blend(scale))
    # These scores are not held out, so they may claim no more than those of all genes did.
    scores = paths.scores[0, 0] * scale.item()
    joint = training.joint(scores, of_all_genes.trusted, of_all_genes.spread_of_genes)
    return _Fit(joint.applied_to(model), paths.scores[0, 0], scale.item() * joint.slope)


def correlations(study: Study, genes: list[int]) -> ndarray:
    """Panel genes x all genes, after the covariates are regressed out."""
    design = standardise(study.X, covariates=study.design.covariates)
    values = densified(study.X[:, genes]) - design.means[genes]
    values = np.nan_to_num(values) * design.inverse_spreads[genes] / design.n_samples
    return np.array([gradients(design, column) for column in values.T]).clip(-1, 1)


@dataclass(frozen=True)
class PanelSearch:
    final: GrownPanel  # on all samples
    nested: list[GrownPanel]  # on each training set
    scores: ndarray  # out of fold: size x repeat x sample x contrast
    splits: list[Split]


def search_panel(study: Study, plan: Plan, runner: Runner, request: Request) -> PanelSearch:
    splits = plan.splits(study, plan.n_repeats)
    tasks = [Task(grow_panel, (s, request)) for s in [ALL_SAMPLES, *splits]]
    final, *nested = runner.run(study, tasks)
    scores = np.empty((request.n_genes, plan.n_repeats, study.n_samples, study.n_contrasts))
    for split, grown in zip(splits, nested, strict=True):
        scores[:, split.repeat, split.held_out] = grown.scores
    return PanelSearch(final, nested, scores, splits)
