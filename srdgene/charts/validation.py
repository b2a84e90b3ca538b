"""A saved model on new samples whose labels are known."""

from srdgene.charts.chart import (
    BLUE,
    MOST_IN_LEGEND,
    PALE,
    Axis,
    Chart,
    Line,
    Mark,
    Points,
    colour_of,
    segments,
)
from srdgene.charts.labels import labels
from srdgene.charts.separation import confusion_of
from srdgene.prediction.validation import Validation

_TITLE = "Saved model on the new samples"


def confusion(found: Validation) -> Chart:
    table = found.confusion
    return confusion_of(table.to_numpy(), list(table.index), list(table.columns), _TITLE)


def calibration(found: Validation) -> Chart:
    classes = list(found.calibration["group"].unique())
    classes = classes[:1] if len(classes) == 2 else classes  # the second mirrors the first
    marks: list[Mark] = [Line([0, 1], [0, 1], colour=PALE, width=0.8)]
    is_named = len(classes) <= MOST_IN_LEGEND
    for number, (group, name) in enumerate(zip(classes, labels(classes), strict=True)):
        bands = found.calibration[found.calibration["group"] == group]
        stated, observed, low, high = bands[["probability", "observed", "low", "high"]].to_numpy().T
        colour = colour_of(number) if is_named else BLUE
        marks.append(Line(*segments(stated, low, stated, high), colour=colour, width=0.6))
        marks.append(Points(stated, observed, colour=colour, name=name if is_named else ""))
    x = Axis("Stated probability of the class", (-0.02, 1.02), "percent")
    y = Axis("Samples that are of it", (-0.02, 1.02), "percent")
    return Chart(_TITLE, x, y, marks, (230, 200))
