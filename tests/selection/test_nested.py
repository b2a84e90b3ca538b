from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse, stats

from srdgene.fitting.drawing import training_sets
from srdgene.fitting.plan import make_plan
from srdgene.running.runner import Runner
from srdgene.selection import engine
from srdgene.selection.nested import nested_fits


def three_classes(n=60, p=40):
    rng, codes = np.random.default_rng(0), np.arange(n) % 3
    return rng.standard_normal((n, p)) + 1.5 * (np.arange(p) % 10 == codes[:, None]), codes


@pytest.mark.parametrize("max_per_side", [500, 15])
def test_held_out_labels_do_not_reach_the_models_that_score_them(study_of, max_per_side):
    study = study_of(*three_classes(), max_per_side=max_per_side)
    split, *followers = make_plan(study, n_folds=3).splits(study, 2)
    codes = study.outcome.codes.copy()
    codes[split.held_out] = np.random.default_rng(1).permutation(codes[split.held_out])
    relabelled = replace(study, outcome=replace(study.outcome, codes=codes))
    one, other = (nested_fits(s, split, [0, 1], followers, True) for s in (study, relabelled))
    for (_, a), (_, b) in zip(one[0] + one[1], other[0] + other[1], strict=True):
        np.testing.assert_array_equal(a, b)


def test_each_later_model_is_cvxpys_on_its_own_split_at_a_tuned_penalty(study_of, huber_by_cvxpy):
    X, codes = three_classes()
    study = study_of(X, codes, loss="huber")
    plan = replace(make_plan(study, n_folds=2, n_repeats=5), n_tuned_repeats=2)
    tuned = engine.select(study, replace(plan, n_predictor_repeats=1), Runner(1)).tuned
    assert (len(tuned.models), len(tuned.scores)) == (10, 2)
    factors = next(training_sets(study, np.arange(60), [0], 0)).factors
    for at, contrast in [(4, 0), (7, 1), (9, 2)]:
        fit, leader = tuned.models[at][contrast], tuned.models[at % 4][contrast]
        assert (fit.l1, fit.l2) == (leader.l1, leader.l2)
        rows = tuned.splits[at].training_rows(study)
        own = codes[rows] == contrast
        weights = 0.5 / np.where(own, own.sum(), (~own).sum())
        Z = stats.zscore(X)[rows] / factors
        coef = huber_by_cvxpy(Z, 2.0 * own - 1, weights, fit.l1, fit.l2)[0] / factors
        found = np.bincount(fit.genes, fit.coef, len(coef))
        np.testing.assert_allclose(found, coef, atol=0.01 * np.abs(coef).max())


def test_the_papers_tuning_is_done_anew_for_every_model(study_of):
    study = study_of(*three_classes(), as_published=True)
    assert make_plan(study, n_repeats=30).n_tuned_repeats == 30
    assert make_plan(study_of(*three_classes()), n_repeats=30).n_tuned_repeats == 5


@pytest.mark.parametrize("gap", [0.0, np.nan])
def test_sparse_and_dense_rows_get_the_same_scores(study_of, gap):
    X, codes = three_classes()
    X[X < 0.8], X[::7, 0] = 0, gap
    study = study_of(X, codes, loss="huber", l2s=(1.0,))
    split = make_plan(study, n_folds=3).splits(study, 1)[0]
    dense, thin = (
        nested_fits(replace(study, X=layout(X.astype(np.float32))), split, [0], [], False)
        for layout in (np.asfortranarray, sparse.csr_array)
    )
    np.testing.assert_allclose(thin.tuned[0][1], dense.tuned[0][1], atol=0.01)
