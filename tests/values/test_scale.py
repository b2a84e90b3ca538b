import anndata
import numpy as np
import pytest
from scipy import sparse

import srdgene as sg
from srdgene.values.scale import choose_transform

RNG = np.random.default_rng(0)
LOGS = RNG.normal(7, 2, 2000) + RNG.normal(0, 0.5, (40, 2000))
COUNTS = RNG.poisson(2 ** (LOGS - 4)).astype(float)
CELLS = RNG.poisson(2 ** (LOGS - 10)).astype(float)
NORMALISED = CELLS / CELLS.sum(axis=1, keepdims=True)


def z_scores(X):
    return (X - X.mean(axis=0)) / (X.std(axis=0) + 1e-9)


KINDS = {
    "bulk counts": (COUNTS, "counts"),
    "fractional counts": (COUNTS * RNG.uniform(0.8, 1, COUNTS.shape), "counts"),
    "cells": (CELLS, "counts"),
    "cells per 10,000": (NORMALISED * 1e4, "counts"),
    "proportions": (NORMALISED, "counts"),
    "intensities": (2**LOGS, "log"),
    "whole intensities, some negative": (np.round(2**LOGS + RNG.normal(0, 200, LOGS.shape)), "log"),
    "whole intensities, floored": (np.round(2**LOGS).clip(100, 16000), "log"),
    "ratios below 33": (RNG.lognormal(0, 0.7, LOGS.shape).clip(max=32), "log"),
    "log2 intensities": (LOGS, "none"),
    "log2 counts": (np.log2(COUNTS + 1), "none"),
    "log ratios": (RNG.standard_t(3, LOGS.shape), "none"),
    "logged cells": (np.log1p(NORMALISED * 1e4), "none"),
    "logged shallow cells": (np.log1p(NORMALISED * 100), "none"),
    "z-scores": (z_scores(LOGS), "none"),
    "scaled cells": (z_scores(np.log1p(NORMALISED * 1e4)), "none"),
    "methylation": (RNG.beta(0.5, 0.5, LOGS.shape), "none"),
    "genotypes": (RNG.binomial(2, 0.2, LOGS.shape).astype(float), "none"),
}


@pytest.mark.parametrize("name", KINDS)
def test_auto_logs_what_is_unlogged_and_leaves_the_rest(name):
    X, kind = KINDS[name]
    transform = choose_transform("auto", X)
    assert transform.kind == kind
    assert choose_transform("auto", sparse.csr_array(X)) == transform
    assert choose_transform("auto", transform(X)).kind == "none"


@pytest.mark.parametrize("name", ["bulk counts", "intensities", "whole intensities, some negative"])
def test_a_sample_is_normalised_alone_and_its_overall_level_drops_out(name):
    X = KINDS[name][0]
    transform = choose_transform("auto", X)
    assert np.isfinite(transform(X)).all()
    np.testing.assert_allclose(transform(3 * X[:1]), transform(X)[:1], atol=1e-9)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        *((name, "log") for name in ["singh", "gordon", "golub", "khan_srbct"]),
        *((name, "counts") for name in ["hapmap_rnaseq_sex", "cervical_mirna"]),
        *((name, "counts") for name in ["pbmc_facs", "kang", "pbmc3k_hvg"]),
    ],
)
def test_the_public_sets_get_the_transform_of_their_values(shared, quick_select, name, kind):
    adata = anndata.read_h5ad(next(shared.rglob(f"{name}.h5ad")))
    adata.uns["log1p"] = {"base": None}  # says nothing of the values
    mask = np.arange(adata.n_vars) < 50
    result = quick_select(adata, mask_var=mask, n_folds=2, n_permutations=0, max_per_side=20)
    assert sg.get.summary(result)["transform"]["kind"] == kind
