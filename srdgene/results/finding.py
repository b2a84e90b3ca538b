"""The result in a sentence."""

import json
from collections.abc import Mapping
from typing import Any

from srdgene.fitting.plan import Plan
from srdgene.messages import listed, logger
from srdgene.study.setup import Setup


def finding(setup: Setup, plan: Plan, contrasts: list[dict[str, Any]], fdr: float) -> str:
    tested = [c for c in contrasts if c["has_q_values"]]
    too_few = "there are too few independent donors or samples to permute the labels among"
    if not tested:
        reason = too_few if plan.n_permutations else "no permutations were run"
        return (
            f"No q-values are given: {setup.study.no_error_rate or reason}. "
            "The ranking describes these samples, and is no evidence about others."
        )
    n_selected, rate = (
        sum(c["n_selected"] for c in tested),
        f"a false discovery rate of {fdr * 100:g}%",
    )
    if not plan.can_reach(fdr):
        finding = f"No gene can be selected at {rate}: that takes more permutations."
    elif not n_selected:
        finding = f"No gene is selected at {rate}: the ranking may be chance."
    elif len(contrasts) == 1:
        genes = "1 gene tells" if n_selected == 1 else f"{n_selected:,} genes tell"
        finding = f"{genes} {tested[0]['group']} from {tested[0]['reference']} at {rate}."
    else:
        n_marked = sum(c["n_selected"] > 0 for c in tested)
        finding = (
            f"{n_marked} of {len(contrasts)} classes have genes that tell them from "
            f"{'the rest' if tested[0]['reference'] == 'rest' else tested[0]['reference']} at "
            f"{rate}: {n_selected:,} in all."
        )
    if untested := [c["group"] for c in contrasts if not c["has_q_values"]]:
        finding += f" No q-values are given for {', '.join(untested)}: {too_few}."
    return finding


def announce(result: Mapping[str, Any]) -> None:
    """Show the finding, the errors and the suspects."""
    summary, samples = json.loads(result["summary"]), result["samples"]
    is_limited = not all(contrast["has_q_values"] for contrast in summary["contrasts"])
    (logger.warning if is_limited else logger.info)(summary["finding"], extra={"style": "bold"})
    low, high = summary["predictor"]["intervals"]["balanced_error"]
    logger.info(
        f"Out-of-fold error: {summary['error']:.1%} for the {summary['n_models']:,} tuned models "
        f"(balanced {summary['balanced_error']:.1%}), {summary['predictor']['error']:.1%} for the "
        f"saved predictor (balanced {summary['predictor']['balanced_error']:.1%}, 95% interval "
        f"{low:.1%} to {high:.1%}).",
        extra={"style": ""},
    )
    suspects = samples[samples["suspect"]].sort_values("suspect_score", ascending=False)["sample"]
    if len(suspects):
        logger.info(f"Check the labels of {listed(suspects)}.", extra={"style": ""})
    if swaps := [" and ".join(pair) for pair in summary["swaps"]]:
        logger.info(f"Probably swapped within a donor: {listed(swaps)}.", extra={"style": ""})
