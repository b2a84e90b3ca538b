from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline

import srdgene as sg
from srdgene import SRDClassifier, StabilitySelector

quick = partial(StabilitySelector, n_repeats=1, n_folds=4, n_permutations=20)


def test_the_default_keeps_relevant_genes_by_name(simulated):
    X, y, _ = simulated()
    frame = pd.DataFrame(X).add_prefix("gene")
    selector = quick().set_output(transform="pandas").fit(frame, y)
    np.testing.assert_array_equal(selector.get_support(), selector.q_values_ <= 0.1)
    kept, relevant = set(selector.transform(frame)), set(frame.columns[:10])
    assert len(kept & relevant) >= 8
    assert len(kept - relevant) <= 2


def test_its_figures_are_those_of_select():
    adata = sg.datasets.simulate(1, 0.1, n_genes=60)
    sg.tl.select(adata, "label", n_repeats=1, n_folds=4, n_permutations=20, n_jobs=1)
    genes = sg.get.genes(adata, extra=True).sort_values("position")
    selector = quick(n_jobs=2).fit(adata.X, adata.obs["label"] == "case")
    np.testing.assert_array_equal(selector.frequencies_, genes["frequency"])
    np.testing.assert_array_equal(selector.scores_, genes["score"])
    np.testing.assert_array_equal(selector.ranking_, genes["rank"])
    np.testing.assert_array_equal(selector.q_values_, genes["q_value"])


def test_a_threshold_and_a_number_select_by_frequency(simulated):
    X, y, _ = simulated()
    frequent = quick(threshold=0.75, n_permutations=0).fit(X, y)
    np.testing.assert_array_equal(frequent.support_, frequent.frequencies_ >= 0.75)
    assert np.isnan(frequent.q_values_).all()
    both = quick(threshold=0.75, max_features=90, n_permutations=0).fit(X, y)
    np.testing.assert_array_equal(both.support_, frequent.support_)
    first = quick(max_features=4, n_permutations=0).fit(X, y)
    assert first.support_.sum() == first.support_[:10].sum() == 4


def test_ties_in_frequency_do_not_go_by_column(simulated):
    X, y, _ = simulated()
    forward, backward = (quick(max_features=2, n_permutations=0).fit(x, y) for x in (X, X[:, ::-1]))
    assert (forward.frequencies_ == 1).sum() > 2
    np.testing.assert_array_equal(forward.support_, backward.support_[::-1])


def test_each_class_gets_its_marker(three_classes):
    selector = quick(max_features=3).fit(*three_classes)
    assert list(selector.scores_.argmax(axis=1)) == [0, 1, 2]
    assert list(selector.get_support(indices=True)) == [0, 1, 2]
    assert quick().fit(*three_classes).support_[:3].all()


def test_donors_that_carry_the_label_are_permuted_whole(donor_effects):
    X, y, donors = donor_effects
    assert quick().fit(X, y).support_.sum() > 10
    assert quick().fit(X, y, groups=[f"d{donor}" for donor in donors]).support_.sum() <= 1


def test_a_label_within_donors_is_the_samples_unless_told(donor_effects):
    X, y, samples = donor_effects
    donors = samples // 2  # each has a sample of either label
    assert quick().fit(X, y, groups=donors).support_.sum() <= 1
    assert quick(label_of="cell").fit(X, y, groups=donors).support_.sum() > 10


def test_it_is_tuned_in_a_pipeline_with_routed_groups(donor_effects):
    X, y, donors = donor_effects
    X[:, 7] += 6 * y
    pipeline = make_pipeline(quick(n_permutations=0), SRDClassifier())
    with config_context(enable_metadata_routing=True):
        search = GridSearchCV(pipeline, {"stabilityselector__max_features": [1]}, cv=GroupKFold(3))
        search.fit(X, y, groups=donors)
    direct = quick(n_permutations=0, max_features=1).fit(X, y, groups=donors)
    np.testing.assert_array_equal(search.best_estimator_[0].scores_, direct.scores_)
    assert list(direct.get_support(indices=True)) == [7]
    assert search.best_score_ > 0.9


@pytest.mark.parametrize(
    "bad",
    [{"threshold": 80}, {"max_features": 0.5}, {"label_of": "donor"}, {"n_permutations": 0}],
)
def test_bad_parameters_are_named(three_classes, bad):
    with pytest.raises(sg.InputError, match=next(iter(bad))):
        quick(**bad).fit(*three_classes)


def test_three_paired_donors_give_q_values_from_their_degrees_of_freedom(donor_effects):
    X, y, samples = (values[:72] for values in donor_effects)
    X[:, 7] += 12 * y
    assert list(quick().fit(X, y, groups=samples // 2).get_support(indices=True)) == [7]
