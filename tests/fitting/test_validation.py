import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import srdgene as sg
from srdgene.fitting.drawing import training_sets
from srdgene.fitting.grid import L2S
from srdgene.fitting.validation import search


def searched(study):
    return search(next(training_sets(study, np.arange(study.n_samples), [0], 0)))


def behind_a_factor(n, p, noise=0.1):
    """The classes differ in the difference of two genes that follow one strong factor."""
    rng, codes = np.random.default_rng(0), np.arange(n) % 2
    X = rng.standard_normal((n, p))
    X[:, :2] = X[:, :1] + noise * rng.standard_normal((n, 2))
    X[:, 0] += 5 * noise * codes
    return X, codes


def test_the_grid_widens_towards_a_small_ridge_where_a_factor_hides_the_signal(study_of):
    validation = searched(study_of(*behind_a_factor(200, 220, noise=0.2)))
    assert validation.grid.l2s[validation.best[0]] < min(L2S)
    assert validation.smooth_errors.min() < validation.smooth_errors[:3].min() - 0.03


def test_the_grid_widens_towards_more_genes_where_all_carry_a_little(study_of):
    rng, codes = np.random.default_rng(0), np.arange(600) % 2
    X = rng.standard_normal((600, 1500)) + 0.08 * codes[:, None]
    validation = searched(study_of(X, codes))
    assert validation.grid.l1s[validation.best] < validation.grid.l1s[:3].min()


def test_the_grid_stays_where_its_inside_is_best_and_where_it_was_given(study_of):
    adata = sg.datasets.simulate(n_genes=300, n_relevant=40)
    codes = (adata.obs["label"] != "case").to_numpy(int)
    assert tuple(searched(study_of(adata.X, codes)).grid.l2s) == L2S
    given = study_of(*behind_a_factor(200, 220, noise=0.2), l2s=(1.0, 10.0))
    assert tuple(searched(given).grid.l2s) == (1.0, 10.0)


@pytest.mark.parametrize("rule", [None, "1se"])
@pytest.mark.filterwarnings("ignore:'C' was deprecated")  # by scikit-learn 1.10, in the peer
def test_few_correlated_genes_are_fitted_as_well_as_by_logistic_regression(rule):
    X, y = behind_a_factor(2300, 10, noise=0.05)
    peer = LogisticRegression(C=1e4, max_iter=1000).fit(X[:300], y[:300]).score(X[300:], y[300:])
    ours = sg.SRDClassifierCV(rule=rule).fit(X[:300], y[:300]).score(X[300:], y[300:])
    assert ours > peer - 0.02 > 0.9


def test_many_small_classes_are_told_apart_nearly_as_by_their_centroids():
    rng, y = np.random.default_rng(0), np.tile(np.arange(30), 40)
    X = 0.45 * rng.standard_normal((30, 100))[y] + rng.standard_normal((1200, 100))
    centroids = X[:300].reshape(10, 30, 100).mean(axis=0)
    nearest = (2 * X[300:] @ centroids.T - (centroids**2).sum(axis=1)).argmax(axis=1)
    ours = sg.SRDClassifierCV().fit(X[:300], y[:300]).score(X[300:], y[300:])
    assert ours > (nearest == y[300:]).mean() - 0.03


def test_one_perfect_gene_does_not_keep_other_clear_genes_out_of_the_model():
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    X = rng.standard_normal((60, 1000))
    X[:, :30] += np.append(12, np.full(29, 2.5)) * y[:, None]
    genes = np.flatnonzero(sg.SRDClassifierCV(rule="1se").fit(X, y).coef_[0])
    assert (genes < 30).sum() >= 27
    assert (genes >= 30).sum() <= 3
