"""The tables behind the figures of tuning and of stability."""

import numpy as np
import pandas as pd

from srdgene.selection.engine import Selection
from srdgene.study.setup import Setup

_GENES_ON_PATH = 50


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
    """For the genes of highest score, the share of half-samples that chose them at each l1."""
    tables = []
    for group, found in zip(setup.design.classes.outcome_names, selection.genes, strict=False):
        top = np.argsort(-found.score, kind="stable")[:_GENES_ON_PATH]
        l1s = found.path.l1s
        table = {
            "group": group,
            "position": np.tile(setup.values.fitted[top], len(l1s)),
            "l1": np.repeat(l1s, len(top)),
            "share": found.path.shares.toarray()[:, top].ravel(),
        }
        tables.append(pd.DataFrame(table))
    return pd.concat(tables, ignore_index=True).astype({"group": "category"})
