import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from anndata import AnnData
from bs4 import BeautifulSoup
from matplotlib.figure import Figure

import srdgene as sg
from srdgene.io import write_h5ad


def report(adata, tmp_path, **options):
    sg.report.write_html(adata, tmp_path / "page.html", **options)
    return BeautifulSoup((tmp_path / "page.html").read_text("utf-8"), "html.parser")


def words(page, selector):
    return " ".join(page.select_one(selector).get_text().split())


def test_it_opens_with_the_finding_and_names_the_model_of_each_error(awkward, folder):
    page = BeautifulSoup((folder / "report.html").read_text("utf-8"), "html.parser")
    summary = sg.get.summary(awkward)
    assert words(page, "h1") == summary["finding"]
    assert "1 sample looks like another class" in words(page, "#finding")
    assert {
        row.b.text: row.select("td")[1].text.split()[0] for row in page.select("#errors tbody tr")
    } == {
        "Saved predictor": f"{summary['predictor']['error']:.1%}",
        "Tuned models": f"{summary['error']:.1%}",
        "Panel": f"{sg.get.panel_curve(awkward)['error'].iloc[-1]:.1%}",
    }
    advice = r" (trust_labels=True keeps|If samples differ in depth).*"
    notes = [re.sub(advice, "", note) for note in summary["notes"]]
    shown = page.select_one("#data").get_text(" ", strip=True)
    assert [note for note in notes if note not in shown] == []
    assert f"misclassifies {summary['predictor']['error']:.1%} of new samples" in words(
        page, "#error"
    )
    policy = page.find("meta", {"http-equiv": "Content-Security-Policy"})["content"]
    assert policy.startswith("default-src 'none'") and "unsafe" not in policy


def test_the_methods_have_the_real_parameters(marked_counts, tmp_path):
    adata = marked_counts(["a", "b"], fold=1)
    adata.obs = adata.obs.assign(patient=np.arange(40) // 2, age=np.arange(40) // 2 * 1.5)
    sg.tl.select(
        adata, "label", loss="huber", rule="min", class_weight=None, covariates=["age"],
        n_repeats=3, n_folds=4, n_permutations=41, fdr=0.05, rng=7, key_added="other",
    )  # fmt: skip
    page = report(adata, tmp_path, key="other")
    methods = words(page, "#methods p")
    for phrase in [
        "tell b from a", "(seed 7)", "adjusted for age", "(HHSVM)", "all samples had equal weight",
        "12 training sets of stratified 4-fold", "repeated 3 times", "“patient” in one fold",
        "those of least error", "41 permutations", "samples within donors", "at most 0.05",
    ]:  # fmt: skip
        assert phrase in methods
    assert "ramp" not in methods and "panel" not in methods
    assert words(page, "h1").startswith("No gene is selected")
    assert "a wrong label would not show" in words(page, "#finding")


def test_it_cites_what_the_citation_file_does(awkward, tmp_path):
    record = " ".join((Path(__file__).parents[2] / "CITATION.cff").read_text("utf-8").split())
    title, year, address = re.search(r'"(SRD: .+)" (\(\d+\)), (\S+)\.', record).groups()
    assert f"“{title}” {year}, {address}" in words(report(awkward, tmp_path), "#citation")


def test_the_same_result_gives_the_same_page(awkward, folder, tmp_path):
    sg.report.write_html(awkward, tmp_path / "page.html")
    assert (tmp_path / "page.html").read_bytes() == (folder / "report.html").read_bytes()


def test_classes_that_are_numbers_come_with_their_column(marked_counts, quick_select, tmp_path):
    adata = marked_counts([0, 1])
    adata = quick_select(AnnData(adata.X, adata.obs.rename(columns={"label": "er"})), "er")
    page = report(adata, tmp_path)
    assert "up or down in er 1" in words(page, "#finding")
    assert "tell er 1 from er 0" in words(page, "#methods")
    assert sg.pl.volcano(adata, ax=Figure()).get_title("left") == "Volcano plot: er 1 vs er 0"


def test_it_says_when_most_genes_have_no_name(awkward, tmp_path):
    assert "58 of 60 genes are shown by their id alone" in words(
        report(awkward, tmp_path), "#unnamed"
    )
    named = awkward.copy()
    named.uns["srdgene"]["genes"]["gene_name"] = "a name"
    assert not report(named, tmp_path).select("#unnamed")
    by_symbol = awkward.copy()
    genes = by_symbol.uns["srdgene"]["genes"]
    genes["symbol"] = np.where(genes["position"] < 20, genes["gene"], "")
    assert not report(by_symbol, tmp_path).select("#unnamed")


def test_probes_are_counted_as_probes_and_a_gene_leads_once(quick_select, tmp_path):
    adata = sg.datasets.simulate(n_samples=60, n_genes=30)
    adata.X[:, :3] += np.outer(adata.obs["label"] == "case", [6, 5, 4])
    adata.var_names = [f"{number}_at" for number in range(30)]
    adata.var["symbol"] = ["CXCL8", "CXCL8", *[""] * 28]
    adata.var["gene_name"] = ["", "", "an unknown protein", *[""] * 27]
    adata = quick_select(adata)
    page, summary = report(adata, tmp_path), sg.get.summary(adata)
    assert summary["feature"] == "probe"
    assert words(page, "h1").startswith(f"{summary['n_selected']} probes tell")
    assert "30 probes" in words(page, "header p") and "30 probes" in words(page, "#methods")
    leading = [link.text for link in page.select("#finding a")]
    assert leading.count("CXCL8") == 1 and "2_at" in leading
    assert "2_at “an unknown protein”" in words(page, "#finding")


def test_without_the_values_only_their_figures_are_missing(awkward, tmp_path):
    page = report(awkward[:0], tmp_path)
    assert "cannot be drawn" in words(page, "#figure-heatmap")
    assert len(page.select(".chart")) == 8


def test_it_replaces_nothing_but_a_page(awkward, tmp_path):
    with pytest.raises(sg.InputError, match=r"must end in \.html"):
        sg.report.write_html(awkward, tmp_path / "data.h5ad")


def test_it_needs_no_matplotlib(awkward, tmp_path):
    write_h5ad(awkward.copy(), tmp_path / "data.h5ad")
    code = (
        "import sys, anndata, srdgene as sg;"
        "sg.report.write_html(anndata.read_h5ad('data.h5ad'), 'page.html');"
        "sys.exit('matplotlib' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
