"""Sample sheets, joined to a matrix by id."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from srdgene.errors import InputError
from srdgene.io.columns import storable_names, typed
from srdgene.io.download import fetch_record, is_accession
from srdgene.io.formats import gct, geo
from srdgene.io.job import Job
from srdgene.io.matching import Matcher, find_in_sheet, is_enough, part_matches, whole_matches
from srdgene.io.names import ID_FIELDS, TOTALS, counts_up, loose_id, plain
from srdgene.io.tables.frames import flat_index, texts
from srdgene.io.tables.grid import Grid, split_lines
from srdgene.io.tables.records import read_records
from srdgene.io.tables.workbook import choose_sheet, is_workbook, read_grids
from srdgene.io.text import read_lines
from srdgene.messages import listed, option


@dataclass(frozen=True)
class SampleSheet:
    """A sheet as it was loaded: worksheets or text, a frame, or the bare labels of a CLS file."""

    name: str
    grids: list[Grid] = field(default_factory=list)
    frame: pd.DataFrame | None = None
    labels: list[str] | None = None

    def inform(self, job: Job) -> None:
        """Tell the reader of the matrix which names are samples, and which columns are here."""
        columns = [] if self.frame is None else [[str(n), *texts(c)] for n, c in self.frame.items()]
        for grid in self.grids:
            rows = [grid.cells(i) for i in range(len(grid.rows))]
            width = max(map(len, rows))
            columns += [[r[j] for r in rows if j < len(r)] for j in range(width)]
            columns += rows[:1] if width > 2 * len(rows) else []  # a column for each sample
        columns = [[cell for cell in column if cell] for column in columns]
        job.sheet_ids = [
            cells
            for cells in columns
            if _mostly_distinct(cells) or set(map(plain, cells[:5])) & ID_FIELDS
        ]
        ids = {cell for cells in job.sheet_ids for cell in cells}
        job.sample_ids = frozenset(ids | set(map(loose_id, ids)))
        job.n_samples = len(self.labels) if self.labels else None
        titles = {plain(cell) for cells in columns for cell in cells[:20]}
        job.sample_columns = [name for name in job.sample_columns if plain(name) not in titles]


def _mostly_distinct(cells: list[str]) -> bool:
    return len(set(cells)) >= 0.8 * len(cells)


def load_sheet(source: Path | pd.DataFrame, job: Job, *, holds_matrix: bool = False) -> SampleSheet:
    if isinstance(source, pd.DataFrame):
        return _from_frame("The sample sheet", source)
    if is_accession(source, "GSE"):
        source = fetch_record(str(source), job)
    if is_workbook(source):
        grids = read_grids(source)
        matrix = choose_sheet(grids, job) if holds_matrix else None
        return SampleSheet(source.name, grids=[g for g in grids.values() if g is not matrix])
    lines = read_lines(source)
    if gct.is_cls(lines) or source.suffix.lower() == ".cls":
        return SampleSheet(source.name, labels=gct.read_cls(source.name, lines))
    if geo.is_series_matrix(lines):
        return _from_frame(source.name, geo.series_samples(source.name, lines, job))
    grid = split_lines(source.name, lines)
    if not grid.rows:
        raise InputError(f"{source.name} is empty.")
    return SampleSheet(source.name, grids=[grid])


def _from_frame(name: str, frame: pd.DataFrame) -> SampleSheet:
    index = flat_index(frame)
    flat = frame.reset_index(drop=True).rename(columns=str)
    flat.insert(0, str(index.name or ""), index, allow_duplicates=True)
    return SampleSheet(name, frame=flat)


def join_sheet(
    obs: pd.DataFrame, sheet: SampleSheet, needed: Collection[str], job: Job
) -> pd.DataFrame:
    """Return `obs` with the sheet's columns, of which the user named the `needed` ones.

    Samples that the sheet lacks get missing values.
    """
    if sheet.labels is not None:
        if len(sheet.labels) != len(obs):
            raise InputError(
                f"{sheet.name} has {len(sheet.labels):,} labels, but the matrix has {len(obs):,} "
                "samples. A CLS file has no ids, so it needs one label for each sample, in order."
            )
        return _with_columns(obs, {"label": pd.Categorical(sheet.labels)}, sheet.name, job)
    samples = texts(obs.index)
    frame, key, rows = _best_match(obs, sheet, job)
    ids = texts(frame.iloc[:, key])
    matched = Counter(name for name, row in zip(samples, rows, strict=True) if row >= 0)
    if twice := [name for name, n in matched.items() if n > 1]:
        raise InputError(
            f"The sample ids {listed(twice)} occur more than once in the data, so {sheet.name} "
            "cannot be joined to them. Give each sample its own id."
        )
    if absent := [name for name, row in zip(samples, rows, strict=True) if row < 0]:
        job.warn(f"{len(absent):,} samples have no row in {sheet.name}: {listed(absent, 20)}.")
    used = {ids[row] for row in rows if row >= 0}
    if extra := [name for name in ids if name and name not in used and plain(name) not in TOTALS]:
        job.warn(f"{len(extra):,} rows of {sheet.name} match no sample: {listed(extra, 20)}.")

    # An id that several samples share is their patient's, and shows that they are related.
    keeps_key = len(used) < len(matched) or plain(frame.columns[key]) in map(plain, needed)
    kept = [
        j
        for j, name in enumerate(frame.columns)
        if (keeps_key if j == key else name or not counts_up(texts(frame.iloc[:, j])))
    ]
    frame = _agreed(sheet.name, frame.iloc[:, kept], ids, used, needed, job)
    columns = {}
    for j, name in enumerate(storable_names(frame.columns, job)):
        column = frame.iloc[:, j]
        if column.dtype.kind == "O" and not isinstance(column.dtype, pd.CategoricalDtype):
            cells = [*texts(column), ""]  # row -1, of a sample that the sheet lacks, is empty
            columns[name] = typed(name, [cells[row] for row in rows], job)
        else:
            column = column.astype("boolean") if column.dtype == bool and absent else column
            columns[name] = column.reindex(rows).array
    return _with_columns(obs, columns, sheet.name, job)


def _with_columns(obs: pd.DataFrame, columns: dict, source: str, job: Job) -> pd.DataFrame:
    if replaced := [name for name in columns if name in obs]:
        job.warn(f"The columns {listed(replaced)} of {source} replace those in the data.")
    joined = obs.copy()
    for name, values in columns.items():
        joined[name] = values
    return joined.rename_axis(None) if joined.index.name in columns else joined


def _best_match(
    obs: pd.DataFrame, sheet: SampleSheet, job: Job
) -> tuple[pd.DataFrame, int, np.ndarray]:
    """Return the sheet, its column of ids, and the row of each sample (-1 for none)."""
    samples = texts(obs.index)
    # GEO names a sample twice, and sheets often use its title.
    spellings = [samples, *(texts(obs[n]) for n in ("title", "file") if n in obs), *job.aliases]
    known = {name for names in spellings for name in (*names, *map(loose_id, names))}
    known |= {name for names in spellings for name in find_in_sheet(names, job.sheet_ids) if name}
    frames = [] if sheet.frame is None else [sheet.frame]
    for grid in sheet.grids:
        if len(sheet.grids) == 1 or any(known & set(grid.cells(i)) for i in range(len(grid.rows))):
            frames.append(read_records(_row_per_sample(grid, known, job), known, job))
            break
    for frame in frames:
        tries = []
        for matcher, names in product((whole_matches, part_matches), spellings):
            if found := _best_column(sheet.name, frame, names, matcher):
                tries.append(found)
                if is_enough(found[1], texts(frame.iloc[:, found[0]])):
                    break
        if tries:
            key, rows = max(tries, key=lambda found: int((found[1] >= 0).sum()))
            ids = texts(frame.iloc[:, key])
            pairs = [(n, ids[r]) for n, r in zip(samples, rows, strict=True) if r >= 0]
            if unlike := [pair for pair in pairs if pair[0] != pair[1]]:
                job.note(
                    f"{len(unlike):,} samples are spelled differently in {sheet.name}: "
                    f"{unlike[0][0]!r} was matched to {unlike[0][1]!r}, and so on."
                )
            return frame, key, rows
    starts = listed(texts(frames[0].iloc[:, 0]), 4) if frames and frames[0].size else "nothing"
    raise InputError(
        f"No column of {sheet.name} holds the sample ids of the matrix ({listed(samples, 4)}); "
        f"its first column holds {starts}. A sheet has a header and a row per sample, and is "
        "joined by id, never by position. Ids are text: 001 is not 1. If those ids are genes, "
        f"correct it with {option('genes_in')}."
    )


def _row_per_sample(grid: Grid, ids: set[str], job: Job) -> Grid:
    def most_ids(rows: Grid) -> int:
        return max(len(ids.intersection(rows.cells(i))) for i in range(len(rows.rows)))

    along = most_ids(grid[:5])
    if (
        along > 1
        and along > most_ids(turned := grid.transposed())
        and along > 0.4 * len(turned.rows)
    ):
        job.note(f"{grid.name} has a column for each sample.")
        return turned
    return grid


def _best_column(
    source: str, frame: pd.DataFrame, samples: list[str], matcher: Matcher
) -> tuple[int, np.ndarray] | None:
    columns = [texts(column) for _, column in frame.items()]
    named = [j for j in range(len(columns)) if plain(frame.columns[j]) in ID_FIELDS]
    matches = {
        j: matcher(samples, cells)
        for j, cells in enumerate(columns)
        # Part of an id may well be a class or a row number.
        if matcher is whole_matches
        or j in named
        or (_mostly_distinct(cells) and (frame.columns[j] or not counts_up(cells)))
    }
    found = {j: n for j, rows in matches.items() if (n := int((rows >= 0).sum()))}
    if not found:
        return None
    # Where ids are numbers, row numbers and patient numbers match them too.
    numbered = [j for j in found if all(c.isdigit() for c in columns[j] if c)]
    rivals = [j for j in found if 2 * found[j] >= max(found.values())]
    rivals = [j for j in rivals if j in named or _mostly_distinct(columns[j])] or rivals
    rivals = [j for j in rivals if j in named] or [
        j
        for j in rivals
        if j not in numbered or not named or (j == 0 and not counts_up(columns[0]))
    ]
    rivals = [j for j in rivals if frame.columns[j] or not counts_up(columns[j])] or rivals
    if not rivals:
        return None
    best = max(rivals, key=found.__getitem__)
    for j in found:
        contends = found[j] == found[best] if j in rivals else found[j] > found[best]
        if (
            contends
            and (j in rivals or best not in named)
            and not np.array_equal(matches[j], matches[best])
        ):
            raise InputError(
                f"{source}: both {listed(frame.columns[[best, j]])} could hold the sample ids, and "
                "they disagree. Name the right column, and no other, 'sample'."
            )
    return best, matches[best]


def _agreed(
    source: str,
    frame: pd.DataFrame,
    ids: list[str],
    used: set[str],
    needed: Collection[str],
    job: Job,
) -> pd.DataFrame:
    """Where a sample has several rows, such as one for each lane, keep what they agree on."""
    repeated = {name for name, n in Counter(ids).items() if n > 1 and name in used}
    clashes: dict[int, set[str]] = {}
    for j in range(frame.shape[1] if repeated else 0):
        versions = Counter(name for name, _ in set(zip(ids, texts(frame.iloc[:, j]), strict=True)))
        if differing := {name for name in repeated if versions[name] > 1}:
            clashes[j] = differing
    if not clashes:
        return frame
    vital = [j for j in clashes if plain(frame.columns[j]) in {"label", *map(plain, needed)}]
    if vital or len(clashes) == frame.shape[1]:
        j = (vital or list(clashes))[0]
        raise InputError(
            f"{source} has several rows that differ for {listed(sorted(clashes[j]))}, in "
            f"{frame.columns[j]!r}. Keep one row per sample. (A spreadsheet turns the id 001 into "
            "1 unless the column is text.)"
        )
    job.warn(
        f"{len(repeated):,} samples have several rows in {source}. What differs between them was "
        f"left out, in {listed(frame.columns[list(clashes)])}."
    )
    frame = frame.copy()
    for j, differing in clashes.items():
        frame.isetitem(j, frame.iloc[:, j].mask([name in differing for name in ids]))
    return frame.iloc[:, [j for j in range(frame.shape[1]) if clashes.get(j) != used]]
