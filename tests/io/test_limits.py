"""Input that would exhaust the machine is refused before it is loaded."""

import gzip
import io
import zipfile

import anndata
import h5py
import numpy as np
import pytest
import xlsxwriter

from srdgene.errors import InputError
from srdgene.io import memory, text, write_h5ad
from srdgene.reading import read


@pytest.mark.parametrize("column", [0, 120, 16_383])
def test_stray_cell_in_a_workbook(column, save):
    def workbook(stray):
        buffer = io.BytesIO()
        with xlsxwriter.Workbook(buffer) as book:
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, ["gene", "a", "b"])
            sheet.write_row(1, 0, ["A", 1, 2])
            sheet.write(1_048_575, column, stray, book.add_format({"bold": True}))
        return save(buffer.getvalue(), "a.xlsx")

    with pytest.raises(InputError, match=f"row 1,048,576 and column {max(column + 1, 3):,}"):
        read(workbook("x"))
    assert read(workbook("")).shape == (2, 1)  # a format alone fills no cell


def test_stray_cell_in_an_opendocument_sheet(save):
    cell = '<table:table-cell office:value-type="string"><text:p>x</text:p></table:table-cell>'
    rows = (
        '<table:table-row table:number-rows-repeated="1048575"><table:table-cell/>'
        '</table:table-row><table:table-row><table:table-cell table:number-columns-repeated="80"/>'
        f"{cell}</table:table-row>"
    )
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("content.xml", f"<table:table>{rows}</table:table>")
    with pytest.raises(InputError, match="row 1,048,576 and column 81"):
        read(save(buffer.getvalue(), "a.ods"))


def test_endless_line(save, monkeypatch):
    with pytest.raises(InputError, match="a line of more than 32 MiB"):
        read(save(gzip.compress(b"12," * 12_000_000, 1)))
    with pytest.raises(InputError, match="over 2,000,000 fields"):
        read(save(b"1," * 2_100_000))
    monkeypatch.setattr(text, "_BLOCK", 10)
    monkeypatch.setattr(text, "_MAX_LINE", 50)
    assert read(save("gene,a,b\r" + "A,1,2\r" * 100)).shape == (2, 100)


def test_blank_lines(save):
    assert read(save("gene,a,b\nA,1,2\n" + "\n" * 50_000)).shape == (2, 1)
    with pytest.raises(InputError, match="empty lines"):
        read(save("gene,a,b\nA,1,2\n" + "\n" * 3_000_000))


def test_table_whose_values_do_not_fit(save, monkeypatch):
    header = "gene," + ",".join(f"s{i}" for i in range(100))
    path = save(header + "".join(f"\ng{i}" + ",0" * 100 for i in range(100)))
    monkeypatch.setattr(memory, "usable_bytes", lambda: 60_000)
    with pytest.raises(InputError, match="too large"):
        read(path)


@pytest.mark.parametrize("backed", [False, True])
def test_huge_array_in_uns(backed, tmp_path):
    write_h5ad(anndata.AnnData(np.ones((3, 3))), tmp_path / "a.h5ad")
    with h5py.File(tmp_path / "a.h5ad", "a") as file:
        file["uns"].create_dataset("large", (10**7, 10**7), "f8", chunks=(10, 10))
    with pytest.raises(InputError, match=r"too large.*\.uns"):
        read(tmp_path / "a.h5ad", backed=backed)
