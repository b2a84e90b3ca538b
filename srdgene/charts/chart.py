"""A figure as axes and marks, in the data's units. Sizes are in points.

`pl/_draw.py` and the report's `chart.js` and `marks.js` read these fields: change them together.
"""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal, TypeAlias

import numpy as np
from numpy import ndarray

# Okabe and Ito's colours, which stay apart under colour blindness; their yellow is too pale.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
BLUE, RED, GREEN = COLOURS[:3]
BLACK, GREY, PALE, WHITE = "#000000", "#666666", "#CCCCCC", "#FFFFFF"
# From ColorBrewer's RdBu and Blues.
DIVERGING = ("#053061", "#4393C3", "#D1E5F0", "#F7F7F7", "#FDDBC7", "#D6604D", "#67001F")
SEQUENTIAL = ("#F7FBFF", "#C6DBEF", "#6BAED6", "#2171B5", "#08306B")
ROW = 12  # the height of a line of small text
MOST_IN_LEGEND = 2 * len(COLOURS)

Numbers: TypeAlias = ndarray | Sequence[float]
Shape: TypeAlias = Literal["o", "s", "^", "v", "<"]


@dataclass
class Axis:
    """Without `ticks`, round numbers are chosen. `names` label the ticks, by default 0, 1, 2..."""

    label: str
    limits: tuple[float, float]  # left to right, or bottom to top
    scale: Literal["linear", "log", "percent", "whole"] = "linear"
    names: list[str] | None = None
    ticks: Numbers | None = None
    genes: Numbers | None = None  # the position of the gene behind each name, or -1


@dataclass
class ColourScale:
    """Evenly spaced colours for the values between two limits."""

    label: str
    limits: tuple[float, float]
    colours: Sequence[str]


@dataclass(kw_only=True)
class Mark:
    """With a `name` it stands in the legend, even if it holds no data."""

    name: str = ""
    colour: str = BLACK


@dataclass
class Points(Mark):
    x: Numbers = ()
    y: Numbers = ()
    _: KW_ONLY
    shape: Shape = "o"
    size: float | ndarray = 4.5  # across
    hollow: bool = False
    values: ndarray | None = None  # fill by the chart's scale
    genes: Numbers | None = None  # the position of each point's gene


@dataclass
class Line(Mark):
    """A NaN breaks it."""

    x: Numbers = ()
    y: Numbers = ()
    _: KW_ONLY
    width: float = 1.4
    dash: Literal["-", "--", ":", "-."] = "-"


@dataclass
class Band(Mark):
    """A translucent area."""

    x: Numbers
    low: Numbers
    high: Numbers


@dataclass
class Cells(Mark):
    """Squares in the chart's scale, centred on (column, row). A NaN has `colour`."""

    values: ndarray


@dataclass
class Label(Mark):
    text: str
    x: float
    y: float
    _: KW_ONLY
    align: Literal["left", "center", "right"] = "left"
    bold: bool = False


@dataclass
class Chart:
    title: str
    x: Axis
    y: Axis
    marks: list[Mark]  # from back to front
    size: tuple[float, float] = (290, 170)  # of the area within the axes
    scale: ColourScale | None = None
    note: str = field(default="", kw_only=True)  # under the title: what is left out
    blocks: Axis | None = field(default=None, kw_only=True)  # opposite x: names for its stretches


def colour_of(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


def named_axis(names: list[str], label: str = "", *, falling: bool = False) -> Axis:
    low, high = -0.5, len(names) - 0.5
    return Axis(label, (high, low) if falling else (low, high), names=names)


def around(*values: Numbers, margin: float = 0.05) -> tuple[float, float]:
    """Limits that hold the finite values."""
    joined = np.concatenate([np.asarray(part, float) for part in values])
    joined = joined[np.isfinite(joined)]
    low, high = (joined.min(), joined.max()) if len(joined) else (0.0, 0.0)
    room = margin * (high - low) or 0.5
    return float(low - room), float(high + room)


def segments(
    x0: Numbers | float, y0: Numbers | float, x1: Numbers | float, y1: Numbers | float
) -> tuple[ndarray, ndarray]:
    """The x and y of a line that is made of separate strokes."""
    ends = np.column_stack(np.broadcast_arrays(x0, x1, np.nan, y0, y1, np.nan))
    return ends[:, :3].ravel(), ends[:, 3:].ravel()
