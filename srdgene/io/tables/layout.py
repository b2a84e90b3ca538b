"""Which column of a table holds the ids, which way round it lies, and what is not a value."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from srdgene.errors import InputError
from srdgene.io import names
from srdgene.io.job import Job
from srdgene.io.names import counts_up, loose_id, plain, share_matching
from srdgene.messages import listed, option


@dataclass(frozen=True)
class Columns:
    """A table's columns, before any value is parsed."""

    source: str
    header: list[str]
    text: set[int]  # the columns that hold words
    cells: Callable[[int], list[str]]


def find_ids(table: Columns, job: Job) -> int | None:
    """The column that names the rows, if there is one."""
    header = [plain(name) for name in table.header]
    named = [j for j, name in enumerate(header) if name in names.ID_FIELDS]
    words = [j for j in sorted(table.text) if header[j] not in names.SAMPLE_FIELDS]
    if 0 not in named and counts_up(table.cells(0)):
        for j in [*named, *words]:
            if j in named or len(set(cells := table.cells(j))) == len(cells):
                return j
    if not header[0] or 0 in named:
        return 0
    for j in sorted(table.text)[:10]:
        cells = table.cells(j)
        if len(set(cells)) == len(cells) and 2 * sum(c in job.sample_ids for c in cells) > len(
            cells
        ):
            return j
    if 0 in words and (not named or 2 * len(set(cells := table.cells(0))) > len(cells)):
        return 0
    if named:
        return named[0]
    first = table.cells(0)
    could_name = 0 in table.text or all(cell.isdigit() for cell in first)
    if could_name and len(set(first)) == len(first) and table.header[0] not in job.sample_ids:
        return 0
    return words[0] if words else None


def genes_are_rows(table: Columns, id_column: int | None, ids: list[str], job: Job) -> bool:
    if job.genes_in:
        return job.genes_in == "rows"
    across = [name for j, name in enumerate(table.header) if j != id_column and j not in table.text]
    corner = "" if id_column is None else plain(table.header[id_column])
    fields = {plain(name) for j, name in enumerate(table.header) if j != id_column}
    n_across = sum(bool(name) and plain(name) not in names.GENE_FIELDS for name in across)

    def leaning(score: Callable[[Sequence[str]], float]) -> int:
        """1 if the names down the side clearly score higher, -1 if those along the top do."""
        down, along = score(ids), score(across)
        return (down > 2 * along) - (along > 2 * down)

    def in_sheet(some: Sequence[str]) -> float:
        # A share, not a count: numeric gene ids meet a few of a sheet's ages and row numbers.
        some = names.spread(some, 2000)
        return sum(n in job.sample_ids or loose_id(n) in job.sample_ids for n in some) / len(some)

    def by_corner() -> int:
        # Transposing in a spreadsheet leaves the corner as it was, so the shape must not object.
        if corner == "hugosymbol" or (corner in names.GENE_ID_FIELDS and 2 * len(ids) >= n_across):
            return 1
        return -(corner in names.SAMPLE_ID_FIELDS and 2 * n_across >= len(ids))

    signs: dict[str, Callable[[], int]] = {
        "the ids in the sample sheet": lambda: -leaning(in_sheet) if job.sample_ids else 0,
        "the genes asked for": lambda: leaning(lambda some: sum(n in job.gene_ids for n in some)),
        "the number of labels": lambda: (n_across == job.n_samples) - (len(ids) == job.n_samples),
        "the form of the gene ids": lambda: leaning(
            lambda some: share_matching(names.GENE_ID, some) > 0.5
        ),
        "the form of the sample ids": lambda: (
            -leaning(lambda some: share_matching(names.SAMPLE_ID, some) > 0.5)
        ),
        "the columns beside the values": lambda: (
            bool(fields & names.GENE_FIELDS) - bool(fields & names.SAMPLE_FIELDS)
        ),
        "the name of the id column": by_corner,
    }
    if not across:
        raise InputError(f"{table.source} has no column of numbers: {listed(table.header)}.")
    for reason, sign in signs.items():
        if verdict := sign():
            where = "rows" if verdict > 0 else "columns"
            job.note(f"{table.source}: genes are in {where}, judging by {reason}.")
            return verdict > 0
    sheet = "The sample sheet's ids do not settle it. " if job.sample_ids else ""
    raise InputError(
        f"{table.source}: cannot tell whether the genes are the {len(ids):,} rows "
        f"({listed(ids, 3)}) or the {len(across):,} columns ({listed(across, 3)}). {sheet}"
        f"Give {option('genes_in', 'rows')} or {option('genes_in', 'columns')}, or a sample sheet "
        f"({option('samples')}) with these ids."
    )


def field_columns(table: Columns, id_column: int | None, rows: bool, job: Job) -> list[int]:
    """The columns that describe the rows, and hold no expression values."""
    known = names.GENE_FIELDS if rows else names.SAMPLE_FIELDS | names.SAMPLE_ID_FIELDS
    known |= names.TOTALS | {"id", "index"}
    fields = []
    for j, name in enumerate(table.header):
        is_field = plain(name) in known
        # A sample of the sheet is a sample even if its cells are words: they are then errors.
        if rows and name in job.sample_ids and not is_field:
            continue
        if j != id_column and (j in table.text or is_field):
            fields.append(j)
    return fields
