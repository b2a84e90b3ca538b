"""Which levels of a run with `within` respond most."""

import numpy as np

from srdgene.charts.chart import (
    BLUE,
    GREY,
    RED,
    ROW,
    Axis,
    Chart,
    Label,
    Line,
    Mark,
    named_axis,
    segments,
)
from srdgene.charts.choice import Result
from srdgene.charts.labels import labels, list_names, shared_title
from srdgene.errors import InputError
from srdgene.study.responses.response import METRIC_NAMES

_MOST_ROWS = 40


def responses(result: Result) -> Chart:
    summary = result.summary
    if "within" not in summary:
        raise InputError("This figure needs a result of select with within=.")
    every = sorted(result.gene_lists(), key=lambda c: (-c["n_selected"], -c.get(result.metric, 0)))
    shown = every[:_MOST_ROWS]
    names = labels(list_names(every)[:_MOST_ROWS])
    rows, up = np.arange(len(shown)), np.array([c["n_up"] for c in shown])
    down = np.array([c["n_selected"] for c in shown]) - up
    reach = max(int((up + down).max()), 1)
    marks: list[Mark] = [
        Line(*segments(0, rows, up, rows), width=9, colour=RED, name="up"),
        Line(*segments(up, rows, up + down, rows), width=9, colour=BLUE, name="down"),
    ]
    for row, contrast in enumerate(shown):
        text = f"{contrast['n_samples']:,} {result.sample_noun}s"
        if result.metric in contrast:
            text += f", {METRIC_NAMES[result.metric]} {contrast[result.metric]:.2f}"
        text = text if contrast["has_q_values"] else f"no q-values; {text}"
        marks.append(Label(text, contrast["n_selected"] + 0.03 * reach, row, colour=GREY))
    return Chart(
        f"Response by level: {shared_title(shown)}",
        Axis(
            f"Genes selected at q ≤ {summary['parameters']['fdr']:g}",
            (0, (2.2 if result.is_survival else 1.7) * reach),
            "whole",
        ),
        named_axis(names, falling=True),
        marks,
        (320, ROW * max(1.5 * len(shown) + 1, 10)),
        note=f"The first {len(shown)} of {len(every)}" if len(shown) < len(every) else "",
    )
