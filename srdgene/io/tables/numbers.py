"""Cells as numbers, however a locale spells them."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter

import numpy as np
import pandas as pd

from srdgene.errors import InputError
from srdgene.io.job import Job
from srdgene.io.tables.grid import SEP
from srdgene.messages import option

MISSING = frozenset(
    {"", "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "null", "NULL"}
)
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
# Wider than NUMBER: enough to tell a column of values from one of names. A spreadsheet's #DIV/0!
# stands where a number should.
_NUMBER_LIKE = re.compile(
    r"[-+−(]?([.,]?\d[\d.,'’\s]*([eE][-+]?\d+)?|inf(inity)?)[-)%]?|#[A-Z/0]+[!?]", re.I
)
_BLOCK_CELLS = 200_000  # small enough for the parser to stay in the processor's cache

# What a mark that groups thousands never does: follow a lone 0, four digits or no digit, or stand
# before other than three digits.
_NOT_GROUPING = r"{0}(?:(?!\d{{3}}(?![\deE]))\d|(?<=\d{{4}}.)|(?<=(?<![\d.,])0.)|(?<!\d.)\d)"
_DECIMAL_SIGNS = {
    ".": re.compile(_NOT_GROUPING.format(r"\.") + r"|,\d{3}[.,]\d"),
    ",": re.compile(_NOT_GROUPING.format(",") + r"|\.\d{3}[.,]\d"),
}
_GROUP_MARKS = {".": ",'’ \xa0\u202f", ",": ".'’ \xa0\u202f"}
_GROUPING = {
    decimal: re.compile(rf"[{marks}](?<=\d.)(?<!\d{{4}}.)(?<!(?<![\d.,])0.)(?=\d{{3}}(?!\d))")
    for decimal, marks in _GROUP_MARKS.items()
}
_UNMARKED = re.compile(rf"(^|{SEP}) *-?\d{{1,3}} *({SEP}|$)")
_LONG_CELL = 14  # characters; longer numbers take NumPy twice as long as pandas
_DIGITS = f"0123456789{SEP}".encode()
_SWAP_MARKS = str.maketrans(",.", ".,")

# Where the cell at (row, column) of the values is, in the user's terms.
Locate = Callable[[int, int], str]


def looks_numeric(cell: str) -> bool:
    return bool(_NUMBER_LIKE.fullmatch(cell))


def filled(cells: Sequence[str]) -> list[str]:
    return [cell for cell in cells if cell not in MISSING]


def is_words(cells: Sequence[str]) -> bool:
    present = filled(cells)
    return sum(map(looks_numeric, present)) < 0.2 * len(present)


def not_a_number(place: str, value: object) -> InputError:
    return InputError(
        f"{place}: {str(value)[:80]!r} is not a finite number. "
        "Correct it, or leave the cell empty or write NA to mark it as missing."
    )


@dataclass(frozen=True)
class Values:
    """Some columns of some rows, cut out on demand so that the text is not held twice."""

    rows: list[str]
    columns: list[int]
    width: int

    def __getitem__(self, rows: slice) -> list[str]:
        return list(self._cut(self.rows[rows]))

    def __iter__(self) -> Iterator[str]:
        return self._cut(self.rows)

    def _cut(self, rows: list[str]) -> Iterator[str]:
        first, last = self.columns[0], self.columns[-1]
        if last - first + 1 == len(self.columns):
            after = self.width - 1 - last
            return (row.split(SEP, first)[-1].rsplit(SEP, after)[0] for row in rows)
        pick = itemgetter(*self.columns)
        return (SEP.join(pick(row.split(SEP))) for row in rows)


def parse_numbers(
    rows: Values, out: np.ndarray, separator: str | None, locate: Locate, job: Job
) -> None:
    """Fill `out` from rows that each hold one cell for each of its columns."""
    # A workbook's numbers have a point; only those typed as text can have a comma.
    is_clear = separator is None and not any(
        "," in row and _DECIMAL_SIGNS[","].search(row) for row in rows
    )
    decimal = job.decimal or ("." if is_clear else _find_decimal(rows, separator, locate))
    if decimal == ",":
        job.note("Numbers were read with a decimal comma.")
    step = max(_BLOCK_CELLS // out.shape[1], 1)
    is_plain = sum(map(len, rows[:20])) < _LONG_CELL * out[:20].size
    for start in range(0, len(out), step):
        block = replace(rows, rows=rows.rows[start : start + step])
        values = _parse_plain(block, decimal) if is_plain else None
        if values is None:
            is_plain = False
            text = SEP.join(block)
            values = _parse_block(text if decimal == "." else _respell(text, decimal))
        if values is None:
            values = _parse_cells(text, decimal, range(len(out))[start : start + step], locate)
        out[start : start + step] = values.reshape(-1, out.shape[1])


def _respell(text: str, decimal: str) -> str:
    if any(mark in text for mark in _GROUP_MARKS[decimal]):
        text = _GROUPING[decimal].sub("", text)
    text = text.replace("−", "-")
    return text.translate(_SWAP_MARKS) if decimal == "," else text


def _parse_plain(block: Values, decimal: str) -> np.ndarray | None:
    """NumPy is quicker than pandas on short numbers, but knows no mark for a missing one."""
    # Before 2.3 it would round other numbers, if asked for whole ones.
    are_whole = all(not row.encode().translate(None, _DIGITS) for row in block)
    if decimal == "," and any("." in row for row in block):
        return None
    try:
        values = np.loadtxt(
            block.rows if decimal == "." else [row.replace(",", ".") for row in block.rows],
            dtype=np.int64 if are_whole else np.float64,
            comments=None,
            delimiter=SEP,
            usecols=block.columns,
        )
    except ValueError:
        return None
    return None if np.isinf(values).any() else values


def _parse_block(text: str) -> np.ndarray | None:
    """Read the cells as one long column, which costs the same for tall and for wide tables."""
    # The leading 0 keeps a block of empty cells from passing for an empty file.
    cells = f"0{SEP}{text}{SEP}".encode()
    try:
        column = pd.read_csv(
            io.BytesIO(cells),
            sep="\x1e",  # in no number, so that a cell is never cut
            lineterminator=SEP,
            header=None,
            dtype=np.float64,
            na_values=list(MISSING),
            keep_default_na=False,
            skip_blank_lines=False,
            low_memory=False,
            quoting=csv.QUOTE_NONE,
        ).to_numpy()[1:]
    except ValueError:
        return None
    return None if np.isinf(column).any() else column


def _parse_cells(text: str, decimal: str, rows: range, locate: Locate) -> np.ndarray:
    """The slow way, for spellings that pandas refuses, and to find the cell at fault."""
    cells = _respell(text, decimal).split(SEP)
    width = len(cells) // len(rows)
    values = []
    for i, spelled in enumerate(cells):
        cell = spelled.strip()
        if cell in MISSING:
            values.append(np.nan)
        elif NUMBER.fullmatch(cell) and abs(value := float(cell)) != np.inf:
            values.append(value)
        else:
            place = locate(rows[i // width], i % width)
            raise not_a_number(place, text.split(SEP)[i].strip())
    return np.array(values)


def _find_decimal(rows: Values, separator: str | None, locate: Locate) -> str:
    def first(pattern: re.Pattern[str], within: str = "") -> str | None:
        for row, text in enumerate(rows):
            if within in text and (match := pattern.search(text)):
                column = text.count(SEP, 0, match.start())
                return f"{locate(row, column)}: {text.split(SEP)[column].strip()!r}"
        return None

    has_comma = any("," in row for row in rows.rows) and any("," in row for row in rows)
    mark = "," if has_comma else "."
    # Grouping leaves the values below 1,000 unmarked; a fixed number of decimals marks them all.
    all_marked = not any(map(_UNMARKED.search, rows[:: max(len(rows.rows) // 50, 1)]))
    # Spreadsheets separate by commas or by semicolons as the decimal mark is a point or a comma.
    is_evident = all_marked or (mark, separator) in ((".", ","), (",", ";"))
    if mark == "." and is_evident:
        return "."
    comma = first(_DECIMAL_SIGNS[","], mark)
    point = first(_DECIMAL_SIGNS["."], "" if mark == "," and not comma else ".")
    if point and comma:
        raise InputError(
            f"{comma} has a decimal comma, but {point} has a decimal point. Use one of the two."
        )
    if point or comma:
        return "." if point else ","
    example = first(re.compile(rf"\d\{mark}\d"), mark)
    if example is None or is_evident:
        return mark if example else "."
    raise InputError(
        f"{example} can be read two ways, as {mark!r} may mark decimals or thousands. "
        f"Name the decimal mark with {option('decimal', '.')} or {option('decimal', ',')}"
    )
