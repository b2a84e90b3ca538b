"""Which values of a column say that the event happened, as people write them."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy import ndarray

from srdgene.errors import InputError
from srdgene.messages import Notes, listed, option
from srdgene.study.columns import (
    MISSING,
    Levels,
    folded,
    is_list,
    is_numeric,
    levels_of,
    named_values,
)

_EVENT = (
    r"dead|deceased|died|death|dod|doc|expired|event|fail(ed|ure)|relapsed?|recurr(ed|ence)"
    r"|progress(ed|ion)|metastas[ie]s"
)
_CENSORED = r"alive|living|surviv(ed|or|ing)|censor(ed)?|ned|awd|remission|lost.*"
_DENIED = rf"(no|not|non|without) ?({_EVENT}).*|(disease|{_EVENT}) ?free"
_FLAGS = {True: r"1|true|t|yes|y", False: r"0|false|f|no|n"}
# In a column that is named so, a 1 may as well mark those who had no event.
_NAMED_FOR_NO_EVENT = r"cens|alive|living|survived|survivor"
_TIME_WORDS = r"t|\w*times?|days?|weeks?|months?|mos?|years?|yrs?"
_FOLLOW_UP_WORDS = r"surv\w*|os|[dpr]fs|dss|d?mfs|efs|[pd]fi|ttp|fu|follow\w*"
_MOST_TIME_POINTS = 8  # that an experiment plans
_EVENT_WORDS = rf"e|events?|\w*status|fustat|cens\w*|{_EVENT}|{_FOLLOW_UP_WORDS}"


def _words(text: object) -> str:
    apart = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(text))
    return " ".join(re.findall(r"[^\W_]+", apart.casefold()))


def _says_event(value: str) -> bool | None:
    """What the words say, as in cBioPortal's 1:DECEASED; None for a mere code."""
    text = _words(re.sub(r"^\d+\s*:", "", value))
    if re.fullmatch(_DENIED, text) or re.match(rf"({_CENSORED})\b", text):
        return False
    return True if re.match(rf"({_EVENT})\b", text) else None


def _flag(value: str) -> bool | None:
    code = folded(value).partition(":")[0].strip()
    return next((flag for flag, form in _FLAGS.items() if re.fullmatch(form, code)), None)


def _meanings(name: object, levels: Levels) -> list[bool | None]:
    said = [_says_event(value) for value in levels.names]
    if None not in said or re.search(_NAMED_FOR_NO_EVENT, _words(name)):
        return said
    pairs = zip(said, levels.names, strict=True)
    flags = [_flag(value) if meaning is None else meaning for meaning, value in pairs]
    # Beside a 2, a 1 is R's mark of a censored time, or one of several kinds of event.
    return said if None in flags else flags


def read_events(column: pd.Series, given: Any, notes: Notes) -> tuple[ndarray, list[str]]:
    """1, 0 or `MISSING` for each sample, and the values that count as the event.

    `given` is the value, or the values, that the user named; or None.
    """
    levels = levels_of(column, keep=named_values(given))
    if given is not None:
        named = {levels.require(v, column.name) for v in (given if is_list(given) else [given])}
        meanings: list[bool | None] = [code in named for code in range(len(levels.names))]
    elif None in (meanings := _meanings(column.name, levels)):
        example = option("event", (column.name, max(levels.names)))
        raise InputError(
            f"It is not plain which of {listed(sorted(levels.names))} in '{column.name}' means "
            f"that the event happened. Name that value, as in {example}."
        )
    pairs = list(zip(levels.names, meanings, strict=True))
    events, others = (
        [name for name, is_event in pairs if is_event is side] for side in (True, False)
    )
    if given is None and events and others:
        decision = f"In '{column.name}', {listed(events)} is the event."
        reason = f"That is its usual meaning; with {listed(others)}, the time is censored."
        notes.decide("Event", decision, reason, option("event", (column.name, others[0])))
    return np.array([*meanings, MISSING], np.int64)[levels.codes], events


def event_column_of(obs: pd.DataFrame, name: Any) -> Any:
    """If the column `name` looks like a time of follow-up, the one that says how it ended."""
    words = _words(name).split()

    def has(pattern: str, words: list[str]) -> bool:
        return any(re.fullmatch(pattern, word) for word in words)

    if not is_numeric(obs[name]) or has("age|pseudotime", words):
        return None
    is_follow_up = has(_FOLLOW_UP_WORDS, words) and obs[name].nunique() > 2
    if not (is_follow_up or (has(_TIME_WORDS, words) and obs[name].nunique() > _MOST_TIME_POINTS)):
        return None
    found = []
    for other, column in obs.items():
        if other == name or not 2 <= column.astype(str).nunique() <= 6:
            continue
        levels, its_words = levels_of(column), _words(other).split()
        is_flag = len(levels.names) == 2 and all(
            _flag(v) is not None or v == "2" for v in levels.names
        )
        says_so = {*map(_says_event, levels.names)} == {True, False}
        if says_so or (is_flag and (has(_EVENT_WORDS, its_words[:1]) or has(_EVENT, its_words))):
            found.append((len({*words} & {*its_words}), other))
    return max(found, key=lambda pair: pair[0])[1] if found else None
