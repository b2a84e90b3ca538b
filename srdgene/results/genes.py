"""The result's table by gene."""

from typing import Any

import numpy as np
import pandas as pd

from srdgene import annotation
from srdgene.fitting.plan import Plan
from srdgene.messages import Notes
from srdgene.selection.engine import Selection
from srdgene.selection.ranking import gene_order
from srdgene.study.setup import Setup
from srdgene.testing.effects import log2_fold_changes, side_means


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
    setup: Setup, selection: Selection, plan: Plan, notes: Notes, *, fdr: float, log1p: Any
) -> pd.DataFrame:
    """A row for each contrast and gene, by falling frequency."""
    design, values, study = setup
    names = gene_names(values.source.var, notes).iloc[values.listed].astype("category")
    fitted = np.searchsorted(values.listed, values.fitted)
    fold_changes = np.zeros((len(study.contrasts), len(names)))
    fold_changes[:, fitted] = log2_fold_changes(values, side_means(study), log1p)
    tables = []
    for of_fitted, fold_change in zip(selection.genes, fold_changes, strict=True):
        found = of_fitted.among(fitted, len(names))
        sign = np.sign(np.where(found.mean_coef != 0, found.mean_coef, found.difference))
        table = names.assign(
            count=found.count,
            frequency=found.count / plan.n_models,
            direction=pd.Categorical.from_codes(sign.astype(int) + 1, ["down", "", "up"]),
            mean_coef=found.mean_coef,
            score=found.score,
            q_value=found.q_value,
            selected=found.q_value <= fdr,
            p_value=found.p_value,
            log2_fold_change=fold_change,
            position=values.listed,
        ).iloc[gene_order(found, names["gene"].cat.codes.to_numpy())]
        table.insert(0, "rank", np.arange(1, len(names) + 1))
        tables.append(table)
    table = pd.concat(tables, ignore_index=True)
    groups = design.classes.outcome_names[: len(tables)]
    table.insert(0, "group", pd.Categorical.from_codes(np.arange(len(table)) // len(names), groups))
    return table
