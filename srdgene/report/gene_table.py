"""The page's gene table: that of genes.tsv, with the columns that the page adds."""

import numpy as np
import pandas as pd
from numpy import ndarray

from srdgene.charts.choice import Result
from srdgene.charts.cohorts import cohort_effects


def gene_table(result: Result) -> pd.DataFrame:
    genes, added = result.genes, {"tested": _were_tested(result)}
    if "q_value_given_labels" in genes:
        as_given = genes["q_value_given_labels"] <= result.summary["parameters"]["fdr"]
        if (depends := (as_given != genes["selected"]).to_numpy()).any():
            added["depends_on_overruled_labels"] = depends
    if "cohorts" in result.stored and "within" not in result.summary:
        added |= _by_cohort(result)
    return pd.concat([genes, pd.DataFrame(added, genes.index)], axis=1)


def _were_tested(result: Result) -> ndarray:
    """A gene that is too rare or never varies is stored with p- and q-values of 1."""
    genes = result.genes
    tested = genes["q_value"].notna().to_numpy(copy=True)
    if "q_value_given_labels" not in genes:  # a result of schema 1
        return tested
    has_ones = ((genes["p_value"] == 1) & (genes["q_value_given_labels"] == 1)).to_numpy()
    amounts = genes.filter(["mean_in", "mean_out"]).sum(axis=1).to_numpy()
    for contrast in result.gene_lists():
        rows = result.places("genes", contrast)
        n_untested, rows = len(rows) - contrast.get("n_tested", len(rows)), rows[has_ones[rows]]
        # A tested gene may have them too, but is not as rare.
        tested[rows[np.argsort(amounts[rows], kind="stable")[:n_untested]]] = False
    return tested


def _by_cohort(result: Result) -> dict[str, ndarray]:
    found = [cohort_effects(result, contrast) for contrast in result.contrasts()]
    effects, agree = map(np.concatenate, zip(*found, strict=True))
    return {"same_direction_in_cohorts": agree} | {
        f"effect_{cohort}{end}": effects[:, code, place]
        for code, cohort in enumerate(result.stored["cohorts"]["cohort"])
        for place, end in enumerate(["", "_low", "_high"])
    }
