"""Each cohort's error under a model of the others."""

from typing import Any

import numpy as np
import pandas as pd
from numpy import ndarray

from srdgene.messages import Notes, listed
from srdgene.prediction.classify import Classified
from srdgene.prediction.intervals import normal_interval
from srdgene.prediction.validation import figures
from srdgene.running.runner import Runner
from srdgene.selection.cohorts import hold_out_cohorts
from srdgene.study.responses.response import Response
from srdgene.study.setup import Setup
from srdgene.values.cohorts import AlignedSource

_FIGURES = ("balanced_error", "error", "auc", "unassigned")


def cohort_errors(setup: Setup, runner: Runner, notes: Notes) -> dict[str, Any]:
    """Nothing, for a run without cohorts."""
    source = setup.values.source
    if not isinstance(source, AlignedSource):
        return {}
    held_out, names = hold_out_cohorts(setup, runner), [cohort.name for cohort in source.cohorts]
    if skipped := [name for code, name in enumerate(names) if code not in held_out]:
        notes.warn(
            f"The other cohorts cannot train a model for {listed(skipped)}: it has no error."
        )
    cohorts = source.codes[setup.study.outcome.rows]
    if isinstance(setup.study.outcome, Response):
        return {"cohorts": _fits(setup, setup.study.outcome, cohorts, held_out)}
    if withheld := [names[code] for code, found in held_out.items() if found.withheld.any()]:
        notes.warn(
            f"A model of the other cohorts cannot tell how common each class is in "
            f"{listed(withheld)}, and withholds the classes: there is only an AUC."
        )
    return {"cohorts": _errors(setup, cohorts, held_out)}


def _fits(
    setup: Setup, outcome: Response, cohorts: ndarray, held_out: dict[int, Classified]
) -> pd.DataFrame:
    rows = {}
    for code, found in held_out.items():
        own, donors = (
            outcome.among(cohorts == code),
            setup.study.design.among(cohorts == code).donors,
        )
        if np.ptp(own.values):
            rows[code] = normal_interval(own.figure(found.by_class[:, 0]), donors)
    columns = [f"{outcome.metric}{end}" for end in ("", "_low", "_high")]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns).astype(float)


def _errors(setup: Setup, cohorts: ndarray, held_out: dict[int, Classified]) -> pd.DataFrame:
    study, rows = setup.study, {}
    for code, found in held_out.items():
        own = cohorts == code
        donors = None if study.design.donors is None else study.design.donors[own]
        measured = figures(found, study.outcome.targets[own], donors)
        rows[code] = [
            number
            for name in _FIGURES
            for number in (measured[name, None][0] if (name, None) in measured else [np.nan] * 3)
        ]
    columns = [f"{name}{end}" for name in _FIGURES for end in ("", "_low", "_high")]
    table = pd.DataFrame.from_dict(rows, orient="index", columns=columns).astype(float)
    return table.drop(columns=["unassigned_low", "unassigned_high"])
