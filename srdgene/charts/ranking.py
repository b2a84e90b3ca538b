"""The evidence for genes: frequency, effect and q-value."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from numpy import ndarray
from numpy.lib.stride_tricks import sliding_window_view

from srdgene.charts import choice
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
    Shape,
    around,
    segments,
)
from srdgene.charts.choice import Contrast, Result
from srdgene.charts.labels import (
    contrast_name,
    contrast_title,
    gene_labels,
    labels,
    list_names,
    room_for,
    shared_title,
)
from srdgene.errors import InputError

_DIRECTIONS: dict[str, tuple[Shape, str]] = {"up": ("^", RED), "down": ("v", BLUE), "": ("o", GREY)}
_VOLCANO = (290, 230)
_STEPS = sorted(
    product([-80, -60, -40, -25, -14, -6, 6, 14, 25, 40, 60, 80], range(-45, 46, 9)),
    key=lambda step: np.hypot(*step),
)
_CLEARANCE = 5  # points from a name to the centre of any dot
_DOT_REACH = 2  # points, its radius
_LEAST_Q = 1e-300


def frequency(result: Result, group: Any = None, n_genes: int | None = None) -> Chart:
    """A bar gives each gene's weight, which still tells genes apart where all are at 100%."""
    contrasts = result.modelled(result.gene_lists(group))
    several = len(contrasts) > 1
    n_each = choice.genes_each(n_genes, len(contrasts), 40 if several else 25)
    parts = [result.rows("genes", contrast).head(n_each) for contrast in contrasts]
    genes = pd.concat(parts)
    blocks = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    rows = np.arange(len(genes)) + (blocks + 1 if several else 0)  # a row for each class's name
    weights = genes["mean_coef"].abs()
    weights = (weights / weights.groupby(blocks).transform("max")).fillna(0).to_numpy()
    shares, selected = genes["frequency"].to_numpy(), genes["selected"].to_numpy()

    bars = segments(0, rows, weights, rows)
    marks: list[Mark] = [
        Line(*bars, colour="#E2E2E2", width=7, name="relative weight"),
        Line(*segments(0, rows, shares, rows), colour=GREY, width=0.5, dash=":"),
    ]
    for direction, (shape, colour) in _DIRECTIONS.items():
        own = (genes["direction"] == direction).to_numpy()
        for hollow, these in ((False, own & selected), (True, own & ~selected)):
            if these.any():
                name = f"{direction or 'level'}, {'not selected' if hollow else 'selected'}"
                style: dict[str, Any] = {"shape": shape, "colour": colour, "hollow": hollow}
                marks.append(Points(shares[these], rows[these], size=6, name=name, **style))
    if several:
        for block, name in enumerate(labels(list_names(contrasts))):
            marks.append(Label(name, 0.01, rows[blocks == block][0] - 0.9, bold=True))
    models = "" if "within" in contrasts[0] else f" in {result.summary['n_models']:,} models"
    x = Axis(f"Selection frequency{models}", (0, 1.03), "percent")
    y = Axis(
        "", (rows[-1] + 0.6, -0.6), names=gene_labels(genes), ticks=rows,
        genes=genes["position"].to_numpy(),
    )  # fmt: skip
    n_selected = sum(contrast["n_selected"] for contrast in contrasts)
    note = f"The first {len(parts[0]):,}"
    if several:
        note += " of each"
    else:
        note += f"; {n_selected:,} selected in all" if n_selected else "; none is selected"
    title = f"Selection frequency: {shared_title(contrasts)}"
    return Chart(title, x, y, marks, (260, ROW * max(rows[-1] + 1, 8)), note=note)


def volcano(result: Result, contrast: Contrast, n_names: int = 10) -> Chart:
    choice.check_count("n_names", n_names, 0)
    genes = result.rows("genes", contrast)
    if not contrast["has_q_values"]:
        raise InputError(f"There are no q-values for {contrast_name(contrast)}.")
    (effects, effect), q_values = _effects(result, genes), genes["q_value"].to_numpy(float)
    known = np.flatnonzero(np.isfinite(effects) & np.isfinite(q_values))
    if not len(known):
        raise InputError("There are no fold changes: scaling the genes has lost them.")
    effects, evidence = effects[known], -np.log10(q_values[known].clip(_LEAST_Q))
    selected, positions = (genes[name].to_numpy()[known] for name in ("selected", "position"))
    fdr = result.summary["parameters"]["fdr"]
    reach, limit = around(np.abs(effects), [0], margin=0.08)[1], -np.log10(max(fdr, _LEAST_Q))
    x = Axis(effect, (-reach, reach))
    low, high = around(evidence, [0, limit], margin=0.06)
    y = Axis("−log₁₀ q-value", (low, high * (1 + 2 * ROW / _VOLCANO[1])))  # names go above too

    # Where they fall, in points. Of genes that would hide each other, the best ranked is drawn.
    across = (effects + reach) / (2 * reach) * _VOLCANO[0]
    up = (evidence - y.limits[0]) / (y.limits[1] - y.limits[0]) * _VOLCANO[1]
    drawn = ~pd.Index((across // 1.5 * 1000 + up // 1.5) * 2 + selected).duplicated()
    marks: list[Mark] = []
    for name, colour, these in (
        ("not selected", PALE, ~selected),
        ("down", BLUE, selected & (effects < 0)),
        ("up", RED, selected & (effects >= 0)),
    ):
        shown, name = these & drawn, f"{name} ({these.sum():,})"
        style: dict[str, Any] = {"colour": colour, "name": name, "genes": positions[shown]}
        marks.append(Points(effects[shown], evidence[shown], size=3.2, **style))
    marks.append(Line(x.limits, [limit] * 2, colour=GREY, width=0.8, dash=":", name=f"q = {fdr:g}"))

    leading = np.flatnonzero(selected)[:n_names]
    names = gene_labels(genes.iloc[known[leading]], 18)
    places = _free_places(names, leading, across.astype(int), up.astype(int))
    for name, gene, place in zip(names, leading, places, strict=True):
        if place is not None:
            at_x = effects[gene] + place[0] * 2 * reach / _VOLCANO[0]
            at_y = evidence[gene] + place[1] * (y.limits[1] - y.limits[0]) / _VOLCANO[1]
            marks.append(Line([effects[gene], at_x], [evidence[gene], at_y], width=0.4))
            marks.append(Label(name, at_x, at_y, align="right" if place[0] < 0 else "left"))
    return Chart(f"Volcano plot: {contrast_title(contrast)}", x, y, marks, _VOLCANO)


def _effects(result: Result, genes: pd.DataFrame) -> tuple[ndarray, str]:
    """With their name."""
    if result.is_survival:
        return np.log2(genes["hazard_ratio"].to_numpy()), "Log₂ hazard ratio, per SD of the gene"
    changes = genes["log2_fold_change"].to_numpy(float)
    if not np.nan_to_num(changes).any() and "mean_in" in genes:  # scaling has lost them
        return (genes["mean_in"] - genes["mean_out"]).to_numpy(), "Difference of the means"
    if not result.response:
        return changes, "Log₂ fold change"
    step = f"{result.response['step']} of {labels([result.column], 16)[0]}"
    return changes, f"Log₂ fold change, per {step}"


def _near(across: ndarray, up: ndarray, reach: int) -> ndarray:
    """A mask of the plot, point by point: where a dot is within `reach`."""
    is_near: ndarray = np.zeros(_VOLCANO, bool)
    is_near[across, up] = True
    for _ in range(2):  # along each axis in turn
        padded = np.pad(is_near, [(0, 0), (reach, reach)])
        is_near = np.transpose(sliding_window_view(padded, 2 * reach + 1, axis=1).any(axis=2))
    return is_near


def _free_places(
    names: list[str], named: ndarray, across: ndarray, up: ndarray
) -> Iterator[tuple[int, int] | None]:
    """For each name, the shortest step from its dot to where it is clear of all dots and names.

    A step whose line crosses no other dot comes before any that does.
    """
    is_taken, is_name = _near(across, up, _CLEARANCE), np.zeros(_VOLCANO, bool)
    is_dot = _near(across, up, _DOT_REACH)
    for name, x, y in zip(names, across[named].tolist(), up[named].tolist(), strict=True):
        room, free = int(1.3 * room_for([name])) + 2, []  # a narrow page squeezes the axis
        for right, higher in _STEPS:
            left, bottom = x + right - (room - 1) * (right < 0), y + higher - ROW // 2
            box = np.s_[max(left, 0) : left + room, max(bottom, 0) : max(bottom + ROW, 0)]
            if is_taken[box].shape != (room, ROW) or is_taken[box].any():
                continue
            path = np.linspace((x, y), (x + right, y + higher), 40, False, dtype=int)
            if is_name[leader := tuple(path.T)].any():
                continue
            has_left_its_dot = np.abs(path - (x, y)).max(axis=1) > _DOT_REACH
            if not (is_dot[leader] & has_left_its_dot).any():
                free = [((right, higher), box, leader)]
                break
            free.append(((right, higher), box, leader))
        if not free:
            yield None
            continue
        step, box, leader = free[0]
        is_taken[box] = is_taken[leader] = is_name[box] = True
        yield step
