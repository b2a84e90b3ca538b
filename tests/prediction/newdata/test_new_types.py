"""Cells from another platform, among which are types that the model has not seen."""

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import srdgene as sg

N_GENES = 600


def cells(seed, sizes, *, shifted=False):
    """Each type has 40 markers. Another platform catches each gene more or less well."""
    fixed, rng = np.random.default_rng(0), np.random.default_rng(seed)
    kind = np.repeat(np.arange(len(sizes)), sizes)
    means, capture = np.exp(fixed.normal(-0.7, 0.7, N_GENES)), np.exp(fixed.normal(0.3, 1, N_GENES))
    means = means * np.where(np.arange(N_GENES) // 40 == kind[:, None], 6.0, 1.0)
    X = rng.poisson(means * (capture if shifted else 1) * rng.uniform(0.7, 1.5, (len(kind), 1)))
    obs = pd.DataFrame({"label": [f"type{k}" for k in kind]}).rename(index=str)
    return anndata.AnnData(sparse.csr_array(X, dtype=np.float32), obs=obs)


@pytest.fixture(scope="module")
def of_three(quick_select):
    return sg.get.model(quick_select(cells(1, [100] * 3), n_permutations=0))


@pytest.mark.parametrize("align", ["auto", "yes"])
@pytest.mark.parametrize(
    "sizes",
    [[80, 80, 80], [500, 30, 8], [80, 80, 80, 30], [50, 50, 50, 120, 105], [100, 0, 40, 140]],
)
def test_new_types_neither_block_the_alignment_nor_take_a_name(of_three, sizes, align, caplog):
    new = cells(2, sizes, shifted=True)
    predicted = sg.tl.predict(new, of_three, align=align)["predicted"]
    known = new.obs["label"].isin(of_three["classes"])
    assert "were aligned" in caplog.text
    assert (predicted == new.obs["label"])[known].mean() >= 0.95
    assert (predicted[~known] == "unassigned").sum() >= 0.9 * (~known).sum()


@pytest.mark.parametrize("sizes", [[200], [100, 0, 0, 100], [0, 0, 0, 100, 100]])
def test_fewer_than_two_known_types_get_no_wrong_names(of_three, sizes):
    new = cells(2, sizes, shifted=True)
    predicted = sg.tl.predict(new, of_three)["predicted"]
    assert ((predicted == new.obs["label"]) | (predicted == "unassigned")).all()


def test_cells_beyond_those_that_decide_follow_their_clusters(of_three, monkeypatch):
    monkeypatch.setattr("srdgene.prediction.classify._JUDGED_SAMPLES", 200)
    new = cells(2, [200, 200, 200, 300], shifted=True)
    expected = new.obs["label"].replace("type3", "unassigned")
    assert (sg.tl.predict(new, of_three)["predicted"] == expected).mean() > 0.95


def test_about_three_in_a_hundred_known_cells_are_unassigned(of_three):
    table = sg.tl.predict(cells(2, [1000] * 3), of_three)
    assert 0.01 < (table["predicted"] == "unassigned").mean() < 0.05


def test_each_class_has_a_score_and_the_nearest_leads(of_three):
    table = sg.tl.predict(cells(2, [20] * 4), of_three)
    scores = table.filter(like="score_")
    assert scores.idxmax(axis=1).str.removeprefix("score_").tolist() == table["nearest"].tolist()
    np.testing.assert_array_equal(table["score"], scores.max(axis=1))


def test_the_cell_lines_of_another_protocol(shared, quick_select):
    reference, query = (
        anndata.read_h5ad(shared / "single-cell" / f"cell_lines_{name}.h5ad")
        for name in ("dropseq", "celseq")
    )
    model = quick_select(reference, "cell_line", n_permutations=0)
    predicted, truth = sg.tl.predict(query, model)["predicted"], query.obs["cell_line"].astype(str)
    known = truth.isin(reference.obs["cell_line"])
    assert (predicted == truth)[known].mean() >= 0.95
    assert (predicted == "unassigned")[~known].mean() >= 0.7


def test_a_model_of_many_types_is_stored_and_names_them(quick_select):
    def many(seed):
        kind = np.repeat(np.arange(27), 12)
        means = np.where(np.arange(135) // 5 == kind[:, None], 12.0, 0.5)
        obs = pd.DataFrame({"label": [f"type{k}" for k in kind]}).rename(index=str)
        return anndata.AnnData(np.random.default_rng(seed).poisson(means), obs=obs)

    model, new = sg.get.model(quick_select(many(1), n_permutations=0)), many(2)
    assert len(model["training"]["centroids"]["score_scatters"]) == 1
    assert (sg.tl.predict(new, model)["predicted"] == new.obs["label"]).mean() > 0.9
