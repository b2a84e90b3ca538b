import json

import anndata
import numpy as np
import pandas as pd
import pytest

import srdgene as sg


def cohort(seed, n_samples=80, kind="counts"):
    adata = sg.datasets.simulate(n_samples=n_samples, n_genes=300, n_relevant=20, rng=seed)
    means = np.exp(np.random.default_rng(0).normal(4, 1, 300) + 0.5 * adata.X)
    rng = np.random.default_rng(seed)
    means *= rng.uniform(0.5, 2, (n_samples, 1))
    adata.X = rng.poisson(means) if kind == "counts" else means
    return adata


@pytest.fixture(scope="module", params=["counts", "log"])
def trained(request, quick_select):
    result = quick_select(cohort(1, kind=request.param), transform=request.param)
    return result, cohort(2, kind=request.param)


def test_a_new_cohort_is_classified_in_any_gene_order_and_company(trained, tmp_path):
    result, new = trained
    table = sg.tl.predict(new, result)
    assert (table["predicted"] == new.obs["label"]).mean() >= 0.9
    np.testing.assert_allclose(table["probability_case"] + table["probability_control"], 1)
    (tmp_path / "model.json").write_text(json.dumps(sg.get.model(result)))
    extra = new[:, :50].copy()
    extra.var_names += "_other"
    mixed = anndata.concat([extra, new[:, ::-1]], axis=1)
    pd.testing.assert_frame_equal(sg.tl.predict(mixed, tmp_path), table)
    pd.testing.assert_frame_equal(sg.tl.predict(new[3:4], result), table[3:4])


def test_genes_are_found_in_a_column_of_var(trained):
    result, new = trained
    renamed = anndata.AnnData(new.X, obs=new.obs)
    renamed.var["gene_ids"] = new.var_names
    pd.testing.assert_frame_equal(sg.tl.predict(renamed, result), sg.tl.predict(new, result))


def test_missing_genes_are_named_and_too_many_refused(trained, caplog):
    result, new = trained
    table = sg.tl.predict(new[:, 1:], result)
    assert table.attrs["missing_genes"] == ["gene1"]
    assert "gene1" in caplog.text
    assert (table["predicted"] == new.obs["label"]).mean() >= 0.9
    with pytest.raises(sg.InputError, match=r"lack \d+ of the model's genes.*gene"):
        sg.tl.predict(new[:, 19:], result)


def test_absent_genes_do_not_shift_the_normalisation(trained):
    result, new = trained
    sg.tl.panel(result, 5)
    model = sg.get.model(result, panel=True)
    dimmer = (np.arange(300) < 20) | (new.X.mean(axis=0) < np.median(new.X.mean(axis=0)))
    full, part = (sg.tl.predict(data, model)["probability_case"] for data in (new, new[:, dimmer]))
    assert abs((full - part).mean()) < 0.05


def test_logged_values_are_refused_by_a_model_of_raw_ones(trained):
    result, new = trained
    with pytest.raises(sg.InputError, match="look logged"):
        sg.tl.predict(anndata.AnnData(np.log2(new.X + 1), var=new.var), result)


@pytest.mark.parametrize("flip", [0, 0.1])
def test_probabilities_are_calibrated(quick_select, flip):
    result = quick_select(sg.datasets.simulate(2, flip, n_samples=600, n_genes=50))
    new = sg.datasets.simulate(2, n_samples=5000, n_genes=50, rng=1)
    stated = sg.tl.predict(new, result)["probability_case"]
    for _, band in stated.groupby(stated // 0.25):
        assert (new.obs["label"][band.index] == "case").mean() == pytest.approx(
            band.mean(), abs=0.08
        )


def test_a_batch_is_adjusted_for_and_an_unseen_one_is_named(quick_select):
    def batched(seed, names):
        adata = sg.datasets.simulate(n_genes=50, n_relevant=20, rng=seed)
        adata.obs["batch"] = np.repeat(names, 50)
        adata.X[adata.obs["batch"] == "B"] += 5
        return adata

    result = quick_select(batched(0, ["A", "B"]), covariates="batch")
    new = batched(1, ["B", "B"])
    assert (sg.tl.predict(new, result)["predicted"] == new.obs["label"]).mean() > 0.9
    partly_known = sg.tl.predict(batched(1, ["A", "C"]), result)
    assert partly_known["score"].isna().tolist() == [False] * 50 + [True] * 50
    with pytest.raises(sg.InputError, match="one of 'A', 'B' in 'batch'"):
        sg.tl.predict(batched(1, ["C", "C"]), result)


@pytest.mark.parametrize(
    "change", [{"scores": []}, {"gene_ids": ["a"]}, {"schema_version": None}, {"transform": 1}]
)
def test_a_damaged_model_is_refused(trained, change):
    result, new = trained
    with pytest.raises(sg.InputError, match="model"):
        sg.tl.predict(new, sg.get.model(result) | change)


def test_golubs_test_set(shared, quick_select):
    golub = anndata.read_h5ad(shared / "bulk" / "golub.h5ad")
    train, test = (golub[golub.obs["split"] == split].copy() for split in ("train", "test"))
    predicted = sg.tl.predict(test, quick_select(train))["predicted"]
    assert (predicted != test.obs["label"]).sum() <= 2


def test_a_model_of_raw_reads_raw_and_aligns_other_values(quick_select, caplog):
    adata = sg.datasets.simulate(n_genes=50, n_relevant=20)
    adata.raw = anndata.AnnData(adata.X + 9, var=adata.var)
    result = quick_select(adata, use_raw=True)
    assert (sg.tl.predict(adata, result)["predicted"] == adata.obs["label"]).mean() > 0.9
    assert "were aligned" not in caplog.text
    lower = sg.tl.predict(adata, result, use_raw=False)
    assert (lower["predicted"] == adata.obs["label"]).mean() > 0.9
    assert "were aligned" in caplog.text
