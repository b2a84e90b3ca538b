"""A chart, drawn with matplotlib."""

from typing import Any, TypeAlias

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis as DrawnAxis
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, NullLocator
from matplotlib.transforms import ScaledTranslation

from srdgene.charts.chart import GREY, ROW, Axis, Band, Cells, Chart, Label, Line, Mark, Points
from srdgene.charts.labels import room_for

Target: TypeAlias = Axes | Figure | None

_SMALL, _NORMAL = 8, 9  # points
_POINTS_PER_INCH = 72


def draw(chart: Chart, target: Target, show: bool | None) -> Axes | None:
    ax = target if isinstance(target, Axes) else _new_axes(chart, target)
    ax.grid(False)  # scanpy's settings turn it on
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize=_SMALL, length=3)
    colours: dict[str, Any] = {}
    if chart.scale:
        shades = LinearSegmentedColormap.from_list("", list(chart.scale.colours))
        colours = {"cmap": shades, "norm": Normalize(*chart.scale.limits)}
        _colour_bar(ax, ScalarMappable(**colours), chart.scale.label)
    keys = []
    for layer, mark in enumerate(chart.marks, 3):  # above the axes' own lines
        artist = _add(ax, mark, colours)
        artist.set(zorder=layer, label=mark.name, in_layout=False)
        if mark.name:
            keys.append((_key(mark) if isinstance(mark, Points) else artist, _plain(mark.name)))
    if keys:
        beside: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1.01, 1)}
        if chart.scale:  # under the colour bar
            beside = {"loc": "lower left", "bbox_to_anchor": (1.01, 0)}
        handles, names = zip(*keys, strict=True)
        ax.legend(handles, names, borderaxespad=0, frameon=False, fontsize=_SMALL, **beside)

    ax.set_xscale("log" if chart.x.scale == "log" else "linear")
    _label(ax.xaxis, chart.x, rotation=90 * _is_crowded(chart))
    _label(ax.yaxis, chart.y)
    ax.set(xlim=chart.x.limits, ylim=chart.y.limits)
    if chart.blocks:
        top = ax.secondary_xaxis("top")
        top.spines["top"].set_visible(False)
        top.tick_params(labelsize=_SMALL, length=3)
        _label(top.xaxis, chart.blocks, rotation=90 * _are_blocks_crowded(chart))
    above = 6 + _room_for_blocks(chart)
    title: dict[str, Any] = {"y": 1, "pad": above + ROW * bool(chart.note), "loc": "left"}
    ax.set_title(_plain(chart.title), fontsize=_NORMAL, fontweight="bold", **title)
    if chart.note:
        where: dict[str, Any] = {"xycoords": "axes fraction", "textcoords": "offset points"}
        ax.annotate(chart.note, (0, 1), (0, above), size=_SMALL, color=GREY, **where)
    if not show:
        return ax
    from matplotlib import pyplot

    pyplot.show()
    return None


def _new_axes(chart: Chart, figure: Figure | None) -> Axes:
    if figure is None:
        from matplotlib import pyplot  # slow to import

        figure = pyplot.figure()
    names = [mark.name for mark in chart.marks if mark.name]
    beside = max(room_for(names) + 40 * bool(names), 65 * bool(chart.scale), 10)
    below = room_for(chart.x.names or []) if _is_crowded(chart) else ROW
    width = (
        room_for(chart.y.names or ["100%"])
        + 30
        + max(chart.size[0] + beside, _room_for_title(chart))
    )
    height = max(chart.size[1], 15 * len(names)) + below + _room_for_blocks(chart) + 55
    figure.set_size_inches(width / _POINTS_PER_INCH, height / _POINTS_PER_INCH)
    figure.set_layout_engine("constrained")
    return figure.add_subplot()


def _is_crowded(chart: Chart) -> bool:
    """Whether the names under the x axis must stand on end."""
    names = chart.x.names or []
    return chart.x.scale != "log" and room_for(names) * len(names) > 0.9 * chart.size[0]


def _are_blocks_crowded(chart: Chart) -> bool:
    assert chart.blocks and chart.blocks.names and chart.blocks.ticks is not None
    left, right = chart.x.limits
    middles = np.asarray(chart.blocks.ticks)
    gaps = np.diff([2 * left - middles[0], *middles, 2 * right - middles[-1]])
    return room_for(chart.blocks.names) > 0.9 * gaps.min() * chart.size[0] / (right - left)


def _room_for_blocks(chart: Chart) -> float:
    if chart.blocks is None:
        return 0
    return 6 + (room_for(chart.blocks.names or []) if _are_blocks_crowded(chart) else ROW)


def _room_for_title(chart: Chart) -> float:
    return _NORMAL / _SMALL * room_for([chart.title])


def _add(ax: Axes, mark: Mark, colours: dict[str, Any]) -> Artist:
    match mark:
        case Points():
            style: dict[str, Any] = {"facecolors": mark.colour, "linewidths": 0}
            if mark.values is not None:
                style = {"c": mark.values, "edgecolors": GREY, "linewidths": 0.3, **colours}
            elif mark.hollow:
                style = {"facecolors": "none", "edgecolors": mark.colour, "linewidths": 0.8}
            sizes = np.square(mark.size)
            return ax.scatter(mark.x, mark.y, s=sizes, marker=mark.shape, clip_on=False, **style)
        case Line():
            style = {"color": mark.colour, "linewidth": mark.width, "linestyle": mark.dash}
            return ax.plot(mark.x, mark.y, solid_capstyle="butt", **style)[0]
        case Band():
            return ax.fill_between(mark.x, mark.low, mark.high, color=mark.colour, alpha=0.13, lw=0)
        case Cells():  # as shapes, since viewers of SVG and PDF blur a small image
            y, x = (np.arange(size + 1) - 0.5 for size in mark.values.shape)
            shades = colours["cmap"].with_extremes(bad=mark.colour)
            return ax.pcolormesh(x, y, mark.values, cmap=shades, norm=colours["norm"])
    assert isinstance(mark, Label)
    style = {"size": _SMALL, "color": mark.colour, "weight": "bold" if mark.bold else "normal"}
    return ax.text(mark.x, mark.y, _plain(mark.text), ha=mark.align, va="center", **style)


def _key(points: Points) -> Line2D:
    face, size = "none" if points.hollow else points.colour, float(np.max(points.size))
    return Line2D(
        [], [], ls="", marker=points.shape, ms=size, color=points.colour, mfc=face, mew=0.8
    )


def _label(drawn: DrawnAxis, axis: Axis, **style: Any) -> None:
    drawn.set_label_text(_plain(axis.label), fontsize=_NORMAL)
    drawn.set_minor_locator(NullLocator())
    if axis.names is not None:
        ticks = range(len(axis.names)) if axis.ticks is None else axis.ticks
        drawn.set_ticks(ticks, map(_plain, axis.names), **style)
        return
    drawn.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=axis.scale == "whole"))
    if axis.scale == "percent":
        drawn.set_major_formatter(lambda share, _: f"{share * 100:g}%")
    elif axis.scale == "whole":
        drawn.set_major_formatter("{x:,.0f}")


def _colour_bar(ax: Axes, colours: ScalarMappable, label: str) -> None:
    """Beside the top right corner, and of one size however large the axes are."""
    corner = ScaledTranslation(1, 1, ax.transAxes)  # type: ignore[arg-type]
    inches = ax.figure.dpi_scale_trans + corner
    bar = ax.figure.colorbar(colours, cax=ax.inset_axes((0.2, -1, 0.1, 1), transform=inches))
    bar.set_label(label, fontsize=_SMALL)
    bar.ax.tick_params(labelsize=_SMALL, length=2)


def _plain(text: str) -> str:
    """Never read as TeX."""
    return text.replace("$", r"\$")
