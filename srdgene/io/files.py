"""Tell a file's format from its content, and hand it to its reader."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import h5py
import numpy as np
from anndata import AnnData
from scipy import sparse

from srdgene.errors import InputError
from srdgene.io.combine import combine
from srdgene.io.formats import gct, geo, loom, soft, tenx
from srdgene.io.formats.quantifiers import read_table, sample_name
from srdgene.io.formats.stores import read_store, reading_binary
from srdgene.io.gene_files import GTF_RECORD
from srdgene.io.job import Job
from srdgene.io.names import DATE
from srdgene.io.tables.grid import split_lines
from srdgene.io.tables.numbers import not_a_number
from srdgene.io.tables.workbook import choose_sheet, is_workbook, read_grids
from srdgene.io.text import first_bytes, read_lines
from srdgene.messages import listed, option

_HDF5_ENDINGS = (".h5ad", ".h5", ".loom")


class Loaded(NamedTuple):
    adata: AnnData
    format: str
    platform: str | None = None  # the GEO platform that names the probes


def read_files(paths: list[Path], job: Job) -> Loaded:
    if len(paths) == 1:
        return _read_file(paths[0], job)
    if twice := [path for path, n in Counter(p.resolve() for p in paths).items() if n > 1]:
        raise InputError(f"{twice[0]} is given more than once.")
    jobs = [replace(job, backed=False) for _ in paths]
    parts = [_read_file(path, part_job) for path, part_job in zip(paths, jobs, strict=True)]
    job.counts = all(part_job.counts for part_job in jobs)
    formats = list(dict.fromkeys(part.format for part in parts))
    if len(formats) > 1:
        job.warn(f"The files are of different formats: {listed(formats)}.")
    files, stems = [str(path) for path in paths], [sample_name(path) for path in paths]
    if len(set(stems)) == 1:  # a/counts.txt, b/counts.txt
        stems = [sample_name(path.absolute().parent) for path in paths]
    return Loaded(combine([part.adata for part in parts], files, stems, job), " + ".join(formats))


def _read_file(path: Path, job: Job) -> Loaded:
    if path.is_dir():
        return _read_folder(path, job)
    if first_bytes(path).startswith(b"\x89HDF") or path.suffix.lower() in _HDF5_ENDINGS:
        return _read_hdf5(path, job)
    if ".mtx" in path.suffixes:
        return Loaded(tenx.read_mtx(path, job), "10x")
    if is_workbook(path):
        grid = choose_sheet(read_grids(path), job)
    else:
        lines = read_lines(path)
        if geo.is_series_matrix(lines):
            adata = geo.read_series_matrix(path.name, lines, job)
            return Loaded(adata, "GEO series matrix", geo.series_platform(lines))
        if soft.is_soft(lines):
            adata, platform = soft.read_soft(path.name, lines, job)
            return Loaded(adata, "GEO SOFT", platform)
        _refuse_other_kinds(path.name, lines)
        if lines[-1].strip():
            job.note(f"{path.name} has no final line end: check that it is not cut off.")
        grid = split_lines(path.name, lines)
    if not grid.rows:
        raise InputError(f"{path.name} is empty.")
    if gct.is_gct(grid):
        return Loaded(gct.read_gct(grid, job), "GCT")
    adata, tool = read_table(path, grid, job)
    return Loaded(adata, "Excel" if tool == "table" and grid.separator is None else tool)


def _refuse_other_kinds(name: str, lines: list[str]) -> None:
    if gct.is_cls(lines):
        raise InputError(f"{name} holds labels and no values: pass it as {option('samples')}.")
    if lines[0].startswith("#tax_id") or GTF_RECORD.search("\n".join(lines[:20])):
        raise InputError(f"{name} describes genes, not values: pass it as {option('annotation')}.")
    if lines[0].lstrip().lower().startswith(("<!doctype", "<html", "<?xml")):
        raise InputError(f"{name} is a web page or XML, not a table. A download may have failed.")


def _read_folder(path: Path, job: Job) -> Loaded:
    if (path / ".zgroup").exists() or (path / "zarr.json").exists():
        return Loaded(read_store(path, job), "zarr")
    if tenx.find_mtx(path):
        return Loaded(tenx.read_folder(path, job), "10x")
    raise InputError(
        f"{path} is a folder, but neither a zarr store nor a 10x folder with matrix.mtx. "
        f"To read its files as one matrix, name them: {path / '*.txt'}"
    )


def _read_hdf5(path: Path, job: Job) -> Loaded:
    with reading_binary(path, "an HDF5 file"), h5py.File(path) as file:
        is_anndata, is_loom, is_10x = "obs" in file, loom.is_loom(file), tenx.is_10x(file)
    if is_anndata:
        return Loaded(read_store(path, job), "h5ad")
    if is_loom:
        return Loaded(loom.read_loom(path, job), "loom")
    if is_10x:
        return Loaded(tenx.read_h5(path, job), "10x")
    raise InputError(f"{path.name} is an HDF5 file, but not h5ad, loom or a 10x matrix.")


def review(adata: AnnData, job: Job) -> None:
    """Refuse an empty matrix or an infinite value, and tell of gene names that look wrong."""
    if 0 in adata.shape:
        raise InputError(f"The data have {adata.n_obs} samples and {adata.n_vars} genes.")
    _refuse_infinity(adata)
    genes = [str(name) for name in adata.var_names]
    dates = [name for name in genes if DATE.match(name)]
    # In a column of symbols, a date shown as a number is one from 1995 to 2050.
    numbers = [name for name in genes if name.isdecimal()]
    if len(numbers) < 0.2 * len(genes):
        dates += [name for name in numbers if 34_700 < int(name) < 55_000]
    if dates:
        job.warn(
            f"{len(dates):,} gene names look like dates, as Excel makes of SEPT2 or MARCH1, and "
            f"were kept as they are: {listed(dates, 30)}."
        )
    if unnamed := genes.count(""):
        job.warn(f"{unnamed:,} genes have no id; they were kept.")
    if repeated := [name for name, n in Counter(genes).items() if n > 1 and name]:
        job.note(f"{len(repeated):,} gene ids repeat, and each was kept: {listed(repeated)}.")


def _refuse_infinity(adata: AnnData) -> None:
    """A matrix left on disk is checked by whoever reads its blocks."""
    X = adata.X
    values = X.data if sparse.issparse(X) else X
    if not isinstance(values, np.ndarray) or values.dtype.kind != "f" or not values.size:
        return
    if np.isinf([np.fmin.reduce(values, None), np.fmax.reduce(values, None)]).any():
        cells = sparse.coo_matrix(abs(X) == np.inf)
        row, column = cells.row[0], cells.col[0]
        place = f"Sample {adata.obs_names[row]!r}, gene {adata.var_names[column]!r}"
        raise not_a_number(place, X[row, column])
