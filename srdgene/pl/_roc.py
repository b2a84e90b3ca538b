"""`pl.roc`."""

from typing import Any

import numpy as np
from anndata import AnnData
from matplotlib.axes import Axes
from numpy import ndarray

from srdgene import get
from srdgene.pl import _choice, _style
from srdgene.pl._labels import labels
from srdgene.pl._style import BLUE, COLOURS, MOST_IN_LEGEND, PALE, Target
from srdgene.prediction.calibration import lead
from srdgene.prediction.metrics import auc

_MOST_POINTS = 2000


def roc(adata: AnnData, group: Any = None, *, key: str = "srdgene", ax: Target = None) -> Axes:
    """The ROC curve of the saved predictor for each contrast, or for that of `group`.

    It is drawn from each sample's out-of-fold score averaged over the repeats, so its area may
    differ a little from the summary's, which is the mean of the repeats' areas.
    """
    summary, result = get.summary(adata, key=key), get.result(adata, key=key)
    contrasts, label = _choice.contrasts(summary, group), result["samples"]["label"]
    names = labels(contrast["group"] for contrast in contrasts)
    crowded = len(names) > MOST_IN_LEGEND
    ax = _style.axes_for(ax, 4.3 + (1.3 if crowded else max(_style.room_for(names), 0.5)), 3.3)

    ax.plot([0, 1], [0, 1], color=PALE, linewidth=0.8)
    entries, areas = [], []
    for number, (contrast, name) in enumerate(zip(contrasts, names, strict=True)):
        own = (label == contrast["group"]).to_numpy()
        other = ~own if contrast["reference"] == "rest" else label == contrast["reference"]
        signs = own * 1.0 - np.asarray(other)
        by_class, column = result["sample_scores"], summary["outcomes"].index(contrast["group"])
        scores = lead(by_class, column) if contrast["reference"] == "rest" else by_class[:, column]
        areas.append(auc(scores, signs))
        (line,) = ax.plot(*_curve(scores, signs), color=BLUE, linewidth=0.6)
        if not crowded:
            line.set(color=_style.colour(number), lw=1.4, ls="-" if number < len(COLOURS) else "--")
        entries.append((line, f"{name}: {areas[-1]:.3f}"))
    if crowded:
        entries = [(line, f"{len(names)} classes: {min(areas):.3f} to {max(areas):.3f}")]
    _style.legend(ax, entries, title="Area under the curve", alignment="left")
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    _style.percent(ax.xaxis)
    _style.percent(ax.yaxis)
    _style.describe(ax, "Saved predictor, out of fold", "False positive rate", "True positive rate")
    return ax


def _curve(scores: ndarray, signs: ndarray) -> tuple[ndarray, ndarray]:
    thresholds = np.unique(scores[signs != 0])
    thresholds = np.append(thresholds[:: len(thresholds) // _MOST_POINTS + 1], np.inf)[::-1]
    sides = (np.sort(scores[signs == sign]) for sign in (-1, 1))
    false, true = (1 - np.searchsorted(side, thresholds) / len(side) for side in sides)
    return false, true
