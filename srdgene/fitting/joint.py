"""A gene model's score beside the clinical variables, which carry no penalty.

In its own training set a score of many genes beats any clinical variable. So it is weighed against
them by its held-out values (Tibshirani and Efron's pre-validation, 2002).
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from srdgene.fitting.linear import LinearModel
from srdgene.study.responses.response import Derivatives
from srdgene.study.responses.unpenalised import regress

# The best of a grid of penalties reaches about this z-score in pure noise. Its part of the slope
# is taken off, but for a little, so that a weak score still ranks the samples.
_BY_CHANCE, _LEAST_KEPT = 1.5, 0.1


class Joint(NamedTuple):
    slope: float  # of the genes' score
    clinical: ndarray
    intercept: float
    spread: float = np.inf  # the SD of the genes' part, in the units of the likelihood

    @classmethod
    def of(
        cls,
        derivatives: Callable[[ndarray], Derivatives],
        clinical: ndarray,
        scores: ndarray,
        most_spread: float,
    ) -> "Joint":
        both, spread = regress(derivatives, np.column_stack([clinical, scores])), scores.std()
        error = both.errors[-1]
        z = max(both.coef[-1] / (error + 1e-12), 1.0)
        slope = error * z * max(1 - (_BY_CHANCE / z) ** 2, _LEAST_KEPT)
        slope = float(min(slope, most_spread / (spread + 1e-12)))
        of_genes = slope * (scores - scores.mean())
        rest = regress(lambda own: derivatives(own + of_genes), clinical)
        return cls(slope, rest.coef, rest.intercept - slope * scores.mean(), slope * spread)

    def __call__(self, scores: ndarray, clinical: ndarray) -> ndarray:
        return self.slope * scores + clinical @ self.clinical + self.intercept

    def times(self, factor: float) -> "Joint":
        return Joint(
            self.slope * factor, self.clinical * factor, self.intercept * factor, self.spread
        )

    def applied_to(self, model: LinearModel) -> LinearModel:
        n_others = len(model.covariate_coef) - len(self.clinical)
        return replace(
            model,
            coef=self.slope * model.coef,
            covariate_coef=self.slope * model.covariate_coef + np.pad(self.clinical, (n_others, 0)),
            intercept=float(self.slope * model.intercept + self.intercept),
        )
