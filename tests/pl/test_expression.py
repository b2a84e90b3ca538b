"""The figures of values read the right values, wherever they now are."""

import anndata
import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import sparse, stats

import srdgene as sg
from srdgene.io import write_h5ad
from srdgene.values.source import Source


def picture(adata):
    ax = sg.pl.heatmap(adata, ax=Figure())
    return [label.get_text() for label in ax.get_xticklabels()], ax.collections[0].get_array()


def test_heatmap_holds_z_scores_of_the_logs(study):
    adata = study("reference")
    used = adata[adata.obs["label"] != "d"]
    logs = np.log1p(used.X)
    genes, shown = picture(adata)
    assert [set(genes[:3]), set(genes[3:6])] == [{"g0", "g1", "g2"}, {"g3", "g4", "g5"}]
    by_class = np.argsort(used.obs["label"].cat.codes.to_numpy(), kind="stable")
    expected = stats.zscore(np.asarray(logs))[by_class][:, adata.var_names.get_indexer(genes)]
    np.testing.assert_allclose(shown, expected, atol=1e-4)


def test_heatmap_says_how_many_selected_genes_it_leaves_out(study):
    n = sg.get.genes(study("ten")).query("selected")["gene"].nunique()
    ax = sg.pl.heatmap(study("ten"), n_genes=1, ax=Figure())
    assert ax.get_title("left") == f"Expression by sample: 10 of {n} selected genes"


@pytest.mark.parametrize("figure", [sg.pl.heatmap, sg.pl.dotplot])
def test_each_block_of_genes_stands_under_its_class(study, figure):
    ax = figure(study("ten"), n_genes=3, ax=Figure())
    genes = [label.get_text() for label in ax.get_xticklabels()]
    names = ax.child_axes[-1].get_xticklabels()
    assert {
        name.get_text(): int(genes[int(name.get_position()[0])][1:]) // 3 for name in names
    } == {f"cluster {k}": k for k in range(10)}


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_matrix])
def test_gene_draws_each_sample_and_each_classs_mean_and_sd(marked_counts, quick_select, layout):
    adata = marked_counts(["a", "b"])
    adata.X = np.log2(adata.X + 1)
    adata.X[3, 1] = np.nan
    table = adata.to_df().groupby(adata.obs["label"], observed=True)["g1"]
    adata.X = layout(adata.X)
    adata.var["symbol"] = ["", "Tnf", *[""] * 58]
    adata = quick_select(adata, transform="none")
    ax = sg.pl.gene(adata, "TNF", ax=Figure())
    assert ax.get_title("left") == "Tnf"
    for row, label in enumerate(ax.get_yticklabels()):
        own = table.get_group(label.get_text()[0])
        np.testing.assert_allclose(ax.collections[row].get_offsets()[:, 0].filled(np.nan), own)
        spread = [own.mean() - own.std(), own.mean() + own.std()]
        assert ax.lines[0].get_xdata()[3 * row :][:2] == pytest.approx(spread, abs=1e-4)
    with pytest.raises(sg.InputError, match="'IL6' is not the id"):
        sg.pl.gene(adata, "IL6")


def test_dots_are_the_share_of_cells_that_express(marked_counts):
    adata = marked_counts(["a", "b", "c"])
    adata.X[:, :9] *= (adata.X[:, :9] > 60) | (np.arange(60) < 15)[:, None]
    sg.tl.select(adata, n_repeats=1, n_folds=3, n_permutations=20)
    ax = sg.pl.dotplot(adata, n_genes=2, ax=Figure())
    genes = [label.get_text() for label in ax.get_xticklabels()]
    shares = (adata.to_df()[genes] > 0).groupby(adata.obs["label"], observed=True).mean()
    sizes = ax.collections[0].get_sizes().reshape(3, -1)
    assert set(shares.to_numpy().ravel()) == {0.25, 1}
    np.testing.assert_allclose(sizes / sizes.max(), shares)


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
def test_on_disk_gives_the_same_picture(study, layout, tmp_path):
    adata = study("two").copy()
    adata.X = layout(adata.X)
    write_h5ad(adata, tmp_path / "data.h5ad")
    backed = anndata.read_h5ad(tmp_path / "data.h5ad", backed="r")
    np.testing.assert_allclose(picture(backed)[1], picture(study("two"))[1], atol=1e-5)
    backed.file.close()


@pytest.mark.parametrize("where", [{"layer": "counts"}, {"use_raw": True}])
def test_values_come_from_where_select_took_them(study, where):
    adata = study("two").copy()
    adata.layers["counts"], adata.raw = adata.X.copy(), adata.copy()
    adata.X = adata.X[:, ::-1].copy()
    sg.tl.select(adata, transform="counts", n_repeats=2, n_folds=3, n_permutations=20, **where)
    np.testing.assert_array_equal(picture(adata)[1], picture(study("two"))[1])


def test_genes_and_samples_that_moved_are_followed_by_name(study):
    genes, shown = picture(study("reference"))
    moved_genes, moved = picture(study("reference")[::-1, ::-1].copy())
    assert moved_genes == genes
    np.testing.assert_allclose(
        moved.reshape(3, 20, -1)[:, ::-1], shown.reshape(3, 20, -1), atol=1e-5
    )
    assert len(picture(study("reference")[10:])[1]) == 52


def test_values_that_no_longer_fit_the_result_are_refused(study):
    with pytest.raises(sg.InputError, match="normalised over 60 genes"):
        picture(study("two")[:, :20])
    adata = study("two").copy()
    adata.X = np.log1p(adata.X)
    with pytest.raises(sg.InputError, match="look logged"):
        picture(adata)
    adata.var_names = "x" + adata.var_names
    with pytest.raises(sg.InputError, match="genes of the result are no longer"):
        picture(adata)


def test_a_large_study_is_sampled(marked_counts, monkeypatch):
    adata = marked_counts(["a", "b"], n_each=4000, n_genes=12)
    sg.tl.select(adata, n_repeats=1, n_folds=2, n_permutations=0, max_per_side=20)
    read, rows_read = Source.read, []
    monkeypatch.setattr(Source, "read", lambda s, rows: rows_read.extend(rows) or read(s, rows))
    assert (len(picture(adata)[1]), len(rows_read)) == (600, 5000)
