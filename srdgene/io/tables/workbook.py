"""A worksheet of an Excel or OpenDocument file as rows of cells."""

import zipfile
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
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
            grids = {
                sheet.name: _grid(
                    path.name, book.get_sheet_by_name(sheet.name, load_merged_cells=False)
                )
                for sheet in book.sheets_metadata
                if sheet.visible == SheetVisibleEnum.Visible
            }
    except (CalamineError, zipfile.BadZipFile, OSError) as error:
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


def _grid(name: str, sheet: Any) -> Grid:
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
