"""Panels of srdgene, top Wilcoxon genes and COSG, judged on held-out cells by one classifier.

    python benchmarks/panels.py [sets] [--splits 3]

Each method picks its genes from 70% of the cells. A class-weighted logistic regression, tuned by
cross-validation, then learns the classes from those genes. Needs scanpy and cosg.
"""

import warnings

import anndata
import cosg
import numpy as np
import pandas as pd
import scanpy as sc
from common import arguments, available, balanced_error, load, show
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, train_test_split

import srdgene as sg

SETS = ["pbmc_facs", "kang", "pbmc3k_hvg", "pbmc68k_reduced"]
SIZES = (20, 50, 100)
RIBOSOMAL = r"(?:RP[LS](?:\d+[AXY]?\d?|P[012]|A)|MT-.+)$"


def cells(name, folder):
    """Counts, or for scanpy's own set its logged values, with the logged ones as a layer."""
    if name == "pbmc68k_reduced":
        given = sc.datasets.pbmc68k_reduced()
        adata = anndata.AnnData(given.raw.X, var=given.raw.var[[]])
        adata.obs["label"], adata.layers["logged"] = given.obs["bulk_labels"].array, adata.X
        return adata
    adata = load(name, folder)
    if "symbol" in adata.var:
        adata.var_names = adata.var["symbol"].astype(str).to_numpy()
    adata.var_names_make_unique()
    adata.layers["logged"] = sc.pp.normalize_total(adata, target_sum=1e4, copy=True).X.log1p()
    return adata


def in_turn(names):
    """Each class's first gene, then each one's second, and so on."""
    return list(dict.fromkeys(pd.DataFrame(names).to_numpy().ravel()))[: max(SIZES)]


def peers(train):
    logged = anndata.AnnData(train.layers["logged"], obs=train.obs, var=train.var)
    sc.tl.rank_genes_groups(logged, "label", method="wilcoxon", n_genes=max(SIZES))
    cosg.cosg(logged, "label", key_added="cosg", n_genes_user=max(SIZES))
    return {
        name: in_turn(logged.uns[key]["names"])
        for name, key in [("Wilcoxon", "rank_genes_groups"), ("COSG", "cosg")]
    }


def panels(train):
    # The search on all training cells does not depend on the folds, which give only its error.
    sg.tl.select(train, "label", n_repeats=1, n_folds=2, n_jobs=1)
    found = {
        name: sg.tl.panel(train, max(SIZES), n_jobs=1, keep_abundant=keep)["gene"].tolist()
        for name, keep in [("srdgene", False), ("srdgene, keep abundant", True)]
    }
    without = peers(train[:, ~train.var_names.str.match(RIBOSOMAL)].copy())
    return found | peers(train) | {f"{name}, none ribosomal": v for name, v in without.items()}


def held_out_error(train, test, genes):
    known, new = (part[:, genes].layers["logged"].toarray() for part in (train, test))
    model = LogisticRegression(class_weight="balanced", max_iter=300, tol=1e-3)
    search = GridSearchCV(model, {"C": [0.01, 0.1, 1]}, scoring="balanced_accuracy", cv=3)
    predicted = search.fit(known, train.obs["label"].astype(str)).predict(new)
    return balanced_error(test.obs["label"].astype(str).to_numpy(), predicted)


def halves(adata, seed):
    rows = train_test_split(
        np.arange(adata.n_obs), test_size=0.3, stratify=adata.obs["label"], random_state=seed
    )
    return (adata[np.sort(part)].copy() for part in rows)


def judge(train, test, genes):
    return {f"error, {n} genes": held_out_error(train, test, genes[:n]) for n in SIZES} | {
        "ribosomal or mitochondrial, of 100": pd.Index(genes).str.match(RIBOSOMAL).sum(),
        "share of the reads": test[:, genes].X.sum() / test.X.sum(),
    }


def main():
    options = arguments(__doc__, SETS, splits=(3, "how many splits"))
    warnings.simplefilter("ignore")
    public = available([name for name in options.parts if name != SETS[-1]], options.data)
    for name in public + [SETS[-1]] * (SETS[-1] in options.parts):
        adata, rows = cells(name, options.data), []
        for seed in range(options.splits):
            train, test = halves(adata, seed)
            rows += [{"panel": k, **judge(train, test, v)} for k, v in panels(train).items()]
        means = pd.DataFrame(rows).groupby("panel", sort=False).mean().reset_index()
        show(f"{name}: balanced error on held-out cells", means.to_dict("records"))


if __name__ == "__main__":
    main()
