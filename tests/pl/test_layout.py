"""What holds for every figure."""

from itertools import combinations

import matplotlib
import pytest
from matplotlib import pyplot
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text

import srdgene as sg

OWN_CASE = {"survival": "survival", "calibration": "survival", "predictions": "number"}
FIGURES = [name for name in sg.pl.__all__ if name not in ("losses", "responses")]
OF_ANY_OUTCOME = ["gene", "volcano", "frequency", "heatmap", "panel", "cv_curve"]
CASES = {
    **{
        case: [name for name in FIGURES if name not in OWN_CASE]
        for case in ["two", "ten", "no signal", "long names"]
    },
    "survival": ["survival", "calibration", *OF_ANY_OUTCOME],
    "number": ["predictions", *OF_ANY_OUTCOME],
    "forty": ["confusion", "frequency", "heatmap", "margins", "roc"],
    "within": ["responses", "volcano", "frequency", "gene", "heatmap", "dotplot"],
    "reference": ["roc"],
    "some groups": ["confusion", "heatmap"],
}


def plot(name, adata, *arguments, **options):
    first = [adata.var_names[0]] if name == "gene" else []
    return getattr(sg.pl, name)(adata, *first, *arguments, **options)


def drawn_texts(figure, monkeypatch):
    """Each text that is really drawn, with its box."""
    texts, draw = {}, Text.draw

    def record(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text():
            texts[text] = Text.get_window_extent(text, renderer).padded(-0.5)

    monkeypatch.setattr(Text, "draw", record)
    FigureCanvasAgg(figure).draw()
    return [(text.get_text(), box) for text, box in texts.items()]


@pytest.mark.parametrize(
    ("name", "case"), [(name, case) for case, names in CASES.items() for name in names]
)
def test_no_text_overlaps_or_is_cut_off(study, name, case, monkeypatch):
    figure = Figure()
    ax = plot(name, study(case), ax=figure)
    texts = drawn_texts(figure, monkeypatch)
    assert len(texts) > 5
    page = figure.bbox
    assert [
        t for t, box in texts if not (page.contains(*box.min) and page.contains(*box.max))
    ] == []
    assert [(a, b) for (a, one), (b, other) in combinations(texts, 2) if one.overlaps(other)] == []
    assert min(ax.bbox.size) > 1.8 * figure.dpi


@pytest.mark.parametrize("name", FIGURES)
def test_draws_on_the_given_axes_and_changes_no_setting(study, name):
    adata, settings = study(OWN_CASE.get(name, "two")), matplotlib.rcParams.copy()
    figure = Figure(figsize=(9, 4))
    left, right = figure.subplots(1, 2)
    assert plot(name, adata, ax=right) is right
    assert right.has_data() and not left.has_data()
    assert tuple(figure.get_size_inches()) == (9, 4)
    assert not pyplot.get_fignums()
    assert matplotlib.rcParams.copy() == settings


def test_without_axes_it_makes_a_pyplot_figure():
    ax = sg.pl.losses()
    assert pyplot.get_fignums() == [ax.figure.number]
    pyplot.close(ax.figure)


@pytest.mark.parametrize("name", FIGURES)
def test_show_is_as_in_scanpy(study, name, monkeypatch):
    adata, shown = study(OWN_CASE.get(name, "two")), []
    monkeypatch.setattr(pyplot, "show", lambda: shown.append(pyplot.get_fignums()))
    assert plot(name, adata, show=False).has_data() and not shown
    pyplot.close("all")
    assert plot(name, adata, show=True) is None and shown == [[1]]
    pyplot.close("all")


@pytest.mark.parametrize("name", FIGURES)
def test_without_a_result_it_says_so(study, name):
    with pytest.raises(sg.InputError, match="no result in uns"):
        plot(name, study("two"), key="other")


@pytest.mark.parametrize("name", ["frequency", "stability_path", "heatmap", "dotplot"])
def test_bad_options_are_refused(study, name):
    with pytest.raises(sg.InputError, match="Groups: tumour"):
        plot(name, study("two"), "liver")
    with pytest.raises(sg.InputError, match="n_genes"):
        plot(name, study("two"), n_genes=0)
