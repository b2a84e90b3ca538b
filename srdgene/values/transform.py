"""Bring unlogged values to a normalised log scale."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray
from scipy import sparse

from srdgene.errors import InputError
from srdgene.solver.design import Matrix
from srdgene.values.layout import densified

PAPER_RANGE = (100.0, 16000.0)


@dataclass(frozen=True)
class Transform:
    """A rule that is applied to each sample alone, so it cannot leak between samples."""

    kind: str = "none"  # none, counts, log or paper
    total: float = 0.0  # counts: what each sample is scaled to
    floor: float = 0.0  # log: the least value, as a share of the sample's level

    def __post_init__(self) -> None:
        if self.kind not in ("none", "counts", "log", "paper"):
            raise ValueError(f"unknown transform {self.kind!r}")

    @property
    def normalises(self) -> bool:
        return self.kind in ("counts", "log")

    @property
    def description(self) -> str:
        return {
            "none": "The values were used as they are, without a log or normalisation.",
            "counts": f"The values were taken as counts: each sample was scaled to a total of "
            f"{self.total:,.0f}, then log(1 + x) was taken.",
            "log": "The values were taken as unlogged intensities: each sample was divided by the "
            "geometric mean of its brighter half, floored at "
            f"1/{1 / (self.floor or 1):.0f} of that, and log2 was taken.",
            "paper": "The values were clipped to [100, 16000] and log10 taken, as in the paper.",
        }[self.kind]

    def __call__(self, block: Matrix, coverage: float = 1.0) -> Matrix:
        """Transform some samples. The block is not changed.

        If some genes are absent, `coverage` is the share of a sample's size that the rest give.
        """
        if self.kind == "none":
            return block
        if self.kind == "counts":
            return self._log_counts(block, coverage)
        values = np.asarray(densified(block), np.float64)
        if self.kind == "paper":
            return np.log10(values.clip(*PAPER_RANGE))
        return np.log2(np.maximum(values * (coverage / _levels(values))[:, None], self.floor))

    def sizes(self, block: Matrix) -> ndarray:
        """What each sample is divided by."""
        if self.kind == "counts":
            return sample_totals(block)
        return _levels(densified(block)) if self.kind == "log" else np.ones(block.shape[0])

    def _log_counts(self, block: Matrix, coverage: float) -> Matrix:
        stored = block.data if sparse.issparse(block) else block
        if (stored < 0).any():
            raise InputError(
                "The values are treated as counts, but some are negative. For intensities use "
                "the transform 'log', and for logged or scaled values 'none'."
            )
        depths = sample_totals(block)
        scales = coverage * self.total / np.where(depths > 0, depths, 1.0)
        if not sparse.issparse(block):
            return np.log1p(block * scales[:, None])
        values = np.repeat(scales, np.diff(block.indptr))
        values *= stored
        np.log1p(values, out=values)
        return sparse.csr_array((values, block.indices, block.indptr), shape=block.shape)


def sample_totals(block: Matrix) -> ndarray:
    """Each row's sum in float64, without its missing values."""
    if not sparse.issparse(block):
        return np.asarray(np.nansum(block, axis=1, dtype=np.float64))
    totals, filled = np.zeros(block.shape[0]), np.diff(block.indptr) > 0
    known = np.nan_to_num(block.data) if np.isnan(block.data).any() else block.data
    totals[filled] = np.add.reduceat(known, block.indptr[:-1][filled], dtype=np.float64)
    return totals


def _levels(values: ndarray) -> ndarray:
    """The geometric mean of each row's upper half, which noise around zero does not reach."""
    levels = np.ones(len(values))
    for row, sample in enumerate(values):
        known = sample[~np.isnan(sample)]
        if (known > 0).any():
            bright = known[(known >= np.median(known)) & (known > 0)]
            levels[row] = np.exp(np.log(bright).mean())
    return levels


def paper_filter(lowest: ndarray, highest: ndarray) -> ndarray:
    """Which genes the paper keeps, from each one's range on its log10 scale."""
    low, high = np.round(10.0**lowest, 3), np.round(10.0**highest, 3)
    return (high / low > 5) & (high - low > 500)
