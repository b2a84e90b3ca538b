import numpy as np
import pytest
from scipy import sparse
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline

import srdgene as sg

FEW = {"n_repeats": 1, "n_folds": 5, "n_permutations": 20}


def records(adata):
    return np.rec.fromarrays(
        [adata.obs["event"], adata.obs["time"]], names="Status,Survival_in_days"
    )


@pytest.mark.parametrize("rule", [None, "1se", "min"])
def test_the_survival_model_finds_the_log_hazard_ratios(rule):
    rng = np.random.default_rng(0)
    X = rng.normal(5, 2, (800, 20))
    times = rng.exponential(np.exp(-(X[:, 0] - X[:, 1]) / 2))
    y = np.rec.fromarrays([rng.random(800) < 0.8, times])
    model = sg.SRDSurvivalCV(rule=rule).fit(X, y)
    np.testing.assert_allclose(model.coef_, [0.5, -0.5, *[0] * 18], atol=0.08)
    assert model.predict(X).mean() == pytest.approx(0, abs=0.05) and model.score(X, y) > 0.77
    same = sg.SRDSurvivalCV(rule=rule).fit(sparse.csr_array(X), y)
    np.testing.assert_array_equal(same.coef_, model.coef_)


def test_the_regressor_is_in_the_units_of_y_and_names_a_wrong_value(patients):
    adata = patients(effect=2)
    y = adata.obs["level"].to_numpy().copy()
    y[7] = 500
    model = sg.SRDRegressorCV().fit(adata.X, y)
    new = patients(1, 500, effect=2)
    assert model.score(new.X, new.obs["level"]) > 0.83
    assert np.flatnonzero(model.suspect_scores_ > 0.5).tolist() == [7]


def test_the_selector_takes_numbers_and_survival(patients):
    adata = patients(n_samples=300)
    whole = adata.obs["level"].round().astype(int)
    for y, options in [
        (adata.obs["level"], {}),
        (records(adata), {}),
        (whole, {"outcome": "number"}),
    ]:
        selector = sg.StabilitySelector(**FEW, **options).fit(adata.X, y)
        assert selector.get_support()[:5].all() and selector.get_support().sum() <= 7
        assert sorted(selector.ranking_[:5]) == [1, 2, 3, 4, 5] and not hasattr(
            selector, "classes_"
        )


def test_survival_works_in_a_cross_validated_pipeline(patients):
    adata = patients(n_samples=200)
    pipeline = make_pipeline(sg.StabilitySelector(max_features=5, **FEW), sg.SRDSurvivalCV())
    assert cross_val_score(pipeline, adata.X, records(adata), cv=KFold(3)).mean() > 0.66


def test_a_groups_copies_do_not_pass_for_signal(patients):
    adata = patients(n_samples=40, n_true=0)
    X, y, groups = np.repeat(adata.X, 4, axis=0), records(adata).repeat(4), np.arange(160) // 4
    apart, leaky = (sg.SRDSurvivalCV().fit(X, y, groups=own) for own in (groups, None))
    assert apart.predict(X).std() < 0.3 * leaky.predict(X).std()
    assert not sg.StabilitySelector(**FEW).fit(X, y, groups=groups).get_support().any()
