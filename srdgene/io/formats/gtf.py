"""GTF and GFF3 files, as a table of their genes or of their transcripts."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from urllib.parse import unquote

import pandas as pd

from srdgene.errors import InputError
from srdgene.io.text import text_blocks

RECORD = re.compile(r'^([^\t\n]*\t){6}[-+.?]\t[.012]\t[^\t\n]*(gene_id "|\bID=)', re.MULTILINE)
_GTF_ATTRIBUTE = re.compile(r'(\w+) "([^"]*)"')
_GFF_ATTRIBUTE = re.compile(r"(\w+)=([^;]*)")
_GTF_TRANSCRIPT = re.compile(r'transcript_id "([^"]+)"')
_ENSEMBL_PREFIX = re.compile(r"^(gene|transcript):")


def read_gtf(path: Path, ids: Collection[str]) -> pd.DataFrame:
    """A row per transcript if that is what `ids` name, and otherwise a row per gene."""
    genes: dict[str, tuple[str, str, str]] = {}  # by the key that transcripts refer to
    transcripts: dict[str, str] = {}
    for text in _attributes(path):
        if 'gene_id "' in text:
            if (seen := _GTF_TRANSCRIPT.search(text)) and seen[1] in transcripts:
                continue
            record = dict(_GTF_ATTRIBUTE.findall(text))
            key = record.get("gene_id", "")
            transcripts[record.get("transcript_id", "")] = key
        else:
            record = {name: unquote(value) for name, value in _GFF_ATTRIBUTE.findall(text)}
            key = record.get("ID", "")
            if "Parent" in record:
                for name in (_ENSEMBL_PREFIX.sub("", key), record.get("transcript_id", "")):
                    transcripts.setdefault(name, record["Parent"])
                continue
        # GENCODE calls the symbol gene_name, NCBI calls it gene, and Ensembl's GFF3 calls it Name.
        symbol = record.get("gene_name") or record.get("gene") or record.get("Name", "")
        gene = record.get("gene_id") or _ENSEMBL_PREFIX.sub("", key)
        genes.setdefault(key, (gene, symbol, record.get("description", "")))
    transcripts = {name: key for name, key in transcripts.items() if name and key in genes}
    columns = ["gene_id", "symbol", "gene_name"]
    if _overlap(ids, transcripts) > _overlap(ids, [gene for gene, _, _ in genes.values()]):
        rows = [(name, *genes[key]) for name, key in transcripts.items()]
        return pd.DataFrame(rows, columns=["transcript_id", *columns], dtype=object)
    return pd.DataFrame([row for row in genes.values() if row[0]], columns=columns, dtype=object)


def _attributes(path: Path) -> Iterator[str]:
    """The last field of each record. A whole GTF takes gigabytes, so it is streamed."""
    for text in text_blocks(path):
        lines = text.split("\n")
        last = lines[-1].strip()
        if last and last[0] != "#" and "=" not in last and not last.endswith(";"):
            raise InputError(f"{path.name} is cut off: it ends in the middle of a record.")
        for line in lines:
            cells = line.split("\t", 8)
            # Most records of a GFF3 are parts of transcripts.
            if len(cells) == 9 and not (cells[2] in ("exon", "CDS") and "Parent=" in cells[8]):
                yield cells[8]


def _overlap(ids: Collection[str], known: Collection[str]) -> tuple[int, int]:
    """How many ids are known as they are, and how many but for a version."""
    exact, stems = set(known), {name.partition(".")[0] for name in known}
    return (
        sum(name.partition("|")[0] in exact for name in ids),
        sum(name.partition(".")[0] in stems for name in ids),
    )
