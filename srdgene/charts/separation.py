"""How well held-out samples are classified."""

from typing import Any

import numpy as np
import pandas as pd
from numpy import ndarray

from srdgene.charts import choice
from srdgene.charts.chart import (
    BLACK,
    BLUE,
    COLOURS,
    GREY,
    MOST_IN_LEGEND,
    PALE,
    ROW,
    SEQUENTIAL,
    WHITE,
    Axis,
    Cells,
    Chart,
    ColourScale,
    Label,
    Line,
    Mark,
    Points,
    around,
    colour_of,
    named_axis,
    segments,
)
from srdgene.charts.choice import Result, evenly
from srdgene.charts.labels import contrast_name, labels, room_for
from srdgene.prediction.calibration import lead
from srdgene.prediction.metrics import auc

_MOST_POINTS = 600
_MOST_WITH_COUNTS = 15  # classes
_NAMES_AT = 0.35  # of the width


def roc(result: Result, group: Any = None) -> Chart:
    label, contrasts = result.predicted_samples["label"], result.modelled(result.contrasts(group))
    by_class, outcomes = result.stored["sample_scores"], result.summary["outcomes"]
    names = labels(map(contrast_name, contrasts))
    lines, areas = [], []
    for number, (contrast, name) in enumerate(zip(contrasts, names, strict=True)):
        own = (label == contrast["group"]).to_numpy()
        of_rest = contrast["is_of_rest"]
        other = ~own if of_rest else label == contrast["reference"]
        signs, column = own * 1.0 - np.asarray(other), outcomes.index(contrast["group"])
        scores = lead(by_class, column) if of_rest else by_class[:, column]
        areas.append(auc(scores, signs))
        lines.append(line := Line(*_roc_curve(scores, signs), colour=BLUE, width=0.6))
        if len(names) <= MOST_IN_LEGEND:
            line.name, line.colour, line.width = f"{name}: {areas[-1]:.3f}", colour_of(number), 1.4
            line.dash = "-" if number < len(COLOURS) else "--"
    lines[-1].name = lines[-1].name or f"{len(names)} classes: {min(areas):.3f} to {max(areas):.3f}"
    x, y = (Axis(f"{kind} positive rate", (-0.02, 1.02), "percent") for kind in ("False", "True"))
    marks: list[Mark] = [Line([0, 1], [0, 1], colour=PALE, width=0.8), *lines]
    return Chart(
        _title("ROC curve", result), x, y, marks, (230, 200), note="With the area under each curve"
    )


def _title(figure: str, result: Result) -> str:
    return f"{figure}: saved predictor, held-out {result.sample_noun}s"


def _roc_curve(scores: ndarray, signs: ndarray) -> tuple[ndarray, ndarray]:
    thresholds = np.unique(scores[signs != 0])
    thresholds = np.append(thresholds[:: len(thresholds) // _MOST_POINTS + 1], np.inf)[::-1]
    sides = (np.sort(scores[signs == sign]) for sign in (-1, 1))
    false, true = (1 - np.searchsorted(side, thresholds) / len(side) for side in sides)
    return false, true


def confusion(result: Result) -> Chart:
    samples = result.predicted_samples
    classes, outcomes = result.predicted_classes, result.summary["outcomes"]
    counts = np.zeros((len(classes), len(outcomes)), int)
    given = pd.Index(classes).get_indexer(samples["label"])
    np.add.at(counts, (given, pd.Index(outcomes).get_indexer(samples["predicted"])), 1)
    given_names, predicted_names = (list(map(result.in_words, n)) for n in (classes, outcomes))
    return confusion_of(counts, given_names, predicted_names, _title("Confusion matrix", result))


def confusion_of(counts: ndarray, given: list[str], predicted: list[str], title: str) -> Chart:
    shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
    with_counts = len(given) <= _MOST_WITH_COUNTS
    marks: list[Mark] = [Cells(100 * shares)]
    for row, column in np.argwhere(counts * with_counts):
        ink = WHITE if shares[row, column] > 0.55 else BLACK
        marks.append(Label(f"{counts[row, column]:,}", column, row, align="center", colour=ink))
    cell = max(26, 7 + room_for([f"{counts.max():,}"])) if with_counts else ROW
    size = (max(cell * len(predicted), 160), max(min(cell, 22) * len(given), 145))
    x, y = (
        named_axis(labels(predicted), "Predicted"),
        named_axis(labels(given), "Label", falling=True),
    )
    return Chart(title, x, y, marks, size, ColourScale("% of the label", (0, 100), SEQUENTIAL))


def margins(result: Result, n_names: int = 10) -> Chart:
    choice.check_count("n_names", n_names, 0)
    samples = result.predicted_samples.sort_values("margin", kind="stable")
    n, margin, suspect = len(samples), samples["margin"].to_numpy(), samples["suspect"].to_numpy()
    named, noun = np.flatnonzero(suspect)[:n_names], result.sample_noun
    drawn = np.union1d(evenly(n, min(n, _MOST_POINTS)), named)
    x, size = (
        Axis(f"{noun.capitalize()}s, by rank", around([1, n]), "whole"),
        4.2 if n <= 200 else 2.8,
    )

    marks: list[Mark] = [Line(x.limits, [0, 0], colour=GREY, width=0.8)]
    if len(classes := result.predicted_classes) > MOST_IN_LEGEND:
        marks.append(Points(drawn + 1, margin[drawn], size=size, colour=BLUE))
    else:
        codes = pd.Index(classes).get_indexer(samples["label"].iloc[drawn])
        for code, name in enumerate(labels(map(result.in_words, classes))):
            own = drawn[codes == code]
            marks.append(points := Points(own + 1, margin[own], size=size, name=name))
            points.colour, points.shape = colour_of(code), "o" if code < len(COLOURS) else "^"
    if len(ringed := drawn[suspect[drawn]]):
        marks.append(
            Points(ringed + 1, margin[ringed], size=1.8 * size, hollow=True, name="suspect")
        )

    # The names go under the rising curve and the zero line, where nothing is drawn.
    height = max(180, 30 + 16 * len(named))
    bottom, top = around(margin, [0])
    if len(named):
        needed = ROW / height * (len(named) + 0.8)
        ceiling = min(np.quantile(margin, _NAMES_AT - 0.1), 0)
        bottom = min(bottom, (ceiling - needed * top) / (1 - needed))
        heights = bottom + (top - bottom) * ROW / height * (np.arange(len(named)) + 0.8)
        leads = segments(named + 1, margin[named], n * (_NAMES_AT - 0.01), heights)
        marks.insert(0, Line(*leads, colour=GREY, width=0.5))
        names = labels(samples["sample"].iloc[named], 26)
        marks += [Label(name, n * _NAMES_AT, y) for name, y in zip(names, heights, strict=True)]
    notes = []
    if len(drawn) < n:
        notes.append(f"{len(drawn):,} of {n:,} {noun}s are drawn")
    if len(named) < suspect.sum():
        notes.append(f"{len(named)} of {suspect.sum():,} suspects named")
    y = Axis("Margin", (bottom, top))
    return Chart(_title("Margins", result), x, y, marks, (310, height), note="; ".join(notes))
