"""Options that hold several names."""

import csv
import os
import re
from pathlib import Path
from typing import Any

from srdgene.errors import InputError

_LIST_ENDINGS = (".txt", ".csv", ".tsv", ".list", ".grp")
_HEADER = re.compile(r"(gene|probe)?[ _.]?(s|id|symbol|name)?|x", re.IGNORECASE)


def name_list(listed: str | None) -> list[str]:
    """A,B; a name that holds a comma goes in double quotes."""
    return [name for name in next(csv.reader([listed or ""], skipinitialspace=True)) if name]


def list_files(*texts: str | None) -> list[Path]:
    """Those of the options that name a file rather than genes."""
    return [
        Path(text)
        for text in texts
        if text and (os.path.isfile(text) or text.casefold().endswith(_LIST_ENDINGS))  # noqa: PTH113
    ]


def gene_list(text: str | None) -> list[str]:
    """A,B, or a file with a name at the start of each line, or with one line of names."""
    if not (files := list_files(text)):
        return name_list(text)
    from srdgene.io.text import read_lines

    lines = [line for line in read_lines(files[0]) if line.strip() and not line.startswith("#")]
    rows = [[cell.strip(' "') for cell in re.split(r"[,;\t]", line)] for line in lines]
    names = [name for name in (rows[0] if len(rows) == 1 else [row[0] for row in rows]) if name]
    names = names[1:] if names and _HEADER.fullmatch(names[0]) else names
    if not names:
        raise InputError(f"{files[0]} names no gene in its first column.")
    return names


def conditions(texts: list[str] | None) -> dict[str, list[str]]:
    """From COL=A,B. A column that is given twice allows the values of both."""
    found: dict[str, list[str]] = {}
    for text in texts or ():
        column, _, values = text.partition("=")
        if not column.strip() or not name_list(values):
            raise InputError(f"--where takes a column and its values, as COL=A,B, not '{text}'.")
        found.setdefault(column.strip(), []).extend(name_list(values))
    return found


def event_and_values(text: str | None) -> tuple[str | None, Any]:
    """From COL or COL=A,B: the column, and the `event` of Python."""
    column, has_values, values = (text or "").partition("=")
    if has_values and not name_list(values):
        raise InputError(f"--event takes a column, or COL=VALUE, not '{text}'.")
    return (column.strip(), (column.strip(), name_list(values))) if has_values else (text, text)
