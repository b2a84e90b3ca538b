"""Batch, age or sex as numbers to regress out, and as strata for the permutations."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy import ndarray

from srdgene.errors import InputError
from srdgene.messages import listed, option
from srdgene.study.columns import MISSING, Levels, is_numeric, levels_of, named_like

MAX_LEVELS = 500
_BATCH_NAMES = r"(.*batch|plate|lane|flowcell|chip|site|centre|center|pool|run)(id|no|number)?"
_PER_STRATUM = 10  # samples; a numeric covariate is cut into at most five strata


@dataclass(frozen=True)
class Covariate:
    name: str
    levels: list[str] | None  # None for a number

    @classmethod
    def of(cls, column: pd.Series) -> "Covariate":
        """Numbers are a measurement, unless whole and few, or repeated under a batch's name."""
        if is_numeric(column):
            values = column.dropna().unique().astype(np.float64)
            words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", str(column.name))
            is_batch = any(named_like(word, _BATCH_NAMES) for word in words)
            most = len(column) / 2 if is_batch else min(12, len(column) / 4)
            if (values % 1).any() or len(values) > most:
                return cls(str(column.name), None)
        levels = _levels(column).names
        if len(levels) > min(MAX_LEVELS, len(column) / 2):
            raise InputError(
                f"Covariate '{column.name}' has {len(levels):,} different values that are not all "
                "numbers, too many to adjust for. If it is a measurement, mend the entries that "
                f"are text; if it is the patient, use {option('donor')}."
            )
        return cls(str(column.name), levels)

    @property
    def width(self) -> int:
        return 1 if self.levels is None else len(self.levels)

    def encode(self, column: pd.Series) -> ndarray:
        """Samples x `width`: the number, or an indicator for each level. NaN if there is none."""
        if self.levels is None:
            values = pd.to_numeric(column, errors="coerce").to_numpy(np.float64, na_value=np.nan)
            return np.where(np.isfinite(values), values, np.nan)[:, None]
        return np.vstack([np.eye(self.width), np.full(self.width, np.nan)])[self.codes(column)]

    def codes(self, column: pd.Series) -> ndarray:
        """Each sample's level, or `MISSING`; for a number, its band of quantiles."""
        if self.levels is None:
            ranks = column.rank(method="min").to_numpy(np.int64) - 1
            return ranks * int(np.clip(len(column) // _PER_STRATUM, 2, 5)) // len(column)
        return _levels(column).codes_in(self.levels)

    @property
    def in_words(self) -> str:
        """What a new sample must have."""
        if self.levels is None:
            return f"a number in '{self.name}'"
        return f"one of {listed(self.levels, 20)} in '{self.name}'"


def _levels(column: pd.Series) -> Levels:
    """Samples whose batch or sex is "unknown" can be adjusted as a level, and need not be lost."""
    return levels_of(column, ids=True, keep={"unknown"})


def has_value(column: pd.Series) -> ndarray:
    if is_numeric(column):
        return np.isfinite(column.to_numpy(np.float64, na_value=np.nan))
    return _levels(column).codes != MISSING


def encode_all(covariates: Sequence[Covariate], columns: Sequence[pd.Series]) -> ndarray | None:
    parts = [c.encode(column) for c, column in zip(covariates, columns, strict=True)]
    return np.hstack(parts) if parts else None


def fixes_label(covariates: Sequence[Covariate], encoded: ndarray, signs: ndarray) -> bool:
    """Whether the covariates alone tell the two sides apart, leaving the genes nothing to say."""
    encoded, signs = encoded[signs != 0], signs[signs != 0]
    starts = np.cumsum([0, *(c.width for c in covariates)])
    for covariate, start in zip(covariates, starts, strict=False):
        up, down = encoded[signs > 0, start], encoded[signs < 0, start]
        if covariate.levels is None and (up.min() > down.max() or up.max() < down.min()):
            return True
    return is_explained(encoded, signs)


def is_explained(encoded: ndarray, outcome: ndarray) -> bool:
    centred, target = encoded - encoded.mean(axis=0), outcome - outcome.mean()
    left = target - centred @ np.linalg.lstsq(centred, target)[0]
    return bool(left @ left < 1e-6 * (target @ target))
