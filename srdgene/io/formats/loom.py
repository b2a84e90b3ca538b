"""Loom files: an HDF5 matrix of genes by cells, with attributes along both axes."""

import html
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from srdgene.io.columns import annotated_matrix, text_index
from srdgene.io.formats.stores import reading_binary
from srdgene.io.job import Job
from srdgene.io.memory import require_memory

_BLOCK_CELLS = 2**23


def is_loom(file: h5py.File) -> bool:
    return {"matrix", "row_attrs", "col_attrs"} <= set(file)


def read_loom(path: Path, job: Job) -> AnnData:
    with reading_binary(path, "a loom file"), h5py.File(path) as file:
        n_genes, n_cells = file["matrix"].shape
        obs = _attributes(file["col_attrs"], n_cells, ("CellID", "obs_names", "cell_names"), job)
        var = _attributes(file["row_attrs"], n_genes, ("Gene", "var_names", "Accession"), job)
        layers = {key: _matrix(node, path) for key, node in file.get("layers", {}).items()}
        return annotated_matrix(_matrix(file["matrix"], path), obs, var, layers=layers)


def _matrix(node: h5py.Dataset, path: Path) -> Any:
    """Loom stores every zero, so the cells are made sparse a block at a time."""
    n_genes, n_cells = node.shape
    step = max(_BLOCK_CELLS // n_genes, 1)
    blocks = [sparse.csr_matrix(node[:, :step].T)]
    per_block = blocks[0].data.nbytes + blocks[0].indices.nbytes
    require_memory(2 * per_block * max(n_cells / step, 1), path.name)
    blocks += [sparse.csr_matrix(node[:, at : at + step].T) for at in range(step, n_cells, step)]
    return sparse.vstack(blocks, format="csr")


def _attributes(group: h5py.Group, n: int, id_keys: tuple[str, ...], job: Job) -> pd.DataFrame:
    columns = {}
    for key, node in group.items():
        if getattr(node, "shape", None) != (n,):
            job.warn(f"Left out the loom attribute {key!r}, which is not a single column.")
        elif h5py.check_string_dtype(node.dtype):  # loom writes ï as &#239;
            columns[key] = np.array(list(map(html.unescape, node.asstr("utf-8")[:])), dtype=object)
        else:
            columns[key] = node[:]
    ids = next((columns[key] for key in id_keys if key in columns), range(n))
    return pd.DataFrame(columns, index=text_index(ids))
