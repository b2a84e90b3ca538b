"""Which column holds the classes, which samples have a usable one, and what to contrast."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy import ndarray

from srdgene.errors import InputError
from srdgene.messages import Notes, option
from srdgene.study.columns import (
    MISSING,
    Levels,
    as_text,
    find_column,
    is_list,
    is_numeric,
    levels_of,
    named_like,
    named_values,
)
from srdgene.study.evidence.grouping import DONOR_NAMES, SAMPLE_NAMES
from srdgene.study.naming import case_first, natural_order
from srdgene.study.outcome import REST, Classes, Contrast

MIN_TESTED, MIN_MODELLED = 2, 5  # samples of a class
MAX_CLASSES = 1000


def _is_class_column(column: pd.Series) -> bool:
    """False for a measurement or an id. Classes that are too small are refused later, by name."""
    n_distinct = column.nunique()
    if not 2 <= n_distinct <= 3 * MAX_CLASSES:  # before spellings are merged
        return False
    if is_numeric(column) and n_distinct > 10:
        values = np.sort(column.dropna().unique().astype(np.float64))
        numbered = values[0] in (0, 1) and (np.diff(values) == 1).all()  # such as clusters
        if not numbered and (n_distinct > 20 or (values % 1).any()):
            return False
    sizes = levels_of(column).sizes
    return 2 <= len(sizes) <= MAX_CLASSES and _are_mostly(sizes, MIN_TESTED)


def _are_mostly(sizes: ndarray, least: int) -> bool:
    """Whether half of the samples are in classes of this size or more."""
    return bool(sizes[sizes >= least].sum() * 2 >= sizes.sum())


def _has_large_classes(column: pd.Series) -> bool:
    sizes = levels_of(column).sizes
    return len(sizes) <= 4 or _are_mostly(sizes, MIN_MODELLED)


def usable_columns(obs: pd.DataFrame) -> list[Any]:
    """Beside a column of large classes, one of many small sets holds litters or pairs."""
    usable = [name for name, column in obs.items() if _is_class_column(column)]
    return [name for name in usable if _has_large_classes(obs[name])] or usable


def _list_columns(obs: pd.DataFrame) -> str:
    lines = []
    for name in usable_columns(obs):
        levels = levels_of(obs[name])
        shown = [f"{n} ({size})" for n, size in zip(levels.names, levels.sizes, strict=True)]
        more = f" and {len(shown) - 8} more" if len(shown) > 8 else ""
        lines.append(f"  {name}: {', '.join(shown[:8])}{more}")
    if not lines:
        return (
            f"No sample column holds classes; give a sample sheet that does ({option('samples')})."
        )
    return f"Name one of these columns with {option('groupby')}:\n" + "\n".join(lines)


def class_column(obs: pd.DataFrame, groupby: str | None, notes: Notes) -> Any:
    if groupby is not None:
        column = find_column(obs, groupby)
        if column is None:
            raise InputError(f"There is no sample column '{groupby}'. {_list_columns(obs)}")
        if not _is_class_column(obs[column]):
            raise InputError(
                f"Column '{column}' does not hold classes: it has {obs[column].nunique():,} "
                f"distinct values in {len(obs):,} samples. A number goes with "
                f"{option('outcome')}, and a survival time with {option('time')} and "
                f"{option('event')}. {_list_columns(obs)}"
            )
        return column
    if (label := find_column(obs, "label")) is not None:
        candidates = [class_column(obs, label, notes)]
    else:
        ids = f"{DONOR_NAMES}|{SAMPLE_NAMES}|srdgene.+"  # the last from `tl.add_to_obs`
        candidates = [name for name in usable_columns(obs) if not named_like(name, ids)]
    if len(candidates) != 1:
        raise InputError(f"It is not plain which column holds the classes. {_list_columns(obs)}")
    reason = "It has that name." if label is not None else "No other column could hold them."
    decision = f"The classes were taken from column '{candidates[0]}'."
    notes.decide("Classes", decision, reason, option("groupby"))
    return candidates[0]


def choose_classes(
    column: pd.Series,
    groups: Any,
    reference: Any,
    *,
    usable: ndarray,
    left_out: Collection[str] = (),
    notes: Notes,
) -> tuple[Classes, dict[str, Any]]:
    """The classes and contrasts, and how many samples were left out for each reason.

    `usable` marks samples, and `left_out` names classes that lack replicates for another reason.
    """
    levels = levels_of(column, keep=named_values(groups, reference))
    for name, spellings in levels.merged.items():
        notes.note(f"The labels {', '.join(map(repr, spellings))} were read as one: '{name}'.")
    dropped: dict[str, Any] = {"unlabelled_samples": int((levels.codes == MISSING).sum())}
    if dropped["unlabelled_samples"]:
        notes.warn(f"Samples without a label were left out: {dropped['unlabelled_samples']:,}.")
    against_rest = means_rest(reference, levels.names)
    everything = isinstance(groups, str) and groups == "all"
    named = [] if everything else groups if is_list(groups) else [groups]
    sides = [_members(levels, name) for name in (named if against_rest else [*named, reference])]
    levels, of_sides, pools = _pooled(levels, sides)
    codes = np.where(usable, levels.codes, MISSING)
    sizes = np.bincount(codes[codes != MISSING], minlength=len(levels.names))

    negative = REST if against_rest else of_sides.pop()
    if everything:
        of_sides = sorted(range(len(sizes)), key=lambda code: natural_order(levels.names[code]))
    positives = [code for code in dict.fromkeys(of_sides) if code != negative]
    if not positives:
        raise InputError("The groups must name a class other than the reference.")

    wanted = np.arange(len(sizes)) if against_rest else np.array([*positives, negative])
    fit = (sizes >= MIN_TESTED) & ~np.isin(levels.names, list(left_out))
    kept, skipped = wanted[fit[wanted]], wanted[~fit[wanted]]
    positives = [code for code in positives if fit[code]]
    described = ", ".join(
        f"'{levels.names[c]}' ({f'n = {sizes[c]}' if sizes[c] < MIN_TESTED else 'one donor'})"
        for c in skipped
    )
    if len(kept) < 2 or not positives or negative in skipped:
        raise InputError(
            f"Too few samples in {described}: a class needs {MIN_TESTED}, or nothing shows how "
            "much its samples vary."
        )
    dropped["skipped_classes"] = [levels.names[code] for code in skipped]
    if len(skipped):
        notes.warn(f"Classes without replicates were left out: {described}.")
    dropped["samples_of_other_classes"] = int(sizes.sum() - sizes[wanted].sum())
    if dropped["samples_of_other_classes"]:
        notes.warn(f"Samples of other classes were left out: {sizes.sum() - sizes[wanted].sum()}.")

    if len(kept) == 2 and against_rest:
        if everything:
            positives = case_first(positives, levels.names)
            _tell_direction(levels.names[positives[0]], levels.names[positives[-1]], notes)
        positives, negative = positives[:1], int(kept[kept != positives[0]][0])
    rows = np.flatnonzero(codes != MISSING)
    contrasts = tuple(Contrast(code, negative) for code in positives)
    classes = Classes(rows, codes[rows], levels.names, contrasts, pools)
    return classes.only(np.isin(np.arange(len(sizes)), kept)), dropped


def _tell_direction(case: str, control: str, notes: Notes) -> None:
    decision = f"Up means higher in '{case}' than in '{control}'."
    reason = "The control is the class that is more named like one, or else that sorts first."
    notes.decide("Direction", decision, reason, option("reference", case))


def means_rest(reference: Any, names: list[str]) -> bool:
    """A class that is really called "rest" comes first."""
    is_rest = isinstance(reference, str) and reference == "rest"
    return reference is None or (is_rest and "rest" not in names)


def _members(levels: Levels, name: Any) -> list[int]:
    """The classes that one side names: one, a list, or A+B. A class called A+B comes first."""
    if is_list(name):
        members = sorted({code for part in name for code in _members(levels, part)})
    else:
        members = _summands(levels, as_text(name))
    if not members:
        raise InputError(f"There is no class '{name}'. Classes: {', '.join(levels.names[:50])}.")
    return members


def _summands(levels: Levels, text: str) -> list[int]:
    """Names may hold a plus themselves, as in CD4+ T+CD8+ T. The longest is tried first."""
    if (code := levels.find(text)) is not None:
        return [code]
    for at in reversed(range(len(text))):
        first = levels.find(text[:at]) if text[at] == "+" else None
        if first is not None and (others := _summands(levels, text[at + 1 :])):
            return sorted({first, *others})
    return []


def _pooled(
    levels: Levels, sides: list[list[int]]
) -> tuple[Levels, list[int], dict[str, list[str]]]:
    """The levels once each side is one class, each side's code, and the pools by name."""
    target, names, pools = np.arange(len(levels.names)), list(levels.names), {}
    for side in sides:
        if shared := [c for other in sides if other != side for c in other if c in side]:
            raise InputError(f"Class '{levels.names[shared[0]]}' cannot be in two of the groups.")
        if len(side) > 1:
            members = sorted((levels.names[code] for code in side), key=natural_order)
            name = "+".join(members)
            name = f"{name} (pooled)" if name in levels.names else name
            target[side], names[side[0]], pools[name] = side[0], name, members
    left, recode = np.unique(target, return_inverse=True)
    codes = np.append(recode, MISSING)[levels.codes]
    pooled = replace(levels, codes=codes, names=[names[code] for code in left])
    return pooled, [int(recode[side[0]]) for side in sides], pools
