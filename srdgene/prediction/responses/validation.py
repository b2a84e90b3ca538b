"""Predictions of a number or of survival, and their test against known outcomes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy import ndarray

from srdgene.errors import InputError
from srdgene.messages import Notes, logger, option
from srdgene.prediction.classify import classify
from srdgene.prediction.intervals import Estimate, normal_interval, share
from srdgene.prediction.responses.calibration import calibration_at, calibration_in_words
from srdgene.prediction.responses.models import COVERAGE, NumberModel, ResponseModel, SurvivalModel
from srdgene.prediction.validation import ValidationResult
from srdgene.study.columns import MISSING, levels_of, named_values, require_column
from srdgene.study.evidence.search import donor_codes
from srdgene.study.options import event_of
from srdgene.study.responses.events import read_events
from srdgene.study.responses.numbers import Numbers
from srdgene.study.responses.reading import numbers_in, times_in
from srdgene.study.responses.response import METRIC_NAMES
from srdgene.study.responses.survival import Survival

_FEWEST_SAMPLES = 4


@dataclass(frozen=True, repr=False)
class ResponseValidation(ValidationResult):
    """It has no `confusion`. For survival, `calibration` has a row for each risk group."""

    saved: ResponseModel

    @property
    def calibration_in_words(self) -> str:
        if isinstance(self.saved, SurvivalModel):
            return calibration_in_words(self.calibration, self.saved.horizon)
        covered = self.metrics.set_index("metric")["value"].get("covered")
        if covered is None:
            return "No sample has an interval."
        return (
            f"The {COVERAGE:.0%} intervals held the known value for {covered:.0%} of the samples."
        )

    def __repr__(self) -> str:
        return self.metrics.drop(columns="group").to_string(
            index=False, float_format="{:.3f}".format
        )


def predict_response(adata: AnnData, model: ResponseModel, **how: Any) -> pd.DataFrame:
    """`how` is for `classify`. What it gives no class has only a score."""
    classes, found = classify(adata, model, **how)
    scores = found.by_class[:, 0]
    columns = model.columns(np.where(found.called == MISSING, np.nan, scores))
    table = pd.DataFrame({"sample": classes["sample"], **columns, "score": scores}, classes.index)
    table.attrs = classes.attrs
    return table


def validate_response(
    adata: AnnData, model: ResponseModel, column: Any, event: Any, donor: Any, **how: Any
) -> ResponseValidation:
    """`column` holds the numbers, or the times."""
    obs, notes = getattr(adata, "obs", pd.DataFrame()), Notes()
    column = require_column(obs, column, "outcome")
    if isinstance(model, SurvivalModel):
        known = _known_survival(obs, column, event, notes)
    else:
        known = pd.DataFrame({"outcome": _known_numbers(obs[column], model)})
    donors = None if donor is None else donor_codes(obs[require_column(obs, donor, "donor")])
    predictions = predict_response(adata, model, **how)
    rows = np.flatnonzero(known.notna().all(axis=1).to_numpy() & predictions["score"].notna())
    if len(rows) < _FEWEST_SAMPLES:
        raise InputError(f"Only {len(rows)} samples have both a '{column}' and a score.")
    if len(rows) < len(obs):
        notes.warn(
            f"Samples without a '{column}' or a score were left out: {len(obs) - len(rows):,}."
        )
    used, donors = predictions.iloc[rows], None if donors is None else donors[rows]
    calibration = pd.DataFrame()
    if isinstance(model, SurvivalModel):
        times, events = known["time"].to_numpy()[rows], known["event"].to_numpy()[rows] == 1
        if not events.any():
            raise InputError("No sample had the event, so nothing shows who was at higher risk.")
        survival = Survival.of(str(column), rows, times, events)
        metrics = {
            "concordance": (
                normal_interval(survival.figure(used["score"].to_numpy()), donors),
                len(rows),
            )
        }
        calibration = calibration_at(model.horizon, used, times, events)
    else:
        metrics = _of_numbers(model, known["outcome"].to_numpy()[rows], used, donors)
    said = (
        f"{METRIC_NAMES[name]} {found.value:.3f} ({found.low:.3f} to {found.high:.3f})"
        for name, (found, _) in metrics.items()
        if name in METRIC_NAMES
    )
    logger.info(f"On {len(rows):,} samples: {', '.join(said)}.", extra={"style": ""})
    subject = "survival" if isinstance(model, SurvivalModel) else f"'{model.outcome}'"
    return ResponseValidation(
        pd.DataFrame(
            [(name, "", *found, n) for name, (found, n) in metrics.items()],
            columns=["metric", "group", "value", "low", "high", "n"],
        ),
        pd.DataFrame(),
        calibration,
        predictions.assign(**{name: values.to_numpy() for name, values in known.items()}),
        missed=np.zeros(len(obs), bool),
        warnings=notes.warnings + predictions.attrs["warnings"],
        model=f"{len(model.used_genes):,} genes for {subject}",
        data=f"{adata.n_obs:,} samples by {adata.n_vars:,} genes",
        groupby=str(column),
        saved=model,
    )


def _known_survival(obs: pd.DataFrame, time: Any, event: Any, notes: Notes) -> pd.DataFrame:
    if event is None:
        raise InputError(f"Survival needs both {option('time')} and {option('event')}.")
    column, given = event_of(event)
    events = read_events(obs[require_column(obs, column, "event")], given, notes)[0]
    notes.show_decisions()
    return pd.DataFrame(
        {"time": times_in(obs[time]), "event": np.where(events == MISSING, np.nan, events)}
    )


def _known_numbers(column: pd.Series, model: NumberModel) -> ndarray:
    if model.levels is None:
        values = numbers_in(column, "The model is of a number.")
        if (offset := model.number_scale.log_offset) is not None and (values + offset <= 0).any():
            raise InputError(
                f"The model is of a log, and '{column.name}' goes down to {np.nanmin(values):g}."
            )
        return values
    codes = levels_of(column, keep=named_values(model.levels)).codes_in(model.levels)
    return np.where(codes == MISSING, np.nan, codes)


def _of_numbers(
    model: NumberModel, values: ndarray, predictions: pd.DataFrame, donors: ndarray | None
) -> dict[str, tuple[Estimate, int]]:
    """A withheld number counts only in the correlation, which needs no common scale."""
    scores, is_given = predictions["score"].to_numpy(), predictions["predicted"].notna().to_numpy()
    numbers = Numbers.of(model.outcome, np.arange(len(values)), values, scale=model.number_scale)
    metrics = {"correlation": (normal_interval(numbers.correlation(scores), donors), len(values))}
    given, n = numbers.among(is_given), int(is_given.sum())
    if n >= _FEWEST_SAMPLES and np.ptp(given.values):
        own = None if donors is None else donors[is_given]
        is_covered = np.abs(given.standardised - scores[is_given]) <= model.half_width
        metrics["r2"] = normal_interval(given.figure(scores[is_given]), own), n
        metrics["covered"] = share(is_covered, None, own), n
    return metrics
