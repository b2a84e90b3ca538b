"""What a scanpy user does before and after a run."""

import anndata
import matplotlib
import numpy as np
import pandas as pd
import pytest
import scanpy as sc
from matplotlib import pyplot
from scipy import io

import srdgene as sg

matplotlib.use("agg")


@pytest.fixture
def cells(make_cells):
    adata = make_cells(n_cells=24)
    kinds = adata.obs["label"].map({"T/NK": "2", "β cell": "0", "other": "10"})
    adata.obs = pd.DataFrame({"label": kinds.astype("category")})
    adata.var_names = "g" + adata.var_names
    yield adata
    pyplot.close("all")


@pytest.mark.filterwarnings("ignore:zero-centering a sparse")
def test_a_scaled_matrix_gets_its_fold_changes_from_raw(cells, quick_select):
    sc.pp.normalize_total(cells)
    sc.pp.log1p(cells)
    cells.raw = cells
    expected = sg.get.genes(quick_select(cells), "2").set_index("gene")
    scaled = cells[:, 149::-1].copy()
    sc.pp.scale(scaled, max_value=10)
    scaled = quick_select(scaled)
    found = sg.get.genes(scaled, "2").set_index("gene")
    for column in ("log2_fold_change", "mean_in", "pct_out"):
        np.testing.assert_allclose(found[column], expected.loc[found.index, column], atol=0.1)
    sc.pl.rank_genes_groups_dotplot(
        scaled, key="srdgene", groups=["2", "0"], min_logfoldchange=1, dendrogram=False, show=False
    )


@pytest.mark.filterwarnings("ignore:The method rename_categories is deprecated")
def test_renamed_categories_reach_every_table(cells, quick_select):
    adata = quick_select(cells)
    before = sg.get.genes(adata, "2")
    adata.rename_categories("label", ["2", "other", "T"])  # the old names are 0, 10 and 2
    pd.testing.assert_frame_equal(sg.get.genes(adata, "T"), before.assign(group="T"))
    assert sc.get.rank_genes_groups_df(adata, "T", key="srdgene")["names"][0] == before["gene"][0]
    assert sg.get.samples(adata)["label"].tolist() == adata.obs["label"].tolist()
    summary = sg.get.summary(adata[::-2])
    assert {*summary["classes"], *summary["class_errors"]} == {"2", "other", "T"}
    assert (sg.tl.predict(adata, adata)["predicted"] == adata.obs["label"]).mean() > 0.8
    assert set(sg.tl.panel(adata, 2)["group"]) <= {"2", "other", "T"}
    pd.testing.assert_frame_equal(sg.get.genes(adata, "T"), before.assign(group="T"))


def test_labels_that_were_changed_rather_than_renamed_are_not_followed(cells, quick_select):
    adata = quick_select(cells)
    adata.obs["label"] = np.roll(np.sort(adata.obs["label"].astype(str) + "x"), 1)
    assert set(sg.get.genes(adata)["group"]) == {"0", "2", "10"}


@pytest.mark.filterwarnings("ignore:Variable names are not unique")
def test_repeated_symbols_pass_scanpys_filter_and_dot_plot(cells, quick_select, tmp_path):
    symbols = ["TBCE", "TBCE", *cells.var_names[2:]]
    io.mmwrite(tmp_path / "matrix.mtx", cells.X.T)
    pd.DataFrame({"id": "E" + cells.var_names, "symbol": symbols}).to_csv(
        tmp_path / "genes.tsv", sep="\t", header=False, index=False
    )
    (tmp_path / "barcodes.tsv").write_text("\n".join(cells.obs_names))
    read = sg.read(tmp_path)
    read.obs["label"], cells.var_names = cells.obs["label"].array, symbols
    for adata in map(quick_select, (read, cells)):
        sc.tl.filter_rank_genes_groups(adata, key="srdgene", max_out_group_fraction=0.3)
        assert {"TBCE", "TBCE-1"} <= set(adata.uns["rank_genes_groups_filtered"]["names"]["2"])
        adata.var_names_make_unique()  # which changes nothing in what srdgene read
        sc.pl.rank_genes_groups_dotplot(adata, key="srdgene", dendrogram=False, show=False)
    assert read.var_names.is_unique
    stored_with_repeats = sg.get.model(adata)
    pd.testing.assert_frame_equal(
        sg.tl.predict(read, stored_with_repeats),
        sg.tl.predict(cells, stored_with_repeats),
        check_index_type=False,  # that of each input's names
    )


def test_predictions_and_suspects_go_to_obs_in_one_line(quick_select, tmp_path):
    adata = sg.datasets.simulate(scenario=2, n_genes=50, flip=0.1)
    adata.obs = adata.obs[["label"]].set_axis(adata.obs_names).rename(columns={"label": "status"})
    adata.obs.loc["sample3", "status"] = np.nan
    adata = quick_select(adata, None)[::-1].copy()
    sg.tl.add_to_obs(adata)
    samples = sg.get.samples(adata).set_index("sample")
    for name in ("predicted", "suspect", "margin"):
        assert adata.obs.loc[samples.index, f"srdgene_{name}"].tolist() == samples[name].tolist()
    assert pd.isna(adata.obs.loc["sample3", "srdgene_predicted"])
    assert sg.get.summary(quick_select(adata, None))["parameters"]["groupby"] == "status"
    sg.tl.add_to_obs(adata, sg.tl.predict(adata, adata))
    adata.write_h5ad(tmp_path / "a.h5ad")
    assert anndata.read_h5ad(tmp_path / "a.h5ad").obs["srdgene_probability"].min() >= 0.5
