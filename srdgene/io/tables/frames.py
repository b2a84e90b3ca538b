"""Data frames as matrices and as sheets."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd
from anndata import AnnData

from srdgene.errors import InputError
from srdgene.io.job import Job
from srdgene.io.names import spread
from srdgene.io.tables.assembly import assemble
from srdgene.io.tables.grid import clean
from srdgene.io.tables.layout import Table
from srdgene.io.tables.numbers import MISSING, NUMBER, Locate, is_words, not_a_number
from srdgene.io.tables.workbook import cell_text

SOURCE = "The data frame"


def texts(values: pd.Series | pd.Index) -> list[str]:
    absent = np.asarray(values.isna())
    return ["" if no else clean(cell_text(v)) for v, no in zip(values, absent, strict=True)]


def flat_index(frame: pd.DataFrame) -> pd.Index:
    if frame.index.nlevels > 1 or frame.columns.nlevels > 1:
        raise InputError(f"{SOURCE} has a MultiIndex. Keep one level of ids on each axis.")
    return frame.index


def read_frame(frame: pd.DataFrame, job: Job) -> AnnData:
    """Read a frame as a table whose first column is the index."""
    index = flat_index(frame)
    if frame.empty:
        raise InputError(f"{SOURCE} is empty.")
    header = ["" if index.name is None else str(index.name), *texts(frame.columns)]
    numeric = [dtype.kind in "iuf" for dtype in frame.dtypes]

    @cache
    def cells(column: int) -> list[str]:
        return texts(frame.iloc[:, column - 1] if column else index)

    def block(rows: Sequence[int], columns: Sequence[int]) -> list[list[str]]:
        values = frame.iloc[list(rows), [max(j - 1, 0) for j in columns]].to_numpy(dtype=object)
        flat = iter(texts(pd.Series(values.ravel(), dtype=object)))
        return [[(cells(0)[i], next(flat))[j > 0] for j in columns] for i in rows]

    def fill(rows: list[int], columns: list[int], out: np.ndarray, locate: Locate) -> None:
        def refuse(row: int, at: int, value: object) -> InputError:
            return not_a_number(f"{SOURCE}, {locate(row, at)}", value)

        ready = [at for at, j in enumerate(columns) if j and numeric[j - 1]]
        numbers = frame.iloc[rows, [columns[at] - 1 for at in ready]]
        out[:, ready] = numbers.to_numpy(dtype=np.float64, na_value=np.nan)
        for at in sorted(set(range(len(columns))) - set(ready)):
            column = cells(columns[at])
            for row, cell in enumerate(column[i] for i in rows):
                if cell not in MISSING and not NUMBER.fullmatch(cell):
                    raise refuse(row, at, cell)
                out[row, at] = np.nan if cell in MISSING else float(cell)
        for row, at in np.argwhere(np.isinf(out))[:1]:
            raise refuse(row, at, out[row, at])

    unsure = [0, *(j for j, is_numeric in enumerate(numeric, 1) if not is_numeric)]
    text = {j for j in unsure if is_words(spread(cells(j), 200))}
    return assemble(Table(SOURCE, header, text, cells, block), fill, job)
