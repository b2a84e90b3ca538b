"""A table of values, in either orientation, as samples by genes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from operator import itemgetter

import numpy as np
from anndata import AnnData

from srdgene.errors import InputError
from srdgene.io import names
from srdgene.io.job import Job
from srdgene.io.names import plain, spread
from srdgene.io.tables.assembly import assemble
from srdgene.io.tables.grid import SEP, Grid, clean
from srdgene.io.tables.header import header_candidates, take_header
from srdgene.io.tables.layout import Table
from srdgene.io.tables.numbers import Locate, Values, filled, is_words, looks_numeric, parse_numbers
from srdgene.messages import listed


def find_header(grid: Grid, job: Job) -> tuple[list[str], Grid]:
    """Return the column names of a matrix, and the rows below them."""
    candidates = header_candidates(grid)
    row = next((i for i in candidates if grid.rows[i][0] != "#"), candidates[-1])
    cells = grid.cells(row)
    below = grid.cells(row + 1) if row + 1 in candidates else []
    if below and is_words(below[1:]) and len(set(filled(below[1:]))) == len(filled(below[1:])):
        # Of two header rows, the upper one numbers the columns or names their groups.
        ours, theirs = (sum(cell in job.sample_ids for cell in line) for line in (cells, below))
        numbers = [cell.lstrip("VX") for cell in cells[1:]]
        are_groups = len(set(cells[1:])) < len(cells[1:])
        if are_groups and len(cells) == len(below) and all(cells[1:]) and cells[0] != below[0]:
            header, body = take_header(grid.without({row}), row, job)
            groups = SEP.join([cells[0] or "label", *cells[1:]])
            if is_words(cells[1:]) and len(header) == len(cells):
                body = replace(
                    body, rows=[groups, *body.rows], lines=[grid.lines[row], *body.lines]
                )
                return header, body
        if are_groups or theirs > ours or (names.counts_up(numbers) and ours < len(numbers)):
            return take_header(grid, row + 1, job)
    if _starts_with_values(grid, row, job):
        if row - 1 not in candidates:
            raise InputError(
                f"{grid.place(row)}: the table starts with values ({listed(cells, 4)}). Add a "
                "header line that names every column, or if this is it, call its first cell 'id'."
            )
        row -= 1  # the header itself starts with #
    return take_header(grid, row, job)


def _starts_with_values(grid: Grid, row: int, job: Job) -> bool:
    """Whether a row has numbers where the last one does, and nothing shows them to be names."""
    cells, last = grid.cells(row), grid.cells(len(grid.rows) - 1)
    if any(plain(cell) in names.ID_FIELDS for cell in cells[:20] + cells[-20:]) or not cells[0]:
        return False
    above = [cell for j, cell in enumerate(cells) if j and not is_words(last[j : j + 1])]
    numbers = [cell for cell in above if looks_numeric(cell)]
    if 2 * len(numbers) < len(filled(above)) or not any(above) or job.named(cells[:1]):
        return False
    if numbers and all(cell in job.sample_ids for cell in numbers):
        return False
    # Six counts rise by chance in fewer than one table of 720.
    rising = [int(cell) for cell in numbers if cell.isdecimal()]
    return len(rising) < max(len(numbers), 6) or rising != sorted(set(rising))


def squared(header: list[str], body: Grid, job: Job) -> tuple[list[str], Grid]:
    """Give every row the header's width, or say which row cannot have it."""
    width = len(header)
    while width > 1 and not header[width - 1]:
        width -= 1
    rows = list(body.rows)
    for i, row in enumerate(rows):
        extra = row.count(SEP) + 1 - width
        if extra > 0 and not "".join((parts := row.rsplit(SEP, extra))[1:]).strip():
            rows[i] = parts[0]
        elif extra < 0 and i + 1 < len(rows) and is_words(body.cells(i)[1:] or ["id"]):
            rows[i] = row + SEP * -extra
            job.warn(f"{body.place(i)}: {body.cells(i)[0]!r} has no values.")
        elif extra:
            cause = (
                "The file may be cut off, or cells were left out."
                if extra < 0
                else "A column has no name, or a cell holds the separator and needs quotes."
            )
            raise InputError(
                f"{body.place(i)} ({body.cells(i)[0][:60]!r}) has {width + extra:,} fields, "
                f"but the header names {width:,}. {cause}"
            )
    return header[:width], Grid(body.name, rows, body.lines, body.separator)


def read_matrix(
    header: list[str], body: Grid, job: Job, *, value_columns: list[int] | None = None
) -> AnnData:
    """Read the rows below a header.

    A format that has its gene ids in the first column says where the values are with
    `value_columns`; otherwise the layout is worked out.
    """
    header, body = squared(header, body, job)
    if len(header) < 2:
        raise InputError(f"{body.name} is not a table of values: it has only one column.")
    some = [row.split(SEP) for row in spread(body.rows, min(max(20_000 // len(header), 6), 200))]
    sampled = [[cell.strip() for cell in column] for column in zip(*some, strict=True)]
    text = {j for j, cells in enumerate(sampled) if is_words(cells)}

    def fill(rows: list[int], columns: list[int], out: np.ndarray, locate: Locate) -> None:
        def place(row: int, column: int) -> str:
            return f"{body.place(rows[row])}, {locate(row, column)}"

        texts = Values([body.rows[i] for i in rows], columns, len(header))
        parse_numbers(texts, out, body.separator, place, job)

    def block(rows: Sequence[int], columns: Sequence[int]) -> list[list[str]]:
        last = max(columns, default=0)
        split = (body.rows[i].split(SEP, last + 1) for i in rows)
        return [[clean(cells[j]) for j in columns] for cells in split]

    table = Table(body.name, header, text, cache(body.column), block)
    return assemble(table, fill, job, value_columns)


def read_columns(
    header: list[str],
    body: Grid,
    ids: int,
    fields: dict[str, int],
    samples: dict[str, int],
    job: Job,
) -> AnnData:
    """Read only some columns of a `squared` table of genes, under the names given for them."""
    if not body.rows:
        raise InputError(f"{body.name} holds no values.")
    pick = itemgetter(ids, *fields.values(), *samples.values())
    body = replace(body, rows=[SEP.join(pick(row.split(SEP))) for row in body.rows])
    header = [header[ids], *fields, *samples]
    return read_matrix(header, body, job, value_columns=list(range(1 + len(fields), len(header))))
