"""Columns of the sample table, as people type them."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy import ndarray

from srdgene.errors import InputError
from srdgene.messages import Notes, listed
from srdgene.missing import missing_marks

MISSING = -1
_SYSTEMATIC = 5  # samples; a rarer spelling is a slip


def find_column(table: pd.DataFrame, name: str) -> Any:
    """The column called `name`, or the only one that is but for case and spaces; else None."""
    alike = [c for c in table.columns if c == name] or [
        c for c in table.columns if folded(c) == folded(name)
    ]
    return alike[0] if len(alike) == 1 else None


def require_column(table: pd.DataFrame, name: str, role: str) -> Any:
    column = find_column(table, name)
    if column is None:
        names = ", ".join(f"'{c}'" for c in table.columns[:40]) or "none"
        raise InputError(f"There is no sample column '{name}' for the {role}. Columns: {names}.")
    return column


def named_like(name: object, pattern: str) -> bool:
    """Whether a column's name, as lower-case letters and digits alone, is the pattern."""
    return bool(re.fullmatch(pattern, re.sub(r"[^a-z0-9]", "", str(name).casefold())))


def folded(value: object) -> str:
    return " ".join(as_text(value).casefold().split())


def as_text(value: object) -> str:
    """1.0 is "1": a column of whole numbers turns to floats as soon as one is missing."""
    whole = isinstance(value, float | np.floating) and float(value).is_integer()
    return f"{value:.0f}" if whole else str(value).strip()


@dataclass(frozen=True)
class Levels:
    """A column as codes into `names`, numbered by first appearance; `MISSING` for no value."""

    codes: ndarray
    names: list[str]
    merged: dict[str, list[str]]  # name: the spellings that it stands for

    @property
    def sizes(self) -> ndarray:
        return np.bincount(self.codes[self.codes != MISSING], minlength=len(self.names))

    def find(self, value: object) -> int | None:
        """The level that a user means by `value`."""
        if as_text(value) in self.names:
            return self.names.index(as_text(value))
        return next((at for at, n in enumerate(self.names) if folded(n) == folded(value)), None)

    def codes_in(self, known: list[str]) -> ndarray:
        """Each sample's place among the `known` names, or `MISSING`."""
        places = map(Levels(np.empty(0), known, {}).find, self.names)
        return np.array([MISSING if at is None else at for at in [*places, None]])[self.codes]

    def require(self, value: object, what: object) -> int:
        code = self.find(value)
        if code is None:
            raise InputError(f"There is no {what} '{value}'. There are: {listed(self.names, 50)}.")
        return code


def levels_of(column: pd.Series, *, ids: bool = False, keep: Collection[str] = ()) -> Levels:
    """Values that differ only in case or spaces are one level, under the commonest spelling.

    Case is kept where it carries meaning; in a column of `ids` that is more often. The usual marks
    of a missing value are missing, but for the words to `keep`, which are folded.
    """
    codes, found = pd.factorize(column)
    values = list(found)
    counts = np.bincount(codes[codes >= 0], minlength=len(values))
    texts = [" ".join(as_text(value).split()) for value in values]
    marks = set() if is_numeric(column) else missing_marks(texts)
    by_word: dict[str, Counter[str]] = {}
    for text, count in zip(texts, counts, strict=True):
        if text not in marks or text.casefold() in keep:
            by_word.setdefault(text.casefold(), Counter())[text] += int(count)
    alone = [spellings.total() for spellings in by_word.values() if len(spellings) == 1]
    usual = max(0.75 * np.median(alone or [0]), 2) if ids else np.inf
    apart = {
        word
        for word, spellings in by_word.items()
        if len(spellings) > 1
        and (len(by_word) == 1 or min(spellings.values()) >= usual or _case_matters(spellings))
    }
    members: dict[str, list[int]] = {}
    for at, text in enumerate(texts):
        if (word := text.casefold()) in by_word:
            members.setdefault(text if word in apart else word, []).append(at)
    recode = np.full(len(values) + 1, MISSING)
    names, merged = [], {}
    for code, places in enumerate(members.values()):
        recode[places] = code
        names.append(as_text(values[max(places, key=lambda at: counts[at])]))
        if len(places) > 1:
            merged[names[-1]] = [str(values[at]) for at in places]
    return Levels(recode[codes], names, merged)


def _case_matters(spellings: Counter[str]) -> bool:
    """As in alleles (Aa, aaBb), in letters as codes, and in case that no slip explains (mM)."""
    word = next(iter(spellings)).casefold()
    if re.fullmatch(r"(([a-z])[/|]?\2[ ;,_/]?)+", word):
        return True
    if min(spellings.values()) < _SYSTEMATIC:
        return False
    if len(word) == 1:
        return word not in "mfynt"  # male, female, yes, no, tumour
    return any(re.search(r"\b[a-z]{1,2}[A-Z]\b", text) for text in spellings)


def named_values(*given: Any) -> set[str]:
    """The folded texts in options that hold values, or lists of them at any depth."""
    words: set[str] = set()
    for value in given:
        words |= named_values(*value) if is_list(value) else {folded(value)}
    return words


def is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def rows_where(
    obs: pd.DataFrame, where: Mapping[str, Any] | None, notes: Notes
) -> tuple[dict[str, list[str]] | None, ndarray]:
    """The conditions as the table spells them, and a mask of the samples that meet them all."""
    wanted, spelled = np.ones(len(obs), bool), {}
    if where is not None and not isinstance(where, Mapping):
        raise InputError("where must map columns to values, such as {'site': ['A', 'B']}.")
    for name, values in (where or {}).items():
        column = require_column(obs, name, "choice of samples")
        levels = levels_of(obs[column], keep=named_values(values))
        codes = [levels.require(v, column) for v in (values if is_list(values) else [values])]
        spelled[str(column)] = [levels.names[code] for code in codes]
        wanted &= np.isin(levels.codes, codes)
    if not spelled:
        return None, wanted
    conditions = " and ".join(f"whose '{name}' is {listed(v)}" for name, v in spelled.items())
    if not wanted.any():
        raise InputError(f"There is no sample {conditions}.")
    notes.note(f"Only the {wanted.sum():,} samples {conditions} were used.")
    return spelled, wanted


def recorded_clusterings(adata: AnnData) -> list[str]:
    """The columns that scanpy's record in `uns` shows to be clusters."""
    settings = {n: r.get("params") for n, r in adata.uns.items() if isinstance(r, Mapping)}
    has_resolution = (
        n for n, s in settings.items() if isinstance(s, Mapping) and "resolution" in s
    )
    return [name for name in has_resolution if name in adata.obs]


def is_numeric(column: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column)


def crossed(*codes: ndarray) -> ndarray:
    """One code for each combination of several, numbered by first appearance."""
    combined = np.zeros(len(codes[0]), np.int64)
    for code in codes:
        combined = pd.factorize(combined * (code.max() + 2) + code + 1)[0]
    return combined


def is_constant_within(codes: ndarray, sets: ndarray) -> bool:
    return bool(crossed(sets, codes).max() == crossed(sets).max())
