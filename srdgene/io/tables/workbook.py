"""A worksheet of an Excel or OpenDocument file as rows of cells."""

import re
import zipfile
import zlib
from pathlib import Path
from typing import Any

from srdgene.errors import InputError
from srdgene.io.job import Job
from srdgene.io.memory import require_memory
from srdgene.io.tables.grid import SEP, Grid, is_blank, split_lines
from srdgene.io.text import first_bytes, read_lines
from srdgene.messages import listed, option

# Memory per byte of a sheet's XML: the parsed cells, a Python object for each, and the rows.
_EXPANSION = 4
_BYTES_PER_CELL = 64  # of the rectangle from A1, whether filled or not
# calamine fills the whole rectangle around a sheet's cells, and aborts if that does not fit.
_MAX_AREA, _MAX_AREA_PER_CELL = 1_000_000, 100
_ODS_TAG = re.compile(rb"<table:(?:covered-)?table-(row|cell)(?!-|s)([^>]*)")
_XLSX_CELL = re.compile(rb'c r="([A-Z]{1,3})(\d+)"[^>]*(?<!/)>(?!</)')


def is_workbook(path: Path) -> bool:
    """Judged by content, since many tools give a text file the ending .xls."""
    start = first_bytes(path)
    if start.startswith(b"PK\x03\x04"):
        marks = (b"[Content_Types].xml", b"xl/", b"_rels/.rels", b"opendocument.spreadsheet")
        return any(mark in start for mark in marks) or path.suffix.lower() in (".xlsx", ".ods")
    return start.startswith(b"\xd0\xcf\x11\xe0")


def read_grids(path: Path) -> dict[str, Grid]:
    """Every table in a file: the visible worksheets that hold anything, or the one of a text."""
    if not is_workbook(path):
        return {"": split_lines(path.name, read_lines(path))}
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        require_memory(_EXPANSION * _unpacked_size(path), path.name)
        _check_extents(path)
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
            grids = {
                sheet.name: _grid(
                    path.name, book.get_sheet_by_name(sheet.name, load_merged_cells=False)
                )
                for sheet in book.sheets_metadata
                if sheet.visible == SheetVisibleEnum.Visible
            }
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, OSError) as error:
        raise InputError(
            f"{path.name} cannot be read as a workbook ({error}). "
            "It may be cut off, damaged or protected by a password."
        ) from error
    grids = {name: grid for name, grid in grids.items() if grid.rows}
    if not grids:
        raise InputError(f"{path.name} is empty.")
    return grids


def choose_sheet(grids: dict[str, Grid], job: Job) -> Grid:
    """The worksheet that holds the matrix: the one asked for, or by far the largest."""
    name = next(iter(grids.values())).name
    if job.sheet is not None:
        if job.sheet not in grids:
            raise InputError(f"{name} has no sheet {job.sheet!r}. Its sheets: {listed(grids)}.")
        return grids[job.sheet]
    sizes = {title: sum(row.count(SEP) for row in grid.rows) for title, grid in grids.items()}
    largest, *others = sorted(sizes, key=sizes.__getitem__, reverse=True)
    if others and 5 * sizes[others[0]] > sizes[largest]:
        raise InputError(
            f"{name} has several sheets: {listed(grids)}. Choose one with {option('sheet')}."
        )
    if others:
        job.note(f"{name}: read sheet {largest!r}, the largest; {option('sheet')} chooses another.")
    return grids[largest]


def _unpacked_size(path: Path) -> int:
    if not zipfile.is_zipfile(path):
        return path.stat().st_size
    with zipfile.ZipFile(path) as archive:
        return sum(member.file_size for member in archive.infolist())


def _check_extents(path: Path) -> None:
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        for member in archive.namelist():
            if member == "content.xml":
                extents = map(_ods_extent, archive.read(member).split(b"</table:table>"))
            elif re.search(r"sheets/\w+\.xml$", member):
                extents = map(_xlsx_extent, [archive.read(member)])
            else:
                continue
            for n_rows, n_columns, n_cells in extents:
                if n_rows * n_columns > max(_MAX_AREA, _MAX_AREA_PER_CELL * n_cells):
                    raise InputError(
                        f"{path.name} has a sheet of {n_cells:,} cells that reach to row "
                        f"{n_rows:,} and column {n_columns:,}. Delete the stray cell: Ctrl+End "
                        "shows how far a sheet reaches."
                    )


def _xlsx_extent(xml: bytes) -> tuple[int, int, int]:
    """The last row and the last column that hold anything, and the number of filled cells."""
    n_cells, row, letters = 0, b"0", set()
    for cell in _XLSX_CELL.finditer(xml):
        n_cells, row = n_cells + 1, cell[2]
        letters.add(cell[1])
    last = max(letters, key=lambda column: (len(column), column), default=b"")
    return int(row), sum((letter - 64) * 26**at for at, letter in enumerate(last[::-1])), n_cells


def _ods_extent(xml: bytes) -> tuple[int, int, int]:
    row = column = n_rows = n_columns = n_cells = 0
    for tag in _ODS_TAG.finditer(xml):
        repeats = int(found[1]) if (found := re.search(rb'repeated="(\d+)"', tag[2])) else 1
        row, column = (row + repeats, 0) if tag[1] == b"row" else (row, column + repeats)
        if b"value-type" in tag[2]:
            n_rows, n_columns, n_cells = row, max(n_columns, column), n_cells + 1
    return n_rows, n_columns, n_cells


def _grid(name: str, sheet: Any) -> Grid:
    last_row, last_column = sheet.end or (0, 0)
    require_memory(_BYTES_PER_CELL * (last_row + 1) * (last_column + 1), name)
    cells = sheet.to_python(skip_empty_area=False)
    rows = {line: SEP.join(map(cell_text, row)) for line, row in enumerate(cells, 1)}
    rows = {line: row for line, row in rows.items() if not is_blank(row)}
    margin = min((len(row) - len(row.lstrip(SEP)) for row in rows.values()), default=0)
    return Grid(name, [row[margin:] for row in rows.values()], list(rows))


def cell_text(value: object) -> str:
    """Spreadsheets and data frames hold the id 7 as the number 7.0."""
    if isinstance(value, float):
        return "" if value != value else str(value).removesuffix(".0")
    return str(value).replace("\n", " ")
