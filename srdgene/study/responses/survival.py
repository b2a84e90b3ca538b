"""A time to an event, which for some samples had not come when they were last seen."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy import ndarray
from scipy import sparse

from srdgene.errors import InputError
from srdgene.study.columns import crossed
from srdgene.study.responses.response import Derivatives, Figure, Response
from srdgene.study.responses.risk_sets import RiskSets

MIN_EVENTS = 10
_PAIRS_AT_ONCE = 2**22


def check_events(events: ndarray, column: object) -> None:
    if events.sum() < MIN_EVENTS:
        raise InputError(
            f"By '{column}', {events.sum()} of {len(events):,} samples had the event. It is the "
            f"events that show who is at risk, and survival needs {MIN_EVENTS} of them."
        )


@dataclass(frozen=True, kw_only=True)
class Survival(Response):
    """Its `values` are the times. A score is the log of the relative hazard."""

    events: ndarray  # a mask
    strata: ndarray  # each has a baseline hazard of its own

    kind = "survival"
    loss_of = "events"
    metric = "concordance"

    @classmethod
    def of(cls, name: str, rows: ndarray, times: ndarray, events: ndarray) -> "Survival":
        """The upper half holds the events, or the earliest of them, so that folds share them."""
        earliest = np.lexsort((times, ~events)).argsort() < len(times) // 2
        strata = np.zeros(len(times), np.int64)
        return cls.halved(
            rows, events & earliest, name=name, values=times, events=events, strata=strata
        )

    @cached_property
    def risk_sets(self) -> RiskSets:
        return RiskSets(self.values, self.events, self.strata)

    @property
    def usual_horizon(self) -> float:
        """The median time, in two digits."""
        return float(f"{np.median(self.values[self.values > 0]):.2g}")

    def in_cohorts(self, cohorts: ndarray) -> Self:
        return replace(self, strata=cohorts)

    def is_donors_own(self, donors: ndarray) -> bool:
        return True

    def of_units(self, members: sparse.csr_array, strata: ndarray) -> Self:
        """A donor's first sample, which has the longest time, stands for it."""
        unit, samples = members.nonzero()
        order = np.lexsort((self.events[samples], self.values[samples], unit))
        return replace(self.among(samples[order[members.indptr[1:] - 1]]), strata=strata)

    def derivatives(self, scores: ndarray, weights: ndarray) -> Derivatives:
        return self.risk_sets.derivatives(scores, weights)

    def figure(
        self, scores: ndarray, folds: ndarray | int = 0, weights: ndarray | float = 1.0
    ) -> Figure:
        """Harrell's concordance, over the pairs that share a fold and a stratum."""
        n = len(scores)
        sets, weights = crossed(np.broadcast_to(folds, n), self.strata), np.broadcast_to(weights, n)
        # An event comes before the censored times that equal its own.
        later = 2 * self.distinct + ~self.events
        won, pairs = np.zeros((2, n))
        for own in np.split(np.argsort(sets, kind="stable"), np.bincount(sets).cumsum()[:-1]):
            failing = own[self.events[own]]
            for some in np.array_split(failing, len(failing) * len(own) // _PAIRS_AT_ONCE + 1):
                counted = (later[some, None] < later[own]) * np.outer(weights[some], weights[own])
                agreeing = counted * (0.5 + 0.5 * np.sign(scores[some, None] - scores[own]))
                for sums, part in ((pairs, counted), (won, agreeing)):
                    sums[some] += part.sum(axis=1)
                    sums[own] += part.sum(axis=0)
        if not pairs.any():
            return Figure(0.5, np.full(n, n**-0.5))
        value = won.sum() / pairs.sum()
        return Figure(value, 2 * (won - value * pairs) / pairs.sum())

    def bands(self) -> pd.Categorical:
        names = ["censored", "event"]
        return pd.Categorical.from_codes(self.events * 1, names).remove_unused_categories()

    def sample_columns(self) -> dict[str, Any]:
        return {"time": self.values, "event": self.events}

    def summary(self) -> dict[str, Any]:
        return {
            "subject": "survival",
            "sides": ["patients with earlier events", "the others"],
            "by_chance": 0.5,
            "n_events": int(self.events.sum()),
        }
