"""One fit on a working set of genes, by a projected Newton method.

But for Cox's, the objective is piecewise quadratic, so Newton's step on the free genes is exact
once the signs and the samples' zones have settled. Conjugate gradients find the step: the Hessian
is a ridge plus a few strong directions, which they resolve in a few products, and nothing is ever
factorised.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from srdgene.solver.kernels import cox, inner, losses
from srdgene.solver.kernels.products import combine, dots, project_out

_FORCING = 0.2  # each Newton system is solved to this share of its right-hand side
_MAX_SCORE_STEP = 1.0  # root mean square; beyond it the zones, and so the model, are wrong
_ROUNDING = 1e-15


class Objective(NamedTuple):
    y: ndarray
    weights: ndarray
    l1: float
    l2: float
    ramp: float
    delta: float
    kind: int  # of `y`
    ends: ndarray  # these two are for Cox's loss
    offsets: ndarray


class Workspace(NamedTuple):
    """Allocated once for a batch of paths."""

    # By position in the working set.
    genes: ndarray
    coef: ndarray
    factor: ndarray  # a gene's penalty applies to factor * coef
    # By position among the free genes: those in the model or about to enter it.
    free: ndarray
    position: ndarray
    sign: ndarray
    ridge: ndarray
    residual: ndarray
    direction: ndarray
    step: ndarray
    # Arguments and results of products.
    listed: ndarray
    per_gene: ndarray
    per_sample: ndarray
    # By sample.
    curvature: ndarray
    score_step: ndarray
    trial: ndarray
    risks: ndarray  # these four are for Cox's loss
    hazards: ndarray
    per_risk: ndarray
    coupled: ndarray
    # Of a sweep: a lane for each path, by sample and by gene of a block.
    across: ndarray
    sums: ndarray


@inner
def _score(columns: Any, basis: ndarray, work: Any, size: int, shift: float, out: ndarray) -> None:
    count = 0
    for k in range(size):
        work.listed[count], work.per_gene[count] = work.genes[k], work.coef[k]
        count += work.coef[k] != 0.0
    combine(columns, basis, work.listed, count, work.per_gene, work.per_sample)
    for i in range(len(out)):
        out[i] = work.per_sample[i] + shift


@inner
def _loss(goal: Any, scores: ndarray, work: Any) -> float:
    if goal.kind == losses.EVENTS:
        return cox.value(goal, scores, work)
    loss = 0.0
    for i in range(len(scores)):
        r = losses.margin(goal.y[i], scores[i], goal.kind)[0]
        loss += goal.weights[i] * losses.value(r, goal.ramp, goal.delta)
    return loss


@inner
def _differentiate(goal: Any, scores: ndarray, slopes: ndarray, work: Any) -> float:
    """Fill in the derivatives at the `scores` of the last `_loss`; return the slope in all."""
    if goal.kind == losses.EVENTS:
        cox.differentiate(goal, work, slopes)
        return 0.0
    y, weights, ramp, delta = goal.y, goal.weights, goal.ramp, goal.delta
    slope_sum = 0.0
    for i in range(len(scores)):
        r, along = losses.margin(y[i], scores[i], goal.kind)
        slope = weights[i] * along * losses.slope(r, ramp, delta)
        slopes[i] = slope
        work.curvature[i] = weights[i] * losses.curvature(r, ramp, delta)
        slope_sum += slope
    return slope_sum


@inner
def _free_genes(goal: Any, work: Any, size: int) -> Any:
    """From the loss's gradient in `per_gene`, list the free genes and find their KKT residual."""
    count, worst = 0, 0.0
    for k in range(size):  # without a branch, which would be unpredictable
        work.position[count] = k
        count += (work.coef[k] != 0.0) | (abs(work.per_gene[k]) > goal.l1 * work.factor[k])
    for at in range(count):
        k = work.position[at]
        coef, factor, gradient = work.coef[k], work.factor[k], work.per_gene[k]
        sign = np.copysign(1.0, coef - gradient * (coef == 0.0))
        ridge = goal.l2 * factor * factor
        residual = -(gradient + ridge * coef + goal.l1 * factor * sign)
        work.free[at], work.sign[at] = work.genes[k], sign
        work.ridge[at], work.residual[at] = ridge, residual
        if abs(residual) > worst * factor:
            worst = abs(residual) / factor
    return count, worst


@inner
def _newton_step(
    columns: Any,
    basis: ndarray,
    goal: Any,
    work: Any,
    count: int,
    shift_residual: float,
    damping: float,
    forcing: float,
) -> float:
    """Fill in `step` and `score_step` by conjugate gradients; return the intercept's step."""
    residual, direction, step, ridge = work.residual, work.direction, work.step, work.ridge
    curvature, score_step, moved = work.curvature, work.score_step, work.per_sample
    product, weights, n = work.per_gene, goal.weights, len(goal.weights)
    is_cox = goal.kind == losses.EVENTS  # which has no intercept
    norm = shift_residual**2
    for k in range(count):
        step[k] = 0.0
        direction[k] = residual[k] / (1.0 + ridge[k])
        norm += residual[k] * direction[k]
    for i in range(n):
        score_step[i] = 0.0
    shift_step, shift_direction = 0.0, shift_residual
    enough = norm * forcing**2
    damping *= np.sqrt(norm / (count + 1))  # fades as the fit converges
    travelled = 0.0
    for iteration in range(2 * min(count, n) + 10):
        combine(columns, basis, work.free, count, direction, moved)
        bend = damping * shift_direction**2
        for k in range(count):
            bend += (ridge[k] + damping) * direction[k] ** 2
        spread = overlap = 0.0
        for i in range(n):
            change = moved[i] + shift_direction
            bend += curvature[i] * change * change
            spread += weights[i] * change * change
            overlap += weights[i] * change * score_step[i]
        if is_cox:
            bend -= cox.couple(goal, work, moved)
        length = norm / bend if bend > 0.0 else 0.0
        reach = travelled + length * (2.0 * overlap + length * spread)
        at_edge = bend <= 0.0 or reach > _MAX_SCORE_STEP**2
        if at_edge:
            if iteration > 0:
                break
            length = norm / (2.0 * spread + abs(bend))  # as if every sample curved upwards
        travelled = reach
        shift_step += length * shift_direction
        shift_product = damping * shift_direction
        for i in range(n):
            change = moved[i] + shift_direction
            score_step[i] += length * change
            moved[i] = curvature[i] * change
            shift_product += curvature[i] * change
        for k in range(count):
            step[k] += length * direction[k]
        if at_edge:
            break
        if is_cox:
            shift_product = 0.0
            for i in range(n):
                moved[i] -= work.coupled[i]
        project_out(basis, moved)
        dots(columns, work.free, count, moved, product)
        shift_residual -= length * shift_product
        last_norm, norm = norm, shift_residual**2
        for k in range(count):
            residual[k] -= length * (product[k] + (ridge[k] + damping) * direction[k])
            norm += residual[k] ** 2 / (1.0 + ridge[k])
        if norm <= enough:
            break
        shift_direction = shift_residual + norm / last_norm * shift_direction
        for k in range(count):
            direction[k] = residual[k] / (1.0 + ridge[k]) + norm / last_norm * direction[k]
    return shift_step


@inner
def _line_search(
    columns: Any, basis: ndarray, goal: Any, work: Any, count: int, loss: float, scores: ndarray
) -> Any:
    """Halve the step until the objective falls, and take it. Returns its length, and the loss.

    A coefficient that would change sign stops at zero.
    """
    trial, moved_to = work.trial, work.direction
    length = 1.0
    for _ in range(40):
        change, stopped = 0.0, 0
        for k in range(count):
            old = work.coef[work.position[k]]
            new = old + length * work.step[k]
            if new * work.sign[k] < 0.0:
                work.listed[stopped], work.per_gene[stopped] = work.free[k], -new
                stopped += 1
                new = 0.0
            moved_to[k] = new
            l1 = goal.l1 * work.factor[work.position[k]] * work.sign[k]
            change += (new - old) * (l1 + 0.5 * work.ridge[k] * (new + old))
        combine(columns, basis, work.listed, stopped, work.per_gene, work.per_sample)
        for i in range(len(scores)):
            trial[i] = scores[i] + length * work.score_step[i] + work.per_sample[i]
        tried = _loss(goal, trial, work)
        if tried - loss + change < _ROUNDING * (1.0 + abs(loss)):
            for k in range(count):
                work.coef[work.position[k]] = moved_to[k]
            for i in range(len(scores)):
                scores[i] = trial[i]
            return length, tried
        length *= 0.5
    return 0.0, loss


@inner
def descend(
    columns: Any,
    basis: ndarray,
    goal: Any,
    work: Any,
    size: int,
    intercept: float,
    tol: float,
    max_steps: int,
    scores: ndarray,
    slopes: ndarray,
) -> Any:
    """Move the first `size` of `work.coef` to a stationary point.

    Returns the intercept and the KKT residual. `scores` gets the decision values, and `slopes` the
    vector whose product with a column is that gene's gradient.
    """
    _score(columns, basis, work, size, intercept, scores)
    damping, loss = 1.0, _loss(goal, scores, work)
    while True:
        slope_sum = _differentiate(goal, scores, slopes, work)
        project_out(basis, slopes)
        dots(columns, work.genes, size, slopes, work.per_gene)
        count, worst = _free_genes(goal, work, size)
        worst = max(worst, abs(slope_sum))
        if worst <= tol or max_steps == 0:
            return intercept, worst
        max_steps -= 1
        forcing = max(_FORCING, 0.5 * tol / worst)
        shift = _newton_step(columns, basis, goal, work, count, -slope_sum, damping, forcing)
        length, loss = _line_search(columns, basis, goal, work, count, loss, scores)
        intercept += length * shift
        damping = max(damping * 0.5, 1e-3) if length == 1.0 else min(damping * 4.0, 1e12)
