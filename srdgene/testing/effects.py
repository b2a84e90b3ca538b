"""How much the two sides of a contrast differ."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy import ndarray

from srdgene.study.study import Study
from srdgene.values.layout import densified, weighted_means
from srdgene.values.prepare import Prepared


def side_means(study: Study) -> ndarray:
    """Contrast x side x gene: mean transformed values, with each class at its true size."""
    weights = np.ones(len(study.codes)) if study.stands_for is None else study.stands_for
    signs = np.array([study.signs(contrast) for contrast in range(len(study.contrasts))])
    shares = (signs[:, None] == np.array([[1], [-1]])) * weights
    shares /= shares.sum(axis=2, keepdims=True)
    return weighted_means(shares.reshape(-1, len(weights)), study.X).reshape(len(signs), 2, -1)


def log2_fold_changes(values: Prepared, sides: ndarray, log1p: Any) -> ndarray:
    kind, difference = values.transform.kind, sides[:, 0] - sides[:, 1]
    if kind == "paper":
        return difference * np.log2(10)
    if kind == "log":
        return difference
    if kind == "none":
        least = np.nanmin(values.X.data if hasattr(values.X, "nnz") else values.X)
        if values.scale.unlogged:
            with np.errstate(divide="ignore", invalid="ignore"):
                return np.log2((sides[:, 0] + 1e-9) / (sides[:, 1] + 1e-9))
        if least < 0 and _are_z_scores(values):
            return np.full(difference.shape, np.nan)  # z-scores have lost their scale
        if least < 0 or not (isinstance(log1p, Mapping) or hasattr(values.X, "nnz")):
            return difference  # arrays and bulk RNA-seq are logged to base 2
        if isinstance(log1p, Mapping) and log1p.get("base"):
            sides = sides * np.log(log1p["base"])
    linear = np.expm1(sides) + 1e-9  # as scanpy does
    return np.log2(linear[:, 0] / linear[:, 1])


def _are_z_scores(values: Prepared) -> bool:
    """Genes near mean 0 and SD 1; only near, since the samples may be some of those scaled."""
    X = values.X
    some = densified(X[:, :: X.shape[1] // 200 + 1])
    centre, spread = np.median(np.abs(np.nanmean(some, axis=0))), np.median(np.nanstd(some, axis=0))
    return bool(centre < 0.5 and 0.5 < spread < 1.5)
