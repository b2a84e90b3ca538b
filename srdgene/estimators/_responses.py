"""`SRDRegressorCV` and `SRDSurvivalCV`: the engine's predictor of a number, and of survival."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy import ndarray
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from srdgene.estimators._arguments import numbers_study, survival_study
from srdgene.fitting.splits import ALL_SAMPLES
from srdgene.fitting.tuning import tuned_models
from srdgene.prediction.predictor import fit_predictor
from srdgene.running.runner import Runner, one_blas_thread
from srdgene.solver.response_paths import times_and_events
from srdgene.study.responses.survival import Survival
from srdgene.study.study import Settings, Study


class _LinearCV(BaseEstimator):
    __metadata_request__fit: ClassVar = {"groups": True}
    rule: str | None
    n_folds: int
    coef_: ndarray
    intercept_: float

    def predict(self, X: Any) -> ndarray:
        """The number; for survival, the log of the relative hazard."""
        check_is_fitted(self, "coef_")
        X = validate_data(self, X, accept_sparse="csr", reset=False)
        return X @ self.coef_ + self.intercept_

    @property
    def _settings(self) -> dict[str, Any]:
        rule = Settings.rule if self.rule is None else self.rule
        return {"rule": rule, "inner_folds": self.n_folds}

    def _fit_score(self, study: Study) -> ndarray | None:
        """Returns the held-out scores, which a single refit lacks."""
        for name in ("l1_", "l2_", "suspect_scores_"):
            self.__dict__.pop(name, None)  # left by a fit with another rule
        scores = None
        if self.rule is None:
            predictor, by_contrast = fit_predictor(study, Runner(1))
            model, scores = predictor.models[0], by_contrast[:, 0]
        else:
            with one_blas_thread():
                tuned = tuned_models(study, ALL_SAMPLES, [0])[0].fit
            model, self.l1_, self.l2_ = tuned.model, tuned.l1, tuned.l2
        self.coef_ = np.bincount(model.genes, model.coef, study.X.shape[1]).astype(np.float64)
        self.intercept_ = float(model.intercept - model.means @ model.coef)
        return scores

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.target_tags.required = True
        return tags


class SRDRegressorCV(RegressorMixin, _LinearCV):
    """Elastic-net regression that a few wrong values cannot steer, tuned by cross-validation.

    Genes are standardised inside `fit`. The number is taken as given: log a very skewed one first.

    Parameters
    ----------
    rule
        None gives an average of the best fold models, trained without the values that their
        held-out predictions contradict. "1se" and "min" give one refit, as in `SRDClassifierCV`.
    n_folds
        Folds of the cross-validation.
    loss
        "ramp" levels off for large residuals, and "huber" grows linearly.
    max_per_side
        A fit draws at most this many samples from each half of `y`; None takes all.
    wrong_labels
        The largest share of the values that may be wrong, below 0.5; by default 0.2.
    random_state
        A seed, a NumPy generator, or None for a fresh seed.

    Attributes
    ----------
    coef_, intercept_
        In the units of X and y.
    suspect_scores_
        Without a `rule`: the probability that each training value is wrong.
    l1_, l2_
        With a `rule`: the penalties on standardised genes.
    """

    def __init__(
        self,
        *,
        rule: str | None = None,
        n_folds: int = Settings.inner_folds,
        loss: str = "ramp",
        max_per_side: int | None = Settings.max_per_side,
        wrong_labels: float | None = None,
        random_state: Any = 0,
    ) -> None:
        self.rule = rule
        self.n_folds = n_folds
        self.loss = loss
        self.max_per_side = max_per_side
        self.wrong_labels = wrong_labels
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit on samples x genes, dense or sparse. Samples of a group stay in one fold."""
        study, numbers = numbers_study(self, X, y, sample_weight, groups, **self._settings)
        if (scores := self._fit_score(study)) is not None:
            self.suspect_scores_ = np.full(len(np.asarray(y)), np.nan)
            ceiling = study.settings.wrong_labels
            self.suspect_scores_[numbers.rows] = numbers.suspect_scores(scores, ceiling)
        self.coef_ *= numbers.scale.spread
        self.intercept_ = numbers.scale.centre + numbers.scale.spread * self.intercept_
        return self


class SRDSurvivalCV(_LinearCV):
    """The elastic-net Cox model, tuned by cross-validation.

    `y` is as in scikit-survival: records of whether the event happened, and the time.

    Parameters
    ----------
    rule, n_folds, max_per_side, random_state
        As in `SRDRegressorCV`. The halves are the early events and all other samples.

    Attributes
    ----------
    coef_, intercept_
        Log hazard ratios, in the units of X. The intercept gives a typical sample a score of 0.
    l1_, l2_
        With a `rule`: the penalties on standardised genes.
    """

    def __init__(
        self,
        *,
        rule: str | None = None,
        n_folds: int = Settings.inner_folds,
        max_per_side: int | None = Settings.max_per_side,
        random_state: Any = 0,
    ) -> None:
        self.rule = rule
        self.n_folds = n_folds
        self.max_per_side = max_per_side
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit on samples x genes, dense or sparse. Samples of a group stay in one fold."""
        self._fit_score(survival_study(self, X, y, sample_weight, groups, **self._settings))
        return self

    def score(self, X: Any, y: Any) -> float:
        """Harrell's concordance."""
        times, events = times_and_events(y)
        survival = Survival.of("y", np.arange(len(times)), times, events)
        return float(survival.figure(self.predict(X)).value)
