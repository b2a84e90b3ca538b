"""The gene table, and a gene's view."""

import re
from io import BytesIO
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from playwright.sync_api import expect
from python_calamine import CalamineWorkbook

import srdgene as sg

SCRIPT = "<script>window.ran=1</script>"


def numbers(texts):
    return [float(re.sub("[−‑]", "-", text.split()[0]).rstrip("%")) for text in texts]


def test_the_table_sorts_and_pages(page, awkward, column):
    changes = sorted(sg.get.genes(awkward, extra=True)["log2_fold_change"])

    def shown():
        return pytest.approx(numbers(column(page, "Log₂ fold change")), abs=0.0056)

    expect(page.locator("#status")).to_have_text("1 to 25 of 180")
    page.get_by_role("button", name="fold change").click()
    assert changes[::-1][:25] == shown()
    page.get_by_role("button", name="fold change").click()
    assert changes[:25] == shown()
    page.get_by_role("button", name="Next").click()
    assert changes[25:50] == shown()


def test_the_table_filters(page, awkward, column):
    page.fill("#search", "nm_0005")
    assert column(page, "Id") == ["=1+1"] * 3
    page.fill("#search", "")
    page.select_option("[data-filter=group]", "β 細胞")
    page.select_option("[data-filter=direction]", "up")
    page.check("#only-selected")
    genes = sg.get.genes(awkward, "β 細胞").query("selected and direction == 'up'")
    assert column(page, "Id") == list(genes["gene"])
    assert {"1-Mar", "007", "g5"} <= set(genes["gene"])


def test_the_table_marks_the_genes_that_rest_on_overruled_labels(open_report, quick_select, column):
    adata = quick_select(sg.datasets.colon(), model=False, wrong_labels=0.2)
    genes, page = sg.get.genes(adata, extra=True), open_report(adata)
    depends = genes["selected"] != (genes["q_value_given_labels"] <= 0.1)
    genes = genes.assign(depends=depends).drop_duplicates("gene", keep=False)
    some = genes.groupby(["selected", "depends"]).head(1)
    assert len(some) == 4
    for gene in some.itertuples():
        page.fill("#search", gene.gene)
        assert ("†" in column(page, "q‑value")[0]) == gene.depends
        is_said = "rests on overruled labels" in page.inner_text("#verdicts")
        assert is_said == (gene.depends and gene.selected)
    assert "†" in page.locator("#column-key dt").all_text_contents()


def test_rank_and_frequency_are_explained_beside_the_table(page):
    key = dict(
        zip(*(page.locator(f"#table {t}").all_text_contents() for t in ("dt", "dd")), strict=True)
    )
    assert "1 is best" in key["Rank"]
    assert "not the share of samples that express it" in key["Frequency in models"]


def test_markup_in_names_stays_text(page, column):
    assert SCRIPT in column(page, "Id")
    assert "<b>T/NK</b>" in column(page, "Class")
    assert f"{SCRIPT}sample" in page.inner_text("#finding")
    page.locator("#gene-table").get_by_role("button", name=SCRIPT).first.click()
    assert page.inner_text("#gene-title") == SCRIPT
    assert page.evaluate("window.ran") is None
    assert page.locator("script").count() == 1
    assert page.locator("img").count() == 0


def test_accessions_link_to_ncbi(page):
    links = page.locator("#gene-table a").evaluate_all("links => links.map(link => link.href)")
    assert {link.removeprefix("https://www.ncbi.nlm.nih.gov/") for link in links} == {
        "nuccore/NM_000518.5",
        "search/all/?term=ENSG00000000003",
        "search/all/?term=%22%3E%3Cimg",
    }


def test_a_gene_opens_to_its_evidence_and_the_chart_of_pl(page, awkward, column):
    page.fill("#search", "007")
    page.locator("#gene-table td button").first.click()
    assert page.inner_text("#gene-verdict").startswith("Selected: up in β 細胞")
    genes = sg.get.genes(awkward, extra=True).query("gene == '007'").set_index("group")
    genes = genes.loc[column(page, "Class", "#gene-view")]
    assert len(genes) == 3
    for title, expected in [
        ("Log₂", pytest.approx(list(genes["log2_fold_change"]), abs=0.0056)),
        ("q‑value", pytest.approx(list(genes["q_value"]), rel=0.06)),
        ("Frequency", pytest.approx(list(100 * genes["frequency"]), abs=0.06)),
    ]:
        assert numbers(column(page, title, "#gene-view")) == expected

    chart = page.evaluate("unpack().then(data => geneChart(data.names.gene.indexOf('007'), data))")
    ax = sg.pl.gene(awkward, "007", ax=Figure())
    drawn = [*(c.get_offsets() for c in ax.collections), *(line.get_xydata() for line in ax.lines)]
    for mark, expected in zip(chart["marks"], drawn, strict=True):
        found = np.array([mark["x"], mark["y"]], float).T
        np.testing.assert_allclose(found, expected, atol=np.ptp(ax.get_xlim()) / 150)
    assert chart["y"]["names"] == [label.get_text() for label in ax.get_yticklabels()]
    page.keyboard.press("Escape")
    expect(page.locator("#gene-view")).to_be_hidden()


def test_with_within_a_gene_opens_by_level(open_report, by_cell_type, column):
    page = open_report(by_cell_type)
    assert column(page, "Level", "#markers")[0] == "T/NK"
    assert "treated vs control in T/NK" in page.locator("#figure-volcano svg").text_content()
    assert "T/NK" in page.locator("#figure-responses svg").text_content()
    page.select_option("[data-filter=within]", "T/NK")
    genes = sg.get.genes(by_cell_type)
    assert column(page, "Gene") == list(genes.query("within == 'T/NK'")["gene"][:25])
    page.locator("#gene-table td button").first.click()
    assert page.inner_text("#gene-verdict") == "Selected: up in treated (T/NK)."
    assert sorted(column(page, "Level", "#gene-view")) == ["T/NK", "other", "β cell"]

    name, obs = page.inner_text("#gene-title"), by_cell_type.obs
    rows = obs["label"].astype(str) + ": " + obs["condition"].astype(str)
    detected = (by_cell_type.to_df()[name] > 0).groupby(rows).mean()
    expected = {f"{row} ({share:.0%})" for row, share in detected.items()}
    assert expected <= set(page.locator("#gene-view text").all_text_contents())
    ax = sg.pl.gene(by_cell_type, name, within="T/NK", ax=Figure())
    assert {label.get_text() for label in ax.get_yticklabels()} == {
        e for e in expected if "NK" in e
    }
    with pytest.raises(sg.InputError, match="Levels: "):
        sg.pl.volcano(by_cell_type, within="liver")


def test_with_cohorts_a_gene_opens_to_its_effect_in_each(open_report, three_cohorts, column):
    page, errors = open_report(three_cohorts), sg.get.cohorts(three_cohorts)
    texts, known = column(page, "Balanced error", "#cohort-errors"), errors["balanced_error"]
    assert [text == "–" for text in texts] == list(known.isna()) and known.notna().any()
    shown = numbers([text for text in texts if text != "–"])
    assert shown == pytest.approx(list(100 * known.dropna()), abs=0.051)
    for name, agrees in [("gene1", "no"), ("gene2", "yes")]:
        page.fill("#search", name)
        assert column(page, "Same direction in all cohorts")[0] == agrees
        page.locator("#gene-table td button").first.click()
        effects = sg.get.cohort_genes(three_cohorts).query("gene == @name")
        table = "#gene-view table + table"
        assert column(page, "Cohort", table) == list(effects["cohort"])
        assert numbers(column(page, "Diff", table)) == pytest.approx(effects["effect"], abs=0.006)
        assert "Lund.json: control" in page.locator("#gene-view text").all_text_contents()
        page.keyboard.press("Escape")


def test_a_click_in_a_figure_opens_the_gene(page):
    page.locator("#figure-heatmap text", has_text="1-Mar").click()
    assert page.inner_text("#gene-title") == "1-Mar"
    page.get_by_role("button", name="Close").click()
    page.select_option("#figure-volcano select", "β 細胞")
    leader = page.locator("#figure-volcano path[stroke='#000000'][stroke-width]").first
    x, y = map(float, re.findall(r"[\d.]+", leader.get_attribute("d"))[:2])
    page.locator("#figure-volcano svg").click(position={"x": x, "y": y})
    assert page.inner_text("#gene-title") in {"1-Mar", "007", "g5"}


def test_downloads_and_copies_hold_the_whole_filtered_table(open_report, awkward, download):
    adata = awkward.copy()
    stored = adata.uns["srdgene"]["genes"]
    stored["q_value"] = np.geomspace(1e-300, 1, len(stored))
    page = open_report(adata)
    page.select_option("[data-filter=group]", "=B")
    genes = sg.get.genes(adata, "=B", extra=True).drop(columns="position")
    genes["tested"] = True
    genes["depends_on_overruled_labels"] = genes["selected"] != (
        genes["q_value_given_labels"] <= 0.1
    )
    texts = [name for name, values in genes.items() if values.dtype.kind not in "biuf"]

    def check(table, expected):
        pd.testing.assert_frame_equal(table, expected, check_dtype=False, rtol=0.0051, atol=0)

    content = download(page, "Download for Excel")
    assert ZipFile(BytesIO(content)).testzip() is None
    workbook = CalamineWorkbook.from_filelike(BytesIO(content))
    titles, *rows = workbook.get_sheet_by_name("genes", load_merged_cells=False).to_python()
    check(pd.DataFrame(rows, columns=titles), genes.fillna(""))
    key = workbook.get_sheet_by_name("key", load_merged_cells=False).to_python()
    assert [name for name, _ in key[1:]] == titles
    assert (
        pd.read_csv(BytesIO(download(page, "Download the key")), sep="\t").values.tolist()
        == key[1:]
    )

    text = download(page, "Download as text")
    missing = {name: [""] for name in genes if name not in texts}
    options = {"dtype": dict.fromkeys(texts, str), "keep_default_na": False, "na_values": missing}
    check(
        pd.read_csv(BytesIO(text), sep="\t", **options),
        genes.replace({"=B": "'=B", "=1+1": "'=1+1"}),
    )

    page.get_by_role("button", name="Copy the table").click()
    assert page.evaluate("navigator.clipboard.readText()") == text.decode()
    assert page.inner_text("#copied") == "Copied 60 rows."
    page.fill("#search", "007, 1-Mar")
    page.get_by_role("button", name="Copy the gene names").click()
    assert page.evaluate("navigator.clipboard.readText()") == "TSPAN6\n1-Mar\n"


def test_50000_genes_by_10_classes_stay_under_10_mb(
    marked_counts, quick_select, open_report, tmp_path
):
    """A small result is padded with random text and numbers, which compress worst."""
    rng, n = np.random.default_rng(0), 50_000
    adata = marked_counts(list("abcdefghij"), n_each=6, n_genes=n)
    adata.X = np.log2(adata.X + rng.random(adata.shape, np.float32) + 1)
    adata = quick_select(adata, mask_var=np.arange(n) < 60, n_folds=2, transform="none")
    genes, n_more = adata.uns["srdgene"]["genes"], n - 60
    order = np.concatenate([rng.permutation(n_more) for _ in range(10)])
    texts = {
        name: pd.Categorical([rng.bytes(size).hex() for _ in range(n_more)])[order]
        for name, size in {"gene": 8, "accession": 8, "symbol": 4, "gene_name": 25}.items()
    }
    floats = {name: rng.random(10 * n_more) for name in genes.select_dtypes(float)}
    padding = pd.DataFrame(texts | floats).assign(
        group=np.repeat(list("abcdefghij"), n_more),
        rank=np.tile(np.arange(61, n + 1), 10),
        count=0,
        direction="down",
        selected=np.arange(10 * n_more) == n_more - 1,
        position=60 + order,
    )
    adata.uns["srdgene"]["genes"] = pd.concat([genes, padding]).astype({"group": "category"})
    page = open_report(adata)
    assert (tmp_path / "report.html").stat().st_size < 10_000_000
    assert " of 500,000 rows" in page.inner_text("#table")
    last, other = padding["symbol"].iloc[[n_more - 1, -1]]
    page.fill("#search", f"{other} {last}")
    assert page.locator("#verdicts b").all_inner_texts() == [
        "Selected (1):",
        "Tested, but not selected (1):",
    ]
    page.locator("#gene-table td button").first.click()
    assert "mean ± SD" in page.locator("#gene-view svg").text_content()
