import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale

import srdgene as sg
from srdgene import SRDClassifier


@pytest.mark.parametrize("options", [{}, {"loss": "huber", "delta": 2.0}])
def test_two_classes_give_the_fit_of_srd_path(simulated, options):
    X, y, _ = simulated(0.1)
    model = SRDClassifier(0.2, 3.0, class_weight=None, **options).fit(X, y)
    coefs, intercepts = sg.srd_path(X, np.where(y == "control", 1, -1), [0.2], 3.0, **options)
    np.testing.assert_allclose(model.coef_, coefs, atol=1e-12)
    np.testing.assert_allclose(model.intercept_, intercepts, atol=1e-12)


def test_both_solvers_give_one_convex_model(three_classes):
    newton, gist = (
        SRDClassifier(loss="huber", solver=solver).fit(*three_classes)
        for solver in ("newton", "gist")
    )
    np.testing.assert_allclose(gist.coef_, newton.coef_, atol=1e-5)
    np.testing.assert_allclose(gist.intercept_, newton.intercept_, atol=1e-5)


def test_each_class_is_fitted_against_the_rest(three_classes):
    X, y = three_classes
    model = SRDClassifier().fit(sparse.csc_array(X), y)
    for name, coef in zip("abc", model.coef_, strict=True):
        np.testing.assert_allclose(coef, SRDClassifier().fit(X, y == name).coef_[0], atol=1e-5)


def test_class_weights_are_sample_weights(simulated):
    X, y, _ = simulated()
    y[:20] = "case"  # 60 cases and 40 controls
    expected = SRDClassifier(class_weight=None).fit(X, y, np.where(y == "case", 1, 1.5))
    for class_weight in ("balanced", {"control": 1.5}):
        model = SRDClassifier(class_weight=class_weight).fit(X, y)
        np.testing.assert_allclose(model.coef_, expected.coef_, atol=1e-6)


@given(st.integers(0, 999), st.integers(3, 50), st.integers(2, 300))
def test_the_defaults_do_not_write_off_a_small_class(seed, n_small, n_genes):
    y = np.arange(100) < n_small
    X = np.random.default_rng(seed).standard_normal((100, n_genes))
    X[y, :2] += 2
    X = scale(X)
    assert balanced_accuracy_score(y, SRDClassifier().fit(X, y).predict(X)) > 0.75


def test_a_grid_search_over_a_pipeline_rejects_the_empty_model(simulated):
    X, y, _ = simulated()
    pipeline = make_pipeline(StandardScaler(), SRDClassifier())
    search = GridSearchCV(pipeline, {"srdclassifier__l1": [5.0, 0.3]}, cv=3).fit(X, y)
    assert search.best_params_ == {"srdclassifier__l1": 0.3}
    assert search.score(*simulated(n_samples=500, rng=1)[:2]) > 0.85


def test_columns_in_another_order_are_refused(three_classes):
    X, y = three_classes
    frame = pd.DataFrame(X).add_prefix("gene")
    model = SRDClassifier().fit(frame, y)
    assert list(model.feature_names_in_) == list(frame)
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame.iloc[:, ::-1])


@pytest.mark.parametrize("solver", ["newton", "gist"])
def test_too_few_steps_are_reported(simulated, solver):
    with pytest.warns(ConvergenceWarning):
        SRDClassifier(solver=solver, max_steps=1).fit(*simulated()[:2])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"solver": "lbfgs"}, "solver"),
        ({"loss": "hinge"}, "loss"),
        ({"l1": -1}, "penalties"),
        ({"delta": 2}, "delta"),
        ({"class_weight": "equal"}, "class_weight"),
        ({"class_weight": {"a": -1}}, "Class weights"),
        ({"class_weight": {"a": 0, "b": 0}}, "one class"),
    ],
)
def test_bad_parameters_are_named(three_classes, options, message):
    with pytest.raises(sg.InputError, match=message):
        SRDClassifier(**options).fit(*three_classes)
