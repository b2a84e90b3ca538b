"""Many paths on one matrix in lockstep, so that their KKT checks are one matrix product."""

from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from srdgene.solver.kernels import inner, kernel, losses
from srdgene.solver.kernels.newton import Objective, descend
from srdgene.solver.kernels.products import sweep
from srdgene.solver.kernels.screening import bounded_sweep

# A gene joins the working set if it is this near to entering, in steps of l1. The strong rule
# has 1, and takes in far more genes than it saves sweeps.
_REACH = 0.4
# Far below the gradients of the genes left out, l1 is approached in steps of this ratio. A jump
# would free many more genes than there are samples, where Newton's method crawls without a ridge.
_DESCENT = 0.4

# Where a path stands. A ramp path that starts from the empty model runs into the stationary point
# that puts every sample in one class. So it starts from the convex fit at each l1 (CONVEX, then
# RELEASED) until the ramp's own solution predicts both classes, and only then follows that.
CONVEX, RELEASED, FOLLOWING = 0, 1, 2
# The coefficient vectors that a path keeps; each has its intercept in the last place.
CURRENT, PREVIOUS, LAST_CONVEX, N_KEPT = 0, 1, 2, 3


class Batch(NamedTuple):
    """Problems that share a matrix: a row of each array for each."""

    y: ndarray
    weights: ndarray
    l1s: ndarray  # falling
    l2s: ndarray
    ramp: bool
    delta: float
    tol: float
    max_steps: int
    kind: int  # these three are as in `Objective`, and the same for all
    ends: ndarray
    offsets: ndarray


class State(NamedTuple):
    """Where the paths stand. It starts as zeros."""

    kept: ndarray  # path x N_KEPT x (genes + 1)
    members: ndarray  # path x gene, filled up to whole words: the working set as a mask
    words: ndarray  # the same, eight at a time
    working: ndarray  # path x gene: the working set as a list
    counters: ndarray  # six rows, by path
    solved_at: ndarray  # by path: the last l1
    slopes: ndarray  # path x sample
    gradients: ndarray  # path x gene
    score: ndarray  # by sample
    known_slopes: ndarray  # these two are the memory of `bounded_sweep`, or empty
    known_products: ndarray


class Solutions(NamedTuple):
    """By path and l1; and the coefficients as triples of fit number, gene and value."""

    scores: ndarray
    intercepts: ndarray
    residuals: ndarray
    fits: ndarray
    genes: ndarray
    values: ndarray


@inner
def _gather(
    work: Any,
    factors: ndarray,
    gradient: ndarray,
    threshold: float,
    member: ndarray,
    words: ndarray,
    coef: ndarray,
) -> int:
    """Load the working set: members, and genes whose gradient passes the threshold."""
    threshold = gradient.dtype.type(threshold)
    for gene in range(len(factors)):
        member[gene] |= abs(gradient[gene]) > threshold * factors[gene]
    size = 0
    for word in range(len(words)):
        if words[word]:  # most genes are out: skip eight at a time
            for gene in range(8 * word, 8 * word + 8):
                work.genes[size] = gene
                size += member[gene]
    for k in range(size):
        work.coef[k], work.factor[k] = coef[work.genes[k]], factors[work.genes[k]]
    return size


@inner
def _any_violator(factors: ndarray, gradient: ndarray, bound: float, member: ndarray) -> bool:
    bound = gradient.dtype.type(bound)
    found = False
    for gene in range(len(factors)):
        found |= (abs(gradient[gene]) > bound * factors[gene]) & (member[gene] == 0)
    return found


@inner
def _reachable(
    factors: ndarray, gradient: ndarray, l1: float, tol: float, member: ndarray
) -> float:
    """l1, or a larger penalty on the way to it."""
    if not _any_violator(factors, gradient, l1 / _DESCENT + tol, member):
        return l1
    steepest = 0.0
    for gene in range(len(factors)):
        steepest = max(steepest, 0.0 if member[gene] else abs(gradient[gene]) / factors[gene])
    return max(_DESCENT * steepest, l1)


@inner
def _predicts_both(scores: ndarray, weights: ndarray) -> bool:
    above = below = False
    for i in range(len(scores)):
        above |= (weights[i] > 0.0) & (scores[i] > 0.0)
        below |= (weights[i] > 0.0) & (scores[i] < 0.0)
    return above and below


@inner
def _extrapolate(kept: ndarray, genes: ndarray, member: ndarray, ratio: float) -> None:
    """Guess the next solution from the last two: between kinks the path is linear in l1."""
    for gene in genes:
        now = kept[CURRENT, gene]
        guess = now + ratio * (now - kept[PREVIOUS, gene])
        kept[CURRENT, gene] = guess if guess * now > 0.0 else 0.0
        kept[PREVIOUS, gene] = now
        member[gene] = now != 0.0
    now = kept[CURRENT, -1]
    kept[CURRENT, -1], kept[PREVIOUS, -1] = now + ratio * (now - kept[PREVIOUS, -1]), now


@inner
def _copy(source: ndarray, target: ndarray) -> None:
    for at in range(len(source)):
        target[at] = source[at]


@inner
def _empty_intercept(y: ndarray, weights: ndarray, delta: float) -> float:
    """The intercept that minimises the convex loss without genes."""
    positive = negative = 0.0
    for i in range(len(y)):
        positive += weights[i] * (y[i] > 0.0)
        negative += weights[i] * (y[i] < 0.0)
    gap = abs(positive - negative)
    if gap < 1e-12:
        return 0.0
    # The smaller class is on the loss's straight part, or both classes are on its curved part.
    size = max(1.0 - delta * min(positive, negative) / max(positive, negative), 0.0)
    if 1.0 + size < delta:
        size = gap
    return np.copysign(size, positive - negative)


@kernel
def empty_intercept(y: ndarray, weights: ndarray, delta: float) -> float:
    return _empty_intercept(y, weights, delta)


@kernel
def trace(
    columns: Any, basis: ndarray, factors: ndarray, batch: Any, work: Any, state: Any, out: Any
) -> int:
    """Solve every path of `batch`. Returns the number of triples, or -1 if `out` lacks room."""
    (n_paths, n_l1), p = batch.l1s.shape, len(factors)
    scores, intercepts, residuals, fits, genes, values = out
    kept, members, words, working, counters, solved_at, slopes, gradients, score = state[:9]
    memory, n_known, filled = (state.known_slopes, state.known_products), np.int64(0), 0
    sizes, place, phase = counters[0], counters[1], counters[2]
    followed = counters[3]  # solutions in a row on one branch
    both, pending = counters[4], counters[5]
    for path in range(n_paths):
        pending[path], solved_at[path] = path, np.inf
        if batch.kind == losses.SIGNS:
            kept[path, CURRENT, p] = _empty_intercept(
                batch.y[path], batch.weights[path], batch.delta
            )

    n_pending = n_paths
    while n_pending:
        n_checked, n_pending = n_pending, 0
        for slot in range(n_checked):
            path = pending[slot]
            l1s, at, member, own = batch.l1s[path], place[path], members[path], kept[path]
            threshold = l1s[at]
            gradient, bound = gradients[slot], l1s[at] + batch.tol
            if solved_at[path] > l1s[at] or _any_violator(factors, gradient, bound, member):
                pass
            elif batch.ramp and phase[path] == CONVEX:
                _copy(own[CURRENT], own[LAST_CONVEX])
                phase[path] = RELEASED
            elif phase[path] == FOLLOWING and not both[path]:
                _copy(own[LAST_CONVEX], own[CURRENT])
                phase[path], followed[path] = CONVEX, 0
            else:
                used = working[path, : sizes[path]]
                if filled + len(used) > len(values):
                    return -1
                for gene in used:
                    fits[filled], genes[filled] = path * n_l1 + at, gene
                    values[filled] = own[CURRENT, gene]
                    filled += own[CURRENT, gene] != 0.0
                at += 1
                if at == n_l1:
                    continue
                place[path], fall = at, l1s[at - 1] - l1s[at]
                threshold = l1s[at] - _REACH * fall
                if batch.ramp and not both[path]:
                    _copy(own[LAST_CONVEX], own[CURRENT])
                    phase[path] = CONVEX
                else:
                    last_fall = l1s[at - 2] - l1s[at - 1] if followed[path] else 0.0
                    ratio = fall / last_fall if 0.0 < fall <= 2 * last_fall else 0.0
                    _extrapolate(own, used, member, ratio)
                    followed[path] += 1
                    phase[path] = FOLLOWING if batch.ramp else CONVEX
            if phase[path] == CONVEX and batch.ramp:
                for gene in range(p):
                    member[gene] |= own[CURRENT, gene] != 0.0

            l1 = solved_at[path] = _reachable(factors, gradient, l1s[at], batch.tol, member)
            threshold = l1 if l1 > l1s[at] else max(threshold, 0.5 * l1)
            size = _gather(work, factors, gradient, threshold, member, words[path], own[CURRENT])
            ramp = 0.0 if phase[path] == CONVEX else 1.0
            goal = Objective(
                batch.y[path], batch.weights[path], l1, batch.l2s[path], ramp, batch.delta,
                batch.kind, batch.ends, batch.offsets,
            )  # fmt: skip
            intercept, residuals[path, at] = descend(
                columns, basis, goal, work, size, own[CURRENT, p], batch.tol, batch.max_steps,
                score, slopes[n_pending],
            )  # fmt: skip
            own[CURRENT, p] = intercepts[path, at] = intercept
            for k in range(size):
                working[path, k], own[CURRENT, work.genes[k]] = work.genes[k], work.coef[k]
            sizes[path], both[path] = size, _predicts_both(score, batch.weights[path])
            _copy(score, scores[path, at])
            pending[n_pending] = path
            n_pending += 1
        if n_pending and len(memory[0]):
            bounds = solved_at[0], factors, members[0]
            n_known = bounded_sweep(columns, slopes[0], bounds, memory, n_known, work, gradients[0])
        elif n_pending:
            sweep(columns, slopes, n_pending, work, gradients)
    return filled
