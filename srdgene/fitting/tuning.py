"""The models whose genes are counted: SRD at penalties chosen by inner cross-validation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from srdgene.fitting.drawing import training_sets
from srdgene.fitting.grid import PenaltyGrid, Point, paper_grid
from srdgene.fitting.linear import LinearModel
from srdgene.fitting.resampling import HeldOut, score_rows
from srdgene.fitting.splits import Split
from srdgene.fitting.training import TrainingSet, penalty_factors, unit_scale
from srdgene.fitting.validation import CrossValidation, cross_validate, inner_folds, search
from srdgene.study.study import Stream, Study

REFIT_TOL = 1e-4
# Folds with few mistakes agree closely, but a lead of two samples comes by chance one time in four.
_LEAST_LEAD = 2


@dataclass(frozen=True)
class Curve:
    """The inner error and its standard error on a grid, and the two rules' places there."""

    grid: PenaltyGrid
    errors: ndarray
    standard_errors: ndarray
    best: Point
    one_se: Point


@dataclass(frozen=True)
class Refit:
    """What is counted of a model."""

    genes: ndarray
    coef: ndarray  # as fitted on standardised genes
    l1: float
    l2: float
    converged: bool


@dataclass(frozen=True)
class TunedModel(Refit):
    model: LinearModel  # of classes, scaled so that its training scores have unit size
    l1s: ndarray  # the way down to l1, since the ramp's solution depends on its start
    curve: Curve


def error_curve(validation: CrossValidation) -> Curve:
    """Errors carry the weights of the fit; a tie goes to the lower smooth error.

    Of the points within a standard error of the best, the rule takes the largest l2 and then the
    largest l1: a large ridge keeps correlated genes together, so their choice repeats. The paper
    keeps the best point's l2.
    """
    grid, folds, as_published = validation.grid, validation.folds, validation.as_published
    n_folds = len(folds.training_weights)
    in_fold = folds.weights * (folds.of_sample == np.arange(n_folds)[:, None])
    summed = np.tensordot(in_fold, validation.mistakes, 1)
    errors = summed.sum(axis=0).round(12)
    by_fold = summed / in_fold.sum(axis=1)[:, None, None]
    standard_errors = by_fold.std(axis=0, ddof=1) / np.sqrt(n_folds)
    if not as_published:
        standard_errors = np.maximum(standard_errors, _LEAST_LEAD * folds.weights.max())
    best = grid.point(np.lexsort((validation.smooth_errors.ravel(), errors.ravel()))[0])
    near = errors <= errors[best] + standard_errors[best] + 1e-12
    l2 = grid.l2s[best.row] if as_published else grid.l2s[near.any(axis=1)].max()
    one_se = grid.point(np.where(near & (grid.l2s == l2)[:, None], grid.l1s, 0).argmax())
    return Curve(grid, errors, standard_errors, best, one_se)


def tune(training: TrainingSet, validation: CrossValidation) -> TunedModel:
    settings, weights = training.settings, validation.folds.weights
    curve = error_curve(validation)
    row, place = curve.one_se if settings.rule == "1se" else curve.best
    l1s, l2 = curve.grid.l1s[row, : place + 1], float(curve.grid.l2s[row])
    refit = training.solve(weights[None], l1s, l2, validation.factors, REFIT_TOL)
    coef, intercept = refit.blend(np.arange(place + 1) == np.array([[place]]))
    scale = unit_scale(refit.scores[0, place:], weights)[0]
    model = LinearModel.from_design(
        training.design, coef * scale, intercept * scale - validation.leans[row, place]
    )
    model = training.joint(validation.scores[:, row, place]).applied_to(model)
    converged = bool(refit.converged.all() and validation.paths.converged.all())
    genes = model.genes
    return TunedModel(genes, coef[genes], float(l1s[-1]), l2, converged, model, l1s, curve)


def validate(training: TrainingSet) -> CrossValidation:
    if not training.settings.as_published:
        return search(training)
    factors = penalty_factors(training.design)
    grid, folds = paper_grid(training, factors), inner_folds(training)
    return cross_validate(training, factors, grid, folds, as_published=True)


def tuning_sets(study: Study, split: Split, contrasts: Sequence[int]) -> Iterator[TrainingSet]:
    return training_sets(study, split.training_rows(study), contrasts, Stream.TUNING, *split.stream)


def tuned_models(study: Study, split: Split, contrasts: Sequence[int]) -> list[HeldOut]:
    """For each contrast, the tuned model and its scores of the held-out rows."""
    sets = tuning_sets(study, split, contrasts)
    tuned = [tune(training, validate(training)) for training in sets]
    held_out = score_rows(study, split.held_out, [fit.model for fit in tuned])
    return list(map(HeldOut, tuned, held_out.T))
