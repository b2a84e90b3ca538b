import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import srdgene as sg


def cells(seed, kinds, n=100):
    """Each of six types has 15 markers, and a depth that varies."""
    rng, kind = np.random.default_rng(seed), np.repeat(kinds, n)
    means = np.exp(np.random.default_rng(0).normal(-1.5, 0.8, 400))
    means = np.where(np.arange(400) // 15 == kind[:, None], 2.0, means)
    X = rng.poisson(means * rng.uniform(0.6, 1.8, (len(kind), 1)))
    obs = pd.DataFrame({"label": [f"type{k}" for k in kind]}).rename(index=str)
    return anndata.AnnData(sparse.csr_array(X, dtype=np.float32), obs=obs)


def logged(adata, total):
    X = sparse.csr_array(adata.X * (total / adata.X.sum(axis=1))[:, None]).log1p()
    return anndata.AnnData(X, obs=adata.obs)


@pytest.fixture(scope="module")
def of_five(quick_select):
    return quick_select(cells(1, range(5)), n_permutations=0)


@pytest.mark.parametrize("company", [[0, 1, 2, 3, 4], [2], []])
def test_a_type_that_training_lacked_is_unassigned(of_five, company):
    new = cells(2, [*company, 5])
    predicted, novel = sg.tl.predict(new, of_five)["predicted"], new.obs["label"] == "type5"
    assert (predicted[novel] == "unassigned").mean() >= 0.7
    assert (predicted != new.obs["label"])[~novel].sum() <= 0.05 * (~novel).sum()


@pytest.mark.parametrize("total", [100, 1e6])
def test_cells_scaled_to_another_total_get_no_wrong_names(quick_select, total):
    model, new = quick_select(logged(cells(1, range(3)), 1e4), n_permutations=0), cells(2, range(3))
    for genes in (slice(None), slice(350)):
        found = sg.tl.predict(logged(new, total)[:, genes], model)["predicted"]
        assert ((found == new.obs["label"]) | (found == "unassigned")).mean() > 0.97
        assert (found == new.obs["label"]).mean() > 0.95


def test_blank_genes_count_as_absent_ones_in_any_layout(of_five):
    new = cells(2, range(5), 30)
    blank = (np.arange(400) < 75) & (np.arange(400) % 2 == 0)
    expected, X = sg.tl.predict(new[:, ~blank], of_five), np.where(blank, np.nan, new.X.toarray())
    for layout in (np.array, sparse.csr_array):
        table = sg.tl.predict(anndata.AnnData(layout(X), obs=new.obs), of_five)
        pd.testing.assert_frame_equal(table, expected, atol=1e-5)


def test_an_empty_cell_is_unassigned(of_five):
    empty = anndata.AnnData(sparse.csr_array((1, 400)))
    assert sg.tl.predict(empty, of_five)["predicted"].item() == "unassigned"


def test_a_panel_serves_on_its_genes_alone(of_five, caplog):
    genes, new = sg.tl.panel(of_five, 25)["gene"], cells(2, range(5))
    model = sg.get.model(of_five, panel=True)
    on_all, alone = (sg.tl.predict(data, model)["predicted"] for data in (new, new[:, genes]))
    assert (alone == new.obs["label"]).mean() > (on_all == new.obs["label"]).mean() - 0.04 > 0.8
    assert "estimated from the panel's genes" in caplog.text
    with pytest.raises(sg.InputError, match="pick a panel"):
        sg.tl.predict(new[:, genes], of_five)


def test_zeros_that_a_join_filled_in_count_as_absent_genes(of_five):
    new, kept = cells(2, range(5), 30), np.arange(400) % 2 == 0
    filled = anndata.AnnData(sparse.csr_array(new.X * kept), obs=new.obs)
    pd.testing.assert_frame_equal(*(sg.tl.predict(d, of_five) for d in (filled, new[:, kept])))
