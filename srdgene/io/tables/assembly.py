"""Sort a table's rows and columns into ids, fields and values, as samples by genes."""

from collections import Counter
from collections.abc import Callable
from itertools import takewhile

import numpy as np
from anndata import AnnData

from srdgene.errors import InputError
from srdgene.io import names
from srdgene.io.columns import annotated_matrix, gene_frame, sample_frame
from srdgene.io.job import Job
from srdgene.io.memory import require_memory
from srdgene.io.names import plain, spread
from srdgene.io.tables import layout
from srdgene.io.tables.layout import Table
from srdgene.io.tables.numbers import Locate, filled, looks_numeric
from srdgene.io.tables.strays import find_strays
from srdgene.messages import listed, option

Fields = list[tuple[str, list[str]]]
# Writes the given rows and columns of a table into an array.
Fill = Callable[[list[int], list[int], np.ndarray, Locate], None]

_HTSEQ = ("no_feature", "ambiguous", "too_low_aQual", "not_aligned", "alignment_not_unique")
_STAR = ("N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous")
# Rows that count the reads that were given to no gene.
TALLIES = frozenset({*_HTSEQ, *(f"__{name}" for name in _HTSEQ), *_STAR})
_JUDGED_SAMPLES = 48  # enough to tell codes from measurements


def assemble(table: Table, fill: Fill, job: Job, value_columns: list[int] | None = None) -> AnnData:
    source, header = table.source, table.header
    id_column = 0 if value_columns else layout.find_ids(table, job)
    if id_column is None:
        ids = [str(i + 1) for i in range(len(table.column(0)))]
    else:
        ids = list(table.column(id_column))
    in_rows = bool(value_columns) or layout.genes_are_rows(table, id_column, ids, job)
    if in_rows and (id_column is None or not any(ids)):
        raise InputError(f"{source} has no column of gene ids: {listed(header, 4)}.")
    if id_column is None:
        job.note(f"{source} has no column of sample ids, so the samples were numbered.")

    field_rows: set[int] = set()
    if value_columns:
        fields = set(range(1, len(header))) - set(value_columns)
        rows, columns = _value_rows(ids, field_rows, job), value_columns
    else:
        fields = layout.field_columns(table, id_column, in_rows, job)
        columns = _value_columns(table, id_column, fields, job)
        fields |= layout.not_in_sheet(table, columns, job) if in_rows else set()
        columns = [j for j in columns if j not in fields]
        field_rows = _field_rows(table, ids, columns, in_rows, job)
        rows = _value_rows(ids, field_rows, job)
        if strays := _strays(table, ids, rows, columns, in_rows, job):
            (field_rows if in_rows else fields).update(strays)
            rows = [i for i in rows if i not in field_rows]
            columns = [j for j in columns if j not in fields]
    if not rows or not columns:
        raise InputError(f"{source} holds no values. Its columns: {listed(header)}.")

    down, across = [ids[i] for i in rows], [header[j] for j in columns]
    beside = _fields(header, sorted(fields), lambda some: _turned(table.block(rows, some)))
    above = _fields(ids, sorted(field_rows), lambda some: table.block(some, columns))
    genes, samples = (down, across) if in_rows else (across, down)
    gene_fields, sample_fields = (beside, above) if in_rows else (above, beside)
    corner = "" if id_column is None else header[id_column]
    if layout.are_classes(samples) and not job.sample_ids:
        title = corner if corner and (job.named([corner]) or not in_rows) else "label"
        job.warn(
            f"{source} has classes in place of sample ids ({listed(dict.fromkeys(samples))}). "
            f"They are now the column {title!r}, and the samples were numbered."
        )
        sample_fields = [(title, samples), *sample_fields]
        samples = [str(i + 1) for i in range(len(samples))]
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
    var = gene_frame(genes, gene_fields, job, corner if in_rows else "")
    return annotated_matrix(X, sample_frame(samples, sample_fields, job), var)


def _turned(block: list[list[str]]) -> list[list[str]]:
    return list(map(list, zip(*block, strict=True)))


def _fields(
    titles: list[str], chosen: list[int], cells_of: Callable[[list[int]], list[list[str]]]
) -> Fields:
    return list(zip((titles[k] for k in chosen), cells_of(chosen), strict=True)) if chosen else []


def _value_columns(table: Table, id_column: int | None, fields: set[int], job: Job) -> list[int]:
    columns = []
    for j, name in enumerate(table.header):
        if j == id_column or j in fields:
            continue
        leads = not name or (j == 0 and id_column is not None and name not in job.sample_ids)
        if leads and names.counts_up(table.column(j)):
            job.note(f"{table.source}: left out column {j + 1}, which numbers the rows.")
        elif name:
            columns.append(j)
        elif any(table.column(j)):
            raise InputError(f"{table.source}: column {j + 1} holds values but has no name.")
    return columns


def _field_rows(
    table: Table, ids: list[str], columns: list[int], in_rows: bool, job: Job
) -> set[int]:
    """The rows that describe the columns. Those that have no id get their name in `ids`."""
    known = names.SAMPLE_FIELDS if in_rows else names.GENE_FIELDS

    def by_name(titles: list[str]) -> set[int]:
        asked = job.named(titles) if in_rows else set()
        return asked | {i for i, name in enumerate(titles) if name.lower() in known}

    def holds_words(row: int) -> bool:
        cells = filled(table.block([row], spread(columns, 200))[0])
        is_filled = 2 * len(cells) > max(min(len(columns), 200), 2)
        return is_filled and not any(map(looks_numeric, cells))

    # Rows without an id right below the header have their name in the cell before the values.
    blank = list(takewhile(lambda i: not ids[i], range(len(ids))))
    before = table.block(blank, range(min(columns, default=0)))
    titles = [next(filter(None, reversed(cells)), "") for cells in before]
    if by_name(titles) or any(map(holds_words, blank)):
        ids[: len(blank)] = titles
    else:
        blank = []
    found = {*blank, *by_name(ids)}
    return found | set(takewhile(lambda i: i in found or holds_words(i), range(len(ids) - 1)))


def _value_rows(ids: list[str], field_rows: set[int], job: Job) -> list[int]:
    tallies = [i for i, name in enumerate(ids) if name in TALLIES]
    job.counts |= bool(tallies)
    totals = [len(ids) - 1] if plain(ids[-1]) in names.TOTALS else []
    if tallies or totals:
        shown = listed(ids[i] for i in tallies + totals)
        job.warn(f"Left out the summary rows {shown}: they are neither genes nor samples.")
    others = {*tallies, *totals, *field_rows}
    return [i for i in range(len(ids)) if i not in others]


def _strays(
    table: Table, ids: list[str], rows: list[int], columns: list[int], in_rows: bool, job: Job
) -> list[int]:
    genes, samples, titles = (rows, columns, ids) if in_rows else (columns, rows, table.header)

    def cells_of(positions: list[int]) -> list[list[str]]:
        chosen, some = [genes[k] for k in positions], spread(samples, _JUDGED_SAMPLES)
        return table.block(chosen, some) if in_rows else _turned(table.block(some, chosen))

    gene_names = [titles[k] for k in genes] if samples else []
    found = find_strays(gene_names, cells_of, job.gene_ids, are_columns=not in_rows)
    if found:
        job.warn(
            f"{table.source}: {listed(gene_names[k] for k in found)} were taken to describe the "
            "samples, since they are unlike the genes. To keep one as a gene, name it like them."
        )
    return [genes[k] for k in found]


def _check_samples(source: str, samples: list[str]) -> None:
    if "" in samples:
        raise InputError(f"{source}: sample number {samples.index('') + 1} has no id.")
    if repeated := [name for name, n in Counter(samples).items() if n > 1]:
        raise InputError(
            f"{source}: the sample ids {listed(repeated)} occur more than once. Give each sample "
            f"its own id; if these are genes, turn the table with {option('genes_in')}."
        )
