"""Kaplan and Meier's curve, and whether hazards are proportional."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy import ndarray
from scipy.special import ndtr, ndtri

from srdgene.study.responses.survival import Survival


class Curve(NamedTuple):
    """The share without an event, from each of the `times` on. It starts at 0."""

    times: ndarray
    shares: ndarray
    variances: ndarray  # Greenwood's, of the log of the share

    def at(self, time: float) -> tuple[float, float, float]:
        """The share with its 95% interval, which is symmetric in the log of its hazard."""
        place = np.searchsorted(self.times, time, "right") - 1
        share = float(self.shares[place])
        if not 0 < share < 1:
            return share, np.nan, np.nan
        stretch = np.exp(ndtri(0.975) * np.sqrt(self.variances[place]) / -np.log(share))
        return share, share**stretch, share ** (1 / stretch)


def n_at_risk(times: ndarray, at: ndarray) -> ndarray:
    return len(times) - np.searchsorted(np.sort(times), at)


def kaplan_meier(times: ndarray, events: ndarray) -> Curve:
    steps, n_failing = np.unique(times[events], return_counts=True)
    n = n_at_risk(times, steps)
    variances = np.cumsum(n_failing / (n * np.maximum(n - n_failing, 1)))
    return Curve(
        np.append(0, steps), np.append(1, np.cumprod(1 - n_failing / n)), np.append(0, variances)
    )


def baseline_hazard(survival: Survival, scores: ndarray, time: float) -> float:
    """Breslow's cumulative hazard at a score of 0, for all strata together."""
    order = np.argsort(survival.values)
    times, events = survival.values[order], survival.events[order]
    at_risk = np.cumsum(np.exp(scores[order])[::-1])[::-1][np.searchsorted(times, times)]
    return float((1 / at_risk[events & (times <= time)]).sum())


def drift_of_hazard(survival: Survival, scores: ndarray) -> tuple[float, float]:
    """Whether the effect of fitted `scores` grows (+1) or fades (-1) with time, and the p-value.

    As in Grambsch and Therneau's test, Schoenfeld's residuals are set against the times' ranks.
    """
    sets, risks = survival.risk_sets, np.exp(scores - scores.max())
    residuals = scores[sets.failing] - sets.at_risk(risks * scores) / sets.at_risk(risks)
    ranks = pd.Series(survival.values[sets.failing]).rank().to_numpy()
    parts = (ranks - ranks.mean()) * (residuals - residuals.mean())
    z = parts.sum() / (np.linalg.norm(parts) + 1e-12)
    return float(np.sign(z)), float(2 * ndtr(-abs(z)))
