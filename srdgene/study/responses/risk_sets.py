"""Sums over those still at risk at each event, with Efron's rule for tied times."""

from itertools import pairwise

import numpy as np
from numpy import ndarray
from scipy import sparse

from srdgene.study.responses.response import Derivatives


class RiskSets:
    """Events are numbered by stratum and then by falling time, so a risk set is a running sum."""

    def __init__(self, times: ndarray, events: ndarray, strata: ndarray) -> None:
        order = np.lexsort((events, -times, strata))  # the censored are at risk at their own time
        self.failing = order[events[order]]  # the sample of each event
        self._events, n_events = events, len(self.failing)
        own_strata, own_times = strata[self.failing], times[self.failing]
        starts_stratum = np.diff(own_strata, prepend=-1) != 0
        self._bounds = [*np.flatnonzero(starts_stratum), n_events]
        tie = np.cumsum(starts_stratum | (np.diff(own_times, prepend=np.inf) != 0)) - 1
        sizes, firsts = np.bincount(tie), np.unique(tie, return_index=True)[1]

        # A sample joins the sum at the next event of its stratum. Of d tied events, Efron takes
        # each to be at risk by 1/d more than in the one before.
        place = np.empty(len(times), np.int64)
        place[order] = np.cumsum(events[order]) - events[order]
        joins = np.flatnonzero(~events & (np.append(own_strata, -1)[place] == strata))
        self._of_censored = sparse.csr_array(
            (np.ones(len(joins), np.float32), (place[joins], joins)), (n_events, len(times))
        )
        shares = (1 / sizes[tie]).astype(np.float32)
        self._of_ties = sparse.csr_array((shares, (tie, self.failing)), (len(firsts), len(times)))
        self._tie = tie

    def at_risk(self, values: ndarray) -> ndarray:
        """From samples x columns to their sums for each event."""
        return self._running(self._of_censored @ values + (self._of_ties @ values)[self._tie], 1)

    def accumulated(self, by_event: ndarray) -> ndarray:
        """From events x columns to each sample's sum over those for which it is at risk."""
        sums = self._running(by_event.copy(), -1)
        of_ties = np.add.reduceat(sums, np.flatnonzero(np.diff(self._tie, prepend=-1)))
        return self._of_censored.T @ sums + self._of_ties.T @ of_ties

    def _running(self, sums: ndarray, step: int) -> ndarray:
        for start, stop in pairwise(self._bounds):
            own = sums[start:stop][::step]
            np.cumsum(own, axis=0, out=own)
        return sums

    def derivatives(self, scores: ndarray, weights: ndarray) -> Derivatives:
        """The slopes are the martingale residuals, with the other sign."""
        risks = weights * np.exp(scores - scores.max())
        totals = self.at_risk(risks) + 1e-300
        hazards = weights[self.failing] / totals
        expected = risks * self.accumulated(hazards)

        def hessian(terms: ndarray) -> ndarray:
            means = self.at_risk(risks[:, None] * terms) / totals[:, None]
            shared = self.accumulated(hazards[:, None] * means)
            return expected[:, None] * terms - risks[:, None] * shared

        return Derivatives(expected - weights * self._events, hessian)
