"""The tuned models' part of a result: each gene's frequency, their error, and their curves."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from srdgene.fitting.plan import Plan
from srdgene.messages import Notes
from srdgene.prediction.performance import contrast_figure, performance
from srdgene.results.section import Column, Section
from srdgene.selection.engine import Selection
from srdgene.selection.ranking import nogueira_stability
from srdgene.study.setup import Setup

_GENES_ON_PATH = 25  # of highest score, and as many of the others


def frequency_section(setup: Setup, plan: Plan, selection: Selection, notes: Notes) -> Section:
    study, groups, tuned = setup.study, setup.outcome.groups, selection.tuned
    n_unconverged = sum(not fit.converged for fits in tuned.models for fit in fits)
    if plan.n_folds < setup.options.n_folds:
        notes.note(
            f"{plan.n_folds} folds were used, not {setup.options.n_folds}: the smallest class has "
            f"too few samples{'' if study.design.donors is None else ' or donors'} for more."
        )
    if n_unconverged:
        notes.warn(f"In {n_unconverged:,} tuned models, some fit did not converge.")
    by_contrast = [_of_contrast(setup, plan, selection, number) for number in range(len(groups))]
    stabilities = [own["stability"] for own in by_contrast if own["stability"] is not None]
    rule = "one-standard-error" if study.settings.rule == "1se" else "minimum"
    return Section(
        summary={
            "n_models": plan.n_models,
            "error_of": f"{study.loss.method} tuned by the {rule} rule, the models whose "
            "genes are counted",
            **performance(setup, tuned.splits, tuned.scores, mixed=False),
            "mean_genes": float(np.mean([own["mean_genes"] for own in by_contrast])),
            "stability": float(np.mean(stabilities)) if stabilities else None,
            "n_unconverged": n_unconverged,
            "split_by_donor": study.design.donors is not None,
            "subsampled": study.is_subsampled,
        },
        parameters={
            **asdict(plan),
            "l2s": sorted({float(l2) for fit in tuned.on_all_samples for l2 in fit.curve.grid.l2s}),
            "n_l1": tuned.on_all_samples[0].curve.grid.l1s.shape[1],
            "inner_folds": study.settings.inner_folds,
        },
        summary_by_group=dict(zip(groups, by_contrast, strict=True)),
        columns_by_group={
            group: {
                "count": Column(found.count, 0),
                "frequency": Column(found.count / plan.n_models, 0),
                "mean_coef": Column(found.mean_coef, 0),
                "mean_abs_coef": Column(found.mean_abs_coef, 0),
                "score": Column(found.score, 0),
            }
            for group, found in zip(groups, selection.genes, strict=True)
        },
        stored={
            "cv_curve": _curve_table(setup, selection),
            "stability_path": _path_table(setup, selection),
        },
    )


def _of_contrast(setup: Setup, plan: Plan, selection: Selection, number: int) -> dict[str, Any]:
    counts, tuned = selection.genes[number].count, selection.tuned
    fits = [own[number] for own in tuned.models]
    stability = nogueira_stability(counts / plan.n_models, plan.n_models)
    return {
        setup.outcome.metric: contrast_figure(setup.study, tuned.splits, tuned.scores, number),
        "mean_genes": float(counts.sum() / plan.n_models),
        "genes_sd": float(np.std([len(fit.coef) for fit in fits], ddof=1)),
        "stability": None if np.isnan(stability) else stability,
        "median_l1": float(np.median([fit.l1 for fit in fits])),
        "median_l2": float(np.median([fit.l2 for fit in fits])),
    }


def _curve_table(setup: Setup, selection: Selection) -> pd.DataFrame:
    """The inner cross-validation of a model tuned on all samples."""
    groups = setup.outcome.groups
    rows = [
        (
            group, l2, curve.grid.l1s[row, place], error, curve.standard_errors[row, place],
            (row, place) == curve.best, (row, place) == curve.one_se,
        )
        for group, tuned in zip(groups, selection.tuned.on_all_samples, strict=True)
        for curve in [tuned.curve]
        for row, l2 in enumerate(curve.grid.l2s)
        for place, error in enumerate(curve.errors[row])
    ]  # fmt: skip
    columns = ["group", "l2", "l1", "error", "standard_error", "is_min", "is_1se"]
    table = pd.DataFrame(rows, columns=columns).astype({"group": "category"})
    return table.iloc[
        np.lexsort((-table["l1"], table["l2"], pd.factorize(table["group"])[0]))
    ].reset_index(drop=True)


def _path_table(setup: Setup, selection: Selection) -> pd.DataFrame:
    """The share of half-samples that chose a gene at each l1.

    Where the best genes are all chosen always, only the others show how the path runs.
    """
    tables = []
    for group, found in zip(setup.outcome.groups, selection.genes, strict=True):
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
