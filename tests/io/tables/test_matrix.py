"""Orientation, annotation beside the values, workbooks and data frames."""

import datetime
import logging

import numpy as np
import pandas as pd
import pytest

from srdgene.errors import InputError
from srdgene.reading import read


def test_orientation_that_nothing_settles_needs_the_option(save):
    path = save(",a,b\nx,1,2\ny,3,4\nz,5,6\n")
    with pytest.raises(InputError, match="genes_in='rows' or genes_in='columns'"):
        read(path)
    assert read(path, genes_in="rows").shape == (2, 3)
    assert read(path, genes_in="columns").shape == (3, 2)
    assert list(read(path, gene_ids=["a", "b"]).var_names) == ["a", "b"]
    with pytest.raises(InputError, match="'rows' or 'columns'"):
        read(path, genes_in="down")


@pytest.mark.parametrize(
    ("genes", "samples"),
    [(["ENSG00000141510", "ENSG00000136997"], ["a", "b"]), (["x", "y"], ["GSM1", "GSM2"])],
)
def test_form_of_ids_settles_orientation(genes, samples, save):
    frame = pd.DataFrame([[1, 2], [3, 4]], index=genes, columns=samples)
    for table in (frame, frame.T):
        assert read(save(table.to_csv())).to_df().T.equals(frame.astype(float))


def test_corner_left_by_transposing_is_not_trusted(save):
    wide = pd.DataFrame(np.ones((3, 30)), index=pd.Index(list("abc"), name="gene")).add_prefix("g")
    with pytest.raises(InputError, match="genes_in="):
        read(save(wide.to_csv()))


def test_gene_named_like_a_field_is_a_gene(save):
    assert list(read(save("sample,GC,TP53\na,1,2\nb,3,4\n")).var_names) == ["GC", "TP53"]


def test_annotation_columns_go_to_var(matrix, sheet, save, check, notes):
    table = matrix.copy()
    table.insert(0, "Entrez_Gene_Id", range(100, 107))
    table.insert(3, "Length", 1500)
    table["Description"] = "a gene, of sorts"
    table["my remark"] = "fine"
    adata = check(save(table.to_csv()), sheet)
    assert list(adata.var) == ["Entrez_Gene_Id", "Length", "Description", "my remark"]
    assert adata.var["Entrez_Gene_Id"].iloc[0] == "100"
    assert "'Length'" in notes(adata)


@pytest.mark.parametrize("genes_in", ["rows", "columns"])
@pytest.mark.parametrize("labels", [[0, 1, 1], ["ill", "well", "well"]])
def test_labels_inside_the_table_are_never_a_gene(genes_in, labels, save):
    table = pd.DataFrame({"label": labels, "A": [1.5, 2, 3], "B": [4, 5, 6]}, index=list("xyz"))
    text = (table.astype(object).T if genes_in == "rows" else table).to_csv()
    adata = read(save(text), genes_in=genes_in)
    assert list(adata.var_names) == ["A", "B"]
    assert list(adata.obs["label"]) == labels


def test_id_column_is_the_one_that_the_sheet_lists(save):
    table = save("study,library,G1,G2\np,a,1,2\np,b,3,4\nq,c,5,6\n")
    assert list(read(table, save("id,label\nc,x\nb,x\na,x\n")).obs_names) == ["a", "b", "c"]


def test_samples_without_ids_are_numbered(save):
    adata = read(save("A,B,class\n1.5,2.5,ill\n3.5,4.5,well\n"))
    assert adata.X.tolist() == [[1.5, 2.5], [3.5, 4.5]]
    assert list(adata.obs["class"]) == ["ill", "well"]


def test_group_names_above_the_header(save):
    adata = read(save("group,ill,ill,well\ngene,a,b,c\nA,1,2,3\nB,4,5,6\n"))
    assert list(adata.obs_names) == ["a", "b", "c"]


def test_totals_are_neither_gene_nor_sample(save, notes):
    adata = read(save("gene,a,b,Total\nA,1,2,3\nB,3,4,7\nTotal,4,6,10\n"))
    assert adata.X.tolist() == [[1, 3], [2, 4]]
    assert "summary rows 'Total'" in notes(adata)


def test_sample_of_words_is_an_error_if_the_sheet_lists_it(matrix, sheet, save):
    with pytest.raises(InputError, match="sample 'T3', gene 'TP53': 'failed'"):
        read(save(matrix.assign(T3="failed").to_csv()), sheet)


def test_duplicate_genes_stay_and_duplicate_samples_do_not(save, notes):
    adata = read(save("gene,a,b\nA,1,2\nA,3,4\n"))
    assert list(adata.var_names) == ["A", "A"]
    assert "gene ids repeat" in notes(adata)
    named = read(save("gene,a,b\nA,1,2\nA,3,4\n"), annotation=save("id,symbol\nA,x\n"))
    assert list(named.var["symbol"]) == ["x", "x"]
    with pytest.raises(InputError, match="'a' occur more than once"):
        read(save("gene,a,a\nA,1,2\nB,3,4\n"))


def test_genes_turned_into_dates_are_kept_and_named(save, caplog):
    dates = ["2-Sep", "Mar-01", "01.12.2021", "44440"]
    genes = [*dates, "SEPT2", "MARCH1", "DEC1", "OCT4"]
    with caplog.at_level(logging.WARNING, "srdgene"):
        adata = read(save("gene,a,b\n" + "".join(f"{gene},1,2\n" for gene in genes)))
    assert list(adata.var_names) == genes
    assert [gene for gene in genes if repr(gene) in caplog.text] == dates


def test_workbook_dates_numeric_ids_and_sheets(tmp_path, notes):
    genes = pd.Index(["A", datetime.date(2021, 9, 2), 7157], name="gene")
    frame = pd.DataFrame([[1.5, 2], [3, 4], [5, 6]], index=genes, columns=[1, 2])
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path, engine="xlsxwriter") as book:
        frame.to_excel(book, sheet_name="raw")
        (2 * frame).to_excel(book, sheet_name="scaled")
    with pytest.raises(InputError, match=r"'raw', 'scaled'.*sheet="):
        read(path)
    with pytest.raises(InputError, match="no sheet 'other'"):
        read(path, sheet="other")
    adata = read(path, sheet="scaled")
    assert adata.X.tolist() == [[3, 6, 10], [4, 8, 12]]
    assert list(adata.obs_names) == ["1", "2"]
    assert list(adata.var_names) == ["A", "2021-09-02", "7157"]
    assert "look like dates" in notes(adata)
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(InputError, match="cut off"):
        read(path)


def test_text_with_the_ending_xls(matrix, sheet, save, check):
    check(save(matrix.to_csv(sep="\t"), "counts.xls"), sheet)


def test_data_frames(matrix, sheet, check):
    before = matrix.copy()
    for frame in (matrix, matrix.T, matrix.rename_axis("gene").reset_index(), matrix.astype(str)):
        check(frame, sheet).X[:] = 0
    assert matrix.equals(before)
    check(matrix, sheet.set_index("sample"))


@pytest.mark.parametrize("value", [np.inf, "low"])
def test_bad_cell_of_a_data_frame(value, matrix):
    frame = matrix.astype({"T3": type(value)})
    frame.loc["7SK", "T3"] = value
    with pytest.raises(InputError, match=f"sample 'T3', gene '7SK': '{value}'"):
        read(frame, genes_in="rows")
