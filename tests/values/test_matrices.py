import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import srdgene as sg
from srdgene.io import write_h5ad


def read_only(X):
    X = X.toarray()
    X.flags.writeable = False
    return X


def unsorted(X):
    flipped = sparse.csr_matrix(X[:, ::-1])
    return sparse.csr_matrix((flipped.data, X.shape[1] - 1 - flipped.indices, flipped.indptr))


LAYOUTS = {
    "dense": read_only,
    "column-major float64": lambda X: np.asfortranarray(X.toarray(), np.float64),
    "uint8": lambda X: X.toarray().astype(np.uint8),
    "csc int64": lambda X: X.tocsc().astype(np.int64),
    "csr array": sparse.csr_array,
    "unsorted csr": unsorted,
}


@pytest.fixture(scope="module")
def cells(make_cells):
    return make_cells(n_cells=12)


@pytest.fixture(scope="module")
def expected(cells, quick_select):
    return sg.get.genes(quick_select(cells))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_dtype_or_layout_gives_the_same_table(cells, expected, quick_select, layout):
    adata = anndata.AnnData(LAYOUTS[layout](cells.X), obs=cells.obs)
    before = adata.X.copy()
    sg.tl.select(adata, "label", n_repeats=1, n_folds=5, n_permutations=20)
    pd.testing.assert_frame_equal(sg.get.genes(adata), expected)
    stored = (lambda X: X.data) if sparse.issparse(before) else np.asarray
    np.testing.assert_array_equal(stored(adata.X), stored(before))


@pytest.mark.parametrize("layout", ["dense", "csc int64", "csr array"])
def test_a_backed_file_gives_the_same_table(cells, expected, quick_select, tmp_path, layout):
    write_h5ad(anndata.AnnData(LAYOUTS[layout](cells.X), obs=cells.obs), tmp_path / "a.h5ad")
    backed = anndata.read_h5ad(tmp_path / "a.h5ad", backed="r")
    pd.testing.assert_frame_equal(sg.get.genes(quick_select(backed)), expected)
    backed.file.close()


def test_raw_and_layers_are_used_only_on_request(cells, expected, quick_select):
    adata = cells.copy()
    adata.raw = cells
    adata = adata[:, 20:].copy()
    assert sg.get.summary(quick_select(adata))["n_genes"] == 180
    pd.testing.assert_frame_equal(sg.get.genes(quick_select(adata, use_raw=True)), expected)
    layered = anndata.AnnData(0 * cells.X, obs=cells.obs, layers={"counts": cells.X})
    pd.testing.assert_frame_equal(sg.get.genes(quick_select(layered, layer="counts")), expected)


def test_a_mask_limits_the_genes(cells, quick_select):
    adata = cells.copy()
    adata.var["wanted"] = np.arange(200) >= 3
    genes = sg.get.genes(quick_select(adata, mask_var="wanted"), "T/NK")
    assert len(genes) == 197
    assert set(genes["gene"][:2]) == {"3", "4"}


def test_a_shallower_class_yields_no_genes(quick_select):
    rng, runs_with_genes = np.random.default_rng(0), 0
    for _ in range(10):
        adata = sg.datasets.simulate(n_samples=60, n_genes=1000, n_relevant=0, rng=rng)
        depth = np.where(adata.obs["label"] == "case", 0.6, 1.0)[:, None]
        adata.X = rng.poisson(depth * np.exp(rng.normal(2, 2, 1000) + 0.3 * adata.X))
        runs_with_genes += sg.get.summary(quick_select(adata, n_folds=2))["n_selected"] > 0
    assert runs_with_genes <= 3
    assert sg.get.summary(quick_select(adata, transform="none"))["n_selected"] > 50


def test_constant_and_nearly_constant_genes_are_never_selected(quick_select):
    adata = sg.datasets.simulate(n_genes=30, flip=0.1)
    case = (adata.obs["label"] == "case").to_numpy()
    adata.X[:, 20], adata.X[:, 21], adata.X[:, 22] = 3.0, 5 + 1e-9 * case, 1e-14 * case
    adata.X[:, 23] = np.arange(100) == adata.obs["flipped"].argmax()
    genes = sg.get.genes(quick_select(adata, rule="min"), extra=True).set_index("position")
    assert genes.loc[[20, 21, 22, 23], "count"].sum() == 0
    assert not genes.loc[[20, 21, 22, 23], "selected"].any()
    assert np.isfinite(genes[["frequency", "mean_coef", "score", "q_value"]]).all(axis=None)


@pytest.mark.parametrize("is_sparse", [False, True])
def test_missing_values_are_imputed_and_counted(cells, quick_select, is_sparse):
    adata = cells.copy() if is_sparse else sg.datasets.simulate(scenario=2, n_genes=200)
    X = adata.X.toarray() if is_sparse else adata.X
    X[::10, :3], X[10:, 50] = np.nan, np.nan
    adata.X = sparse.csr_matrix(X) if is_sparse else X
    result = quick_select(adata)
    summary, genes = sg.get.summary(result), sg.get.genes(result, extra=True)
    assert summary["n_imputed_values"] == np.isnan(X[:, :3]).sum()
    assert summary["dropped"]["mostly_missing_genes"] == 1
    assert 50 not in set(genes["position"])
    assert set(genes["position"][genes["selected"]]) >= {0, 1, 2}
    assert np.isfinite(sg.get.samples(result)["margin"]).all()


@pytest.mark.parametrize(
    ("value", "convert"),
    [(np.inf, np.asarray), (-np.inf, sparse.csr_matrix), ("n.d.", np.asarray)],
)
def test_a_bad_value_is_named_with_its_sample_and_gene(quick_select, value, convert):
    adata = sg.datasets.simulate(n_genes=20)
    X = adata.X.astype(object if isinstance(value, str) else float)
    X[6, 11] = value
    with pytest.raises(sg.InputError, match=f"'gene12' in sample 'sample7' is '?{value}"):
        quick_select(anndata.AnnData(convert(X), obs=adata.obs, var=adata.var))


@pytest.mark.filterwarnings("ignore:Variable names are not unique")
def test_odd_and_repeated_gene_names_stay_by_position(quick_select):
    adata = sg.datasets.simulate(scenario=2, n_genes=6, n_relevant=1)
    adata.var_names = ["twin", "twin", "NA", "1007_s_at", "7SK", "001"]
    genes = sg.get.genes(quick_select(adata), extra=True)
    assert genes.sort_values("position")["gene"].tolist() == adata.var_names.tolist()
    assert genes["position"][0] == 0


def test_large_data_are_subsampled_and_every_cell_is_scored(make_cells, quick_select, monkeypatch):
    monkeypatch.setattr("srdgene.study.setup._POOL_PER_CLASS", 90)
    monkeypatch.setattr("srdgene.values.source._SPARSE_CELLS", 200 * 64)
    adata = make_cells(n_cells=60)
    for donor in ("auto", None):
        result = quick_select(adata, max_per_side=60, donor=donor)
        summary, samples = sg.get.summary(result), sg.get.samples(result)
        assert (summary["subsampled"], summary["n_pooled"], len(samples)) == (True, 270, 720)
        assert any("subsample" in note for note in summary["notes"])
        accuracy = (samples["predicted"] == samples["label"]).mean()
        assert accuracy > 0.9
        assert accuracy == pytest.approx(1 - summary["predictor"]["error"], abs=0.03)
