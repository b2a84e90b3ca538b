"""What the names of classes say: their order, and which of two is the control."""

import re
from collections.abc import Sequence
from typing import Any

from srdgene.study.columns import folded

_CONTROL_WORDS = re.compile(
    r"(healthy|normal|control|ctrl|ctl|ctr|con|hc|hd|hv|nc|ns|nt|wt|wildtype|mock|vehicle|veh|placebo"
    r"|sham|dmso|pbs|saline|baseline|before|pre|pretreatment|benign|adjacent|parental|scrambled?"
    r"|reference|naive|rest|resting|negative|neg|absent|none|never|false|no)s?"
    r"|un(treated|stim\w*|infected|affected|exposed|involved|vaccinated|methylated|mutated)"
)
_NEGATION = re.compile(r"^(non|not |no |without )\W?|\Wfree$|[-−]$")


def _likeness_to_control(name: str) -> float:
    """The share of its words that name a control. To deny something else counts as half."""
    text = re.sub(r"wild\W?type", "wildtype", folded(name).replace("_", " "))
    denied = text != "none" and _NEGATION.search(text) is not None
    words = re.findall(r"[^\W\d]+", _NEGATION.sub("", text) if denied else text)
    share = sum(bool(_CONTROL_WORDS.fullmatch(word)) for word in words) / max(len(words), 1)
    return (-share or 0.5) if denied else share


def case_first(pair: Sequence[int], names: list[str]) -> list[int]:
    """Directions are given for the class that is less named like a control, or else the later."""
    return sorted(pair, key=lambda code: -_likeness_to_control(names[code]))[::-1]


def natural_order(name: str) -> tuple[float, list[Any]]:
    """Sorts -1 before 0.5 before 2, and cluster 2 before cluster 10."""
    text = folded(name).replace("−", "-")
    number = float(text) if re.fullmatch(r"[-+]?\d+(\.\d+)?", text) else float("inf")
    return number, [
        int(part) if at % 2 else part for at, part in enumerate(re.split(r"(\d+)", text))
    ]
