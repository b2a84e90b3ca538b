"""Do the q-values hold? Runs without a class effect, and simulations with known genes.

Needs ipss.
"""

import anndata
import numpy as np
import pandas as pd
from common import arguments, available, load, show, standard_error
from scipy import sparse, stats

import srdgene as sg

FDR = 0.1


def selected(adata, seed, **options):
    """The q-values do not depend on the number of tuned models, so fit the fewest."""
    sg.tl.select(adata, "label", n_repeats=1, n_folds=2, fdr=FDR, rng=seed, **options)
    return sg.get.genes(adata, extra=True).sort_values("position")["selected"].to_numpy()


def permuted(adata, rng):
    adata.obs["label"] = rng.permutation(adata.obs["label"].to_numpy())
    return adata


def thinned(adata, rng):
    adata = permuted(adata.copy(), rng)
    shallow = (adata.obs["label"] == "male").to_numpy()
    adata.X[shallow] = rng.binomial(adata.X[shallow].astype(np.int64), 0.6)
    return adata


def cells(rng, *, paired, n_donors=8, n_cells=40, n_genes=500):
    """Counts with donor and sample effects. Each donor gives two samples."""
    sample = np.repeat(np.arange(2 * n_donors), n_cells)
    log_means = rng.normal(0, 1, n_genes) + rng.normal(0, 0.4, (n_donors, n_genes))[sample // 2]
    log_means += rng.normal(0, 0.3, (2 * n_donors, n_genes))[sample]
    label = sample % 2 if paired else sample // 2 % 2
    obs = pd.DataFrame({"donor": sample // 2, "label": label}).rename(index=str)
    return anndata.AnnData(sparse.csr_matrix(rng.poisson(np.exp(log_means))), obs=obs)


def confounded_batch(rng):
    """Three quarters of each class are in its own batch, which shifts every gene."""
    adata = sg.datasets.simulate(n_relevant=0, rng=rng)
    batch = (adata.obs["label"] == "case").to_numpy() ^ (rng.permutation(100) < 25)
    adata.X += np.outer(batch, rng.standard_normal(adata.n_vars))
    adata.obs["batch"] = batch
    return adata


def null(options):
    def public(name, change):
        if not available([name], options.data):
            return None
        adata = load(name, options.data)
        adata = adata[:, adata.X.any(axis=0)].copy()
        return lambda rng: change(adata, rng)

    cases = {
        **{f"{n}, labels permuted": (public(n, permuted), {}) for n in ("colon", "golub", "singh")},
        "hapmap_rnaseq_sex, random labels, one class at 60% depth": (
            public("hapmap_rnaseq_sex", thinned),
            {},
        ),
        "cells, two conditions in each of 8 donors": (lambda rng: cells(rng, paired=True), {}),
        "cells, one condition in each of 8 donors": (lambda rng: cells(rng, paired=False), {}),
        "batch partly confounded, adjusted for": (confounded_batch, {"covariates": ["batch"]}),
    }
    rows = []
    for name, (make, settings) in cases.items():
        if make is None:
            continue
        rng = np.random.default_rng(2024)
        found = [selected(make(rng), run, **settings).any() for run in range(options.runs)]
        rows.append(
            {"data": name, "runs with any gene": np.mean(found), "SE": standard_error(found)}
        )
    show(f"No class effect, {options.runs} runs each, q <= {FDR}", rows)


def by_ipss(adata, seed):
    from ipss import ipss

    np.random.seed(seed)  # noqa: NPY002  (ipss takes no seed)
    y = (adata.obs["label"] == "case").to_numpy(int)
    q_values = ipss(adata.X, y, selector="l1")["q_values"]
    return np.array([q_values.get(gene, 1.0) for gene in range(adata.n_vars)]) <= FDR


def by_t_test(adata, _):
    case = (adata.obs["label"] == "case").to_numpy()
    return (
        stats.false_discovery_control(stats.ttest_ind(adata.X[case], adata.X[~case]).pvalue) <= FDR
    )


def power(options):
    methods = {
        "srdgene": (selected, options.runs),
        "t-test with BH": (by_t_test, options.runs),
        "ipss": (by_ipss, options.ipss_runs),
    }
    rows = []
    for scenario, flip in [(s, flip) for s in (1, 2) for flip in (0, 0.1, 0.2)]:
        row = {"scenario": scenario, "flipped": f"{flip:.0%}"}
        for name, (method, n_runs) in methods.items():
            seeds = range(1000, 1000 + n_runs)
            found = np.array(
                [method(sg.datasets.simulate(scenario, flip, rng=s), s) for s in seeds]
            )
            relevant, noise = found[:, :10].sum(axis=1), found[:, 10:].sum(axis=1)
            proportion = noise / np.maximum(relevant + noise, 1)
            row[name] = f"{relevant.mean():.2f} / {noise.mean():.2f} / {proportion.mean():.3f}"
        rows.append(row)
    show(f"Relevant genes of 10 / noise genes / false discovery proportion at q <= {FDR}", rows)


if __name__ == "__main__":
    PARTS = {"null": null, "power": power}
    OPTIONS = arguments(
        __doc__,
        PARTS,
        runs=(200, "runs of each case"),
        ipss_runs=(10, "runs of ipss, which is slow"),
    )
    for part in OPTIONS.parts:
        PARTS[part](OPTIONS)
