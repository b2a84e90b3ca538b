"""From the columns that the user named to a number or a survival time for each sample."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy import ndarray

from srdgene.errors import InputError
from srdgene.messages import Notes, listed, option
from srdgene.study.columns import MISSING, as_text, folded, is_numeric, levels_of, named_values
from srdgene.study.options import Options
from srdgene.study.responses.events import event_column_of, read_events
from srdgene.study.responses.numbers import Numbers, NumberScale
from srdgene.study.responses.response import Response
from srdgene.study.responses.survival import Survival, check_events

MIN_NUMBERS = 4
_SKEWED = 4.0  # the top tenth starts so many times as far from the median as the bottom tenth


class Read(NamedTuple):
    outcome: Response
    n_missing: int
    chosen: dict[str, Any]  # the options, as they were settled


def read_response(obs: pd.DataFrame, options: Options, usable: ndarray, notes: Notes) -> Read:
    """`options` spell the columns as `obs` does, and `usable` masks its rows."""
    if options.time is not None:
        return _survival(obs, options, usable, notes)
    column = obs[options.outcome]
    is_ordered = isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered
    if options.order or is_ordered:
        order = options.order or list(column.cat.remove_unused_categories().cat.categories)
        values, levels = places_in(column, order, notes)
    else:
        values, levels = numbers_in(column, f"Give their order with {option('order')}."), None
    rows, n_missing = _known(~np.isnan(values), usable, f"a '{column.name}'", notes)
    if len(rows) < MIN_NUMBERS:
        raise InputError(f"A trend needs {MIN_NUMBERS} samples with a '{column.name}'.")
    values = values[rows]
    logged = levels is None and _is_logged(values, options, notes)
    scale = NumberScale.of(values, logged=logged)
    outcome = Numbers.of(str(column.name), rows, values, scale=scale, levels=levels)
    return Read(
        outcome, n_missing, {"order": levels, "outcome_scale": "log" if logged else "linear"}
    )


def _survival(obs: pd.DataFrame, options: Options, usable: ndarray, notes: Notes) -> Read:
    name, (column, given) = options.time, options.event
    times = times_in(obs[name])
    events, values = read_events(obs[column], given, notes)
    is_known = ~np.isnan(times) & (events != MISSING)
    rows, n_missing = _known(is_known, usable, f"a '{name}' or a '{column}'", notes)
    check_events(events[rows] == 1, column)
    if np.ptp(times[rows]) == 0:
        raise InputError(f"'{name}' is the same in all samples, so it is no time to an event.")
    if (options.horizon or 0) > times[rows].max():
        raise InputError(
            f"{option('horizon')} lies past the longest '{name}', {times[rows].max():g}."
        )
    outcome = Survival.of(str(name), rows, times[rows], events[rows] == 1)
    return Read(outcome, n_missing, {"event": (column, values)})


def _known(is_known: ndarray, usable: ndarray, what: str, notes: Notes) -> tuple[ndarray, int]:
    if n_missing := int((~is_known).sum()):
        notes.warn(f"Samples without {what} were left out: {n_missing:,}.")
    return np.flatnonzero(is_known & usable), n_missing


def numbers_in(column: pd.Series, remedy: str) -> ndarray:
    """NaN where a value is missing. The `remedy` is for a column that holds text."""
    if is_numeric(column) or pd.api.types.is_bool_dtype(column):
        values = column.to_numpy(np.float64, na_value=np.nan)
    else:
        levels = levels_of(column)
        numbers = pd.to_numeric(pd.Series(levels.names, dtype=object), errors="coerce")
        if numbers.isna().any():
            texts = np.array(levels.names)[numbers.isna()]
            raise InputError(f"'{column.name}' holds text: {listed(texts, 5)}. {remedy}")
        values = np.append(numbers.to_numpy(np.float64), np.nan)[levels.codes]
    if np.isinf(values).any():
        raise InputError(
            f"'{column.name}' is infinite for {listed(column.index[np.isinf(values)])}."
        )
    return values


def times_in(column: pd.Series) -> ndarray:
    if pd.api.types.is_timedelta64_dtype(column):
        column = column / pd.Timedelta(days=1)
    times = numbers_in(column, "A time is a number, such as the days since the diagnosis.")
    if (times < 0).any():
        raise InputError(
            f"A time cannot be negative, and '{column.name}' is for "
            f"{listed(column.index[times < 0], 5)}. Mend those, or leave them empty."
        )
    return times


def places_in(column: pd.Series, order: Any, notes: Notes) -> tuple[ndarray, list[str]]:
    """Each sample's place in the `order`, or NaN; and the order as the column spells it."""
    levels, names = levels_of(column, keep=named_values(order)), list(map(as_text, order))
    if len(set(map(folded, names))) < max(len(names), 2):
        raise InputError(f"{option('order')} needs two or more levels, each once: {listed(names)}.")
    places = np.full(len(levels.names) + 1, np.nan)
    for place, name in enumerate(names):
        if (code := levels.find(name)) is not None:
            places[code], names[place] = place, levels.names[code]
    if others := [name for name in levels.names if name not in names]:
        for name in names:  # beside them, a level that no sample has is rather a slip
            levels.require(name, column.name)
        notes.warn(f"These values of '{column.name}' are not in the order: {listed(others)}.")
    return places[levels.codes], names


def _is_logged(values: ndarray, options: Options, notes: Notes) -> bool:
    can_log = values.min() >= 0 and values.max() > 0
    if options.outcome_scale != "auto":
        if options.outcome_scale == "log" and not can_log:
            raise InputError(f"'{options.outcome}' has negative values, which have no log.")
        return options.outcome_scale == "log"
    low, middle, high = np.quantile(values, [0.1, 0.5, 0.9])
    is_skewed = high - middle > _SKEWED * (middle - low) and len(np.unique(values)) > 2
    if can_log and is_skewed:
        decision = f"Genes were tested against the log of '{options.outcome}'."
        reason = "It is very skewed, and its few largest values would decide every trend."
        notes.decide("Outcome", decision, reason, option("outcome_scale", "linear"))
    return bool(can_log and is_skewed)


def refuse_censored_time(obs: pd.DataFrame, column: Any) -> None:
    if (event := event_column_of(obs, column)) is None:
        return
    raise InputError(
        f"'{column}' looks like a time of follow-up, which '{event}' says is censored for some "
        "samples. Taken as it stands, it would count them as early events. Please run one of "
        "these:\n"
        f"  {option('time', column)} {option('event', event)}  for survival\n"
        f"  add {option('event', 'none')}  if '{column}' is complete for every sample"
    )
