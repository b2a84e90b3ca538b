"""The result in a sentence."""

import json
import re
from collections.abc import Mapping
from typing import Any

import pandas as pd

from srdgene.annotation import symbols_or_ids
from srdgene.messages import listed, logger
from srdgene.results.labels import selected_in_words
from srdgene.results.tested import Tested
from srdgene.study.outcome import REST
from srdgene.study.responses.response import METRIC_NAMES, Response
from srdgene.study.setup import Setup
from srdgene.study.study import SCREEN

TOO_FEW = "there are too few independent donors or samples"
_MOST_MARKERS = 12


def finding(setup: Setup, tested: Tested, genes: pd.DataFrame) -> str:
    outcome, column = setup.outcome, setup.options.column
    groups = [class_in_words(name, column) for name in outcome.groups]
    reference = class_in_words(outcome.reference_name, column)
    untested = [g for g, test in zip(groups, tested.tests, strict=True) if not test.has_q_values]
    if len(untested) == len(groups):
        reason = TOO_FEW if tested.n_permutations else "no permutations were run"
        return (
            f"No q-values are given: {reason}. "
            "The ranking describes these samples, and is no evidence about others."
        )
    selected, bar = genes[genes["selected"]], rate_in_words(tested.fdr)
    if tested.are_clusters:
        bar = (
            f"beyond what {'' if isinstance(outcome, Response) else 'clustering '}noise would give"
        )
    beyond = f", allowing for {listed(names)}," if (names := setup.options.clinical) else ""
    counted = selected_in_words(setup, tested)
    if selected.empty:
        sentence = f"No gene is selected {bar}: the ranking may be chance."
    elif isinstance(outcome, Response):
        is_are = "is" if len(selected) == 1 else "are"
        sentence = (
            f"{counted} {is_are} associated with {outcome.summary()['subject']}{beyond} {bar}."
        )
    elif len(groups) == 1:
        tell = "tells" if len(selected) == 1 else "tell"
        counted += "" if tested.tests[0].corrected is None else ","
        sentence = f"{counted} {tell} {groups[0]} from {reference}{beyond} {bar}."
    else:
        against = "the rest" if outcome.reference == REST else reference
        sentence = (
            f"{selected['group'].nunique()} of {len(groups)} classes have genes that tell them "
            f"from {against}{beyond} {bar}: in all {counted}.{_leading_markers(selected, groups)}"
        )
    if untested:
        sentence += f" No q-values are given for {', '.join(untested)}: {TOO_FEW}."
    return sentence


def class_in_words(name: str, column: object) -> str:
    """A number, or True, says nothing without its column."""
    return f"{column} {name}" if re.fullmatch(r"[-+]?[\d.+]+|True|False", name) else name


def rate_in_words(fdr: float) -> str:
    return f"at a false discovery rate of {fdr * 100:g}%"


def _leading_markers(selected: pd.DataFrame, groups: list[str]) -> str:
    firsts = selected[selected["direction"] == "up"].drop_duplicates("group")
    names = symbols_or_ids(firsts[["gene", "symbol"]].astype(str))
    markers = [
        f"{name} ({groups[code]})"
        for name, code in zip(names, firsts["group"].cat.codes, strict=True)
    ]
    more = ", …" if len(markers) > _MOST_MARKERS else "."
    return f" Leading markers: {', '.join(markers[:_MOST_MARKERS])}{more}" if markers else ""


def announce(result: Mapping[str, Any]) -> None:
    """Show the finding, the errors and the suspects."""
    summary, samples = json.loads(result["summary"]), result["samples"]
    is_limited = not all(contrast["has_q_values"] for contrast in summary["contrasts"])
    (logger.warning if is_limited else logger.info)(summary["finding"], extra={"style": "bold"})
    if sets := _leading_sets(result):
        logger.info(f"Leading gene sets: {sets}.", extra={"style": ""})
    if "predictor" in summary and "response" in summary:
        _announce_fit(summary, result.get("cohorts"))
    elif "predictor" in summary:
        _announce_errors(summary, result.get("cohorts"))
    if "clinical" in summary:
        logger.info(summary["clinical"]["verdict"], extra={"style": ""})
    if "response" in summary:
        return
    if summary["n_suspects"] and summary["parameters"]["wrong_labels"] < SCREEN:
        suspects = samples[samples["suspect"]].sort_values("suspect_score", ascending=False)
        logger.info(f"Check the labels of {listed(suspects['sample'])}.", extra={"style": ""})
    if swaps := [" and ".join(pair) for pair in summary["swaps"]]:
        logger.info(f"Probably swapped within a donor: {listed(swaps)}.", extra={"style": ""})


def _leading_sets(result: Mapping[str, Any]) -> str:
    table = result.get("gene_sets_within", result.get("gene_sets"))
    if table is None:
        return ""
    best = (
        table[table["selected"]].sort_values("p_value", kind="stable").drop_duplicates("gene_set")
    )
    return ", ".join(best["gene_set"].head(3))


def _announce_fit(summary: Mapping[str, Any], cohorts: pd.DataFrame | None) -> None:
    metric = summary["response"]["metric"]
    name, (low, high) = METRIC_NAMES[metric], summary["intervals"][metric]
    logger.info(
        f"Out-of-fold {name} of the saved predictor: {summary[metric]:.2f} (95% interval {low:.2f} "
        f"to {high:.2f}), where guessing gives {summary['response']['by_chance']:g}.",
        extra={"style": ""},
    )
    known = [] if cohorts is None else cohorts[["cohort", metric]].dropna().to_numpy()
    if figures := ", ".join(f"{value:.2f} in {cohort}" for cohort, value in known):
        logger.info(f"With each cohort held out: {figures}.", extra={"style": ""})


def _announce_errors(summary: Mapping[str, Any], cohorts: pd.DataFrame | None) -> None:
    predictor = summary["predictor"]
    low, high = predictor["intervals"]["balanced_error"]
    logger.info(
        f"Out-of-fold error: {summary['error']:.1%} for the tuned models "
        f"(balanced {summary['balanced_error']:.1%}), {predictor['error']:.1%} for the "
        f"saved predictor (balanced {predictor['balanced_error']:.1%}, 95% interval "
        f"{low:.1%} to {high:.1%}).",
        extra={"style": ""},
    )
    known = [] if cohorts is None else cohorts.dropna(subset="balanced_error").itertuples()
    if errors := ", ".join(f"{row.balanced_error:.1%} in {row.cohort}" for row in known):
        logger.info(f"Balanced error with each cohort held out: {errors}.", extra={"style": ""})
