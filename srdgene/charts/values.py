"""Genes' values by sample and by class."""

from typing import Any

import numpy as np
import pandas as pd
from numpy import ndarray

from srdgene.charts import choice
from srdgene.charts.chart import (
    DIVERGING,
    GREY,
    PALE,
    ROW,
    Axis,
    Cells,
    Chart,
    ColourScale,
    Line,
    Mark,
    Points,
    around,
    named_axis,
    segments,
)
from srdgene.charts.choice import Result, evenly
from srdgene.charts.expression import Expression
from srdgene.charts.labels import gene_labels, labels, list_names

MOST_SAMPLES = 600  # drawn one by one
_GENES_IN_ALL = 40
_BLOCK_NAME = 22  # characters
_LARGEST_Z = 2.5
_FULL_DOT = 10.5


def heatmap(
    result: Result, expression: Expression, group: Any = None, n_genes: int | None = None
) -> Chart:
    genes, x, blocks, which = _markers(result, expression, group, n_genes)
    drawn = expression.some_rows(MOST_SAMPLES)
    codes, classes = expression.codes[drawn], labels(expression.classes)
    noun, height = expression.sample_noun, max(216, 1.7 * ROW * len(classes))

    # The rows of a small class are repeated until it is as tall as its name.
    sizes = np.bincount(codes)
    sizes *= np.ceil(sizes.max() / sizes / max(height / ROW / len(sizes) / 1.3, 1)).astype(int)
    members = (np.flatnonzero(codes == code) for code in range(len(sizes)))
    rows = np.concatenate([m[evenly(len(m), int(n))] for m, n in zip(members, sizes, strict=True)])
    ends, right = sizes.cumsum() - 0.5, len(genes) - 0.5
    z_scores = _z_scores(expression.values(genes["position"].to_numpy(), drawn))
    marks: list[Mark] = [
        Cells(z_scores[rows], colour=GREY),
        Line(*segments(-0.5, ends[:-1], right, ends[:-1]), width=0.8),
        Line(*segments(_borders(genes), -0.5, _borders(genes), ends[-1]), width=0.8),
    ]
    suspects = np.flatnonzero(expression.samples["suspect"].to_numpy()[drawn])
    if len(suspects):
        places = [np.flatnonzero(rows == row).mean() for row in suspects]
        marks.append(
            Points([right] * len(places), places, shape="<", size=6, name=result.suspect_name)
        )
    y = Axis(f"{noun.capitalize()}s", (ends[-1], -0.5), names=classes, ticks=ends - sizes / 2)
    scale = ColourScale("z-score", (-_LARGEST_Z, _LARGEST_Z), DIVERGING)
    size = (max(11 * len(genes), 245), height)
    title, note = f"Expression by {noun}: {which}", sampling_note(expression, len(drawn))
    return Chart(title, x, y, marks, size, scale, note=note, blocks=blocks)


def dotplot(
    result: Result, expression: Expression, group: Any = None, n_genes: int | None = None
) -> Chart:
    genes, x, blocks, which = _markers(result, expression, group, n_genes)
    values, classes = expression.values(genes["position"].to_numpy()), labels(expression.classes)
    table = pd.DataFrame(values)
    above = table.gt(0 if expression.zero_is_absent else table.median()).where(table.notna())
    shares, means = (
        pd.DataFrame(part, dtype=float).groupby(expression.codes).mean().fillna(0).to_numpy()
        for part in (above, _z_scores(values))
    )
    limit = float(np.clip(np.abs(means).max(), 1, _LARGEST_Z))
    rows, columns = np.indices(means.shape).reshape(2, -1)
    meaning = "express it" if expression.zero_is_absent else "above median"
    borders = segments(_borders(genes), -0.5, _borders(genes), len(classes) - 0.5)
    marks = [
        Line(*borders, colour=PALE, width=0.6),
        Points(columns, rows, size=_FULL_DOT * shares.ravel() ** 0.5, values=means.ravel()),
        *(
            Points(size=_FULL_DOT * share**0.5, colour=GREY, name=f"{share:.0%} {meaning}")
            for share in (0.1, 0.5, 1.0)
        ),
    ]
    size = (max(12 * len(genes), 190), max(16 * len(classes), 160))
    scale = ColourScale("Mean z-score", (-limit, limit), DIVERGING)
    note = sampling_note(expression, len(values))
    title = f"Expression by {'outcome' if result.response else 'class'}: {which}"
    y = named_axis(classes, falling=True)
    return Chart(title, x, y, marks, size, scale, note=note, blocks=blocks)


def gene(result: Result, expression: Expression, name: str) -> Chart:
    """`geneChart` in the report's gene.js draws the same from the page's data."""
    genes = result.genes
    own = expression.present(genes[genes["position"] == result.find_gene(name)].head(1))
    position, drawn = own["position"].to_numpy(), expression.some_rows(MOST_SAMPLES)
    values, codes = expression.values(position, drawn)[:, 0], expression.codes[drawn]
    means, spreads, detected = (part[:, 0] for part in expression.by_class(position))
    lows = (means - spreads).clip(0 if expression.zero_is_absent else -np.inf)
    rows, heights = np.arange(len(means)), jittered(codes)
    marks: list[Mark] = [
        Points(values[codes == row], heights[codes == row], colour=colour, size=3.5)
        for row, colour in enumerate(expression.colours)
    ]
    if (suspect := expression.samples["suspect"].to_numpy()[drawn]).any():
        marks.append(
            Points(values[suspect], heights[suspect], size=7, hollow=True, name=result.suspect_name)
        )
    marks += [
        Line(*segments(lows, rows, means + spreads, rows), width=1, name="mean ± SD"),
        Line(*segments(means, rows - 0.35, means, rows + 0.35), width=2),
    ]
    names = labels(expression.classes)
    if expression.zero_is_absent:
        names = [f"{name} ({share:.0%})" for name, share in zip(names, detected, strict=True)]
    x = Axis(expression.unit, around(values, lows, means + spreads))
    y = named_axis(names, "Class (detected in)" if expression.zero_is_absent else "", falling=True)
    size = (290, max(22 * len(names), 140))
    note = sampling_note(expression, len(drawn))
    of_its_symbol = pd.concat([own, genes[genes["symbol"] == own["symbol"].iloc[0]]])
    return Chart(gene_labels(of_its_symbol)[0], x, y, marks, size, note=note)


def jittered(codes: ndarray) -> ndarray:
    """Heights around each class's row, spread without chance by steps of the golden ratio."""
    steps = pd.Series(codes).groupby(codes).cumcount().to_numpy()
    return codes + 0.6 * (steps * 0.618034 % 1 - 0.5)


def sampling_note(expression: Expression, n_drawn: int) -> str:
    n = expression.sizes.sum()
    return f"{n_drawn:,} of {n:,} {expression.sample_noun}s are drawn" if n_drawn < n else ""


def _markers(
    result: Result, expression: Expression, group: Any, n_genes: int | None
) -> tuple[pd.DataFrame, Axis, Axis | None, str]:
    """The genes to show, their axis, that of the lists they are from, and which they are."""
    contrasts = result.gene_lists(group)
    n_each = choice.genes_each(n_genes, len(contrasts), _GENES_IN_ALL)
    genes = expression.present(choice.markers(result, contrasts, n_each, once=True))
    axis = named_axis(gene_labels(genes))
    axis.genes = genes["position"].to_numpy()
    middles = pd.Series(range(len(genes))).groupby(genes["block"].to_numpy()).mean()
    names = labels(np.array(list_names(contrasts), object)[middles.index], _BLOCK_NAME)
    blocks = Axis("", axis.limits, names=names, ticks=middles.to_numpy())
    n, features = choice.n_selected_genes(result, contrasts), f"{result.feature_noun}s"
    which = f"{len(genes):,} of {n:,}" if len(genes) < n else "all"
    which = f"{which} selected {features}" if n else f"top {features} (none is selected)"
    return genes, axis, blocks if len(contrasts) > 1 else None, which


def _borders(genes: pd.DataFrame) -> ndarray:
    """Where one class's genes end and the next one's begin."""
    return np.flatnonzero(np.diff(genes["block"])) + 0.5


def _z_scores(values: ndarray) -> ndarray:
    """A missing value stays NaN, and a constant gene is 0."""
    known = np.ma.masked_invalid(values)
    spreads = known.std(axis=0).filled(0)
    return (values - known.mean(axis=0).filled(0)) / np.where(spreads > 0, spreads, np.inf)
