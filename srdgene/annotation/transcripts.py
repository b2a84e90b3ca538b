"""Sum the values of transcripts to their genes."""

import re

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from srdgene.annotation.fields import ACCESSIONS, FIELDS, as_text, plain, some_of, unversioned
from srdgene.messages import Notes, listed

_TITLES = re.compile(r"(ensembl)?(tx|transcript|target|isoform)(stable)?(id|name)?")
_GENE_TITLES = re.compile(r"(ensembl|ens)?gene(stable)?(id)?")
_ENSEMBL = re.compile(r"ENS[A-Z]*T\d{11}")
_LOGGED_BELOW = 30  # no logged value of a transcript is larger, and some count or TPM always is


def are_transcripts(var: pd.DataFrame, file_format: str) -> bool:
    title, some = plain(var.index.name or ""), some_of(as_text(var.index))
    if 2 * sum(bool(ACCESSIONS["ensembl"].fullmatch(name)) for name in some) > len(some):
        return False
    if title == "targetid":  # Illumina's arrays have one too
        return file_format == "kallisto"
    return (
        bool(_TITLES.fullmatch(title))
        or (file_format, title) == ("salmon", "name")
        or 2 * sum(bool(_ENSEMBL.match(name)) for name in some) > len(some)
    )


def summed(adata: AnnData, table: pd.DataFrame, notes: Notes, *, counts: bool) -> AnnData | None:
    """The data by gene, if `table` maps its transcripts to genes and the values can be added."""
    X = adata.X
    if not isinstance(X, np.ndarray) or adata.raw is not None or set(adata.layers) - {None}:
        return None
    if not counts and not (np.nanmin(X) >= 0 and np.nanmax(X) > _LOGGED_BELOW):
        return None
    ids = _keys(adata.var_names)
    if (gene_of := _gene_map(ids, table)) is None:
        return None
    genes = [gene_of.get(key, name) for key, name in zip(ids, adata.var_names, strict=True)]
    codes, names = pd.factorize(np.array(genes, dtype=object))
    members = sparse.csr_array((np.ones(len(codes)), (np.arange(len(codes)), codes)))
    alone = [name for key, name in zip(ids, adata.var_names, strict=True) if key not in gene_of]
    notes.note(
        f"Summed {len(ids) - len(alone):,} transcripts to {len(names) - len(set(alone)):,} genes."
    )
    if alone:
        notes.warn(
            f"{len(alone):,} transcripts have no gene and stay as they are: {listed(alone)}."
        )
    var = pd.DataFrame(index=pd.Index(names, dtype=object, name="gene_id"))
    return AnnData(np.ascontiguousarray(X @ members), pd.DataFrame(adata.obs), var, adata.uns)


def _keys(ids: pd.Index | pd.Series) -> list[str]:
    """GENCODE's FASTA headers go on after a bar."""
    return [unversioned(name.partition("|")[0]) for name in as_text(ids)]


def _gene_map(ids: list[str], table: pd.DataFrame) -> dict[str, str] | None:
    if table.index.dtype.kind not in "iu":
        table = table.reset_index(allow_duplicates=True)
    columns = [(plain(title), column) for title, column in table.items()]
    keys = [_keys(column) for _, column in columns]
    overlaps = [len(set(ids).intersection(found)) for found in keys]
    if not any(overlaps):
        return None
    best = int(np.argmax(overlaps))
    others = [(title, as_text(column)) for j, (title, column) in enumerate(columns) if j != best]

    def merit(other: tuple[str, np.ndarray]) -> tuple[bool, bool, bool]:
        title, some = other[0], some_of(other[1])
        is_ensembl = any(map(ACCESSIONS["ensembl"].fullmatch, some))
        is_word = title != FIELDS[0] and 2 * sum(" " in text for text in some) < len(some)
        could = is_word and (len(others) == 1 or not title or "gene" in title or "symbol" in title)
        return is_ensembl, bool(_GENE_TITLES.fullmatch(title)), could

    genes = max(others, key=merit, default=None)
    if genes is None or not any(merit(genes)) or _GENE_TITLES.fullmatch(columns[best][0]):
        return None
    return {key: gene for key, gene in zip(keys[best], genes[1], strict=True) if gene}
