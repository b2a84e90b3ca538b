"""Which samples come from which study or platform."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy import ndarray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from srdgene.errors import InputError
from srdgene.matrix import Matrix
from srdgene.messages import Notes, listed, option
from srdgene.study.columns import (
    MISSING,
    Levels,
    crossed,
    find_column,
    is_constant_within,
    levels_of,
    require_column,
)
from srdgene.study.options import Options
from srdgene.study.outcome import Classes
from srdgene.values.cohorts import Cohort
from srdgene.values.layout import densified, filled_with_means, stored_values, sums_of_squares
from srdgene.values.prepare import sampled
from srdgene.values.scale import Scale, choose_transform
from srdgene.values.source import Source

FILE = "file"  # the column in which `read` says which file each sample came from
MAX_COHORTS, MIN_COHORT_SIZE = 50, 5
# Sets of samples are on different scales where their typical values differ by half the SD of a
# sample's own values, or those SDs twofold; and by far more than samples do within a set.
_LEAST_GAPS, _WITHIN_SDS = np.array([0.5, np.log(2.0)]), 6.0
_GENE_GAP = 1.0  # or, for files, where the typical gene differs by so many of its SDs


def find_cohorts(
    obs: pd.DataFrame, source: Source, classes: Classes, options: Options, notes: Notes
) -> tuple[Any, Levels | None]:
    """The cohort column, and its levels among the samples in use."""
    if options.cohort in (None, "none"):
        return None, None
    obs = obs if len(obs) == len(classes.rows) else obs.iloc[classes.rows]
    if options.cohort == "auto":
        taken = {
            *options.outcome_columns,
            options.donor,
            options.interaction,
            *options.adjusted_for,
        }
        column = _column_of_scales(obs, source, classes, [c for c in obs if c not in taken])
        if column is None:
            return None, None
        why = f"The values are on plainly different scales for each '{column}'"
    else:
        column = require_column(obs, options.cohort, "cohort")
        why = f"Each '{column}' is taken to have a scale of its own"
    levels = levels_of(obs[column])
    if len(levels.names) == 1 and MISSING not in levels.codes:
        notes.note(f"All samples have one '{column}', so there are no cohorts to align.")
        return None, None
    _check(column, levels, classes, why, options)
    if options.cohort == "auto":
        decision = f"The samples of each '{column}' were taken as cohorts, and aligned."
        notes.decide("Cohorts", decision, f"{why}.", option("cohort", None))
    return column, levels


def _check(column: Any, levels: Levels, classes: Classes, why: str, options: Options) -> None:
    if n_unknown := int((levels.codes == MISSING).sum()):
        raise InputError(f"Every sample needs a cohort, and {n_unknown:,} have no '{column}'.")
    small = [
        name for name, n in zip(levels.names, levels.sizes, strict=True) if n < MIN_COHORT_SIZE
    ]
    if small or len(levels.names) > MAX_COHORTS:
        raise InputError(
            f"There may be {MAX_COHORTS} cohorts, of at least {MIN_COHORT_SIZE} samples each. "
            f"'{column}' has {len(levels.names):,}; too small are: {listed(small) or 'none'}. For "
            f"batches of one study, use {option('covariates')}."
        )
    if column in options.adjusted_for:
        raise InputError(f"Column '{column}' cannot be both the cohort and a covariate.")
    # Classes can be compared only through cohorts that hold several of them.
    has = pd.crosstab(levels.codes, classes.codes).to_numpy() > 0
    n_sets = connected_components(has.T @ has, directed=False)[0]
    if n_sets > 1:
        raise InputError(
            f"{why}, and some classes share no '{column}' with the others. No method can say "
            "whether a gene follows the class or the scale. If the values are comparable as they "
            f"are, say so with {option('cohort', None)}."
        )


def _column_of_scales(
    obs: pd.DataFrame, source: Source, classes: Classes, columns: Sequence[Any]
) -> Any:
    """The column that best parts the samples into plainly different scales, if any does."""
    rows = sampled(classes.rows, source.X.shape[1])
    places, partings = np.searchsorted(classes.rows, rows), {}
    for name in columns:
        codes = pd.factorize(obs[name].iloc[places])[0]
        if not codes.min() == 0 < codes.max() < MAX_COHORTS or np.bincount(codes).min() < 3:
            continue
        # A column within the classes may owe its differences to them; a file hardly does.
        if name == FILE or not is_constant_within(classes.codes[places], codes):
            partings[name] = codes
    if not partings:
        return None
    sample = source.read(rows)
    summaries, found = _level_and_spread(sample), {}
    for name, codes in partings.items():
        if _scales_differ(sample, summaries, codes, classes.codes[places], are_files=name == FILE):
            sets = pd.DataFrame(summaries).groupby(codes)
            unexplained = (summaries - sets.transform("mean").to_numpy()).var()
            # By the Bayesian information criterion: neither a part of the cohorts nor their plates.
            found[name] = len(codes) * np.log(unexplained + 1e-9) + np.log(len(codes)) * 2 * len(
                sets
            )
    large = (name for name in found if levels_of(obs[name]).sizes.min() >= MIN_COHORT_SIZE)
    return min(large, key=lambda name: (found[name], name != FILE), default=None)


def _level_and_spread(sample: Matrix) -> ndarray:
    """For each sample, its mean in SDs of a usual sample's values, and the log of its own SD."""
    by_sample = filled_with_means(sample.T.tocsr() if sparse.issparse(sample) else sample.T)
    levels = by_sample.sum(axis=0) / sample.shape[1]
    spreads = np.sqrt(np.maximum(sums_of_squares(by_sample) / sample.shape[1] - levels**2, 1e-12))
    return np.column_stack([levels / np.median(spreads), np.log(spreads)])


def _scales_differ(
    sample: Matrix, summaries: ndarray, codes: ndarray, classes: ndarray, *, are_files: bool
) -> bool:
    sets = [codes == code for code in range(codes.max() + 1)]
    centres = np.array([np.median(summaries[own], axis=0) for own in sets])
    within = np.quantile(np.abs(summaries - centres[codes]), 0.75, axis=0) / 1.15
    apart = (np.ptp(centres, axis=0) > np.maximum(_LEAST_GAPS, _WITHIN_SDS * within)).any()
    # Of unlogged values, normalising takes care of depth and brightness.
    if apart and not all(Scale.of(sample[own]).unlogged for own in sets):
        return True
    if not are_files or is_constant_within(classes, codes):
        return False
    values = choose_transform("auto", sample)(sample) if stored_values(sample).size else sample
    some = pd.DataFrame(densified(values[:, :: values.shape[1] // 1000 + 1]))
    cells = some.groupby(crossed(codes, classes))
    means = cells.transform("mean")
    noise = (some - means).std()
    gaps = (means - means.groupby(classes).transform("mean")).std() * 2
    chance = 4 * np.sqrt(len(cells) / len(codes))
    return bool((gaps / noise)[noise > 0].median() > _GENE_GAP + chance / 2)


def cohort_codes(
    obs: pd.DataFrame, column: str | None, cohorts: Sequence[Cohort], rows: ndarray
) -> ndarray | None:
    """The place among a model's `cohorts` of some rows of the data that it was trained on."""
    if column is None:
        return None
    levels = levels_of(obs[require_column(obs, column, "cohort")].iloc[rows])
    places = pd.Index([cohort.name for cohort in cohorts]).get_indexer(levels.names)
    if (places < 0).any() or MISSING in levels.codes:
        raise InputError(f"Column '{column}' has changed since select ran.")
    return places[levels.codes]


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
            column = FILE if len(levels_of(obs[FILE]).names) <= MAX_COHORTS else None
    if column is None:
        return {"The samples": rows}
    levels = levels_of(obs[column])
    names = {code: f"of '{name}'" for code, name in enumerate(levels.names)}
    names[MISSING] = f"without a '{column}'"
    return {f"The samples {names[c]}": rows[levels.codes == c] for c in np.unique(levels.codes)}
