"""The levels of a column, such as cell types, that a contrast is repeated within."""

from dataclasses import replace

import numpy as np
import pandas as pd

from srdgene.errors import InputError
from srdgene.messages import Notes, option
from srdgene.study.columns import MISSING, levels_of, require_column
from srdgene.study.labels import MIN_TESTED
from srdgene.study.naming import natural_order
from srdgene.study.options import Options
from srdgene.study.setup import Setup

MAX_LEVELS = 500


def level_options(obs: pd.DataFrame, setup: Setup, notes: Notes) -> dict[str, Options]:
    """For each level, the options of a run on it alone, with the donors of the whole study."""
    options = setup.options
    column = require_column(obs, options.within, "levels to compare within")
    if column in (*options.outcome_columns, *options.adjusted_for):
        raise InputError(
            f"Column '{column}' is the outcome or a covariate, so it cannot be {option('within')} "
            f"too. Name the condition with {option('groupby')}."
        )
    levels = levels_of(obs[column].iloc[setup.outcome.rows])
    if not 1 <= len(levels.names) <= MAX_LEVELS:
        raise InputError(
            f"Column '{column}' has {len(levels.names):,} values, and {option('within')} takes "
            f"from 1 to {MAX_LEVELS}, such as cell types."
        )
    if n_missing := int((levels.codes == MISSING).sum()):
        notes.warn(f"Samples without a '{column}' are in none of its levels: {n_missing:,}.")
    label_of = "sample" if setup.design.units is not None else options.label_of
    outcome, found, lacking = setup.outcome, {}, {}
    for code in sorted(range(len(levels.names)), key=lambda c: natural_order(levels.names[c])):
        name, sizes = levels.names[code], outcome.among(levels.codes == code).sizes
        signs = np.array([contrast.signs(np.arange(len(sizes))) for contrast in outcome.contrasts])
        is_there = sizes >= MIN_TESTED
        if (((signs > 0) @ is_there) & ((signs < 0) @ is_there)).any():
            where = {**(options.where or {}), column: [name]}
            found[name] = replace(
                options, within=None, horizon=None, label_of=label_of, where=where
            )
        else:
            counts = (f"{n:,} '{own}'" for own, n in zip(outcome.names, sizes, strict=True))
            lacking[name] = f"'{name}' has {' and '.join(counts)}"
    if not found:
        raise InputError(
            f"No level of '{column}' holds samples of both sides, so there is nothing to compare "
            f"within one: {'; '.join(list(lacking.values())[:3])}."
        )
    for sentence in lacking.values():
        notes.warn(f"A level that one class lacks was not tested: {sentence}.")
    return found
