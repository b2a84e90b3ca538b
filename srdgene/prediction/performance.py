"""A study's errors, from out-of-fold scores."""

from typing import Any

import numpy as np
from numpy import ndarray

from srdgene.fitting.splits import Split
from srdgene.prediction.calibration import class_scores, leads
from srdgene.prediction.intervals import auc_figure, mean_auc, normal_interval, share
from srdgene.prediction.metrics import auc, wrongness
from srdgene.study.outcome import REST, Classes
from srdgene.study.responses.response import Figure, Response
from srdgene.study.setup import Setup
from srdgene.study.study import Study

# In cross-validation each sample both tests and trains. Where the genes tell little, two samples
# that resemble each other then count twice, and the variance is up to twice that of a test set.
REUSED = 2**0.5


def held_out_figure(study: Study, splits: list[Split], scores: ndarray) -> Figure:
    """The outcome's `metric`, from a predictor's repeats x samples x contrasts of `scores`."""
    outcome = study.outcome
    if not isinstance(outcome, Response):
        return auc_figure(_comparable(outcome, scores), _signs(outcome))
    folds = np.empty(scores.shape[:2], np.int64)
    for split in splits[: len(splits) // (splits[-1].repeat + 1) * len(scores)]:
        folds[split.repeat, split.held_out] = split.fold
    weights = 1.0 if study.stands_for is None else study.stands_for
    figures = [outcome.figure(s[:, 0], f, weights) for s, f in zip(scores, folds, strict=True)]
    values, influences = zip(*figures, strict=True)
    return Figure(float(np.mean(values)), np.mean(influences, axis=0))


def _comparable(classes: Classes, mixed: ndarray) -> ndarray:
    """Against the rest, a mixed score means nothing on its own."""
    if classes.reference != REST:
        return mixed
    by_class = (class_scores(repeat, has_baseline=classes.has_baseline) for repeat in mixed)
    return np.array([leads(repeat)[:, : mixed.shape[2]] for repeat in by_class])


def _signs(classes: Classes) -> ndarray:
    return np.column_stack([contrast.signs(classes.codes) for contrast in classes.contrasts])


def performance(
    setup: Setup, splits: list[Split], scores: ndarray, *, mixed: bool
) -> dict[str, Any]:
    """From out-of-fold scores, repeats x samples x contrasts. `error_sd` is over the repeats."""
    study = setup.study
    if isinstance(study.outcome, Response):
        found = normal_interval(held_out_figure(study, splits, scores), study.design.donors, REUSED)
        metric = study.outcome.metric
        return {metric: found.value, "intervals": {metric: [found.low, found.high]}}
    by_class = [class_scores(repeat, has_baseline=study.outcome.has_baseline) for repeat in scores]
    wrong = np.array([wrongness(repeat, study.outcome.targets) for repeat in by_class])
    sizes, pooled = np.bincount(setup.outcome.codes), np.bincount(study.outcome.codes)
    weights = (sizes / pooled)[study.outcome.codes]  # the pool has other proportions
    balanced = weights / np.bincount(study.outcome.targets, weights)[study.outcome.targets]
    scores, signs = _comparable(study.outcome, scores) if mixed else scores, _signs(study.outcome)
    by_repeat, by_sample = wrong @ weights / weights.sum(), wrong.mean(axis=0)
    figures = {
        "error": share(by_sample, weights, study.design.donors),
        "balanced_error": share(by_sample, balanced, study.design.donors),
        "auc": mean_auc(scores, signs, study.design.donors),
    }
    of_classes = {
        name: share(
            by_sample[own], None, None if study.design.donors is None else study.design.donors[own]
        )
        for code, name in enumerate(setup.outcome.names)
        for own in [study.outcome.codes == code]
    }
    return {
        "error": figures["error"].value,
        "error_sd": float(by_repeat.std(ddof=1)) if len(by_repeat) > 1 else None,
        "balanced_error": figures["balanced_error"].value,
        "auc": figures["auc"].value,
        "class_errors": {name: error.value for name, error in of_classes.items()},
        "intervals": {name: list(figure[1:]) for name, figure in figures.items()}
        | {"class_errors": {name: list(error[1:]) for name, error in of_classes.items()}},
    }


def contrast_figure(study: Study, splits: list[Split], scores: ndarray, contrast: int) -> float:
    """The outcome's `metric` for one contrast's own scores."""
    if isinstance(study.outcome, Response):
        return held_out_figure(study, splits, scores).value
    signs = study.outcome.signs(contrast)
    return float(np.mean([auc(repeat[:, contrast], signs) for repeat in scores]))
