"""What the search answers."""

import numpy as np
import pytest

import srdgene as sg

SYMBOLS = {
    0: "TNFAIP3", 1: "NIFK", 2: "CXCL8", 3: "CD3E", 4: "TMEM66", 5: "", 20: "TNF",
    21: "IL6 /// IL6B", 22: "MYC", 23: "", 24: "", 30: "ACTB",
}  # fmt: skip
DESCRIPTIONS = {
    1: "nucleolar protein interacting with MKI67",
    5: "MYC V-myc avian myelocytomatosis viral oncogene homolog",
    23: "EGF receptor substrate",
}
OTHERS = ["ALB", "APOE", "CD4", "EGFR", "GAPDH", "INS", "KRAS", "TP53"]


@pytest.fixture(scope="module")
def named(marked_counts, quick_select):
    """Genes 0 to 2 are down in b, 3 to 5 are up, and ACTB is left out of the run."""
    adata = marked_counts(["a", "b"])
    adata.X = np.log2(adata.X + 1)
    adata.X[1::2, 20:25] = adata.X[::2, 20:25]  # no difference at all
    adata.var["symbol"] = [SYMBOLS.get(n, OTHERS[n % 8]) for n in range(60)]
    adata.var["gene_name"] = [DESCRIPTIONS.get(n, "") for n in range(60)]
    adata.var = adata.var.rename(index={"g24": "HLA-B_ENSG00000234745"})
    return quick_select(adata, mask_var=np.arange(60) != 30, transform="none")


@pytest.fixture(scope="module")
def search(column):
    def found(page, query):
        page.fill("#search", query)
        answers = page.locator("#verdicts li").all_inner_texts()
        return column(page, "Gene"), [answer.strip() for answer in answers]

    return found


def test_an_exact_symbol_comes_first_and_an_absent_gene_has_its_reason(open_report, named, search):
    page = open_report(named)
    assert search(page, "tnf") == (["TNF", "TNFAIP3"], ["Tested, but not selected: tnf."])
    assert search(page, "MKI67") == (
        ["NIFK"],
        ["Not measured under this name: MKI67 (a word in the full name of NIFK)."],
    )
    assert search(page, "ACTB") == ([], ["Measured, but not tested: ACTB."])
    assert search(page, "nucleolar protein") == (["NIFK"], [])
    page.check("#only-selected")
    assert search(page, "IL6")[1][1].startswith("Hidden by a filter: IL6.")
    page.get_by_role("button", name="Clear the filters").click()
    assert page.locator("#gene-table td.symbol").all_inner_texts() == ["IL6 /// IL6B"]


def test_a_list_may_be_parted_in_any_way(open_report, named, search):
    page, names = open_report(named), ["IL6", "cd3e", "MKI67", "TNFAIP3"]
    lists = [separator.join(names) for separator in ["\n", ", ", " ", "\t", "; "]]
    for query in [*lists, str(names), "IL6, cd3e (MKI67) and TNFAIP3."]:
        assert search(page, query) == (
            ["IL6 /// IL6B", "CD3E", "NIFK", "TNFAIP3"],
            [
                "Selected, up in b (1): cd3e.",
                "Selected, down in b (1): TNFAIP3.",
                "Tested, but not selected (1): IL6 (as IL6 /// IL6B).",
                "Not measured under this name (1): MKI67 (a word in the full name of NIFK).",
            ],
        )


def test_a_name_gets_one_answer_alone_and_in_a_list_by_any_of_its_symbols(
    open_report, named, search
):
    page = open_report(named)
    for name, title, answer in [
        ("IL8", "Selected, down in b", "IL8 (as CXCL8)."),
        ("CXCL8", "Selected, down in b", "CXCL8."),
        ("SARAF", "Selected, up in b", "SARAF (as TMEM66)."),
        ("TMEM66.", "Selected, up in b", "TMEM66."),
        ("MYC", "Selected, up in b", "MYC (as g5; 1 of its 2 genes)."),
        ("HLA-B", "Tested, but not selected", "HLA-B (as HLA-B_ENSG00000234745)."),
    ]:
        assert search(page, name)[1] == [f"{title}: {answer}"]
        assert search(page, f"ACTB, {name}")[1][0] == f"{title} (1): {answer}"
    assert search(page, "EGF")[1][0].startswith("Not measured under this name")


def test_the_answer_is_for_the_class_in_view(open_report, marked_counts, search):
    adata = marked_counts(["a", "b", "c", "ctrl"])
    page = open_report(sg.tl.select(adata, reference="ctrl", model=False, fdr=1e-4, copy=True))
    assert search(page, "g0")[1] == ["Selected: g0 (up in a)."]
    page.select_option("[data-filter=group]", "b")
    assert search(page, "g0, g3, g9") == (
        ["g0", "g3", "g9"],
        [
            "Selected, up in b (1): g3.",
            "Selected, down in b (1): g9.",
            "Tested, but not selected in b (1): g0.",
        ],
    )


def test_the_answer_is_for_the_level_in_view(open_report, by_cell_type, search):
    page = open_report(by_cell_type)
    page.select_option("[data-filter=within]", "T/NK")
    assert search(page, "10")[1] == ["Selected, up in treated (T/NK): 10."]
    page.select_option("[data-filter=within]", "other")
    assert search(page, "10")[1] == ["Tested, but not selected in other: 10."]


def test_a_gene_that_is_too_rare_is_not_called_tested(open_report, marked_counts, search, column):
    adata = marked_counts(["a", "b"])
    adata.X[1:, 40] = 0
    page = open_report(sg.tl.select(adata, model=False, copy=True))
    assert search(page, "g40")[1] == ["Measured, but too rare or constant to test: g40."]
    assert column(page, "q‑value") == ["not tested"]
    page.locator("#gene-table td button").click()
    assert page.inner_text("#gene-verdict") == "Measured, but too rare or constant to test."


def test_the_arrow_shows_only_the_order_that_the_rows_have(open_report, named, search, column):
    page = open_report(named)
    arrows = page.locator("#gene-table [aria-sort]")
    page.get_by_role("button", name="fold change").click()
    assert search(page, "TNF, CXCL8, CD3E")[0] == ["TNF", "CXCL8", "CD3E"]
    assert arrows.count() == 0
    page.get_by_role("button", name="fold change").click()
    assert column(page, "Gene") == ["CD3E", "TNF", "CXCL8"]
    assert arrows.get_attribute("aria-sort") == "descending"
    page.fill("#search", "")
    assert arrows.inner_text().startswith("Log₂ fold change")
