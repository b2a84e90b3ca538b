"""A number against its prediction."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from srdgene.charts.chart import BLUE, PALE, Axis, Chart, Line, Mark, Points, around
from srdgene.charts.choice import Result, evenly
from srdgene.charts.labels import labels
from srdgene.errors import InputError

if TYPE_CHECKING:
    from srdgene.prediction.responses.models import NumberModel

_MOST_POINTS = 1000


def predictions(result: Result) -> Chart:
    from srdgene.prediction.responses.models import NumberModel, model_from_json  # loads numba

    if not isinstance(model := model_from_json(result.model), NumberModel):
        raise InputError("This figure needs a result of select with outcome=.")
    scale, samples = model.number_scale, result.stored["samples"]
    table = samples.assign(predicted=scale.to_values(samples["score"].to_numpy()))
    return predictions_of(table, model, "Held-out predictions")


def predictions_of(table: pd.DataFrame, model: "NumberModel", title: str) -> Chart:
    """`table` has the `outcome` and its `predicted` value as numbers, and perhaps `suspect`."""
    n, (name,) = len(table), labels([model.outcome], 20)
    is_suspect = np.asarray(table.get("suspect", np.zeros(n, bool)))
    drawn = np.union1d(evenly(n, min(n, _MOST_POINTS)), np.flatnonzero(is_suspect)[:_MOST_POINTS])
    values = table[["predicted", "outcome"]].to_numpy(float)[drawn].T
    if (offset := model.number_scale.log_offset) is not None:
        values, name = np.log10(values + offset), f"log₁₀ of {name}"
    limits = around(*values)
    marks: list[Mark] = [
        Line(limits, limits, colour=PALE, width=0.8),
        Points(values[0], values[1], colour=BLUE, size=4.2 if n <= 200 else 2.8),
    ]
    if is_suspect.any():
        predicted, given = values[:, is_suspect[drawn]]
        marks.append(Points(predicted, given, size=8, hollow=True, name="suspect value"))
    levels = model.levels and labels(model.levels, 16)
    x, y = (Axis(f"{side} {name}", limits, names=levels) for side in ("Predicted", "Given"))
    if levels:
        x.limits = y.limits = around(limits, [0, len(levels) - 1])
    note = f"{len(drawn):,} of {n:,} are drawn" if len(drawn) < n else ""
    return Chart(title, x, y, marks, (230, 200), note=note)
