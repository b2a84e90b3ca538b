import numpy as np
import pytest

import srdgene as sg


@pytest.fixture(scope="module")
def result(quick_select):
    """Genes 1-10 are near copies with the best t-scores; 11-13 are weaker, but independent."""
    adata = sg.datasets.simulate(n_samples=300, n_genes=60, n_relevant=13)
    sign = np.where(adata.obs["label"] == "case", 1, -1)[:, None]
    adata.X[:, :10] = adata.X[:, [0]] + 0.2 * adata.X[:, :10] + 0.25 * sign
    adata.X[:, 10:13] += 0.15 * sign
    return quick_select(adata, n_repeats=2)


def test_a_panel_takes_genes_that_complement_each_other(result):
    panel, curve = sg.tl.panel(result, 6), sg.get.panel_curve(result)
    assert len(set(panel["gene"])) == 6
    assert {"gene11", "gene12", "gene13"} <= set(panel["gene"])
    assert curve["n_genes"].tolist() == [1, 2, 3, 4, 5, 6]
    assert curve["error"].iloc[-1] < curve["error"].iloc[0] - 0.05
    name, correlation = panel["substitutes"][0].split("; ")[0].split()
    values = result.to_df()
    assert float(correlation.strip("()")) == pytest.approx(
        values[name].corr(values[panel["gene"][0]]), abs=0.006
    )
    assert (panel["substitutes"][panel["gene"] == "gene11"] == "").all()


def test_forced_and_excluded_genes(result):
    panel = sg.tl.panel(result, 4, include=["gene50"], exclude=["GENE11", "gene12"])
    assert (panel["gene"][0], panel["forced"].tolist()) == ("gene50", [True, False, False, False])
    assert not {"gene11", "gene12"} & set(panel["gene"])
    predicted = sg.tl.predict(result[:, panel["gene"].tolist()], sg.get.model(result, panel=True))
    assert (predicted["predicted"] == result.obs["label"]).mean() > 0.75


def test_the_error_curve_is_nested(quick_select):
    noise = quick_select(sg.datasets.simulate(n_relevant=0, n_genes=1000), n_repeats=3)
    sg.tl.panel(noise, 10)
    assert sg.get.panel_curve(noise)["error"].min() > 0.35


def test_one_panel_covers_all_classes(make_cells, quick_select):
    panel = sg.tl.panel(quick_select(make_cells()), 4)
    assert set(panel["gene"].astype(int) // 5) == {0, 1}


@pytest.mark.parametrize(
    "options",
    [
        {"n_genes": 0}, {"n_genes": 61}, {"include": ["nobody"]}, {"exclude": ["nobody"]},
        {"n_genes": 1, "include": ["gene1", "gene2"]}, {"include": "gene1", "exclude": "gene1"},
    ],
    ids=str,
)  # fmt: skip
def test_an_impossible_panel_is_refused(result, options):
    with pytest.raises(sg.InputError):
        sg.tl.panel(result, **options)


def relabelled(adata):
    adata.obs["label"] = adata.obs["label"].to_numpy()[np.r_[1, 0, 2:300]]
    return adata


def rescaled(adata):
    adata.X = adata.X * 2
    return adata


@pytest.mark.parametrize(
    ("change", "what"),
    [
        (lambda adata: adata[:, ::-1].copy(), "genes"),
        (lambda adata: adata[:200].copy(), "samples"),
        (lambda adata: adata[::-1].copy(), "samples"),
        (relabelled, "labels"),
        (rescaled, "values"),
    ],
)
def test_data_that_changed_since_select_are_refused(result, change, what):
    with pytest.raises(sg.InputError, match=f"{what}.* changed since select"):
        sg.tl.panel(change(result.copy()), 3)
