"""How well a panel predicts at each size."""

import numpy as np
import pandas as pd

from srdgene import get
from srdgene.charts.chart import BLUE, GREY, RED, Axis, Band, Chart, Line, Mark, Points, around
from srdgene.charts.choice import Result
from srdgene.charts.labels import gene_labels
from srdgene.study.responses.response import METRIC_NAMES

_MOST_NAMED = 30  # genes


def enough_genes(result: Result) -> int:
    """The smallest panel that does as well as the whole, within a standard error.

    For classes the balanced error must too, or one gene could pass by ignoring a rare class.
    """
    curve = result.stored["panel"]["curve"]
    if result.response:
        figures, (low, high) = (
            curve[result.metric].to_numpy(),
            result.summary["intervals"][result.metric],
        )
        return int((figures >= figures[-1] - (high - low) / 4).argmax()) + 1
    errors = curve[["error", "balanced_error"]].to_numpy()
    whole, n = errors[-1], len(result.predicted_samples)
    return int((errors <= whole + np.sqrt(whole * (1 - whole) / n)).all(axis=1).argmax()) + 1


def panel(result: Result) -> Chart:
    curve, genes = get.panel_curve(result.adata, key=result.key), result.stored["panel"]["genes"]
    key = result.metric if result.response else "error"
    sizes, figures, full = (
        curve["n_genes"].to_numpy(),
        curve[key].to_numpy(),
        result.summary["predictor"][key],
    )
    x, width = Axis("Genes in the panel", around(sizes), "whole"), 290
    marks: list[Mark] = [
        Line(sizes, figures, colour=BLUE, name="panel"),
        Line(x.limits, [full] * 2, colour=GREY, width=1, dash=":", name="saved predictor"),
    ]
    held_out = f"on held-out {result.sample_noun}s"
    if result.response:
        name = METRIC_NAMES[key]
        y = Axis(
            f"{name.capitalize()} {held_out}", around(figures, [full, result.response["by_chance"]])
        )
    else:
        name, (more, top) = "error", _of_classes(curve)
        y = Axis(f"Error {held_out}", (0, around(figures, [0, top, full, 0.01])[1]), "percent")
        marks[1:1] = more
    if len(genes) <= _MOST_NAMED:
        marks.append(Points(sizes, figures, colour=BLUE, size=3.5))
        x.names = [f"{gene} ({size})" for size, gene in enumerate(gene_labels(genes), 1)]
        x.ticks, x.genes, width = sizes, genes["position"].to_numpy(), max(width, 13 * len(genes))
    if (enough := enough_genes(result)) < len(sizes):
        ring = Points(
            [enough], [figures[enough - 1]], size=9, hollow=True, name=f"enough: {enough:,}"
        )
        marks.append(ring)
    return Chart(f"Panel size against {name}", x, y, marks, (width, 170))


def _of_classes(curve: pd.DataFrame) -> tuple[list[Mark], float]:
    """The marks that only errors have, and their top."""
    sizes, error, spread, balanced = (
        curve[["n_genes", "error", "error_sd", "balanced_error"]].to_numpy(float).T
    )
    marks: list[Mark] = [Line(sizes, balanced, colour=RED, dash="--", name="panel, balanced")]
    if not np.isnan(spread).any():
        low, high = (error - spread).clip(0), error + spread
        marks.append(Band(sizes, low, high, colour=BLUE, name="± SD over repeats"))
    return marks, np.nanmax([error + spread, balanced])
