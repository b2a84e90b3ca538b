"""Each figure shows the right numbers."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from sklearn.metrics import confusion_matrix, roc_auc_score

import srdgene as sg
from srdgene.pl._labels import labels


def texts(artists):
    return [artist.get_text() for artist in artists]


def test_frequency_marks_direction_and_selection(study):
    genes = sg.get.genes(study("two")).head(12)
    ax = sg.pl.frequency(study("two"), n_genes=12, ax=Figure())
    assert {"ALPHA", "TWIN (g1)", "TWIN (g2)", "g3"} <= set(texts(ax.get_yticklabels()))
    assert 0 < genes["selected"].sum() < 12
    for direction, marks in zip(["up", "down"], ax.collections[1:], strict=True):
        own = genes[genes["direction"] == direction]
        assert marks.get_offsets().tolist() == np.c_[own["frequency"], own.index].tolist()
        assert list((marks.get_facecolors() < 1).any(axis=1)) == list(own["selected"])


def test_a_stability_line_averages_to_its_genes_score(study):
    scores = sg.get.genes(study("ten"), "cluster 3").set_index("gene")["score"]
    ax = sg.pl.stability_path(study("ten"), "cluster 3", n_genes=5, ax=Figure())
    names = texts(ax.get_legend().get_texts())[:5]
    assert set(names[:3]) == {"g9", "g10", "g11"}
    assert [np.mean(line.get_ydata()) for line in ax.lines[:5]] == pytest.approx(scores[names])


def test_cv_curve_marks_the_minimum_and_a_sparser_choice(study):
    *curves, limit, best, one_se = sg.pl.cv_curve(study("no signal"), ax=Figure()).lines
    assert best.get_ydata()[0] == min(min(curve.get_ydata()) for curve in curves)
    assert one_se.get_xdata()[0] >= best.get_xdata()[0]
    assert best.get_ydata()[0] <= one_se.get_ydata()[0] <= limit.get_ydata()[0] + 1e-9


def test_margins_names_the_wrong_label_at_its_point(study):
    (name,) = sg.pl.margins(study("two"), ax=Figure()).texts
    assert name.get_text() == "s0"
    assert name.xy == (1, sg.get.samples(study("two"))["margin"][0])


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
def test_any_name_makes_a_short_label_without_tex(name):
    (label,) = labels([name])
    assert label.isprintable() and label.count("$") == label.count(r"\$")
    assert len(label.replace(r"\$", "$")) <= 30


def test_names_that_differ_in_the_middle_stay_apart():
    names = [f"a rather long start {k} and just as long an end" for k in range(3)]
    assert len(set(labels(names))) == 3
