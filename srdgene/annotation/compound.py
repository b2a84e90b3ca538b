"""Accessions and symbols inside longer ids: `M27891_at`, `TP53|7157`, `ENSG00000141510_TP53`."""

import re

import numpy as np

from srdgene.annotation.fields import ACCESSIONS, some_of

_ACCESSION = re.compile(
    "(?<![A-Za-z0-9])(?:" + "|".join(p.pattern for p in ACCESSIONS.values()) + ")(?![A-Za-z0-9])"
)
_SYMBOL = r"([A-Za-z\d][^\s|():]*)"
_WITH_NUMBER = re.compile(rf"{_SYMBOL}(?:\|\d+| \(\d+\))|\d+\|{_SYMBOL}")
_PROBE_SET = re.compile(r"_[as]t$")  # what follows the accession there is no symbol
_AGILENT = re.compile(r"A_\d\d_P\d+")  # its end only looks like an accession


def parts_of(ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The accession and the symbol in each id, or "". Each counts only if most ids have one."""
    some = [split_id(name) for name in some_of(ids)]
    has_accessions = 2 * sum(bool(accession) for accession, _ in some) > len(some)
    has_symbols = 2 * len({symbol for _, symbol in some} - {""}) > len(some)
    parts = np.full((2, len(ids)), "", dtype=object)
    if has_accessions or has_symbols:
        wanted = np.array([[has_accessions], [has_symbols]])
        parts = np.where(wanted, np.array(list(map(split_id, ids)), dtype=object).T, parts)
    return parts[0], parts[1]


def split_id(name: str) -> tuple[str, str]:
    """Its accession and its symbol, each empty if it has none."""
    if _AGILENT.fullmatch(name):
        return "", ""
    if not (found := _ACCESSION.search(name)):
        pair = _WITH_NUMBER.fullmatch(name)
        return "", (pair[1] or pair[2]) if pair else ""
    if found[0] == name:  # not compound; whether it is an accession depends on the other ids
        return "", ""
    rest = (name[: found.start()] + name[found.end() :]).strip(" _|:;()-")
    is_symbol = re.fullmatch(_SYMBOL, rest) and not (rest.isdigit() or _ACCESSION.search(rest))
    return found[0], rest if is_symbol and not _PROBE_SET.search(name) else ""
