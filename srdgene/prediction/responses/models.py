"""A model whose one score stands for a number, or for a hazard."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy import ndarray

from srdgene.prediction.model import Model
from srdgene.study.responses.curves import baseline_hazard
from srdgene.study.responses.numbers import Numbers, NumberScale
from srdgene.study.responses.survival import Survival
from srdgene.study.setup import Setup

RISK_GROUPS = ["low", "middle", "high"]
COVERAGE = 0.95


@dataclass(frozen=True, kw_only=True)
class NumberModel(Model):
    """Its classes are the halves of the training's outcome, by which new data are compared."""

    has_classes = False
    outcome: str
    number_scale: NumberScale
    levels: list[str] | None
    half_width: float  # of the interval around a score

    def columns(self, scores: ndarray) -> dict[str, Any]:
        reaches = {"predicted": 0, "predicted_low": -1, "predicted_high": 1}
        values = {
            name: self.number_scale.to_values(scores + side * self.half_width)
            for name, side in reaches.items()
        }
        if self.levels is None:
            return values
        last = len(self.levels) - 1
        codes = {n: np.nan_to_num(np.rint(v).clip(0, last), nan=-1) for n, v in values.items()}
        return {n: pd.Categorical.from_codes(c.astype(int), self.levels) for n, c in codes.items()}

    def _checks(self) -> Iterator[tuple[str, bool]]:
        yield from super()._checks()
        yield "scores", len(self.scores) == 1
        yield "number_scale", self.number_scale.spread > 0 and self.half_width >= 0
        yield "levels", self.levels is None or len(set(self.levels)) == len(self.levels) > 1


@dataclass(frozen=True, kw_only=True)
class SurvivalModel(Model):
    """As `NumberModel`. The score is the log of the hazard, against the training's typical one."""

    has_classes = False
    time: str
    cuts: ndarray  # between the risk groups: the thirds of the held-out scores
    horizon: float
    baseline: float  # the cumulative hazard by then, at a score of 0

    def columns(self, scores: ndarray) -> dict[str, Any]:
        codes = np.where(np.isnan(scores), -1, np.searchsorted(self.cuts, scores))
        return {
            "risk_group": pd.Categorical.from_codes(codes, RISK_GROUPS),
            "event_free": np.exp(-self.baseline * np.exp(scores)),
        }

    def _checks(self) -> Iterator[tuple[str, bool]]:
        yield from super()._checks()
        yield "scores", len(self.scores) == 1
        yield "cuts", self.cuts.shape == (len(RISK_GROUPS) - 1,) and self.cuts[0] <= self.cuts[1]
        yield "baseline", self.horizon > 0 and self.baseline >= 0


ResponseModel = NumberModel | SurvivalModel


def model_from_json(stored: Any) -> Model:
    """Of whichever kind it is."""
    parts = set(stored) if isinstance(stored, Mapping) else set()
    if {"time", "cuts"} & parts:
        return SurvivalModel.from_json(stored)
    return (NumberModel if {"outcome", "levels"} & parts else Model).from_json(stored)


def for_outcome(model: Model, setup: Setup, scores: ndarray) -> Model:
    """With what turns its score into the outcome, from the study's held-out `scores`."""
    outcome = setup.study.outcome
    if isinstance(outcome, Numbers):
        # As in conformal prediction: a new sample's miss is one more among the held-out ones.
        share = min(COVERAGE * (1 + 1 / len(scores)), 1.0)
        half_width = float(np.quantile(np.abs(outcome.standardised - scores), share))
        return NumberModel(
            **vars(model), outcome=outcome.name, number_scale=outcome.scale, levels=outcome.levels,
            half_width=half_width,
        )  # fmt: skip
    if isinstance(outcome, Survival):
        horizon = setup.options.horizon or outcome.usual_horizon
        return SurvivalModel(
            **vars(model), time=outcome.name, cuts=np.quantile(scores, [1 / 3, 2 / 3]),
            horizon=float(horizon), baseline=baseline_hazard(outcome, scores, horizon),
        )  # fmt: skip
    return model
