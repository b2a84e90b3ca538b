"""Dense classifiers that weigh the classes equally, each tuned on its training labels alone.

Each takes training values and classes, and test values, and returns the test samples' classes.
"""

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import RidgeClassifierCV
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def ridge(X, codes, test):
    model = RidgeClassifierCV(np.geomspace(1, 1e6, 13), class_weight="balanced")
    return make_pipeline(StandardScaler(), model).fit(X, codes).predict(test)


def random_forest(X, codes, test):
    model = RandomForestClassifier(200, class_weight="balanced_subsample", random_state=0)
    return model.fit(X, codes).predict(test)


def shrunken_centroids(X, codes, test):
    """Tibshirani et al. 2002, with equal priors and the best of 15 thresholds in five folds."""
    folds = StratifiedKFold(min(5, np.bincount(codes).min()), shuffle=True, random_state=0)
    thresholds = np.abs(_centroids(X, codes)[0]).max() * np.linspace(0.9, 0, 15)
    called = np.empty((len(thresholds), len(codes)), int)
    for train, held in folds.split(X, codes):
        called[:, held] = _nearest(X[train], codes[train], X[held], thresholds)
    best = np.argmax([balanced_accuracy_score(codes, classes) for classes in called])
    return _nearest(X, codes, test, thresholds[[best]])[0]


def _centroids(X, codes):
    """Each class's t-statistics, what turns them back into offsets, and the genes' scales."""
    sizes = np.bincount(codes)
    means = np.array([X[codes == code].mean(axis=0) for code in range(len(sizes))])
    spreads = np.sqrt(((X - means[codes]) ** 2).sum(axis=0) / (len(X) - len(sizes)))
    spreads += np.median(spreads) + 1e-9
    errors = np.sqrt(1 / sizes - 1 / len(X))[:, None]
    return (means - X.mean(axis=0)) / spreads / errors, errors, spreads


def _nearest(X, codes, test, thresholds):
    t, errors, spreads = _centroids(X, codes)
    z = (test - X.mean(axis=0)) / spreads
    shrunken = (np.sign(t) * np.maximum(np.abs(t) - by, 0) * errors for by in thresholds)
    return [(2 * z @ offsets.T - (offsets**2).sum(axis=1)).argmax(axis=1) for offsets in shrunken]
