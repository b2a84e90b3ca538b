import numpy as np
from scipy import stats

import srdgene as sg
from srdgene.fitting.drawing import training_sets
from srdgene.fitting.grid import PenaltyGrid
from srdgene.fitting.validation import cross_validate, inner_folds
from srdgene.prediction.crossfit import cross_fit


def training_set(study):
    return next(training_sets(study, np.arange(study.n_samples), [0], 0))


def test_out_of_fold_scores_are_those_of_cvxpy_without_the_fold(study_of, huber_by_cvxpy):
    X, codes = sg.datasets.simulate(n_samples=30, n_genes=15).X, np.arange(30) % 2
    training = training_set(study_of(X, codes, loss="huber", l2s=(1.0,), inner_folds=3))
    trusted, y, Z = np.arange(30) > 2, 1 - 2 * codes, stats.zscore(X)
    grid = PenaltyGrid(np.ones(1), np.geomspace(0.6, 0.03, 4)[None])
    validation = cross_validate(training, np.ones(15), grid, inner_folds(training, trusted))
    for fold, place in np.ndindex(3, 4):
        held_out = validation.folds.of_sample == fold
        seen = trusted & ~held_out
        weights = seen / (2 * np.bincount(codes[seen])[codes])
        coef, intercept = huber_by_cvxpy(Z, y, weights, grid.l1s[0, place], 1.0)
        scores = Z @ coef + intercept
        if (size := np.sqrt(weights @ scores**2)) > 0.1:
            found = validation.scores[held_out, 0, place] + validation.leans[0, place]
            np.testing.assert_allclose(found, scores[held_out] / size, atol=0.03)


def test_cross_fitting_distrusts_the_flipped_labels_and_finds_the_true_direction(study_of):
    adata = sg.datasets.simulate(flip=0.2, n_genes=300, n_relevant=40)
    fit = cross_fit(training_set(study_of(adata.X, (adata.obs["label"] != "case").to_numpy(int))))
    assert (fit.trusted != adata.obs["flipped"]).mean() >= 0.97
    coef = np.bincount(fit.model.genes, fit.model.coef, 300)
    assert coef[:40].sum() / np.sqrt(40 * coef @ coef) > 0.85  # the cosine with Bayes's rule
