"""Cox's partial likelihood, with Breslow's rule for tied times.

Samples stand by stratum and then by falling time, so that each risk set is a running sum.
"""

from typing import Any

import numpy as np
from numpy import ndarray

from srdgene.solver.kernels import inner

TIED, LAST_OF_TIME, LAST_OF_STRATUM = 0, 1, 2
_LARGEST_SCORE = 200.0  # a held-out sample's may be anything, and must not overflow


@inner
def value(goal: Any, scores: ndarray, work: Any) -> float:
    """The loss. It leaves each sample's risk, and each time's step of the hazard, in `work`."""
    events, weights, ends = goal.y, goal.weights, goal.ends
    loss = at_risk = failing = 0.0
    for i in range(len(scores)):
        risk = 0.0
        if weights[i] > 0.0:
            risk = weights[i] * np.exp(min(scores[i] + goal.offsets[i], _LARGEST_SCORE))
        work.risks[i], work.hazards[i], work.per_risk[i] = risk, 0.0, 0.0
        at_risk += risk
        failing += weights[i] * events[i]
        loss -= weights[i] * events[i] * scores[i]
        if ends[i] != TIED and failing > 0.0:
            loss += failing * np.log(at_risk)
            work.hazards[i], work.per_risk[i] = failing / at_risk, failing / at_risk**2
            failing = 0.0
        if ends[i] == LAST_OF_STRATUM:
            at_risk = 0.0
    return loss


@inner
def differentiate(goal: Any, work: Any, slopes: ndarray) -> None:
    """At the scores of the last `value`. The curvature is the number of events to expect."""
    cumulative = 0.0
    for i in range(len(slopes) - 1, -1, -1):
        if goal.ends[i] == LAST_OF_STRATUM:
            cumulative = 0.0
        cumulative += work.hazards[i]
        work.curvature[i] = work.risks[i] * cumulative
        slopes[i] = work.curvature[i] - goal.weights[i] * goal.y[i]


@inner
def couple(goal: Any, work: Any, change: ndarray) -> float:
    """The Hessian is the curvature less a part that the samples of a risk set share.

    Writes that part's product with `change` to `work.coupled`, and returns the quadratic form.
    """
    summed = shared = 0.0
    for i in range(len(change)):
        summed += work.risks[i] * change[i]
        work.coupled[i] = work.per_risk[i] * summed
        shared += work.coupled[i] * summed
        if goal.ends[i] == LAST_OF_STRATUM:
            summed = 0.0
    for i in range(len(change) - 1, -1, -1):
        if goal.ends[i] == LAST_OF_STRATUM:
            summed = 0.0
        summed += work.coupled[i]
        work.coupled[i] = work.risks[i] * summed
    return shared
