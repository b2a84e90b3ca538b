"""The paper's repeated cross-validation on the colon study."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import srdgene as sg
from srdgene.values.transform import Transform, paper_filter

COSTS = (1e-4, 3e-4, 1e-3, 3e-3, 1e-2, 1.0)
LOSSES = {"HHSVM": "huber", "SRD": "ramp"}


class Result(NamedTuple):
    error: tuple[float, float]  # in percent: the mean and the SD over repeats
    n_genes: tuple[float, float]  # over models
    genes: pd.DataFrame | None = None


def cross_validate(method, rule, n_repeats):
    if method == "SVM":
        return _svm(*preprocessed(), n_repeats)
    colon = sg.datasets.colon()
    sg.tl.select(
        colon, preset="paper", loss=LOSSES[method], rule=rule, n_repeats=n_repeats,
        n_permutations=0, n_jobs=1, progress=False,
    )  # fmt: skip
    summary = sg.get.summary(colon)
    genes = sg.get.genes(colon, extra=True)
    genes["hsa"] = colon.var["hsa"].to_numpy()[genes["position"]]
    return Result(
        (100 * summary["error"], 100 * summary["error_sd"]),
        (summary["mean_genes"], summary["contrasts"][0]["genes_sd"]),
        genes,
    )


def preprocessed():
    """The paper's 1,224 logged genes, and y = +1 for a tumour."""
    colon = sg.datasets.colon()
    X = Transform("paper")(colon.X.astype(np.float64))
    y = np.where(colon.obs["label"] == "tumour", 1.0, -1.0)
    return X[:, paper_filter(X.min(axis=0), X.max(axis=0))], y


def _svm(X, y, n_repeats):
    errors = np.zeros(n_repeats)
    for repeat in range(n_repeats):
        for train, test in StratifiedKFold(10, shuffle=True, random_state=repeat).split(X, y):
            scaled = StandardScaler().fit(X[train]).transform(X)
            kernel = scaled @ scaled.T
            inner = StratifiedKFold(5, shuffle=True, random_state=repeat).split(train, y[train])
            wrong = [[_n_wrong(kernel, y, train[a], train[b], c) for c in COSTS] for a, b in inner]
            cost = COSTS[np.sum(wrong, axis=0).argmin()]
            errors[repeat] += 100 * _n_wrong(kernel, y, train, test, cost) / len(y)
    return Result((errors.mean(), errors.std(ddof=1)), (X.shape[1], 0))


def _n_wrong(kernel, y, train, test, cost):
    svm = SVC(C=cost, kernel="precomputed").fit(kernel[np.ix_(train, train)], y[train])
    return (svm.predict(kernel[np.ix_(test, train)]) != y[test]).sum()
