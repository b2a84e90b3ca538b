"""Each figure shows the right numbers."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from sklearn.metrics import confusion_matrix, roc_auc_score

import srdgene as sg
from srdgene.charts.labels import labels


def texts(artists):
    return [artist.get_text() for artist in artists]


def marks(ax):
    return {artist.get_label(): artist for artist in [*ax.lines, *ax.collections]}


def test_frequency_marks_direction_selection_and_weight(study):
    genes = sg.get.genes(study("two")).head(50)
    ax = sg.pl.frequency(study("two"), n_genes=50, ax=Figure())
    assert {"ALPHA", "TWIN (g1)", "TWIN (g2)", "g3"} <= set(texts(ax.get_yticklabels()))
    assert 0 < genes["selected"].sum() < 50
    for (direction, selected), own in genes.groupby(["direction", "selected"]):
        points = marks(ax)[f"{direction}, {'' if selected else 'not '}selected"]
        assert points.get_offsets().tolist() == np.c_[own["frequency"], own.index].tolist()
        assert len(points.get_facecolors()) == selected
    weights = genes["mean_coef"].abs()
    assert marks(ax)["relative weight"].get_xdata()[1::3] == pytest.approx(weights / weights.max())


def test_volcano_puts_each_selected_gene_at_its_effect_and_q_value(study):
    genes = sg.get.genes(study("ten"), "cluster 3", extra=True).query("selected").set_index("gene")
    expected = np.c_[genes["log2_fold_change"], -np.log10(genes["q_value"])]
    ax = sg.pl.volcano(study("ten"), "cluster 3", ax=Figure())
    up = marks(ax)[f"up ({(expected[:, 0] > 0).sum()})"].get_offsets()
    assert len(up) and all(np.isclose(point, expected).all(axis=1).any() for point in up)
    for name, leader in zip(ax.texts[:-1] or ax.texts, ax.lines[1:], strict=False):
        assert leader.get_xydata()[0] == pytest.approx(
            expected[genes.index.get_loc(name.get_text())]
        )
    assert {"g9", "g10", "g11"} & set(texts(ax.texts))


def test_volcano_of_scaled_values_has_differences(quick_select):
    adata = sg.datasets.simulate(n_genes=30, n_relevant=1)
    adata.X = (adata.X - adata.X.mean(axis=0)) / adata.X.std(axis=0)
    means = adata.to_df().groupby(adata.obs["label"], observed=True)["gene1"].mean()
    ax = sg.pl.volcano(quick_select(adata, reference="control", trust_labels=True), ax=Figure())
    assert ax.get_xlabel() == "Difference of the means"
    assert ax.lines[1].get_xdata()[0] == pytest.approx(means["case"] - means["control"], rel=1e-3)


def test_volcano_needs_q_values(study):
    adata = study("two").copy()
    stored = adata.uns["srdgene"]
    stored["summary"] = stored["summary"].replace('"has_q_values": true', '"has_q_values": false')
    with pytest.raises(sg.InputError, match="no q-values for tumour"):
        sg.pl.volcano(adata, ax=Figure())


def test_a_stability_line_averages_to_its_genes_score(study):
    scores = sg.get.genes(study("ten"), "cluster 3").set_index("gene")["score"]
    ax = sg.pl.stability_path(study("ten"), "cluster 3", n_genes=5, ax=Figure())
    names = texts(ax.get_legend().get_texts())[:5]
    assert names[0].split()[0] in {"g9", "g10", "g11"}
    for name in names:
        assert np.mean(marks(ax)[name].get_ydata()) == pytest.approx(scores[name.split()[0]])


def test_stability_lines_that_coincide_share_an_entry(study):
    adata = study("two").copy()
    path = adata.uns["srdgene"]["stability_path"]
    genes = adata.uns["srdgene"]["genes"]
    first = path["position"].unique()[:3]
    genes["score"] = np.where(genes["position"].isin(first), 1, genes["score"] / 2)
    path["share"] = np.where(path["position"].isin(first), 1.0, path["position"] % 20 / 25)
    names = texts(sg.pl.stability_path(adata, ax=Figure()).get_legend().get_texts())
    assert names[0].endswith(" and 2 more") and len(set(names)) == len(names) > 7


def test_cv_curve_marks_the_minimum_and_a_sparser_choice(study):
    drawn = marks(sg.pl.cv_curve(study("no signal"), ax=Figure()))
    curves = [line.get_ydata() for name, line in drawn.items() if name.startswith("λ₂")]
    (best,), (one_se,) = (drawn[name].get_offsets() for name in ("minimum", "one-SE choice"))
    assert best[1] == min(map(min, curves))
    assert one_se[0] >= best[0]
    assert best[1] <= one_se[1] <= drawn["minimum + 1 SE"].get_ydata()[0] + 1e-9


def test_margins_names_the_wrong_label_at_its_point(study):
    ax = sg.pl.margins(study("two"), ax=Figure())
    assert texts(ax.texts) == ["s0"]
    assert ax.lines[0].get_xydata()[0].tolist() == [1, sg.get.samples(study("two"))["margin"][0]]


def test_roc_agrees_with_scikit_learn(study):
    samples = sg.get.samples(study("no signal"))
    is_case = samples["label"] == sg.get.summary(study("no signal"))["outcomes"][0]
    expected = roc_auc_score(is_case, samples["margin"] * np.where(is_case, 1, -1))
    ax = sg.pl.roc(study("no signal"), ax=Figure())
    false, true = ax.lines[1].get_data()
    assert np.trapezoid(true, false) == pytest.approx(expected)
    shown = float(texts(ax.get_legend().get_texts())[0].split()[-1])
    assert shown == pytest.approx(expected, abs=0.00051)  # a half may round either way


@pytest.mark.parametrize("case", ["no signal", "some groups"])
def test_confusion_agrees_with_scikit_learn(study, case):
    samples, ax = sg.get.samples(study(case)), sg.pl.confusion(study(case), ax=Figure())
    rows, columns = texts(ax.get_yticklabels()), texts(ax.get_xticklabels())
    names = sorted({*rows, *columns})
    counts = confusion_matrix(samples["label"], samples["predicted"], labels=names)
    assert sum(int(cell.get_text()) for cell in ax.texts) == len(samples)
    for cell in ax.texts:
        column, row = cell.get_position()
        assert int(cell.get_text()) == counts[names.index(rows[row]), names.index(columns[column])]


def test_panel_draws_its_curve(study):
    ax, curve = sg.pl.panel(study("ten"), ax=Figure()), sg.get.panel_curve(study("ten"))
    assert ax.lines[0].get_xydata().tolist() == curve[["n_genes", "error"]].to_numpy().tolist()


@pytest.mark.parametrize(
    ("errors", "balanced", "enough"),
    [
        ([0.4, 0.12, 0.1, 0.1], [0.4, 0.12, 0.1, 0.1], ["enough: 2"]),
        ([0.1, 0.1, 0.1, 0.1], [0.5, 0.3, 0.1, 0.1], ["enough: 3"]),
        ([0.4, 0.3, 0.2, 0.1], [0.4, 0.3, 0.2, 0.1], []),
    ],
)
def test_panel_rings_the_size_that_is_enough(study, errors, balanced, enough):
    adata = study("ten").copy()
    curve = adata.uns["srdgene"]["panel"]["curve"]
    curve["error"], curve["balanced_error"] = errors, balanced
    names = [text.get_text() for text in sg.pl.panel(adata, ax=Figure()).get_legend().get_texts()]
    assert [name for name in names if name.startswith("enough")] == enough


def test_losses_are_the_papers():
    curves = {line.get_label(): line.get_data() for line in sg.pl.losses(ax=Figure()).lines}
    at = [-2, -1, -0.5, 0, 0.5, 1, 2]
    assert {name: np.interp(at, *xy).round(9).tolist() for name, xy in curves.items()} == {
        "hinge": [3, 2, 1.5, 1, 0.5, 0, 0],
        "ramp": [2, 2, 1.5, 1, 0.5, 0, 0],
        "smoothed ramp T = φ − ψ": [2, 2, 1.75, 1, 0.25, 0, 0],
        "convex part φ": [5, 3, 2, 1, 0.25, 0, 0],
        "subtracted part ψ": [3, 1, 0.25, 0, 0, 0, 0],
    }


@given(st.text(max_size=80))
def test_any_name_makes_a_short_label(name):
    (label,) = labels([name])
    assert label.isprintable() and len(label) <= 30


def test_names_that_differ_in_the_middle_stay_apart():
    names = [f"a rather long start {k} and just as long an end" for k in range(3)]
    assert len(set(labels(names))) == 3
