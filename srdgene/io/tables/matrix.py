"""A table of values, in either orientation, as samples by genes."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
from anndata import AnnData

from srdgene.errors import InputError
from srdgene.io import names
from srdgene.io.columns import annotated_matrix, gene_frame, sample_frame
from srdgene.io.job import Job
from srdgene.io.memory import require_memory
from srdgene.io.names import plain, spread
from srdgene.io.tables.grid import SEP, Grid
from srdgene.io.tables.header import header_candidates, take_header
from srdgene.io.tables.layout import Columns, field_columns, find_ids, genes_are_rows
from srdgene.io.tables.numbers import MISSING, Locate, Values, looks_numeric, parse_numbers
from srdgene.messages import listed, option

Fields = list[tuple[str, list[str]]]
# Writes the given rows and columns of a table into an array.
Fill = Callable[[list[int], list[int], np.ndarray, Locate], None]

_HTSEQ_OLD = {"no_feature", "ambiguous", "too_low_aQual", "not_aligned", "alignment_not_unique"}
_STAR = {"N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous"}


def is_tally(name: str) -> bool:
    """Whether a row counts the reads that HTSeq or STAR gave to no gene."""
    return name.removeprefix("__") in _HTSEQ_OLD or name in _STAR


def _filled(cells: Sequence[str]) -> list[str]:
    return [cell for cell in cells if cell not in MISSING]


def is_words(cells: Sequence[str]) -> bool:
    filled = _filled(cells)
    return sum(map(looks_numeric, filled)) < 0.2 * len(filled)


def find_header(grid: Grid, job: Job) -> tuple[list[str], Grid]:
    """Return the column names of a matrix, and the rows below them."""
    candidates = header_candidates(grid)
    row = next((i for i in candidates if grid.rows[i][0] != "#"), candidates[-1])
    cells = grid.cells(row)
    numeric = sum(map(looks_numeric, cells[1:]))
    if 2 * numeric >= max(len(cells) - 1, 1) and plain(cells[0]) not in names.ID_FIELDS | {""}:
        if row - 1 in candidates:  # the header itself starts with #
            row -= 1
        elif not _could_be_ids(cells[1:], job):
            raise InputError(
                f"{grid.place(row)}: the table starts with values ({listed(cells, 4)}). "
                "Add a header line that names every column."
            )
        elif _in_sheet(cells, job) < numeric:
            job.warn(f"{grid.place(row)}: the numbers {listed(cells[1:], 3)} were read as names.")
    elif row + 1 in candidates and is_words(below := grid.cells(row + 1)[1:]):
        # Of two header rows, the one of group names repeats itself.
        repeats = len(set(cells[1:])) < len(cells[1:]) or _in_sheet(below, job) > _in_sheet(
            cells, job
        )
        row += repeats and len(set(_filled(below))) == len(_filled(below))
    return take_header(grid, row, job)


def _in_sheet(cells: list[str], job: Job) -> int:
    return sum(cell in job.sample_ids for cell in cells)


def _could_be_ids(cells: list[str], job: Job) -> bool:
    filled = _filled(cells)
    if _in_sheet(filled, job) == len(filled):
        return True
    return len(set(filled)) == len(filled) and not any(set(cell) & set(".,") for cell in filled)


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

    # Rows of words right below the header (classes, units) describe the columns.
    numeric = [j for j in range(1, len(header)) if j not in text]
    word_rows: list[int] = []
    while value_columns is None and len(word_rows) + 1 < len(body.rows):
        cells = body.cells(len(word_rows))
        values = _filled([cells[j] for j in numeric])
        if 2 * len(values) <= max(len(numeric), 2) or any(map(looks_numeric, values)):
            break
        word_rows.append(len(word_rows))
    table = Columns(body.name, header, text, body.column)
    return assemble(table, body.cells, fill, job, word_rows, value_columns)


def assemble(
    table: Columns,
    row_cells: Callable[[int], list[str]],
    fill: Fill,
    job: Job,
    word_rows: list[int],
    value_columns: list[int] | None = None,
) -> AnnData:
    """Sort a table's rows and columns into ids, fields and values."""
    source, header = table.source, table.header
    id_column = 0 if value_columns else find_ids(table, job)
    if id_column is None:
        ids = [str(i + 1) for i in range(len(table.cells(0)))]
    else:
        ids = table.cells(id_column)
    in_rows = bool(value_columns) or genes_are_rows(table, id_column, ids, job)
    if in_rows and (id_column is None or not any(ids)):
        raise InputError(f"{source} has no column of gene ids: {listed(header, 4)}.")
    if id_column is None:
        job.note(f"{source} has no column of sample ids, so the samples were numbered.")

    if value_columns:
        fields = sorted(set(range(1, len(header))) - set(value_columns))
        columns, field_rows = value_columns, []
    else:
        fields = field_columns(table, id_column, in_rows, job)
        columns = _value_columns(table, id_column, fields, job)
        known = names.SAMPLE_FIELDS if in_rows else names.GENE_FIELDS
        field_rows = sorted({*word_rows, *(i for i, n in enumerate(ids) if n.lower() in known)})
    rows = _value_rows(source, ids, field_rows, job)
    if not rows or not columns:
        raise InputError(f"{source} holds no values. Its columns: {listed(header)}.")

    down = [ids[i] for i in rows]
    across = [header[j] for j in columns]
    beside: Fields = [(header[j], _pick(table.cells(j), rows)) for j in fields]
    above: Fields = [(ids[i], _pick(row_cells(i), columns)) for i in field_rows]
    genes, samples = (down, across) if in_rows else (across, down)
    gene_fields, sample_fields = (beside, above) if in_rows else (above, beside)
    _check_samples(source, samples)
    for kind, found in (("genes", gene_fields), ("samples", sample_fields)):
        if found:
            shown = listed(name for name, _ in found)
            job.note(f"Kept as annotation of the {kind}, not as values: {shown}.")

    def locate(row: int, column: int) -> str:
        gene, sample = (row, column) if in_rows else (column, row)
        return f"sample {samples[sample]!r}, gene {genes[gene]!r}"

    require_memory(8 * len(samples) * len(genes), source)
    X = np.empty((len(samples), len(genes)))
    fill(rows, columns, X.T if in_rows else X, locate)
    kind = header[id_column] if in_rows and id_column is not None else ""
    var = gene_frame(genes, gene_fields, job, kind)
    return annotated_matrix(X, sample_frame(samples, sample_fields, job), var)


def _pick(cells: list[str], positions: list[int]) -> list[str]:
    return [cells[i] for i in positions]


def _value_columns(table: Columns, id_column: int | None, fields: list[int], job: Job) -> list[int]:
    others = {id_column, *fields}
    columns = []
    for j, name in enumerate(table.header):
        if j in others:
            continue
        leads = not name or (j == 0 and id_column is not None and name not in job.sample_ids)
        if leads and names.counts_up(table.cells(j)):
            job.note(f"{table.source}: left out column {j + 1}, which numbers the rows.")
        elif name:
            columns.append(j)
        elif any(table.cells(j)):
            raise InputError(f"{table.source}: column {j + 1} holds values but has no name.")
    return columns


def _value_rows(source: str, ids: list[str], field_rows: list[int], job: Job) -> list[int]:
    tallies = [i for i, name in enumerate(ids) if is_tally(name)]
    job.counts |= bool(tallies)
    totals = [len(ids) - 1] if plain(ids[-1]) in names.TOTALS else []
    if tallies or totals:
        shown = listed(ids[i] for i in tallies + totals)
        job.warn(f"Left out the summary rows {shown}: they are neither genes nor samples.")
    others = {*tallies, *totals, *field_rows}
    return [i for i in range(len(ids)) if i not in others]


def _check_samples(source: str, samples: list[str]) -> None:
    if "" in samples:
        raise InputError(f"{source}: sample number {samples.index('') + 1} has no id.")
    if repeated := [name for name, n in Counter(samples).items() if n > 1]:
        raise InputError(
            f"{source}: the sample ids {listed(repeated)} occur more than once. Give each sample "
            f"its own id; if these are genes, turn the table with {option('genes_in')}."
        )
