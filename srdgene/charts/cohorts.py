"""Whether the cohorts of a run agree on its genes."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from srdgene.charts.chart import (
    GREY,
    MOST_IN_LEGEND,
    Axis,
    Chart,
    Line,
    Mark,
    Points,
    around,
    colour_of,
    named_axis,
    segments,
)
from srdgene.charts.choice import Contrast, Result
from srdgene.charts.labels import contrast_title, gene_labels, labels

_N_GENES = 15


class CohortEffects(NamedTuple):
    """By row of the contrast in the gene table; NaN or False for a gene that never varies."""

    effects: ndarray  # genes x cohorts x (effect, low, high)
    agree: ndarray


def cohort_effects(result: Result, contrast: Contrast) -> CohortEffects:
    """The stored table follows the gene table, with the cohorts of a gene together."""
    table, n_cohorts = result.rows("cohort_genes", contrast), len(result.stored["cohorts"])
    effects = table[["effect", "low", "high"]].to_numpy().reshape(-1, n_cohorts, 3)
    n_constant = len(result.rows("genes", contrast)) - len(effects)
    return CohortEffects(
        np.pad(effects, [(0, n_constant), (0, 0), (0, 0)], constant_values=np.nan),
        np.pad(table["agree"].to_numpy()[::n_cohorts], (0, n_constant)),
    )


def effects(result: Result, contrast: Contrast) -> Chart:
    genes, names = result.rows("genes", contrast).head(_N_GENES), result.stored["cohorts"]["cohort"]
    shown = cohort_effects(result, contrast).effects[: len(genes)]
    y = named_axis(gene_labels(genes), falling=True)
    y.genes = genes["position"].to_numpy()
    marks: list[Mark] = [Line([0, 0], y.limits, colour=GREY, width=0.8)]
    for code, name in enumerate(labels(names)):
        effect, low, high = shown[:, code].T
        rows = np.arange(len(genes)) + 0.7 * ((code + 0.5) / len(names) - 0.5)
        name, colour = name if len(names) <= MOST_IN_LEGEND else "", colour_of(code)
        marks.append(Line(*segments(low, rows, high, rows), colour=colour, width=0.7))
        marks.append(Points(effect, rows, colour=colour, shape="o" if code < 7 else "s", name=name))
    what = "Change over two SDs of the outcome" if result.response else "Difference of the classes"
    x = Axis(f"{what}, in SDs", around(shown.ravel(), [0]))
    height = max(len(genes) * min(6 * len(names) + 4, 40), 140)
    note = f"The first {len(genes)} genes"
    return Chart(
        f"Effect by cohort: {contrast_title(contrast)}", x, y, marks, (290, height), note=note
    )
