"""Curves over the penalty, and the loss."""

import numpy as np
from numpy import ndarray

from srdgene.charts import choice
from srdgene.charts.chart import (
    BLUE,
    COLOURS,
    GREEN,
    GREY,
    PALE,
    RED,
    ROW,
    Axis,
    Band,
    Chart,
    Line,
    Mark,
    Points,
    colour_of,
)
from srdgene.charts.choice import Contrast, Result
from srdgene.charts.labels import contrast_title, gene_labels

_OTHERS = {"-": "other, selected", "--": "other, not selected"}
_SAME_SHARE = 0.02  # closer lines hide each other


def stability_path(result: Result, contrast: Contrast, n_genes: int = 7) -> Chart:
    """Genes whose lines coincide share one entry, so that each name has a line to be seen."""
    choice.check_count("n_genes", n_genes)
    path, ranked = result.rows("stability_path", contrast), result.rows("genes", contrast)
    l1s, steps = np.unique(path["l1"], return_inverse=True)
    positions, owners = np.unique(path["position"], return_inverse=True)
    shares = np.zeros((len(positions), len(l1s)))
    shares[owners, steps] = path["share"]
    genes = ranked[np.isin(ranked["position"], positions)]
    genes = genes.sort_values("score", ascending=False, kind="stable")
    shares, selected = (
        shares[np.searchsorted(positions, genes["position"])],
        genes["selected"].array,
    )

    alike = (np.abs(shares[:, None] - shares).max(axis=2) <= _SAME_SHARE).argmax(axis=1)
    firsts = np.flatnonzero(alike == np.arange(len(alike)))
    names = gene_labels(genes, 24)
    lines = [
        Line(l1s, shares[gene], colour=PALE, width=0.7, dash="-" if selected[gene] else "--")
        for gene in firsts
    ]
    named, others = lines[:n_genes], lines[n_genes:]
    for number, (line, gene) in enumerate(zip(named, firsts, strict=False)):
        name, n_more = names[gene], (alike == gene).sum() - 1
        if shares[gene].min() == 1:  # there may be more of these than were stored
            always = ranked[ranked["score"] > 1 - 1e-6]
            name, n_more = gene_labels(always.head(1), 24)[0], len(always) - 1
        line.name = name + (f" and {n_more:,} more" if n_more else "")
        line.colour, line.width = colour_of(number), 1.4
    keys = [
        Line(colour=PALE, width=0.7, dash=dash, name=_OTHERS[dash])
        for dash in sorted({line.dash for line in others})
    ]
    y = Axis("Half-samples that chose the gene", (-0.02, 1.03), "percent")
    size = (270, max(170, (ROW + 2) * (len(named) + 2)))
    n_chosen = max((ranked["score"] > 0).sum(), len(genes))
    note = f"{len(genes)} of {n_chosen:,} genes, with the best named"
    marks: list[Mark] = [*others, *named, *keys]
    return Chart(
        f"Stability path: {contrast_title(contrast)}", _penalty_axis(l1s), y, marks, size, note=note
    )


def cv_curve(result: Result, contrast: Contrast) -> Chart:
    curve = result.rows("cv_curve", contrast)
    l1s, l2s, errors, spreads = curve[["l1", "l2", "error", "standard_error"]].to_numpy().T
    marks: list[Mark] = []
    for number, l2 in enumerate(np.unique(l2s)):
        l1, error, spread = (values[l2s == l2] for values in (l1s, errors, spreads))
        marks.insert(
            0, Band(l1, (error - spread).clip(0), error + spread, colour=colour_of(number))
        )
        marks.append(Line(l1, error, colour=colour_of(number), name=f"λ₂ = {l2:g}"))
    best, sparsest = ([curve[column].argmax()] for column in ("is_min", "is_1se"))
    x, limit = _penalty_axis(l1s), np.repeat((errors + spreads)[best], 2)
    marks += [
        Points(l1s[best], errors[best], name="minimum"),
        Line(x.limits, limit, colour=GREY, width=0.8, dash=":", name="minimum + 1 SE"),
        Points(
            l1s[sparsest], errors[sparsest], shape="s", size=9, hollow=True, name="one-SE choice"
        ),
    ]
    kind = "Balanced error" if result.summary["parameters"]["class_weight"] else "Error"
    kind = "Unexplained" if result.response else kind
    y = Axis(f"{kind} in the inner folds", (0, 1.05 * (errors + spreads).max() or 0.05), "percent")
    return Chart(f"Choice of penalty: {contrast_title(contrast)}", x, y, marks)


def losses() -> Chart:
    from srdgene.solver.kernels import losses as kernels  # numba is slow to import

    r = np.linspace(-2, 2, 401)
    hinge, convex = np.maximum(1 - r, 0), kernels.huber(r, 1.0)
    smoothed = kernels.value(r, 1.0, 1.0)
    marks: list[Mark] = [
        Line(r, hinge, name="hinge", colour=GREY, dash="--"),
        Line(r, np.minimum(hinge, 2), name="ramp", colour=GREEN),
        Line(r, smoothed, name="smoothed ramp T = φ − ψ", colour=RED, width=2.4),
        Line(r, convex, name="convex part φ", colour=BLUE, dash="-."),
        Line(r, convex - smoothed, name="subtracted part ψ", colour=COLOURS[3], dash=":"),
    ]
    x, y = Axis("Margin r = y f(x)", (-2, 2), "whole"), Axis("Loss", (-0.1, 4), "whole")
    return Chart("A wrong label costs the ramp at most 2", x, y, marks, (240, 180))


def _penalty_axis(l1s: ndarray) -> Axis:
    """A falling log scale, so that genes enter from left to right."""
    low, high = l1s.min() / 1.06, l1s.max() * 1.06
    decades = 10.0 ** np.arange(np.floor(np.log10(low)), np.ceil(np.log10(high)))
    for steps in ([1], [1, 2, 5], [1, 1.5, 2, 3, 4, 6, 8], [1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8]):
        ticks = [tick for tick in np.outer(decades, steps).ravel() if low < tick < high]
        if len(ticks) >= 3:
            break
    return Axis("Penalty λ₁", (high, low), "log", [f"{tick:g}" for tick in ticks], ticks)
