"""Bring the model of an earlier release to today's form, once, as it is loaded.

Its scores and probabilities stay what they were. What it did not record of its training data is
estimated leniently, so that no sample that it would have named becomes unassigned.
"""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy import ndarray
from scipy.linalg import null_space
from scipy.special import ndtr

from srdgene.fitting.linear import LinearModel
from srdgene.prediction.calibration import Calibration
from srdgene.prediction.stored import parsed

Record: TypeAlias = Mapping[str, Any]
_NEVER = 1e6  # beyond any value


def upgraded(stored: Record) -> Record:
    """Raises a ValueError, as `parsed` does, for a record that is not whole."""
    version = stored["schema_version"]
    try:
        with np.errstate(all="ignore"):
            stored = _from_schema_1(stored) if version < 2 else stored
            return _from_schema_2(stored) if version < 3 else stored
    except (ArithmeticError, AttributeError, LookupError, TypeError) as error:
        raise ValueError(f"a part is missing or misshapen ({error})") from None


def _from_schema_2(stored: Record) -> Record:
    """0.2.0 had one limit on the scores' distance, and one on the genes' mean square z."""
    old, n_classes = stored["portrait"], len(stored["classes"])
    genes, scores, limit = old["landmarks"], old["clouds"], 4.0
    means, spreads = (parsed(ndarray, genes[part], part) for part in ("means", "spreads"))
    centres = parsed(ndarray, scores["centres"], "centres")
    far = np.array([genes["limit"] ** (1 / 4), scores["limit"] ** (1 / 3)], float)
    rule = (stored["transform"]["reference"] or {}).get("rule")
    training = {
        **old,
        "shares": np.full(n_classes, 1 / n_classes),
        "centroids": {
            **genes,
            "means": means[:n_classes],
            "slopes": means[n_classes:].ravel(),
            "spreads": np.sqrt((spreads**2).mean(axis=0)),
            "score_means": centres - centres.mean(axis=1, keepdims=True),
            "score_scatters": _scatters(scores),
        },
        "novelty": {
            "means": 0.7 * far,
            "spreads": 0.3 * far / limit,
            "slopes": np.zeros(2),
            "limit": limit,
        },
        "are_cells": rule == "total" or old["logged_total"] is not None,
    }
    first, cohorts = _with_zeros(stored), list(map(_with_zeros, stored["cohorts"]))
    return {**first, "cohorts": cohorts, "training": training}


def _scatters(clouds: Record) -> ndarray:
    """The covariances that 0.2.0 kept as a whitener, and each class's shape on its axes."""
    whitener = parsed(ndarray, clouds["whitener"], "whitener")
    if clouds["shapes"] is None:
        whiteners = whitener[None] / parsed(ndarray, clouds["spreads"], "spreads").max()
    else:
        whiteners = whitener @ parsed(ndarray, clouds["shapes"], "shapes")
    roots = np.linalg.pinv(whiteners)
    scatters = roots.swapaxes(1, 2) @ roots
    return scatters + 1e-3 * np.abs(scatters).mean()  # the scores' sum must have some spread too


def _with_zeros(owner: Record) -> Record:
    """0.2.0 took every zero as measured."""
    if owner["transform"] is None:
        return owner
    return {**owner, "transform": {**owner["transform"], "zeros_are_missing": False}}


def _from_schema_1(stored: Record) -> Record:
    """0.1.0 normalised by fixed rules, and kept its typical sample with the scale."""
    transform = parsed(dict[str, Any], stored["transform"], "transform")
    rule = {"counts": "total", "log": "brighter half"}.get(str(transform.get("kind")))
    profile, reference = parsed(ndarray, stored["scale"]["profile"], "scale.profile"), None
    if rule is not None:
        reference = {"rule": rule, "profile": profile, "weights": np.ones(len(profile)), "unit": 1}
    return {
        **stored,
        "transform": transform | {"reference": reference, "size_column": None},
        "members": [[name] for name in stored["classes"]],
        "gene_keys": {},
        "portrait": _training_of_schema_1(stored),
        "sizer": None,
        "cohort_column": None,
        "cohorts": [],
    }


def _training_of_schema_1(stored: Record) -> Record:
    """In the form of schema 2, from the genes' means and SDs and from margins of about 1."""
    scores, n_classes = (
        parsed(list[LinearModel], stored["scores"], "scores"),
        len(stored["classes"]),
    )
    if not n_classes:
        raise ValueError("classes is empty")
    slope = parsed(Calibration, stored["calibration"], "calibration").slope
    genes = np.unique(np.concatenate([score.genes for score in scores]))
    genes = genes if len(genes) else np.zeros(1, int)
    means, spreads = np.zeros((n_classes, len(genes))), np.full((n_classes, len(genes)), _NEVER)
    for own, score in zip(np.eye(n_classes)[:, :, None], scores, strict=False):
        # A penalised coefficient is about proportional to its gene's difference in SDs.
        size, at = np.linalg.norm(score.coef * score.spreads), np.searchsorted(genes, score.genes)
        gaps = np.clip(2 * score.coef * score.spreads / size**2, -2, 2) * score.spreads
        means[:, at] = score.means + (own - 0.5) * gaps
        # Wide, since these means are rough, and covariates move the genes as they do the score.
        spreads[:, at] = score.spreads * (3 + 2 * np.abs(score.covariate_coef).sum() / size)
    return {
        "landmarks": {
            "genes": genes,
            "means": np.pad(means, ((0, len(scores[0].covariate_coef)), (0, 0))),
            "spreads": spreads,
            "n_samples": 50 * n_classes,
            "limit": 4.0,
        },
        "clouds": {
            "centres": np.eye(n_classes),
            "whitener": null_space(np.ones((1, n_classes))) * np.sqrt(slope),
            "spreads": np.ones(n_classes),
            "shapes": None,
            "limit": 20 * slope,
        },
        "balanced_error": ndtr(-np.sqrt(slope / 2)),
        "logged_total": None,
    }
