"""The gene table again, in the shape that scanpy's `rank_genes_groups` functions read."""

from typing import Any

import numpy as np
import pandas as pd
from anndata.utils import make_index_unique
from numpy import ndarray

from srdgene.study.labels import means_rest
from srdgene.study.setup import Setup

_FIELDS = {
    "names": ("gene", object),
    "scores": ("statistic", np.float32),
    "logfoldchanges": ("log2_fold_change", np.float32),
    "pvals": ("p_value", np.float64),
    "pvals_adj": ("q_value", np.float64),
}


def rank_genes_groups_fields(
    setup: Setup, genes: pd.DataFrame, obs: pd.DataFrame
) -> dict[str, Any]:
    """In the order of scanpy's own tests: from the highest score to the lowest."""
    names = setup.values.source.var.index
    if not names.is_unique:  # as `var_names_make_unique`, which scanpy's plots need, will have them
        genes = genes.assign(gene=make_index_unique(names.astype(str))[genes["position"]])
    order = np.lexsort((genes["rank"], -genes["statistic"], genes["group"].cat.codes))
    signed, groups = genes.iloc[order], list(genes["group"].cat.categories)
    options = setup.options
    classes, reference = setup.outcome, "rest"
    if not means_rest(options.reference, classes.names):
        reference = classes.reference_name
    if options.has_response:
        reference = ""
    elif len(groups) == 1 and (options.groups, reference) == ("all", "rest"):
        # Of two classes scanpy lists both, and some of its plots need both.
        mirrored = signed[::-1]
        opposite = {name: 0 - mirrored[name] for name in ("statistic", "log2_fold_change")}
        if "pct_in" in mirrored:
            opposite |= {"pct_in": mirrored["pct_out"], "pct_out": mirrored["pct_in"]}
        signed, groups = (
            pd.concat([signed, mirrored.assign(**opposite)]),
            setup.outcome.target_names,
        )
    # `rename_categories` renames the fields only if they stand in the order of the categories.
    column = obs[options.column]
    categories = list(map(str, column.cat.categories)) if column.dtype == "category" else []
    ordered = categories if sorted(categories) == sorted(groups) else groups

    def by_group(name: str, dtype: Any) -> ndarray:
        table = signed[name].to_numpy(dtype).reshape(len(groups), -1)
        return table[[groups.index(group) for group in ordered]]

    fields: dict[str, Any] = {
        field: np.rec.fromarrays(by_group(name, dtype), dtype=[(g, dtype) for g in ordered])
        for field, (name, dtype) in _FIELDS.items()
    }
    if not names.is_unique and "pct_in" in signed and not any("/" in group for group in groups):
        # Without these, `filter_rank_genes_groups` looks genes up in the matrix, and cannot.
        for field, name in (("pts", "pct_in"), ("pts_rest", "pct_out")):
            shares = map(pd.Series, by_group(name, float), by_group("gene", object))
            fields[field] = pd.DataFrame(dict(zip(ordered, shares, strict=True)))
    fields["params"] = {
        "groupby": "" if options.has_response else str(options.groupby),
        "reference": reference,
        "method": "srdgene",
        "use_raw": options.use_raw,
        "layer": options.layer,
    }
    return fields
