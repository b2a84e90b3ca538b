"""Figures, narrow windows and paper."""

import re
import shutil
import subprocess
from io import BytesIO
from pathlib import Path
from xml.etree import ElementTree

import anndata
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.image import imread
from PIL import Image

import srdgene as sg

RELEASED = Path(__file__).parents[2] / "results" / "release_0_1_0"
LONG = "CD4-positive, alpha-beta memory T cell of the lamina propria, "
# What sticks out of the window, scrolls sideways, or is text outside its figure.
CLIPPED = """() => [...document.querySelectorAll("body *")].filter((node) => {
    const box = node.getBoundingClientRect();
    const frame = (node.ownerSVGElement ?? document.documentElement).getBoundingClientRect();
    const scrolls = node.matches(".tall, dialog") && node.scrollWidth > node.clientWidth + 1;
    return scrolls || (box.width && (box.right > frame.right + 1 || box.left < frame.left - 1));
}).map((node) => node.tagName + " " + node.textContent.slice(0, 40))"""
OVERLAPS = """() => [...document.querySelectorAll("svg")].flatMap((svg) => {
    const texts = [...svg.querySelectorAll("text")]
        .map((t) => [t.textContent, t.getBoundingClientRect()]);
    const shared = (a, b, from, to) => Math.min(a[to], b[to]) - Math.max(a[from], b[from]) > 3;
    return texts.flatMap(([one, a], n) => texts.slice(0, n)
        .filter(([, b]) => shared(a, b, "left", "right") && shared(a, b, "top", "bottom"))
        .map(([other]) => [one, other]));
})"""
# From each gene's name in the volcano plot to the centre of the nearest dot.
GAPS = """() => {
    const svg = document.querySelector("#figure-volcano svg");
    const dots = [...svg.querySelectorAll("path:not([stroke])")]
        .flatMap((path) => [...path.getAttribute("d").matchAll(/M([\\d.]+) ([\\d.]+)/g)]);
    return [...svg.querySelectorAll("text[font-weight='400']")].map((name) => {
        const { x, y, width, height } = name.getBBox();
        const beyond = (at, from, size) => Math.max(from - at, at - from - size, 0);
        const gap = ([, cx, cy]) => Math.hypot(beyond(cx, x, width), beyond(cy, y, height));
        return Math.min(...dots.map(gap));
    });
}"""


def resize(page, width):
    """The page fits its tables and figures in the frame after."""
    page.set_viewport_size({"width": width, "height": 800})
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")


@pytest.fixture(scope="module")
def long_names(marked_counts, quick_select):
    adata = marked_counts([f"{LONG}{k}" for k in range(10)], n_each=10)
    adata.obs.iloc[:3, 0] = np.roll(adata.obs.iloc[:3, 0], 1)
    adata.obs_names = "TCGA-AB-1234-01A-11R-A00Z-07_sequenced_again_" + adata.obs_names
    adata.var_names = "ENST00000456328.2|ENSG00000223972.5|OTTHUMG00000000961|" + adata.var_names
    adata.var["gene_name"] = (
        "tyrosine 3-monooxygenase/tryptophan 5-monooxygenase activation protein"
    )
    adata = quick_select(adata, n_folds=3)
    sg.tl.panel(adata, 4, n_repeats=1)
    return adata


@pytest.mark.parametrize("case", ["awkward", "long_names", "three_cohorts", "by_cell_type"])
def test_nothing_is_clipped_at_any_width(open_report, case, request):
    page = open_report(request.getfixturevalue(case))
    assert page.locator(".chart svg").count() == page.locator("figure[id]").count() >= 10
    for width in (400, 700, 1200):
        resize(page, width)
        page.locator("#gene-table td button").first.click()
        assert (width, page.evaluate(CLIPPED), page.evaluate(OVERLAPS)) == (width, [], [])
        page.keyboard.press("Escape")


def test_a_figure_saves_as_shapes_and_as_a_fine_png(page, download):
    svg = ElementTree.fromstring(download(page, "Save as SVG", "#figure-heatmap"))
    assert {node.tag.split("}")[1] for node in svg.iter()} == {"svg", "rect", "path", "text"}
    assert "1-Mar" in set(svg.itertext())
    picture = imread(BytesIO(download(page, "Save as PNG", "#figure-heatmap")))
    assert picture.shape[:2] == (4 * int(svg.get("height")), 4 * int(svg.get("width")))
    red, _, blue, opacity = picture.reshape(-1, 4).T
    assert opacity.min() == 1 and min((red > blue + 0.2).mean(), (blue > red + 0.1).mean()) > 0.02


def test_a_saved_png_states_its_resolution(page, download):
    content = download(page, "Save as PNG", "#figure-roc")
    Image.open(BytesIO(content)).verify()
    assert Image.open(BytesIO(content)).info["dpi"] == pytest.approx((384, 384), abs=0.1)


def test_saved_figures_have_names_and_titles_of_their_own(page):
    names, titles = [], []
    for figure in page.locator("figure[id]").all():
        choices = figure.locator("option").all_text_contents()
        for choice in choices or [None]:
            if choice:
                figure.locator("select").select_option(label=choice)
            with page.expect_download() as coming:
                figure.get_by_role("button", name="Save as SVG").click()
            page.wait_for_timeout(110)  # Chromium drops downloads beyond ten a second
            names.append(coming.value.suggested_filename)
            texts = ElementTree.parse(coming.value.path()).iterfind("{*}text[@font-weight='700']")
            titles.append(" ".join(text.text for text in texts))
    assert len(set(names)) == len(set(titles)) == len(names) == 16


def test_volcano_names_touch_no_dot(open_report, quick_select):
    adata = sg.datasets.simulate(n_samples=60, n_genes=1500)
    adata.X += np.outer(adata.obs["label"] == "case", np.random.default_rng(0).normal(0, 0.6, 1500))
    adata = quick_select(adata, model=False)
    page = open_report(adata)
    for width in (400, 1200):
        resize(page, width)
        gaps = page.evaluate(GAPS)
        assert len(gaps) >= 5 and min(gaps) > 4  # a dot's radius is 2.2

    ax = sg.pl.volcano(adata, ax=Figure())
    FigureCanvasAgg(ax.figure).draw()
    dots = ax.transData.transform(np.vstack([dots.get_offsets() for dots in ax.collections]))
    assert len(ax.texts) >= 5
    assert not any(text.get_window_extent().padded(4).count_contains(dots) for text in ax.texts)


@pytest.mark.parametrize("width", [400, 1200])
def test_the_heat_maps_blocks_are_named(open_report, long_names, width):
    page = open_report(long_names)
    resize(page, width)
    texts = page.locator("#figure-heatmap text").all_text_contents()
    assert [sum(text.endswith(f", {k}") for text in texts) for k in range(10)] == [2] * 10


def printed_pages(page):
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not on PATH")
    command = ["pdftotext", "-layout", "-", "-"]
    done = subprocess.run(command, input=page.pdf(format="A4"), capture_output=True, check=True)
    return done.stdout.decode().split("\f")


def test_print_has_the_selected_genes_under_repeated_headings(open_report, long_names):
    adata = long_names.copy()
    genes = adata.uns["srdgene"]["genes"]
    genes["selected"] = genes["rank"] <= 52
    page = open_report(adata)
    sheets = [sheet for sheet in printed_pages(page) if re.search(r"\byes\b", sheet)]
    assert "The first 500 of 520 selected rows; 20 are left out" in sheets[0]
    assert sum(len(re.findall(r"\byes\b", sheet)) for sheet in sheets) == 500  # the last column
    assert len(sheets) > 2 and all("Frequency" in sheet and "Selected" in sheet for sheet in sheets)
    assert page.locator("#gene-table tbody tr").count() == 25

    resize(page, 680)  # A4, less its margins
    page.emulate_media(media="print")
    assert page.evaluate(CLIPPED) == []


def test_print_has_the_cohorts_agreement(open_report, three_cohorts):
    page = open_report(three_cohorts)
    resize(page, 680)
    page.emulate_media(media="print")
    assert page.locator("#gene-table th", has_text="Same direction in all cohorts").is_visible()
    assert page.evaluate(CLIPPED) == []


@pytest.mark.parametrize("study", ["counts", "intensities"])
def test_a_result_of_0_1_0_gives_a_whole_page(open_report, study):
    page = open_report(anndata.read_h5ad(RELEASED / study / "result.h5ad"))
    assert page.locator("figure[id]").count() == page.locator(".chart svg").count() >= 9
    page.locator("#gene-table td button").first.click()
    assert "mean ± SD" in page.locator("#gene-view svg").text_content()
    assert not re.search(r"undefined|NaN|null", page.inner_text("body"))


def test_a_validation_has_a_page_of_its_own(open_report, quick_select, column):
    model = quick_select(sg.datasets.simulate(n_genes=40))
    new = sg.datasets.simulate(n_genes=40, rng=1)
    new.obs["label"] = np.where(np.arange(100) < 4, None, new.obs["label"])
    found = sg.tl.validate(new, model, "label")
    page = open_report(found)
    wrong = found.predictions.query("label != '' and label != predicted")
    assert f"{1 - len(wrong) / 96:.1%} of 96 labelled samples" in page.inner_text("h1")
    assert "without a label" in page.inner_text("#warnings")
    assert set(column(page, "Sample", "#misses")) == set(wrong["sample"]) != set()
    recall = 1 - (wrong["label"] == "case").sum() / 48
    by_class = zip(*(column(page, name, "#classes") for name in ("Class", "Sens")), strict=True)
    assert dict(by_class)["case"].startswith(f"{recall:.1%} (")
    resize(page, 400)
    assert (page.locator(".chart svg").count(), page.evaluate(CLIPPED)) == (2, [])
