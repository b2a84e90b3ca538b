"""`StabilitySelector`: the engine's gene selection as a scikit-learn transformer."""

from collections.abc import Callable
from dataclasses import replace
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from joblib import effective_n_jobs
from numpy import ndarray
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted

from srdgene.differential.genes import gene_tests
from srdgene.differential.labels.model import LabelModel
from srdgene.errors import InputError
from srdgene.estimators._arguments import check_arguments, numbers_study, survival_study
from srdgene.fitting.plan import make_plan, permutations_for
from srdgene.running.runner import Runner
from srdgene.selection import engine
from srdgene.selection.ranking import gene_orders, ranks_in_turn
from srdgene.solver.response_paths import is_survival
from srdgene.study.design import MIN_DONORS, design_of_donors, design_of_response
from srdgene.study.responses.response import Response
from srdgene.study.study import Settings, Study, check_counts
from srdgene.values.assay import assay_of
from srdgene.values.prepare import sampled
from srdgene.values.transform import Transform

_INSTEAD = "or select by threshold or max_features"


class StabilitySelector(SelectorMixin, BaseEstimator):
    """Keep the genes that differ between the classes, or that follow a number or survival.

    With more than two classes, each is set against the rest, and a gene is kept if any keeps it.

    Parameters
    ----------
    outcome
        What `y` is. "auto" takes scikit-survival's records as survival, numbers with fractions as
        a number, and all else as classes. Say "number" for whole ones, such as ages or grades.
    fdr
        Keep the genes whose q-value is at most this, unless one of the next two is given.
    threshold
        Keep the genes that at least this share of the tuned models hold.
    max_features
        Keep the first so many of `ranking_`; with `threshold`, those of them that pass it.
    rule
        "1se" tunes to the sparsest model within one standard error of the best; "min", the best.
    n_repeats, n_folds, n_permutations
        As in `srdgene.tl.select`: by default 1,000 models and 100 permutations for a small study.
    label_of
        What carries a label that varies within a group. "sample", the cautious choice: a group's
        rows of one class count as one. "cell": each row has its own, as with cell types.
    wrong_labels, trust_labels
        The largest share of a class that may carry another label, below 0.5; by default 0.2. With
        `trust_labels` it is 0.
    loss, delta, class_weight, max_per_side, random_state, n_jobs
        As in `SRDClassifierCV`.

    Attributes
    ----------
    frequencies_, scores_, q_values_, q_values_given_labels_
        By gene, and for more than two classes, classes x genes: the share of tuned models that
        hold it, its stability score, and its q-values (NaN without permutations).
    ranking_
        Each gene's place, from 1, as in `srdgene.get.genes`. With more than two classes, they
        take turns.
    support_, classes_
        Which genes are kept, and the sorted labels of classes.

    Examples
    --------
    >>> data = sg.datasets.simulate(flip=0.1)
    >>> kept = sg.StabilitySelector(n_repeats=2).fit(data.X, data.obs["label"]).get_support()
    """

    __metadata_request__fit: ClassVar = {"groups": True}

    def __init__(
        self,
        *,
        outcome: str = "auto",
        fdr: float = 0.1,
        threshold: float | None = None,
        max_features: int | None = None,
        rule: str = "1se",
        n_repeats: int | None = None,
        n_folds: int = 10,
        n_permutations: int | None = None,
        label_of: str = "sample",
        wrong_labels: float | None = None,
        trust_labels: bool = False,
        loss: str = "ramp",
        delta: float = 1.0,
        class_weight: Any = "balanced",
        max_per_side: int | None = Settings.max_per_side,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.outcome = outcome
        self.fdr = fdr
        self.threshold = threshold
        self.max_features = max_features
        self.rule = rule
        self.n_repeats = n_repeats
        self.n_folds = n_folds
        self.n_permutations = n_permutations
        self.label_of = label_of
        self.wrong_labels = wrong_labels
        self.trust_labels = trust_labels
        self.loss = loss
        self.delta = delta
        self.class_weight = class_weight
        self.max_per_side = max_per_side
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit on samples x genes, dense or sparse. Samples of a group stay in one fold."""
        self._check_parameters()
        study, in_class_order = self._study(X, y, sample_weight, groups)
        design, outcome = study.design, study.outcome
        if design.donors is not None and isinstance(outcome, Response):
            design = design_of_response(outcome, design.donors)
        elif design.donors is not None:
            own_labels = self.label_of == "cell"
            design = design_of_donors(outcome.codes, design.donors, own_labels=own_labels)
        some = sampled(np.arange(study.n_samples), study.X.shape[1])
        assay = assay_of(study.X[some], Transform(), study.n_samples)
        study = replace(study, design=design, assay=assay)
        plan = make_plan(study, n_folds=self.n_folds, n_repeats=self.n_repeats)
        n_permutations = permutations_for(study, self.n_permutations)
        runner = Runner(effective_n_jobs(self.n_jobs))
        selection = engine.select(study, plan, runner, with_predictor=False)
        judges_labels = n_permutations and not isinstance(outcome, Response)
        labels = LabelModel.fit(study) if judges_labels else LabelModel(study, [])
        found = selection.genes
        tests = gene_tests(study, labels, n_permutations, n_threads=runner.n_threads)
        if self._selects_by_fdr and not all(test.has_q_values for test in tests):
            raise InputError(
                "There are too few independent samples to give q-values. Use more samples or "
                f"groups, label_of='cell' if each row has its own label, {_INSTEAD}."
            )
        frequencies, scores, q_values, as_given = map(
            in_class_order,
            (
                [genes.count / plan.n_models for genes in found],
                [genes.score for genes in found],
                [test.q_value for test in tests],
                [test.q_value_given_labels for test in tests],
            ),
        )
        self.ranking_ = ranks_in_turn(
            gene_orders(study, [genes.count for genes in found], tests, self.fdr), tests
        )
        self.support_ = self._support(frequencies, q_values)
        self.frequencies_, self.scores_, self.q_values_, self.q_values_given_labels_ = (
            table[0] if len(table) == 1 else table
            for table in (frequencies, scores, q_values, as_given)
        )
        return self

    def _study(
        self, X: Any, y: Any, sample_weight: Any, groups: Any
    ) -> tuple[Study, Callable[[Any], ndarray]]:
        """The study, and what sorts a table by contrast as `classes_` are sorted."""
        arguments = self, X, y, sample_weight, groups
        self.__dict__.pop("classes_", None)  # left by a fit to classes
        if is_survival(y):
            return survival_study(*arguments, rule=self.rule), np.asarray
        has_fractions = (
            self.outcome == "auto" and y is not None and type_of_target(y) == "continuous"
        )
        if self.outcome == "number" or has_fractions:
            return numbers_study(*arguments, rule=self.rule)[0], np.asarray
        samples = check_arguments(*arguments, dtype=np.float32)
        samples.require_in_each_class(MIN_DONORS)
        self.classes_ = samples.classes
        return samples.study(self, rule=self.rule), samples.in_class_order

    @property
    def _selects_by_fdr(self) -> bool:
        return self.threshold is None and self.max_features is None

    def _check_parameters(self) -> None:
        check_counts(self.n_folds, self.n_repeats, self.n_permutations, self.fdr)
        if self.threshold is not None and not 0 <= self.threshold <= 1:
            raise InputError(f"threshold is a frequency, from 0 to 1, not {self.threshold}.")
        most = self.max_features
        if most is not None and not (isinstance(most, Integral) and most >= 1):
            raise InputError(f"max_features must be a whole number, 1 or more, not {most!r}.")
        if self.outcome not in ("auto", "classes", "number"):
            raise InputError(
                f"outcome must be 'auto', 'classes' or 'number', not {self.outcome!r}."
            )
        if self.label_of not in ("sample", "cell"):
            raise InputError(f"label_of must be 'sample' or 'cell', not {self.label_of!r}.")
        if self._selects_by_fdr and self.n_permutations == 0:
            raise InputError(f"With n_permutations=0 there are no q-values. Raise it, {_INSTEAD}.")

    def _support(self, frequencies: ndarray, q_values: ndarray) -> ndarray:
        if self._selects_by_fdr:
            return np.fmin.reduce(q_values) <= self.fdr
        frequent = (frequencies >= (self.threshold or 0)).any(axis=0)
        places = np.sort(self.ranking_[frequent])[: self.max_features]
        return np.isin(self.ranking_, places)

    def _get_support_mask(self) -> ndarray:
        check_is_fitted(self, "support_")
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
