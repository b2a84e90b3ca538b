"""The gene table again, in the shape that scanpy's `rank_genes_groups` functions read."""

from typing import Any

import numpy as np
import pandas as pd

from srdgene.study.labels import means_rest
from srdgene.study.setup import Setup

_FIELDS = {
    "names": ("gene", object),
    "scores": ("frequency", np.float32),
    "logfoldchanges": ("log2_fold_change", np.float32),
    "pvals": ("p_value", np.float64),
    "pvals_adj": ("q_value", np.float64),
}


def rank_genes_groups_fields(setup: Setup, genes: pd.DataFrame) -> dict[str, Any]:
    """scanpy takes a list's first genes for markers, so its score is the signed frequency.

    Scores fall with the rank: a gene scores no more than one of its direction that ranks above it.
    """
    sign = genes["direction"].cat.codes.to_numpy() - 1
    signed = genes.assign(
        frequency=genes["frequency"].groupby([genes["group"].cat.codes, sign]).cummin() * sign
    )
    order = np.lexsort((genes["rank"] * np.where(sign < 0, -1, 1), -sign, genes["group"].cat.codes))
    signed, groups = signed.iloc[order], list(genes["group"].cat.categories)
    options = setup.design.options
    classes, reference = setup.design.classes, "rest"
    if not means_rest(options.reference, classes.names):
        reference = classes.contrast_names(classes.contrasts[0])[1]
    if len(groups) == 1 and (options.groups, reference) == ("all", "rest"):
        # Of two classes scanpy lists both, and some of its plots need both.
        mirrored = signed[::-1]
        opposite = {name: 0 - mirrored[name] for name in ("frequency", "log2_fold_change")}
        signed, groups = (
            pd.concat([signed, mirrored.assign(**opposite)]),
            setup.design.classes.outcome_names,
        )
    fields: dict[str, Any] = {
        field: np.rec.fromarrays(
            signed[column].to_numpy(dtype).reshape(len(groups), -1),
            dtype=[(group, dtype) for group in groups],
        )
        for field, (column, dtype) in _FIELDS.items()
    }
    fields["params"] = {
        "groupby": str(options.groupby),
        "reference": reference,
        "method": "srdgene",
        "use_raw": options.use_raw,
        "layer": options.layer,
    }
    return fields
