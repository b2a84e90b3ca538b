"""A contrast repeated within each level of a column, in one table."""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from math import ceil
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from anndata import AnnData

from srdgene.errors import InputError
from srdgene.messages import Notes, listed
from srdgene.results.finding import TOO_FEW, rate_in_words
from srdgene.results.genes import COLUMNS
from srdgene.results.labels import genes_in_words
from srdgene.results.stages import Run, run_stages
from srdgene.running.runner import Runner
from srdgene.study.options import Options
from srdgene.study.setup import Setup, set_up

_LEAST_MODELS = 50  # for each level
_MOST_NAMED = 3


class Level(NamedTuple):
    name: str
    genes: pd.DataFrame
    contrasts: list[dict[str, Any]]  # as in the summary
    gene_sets: pd.DataFrame | None


def with_levels(
    result: Mapping[str, Any],
    adata: AnnData,
    levels: Mapping[str, Options],
    runner: Runner,
    notes: Notes,
) -> dict[str, Any]:
    """The `result` of all samples, with that of each level added. Small levels are left out."""
    parameters, found, warned = json.loads(result["summary"])["parameters"], [], defaultdict(list)
    for name, options in levels.items():
        own = Notes(shown=False)
        try:
            options = _as_in_whole_study(options, parameters, len(levels))
            setup = set_up(adata, options, result.get("mask_var"), own)
            run = run_stages(adata, setup, runner, own, with_predictor=False)
        except InputError as error:
            warned[f"No result. {error}"].append(name)
            continue
        sets = run.sections.stored.get("gene_sets")
        found.append(Level(name, run.genes, _contrasts(setup, run, own), sets))
        for sentence in own.warnings:
            if sentence not in notes.warnings:
                warned[sentence].append(name)
    column = parameters["within"]
    if not found:
        raise InputError(f"No level of '{column}' could be tested. {next(iter(warned))}")
    for sentence, names in warned.items():
        notes.warn(f"In {listed(names)}: {sentence}")
    return by_level(result, column, found, notes, _finding)


def by_level(
    result: Mapping[str, Any],
    column: str,
    levels: list[Level],
    notes: Notes,
    finding: Callable[..., str],
) -> dict[str, Any]:
    """`finding` makes the sentence from the summary, the levels' contrasts and their genes."""
    summary = json.loads(result["summary"])
    rows = [{"within": level.name, **contrast} for level in levels for contrast in level.contrasts]
    table = pd.concat(
        [level.genes.assign(within=level.name) for level in levels], ignore_index=True
    )
    table = table[[name for name in COLUMNS if name in table]]
    texts = [name for name, values in table.items() if values.dtype.kind not in "biuf"]
    added = {"genes_within": table.astype(dict.fromkeys(texts, "category"))}
    if sets := [
        one.gene_sets.assign(within=one.name) for one in levels if one.gene_sets is not None
    ]:
        added["gene_sets_within"] = pd.concat(sets, ignore_index=True)
    summary |= {
        "finding": finding(summary, rows, table),
        "within": {"column": column, "contrasts": rows, "finding_of_all": summary["finding"]},
        "notes": notes.sentences,
        "warnings": notes.warnings,
    }
    return {**result, **added, "summary": json.dumps(summary, allow_nan=False)}


def _as_in_whole_study(options: Options, parameters: Mapping[str, Any], n_levels: int) -> Options:
    """The levels together get about as many models as the whole study had."""
    n_folds, n_repeats = parameters["n_folds"], parameters["n_repeats"]
    if n_repeats is not None:
        n_repeats = min(ceil(max(n_repeats / n_levels, _LEAST_MODELS / n_folds)), n_repeats)
    return replace(
        options, n_folds=n_folds, n_repeats=n_repeats, n_permutations=parameters["n_permutations"]
    )


def _contrasts(setup: Setup, run: Run, notes: Notes) -> list[dict[str, Any]]:
    by_group = list(run.sections.summary_by_group.values())
    if run.tested.n_permutations and not all(own["has_q_values"] for own in by_group):
        notes.warn(f"No q-values are given: {TOO_FEW}.")
    return [
        own | {"n_samples": int(np.count_nonzero(setup.outcome.signs(number)))}
        for number, own in enumerate(by_group)
    ]


def _finding(summary: Mapping[str, Any], rows: list[dict[str, Any]], table: pd.DataFrame) -> str:
    column, fdr = (summary["parameters"][name] for name in ("within", "fdr"))
    if not any(row["has_q_values"] for row in rows):
        return f"No level of '{column}' has q-values. The rankings describe these samples alone."
    selected, rate = table[table["selected"]], rate_in_words(fdr)
    counts = selected.groupby("within", observed=True)["position"].nunique()
    if counts.empty:
        return f"No gene is selected in any level of '{column}' {rate}: the rankings may be chance."
    most = counts.sort_values(ascending=False, kind="stable").head(_MOST_NAMED)
    counted = genes_in_words(selected["position"].nunique(), summary["feature"])
    pairs = {(row["group"], row["reference"]) for row in rows}
    told = "tell {} from {}".format(*pairs.pop()) if len(pairs) == 1 else "tell the classes apart"
    if "response" in summary:
        told = f"are associated with {summary['response']['subject']}"
    return (
        f"In {len(counts)} of {table['within'].nunique()} levels of '{column}', genes {told} "
        f"{rate}: {counted} in all, most in "
        f"{', '.join(f'{name} ({count:,})' for name, count in most.items())}."
    )
