"""The other symbols by which a gene may be looked up: IL8 for CXCL8, and CXCL8 for IL8."""

import re
from collections import defaultdict
from collections.abc import Sequence

from srdgene.annotation.compound import split_id
from srdgene.annotation.orthologues import translate
from srdgene.annotation.species import HUMAN, SYMBOL_KINDS

# "MYC V-myc avian..." and "MXI1 mRNA" name their gene. "TNF receptor" and "MAP KINASE" do not.
_LEADING_SYMBOL = re.compile(r"([A-Z][A-Z\d-]+)(?:$| (?:gene|mRNA|from|\1)\b| [A-Z][^A-Z ])")


def synonyms(
    ids: Sequence[str], symbols: Sequence[str], descriptions: Sequence[str]
) -> list[list[str]]:
    """For each gene, in capitals. A rodent's gene has those of its human orthologue.

    One without a symbol has those of the gene that is in its id, or that begins its description.
    """
    known = [
        symbol or split_id(gene)[1] or _leading_symbol(description)
        for gene, symbol, description in zip(ids, symbols, descriptions, strict=True)
    ]
    rows = HUMAN.rows(["symbol"], translate(known).human).tolist()
    # A symbol of the data means its own gene, even if another gene once had it.
    owners = {symbol.upper(): row for symbol, row in zip(known, rows, strict=True)}
    wanted, by_row = set(rows), defaultdict(list)
    for kind in SYMBOL_KINDS:
        names, their_rows = HUMAN.array(f"{kind}_ids").astype(str), HUMAN.array(f"{kind}_rows")
        for name, row in zip(names.tolist(), their_rows.tolist(), strict=True):
            if row in wanted and owners.get(name, row) == row:
                by_row[row].append(name)
    return [
        [name for name in by_row[row] if name != own]
        for own, row in zip(map(str.upper, symbols), rows, strict=True)
    ]


def _leading_symbol(description: str) -> str:
    found = _LEADING_SYMBOL.match(description)
    return found[1] if found else ""
