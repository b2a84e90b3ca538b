"""A study's errors, from out-of-fold scores."""

from typing import Any

import numpy as np
from numpy import ndarray

from srdgene.prediction.calibration import class_scores, lead
from srdgene.prediction.metrics import auc, class_errors
from srdgene.study.setup import Setup
from srdgene.study.study import REST


def performance(setup: Setup, scores: ndarray, *, mixed: bool) -> dict[str, Any]:
    """From out-of-fold scores, repeats x samples x contrasts. `error_sd` is over the repeats."""
    study = setup.study
    by_class = [class_scores(repeat, has_baseline=study.has_baseline) for repeat in scores]
    errors = np.array([class_errors(repeat, study.outcomes, study.codes) for repeat in by_class])
    sizes = np.bincount(setup.design.classes.codes)  # the pool has other proportions
    outcome_of_class = study.outcomes[np.unique(study.codes, return_index=True)[1]]
    balanced = sizes / np.bincount(outcome_of_class, sizes)[outcome_of_class]
    overall = errors @ sizes / sizes.sum()
    if mixed and study.contrasts[0].negative == REST:  # a mixed score means nothing on its own
        scores = np.array([[lead(s, c) for c in range(scores.shape[2])] for s in by_class]).mT
    aucs = [contrast_auc(setup, scores, contrast) for contrast in range(scores.shape[2])]
    return {
        "error": float(overall.mean()),
        "error_sd": float(overall.std(ddof=1)) if len(overall) > 1 else None,
        "balanced_error": float((errors @ balanced).mean() / balanced.sum()),
        "auc": float(np.mean(aucs)),
        "class_errors": dict(
            zip(setup.design.classes.names, errors.mean(axis=0).tolist(), strict=True)
        ),
    }


def contrast_auc(setup: Setup, scores: ndarray, contrast: int) -> float:
    signs = setup.study.signs(contrast)
    return float(np.mean([auc(repeat[:, contrast], signs) for repeat in scores]))
