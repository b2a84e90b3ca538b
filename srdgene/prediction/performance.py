"""A study's errors, from out-of-fold scores."""

from typing import Any

import numpy as np
from numpy import ndarray

from srdgene.prediction.calibration import class_scores, leads
from srdgene.prediction.intervals import mean_auc, share
from srdgene.prediction.metrics import auc, wrongness
from srdgene.study.setup import Setup
from srdgene.study.study import REST


def performance(setup: Setup, scores: ndarray, *, mixed: bool) -> dict[str, Any]:
    """From out-of-fold scores, repeats x samples x contrasts. `error_sd` is over the repeats."""
    study = setup.study
    by_class = [class_scores(repeat, has_baseline=study.has_baseline) for repeat in scores]
    wrong = np.array([wrongness(repeat, study.outcomes) for repeat in by_class])
    sizes, pooled = np.bincount(setup.design.classes.codes), np.bincount(study.codes)
    weights = (sizes / pooled)[study.codes]  # the pool has other proportions
    balanced = weights / np.bincount(study.outcomes, weights)[study.outcomes]
    if mixed and study.contrasts[0].negative == REST:  # a mixed score means nothing on its own
        scores = np.array([leads(s)[:, : scores.shape[2]] for s in by_class])
    signs = np.column_stack([study.signs(contrast) for contrast in range(scores.shape[2])])
    by_repeat, by_sample = wrong @ weights / weights.sum(), wrong.mean(axis=0)
    figures = {
        "error": share(by_sample, weights, study.donors),
        "balanced_error": share(by_sample, balanced, study.donors),
        "auc": mean_auc(scores, signs, study.donors),
    }
    of_classes = {
        name: share(by_sample[own], None, None if study.donors is None else study.donors[own])
        for code, name in enumerate(setup.design.classes.names)
        for own in [study.codes == code]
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


def contrast_auc(setup: Setup, scores: ndarray, contrast: int) -> float:
    signs = setup.study.signs(contrast)
    return float(np.mean([auc(repeat[:, contrast], signs) for repeat in scores]))
