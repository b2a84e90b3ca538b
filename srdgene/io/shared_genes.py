"""Studies that measured different genes, cut to those that all have."""

from functools import partial

import numpy as np
from anndata import AnnData
from numpy import ndarray
from scipy import sparse

from srdgene.annotation.matching import gene_keys, match_genes
from srdgene.errors import InputError
from srdgene.io.job import Job
from srdgene.messages import listed

_LEAST_SHARED = 0.02  # of the shortest list; fewer are chance
_SAMPLED_ROWS = 200


def on_shared_genes(parts: list[AnnData], files: list[str], job: Job) -> list[AnnData]:
    """Each part with the same genes, under the first's ids. A gene is its most variable probe."""
    first, ids = parts[0], parts[0].var_names.astype(str).tolist()
    sizes = [part.n_vars for part in parts]
    keys = partial(gene_keys, first.var)
    matches = [match_genes(ids, keys, part.var, partial(_spreads, part)) for part in parts]
    columns = np.array([match.columns for match in matches])
    kept = np.flatnonzero((columns >= 0).all(axis=0))
    kept = kept[np.argsort(-_spreads(first)[kept], kind="stable")]
    for theirs in columns:
        kept = kept[np.sort(np.unique(theirs[kept], return_index=True)[1])]
    if len(kept) < max(_LEAST_SHARED * min(sizes), 2):
        worst = int((columns >= 0).sum(axis=1).argmin())
        raise InputError(
            f"{files[worst]} and {files[0]} do not hold the same genes, and all files share only "
            f"{len(kept):,}. Their ids are like {listed(parts[worst].var_names[:3])} and "
            f"{listed(ids[:3])}. Give each a column of symbols, Ensembl ids or Entrez ids."
        )
    kinds = " or ".join(dict.fromkeys(k for match in matches for k in match.by.split(" or ")))
    job.warn(
        f"The files do not hold the same genes ({min(sizes):,} to {max(sizes):,} each). Only "
        f"the {len(kept):,} that all share were kept, matched by {kinds}."
        + " Of several probes for a gene, the most variable stands for it."
        * (kinds != "id")
    )
    kept = np.sort(kept)
    cut = [
        part[:, theirs[kept]].to_memory(copy=True)
        for part, theirs in zip(parts, columns, strict=True)
    ]
    for part in cut[1:]:
        part.var_names = cut[0].var_names
    return cut


def _spreads(part: AnnData) -> ndarray:
    some = part.X[:: part.n_obs // _SAMPLED_ROWS + 1]
    values = np.ma.masked_invalid(some.toarray() if sparse.issparse(some) else np.asarray(some))
    return values.std(axis=0).filled(0.0)
