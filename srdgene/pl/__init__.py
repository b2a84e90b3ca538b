"""Figures of a stored result.

Each function returns the matplotlib `Axes` that it drew on. With `show=True` it shows the figure
and returns nothing, as in scanpy. `ax` may be an `Axes`, an empty `Figure`, which is resized to
suit, or None for a new pyplot figure. No global setting is changed. After a run with `within`, the
figures of genes are by level, and their `within` keeps one; the others are of all levels together.
"""

from srdgene.pl._genes import dotplot, frequency, gene, heatmap, responses, volcano
from srdgene.pl._models import (
    calibration,
    confusion,
    cv_curve,
    losses,
    margins,
    panel,
    predictions,
    roc,
    stability_path,
    survival,
)

__all__ = [
    "calibration",
    "confusion",
    "cv_curve",
    "dotplot",
    "frequency",
    "gene",
    "heatmap",
    "losses",
    "margins",
    "panel",
    "predictions",
    "responses",
    "roc",
    "stability_path",
    "survival",
    "volcano",
]
