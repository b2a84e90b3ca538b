"""What a number and a survival time have in common: one score for each sample predicts them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy import ndarray
from scipy import sparse

from srdgene.study.outcome import Classes, Contrast

LOWER, UPPER = 0, 1
METRIC_NAMES = {
    "auc": "AUC",
    "concordance": "concordance",
    "r2": "R²",
    "correlation": "correlation",
}


class Derivatives(NamedTuple):
    """Of a negative log-likelihood, in the samples' scores."""

    slopes: ndarray
    hessian: Callable[[ndarray], ndarray]  # its product with samples x columns


class Figure(NamedTuple):
    """A measure of prediction, and each sample's part in its sampling error."""

    value: float
    influence: ndarray


@dataclass(frozen=True, kw_only=True)
class Response(Classes, ABC):
    """Its lower and upper half serve as classes where samples are only grouped, as in folds."""

    name: str  # of its column
    values: ndarray  # as given

    kind: ClassVar[str]

    @classmethod
    def halved(cls, rows: ndarray, is_upper: ndarray, **own: Any) -> Self:
        names = ["the lower half", "the upper half"]
        return cls(rows, is_upper.astype(np.int64), names, (Contrast(UPPER, LOWER),), **own)

    def among(self, samples: ndarray) -> Self:
        parts = ((part.name, getattr(self, part.name)) for part in fields(self))
        return replace(self, **{name: v[samples] for name, v in parts if isinstance(v, ndarray)})

    @property
    def groups(self) -> list[str]:
        return [self.name]

    @property
    def reference_name(self) -> str:
        return ""

    @property
    def target_names(self) -> list[str]:
        return self.names[::-1]

    @property
    def distinct(self) -> ndarray:
        return np.unique(self.values, return_inverse=True)[1]

    @property
    def steps(self) -> ndarray:
        """The values, in the unit that a trend is given for."""
        return self.values

    @property
    def gap_of_halves(self) -> float:
        return float(np.diff(np.bincount(self.codes, self.steps) / self.sizes)[0])

    @abstractmethod
    def is_donors_own(self, donors: ndarray) -> bool:
        """Whether it tells donors apart, rather than the samples of one."""

    @abstractmethod
    def of_units(self, members: sparse.csr_array, strata: ndarray) -> Self:
        """One entry for each row of `members`. Units are compared only within their `strata`."""

    @abstractmethod
    def derivatives(self, scores: ndarray, weights: ndarray) -> Derivatives: ...

    def residuals(self, scores: ndarray | float = 0.0) -> ndarray:
        """How far each sample lies above its score; for survival, the martingale residuals."""
        ones = np.ones(len(self.values))
        return -self.derivatives(scores * ones, ones).slopes

    def chances_of_wrong(self, scores: ndarray, ceiling: float) -> ndarray:
        """Of each value, given held-out scores and the largest share that may be wrong."""
        return np.zeros(len(scores))

    def suspect_scores(self, scores: ndarray, ceiling: float) -> ndarray:
        """Those chances, as far as the user should be told of them."""
        return self.chances_of_wrong(scores, ceiling)

    @abstractmethod
    def figure(
        self, scores: ndarray, folds: ndarray | int = 0, weights: ndarray | float = 1.0
    ) -> Figure:
        """How well the scores predict. Those of different `folds` are of different models."""

    @abstractmethod
    def bands(self) -> pd.Categorical:
        """A few named sets of samples, in their order, for figures."""

    @abstractmethod
    def sample_columns(self) -> dict[str, Any]:
        """For the result's table of samples."""

    @abstractmethod
    def summary(self) -> dict[str, Any]:
        """What the result says of it, with the `subject` of sentences and the two `sides`."""
