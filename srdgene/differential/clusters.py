"""Clusters, or a score such as pseudotime: made from the same values, they fit even pure noise."""

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy import ndarray
from scipy.special import chdtri, ndtri

from srdgene.differential.models.regression import Nuisance
from srdgene.differential.units import members_of
from srdgene.matrix import Matrix
from srdgene.messages import Notes, option
from srdgene.study.columns import crossed, is_constant_within, named_like, recorded_clusterings
from srdgene.study.outcome import REST
from srdgene.study.responses.response import Response
from srdgene.study.setup import Setup
from srdgene.study.study import Stream, Study
from srdgene.values.layout import densified

_CLUSTER_NAMES = r".*(cluster|leiden|louvain|kmeans|snnres).*"
_SCORE_NAMES = r".*(pseudotime|latenttime|diffmap|umap|tsne|modulescore|g2mscore).*|dpt|pc\d+"
_LEADING_COMPONENTS, _NEARLY_ALL = 5, 0.8  # and the share of a number's variance in them
_CLUSTERED_GENES = 2000  # the usual number of variable genes
_LEAST_SIZE, _MOST_READ = 100, 2000  # samples, and genes
_POWER_STEPS = 12
_SKEWED_NOISE = 1.5  # counts reach further than a bell curve; set on benchmarks/markers.py noise


def clustering_inflation(study: Study, contrast: int) -> float:
    """The most that clustering noise can widen the genes' z-scores.

    By Gordon's inequality, no split of the samples into sides of these sizes explains more. The
    smaller a cluster, the fewer ways there are to choose it.
    """
    signs = study.outcome.signs(contrast)
    share, n_genes = np.mean(signs[signs != 0] > 0), min(study.X.shape[1], _CLUSTERED_GENES)
    explained = np.exp(-(ndtri(share) ** 2)) / (2 * np.pi * share * (1 - share))
    explained *= _SKEWED_NOISE
    if (
        study.outcome.contrasts[contrast].negative != REST
    ):  # both sides are chosen from among all samples
        explained = 1.0
    return float(1 + np.sqrt(explained * len(signs) / n_genes))


def depth_terms(X: Matrix) -> ndarray:
    """Samples x terms of their depth, along which noise clusters first. Arrays have none."""
    detected = np.asarray((X != 0).sum(axis=1), np.float64)
    if detected.mean() > 0.9 * X.shape[1]:
        return np.empty((len(detected), 0))
    logs = np.log1p(detected) - np.log1p(detected).mean()
    return np.column_stack([logs, logs**2])


def are_clusters(adata: AnnData, setup: Setup, notes: Notes) -> bool:
    if setup.options.clusters is not None:
        return setup.options.clusters
    if setup.design.labels_specimens:
        return False
    if isinstance(outcome := setup.study.outcome, Response):
        decision = f"'{outcome.name}' was taken to be made from these same values."
        reason = _why_derived(setup.study) if setup.options.outcome is not None else None
    else:
        decision = "The classes were taken to be clusters of these same values."
        reason = _why_clusters(adata, setup)
    if reason is not None:
        notes.decide("Clusters", decision, reason, option("clusters", False))
    return reason is not None


def _why_derived(study: Study) -> str | None:
    """Of a number, such as pseudotime."""
    ranks, n = study.outcome.distinct, study.n_samples
    if named_like(study.outcome.groups[0], _SCORE_NAMES):
        return "The values cannot tell, and the column is named so."
    if ranks.max() < n / 2 or min(study.X.shape) < _LEAST_SIZE:  # as what was set by design
        return None
    if study.assay.are_cells:
        return "Nearly each cell has its own, and little else is known of a single cell."
    X, rows = _standardised_part(study, _MOST_READ // 4)
    components = np.linalg.eigh(X @ X.T)[1][:, -_LEADING_COMPONENTS:]
    centred = ranks[rows] - ranks[rows].mean()
    if np.sum((centred @ components) ** 2) > _NEARLY_ALL * centred @ centred:
        return "Their leading principal components give it more exactly than anything measured."
    return None


def _standardised_part(study: Study, most_rows: int) -> tuple[ndarray, slice]:
    """Some rows of the genes that are often seen, and which rows."""
    (n, p) = study.X.shape
    rows, genes = slice(None, None, -(-n // most_rows)), slice(None, None, -(-p // _MOST_READ))
    X = np.nan_to_num(densified(study.X[rows][:, genes]))
    X = X[:, (X != 0).sum(axis=0) >= 10]
    return (X - X.mean(axis=0)) / (X.std(axis=0) + 1e-30), rows


def _why_clusters(adata: AnnData, setup: Setup) -> str | None:
    groupby, classes, columns = setup.options.groupby, setup.outcome, list(adata.obs)
    for name in recorded_clusterings(adata):
        # New columns go last, so one that stands before the clusters was not made from them.
        clusters = pd.factorize(adata.obs[name].iloc[classes.rows])[0]
        is_later = columns.index(groupby) >= columns.index(name)
        if is_later and is_constant_within(classes.codes, clusters):
            return f"They are those of scanpy's clustering '{name}', or names given to them."
    if named_like(groupby, _CLUSTER_NAMES):
        return "The values cannot tell, and the column is named so."
    return "They part values that hold only noise." if _splits_noise(setup.study) else None


def _splits_noise(study: Study) -> bool:
    """Whether all genes differ a little between the classes, in data that hold only noise."""
    if min(study.X.shape) < _LEAST_SIZE:
        return False
    X, rows = _standardised_part(study, _MOST_READ)
    codes = crossed(study.outcome.codes[rows])
    (n, p), df = X.shape, codes.max()
    if not (p and df):
        return False
    # For labels that know nothing of the values, this is chi-squared.
    between = np.bincount(codes) @ np.square(members_of(codes, n)[0] @ X)
    median = chdtri(df, 0.5)
    most_differ = np.mean(between > median) > 0.5 + 1.5 / np.sqrt(p)  # by three standard errors
    alike = np.median(between) / median - 1 > 0.6 * (between.mean() / df - 1)
    if not (most_differ and alike):
        return False
    X = Nuisance(np.zeros(n, np.int64), depth_terms(study.X[rows])).remove(X)
    direction = study.rng(Stream.CLUSTERS).standard_normal(n)
    for _ in range(_POWER_STEPS):
        direction = X @ (X.T @ direction) / (p * np.linalg.norm(direction))
    return bool(np.linalg.norm(direction) < 1.2 * (1 + np.sqrt(n / p)) ** 2)
