import json

import anndata
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import srdgene as sg
from srdgene.values.scale import choose_transform

CASE = np.arange(60) % 2 == 1


def drawn(kind, seed, n_changed, fold):
    """Values in which the first genes are higher in the cases, and each sample's true size."""
    rng = np.random.default_rng(seed)
    sizes = rng.uniform(0.6, 1.6, 60)
    means = rng.lognormal(-1 if kind == "cells" else 5, 1.3, 1500) * rng.gamma(
        30, 1 / 30, (60, 1500)
    )
    means[CASE, :n_changed] *= fold
    means *= sizes[:, None]
    if kind == "intensities":
        return means, sizes
    counts = rng.poisson(means).astype(float)
    if kind == "TPM":
        return counts / counts.sum(axis=1, keepdims=True) * 1e6, sizes / counts.sum(axis=1)
    return (sparse.csr_array(counts) if kind == "cells" else counts), sizes


def bias(found, true):
    errors = np.log(found / true)
    return abs(errors[CASE].mean() - errors[~CASE].mean())


@pytest.mark.parametrize("kind", ["counts", "TPM", "intensities", "cells"])
@given(seed=st.integers(0, 999), n_changed=st.integers(1, 20))
def test_genes_that_take_many_reads_do_not_move_the_sizes(kind, seed, n_changed):
    X, sizes = drawn(kind, seed, n_changed, 700 / n_changed)
    assert bias(choose_transform("auto", X).sizes(X), sizes) < 0.04


@pytest.mark.parametrize("kind", ["counts", "TPM", "intensities"])
def test_nor_does_a_quarter_of_the_genes_rising_together(kind):
    X, sizes = drawn(kind, 0, 375, 2)
    assert bias(choose_transform("auto", X).sizes(X), sizes) < 0.01
    assert bias(X.sum(axis=1), sizes) > 0.15


@pytest.mark.parametrize("kind", ["counts", "intensities", "cells"])
def test_a_third_of_the_genes_gives_the_same_sizes(kind):
    X, _ = drawn(kind, 0, 5, 50)
    transform, present = choose_transform("auto", X), np.arange(1500) % 3 == 1
    ratios = transform.restricted(present).sizes(X[:, present]) / transform.sizes(X)
    assert np.median(ratios) == pytest.approx(1, abs=0.03)
    assert sparse.issparse(transform(X)) == (kind == "cells")


def study(X, **columns):
    return anndata.AnnData(X, obs=pd.DataFrame({"label": CASE, **columns}).rename(index=str))


def found(result):
    genes = sg.get.genes(result, extra=True)
    return set(genes["position"][genes["q_value"] < 0.01])


@pytest.mark.parametrize("n_genes", [30, 180])
def test_a_few_analytes_are_logged_but_not_normalised(quick_select, n_genes):
    X = np.random.default_rng(0).lognormal(3, 0.4, (60, n_genes)) * np.geomspace(1, 99, n_genes)
    X[CASE, : n_genes // 2] *= 4
    result = quick_select(study(X))
    assert len(found(result) ^ set(range(n_genes // 2))) <= 2
    assert "not normalised" in " ".join(sg.get.summary(result)["warnings"])


def test_percentages_give_what_fractions_give(quick_select):
    rng = np.random.default_rng(0)
    X = rng.beta(0.5, 2, (60, 300))
    X[CASE, :30] **= 0.3
    of_percent, of_fractions = (sg.get.genes(quick_select(study(X * k))) for k in (100, 1))
    np.testing.assert_allclose(of_percent["q_value"], of_fractions["q_value"], atol=1e-3)
    assert of_percent["selected"].sum() < 36


@pytest.fixture(scope="module")
def assay():
    """Forty counted genes, half of them up fourfold; the cases were read twice as deeply."""
    rng = np.random.default_rng(0)
    depth, means = rng.uniform(0.8, 1.2, 60) * (1 + CASE), rng.gamma(30, 5, (60, 40))
    means[CASE, :20] *= 4
    means[:, 39] /= 200
    return study(rng.poisson(means * depth[:, None]).astype(float), depth=depth * 1e6)


def test_few_counts_that_all_follow_the_class_are_refused_with_the_options(assay, quick_select):
    with pytest.raises(sg.InputError, match=r"deeper sequencing.*housekeeping=.*size_factors="):
        quick_select(assay)
    assert len(found(quick_select(assay, transform="log-only"))) >= 39


@pytest.mark.parametrize("options", [{"housekeeping": range(30, 38)}, {"size_factors": "Depth"}])
def test_named_sizes_settle_it_and_the_model_keeps_them(assay, quick_select, options):
    result = quick_select(assay, **options)
    assert found(result) == set(range(20))
    model = json.loads(json.dumps(sg.get.model(result)))
    deeper = assay[:1].copy()
    deeper.X, deeper.obs["depth"] = 3 * deeper.X, 3 * deeper.obs["depth"]
    expected = sg.tl.predict(assay, model)["probability"].iloc[0]
    assert sg.tl.predict(deeper, model)["probability"].iloc[0] == pytest.approx(expected)


def test_housekeeping_genes_centre_logged_values(assay, quick_select):
    logged = study(np.log2(assay.X + 0.5))
    assert found(quick_select(logged, housekeeping=range(30, 38))) == set(range(20))


def test_a_bad_size_factor_is_named(assay, quick_select):
    adata = assay.copy()
    adata.obs.loc["7", "depth"] = 0
    with pytest.raises(sg.InputError, match="'7' needs a size factor"):
        quick_select(adata, size_factors="depth")


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
def test_empty_samples_are_left_out_by_name(quick_select, layout):
    X = drawn("counts", 0, 10, 4)[0][:, :300]
    X[3], X[8] = 0, np.nan
    result = quick_select(study(layout(X)))
    assert {"3", "8"}.isdisjoint(sg.get.samples(result)["sample"])
    assert any("'3', '8'" in warning for warning in sg.get.summary(result)["warnings"])


@pytest.mark.parametrize("n_cases", [6, 30])
def test_proteins_seen_in_one_class_alone_are_found(quick_select, n_cases):
    X, case = np.random.default_rng(0).normal(22, 1, (60, 200)), np.arange(60) < n_cases
    X[~case, :10] = np.nan
    genes = sg.get.genes(quick_select(study(X, label=case)), extra=True)
    assert set(genes["position"][genes["selected"] & (genes["direction"] == "up")]) >= set(
        range(10)
    )
