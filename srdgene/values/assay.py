"""What the values are: cells or bulk, reads or not, and under which logarithm."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy import ndarray

from srdgene.matrix import Matrix
from srdgene.values.distribution import Distribution
from srdgene.values.layout import densified, stored_values, suits_sparse
from srdgene.values.scale import Scale
from srdgene.values.transform import Transform

_MOST_ROWS, _PROBED_GENES = 200, 1000
_LEAST_CELLS, _LEAST_DEEP_CELLS = 60, 1000  # fewer are rather bulk samples, sequenced thinly
_BASES = (math.e, 2.0, 10.0)


@dataclass(frozen=True)
class Assay:
    """Told from all genes, so that neither a mask nor the matrix's layout changes it.

    log(1 + x) of values without a known size of one read, such as FPKM, has the `form` "log": the
    1 then rightly shrinks the fold changes of faint genes.
    """

    form: Literal["log", "log1p", "linear", "scaled"] = "log"
    base: float = 2.0
    one_read: float = 0.0  # log1p and linear: the amount of a sample's faintest gene, typically
    is_shallow: bool = False  # mostly zeros, or a read or two, as in single cells
    holds_reads: bool = False  # whether a sample's amounts are multiples of its faintest gene's
    are_cells: bool = False  # many shallow samples, also once they are scaled

    @property
    def is_scaled(self) -> bool:
        """As z-scores are, which have lost the size of a change."""
        return self.form == "scaled"

    @property
    def sample_noun(self) -> str:
        return "cell" if self.are_cells else "sample"

    def amounts(self, values: ndarray) -> ndarray:
        return np.expm1(values * np.log(self.base)) if self.form == "log1p" else values


def assay_of(sample: Matrix, transform: Transform, n_samples: int, log1p: Any = None) -> Assay:
    """`sample` holds some rows before the transform; `log1p` is scanpy's entry in `uns`."""
    assay = _of_values(sample, transform, log1p)
    has_steady_genes = transform.reference is not None and transform.reference.rule == "ratios"
    are_many = n_samples >= (_LEAST_DEEP_CELLS if has_steady_genes else _LEAST_CELLS)
    are_shallow = assay.is_shallow or (transform.kind == "none" and _is_mostly_at_floor(sample))
    return replace(assay, are_cells=are_many and are_shallow)


def _is_mostly_at_floor(sample: Matrix) -> bool:
    some = densified(sample[:, :: sample.shape[1] // _PROBED_GENES + 1])
    seen = (some > np.fmin.reduce(some)).mean(axis=0)
    return bool(seen.any() and seen[seen > 0].mean() < 0.5)


def _of_values(sample: Matrix, transform: Transform, log1p: Any) -> Assay:
    if transform.kind in ("log", "ct", "paper"):
        return Assay("log", 10.0 if transform.kind == "paper" else 2.0)
    sample = sample[:: -(-sample.shape[0] // _MOST_ROWS)]
    values = transform(sample)
    if (stored_values(values) < 0).any():
        return Assay("scaled" if _are_z_scores(values) else "log")
    values = np.nan_to_num(densified(values))
    is_seen, (faintest, next_faintest) = values > 0, _lowest_two(values)
    if not len(faintest):
        return Assay("log")
    if transform.kind == "none" and (
        Scale.of(sample).unlogged or Distribution.of(sample).are_shares
    ):
        return Assay("linear", one_read=float(np.median(faintest)))

    stepped = _base_of_steps(np.column_stack([faintest, next_faintest])[next_faintest < np.inf])
    stated = (log1p.get("base") or math.e) if isinstance(log1p, Mapping) else None
    # Arrays and bulk RNA-seq are logged to base 2, and cells to base e.
    usual = math.e if suits_sparse(is_seen) else 2.0
    base = math.e if transform.kind == "counts" else float(stepped or stated or usual)
    amounts = Assay("log1p", base).amounts
    raw = Distribution.of(sample)
    read_size = raw.one_read if transform.kind == "counts" and raw.are_reads else None
    # The reads of each sample's faintest gene.
    n_reads = 1 if read_size is None else _lowest_two(densified(sample))[0] / read_size
    one_read = float(np.median(amounts(faintest) / n_reads))
    seen = np.count_nonzero(is_seen) / (len(is_seen) * is_seen.any(axis=0).sum())
    shallow = seen < 0.5 or (seen < 0.9 and amounts(np.median(values[is_seen])) < 4 * one_read)
    reads = read_size is not None or stepped is not None
    if shallow or reads or stated:
        return Assay("log1p", base, one_read, is_shallow=bool(shallow), holds_reads=reads)
    return Assay("log", base)


def _lowest_two(values: ndarray) -> ndarray:
    """The least two distinct values above zero, of each row that has one; the second may be inf."""
    lowest = np.where(values > 0, values, np.inf).min(axis=1)
    second = np.where(values > lowest[:, None], values, np.inf).min(axis=1)
    return np.array([lowest, second], np.float64)[:, lowest < np.inf]


def _base_of_steps(lowest_two: ndarray) -> float | None:
    """The base under which most samples' two lowest values are those of one read and of two."""
    if not len(lowest_two) or lowest_two.max() > 100:
        return None
    amounts = np.expm1(np.multiply.outer(np.log(_BASES), lowest_two))
    misses = np.median(np.abs(amounts[..., 1] / amounts[..., 0] - 2), axis=1)
    return _BASES[misses.argmin()] if misses.min() < 0.005 else None


def _are_z_scores(values: Matrix) -> bool:
    """Genes near mean 0 and SD 1; only near, since the samples may be some of those scaled."""
    some = np.ma.masked_invalid(densified(values[:, :: values.shape[1] // 200 + 1]))
    centre, spread = np.ma.median(np.abs(some.mean(axis=0))), np.ma.median(some.std(axis=0))
    return bool(centre < 0.5 and 0.7 < spread < 1.4)
