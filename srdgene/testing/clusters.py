"""Classes that were found by clustering the same values, and so differ even in pure noise."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy import ndarray
from scipy.special import chdtri

from srdgene.solver.design import Matrix
from srdgene.study.columns import is_constant_within, named_like
from srdgene.study.setup import Setup
from srdgene.study.study import Stream, Study
from srdgene.testing.regression import Nuisance
from srdgene.values.layout import densified

_CLUSTER_NAMES = r".*(cluster|leiden|louvain|kmeans|snnres).*"
_CLUSTERED_GENES = 2000  # the usual number of variable genes
_LEAST_SAMPLES = 100
_POWER_STEPS = 12


def clustering_inflation(study: Study) -> float:
    """The most that clustering noise can widen the genes' z-scores.

    No split of the samples explains more than the noise's largest eigenvalue, which lies at the
    edge of Marchenko and Pastur's law.
    """
    n, p = study.X.shape
    return float(1 + np.sqrt(n / min(p, _CLUSTERED_GENES)))


def depths(X: Matrix) -> ndarray:
    """Samples x terms of their depth, along which noise clusters first. Arrays have none."""
    detected = np.asarray((X != 0).sum(axis=1), np.float64)
    if detected.mean() > 0.9 * X.shape[1]:
        return np.empty((len(detected), 0))
    logs = np.log1p(detected) - np.log1p(detected).mean()
    return np.column_stack([logs, logs**2])


def are_clusters(adata: AnnData, setup: Setup) -> bool:
    """By scanpy's record of a clustering, or by the values. Where neither tells, by the name."""
    design, _, study = setup
    groupby, classes = design.options.groupby, design.classes
    for name, record in adata.uns.items():
        settings = record.get("params") if isinstance(record, Mapping) else None
        if isinstance(settings, Mapping) and "resolution" in settings and name in adata.obs:
            clusters = pd.factorize(adata.obs[name].iloc[classes.rows])[0]
            if is_constant_within(classes.codes, clusters):  # also once they are named or merged
                return True
    return named_like(groupby, _CLUSTER_NAMES) or _splits_noise(study)


def _splits_noise(study: Study) -> bool:
    """Whether all genes differ a little between the classes, in data that hold only noise."""
    n, n_classes = len(study.codes), study.codes.max() + 1
    if n < _LEAST_SAMPLES:
        return False
    X = study.X[:, :: -(-study.X.shape[1] // _CLUSTERED_GENES)]
    X = np.nan_to_num(densified(X[:: -(-n // _CLUSTERED_GENES)]))
    codes = study.codes[:: -(-n // _CLUSTERED_GENES)]
    X = X[:, (X != 0).sum(axis=0) >= 10]
    X = X - X.mean(axis=0)
    X /= X.std(axis=0) + 1e-30
    n, p = X.shape
    sizes = np.bincount(codes, minlength=n_classes)
    between = (
        np.square((codes == np.arange(n_classes)[:, None]).astype("f") @ X).T / np.maximum(sizes, 1)
    ).sum(1)
    usual = np.mean(between > chdtri(n_classes - 1, 0.5)) if p else 0.0
    excess = between.mean() / (n_classes - 1) - 1 if p else 0.0
    if (
        usual < 0.5 + 1.5 / np.sqrt(max(p, 1))
        or np.median(between) / chdtri(n_classes - 1, 0.5) - 1 < 0.6 * excess
    ):
        return False
    X = Nuisance(
        np.zeros(n, np.int64), depths(study.X[:: -(-len(study.codes) // _CLUSTERED_GENES)])
    ).remove(X)
    direction = study.rng(Stream.CLUSTERS).standard_normal(n)
    for _ in range(_POWER_STEPS):
        direction = X @ (X.T @ direction) / (p * np.linalg.norm(direction))
    return bool(np.linalg.norm(direction) < 1.2 * (1 + np.sqrt(n / p)) ** 2)
