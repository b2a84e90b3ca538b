"""Which samples come from which study or platform."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy import ndarray

from srdgene.study.columns import MISSING, Levels, find_column, levels_of, require_column
from srdgene.values.layout import filled_with_means, sums_of_squares
from srdgene.values.prepare import sampled
from srdgene.values.scale import Scale
from srdgene.values.source import Source

FILE = "file"  # the column in which `read` says which file each sample came from
MAX_COHORTS, MIN_COHORT_SIZE = 50, 8
# Two sets of samples are on other scales where their typical values differ by half the SD of a
# sample's own values, or those SDs twofold; and by far more than samples do within a set.
_LEVEL_GAP, _SPREAD_RATIO, _WITHIN_SDS = 0.5, 2.0, 6.0


def column_of_scales(
    obs: pd.DataFrame, source: Source, rows: ndarray, columns: Sequence[Any]
) -> Any:
    """The one of `columns` with fewest values that parts `rows` into plainly different scales."""
    sizes = {name: obs[name].iloc[rows].value_counts() for name in columns}
    sizes = {name: n[n > 0] for name, n in sizes.items()}
    columns = [name for name, n in sizes.items() if 2 <= len(n) <= MAX_COHORTS]
    columns = [name for name in columns if sizes[name].min() >= MIN_COHORT_SIZE]
    columns = [name for name in columns if sizes[name].sum() == len(rows)]
    if not columns:
        return None
    rows = sampled(rows, source.X.shape[1])
    sample = source.read(rows)
    by_sample = filled_with_means(sample.T.tocsr() if hasattr(sample, "tocsr") else sample.T)
    levels = by_sample.sum(axis=0) / sample.shape[1]
    spreads = np.sqrt(np.maximum(sums_of_squares(by_sample) / sample.shape[1] - levels**2, 1e-12))
    summaries = np.column_stack([levels / np.median(spreads), np.log(spreads)])
    least, found = np.array([_LEVEL_GAP, np.log(_SPREAD_RATIO)]), {}
    for name in sorted(columns, key=lambda name: len(sizes[name])):
        codes = pd.factorize(obs[name].iloc[rows])[0]
        sets = [codes == code for code in range(codes.max() + 1)]
        centres = np.array([np.median(summaries[own], axis=0) for own in sets])
        within = np.quantile(np.abs(summaries - centres[codes]), 0.9, axis=0) / 1.645
        if (np.ptp(centres, axis=0) > np.maximum(least, _WITHIN_SDS * within)).any():
            unlogged = [Scale.of(sample[own]).unlogged for own in sets]
            if not all(unlogged):  # normalising takes care of depth and brightness
                found[name] = within[1]
    return min(found, key=lambda name: round(np.log2(found[name] + 1e-3)), default=None)


def cohorts_to_predict(
    obs: pd.DataFrame, cohort: Any, trained: str | None, adjusted: Sequence[Any]
) -> dict[str, ndarray]:
    """The rows of each cohort of new data, under the words that a message starts with."""
    rows, column = np.arange(len(obs)), None
    if cohort not in ("auto", "none", None):
        column = require_column(obs, cohort, "cohort")
    elif cohort == "auto":
        column = None if trained is None else find_column(obs, trained)
        if column is None and FILE in obs and FILE not in adjusted:
            sizes = levels_of(obs[FILE]).sizes
            column = FILE if len(sizes) > 1 and sizes.min() >= MIN_COHORT_SIZE else None
    if column is None:
        return {"The samples": rows}
    levels: Levels = levels_of(obs[column])
    names = {code: f"of '{name}'" for code, name in enumerate(levels.names)}
    names[MISSING] = f"without a '{column}'"
    return {f"The samples {names[c]}": rows[levels.codes == c] for c in np.unique(levels.codes)}
