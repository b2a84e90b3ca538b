"""Whether a predicted chance of staying free of the event held, by risk group."""

import numpy as np
import pandas as pd
from numpy import ndarray

from srdgene.study.responses.curves import kaplan_meier

_COLUMNS = ["risk_group", "n", "n_events", "predicted", "observed", "low", "high"]
_NEAR_ENOUGH = 0.05


def calibration_at(
    horizon: float, predictions: pd.DataFrame, times: ndarray, events: ndarray
) -> pd.DataFrame:
    """A group that nobody was followed in up to the `horizon` has no observed share."""
    rows = []
    for group, own in predictions.groupby("risk_group", observed=True).indices.items():
        curve = kaplan_meier(times[own], events[own])
        is_known = times[own].max() >= horizon or curve.shares[-1] == 0
        observed = curve.at(horizon) if is_known else [np.nan] * 3
        predicted = predictions["event_free"].iloc[own].mean()
        rows.append((group, len(own), int(events[own].sum()), predicted, *observed))
    table = pd.DataFrame(rows, columns=_COLUMNS)
    return table.sort_values("predicted", ascending=False, ignore_index=True)


def calibration_in_words(table: pd.DataFrame, horizon: float) -> str:
    known = table.dropna()
    if known.empty:
        return f"Whether the chances at a time of {horizon:,g} held cannot be told."
    misses = np.maximum(known["low"] - known["predicted"], known["predicted"] - known["high"])
    if misses.max() <= _NEAR_ENOUGH:
        return (
            f"The chances of no event by a time of {horizon:,g} held: in no risk group did they "
            f"miss by more than luck explains, give or take {100 * _NEAR_ENOUGH:.0f} points."
        )
    worst = known.iloc[int(np.argmax(misses))]
    return (
        f"The chances of no event by a time of {horizon:,g} did not hold: the "
        f"{worst['risk_group']} risk group was given {worst['predicted']:.0%}, and "
        f"{worst['observed']:.0%} was seen."
    )
