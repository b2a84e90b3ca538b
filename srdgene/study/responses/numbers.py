"""A number, such as age or dose; or ordered levels, such as grade, which count as 0, 1, 2..."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy import ndarray
from scipy import sparse
from scipy.special import beta

from srdgene.errors import InputError
from srdgene.study.responses.response import Derivatives, Figure, Response

_FEW, _MOST = 0.05, 0.5  # of a bell curve, the outermost 5% hold 0.28 of the variance
_MOST_BANDS = 8
_BETWEEN_DONORS = 0.9  # of the variance; with more, a donor's own samples hardly differ
_RIGHT_TAILS, _WRONG_TAILS, _MIXTURE_STEPS = 10.0, 3.0, 15  # the tails are Student's
_PLAINLY = 2.0  # a gain in the log-likelihood that right values reach in about 2% of studies
_LEAST_NOISE = 0.1  # in SDs of the number


def _density(values: ndarray, scale: float, df: float) -> ndarray:
    return (1 + (values / scale) ** 2 / df) ** (-(df + 1) / 2) / (
        scale * df**0.5 * beta(0.5, df / 2)
    )


def _short(value: float) -> str:
    """In four digits, and without an exponent where that is short."""
    return f"{float(f'{value:.4g}'):,.10g}"


def tamed(values: ndarray) -> ndarray:
    """If a few values hold most of the variance, they are drawn in to the nearest others."""
    ordered, n_few = np.sort(values), round(_FEW * len(values))
    squares = np.sort((values - np.median(values)) ** 2)[::-1]
    low, high = ordered[n_few], ordered[-1 - n_few]
    if squares[:n_few].sum() > _MOST * squares.sum() and low < high:
        return values.clip(low, high)
    return values


@dataclass(frozen=True)
class NumberScale:
    """From a number to a score: perhaps the log, and then in SDs from the mean."""

    log_offset: float | None  # added before the log; None if none is taken
    centre: float = 0.0
    spread: float = 1.0

    @classmethod
    def of(cls, values: ndarray, *, logged: bool = False) -> "NumberScale":
        offset = None
        if logged:
            offset = 0.0 if values.min() > 0 else float(values[values > 0].min())
        usual = tamed(cls(offset).to_scores(values))
        return cls(offset, float(usual.mean()), float(usual.std()))

    def to_scores(self, values: ndarray) -> ndarray:
        logs = values if self.log_offset is None else np.log(values + self.log_offset)
        return (logs - self.centre) / self.spread

    def to_values(self, scores: ndarray) -> ndarray:
        logs = self.centre + self.spread * scores
        return logs if self.log_offset is None else np.exp(logs) - self.log_offset


@dataclass(frozen=True, kw_only=True)
class Numbers(Response):
    scale: NumberScale
    levels: list[str] | None = None

    kind = "number"
    loss_of = "numbers"
    metric = "r2"

    @classmethod
    def of(
        cls,
        name: str,
        rows: ndarray,
        values: ndarray,
        *,
        scale: NumberScale | None = None,
        levels: list[str] | None = None,
    ) -> "Numbers":
        distinct, sizes = np.unique(values, return_counts=True)
        if len(distinct) < 2:
            raise InputError(
                f"'{name}' is the same in all {len(values):,} samples, so no gene can follow it."
            )
        middle = distinct[np.abs(sizes.cumsum()[:-1] - len(values) / 2).argmin()]
        scale = scale or NumberScale.of(values)
        return cls.halved(
            rows, values > middle, name=name, values=values, scale=scale, levels=levels
        )

    @cached_property
    def standardised(self) -> ndarray:
        return self.scale.to_scores(self.values)

    @property
    def steps(self) -> ndarray:
        offset = self.scale.log_offset
        return self.values if offset is None else np.log2(self.values + offset)

    @cached_property
    def _tamed(self) -> ndarray:
        return tamed(self.standardised)

    def is_donors_own(self, donors: ndarray) -> bool:
        means = np.bincount(donors, self.standardised) / np.bincount(donors)
        return bool(means[donors].var() > _BETWEEN_DONORS * self.standardised.var())

    def of_units(self, members: sparse.csr_array, strata: ndarray) -> Self:
        return replace(self.among(members.argmax(axis=1)), values=members @ self.values)

    def derivatives(self, scores: ndarray, weights: ndarray) -> Derivatives:
        return Derivatives(weights * (scores - self._tamed), lambda terms: weights[:, None] * terms)

    def chances_of_wrong(self, scores: ndarray, ceiling: float) -> ndarray:
        return self._mixture(scores, ceiling)[0]

    def suspect_scores(self, scores: ndarray, ceiling: float) -> ndarray:
        """As for labels: unless some values are plainly wrong, these only order the samples."""
        (chances, fit), (_, fit_if_right) = (self._mixture(scores, most) for most in (ceiling, 0))
        return chances if fit - fit_if_right > _PLAINLY else chances * ceiling

    def _mixture(self, scores: ndarray, ceiling: float) -> tuple[ndarray, float]:
        """Each value's chance to be wrong, and the log-likelihood.

        A right value lies near its score. A wrong one is any other sample's, or a slip.
        """
        residuals, share = self.standardised - scores, ceiling / 2
        if_wrong = _density(self.standardised, 1.0, _WRONG_TAILS)
        noise = np.median(np.abs(residuals)) / 0.7
        for _ in range(_MIXTURE_STEPS):
            noise = max(noise, _LEAST_NOISE)
            either = share * if_wrong + (1 - share) * _density(residuals, noise, _RIGHT_TAILS)
            wrong = share * if_wrong / either
            share = min(wrong.mean(), ceiling)
            weights = (1 - wrong) * (_RIGHT_TAILS + 1) / (_RIGHT_TAILS + (residuals / noise) ** 2)
            noise = np.sqrt(weights @ residuals**2 / weights.sum())
        return wrong, float(np.log(either).sum())

    def figure(
        self, scores: ndarray, folds: ndarray | int = 0, weights: ndarray | float = 1.0
    ) -> Figure:
        """R²: the share of the variance that the scores explain."""
        weights = np.broadcast_to(weights, len(scores))
        weights = weights / weights.sum()
        errors = (self.standardised - scores) ** 2
        spreads = (self.standardised - weights @ self.standardised) ** 2
        left = weights @ errors / (weights @ spreads)
        return Figure(1 - left, weights * (left * spreads - errors) / (weights @ spreads))

    def correlation(self, scores: ndarray) -> Figure:
        x, y = ((v - v.mean()) / (v.std() or 1.0) for v in (scores, self.standardised))
        value = float(np.mean(x * y))
        return Figure(value, (x * y - value * (x * x + y * y) / 2) / len(x))

    def bands(self) -> pd.Categorical:
        """Each value if there are few, and else thirds."""
        distinct, codes = np.unique(self.values, return_inverse=True)
        if self.levels is not None:
            return pd.Categorical.from_codes(codes, [self.levels[int(v)] for v in distinct])
        if len(distinct) <= _MOST_BANDS:
            return pd.Categorical.from_codes(codes, [f"{value:.10g}" for value in distinct])
        cuts = np.quantile(self.values, [1 / 3, 2 / 3], method="lower")
        ends = np.unique([0, *np.searchsorted(distinct, cuts, "right"), len(distinct)])
        names = [f"{_short(distinct[a])} to {_short(distinct[b - 1])}" for a, b in pairwise(ends)]
        return pd.Categorical(
            np.array(names)[np.searchsorted(ends, codes, "right") - 1], list(dict.fromkeys(names))
        )

    def sample_columns(self) -> dict[str, Any]:
        return {"outcome": self.values}

    def summary(self) -> dict[str, Any]:
        step = "level" if self.levels else "unit"
        if self.scale.log_offset is not None:
            step = "doubling"
        return {
            "subject": f"'{self.name}'",
            "sides": [f"samples with a higher '{self.name}'", "those with a lower one"],
            "by_chance": 0,
            "levels": self.levels,
            "logged": self.scale.log_offset is not None,
            "step": step,
        }
