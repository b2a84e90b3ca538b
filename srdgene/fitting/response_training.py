"""The training set of a number, or of a survival time."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy import ndarray

from srdgene.fitting.joint import Joint
from srdgene.fitting.training import TUNING_TOL, TrainingSet
from srdgene.solver.batch import Paths, Times, convex_slopes, solve_paths
from srdgene.solver.loss import Loss
from srdgene.study.responses.response import Derivatives, Response
from srdgene.study.responses.survival import Survival

_RAMP_UNIT = 2.0  # SDs of a number: the ramp is the squared error up to one unit, and flat from two


@dataclass(frozen=True)
class ResponseSet(TrainingSet):
    """`y` marks the halves. The genes are fitted to what the clinical variables leave."""

    response: Response

    is_trend = True
    tuning_tol = 5 * TUNING_TOL  # its dense rows are costly, and no more accurate for less

    @cached_property
    def loss(self) -> Loss:
        return replace(self.settings.loss, of=self.response.loss_of)

    @cached_property
    def offsets(self) -> ndarray:
        return self.clinical_alone()(self.clinical)

    @cached_property
    def aims(self) -> ndarray:
        residuals = self.response.residuals(self.offsets)
        residuals = residuals - self.fit_weights() @ residuals
        return residuals / np.sqrt(self.fit_weights() @ residuals**2 + 1e-12)

    def derivatives(self, scores: ndarray, weights: ndarray) -> Derivatives:
        return self.response.derivatives(scores, weights)

    def solve(
        self, weights: ndarray, l1s: ndarray, l2s: ndarray | float, factors: ndarray, tol: float
    ) -> Paths:
        """Without the intercepts: a fold's is the lower, the higher the samples it holds out."""
        paths = solve_paths(
            self.design, self.aims / _RAMP_UNIT, weights, l1s, l2s,
            loss=self.loss, tol=tol, factors=factors,
        )  # fmt: skip
        scores = paths.scores - paths.intercepts[..., None].astype(paths.scores.dtype)
        return replace(paths, scores=scores, intercepts=0 * paths.intercepts)

    def slopes(self, weights: ndarray, scores: ndarray | None = None) -> ndarray:
        at = 0.0 if scores is None else scores
        return convex_slopes(self.loss, self.aims / _RAMP_UNIT, weights, at)

    def plausible(self, scores: ndarray, trusted: ndarray) -> ndarray:
        predicted = self.joint(scores, trusted)(scores, self.clinical)
        return self.response.chances_of_wrong(predicted, self.settings.wrong_labels) < 0.5

    def joint(
        self, scores: ndarray, trusted: ndarray | float = 1.0, most_spread: float = np.inf
    ) -> Joint:
        return Joint.of(self.likelihood(trusted), self.clinical, scores, most_spread)


@dataclass(frozen=True)
class SurvivalSet(ResponseSet):
    """Its samples stand by stratum and then by falling time."""

    response: Survival

    @cached_property
    def _times(self) -> Times:
        return Times.of(self.response.values, self.response.strata, self.offsets)

    def _per_event(self, weights: ndarray) -> ndarray:
        return weights / np.maximum(weights @ self.response.events, 1e-9)[..., None]

    def solve(
        self, weights: ndarray, l1s: ndarray, l2s: ndarray | float, factors: ndarray, tol: float
    ) -> Paths:
        return solve_paths(
            self.design, self.response.events, self._per_event(weights), l1s, l2s,
            loss=self.loss, tol=tol, factors=factors, times=self._times,
        )  # fmt: skip

    def slopes(self, weights: ndarray, scores: ndarray | None = None) -> ndarray:
        at = self.offsets if scores is None else self.offsets + scores
        return self.derivatives(at, self._per_event(weights)).slopes

    def plausible(self, scores: ndarray, trusted: ndarray) -> ndarray:
        return trusted
