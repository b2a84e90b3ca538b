"""From the arguments of `fit` to what the solver and the engine take."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy import ndarray
from sklearn.utils import check_array
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from srdgene.errors import InputError
from srdgene.matrix import Matrix
from srdgene.solver.loss import Loss
from srdgene.solver.response_paths import times_and_events
from srdgene.study.design import Design
from srdgene.study.outcome import Classes, Contrast
from srdgene.study.responses.numbers import Numbers
from srdgene.study.responses.response import Response
from srdgene.study.responses.survival import Survival, check_events
from srdgene.study.sampling import donors_per_class
from srdgene.study.study import SCREEN, Settings, Study, ceiling_from, seed_from
from srdgene.values.layout import stacked, suits_sparse

_FOR_A_RESPONSE: Any = {"accept_sparse": "csr", "dtype": np.float32, "ensure_min_samples": 2}


@dataclass(frozen=True)
class FitArguments:
    """The samples whose weight is above zero."""

    X: Matrix
    kept: ndarray  # which of the caller's rows they are
    classes: ndarray  # sorted, as scikit-learn has them
    codes: ndarray  # numbered by first appearance, as the engine has them
    code_of_class: ndarray
    weights: ndarray  # with a dict of class weights applied
    balanced: bool
    donors: ndarray | None  # scikit-learn's `groups`

    @property
    def contrasts(self) -> tuple[Contrast, ...]:
        if len(self.classes) == 2:
            return (Contrast(*self.code_of_class[::-1].tolist()),)
        return tuple(map(Contrast, range(len(self.classes))))

    def in_class_order(self, by_contrast: Any) -> ndarray:
        return np.asarray(by_contrast)[self.code_of_class if len(self.classes) > 2 else [0]]

    def require_in_each_class(self, least: int) -> None:
        counts = donors_per_class(self.codes, self.donors)[self.code_of_class]
        if counts.min() < least:
            unit = "sample" if self.donors is None else "group"
            raise InputError(
                f"Class '{self.classes[counts.argmin()]}' has {counts.min()} {unit}(s), and "
                f"cross-validation needs {least} of each class."
            )

    def study(self, estimator: Any, **settings: Any) -> Study:
        outcome = Classes.unnamed(self.codes, self.contrasts)
        settings |= {"balanced": self.balanced}
        return _study(estimator, self.X, outcome, self.weights, self.donors, **settings)


def _study(
    estimator: Any,
    X: Matrix,
    outcome: Classes,
    weights: ndarray,
    donors: ndarray | None,
    **settings: Any,
) -> Study:
    """With the settings that the estimators which resample have in common."""
    given, cap = estimator.get_params(), estimator.max_per_side
    ceiling = ceiling_from(given.get("wrong_labels"), trust_labels=given.get("trust_labels", False))
    if ceiling >= SCREEN:
        raise InputError("wrong_labels must be below 0.5 here; for a screen, use tl.select.")
    chosen = Settings(
        loss=Loss(given.get("loss", Loss.name), given.get("delta", Loss.delta)),
        seed=seed_from(estimator.random_state),
        max_per_side=np.iinfo(np.int32).max if cap is None else cap,
        wrong_labels=ceiling,
        **settings,
    )
    X = stacked([(slice(None), X)], X.shape, as_sparse=suits_sparse(X))
    return Study(X, outcome, weights, chosen, Design(donors))


def numbers_study(
    estimator: Any, X: Any, y: Any, sample_weight: Any, groups: Any, **settings: Any
) -> tuple[Study, Numbers]:
    X, y = validate_data(estimator, X, y, y_numeric=True, **_FOR_A_RESPONSE)
    weights = _weights(y, sample_weight, None)
    numbers = Numbers.of(
        "y", rows := np.flatnonzero(_has_weight(weights)), y[rows].astype(np.float64)
    )
    return _response_study(estimator, X, numbers, weights, groups, **settings), numbers


def survival_study(
    estimator: Any, X: Any, y: Any, sample_weight: Any, groups: Any, **settings: Any
) -> Study:
    times, events = times_and_events(y)
    X, times = validate_data(estimator, X, times, **_FOR_A_RESPONSE)
    weights = _weights(times, sample_weight, None)
    check_events(events[rows := np.flatnonzero(_has_weight(weights))], "y")
    survival = Survival.of("y", rows, times[rows], events[rows])
    return _response_study(estimator, X, survival, weights, groups, **settings)


def _response_study(
    estimator: Any, X: Matrix, outcome: Response, weights: ndarray, groups: Any, **settings: Any
) -> Study:
    rows, donors = outcome.rows, None if groups is None else _group_codes(groups, weights > 0)
    if donors_per_class(outcome.codes, donors).min() < 2:
        raise InputError("Cross-validation needs two samples, or groups, in each half of y.")
    X = X if len(rows) == len(weights) else X[rows]
    return _study(estimator, X, outcome, weights[rows], donors, balanced=False, **settings)


def _has_weight(weights: ndarray) -> ndarray:
    if not weights.any():
        raise InputError("Every sample's weight is zero.")
    return weights > 0


def check_arguments(
    estimator: Any, X: Any, y: Any, sample_weight: Any, groups: Any = None, *, dtype: Any
) -> FitArguments:
    """Validate the arguments, and record the features' number and names on `estimator`."""
    X, y = validate_data(estimator, X, y, accept_sparse="csr", dtype=dtype)
    check_classification_targets(y)
    weights = _weights(y, sample_weight, estimator.class_weight)
    kept = _has_weight(weights)
    classes, places = np.unique(y[kept], return_inverse=True)
    if len(classes) < 2:
        raise InputError("Two classes or more are needed, and the samples have only one class.")
    codes, class_of_code = pd.factorize(places)
    return FitArguments(
        X if kept.all() else X[kept],
        kept,
        classes,
        codes,
        np.argsort(class_of_code),
        weights[kept],
        estimator.class_weight == "balanced",
        None if groups is None else _group_codes(groups, kept),
    )


def _weights(y: ndarray, sample_weight: Any, class_weight: Any) -> ndarray:
    weights = np.ones(len(y))
    if sample_weight is not None:
        weights = check_array(
            sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight"
        )
        if weights.shape != y.shape or (weights < 0).any():
            raise InputError(f"sample_weight needs a weight, zero or more, for all {len(y)} rows.")
    if isinstance(class_weight, Mapping):
        if not all(0 <= weight < np.inf for weight in class_weight.values()):
            raise InputError("Class weights must be finite and not negative.")
        return weights * compute_sample_weight(dict(class_weight), y)
    if class_weight not in (None, "balanced"):
        raise InputError(f"class_weight must be 'balanced', None or a dict, not {class_weight!r}.")
    return weights


def _group_codes(groups: Any, kept: ndarray) -> ndarray:
    groups = np.asarray(groups, dtype=object)
    if groups.shape != kept.shape or pd.isna(groups[kept]).any():
        raise InputError(f"groups needs a value, not a missing one, for all {len(kept)} rows.")
    return pd.factorize(groups[kept])[0]
