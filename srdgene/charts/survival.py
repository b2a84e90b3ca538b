"""Kaplan and Meier's curves, and whether predicted chances held."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy import ndarray

from srdgene.charts.chart import (
    BLUE,
    GREY,
    PALE,
    RED,
    ROW,
    Axis,
    Chart,
    Label,
    Line,
    Mark,
    Points,
    segments,
)
from srdgene.charts.choice import Result
from srdgene.charts.expression import Expression
from srdgene.charts.labels import gene_labels, labels
from srdgene.errors import InputError
from srdgene.schema import require_model
from srdgene.study.responses.curves import kaplan_meier, n_at_risk
from srdgene.values.layout import filled_with_means

_COLOURS = {"low": BLUE, "middle": GREY, "high": RED}
_HEIGHT = 170  # of the curves, above the numbers at risk
_MOST_STEPS = 500


def risk_groups(result: Result) -> Chart:
    return risk_groups_of(_stored(result, "risk_groups"), result.column, "Held-out risk groups")


def calibration(result: Result) -> Chart:
    table = _stored(result, "calibration")
    return calibration_of(table, result.summary["horizon"], "Calibration, held out")


def _stored(result: Result, table: str) -> pd.DataFrame:
    if not result.is_survival:
        raise InputError("This figure needs a result of select with time= and event=.")
    require_model(result.stored, "This figure")
    return result.stored[table]


def risk_groups_of(patients: pd.DataFrame, unit: str, title: str) -> Chart:
    """`patients` have a `time`, an `event` and a `risk_group`."""
    groups = {name: (patients["risk_group"] == name).to_numpy() for name in _COLOURS}
    return _curves(patients, groups, "risk", unit, title)


def gene(result: Result, expression: Expression, name: str) -> Chart:
    """`survivalChart` in the report's survival.js draws the same from the page's data."""
    genes = result.genes
    own = expression.present(genes[genes["position"] == result.find_gene(name)].head(1))
    is_high = are_high(expression, own["position"].to_numpy())[:, 0]
    groups, title = {"low": ~is_high, "high": is_high}, f"Survival by {gene_labels(own)[0]}"
    chart = _curves(patients_of(expression), groups, "expression", result.column, title)
    chart.note = split_note(expression)
    return chart


def split_note(expression: Expression) -> str:
    n_read, n = len(expression.samples), expression.sizes.sum()
    return "Split at the median" + (f"; {n_read:,} of {n:,} are drawn" if n_read < n else "")


def _donors(expression: Expression) -> ndarray:
    return np.asarray(expression.samples.get("donor", range(len(expression.samples))))


def patients_of(expression: Expression) -> pd.DataFrame:
    """The `time` and `event` of each donor, as the gene test has them."""
    table = expression.samples[["time", "event"]].assign(donor=_donors(expression))
    return table.sort_values(["time", "event"]).groupby("donor").last()


def are_high(expression: Expression, positions: ndarray) -> ndarray:
    """`patients_of` x genes: whether above the gene's median."""
    values = pd.DataFrame(filled_with_means(expression.values(positions)))
    means = values.groupby(_donors(expression)).mean().to_numpy()
    return means > np.median(means, axis=0)


def survival_axes(
    times: ndarray, unit: str, n_groups: int
) -> tuple[Axis, Axis, list[float], tuple[float, float]]:
    """The axes; the heights of the numbers at risk, from their heading down; and the size."""
    longest = times.max()
    power = 10 ** np.floor(np.log10(longest / 5))
    step = next(power * k for k in (1, 2, 5, 10) if power * k * 6 > longest)
    ticks = np.arange(longest // step + 1) * step
    names = [f"{tick:,.6g}" for tick in ticks]
    x = Axis(labels([unit])[0], (-0.06 * longest, 1.06 * longest), names=names, ticks=ticks)
    heights = [-(row + 1.2) * ROW / _HEIGHT for row in range(n_groups + 1)]
    shares = np.linspace(0, 1, 5)
    limits = (heights[-1] - 0.8 * ROW / _HEIGHT, 1.03)
    y = Axis("Without an event", limits, names=[f"{s:.0%}" for s in shares], ticks=shares)
    return x, y, heights, (290, _HEIGHT * (limits[1] - limits[0]))


def _curves(
    patients: pd.DataFrame, groups: Mapping[str, ndarray], noun: str, unit: str, title: str
) -> Chart:
    times, events = patients["time"].to_numpy(float), patients["event"].to_numpy(bool)
    groups = {name: own for name, own in groups.items() if own.any()}
    x, y, heights, size = survival_axes(times, unit, len(groups))
    ticks = np.asarray(x.ticks)
    marks: list[Mark] = [
        Line(x.limits, [0, 0], colour=PALE, width=0.8),
        Label("Still at risk", x.limits[0] / 2, heights[0]),
    ]
    for (name, own), height in zip(groups.items(), heights[1:], strict=True):
        curve, colour = kaplan_meier(times[own], events[own]), _COLOURS[name]
        every = slice(None, None, len(curve.times) // _MOST_STEPS + 1)
        steps = np.append(curve.times[every], times[own].max()).repeat(2)[1:-1]
        marks.append(
            Line(steps, curve.shares[every].repeat(2), colour=colour, name=f"{name} {noun}")
        )
        censored = np.unique(times[own & ~events])
        censored = censored[:: len(censored) // _MOST_STEPS + 1]
        shares = curve.shares[np.searchsorted(curve.times, censored, "right") - 1]
        ends = segments(censored, shares - 0.012, censored, shares + 0.012)
        marks.append(Line(*ends, colour=colour, width=0.5))
        for tick, count in zip(ticks, n_at_risk(times[own], ticks), strict=True):
            marks.append(Label(f"{count:,}", tick, height, align="center", colour=colour))
    return Chart(title, x, y, marks, size)


def calibration_of(table: pd.DataFrame, horizon: float, title: str) -> Chart:
    marks: list[Mark] = [Line([0, 1], [0, 1], colour=PALE, width=0.8)]
    for row in table.dropna(subset="observed").to_dict("records"):
        colour, at = _COLOURS[row["risk_group"]], row["predicted"]
        marks.append(Line([at, at], [row["low"], row["high"]], colour=colour, width=0.6))
        marks.append(
            Points([at], [row["observed"]], colour=colour, name=f"{row['risk_group']} risk")
        )
    x = Axis("Predicted to have no event", (-0.02, 1.02), "percent")
    y = Axis("Seen to have none", (-0.02, 1.02), "percent")
    return Chart(title, x, y, marks, (230, 200), note=f"By a time of {horizon:,g}")
