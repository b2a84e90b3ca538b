"""The tables behind the figures of tuning and of stability."""

import numpy as np
import pandas as pd

from srdgene.selection.engine import Selection
from srdgene.study.setup import Setup

_GENES_ON_PATH = 25  # of highest score, and as many of the others


def curve_table(setup: Setup, selection: Selection) -> pd.DataFrame:
    """The inner cross-validation of a model tuned on all samples."""
    groups = setup.design.classes.outcome_names
    rows = [
        (
            group, l2, curve.grid.l1s[row, place], error, curve.standard_errors[row, place],
            (row, place) == curve.best, (row, place) == curve.one_se,
        )
        for group, tuned in zip(groups, selection.tuned.on_all_samples, strict=False)
        for curve in [tuned.curve]
        for row, l2 in enumerate(curve.grid.l2s)
        for place, error in enumerate(curve.errors[row])
    ]  # fmt: skip
    columns = ["group", "l2", "l1", "error", "standard_error", "is_min", "is_1se"]
    table = pd.DataFrame(rows, columns=columns).astype({"group": "category"})
    return table.iloc[
        np.lexsort((-table["l1"], table["l2"], pd.factorize(table["group"])[0]))
    ].reset_index(drop=True)


def path_table(setup: Setup, selection: Selection) -> pd.DataFrame:
    """The share of half-samples that chose a gene at each l1.

    Where the best genes are all chosen always, only the others show how the path runs.
    """
    tables = []
    for group, found in zip(setup.design.classes.outcome_names, selection.genes, strict=False):
        order = np.argsort(-found.score, kind="stable")
        best, others = order[:_GENES_ON_PATH], order[_GENES_ON_PATH:]
        others = others[(found.score[others] > 0) & (found.score[others] < 1)]
        top = np.concatenate([best, others[:: max(-(-len(others) // _GENES_ON_PATH), 1)]])
        l1s = found.path.l1s
        table = {
            "group": group,
            "position": np.tile(setup.values.fitted[top], len(l1s)),
            "l1": np.repeat(l1s, len(top)),
            "share": found.path.shares.toarray()[:, top].ravel(),
        }
        tables.append(pd.DataFrame(table))
    return pd.concat(tables, ignore_index=True).astype({"group": "category"})
