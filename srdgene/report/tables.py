"""Tables as tab-separated text."""

import re

import numpy as np
import pandas as pd

# A spreadsheet would run these as formulas. A lone sign or a plain number is harmless.
_FORMULA = re.compile(r"(?![+-]?\d*\.?\d*$)[=+\-@\t\r]")
_ROWS_AT_ONCE = 200_000


def to_tsv(table: pd.DataFrame, separator: str = "\t") -> str:
    """Text that would open as a formula gets the apostrophe that keeps it text.

    Each distinct value is formatted once, which is several times faster than `to_csv`.
    """
    lines = [separator.join(_texts(list(table.columns), separator))]
    for start in range(0, len(table), _ROWS_AT_ONCE):
        part = table.iloc[start : start + _ROWS_AT_ONCE]
        columns = [_cells(column, separator) for _, column in part.items()]
        lines.append("\n".join(map(separator.join, zip(*columns, strict=True))))
    return "\n".join(lines) + "\n"


def _cells(column: pd.Series, separator: str) -> list[str]:
    codes, distinct = pd.factorize(column)
    values = distinct.tolist()
    if column.dtype.kind == "f":
        texts = ("%.6g " * len(values) % tuple(values)).split()
    else:
        texts = list(map(str, values)) if column.dtype.kind in "biu" else _texts(values, separator)
    return np.array([*texts, ""], object)[codes].tolist()  # a missing value has the code -1


def _texts(values: list[object], separator: str) -> list[str]:
    needs_quotes = re.compile(f'[{separator}"\n\r]').search
    safe = ("'" + text if _FORMULA.match(text) else text for text in map(str, values))
    return ['"' + text.replace('"', '""') + '"' if needs_quotes(text) else text for text in safe]
