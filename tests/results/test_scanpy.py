"""A result works with scanpy's functions, and survives its files."""

import anndata
import matplotlib
import numpy as np
import pandas as pd
import pytest
import scanpy as sc
from matplotlib import pyplot
from scipy import sparse

import srdgene as sg

matplotlib.use("agg")
QUICK = {"n_repeats": 1, "n_folds": 3, "n_permutations": 20}
CLASSES = ["T/NK", "β cell", "B"]
PLOTS = ["", "_dotplot", "_matrixplot", "_heatmap", "_stacked_violin", "_tracksplot"]


def logged(adata, **options):
    sc.pp.normalize_total(adata)
    sc.pp.log1p(adata, **options)
    return adata


def ranking(adata, group, key="srdgene"):
    return sc.get.rank_genes_groups_df(adata, group, key=key).set_index("names")


@pytest.mark.parametrize(
    "classes", [CLASSES[:2], CLASSES, [0, 1, 2], [True, False]], ids=lambda c: str(c)
)
def test_each_class_lists_its_own_markers_first(marked_counts, classes):
    adata = marked_counts(classes)
    sg.tl.select(adata, **QUICK)
    for number, name in enumerate(classes):
        table = ranking(adata, str(name))
        assert len(table) == adata.n_vars and table["scores"].is_monotonic_decreasing
        assert set(table.index[:3]) == {f"g{3 * number + k}" for k in range(3)}
        assert (table["pvals_adj"][:3] <= 0.1).all() and (table["logfoldchanges"][:3] > 1.5).all()


# Both come from scanpy's own drawing, of tied scores and of violins.
@pytest.mark.filterwarnings("ignore:Attempting to set identical low and high ylims")
@pytest.mark.filterwarnings("ignore:set_ticklabels")
@pytest.mark.parametrize(
    ("classes", "reference"), [(CLASSES[:2], "rest"), (CLASSES, "rest"), (CLASSES, "B")]
)
def test_scanpys_plots_show_our_genes(marked_counts, classes, reference):
    adata = logged(marked_counts(classes, n_genes=40))  # few enough for a dendrogram without PCA
    sg.tl.select(adata, reference=reference, **QUICK)
    calls = [*((plot, {}) for plot in PLOTS), ("_violin", {"groups": ["β cell"]})]
    if reference == "rest":  # with a reference, scanpy cannot do this for its own results either
        calls += [("_dotplot", {"values_to_plot": "logfoldchanges"})]
    for plot, options in calls:
        draw = getattr(sc.pl, f"rank_genes_groups{plot}")
        draw(adata, key="srdgene", n_genes=2, show=False, **options)
        figures = map(pyplot.figure, pyplot.get_fignums())
        texts = {t.get_text() for figure in figures for t in figure.findobj(matplotlib.text.Text)}
        pyplot.close("all")
        assert ranking(adata, "β cell").index[0] in texts, plot


@pytest.mark.parametrize("reference", ["rest", "B"])
@pytest.mark.parametrize(("layout", "base"), [(np.asarray, None), (sparse.csr_matrix, 2)])
def test_fold_changes_of_log1p_data_are_scanpys_but_shrunken(
    marked_counts, reference, layout, base
):
    adata = marked_counts(CLASSES)[5:].copy()
    adata.X = layout(adata.X)
    sg.tl.select(logged(adata, base=base), reference=reference, **QUICK)
    sc.tl.rank_genes_groups(adata, "label", reference=reference, method="t-test")
    ours, theirs = (ranking(adata, "T/NK", key) for key in ["srdgene", "rank_genes_groups"])
    changes = theirs["logfoldchanges"][ours.index]
    shrunken = ours["logfoldchanges"] / changes
    assert shrunken.drop("g59").between(0.95, 1).all()  # 30 reads against 31
    assert 0 < shrunken["g59"] < 0.7  # half a read a sample


@pytest.mark.parametrize(
    ("form", "options"),
    [
        (lambda x: x, {}),
        (lambda x: x, {"transform": "none"}),
        (lambda x: 20.5 * x, {"transform": "log"}),
        (lambda x: 20.5 * x, {"preset": "paper"}),
        (lambda x: np.log2(x + 0.5), {}),
    ],
    ids=["counts", "counts as they are", "intensities", "paper", "log2"],
)
def test_a_planted_fold_change_is_found(marked_counts, form, options):
    adata = marked_counts(["case", "control"], n_each=40, n_genes=300, fold=8)
    adata.X = form(adata.X)
    sg.tl.select(adata, **QUICK, **options)
    changes = ranking(adata, "case")["logfoldchanges"]
    np.testing.assert_allclose(changes[["g0", "g1", "g3", "g4"]], [3, 3, -3, -3], atol=0.15)


@pytest.mark.parametrize("options", [{}, {"groups": ["T/NK"], "reference": "B"}])
def test_scaled_values_have_no_fold_change(marked_counts, options):
    adata = logged(marked_counts(CLASSES))
    sc.pp.scale(adata)
    sg.tl.select(adata, **QUICK, **options)
    assert ranking(adata, "T/NK")["logfoldchanges"].isna().all()


@pytest.mark.filterwarnings("ignore:Writing zarr v2 data")
@pytest.mark.parametrize("store", ["h5ad", "zarr"])
def test_a_result_with_a_panel_survives(marked_counts, store, tmp_path):
    adata = marked_counts(CLASSES)
    sg.tl.select(adata, mask_var=np.arange(60) < 50, **QUICK)
    sg.tl.panel(adata, 3)
    getattr(adata, f"write_{store}")(tmp_path / f"data.{store}")
    again = getattr(anndata, f"read_{store}")(tmp_path / f"data.{store}")
    for table in [sg.get.genes, sg.get.samples, sg.get.panel, sg.get.panel_curve]:
        pd.testing.assert_frame_equal(table(again), table(adata))
    pd.testing.assert_frame_equal(ranking(again, "T/NK"), ranking(adata, "T/NK"))
    # The folder draws on all the rest.
    for name, data in {"before": adata, "after": again}.items():
        sg.report.write_folder(data, tmp_path / name)
    for path in (tmp_path / "before").iterdir():
        assert (tmp_path / "after" / path.name).read_bytes() == path.read_bytes(), path.name
    pd.testing.assert_frame_equal(sg.tl.panel(again, 3), sg.get.panel(adata))
