"""The predictor on shapes unlike an array study: few genes, many samples, many classes."""

import warnings

import numpy as np
import pandas as pd
from common import arguments, balanced_error, show
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.linear_model import LogisticRegressionCV
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import srdgene as sg

TRAINED, TESTED = 12, 20  # samples of each simulated class


def many_classes(n_classes, kind, seed):
    """Classes that differ a little in all of 100 genes or of 1,000, or much in 6 of 400."""
    rng = np.random.default_rng(seed)
    means = 0.45 * rng.standard_normal((n_classes, 100))
    if kind == "wide":
        means = 0.2 * rng.standard_normal((n_classes, 1000))
    if kind == "markers":
        means = 1.8 * rng.permuted(np.tile(np.arange(400) < 6, (n_classes, 1)), axis=1)
    codes = np.tile(np.arange(n_classes), TRAINED + TESTED)
    X = means[codes] + rng.standard_normal((len(codes), means.shape[1]))
    return X, codes, [np.split(np.arange(len(codes)), [TRAINED * n_classes])]


def studies(options):
    """The name of each, its values and classes, and pairs of training and test rows."""
    if "tables" in options.parts:
        tables = {"breast cancer": load_breast_cancer(return_X_y=True)}
        tables["digits"] = load_digits(return_X_y=True)
        if (file := options.data.parent / "cases" / "correlated_few_genes.csv").exists():
            table = pd.read_csv(file, index_col=0)
            tables[file.stem] = table.iloc[:, :-1].to_numpy(), pd.factorize(table["label"])[0]
        for name, (X, codes) in tables.items():
            folds = StratifiedKFold(5, shuffle=True, random_state=options.seed).split(X, codes)
            yield name, X, codes, list(folds)
    if "classes" in options.parts:
        for n_classes in (20, 60, 200):
            for kind in ("all genes", "wide", "markers"):
                yield f"{n_classes} classes, {kind}", *many_classes(n_classes, kind, options.seed)


def tuned_logistic():
    model = LogisticRegressionCV(Cs=np.geomspace(1e-3, 1e3, 7), class_weight="balanced", cv=5)
    return make_pipeline(StandardScaler(), model.set_params(max_iter=300))


def error(model, X, codes, splits):
    with warnings.catch_warnings(action="ignore"):  # the peer's, at the weakest penalties
        predicted = [model.fit(X[train], codes[train]).predict(X[test]) for train, test in splits]
    tested = np.concatenate([test for _, test in splits])
    return balanced_error(codes[tested], np.concatenate(predicted))


if __name__ == "__main__":
    OPTIONS = arguments(__doc__, ["tables", "classes"], seed=(1, "0 served to choose settings"))
    MODELS = {
        "predictor": sg.SRDClassifierCV(),
        "tuned models": sg.SRDClassifierCV(rule="1se"),
        "tuned logistic regression": tuned_logistic(),
    }
    ROWS = [
        {"data": name, "samples × genes": f"{len(splits[0][0]):,} × {X.shape[1]}"}
        | {method: error(model, X, codes, splits) for method, model in MODELS.items()}
        for name, X, codes, splits in studies(OPTIONS)
    ]
    show("Balanced test error", ROWS)
