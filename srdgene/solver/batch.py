"""Solve many paths on one design. Everything that fits a model comes through here."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy import ndarray
from scipy import sparse

from srdgene.errors import InputError
from srdgene.solver.design import Design
from srdgene.solver.kernels import losses
from srdgene.solver.kernels.newton import Workspace
from srdgene.solver.kernels.paths import Batch, empty_intercept, trace
from srdgene.solver.kernels.products import correlate

LOSSES = ("ramp", "huber")
MAX_STEPS = 2000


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


def check_loss(loss: str, delta: float = 1.0) -> None:
    if loss not in LOSSES:
        raise InputError(f"loss must be 'ramp' or 'huber', not {loss!r}.")
    if not 0 < delta < np.inf or (loss == "ramp" and delta != 1):
        raise InputError(f"delta must be positive, and 1 for the ramp loss; it is {delta}.")


def solve_paths(
    design: Design,
    y: ndarray,
    weights: ndarray,
    l1s: ndarray,
    l2s: ndarray | float,
    *,
    loss: str,
    tol: float,
    delta: float = 1.0,
    factors: ndarray | None = None,
    max_steps: int = MAX_STEPS,
) -> Paths:
    """Solve a path for each row of `weights`, which sums to 1.

    `y` (-1 or +1), `l1s` (falling) and `l2s` are given for each path, or once for all. A gene's
    penalty applies to `factors` times its coefficient.
    """
    n_paths, p = len(weights), len(design.means)
    batch = Batch(
        design.padded(np.broadcast_to(y, weights.shape)),
        design.padded(weights),
        np.zeros((n_paths, 1)) + l1s,
        np.zeros(n_paths) + l2s,
        loss == "ramp",
        float(delta),
        float(tol),
        int(max_steps),
    )
    factors = np.ones(p) if factors is None else factors
    work = _workspace(p, batch.y.shape[1], design.dtype)
    scores, intercepts, residuals, *triples = trace(
        design.columns, design.basis, factors.astype(design.dtype), batch, work
    )
    scores = scores[:, :, : design.n_samples]
    return Paths(scores, intercepts, residuals <= tol, p, *triples)


def gradients(design: Design, slopes: ndarray) -> ndarray:
    """Each column's product with a vector over the samples."""
    out = np.empty((1, len(design.means)), design.dtype)
    correlate(design.columns, design.basis, design.padded(slopes[None]).astype(design.dtype), out)
    return out[0].astype(np.float64)


def largest_l1(design: Design, y: ndarray, weights: ndarray, delta: float = 1.0) -> ndarray:
    """For each gene, the l1 below which it would enter the empty convex model."""
    intercept = empty_intercept(y, weights, float(delta))
    return np.abs(gradients(design, weights * y * losses.huber_slope(y * intercept, delta)))


def _workspace(p: int, n: int, dtype: np.dtype) -> Workspace:
    room = p + 8  # branch-free loops write one place past what they keep
    genes, free, position, listed = np.empty((4, room), np.int64)
    coef, factor, sign, ridge, residual, direction, step, per_gene = np.empty((8, room))
    curvature, score_step, trial = np.empty((3, n))
    return Workspace(
        genes, coef, factor, free, position, sign, ridge, residual, direction, step,
        listed, per_gene, np.empty(n, dtype), curvature, score_step, trial,
    )  # fmt: skip
