"""The paper's model: SRD with (l1, l2) tuned by inner cross-validation, then refitted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy import ndarray
from scipy.special import expit

from srdgene.fitting.linear import LinearModel
from srdgene.fitting.resampling import score_rows
from srdgene.fitting.splits import Split
from srdgene.fitting.training import (
    TrainingSet,
    Validation,
    cross_validate,
    penalty_factors,
    training_sets,
    unit_scale,
)
from srdgene.study.study import Stream, Study

REFIT_TOL = 1e-4
_SHARPNESS = 8.0  # of the smooth error, on scores of unit size


@dataclass(frozen=True)
class Curve:
    """The inner error and its standard error, l2 x l1, and the two rules' places on that grid."""

    l1s: ndarray
    errors: ndarray
    standard_errors: ndarray
    best: tuple[int, int]
    one_se: tuple[int, int]


@dataclass(frozen=True)
class TunedModel:
    model: LinearModel  # scaled, so that its training scores have unit size
    coef: ndarray  # of `model.genes`, as fitted on standardised genes
    l1: float
    l2: float
    converged: bool
    curve: Curve


def smooth_errors(validation: Validation, y: ndarray) -> ndarray:
    """The weighted out-of-fold error at each grid point, with the step at 0 rounded off."""
    wrongness = expit(validation.scores * (-_SHARPNESS * y)[:, None, None])
    return np.tensordot(validation.weights, wrongness, 1)


def error_curve(validation: Validation, y: ndarray) -> Curve:
    """Errors carry the weights of the fit; a tie goes to the lower smooth error."""
    wrong = 0.5 - 0.5 * np.sign(validation.scores * y[:, None, None])
    n_folds = validation.scales.shape[1]
    in_fold = validation.weights * (validation.folds == np.arange(n_folds)[:, None])
    summed = np.tensordot(in_fold, wrong, 1)
    errors = summed.sum(axis=0).round(12)
    by_fold = summed / in_fold.sum(axis=1)[:, None, None]
    standard_errors = by_fold.std(axis=0, ddof=1) / np.sqrt(n_folds)
    first = np.lexsort((smooth_errors(validation, y).ravel(), errors.ravel()))[0]
    l2, l1 = divmod(int(first), errors.shape[1])
    near = errors[l2] <= errors[l2, l1] + standard_errors[l2, l1] + 1e-12
    return Curve(validation.l1s, errors, standard_errors, (l2, l1), (l2, int(near.argmax())))


def tune(training: TrainingSet) -> TunedModel:
    settings, factors = training.settings, penalty_factors(training.design)
    validation = cross_validate(training, factors, settings.n_l1)
    curve = error_curve(validation, training.y)
    row, place = curve.one_se if settings.rule == "1se" else curve.best
    # Down the same path as the folds went, since the ramp's solution depends on its start.
    l1s, l2 = curve.l1s[row, : place + 1], settings.l2s[row]
    refit = training.solve(validation.weights[None], l1s, l2, factors, REFIT_TOL)
    coef, intercept = refit.blend(np.arange(place + 1) == np.array([[place]]))
    scale = unit_scale(refit.scores[0, place:], validation.weights)[0]
    model = LinearModel.from_design(training.design, coef * scale, intercept * scale)
    converged = bool(refit.converged.all() and validation.paths.converged.all())
    return TunedModel(model, coef[model.genes], float(l1s[-1]), l2, converged, curve)


def tuning_sets(study: Study, split: Split, contrasts: Sequence[int]) -> Iterator[TrainingSet]:
    return training_sets(study, split.training_rows(study), contrasts, Stream.TUNING, *split.stream)


def tuned_models(
    study: Study, split: Split, contrasts: Sequence[int]
) -> list[tuple[TunedModel, ndarray]]:
    """For each contrast, the tuned model and its scores of the held-out rows."""
    tuned = [tune(training) for training in tuning_sets(study, split, contrasts)]
    held_out = score_rows(study, split.held_out, [fit.model for fit in tuned])
    return list(zip(tuned, held_out.T, strict=True))
