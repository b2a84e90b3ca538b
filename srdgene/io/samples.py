"""Sample sheets, joined to a matrix by id."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from srdgene.errors import InputError
from srdgene.io.columns import storable_names, typed
from srdgene.io.formats import gct, geo
from srdgene.io.job import Job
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

    def possible_ids(self) -> frozenset[str]:
        """The cells of the columns that could name samples, also in their loose spelling."""
        columns = [] if self.frame is None else [texts(c) for _, c in self.frame.items()]
        for grid in self.grids:
            rows = [grid.cells(i) for i in range(len(grid.rows))]
            width = max(map(len, rows))
            columns += [[r[j] for r in rows if j < len(r)] for j in range(width)]
            columns += rows[:1] if width > 2 * len(rows) else []  # a column for each sample
        filled = ([cell for cell in column if cell] for column in columns)
        cells = {cell for column in filled if _mostly_distinct(column) for cell in column}
        return frozenset(cells | set(map(loose_id, cells)))


def _mostly_distinct(cells: list[str]) -> bool:
    return len(set(cells)) >= 0.8 * len(cells)


def load_sheet(source: Path | pd.DataFrame, job: Job, *, holds_matrix: bool = False) -> SampleSheet:
    if isinstance(source, pd.DataFrame):
        return _from_frame("The sample sheet", source)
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


def join_sheet(obs: pd.DataFrame, sheet: SampleSheet, job: Job) -> pd.DataFrame:
    """Return `obs` with the sheet's columns. Samples that the sheet lacks get missing values."""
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
    _check_repeats(sheet.name, frame, ids, rows, samples)
    if absent := [name for name, row in zip(samples, rows, strict=True) if row < 0]:
        job.warn(f"{len(absent):,} samples have no row in {sheet.name}: {listed(absent, 20)}.")
    used = {ids[row] for row in rows if row >= 0}
    if extra := [name for name in ids if name and name not in used and plain(name) not in TOTALS]:
        job.warn(f"{len(extra):,} rows of {sheet.name} match no sample: {listed(extra, 20)}.")

    columns = {}
    kept = [
        j
        for j, name in enumerate(frame.columns)
        if j != key and (name or not counts_up(texts(frame.iloc[:, j])))
    ]
    for j, name in zip(kept, storable_names(frame.columns[kept], job), strict=True):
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
    spellings = [samples, *([texts(obs["title"])] if "title" in obs else [])]
    known = {name for names in spellings for name in (*names, *map(loose_id, names))}
    frames = [] if sheet.frame is None else [sheet.frame]
    for grid in sheet.grids:
        if len(sheet.grids) == 1 or any(known & set(grid.cells(i)) for i in range(len(grid.rows))):
            frames.append(read_records(_row_per_sample(grid, known, job), known, job))
            break
    for frame in frames:
        for names in spellings:
            if found := _best_column(sheet.name, frame, names):
                key, rows = found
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
    source: str, frame: pd.DataFrame, samples: list[str]
) -> tuple[int, np.ndarray] | None:
    columns = [texts(column) for _, column in frame.items()]
    matches = {j: _rows_of(samples, cells) for j, cells in enumerate(columns)}
    found = {j: n for j, rows in matches.items() if (n := int((rows >= 0).sum()))}
    if not found:
        return None
    # Where ids are numbers, row numbers and patient numbers match them too.
    named = [j for j in range(len(columns)) if plain(frame.columns[j]) in ID_FIELDS]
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


def _rows_of(samples: list[str], ids: list[str]) -> np.ndarray:
    """Match exactly, and what is left by loose spelling where that is one to one."""
    exact = {name: row for row, name in reversed(list(enumerate(ids))) if name}
    rows = np.array([exact.get(name, -1) for name in samples], dtype=np.intp)
    left = {i: loose_id(samples[i]) for i in np.flatnonzero(rows < 0)}
    if left:
        spare = {name: loose_id(name) for name in exact.keys() - set(samples)}
        n_left, n_spare = Counter(left.values()), Counter(spare.values())
        loose = {
            key: exact[name] for name, key in spare.items() if n_spare[key] == 1 == n_left[key]
        }
        for i, key in left.items():
            rows[i] = loose.get(key, -1)
    return rows


def _check_repeats(
    source: str, frame: pd.DataFrame, ids: list[str], rows: np.ndarray, samples: list[str]
) -> None:
    matched = Counter(name for name, row in zip(samples, rows, strict=True) if row >= 0)
    if twice := [name for name, n in matched.items() if n > 1]:
        raise InputError(
            f"The sample ids {listed(twice)} occur more than once in the data, so {source} "
            "cannot be joined to them. Give each sample its own id."
        )
    used = {ids[row] for row in rows if row >= 0}
    versions = Counter(ids[row] for row in np.flatnonzero(~frame.duplicated().to_numpy()))
    if clashes := [name for name, n in versions.items() if n > 1 and name in used]:
        raise InputError(
            f"{source} has several rows that differ for {listed(clashes)}. Keep one row per "
            "sample. (A spreadsheet turns the id 001 into 1 unless the column is text.)"
        )
