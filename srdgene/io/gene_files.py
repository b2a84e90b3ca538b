"""Files that name genes: tables, GEO platforms, .chip files, GTF and NCBI's gene_info."""

import re
from os import PathLike
from pathlib import Path

import pandas as pd

from srdgene.errors import InputError
from srdgene.io.download import fetch_platform, is_accession
from srdgene.io.formats import soft
from srdgene.io.job import Job
from srdgene.io.tables.frames import texts
from srdgene.io.tables.grid import split_lines
from srdgene.io.tables.records import read_records, text_frame
from srdgene.io.tables.workbook import is_workbook, read_grids
from srdgene.io.text import read_lines, text_blocks

GTF_RECORD = re.compile(r'^([^\t\n]*\t){8}[^\t\n]*gene_id "', re.MULTILINE)
_GTF_GENE = re.compile(r'\bgene_id "([^"]*)"')
_GTF_ATTRIBUTE = re.compile(r'(\w+) "([^"]*)"')


def read_annotation(
    source: str | PathLike[str] | pd.DataFrame, var: pd.DataFrame, job: Job
) -> pd.DataFrame:
    """Return an annotation table as text. The ids in `var` help to find its header."""
    if isinstance(source, pd.DataFrame):
        return source
    path = fetch_platform(str(source)) if is_accession(source, "GPL") else Path(source).expanduser()
    ids = set(texts(var.index))
    if is_workbook(path):
        grids = read_grids(path).values()
        return read_records(max(grids, key=lambda grid: len(grid.rows)), ids, job)
    if GTF_RECORD.search(next(text_blocks(path), "")[: 2**16]):
        return _read_gtf(path)
    lines = read_lines(path)
    if soft.is_soft(lines):
        return soft.read_platform(path.name, lines)
    grid = split_lines(path.name, lines)
    if not grid.rows:
        raise InputError(f"{path.name} is empty.")
    if grid.cells(0)[:2] == ["#tax_id", "GeneID"] and len(grid.rows) > 1:
        return _gene_info(text_frame(grid.cells(0), grid[1:]))
    return read_records(grid, ids, job)


def _gene_info(table: pd.DataFrame) -> pd.DataFrame:
    table = table.filter(["GeneID", "Symbol", "description", "LocusTag", "dbXrefs"])
    if "dbXrefs" in table:
        table["Ensembl"] = table.pop("dbXrefs").str.extract(r"Ensembl:(\w+)", expand=False)
    return table


def _read_gtf(path: Path) -> pd.DataFrame:
    """A row per gene, from its first record. A whole GTF takes gigabytes, so it is streamed."""
    genes: dict[str, dict[str, str]] = {}
    for text in text_blocks(path):
        lines = text.split("\n")
        if lines[-1].strip() and not lines[-1].rstrip().endswith(";") and lines[-1][0] != "#":
            raise InputError(f"{path.name} is cut off: it ends in the middle of a record.")
        for line in lines:
            if (gene := _GTF_GENE.search(line)) and gene[1] not in genes:
                genes[gene[1]] = dict(_GTF_ATTRIBUTE.findall(line))
    rows = [
        # Ensembl and GENCODE call the symbol gene_name, and NCBI calls it gene.
        (
            gene["gene_id"],
            gene.get("gene_name") or gene.get("gene", ""),
            gene.get("description", ""),
        )
        for gene in genes.values()
    ]
    return pd.DataFrame(rows, columns=["gene_id", "symbol", "gene_name"], dtype=object)
