"""The result's table by gene."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy import ndarray

from srdgene import annotation
from srdgene.messages import Notes
from srdgene.results.section import Column
from srdgene.results.tested import Tested
from srdgene.selection.ranking import gene_orders, papers_order
from srdgene.study.setup import Setup

# A result has those that its stages made. New ones go last, since programs may count columns.
COLUMNS = (
    "group", "rank", "gene", "accession", "symbol", "gene_name", "count", "frequency", "direction",
    "mean_coef", "score", "q_value", "selected", "log2_fold_change", "log2_fold_change_low",
    "log2_fold_change_high", "p_value", "mean_in", "mean_out", "pct_in", "pct_out",
    "q_value_given_labels", "position", "within", "statistic", "log2_fold_change_corrected",
    "log2_fold_change_in_level", "log2_fold_change_in_others", "hazard_ratio", "hazard_ratio_low",
    "hazard_ratio_high",
)  # fmt: skip


def gene_names(var: pd.DataFrame, notes: Notes | None = None) -> pd.DataFrame:
    """The columns gene, accession, symbol and gene_name, for every gene of the matrix."""
    names, sentences = annotation.gene_table(var)
    for sentence in sentences:
        if notes is not None:
            notes.note(sentence)
    names = names.reset_index(drop=True)
    names.insert(0, "gene", var.index.astype(str))
    return names


def gene_table(
    setup: Setup, tested: Tested, by_group: Mapping[str, Mapping[str, Column]], names: pd.DataFrame
) -> pd.DataFrame:
    """A row for each contrast and listed gene, in the order of their ranks.

    `names` are those of `gene_names`.
    """
    values, groups = setup.values, setup.outcome.groups
    names = names.iloc[values.listed].astype("category")
    alphabetical = names["gene"].cat.codes.to_numpy()
    fitted = np.searchsorted(values.listed, values.fitted)
    constant = np.delete(np.arange(len(names)), fitted)
    constant = constant[np.argsort(alphabetical[constant], kind="stable")]
    of_groups = [by_group[group] for group in groups]
    orders = _orders(setup, tested, of_groups, alphabetical[fitted])

    def ranked(column: Column | None, order: ndarray) -> ndarray:
        if column is None:  # such as the frequencies of a class without a model
            return np.full(len(names), np.nan)
        return np.pad(column.values[order], (0, len(constant)), constant_values=column.of_constant)

    columns = {
        name: np.concatenate(
            [ranked(own.get(name), order) for own, order in zip(of_groups, orders, strict=True)]
        )
        for name in COLUMNS
        if any(name in own for own in of_groups)
    }
    places = np.concatenate([part for order in orders for part in (fitted[order], constant)])
    columns |= {name: column.array.take(places) for name, column in names.items()}
    columns |= {
        "group": pd.Categorical.from_codes(np.repeat(range(len(groups)), len(names)), groups),
        "rank": np.tile(np.arange(1, len(names) + 1), len(groups)),
        "direction": pd.Categorical.from_codes(columns["direction"] + 1, ["down", "", "up"]),
        "position": values.listed[places],
    }
    return pd.DataFrame({name: columns[name] for name in COLUMNS if name in columns}, copy=False)


def _orders(
    setup: Setup, tested: Tested, of_groups: list[Mapping[str, Column]], names: ndarray
) -> ndarray:
    def column(own: Mapping[str, Column], name: str) -> ndarray:
        return own[name].values if name in own else np.zeros(len(names))

    if setup.options.preset == "paper":
        keys = ("count", "mean_abs_coef", "score")
        return np.array(
            [
                papers_order(*(column(own, key) for key in keys), test=test, names=names)
                for own, test in zip(of_groups, tested.tests, strict=True)
            ]
        )
    counts = [column(own, "count") for own in of_groups]
    return gene_orders(setup.study, counts, tested.tests, tested.fdr, names)
