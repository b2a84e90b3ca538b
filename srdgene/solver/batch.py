"""Solve many paths on one design. Everything that fits a model comes through here."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy import ndarray
from scipy import sparse

from srdgene.solver.design import DesignMatrix, aligned
from srdgene.solver.kernels import cox, losses
from srdgene.solver.kernels.newton import Workspace
from srdgene.solver.kernels.paths import N_KEPT, Batch, Solutions, State, trace
from srdgene.solver.kernels.products import BLOCK, correlate
from srdgene.solver.kernels.screening import REMEMBERED
from srdgene.solver.loss import Loss

MAX_STEPS = 2000
_KINDS = {"signs": losses.SIGNS, "numbers": losses.NUMBERS, "events": losses.EVENTS}
_FIRST_ROOM = 2**21  # coefficients; memory that stays unused costs nothing


@dataclass(frozen=True)
class Paths:
    """Solutions by path and l1, in the units of the design's columns."""

    scores: ndarray  # paths x l1 x samples; a sample of weight 0 is scored out of fold
    intercepts: ndarray
    converged: ndarray
    n_genes: int
    # The non-zero coefficients. A fit's number is path * (number of l1) + place of l1.
    fits: ndarray
    genes: ndarray
    values: ndarray

    @cached_property
    def coefs(self) -> sparse.csr_array:
        """A row for each fit."""
        shape = (self.intercepts.size, self.n_genes)
        return sparse.csr_array((self.values, (self.fits, self.genes)), shape=shape)

    def at(self, place: int) -> list[tuple[ndarray, ndarray]]:
        """For each path, the genes and coefficients of its fit at that place among the l1."""
        n_paths, n_l1 = self.intercepts.shape
        own = np.flatnonzero(self.fits % n_l1 == place)
        own = own[np.argsort(self.fits[own], kind="stable")]
        ends = np.searchsorted(self.fits[own], np.arange(n_paths + 1) * n_l1).tolist()
        genes, values = self.genes[own], self.values[own]
        return [(genes[a:b], values[a:b]) for a, b in pairwise(ends)]

    def joined(self, other: "Paths") -> "Paths":
        """These paths and then those of `other`, which has as many values of l1."""
        later = replace(other, fits=other.fits + self.intercepts.size)
        names = ("scores", "intercepts", "converged", "fits", "genes", "values")
        both = {name: np.concatenate([getattr(self, name), getattr(later, name)]) for name in names}
        return Paths(n_genes=self.n_genes, **both)

    def blend(self, shares: ndarray) -> tuple[ndarray, float]:
        """The coefficients and intercept of a weighted sum of fits; `shares` is paths x l1."""
        coef = np.bincount(self.genes, self.values * shares.ravel()[self.fits], self.n_genes)
        return coef.astype(np.float64, copy=False), float((shares * self.intercepts).sum())


class Times(NamedTuple):
    """For Cox's loss, whose samples stand by stratum and then by falling time."""

    ends: ndarray  # what each sample is the last of, as in `kernels/cox.py`
    offsets: ndarray  # a fixed part of each score

    @classmethod
    def of(cls, times: ndarray, strata: ndarray, offsets: ndarray | float = 0.0) -> "Times":
        ends = np.select(
            [np.diff(strata, append=-1) != 0, np.diff(times, append=np.inf) != 0],
            [cox.LAST_OF_STRATUM, cox.LAST_OF_TIME],
            cox.TIED,
        )
        return cls(ends, np.zeros(len(ends)) + offsets)


def solve_paths(
    design: DesignMatrix,
    y: ndarray,
    weights: ndarray,
    l1s: ndarray,
    l2s: ndarray | float,
    *,
    loss: Loss,
    tol: float,
    factors: ndarray | None = None,
    max_steps: int = MAX_STEPS,
    times: Times | None = None,
) -> Paths:
    """Solve a path for each row of `weights`, which sums to 1; for Cox's loss, over the events.

    `y`, `l1s` (falling) and `l2s` are given for each path, or once for all. A gene's penalty
    applies to `factors` times its coefficient.
    """
    n_paths, p = len(weights), len(design.means)
    ends, offsets = design.padded(np.zeros((2, 1)) if times is None else np.array(times))
    batch = Batch(
        design.padded(np.broadcast_to(y, weights.shape)),
        design.padded(weights),
        np.zeros((n_paths, 1)) + l1s,
        np.zeros(n_paths) + l2s,
        loss.is_bounded,
        float(loss.delta),
        float(tol),
        int(max_steps),
        _KINDS[loss.of],
        ends.astype(np.int8),
        offsets,
    )
    factors = np.ones(p) if factors is None else factors
    n, fits_shape = batch.y.shape[1], batch.l1s.shape
    work, factors = _workspace(p, n, design.dtype), factors.astype(design.dtype)
    scores, (intercepts, residuals) = (
        np.empty((*fits_shape, n), design.dtype),
        np.empty((2, *fits_shape)),
    )
    room, filled = min(batch.l1s.size * p, _FIRST_ROOM), -1
    while filled < 0:
        triples = np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room)
        out, state = (
            Solutions(scores, intercepts, residuals, *triples),
            _state(n_paths, p, n, design.dtype),
        )
        filled = trace(design.columns, design.basis, factors, batch, work, state, out)
        room = min(batch.l1s.size * p, 16 * room)
    fits, genes, values = (part[:filled].copy() for part in triples)
    return Paths(
        scores[:, :, : design.n_samples], intercepts, residuals <= tol, p, fits, genes, values
    )


def gradients(design: DesignMatrix, slopes: ndarray) -> ndarray:
    """Each column's product with a vector over the samples."""
    out = np.empty(len(design.means))
    vector = design.padded(slopes[None])[0].astype(design.dtype)
    correlate(design.columns, design.basis, np.arange(len(out)), vector, out)
    return out


def convex_slopes(loss: Loss, y: ndarray, weights: ndarray, scores: ndarray | float) -> ndarray:
    """The derivative, in each sample's score, of the weighted sum of the loss's convex part."""
    margins, along = losses.margin(y, scores, _KINDS[loss.of])
    return weights * along * losses.huber_slope(margins, loss.delta)


def _state(n_paths: int, p: int, n: int, dtype: np.dtype) -> State:
    words = np.zeros((n_paths, (p + 7) // 8), np.uint64)
    # With few samples a pass costs little more than the bound would.
    n_known = REMEMBERED if n_paths == 1 and n > 8 * REMEMBERED else 0
    return State(
        np.zeros((n_paths, N_KEPT, p + 1)), words.view(np.uint8), words,
        np.empty((n_paths, p), np.int32), np.zeros((6, n_paths), np.int64), np.empty(n_paths),
        aligned((n_paths, n), dtype), np.zeros((n_paths, p), dtype), np.empty(n),
        np.empty((n_known, n), dtype), np.empty((n_known, p), dtype),
    )  # fmt: skip


def _workspace(p: int, n: int, dtype: np.dtype) -> Workspace:
    room = p + 8  # branch-free loops write one place past what they keep
    genes, free, position, listed = np.empty((4, room), np.int64)
    coef, factor, sign, ridge, residual, direction, step, per_gene = np.empty((8, room))
    curvature, score_step, trial, risks, hazards, per_risk, coupled = np.empty((7, n))
    by_lane = aligned((n + BLOCK, 64 // dtype.itemsize), dtype)
    by_lane.fill(0)  # idle lanes are computed too, and are slow on stray bits
    across, sums = by_lane[:n], by_lane[n:]
    return Workspace(
        genes, coef, factor, free, position, sign, ridge, residual, direction, step,
        listed, per_gene, aligned((1, n), dtype)[0], curvature, score_step, trial,
        risks, hazards, per_risk, coupled, across, sums,
    )  # fmt: skip
