"""Protein quantities from MaxQuant and DIA-NN."""

from dataclasses import replace

import numpy as np
import pandas as pd
from anndata import AnnData

from srdgene.errors import InputError
from srdgene.io.columns import annotated_matrix, gene_frame, sample_frame
from srdgene.io.job import Job
from srdgene.io.names import file_stem, plain
from srdgene.io.tables.grid import Grid
from srdgene.io.tables.matrix import read_columns, squared
from srdgene.messages import listed

# MaxQuant has a column of each for every sample; the most comparable between samples come first.
_QUANTITIES = ("LFQ intensity ", "Reporter intensity corrected ", "Intensity ", "iBAQ ")
_FLAGS = ("reverse", "potentialcontaminant", "contaminant", "onlyidentifiedbysite")
_FIELDS = {
    "proteinids": "accession",
    "proteingroup": "accession",
    "genenames": "symbol",
    "genes": "symbol",
    "proteinnames": "gene_name",
    "firstproteindescription": "gene_name",
}
# DIA-NN's ids, from the finest, and the last columns before its runs.
_DIANN_IDS = ("precursorid", "proteingroup", "genes")
_DIANN_COUNTS = ("nsequences", "nproteotypicsequences")
_MAX_Q_VALUE = 0.01  # as DIA-NN filters its own matrices


def read_proteins(header: list[str], body: Grid, job: Job) -> tuple[AnnData, str] | None:
    """The data and the tool's name, if the header is that of one."""
    titles = list(map(plain, header))
    if {"proteinids", "majorityproteinids"} & set(titles) and (found := _quantities(header, job)):
        return _maxquant(*squared(header, body, job), found, job), "MaxQuant"
    if {"run", "proteingroup", "pgmaxlfq"} <= set(titles):
        return _diann_report(*squared(header, body, job), job), "DIA-NN"
    is_gene_matrix = header[0] == "Genes" and (
        "nsequences" in titles or any(name != file_stem(name) for name in header[1:2])
    )
    if {"proteingroup", "genes"} <= set(titles) or is_gene_matrix:
        return _diann_matrix(*squared(header, body, job), job), "DIA-NN"
    return None


def _fields(header: list[str]) -> dict[str, int]:
    return {_FIELDS[title]: j for j, title in enumerate(map(plain, header)) if title in _FIELDS}


def _quantities(header: list[str], job: Job) -> dict[str, int]:
    """The column of each sample: those that the sheet names in full, or else of the best kind."""
    for prefixes in (_QUANTITIES, ("Ratio ", "Reporter ")):
        named = [n for n in header if n in job.sample_ids and n.startswith(prefixes)]
        if len(named) > 1:
            return {name: header.index(name) for name in named}
    for prefix in _QUANTITIES:
        columns = {n.removeprefix(prefix): j for j, n in enumerate(header) if n.startswith(prefix)}
        columns.pop("peptides", None)  # iBAQ peptides
        if columns:
            job.note(f"Read the columns {prefix.strip()!r} of MaxQuant's output.")
            return columns
    return {}


def _maxquant(header: list[str], body: Grid, samples: dict[str, int], job: Job) -> AnnData:
    titles = list(map(plain, header))
    flags = [j for j, title in enumerate(titles) if title in _FLAGS]
    if flagged := {i for j in flags for i, cell in enumerate(body.column(j)) if cell == "+"}:
        shown = listed(header[j] for j in flags)
        job.warn(f"Left out {len(flagged):,} protein groups that MaxQuant flags in {shown}.")
    ids = titles.index("proteinids" if "proteinids" in titles else "majorityproteinids")
    adata = read_columns(header, body.without(flagged), ids, _fields(header), samples, job)
    X = np.asarray(adata.X)
    if n_zeros := int((X == 0).sum()):
        job.note(f"{n_zeros:,} zeros, which MaxQuant writes for no quantity, count as missing.")
        X[X == 0] = np.nan
    return adata


def _diann_matrix(header: list[str], body: Grid, job: Job) -> AnnData:
    titles = list(map(plain, header))
    ids = next(titles.index(title) for title in _DIANN_IDS if title in titles)
    described = {*_FIELDS, *_DIANN_IDS, *_DIANN_COUNTS}
    first = 1 + max(j for j, title in enumerate(titles) if title in described)
    runs = header[first:]
    if len(set(stems := list(map(file_stem, runs)))) == len(runs):
        runs = stems
    if len(set(runs)) < max(len(runs), 1):
        raise InputError(f"{body.name} needs one column for each run, but has {listed(runs)}.")
    samples = {run: j for j, run in enumerate(runs, first)}
    return read_columns(header, body, ids, _fields(header), samples, job)


def _diann_report(header: list[str], body: Grid, job: Job) -> AnnData:
    """The main report repeats a protein group's quantity in the row of each of its precursors."""
    titles = list(map(plain, header))
    wanted: list[str] = ["pgmaxlfq", "globalpgqvalue"]
    numbers = {name: titles.index(name) for name in wanted if name in titles}
    fields = _fields(header) | {"run": titles.index("run")}
    quiet = replace(job, sentences=[], warnings=[], shown=False)
    long = read_columns(header, body, titles.index("proteingroup"), fields, numbers, quiet)
    rows = pd.DataFrame(long.var).assign(value=np.asarray(long.X)[0])
    is_sure = np.asarray(long.X)[-1] <= _MAX_Q_VALUE if len(numbers) > 1 else True
    kept = rows[(rows["value"] > 0) & is_sure]
    job.note("Read the column 'PG.MaxLFQ' of DIA-NN's report.")
    if n_lost := rows.index.nunique() - kept.index.nunique():
        job.warn(f"Left out {n_lost:,} protein groups with no quantity or a q-value above 1%.")
    values = kept.pivot_table("value", "run", "accession", "first", sort=False)
    genes = kept[~kept.index.duplicated()].loc[values.columns].drop(columns=["run", "value"])
    var = gene_frame(list(genes.index), [(str(k), list(v)) for k, v in genes.items()], job)
    X = np.ascontiguousarray(values.to_numpy(copy=True))
    return annotated_matrix(X, sample_frame(list(values.index), [], job), var)
