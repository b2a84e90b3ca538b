"""Users' names as labels: short and distinct."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from srdgene.results.finding import class_in_words

_WIDTH = 30  # characters
_LETTER = 5.4  # points, a little over the mean in small text


def labels(names: Iterable[str], width: int = _WIDTH) -> list[str]:
    """Long names lose their middle. Any that would then look alike keep more of it."""
    whole = ["".join(c if c.isprintable() else " " for c in str(name)) for name in names]
    for room in (width, width * 3 // 2, width * 2):
        short = [_shortened(name, room) for name in whole]
        if len(set(short)) == len(set(whole)):
            break
    return short


def _shortened(name: str, width: int) -> str:
    tail = width * 2 // 5
    return name if len(name) <= width else f"{name[: width - tail - 1]}…{name[-tail:]}"


def room_for(names: Iterable[str]) -> float:
    """About how many points the longest name takes."""
    return _LETTER * max(map(len, names), default=0)


def gene_labels(genes: pd.DataFrame, width: int = _WIDTH) -> list[str]:
    """The symbol, or else the id; both where several probes share a symbol."""
    pairs = list(zip(genes["gene"].tolist(), genes["symbol"].tolist(), strict=True))
    ids_of: dict[str, set[str]] = {}
    for gene, symbol in pairs:
        ids_of.setdefault(symbol, set()).add(gene)
    return labels(
        (f"{s} ({gene})" if s and len(ids_of[s]) > 1 else s or gene for gene, s in pairs), width
    )


def contrast_name(contrast: Mapping[str, Any]) -> str:
    """Among others of the same run."""
    group = class_in_words(contrast["group"], contrast["column"])
    group = contrast["response"]["subject"] if contrast["response"] else group
    return f"{contrast['within']}: {group}" if "within" in contrast else group


def contrast_title(contrast: Mapping[str, Any]) -> str:
    group, reference = labels(_sides(contrast), 24)
    where = f" in {labels([contrast['within']], 24)[0]}" if "within" in contrast else ""
    if "against" in contrast:
        where += f" minus that in {labels([contrast['against']], 24)[0]}"
    if contrast["response"]:
        return labels([contrast["response"]["subject"]], 24)[0] + where
    return f"{group} vs {reference}{where}"


def list_names(contrasts: Sequence[Mapping[str, Any]]) -> list[str]:
    """By what tells them apart: the level, the class, or both."""
    has_levels = "within" in contrasts[0]
    if has_levels and len({contrast["group"] for contrast in contrasts}) == 1:
        return [contrast["within"] for contrast in contrasts]
    return [contrast_name(contrast) for contrast in contrasts]


def sides_in_words(contrasts: Sequence[Mapping[str, Any]], any_class: str) -> tuple[str, str]:
    """What the contrasts compare. `any_class` stands for their classes, if they have several."""
    group, reference = _sides(contrasts[0])
    return any_class if len({c["group"] for c in contrasts}) > 1 else group, reference


def _sides(contrast: Mapping[str, Any]) -> tuple[str, str]:
    if contrast["response"]:
        return tuple(contrast["response"]["sides"])
    group, other = (class_in_words(contrast[s], contrast["column"]) for s in ("group", "reference"))
    return group, "the rest" if contrast["is_of_rest"] and other == "rest" else other


def shared_title(contrasts: Sequence[Mapping[str, Any]]) -> str:
    if len(contrasts) == 1:
        return contrast_title(contrasts[0])
    if contrasts[0]["response"]:
        return labels([contrasts[0]["response"]["subject"]], 24)[0]
    return "{} vs {}".format(*labels(sides_in_words(contrasts, "each class"), 24))
