"""Markers of cell types beside Wilcoxon's and COSG's, and clusters of pure noise.

Needs scanpy, igraph and cosg.
"""

import warnings

import anndata
import numpy as np
import pandas as pd
import scanpy as sc
from common import arguments, available, load, show
from scipy import sparse
from sklearn.cluster import KMeans

import srdgene as sg

CELLS = ["pbmc_facs", "pbmc3k_hvg", "kang"]
TOP = 10


def normalised(adata):
    adata = adata.copy()
    sc.pp.normalize_total(adata, target_sum=1e4)
    sc.pp.log1p(adata)
    return adata


def clustered(adata, *, scale=True, resolution=1.0):
    """The usual scanpy workflow on logged values. Returns the principal components too."""
    work = adata.copy()
    if work.n_vars > 2000:
        sc.pp.highly_variable_genes(work, n_top_genes=2000, subset=True)
    if scale:
        sc.pp.scale(work, max_value=10)
    sc.pp.pca(work, 30)
    sc.pp.neighbors(work)
    sc.tl.leiden(work, resolution=resolution, flavor="igraph", n_iterations=2)
    adata.obs["leiden"], adata.uns["leiden"] = work.obs["leiden"], work.uns["leiden"]
    return work.obsm["X_pca"]


def quality(logs, groupby, names):
    """Of each class's first genes: the share that is highest there, and of its cells with them."""
    highest, detected = [], []
    for group, genes in names.items():
        values = logs[:, genes].to_df()
        highest += list(values.groupby(logs.obs[groupby], observed=True).mean().idxmax() == group)
        detected += list((values[logs.obs[groupby] == group] > 0).mean())
    return f"{np.mean(highest):.0%} / {np.mean(detected):.0%}"


def specific(options):
    import cosg

    rows = []
    for name in available(CELLS, options.data):
        counts = load(name, options.data)
        logs = normalised(counts)
        if name == "pbmc_facs":
            clustered(logs)
            counts.obs["leiden"], counts.uns["leiden"] = logs.obs["leiden"], logs.uns["leiden"]
        for groupby in [column for column in ("label", "leiden") if column in logs.obs]:
            sg.tl.select(counts, groupby)
            logs.uns["by statistic"] = counts.uns["srdgene"]
            sc.tl.rank_genes_groups(logs, groupby, method="wilcoxon", key_added="Wilcoxon")
            cosg.cosg(logs, groupby=groupby, key_added="COSG", n_genes_user=TOP)
            firsts = sg.get.genes(counts).query(f"rank <= {TOP}")
            names = {"srdgene": firsts.pivot(index="rank", columns="group", values="gene")}
            for key in ("by statistic", "Wilcoxon", "COSG"):
                names[key] = pd.DataFrame(logs.uns[key]["names"][:TOP])
            row = {key: quality(logs, groupby, own) for key, own in names.items()}
            rows.append(
                {
                    "data": name,
                    "classes": groupby,
                    **row,
                    "selected": f"{firsts['selected'].mean():.0%}",
                }
            )
    show(f"Each class's first {TOP} genes: highest in it / detected in its cells", rows)


def noise_cells(rng, kind):
    n, p = {"3,000 cells": (3000, 5000), "300 genes": (600, 300)}.get(kind, (600, 2000))
    if kind == "Gaussian":
        return anndata.AnnData(rng.standard_normal((n, p)).astype(np.float32))
    depths = rng.lognormal(0, 0 if kind == "one depth" else 0.4, (n, 1))
    means = depths * rng.lognormal(-1.5, 1.5, p) * rng.gamma(3, 1 / 3, (n, p))
    return normalised(anndata.AnnData(sparse.csr_matrix(rng.poisson(means), dtype=np.float32)))


def noise(options):
    rows = []
    for kind in ["600 cells", "one depth", "Gaussian", "300 genes", "3,000 cells"]:
        found = []
        for run in range(options.runs):
            adata = noise_cells(np.random.default_rng([options.seed, run]), kind)
            components = clustered(adata, scale=run % 2 == 0)
            adata.obs["group"] = KMeans(4, random_state=0).fit_predict(components)
            for groupby in ("leiden", "group"):
                sg.tl.select(adata, groupby, n_repeats=1, n_folds=2, key_added=groupby)
            found.append(
                [sg.get.summary(adata, key=k)["n_selected"] > 0 for k in ("leiden", "group")]
            )
        by_leiden, by_kmeans = np.sum(found, axis=0)
        rows.append({"noise": kind, "leiden": by_leiden, "k-means, under another name": by_kmeans})
    show(f"Runs of {options.runs} in which clusters of noise get any gene", rows)


def within(options):
    for name in available(["kang"], options.data):
        adata = load(name, options.data)
        sg.tl.select(adata, "condition", within="label")
        rows = [
            {
                "cell type": level,
                "selected": genes["selected"].sum(),
                "first genes": " ".join(genes["gene"].head(6).str.split("_").str[0]),
                "their largest q-value": f"{genes['q_value'].head(6).max():.1g}",
            }
            for level, genes in sg.get.genes(adata).groupby("within")
        ]
        show("kang: interferon against control, within each cell type", rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # of scanpy's own workflow
    PARTS = {part.__name__: part for part in (specific, noise, within)}
    OPTIONS = arguments(
        __doc__, PARTS, runs=(10, "runs of each kind of noise"), seed=(2027, "of the noise")
    )
    for part in OPTIONS.parts:
        PARTS[part](OPTIONS)
