"""The training set of one contrast, and the weights of its samples and genes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import ClassVar

import numpy as np
from numpy import ndarray

from srdgene.fitting.joint import Joint
from srdgene.fitting.splits import normalised
from srdgene.solver.batch import Paths, convex_slopes, solve_paths
from srdgene.solver.design import DesignMatrix
from srdgene.solver.kernels.paths import empty_intercept
from srdgene.study.responses.response import Derivatives
from srdgene.study.responses.unpenalised import Coefficients, logistic, regress
from srdgene.study.sampling import donors_per_class
from srdgene.study.study import Settings

TUNING_TOL = 1e-3  # these fits only rank penalties
_MANY_SAMPLES = 400  # from here one cross-validation is precise enough
_LEAST_MARGIN = -0.3  # of a plausible label, on scores of unit size
_BARRED = 1e15  # a penalty factor that no gradient overcomes


@dataclass(frozen=True)
class TrainingSet:
    design: DesignMatrix
    y: ndarray
    weights: ndarray  # before classes are balanced
    donors: ndarray | None
    settings: Settings
    rng: np.random.Generator
    rows: ndarray  # of the study
    clinical: ndarray  # samples x the last columns of the covariates, if any

    is_trend: ClassVar[bool] = False
    tuning_tol: ClassVar[float] = TUNING_TOL

    @property
    def aims(self) -> ndarray:
        """What held-out scores are judged against: the labels, or residuals with an SD of 1."""
        return self.y

    @cached_property
    def has_few_genes(self) -> bool:
        return bool(np.count_nonzero(self.design.spreads) < len(self.y))

    @property
    def has_many_samples(self) -> bool:
        return len(self.y) >= _MANY_SAMPLES

    @cached_property
    def factors(self) -> ndarray:
        """Of each gene's penalty. The more genes there are, the more of them are only noise."""
        return penalty_factors(self.design, moderated=True, by=0.5 if self.has_few_genes else 2)

    def fit_weights(self, included: ndarray | float = 1.0) -> ndarray:
        return normalised(self.weights * included, self.y, balanced=self.settings.balanced)

    def n_donors(self, included: ndarray | slice = slice(None)) -> int:
        """How many samples, or donors, the smaller side has."""
        sides = (self.y[included] > 0).astype(np.int64)
        if not sides.any():
            return 0
        donors = None if self.donors is None else self.donors[included]
        return int(donors_per_class(sides, donors).min())

    def solve(
        self, weights: ndarray, l1s: ndarray, l2s: ndarray | float, factors: ndarray, tol: float
    ) -> Paths:
        return solve_paths(
            self.design,
            self.y,
            weights,
            l1s,
            l2s,
            loss=self.settings.loss,
            tol=tol,
            factors=factors,
        )

    def slopes(self, weights: ndarray, scores: ndarray | None = None) -> ndarray:
        """Of the loss's convex part in each sample's score; by default at the empty model."""
        loss = self.settings.loss
        at = empty_intercept(self.y, weights, float(loss.delta)) if scores is None else scores
        return convex_slopes(loss, self.y, weights, at)

    def plausible(self, scores: ndarray, trusted: ndarray) -> ndarray:
        """The samples whose outcome these held-out scores do not contradict."""
        return scores * self.y > _LEAST_MARGIN

    def derivatives(self, scores: ndarray, weights: ndarray) -> Derivatives:
        return logistic(self.y, scores, weights)

    def likelihood(self, trusted: ndarray | float = 1.0) -> Callable[[ndarray], Derivatives]:
        """For fits without a penalty."""
        return partial(self.derivatives, weights=self.fit_weights(trusted) * len(self.y))

    def clinical_alone(self) -> Coefficients:
        return regress(self.likelihood(), self.clinical)

    def joint(
        self, scores: ndarray, trusted: ndarray | float = 1.0, most_spread: float = np.inf
    ) -> Joint:
        """What a gene model with these held-out scores is finished with."""
        if not self.clinical.size:
            return Joint(1.0, np.empty(0), 0.0)
        # All samples count: those that the genes contradict may be what the clinic explains.
        joint = Joint.of(self.likelihood(), self.clinical, scores, most_spread)
        return joint.times(unit_scale(joint(scores, self.clinical)[None], self.fit_weights())[0])


def penalty_factors(design: DesignMatrix, *, moderated: bool = False, by: float = 1.0) -> ndarray:
    """1 for each gene, but barring those that are constant in all samples but one.

    `moderated` raises the penalty of genes that vary little, by adding `by` median SDs to each SD
    as SAM does: their standardised values are mostly measurement noise.
    """
    n, spreads = design.n_samples, design.spreads
    usable = spreads > 0
    if n > 4:
        usable &= design.kurtoses < 0.98 * (n - 2 + 1 / (n - 1))  # the most that n values can have
    if not usable.any():
        return np.full(len(spreads), _BARRED)
    usable &= spreads > 1e-6 * spreads[usable].mean()
    factors = np.ones(len(spreads))
    if moderated:
        added = by * np.median(spreads[usable])
        factors = np.minimum(1 + added * design.inverse_spreads, 4.0 * by) / (1 + by / 2)
    return np.where(usable, factors, _BARRED)


def unit_scale(scores: ndarray, weights: ndarray) -> ndarray:
    """1 / the weighted root mean square of each row of scores; 0 for a row of zeros.

    Not the SD: a nearly empty model is all intercept, and dividing by its SD would blow it up.
    """
    squares = (np.square(scores, dtype=np.float64) @ weights[..., None])[..., 0]
    return 1 / np.sqrt(np.where(squares > 1e-18, squares, np.inf))
