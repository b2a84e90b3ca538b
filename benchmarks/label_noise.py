"""Accuracy under wrong labels, flags for them, prediction and panels, on public data.

Needs R with glmnet, and cleanlab.
"""

import warnings

import anndata
import numpy as np
import pandas as pd
from common import (
    arguments,
    available,
    balanced_error,
    flipped,
    load,
    logged,
    most_variable,
    run_glmnet,
    show,
    standard_error,
)
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import srdgene as sg

FIVE = ["colon", "golub", "singh", "gordon", "cervical_mirna"]
UNTUNED = ["khan_srbct", "pbmc_facs"]
BULK = [*FIVE, "khan_srbct", "hapmap_rnaseq_sex"]
FLIP = 0.2
CELLS_PER_CLASS = 50  # multinomial cv.glmnet takes minutes a fit on all of pbmc_facs


def prepared(name, folder):
    adata = load(name, folder)
    X, codes = most_variable(logged(adata)), pd.factorize(adata.obs["label"])[0]
    if name == "pbmc_facs":
        cells = pd.Series(codes).groupby(codes).sample(CELLS_PER_CLASS, random_state=0).index
        X, codes = X[cells], codes[cells]
    return X, codes


def splits(codes, n_repeats):
    for repeat in range(n_repeats):
        yield from StratifiedKFold(5, shuffle=True, random_state=100 + repeat).split(codes, codes)


def as_anndata(X, codes):
    return anndata.AnnData(X, obs=pd.DataFrame({"label": codes}).rename(index=str))


def test_errors(X, codes, share, n_repeats):
    """Repeats x methods: srdgene, then cv.glmnet at lambda.min and lambda.1se."""
    rng, folds = np.random.default_rng(7), list(splits(codes, n_repeats))
    labels = np.zeros((len(codes), len(folds)), int)
    for k, (train, _) in enumerate(folds):
        labels[train, k] = flipped(codes[train], share, rng) + 1
    peer = run_glmnet("predict", X=X, labels=labels)
    errors = []
    for k, (train, test) in enumerate(folds):
        ours = sg.SRDClassifierCV().fit(X[train], labels[train, k]).predict(X[test])
        predictions = ours, peer["min"][test, k], peer["1se"][test, k]
        errors.append([balanced_error(codes[test] + 1, predicted) for predicted in predictions])
    return np.reshape(errors, (n_repeats, 5, 3)).mean(axis=1)


def accuracy(options):
    for share in (0, FLIP):
        errors = {
            name: test_errors(*prepared(name, options.data), share, options.repeats)
            for name in available(FIVE + UNTUNED, options.data)
        }
        errors["mean of the first five"] = np.mean(
            [errors[name] for name in FIVE if name in errors], axis=0
        )
        rows = [
            {
                "data": name,
                "srdgene": e[:, 0].mean(),
                "cv.glmnet, min": e[:, 1].mean(),
                "cv.glmnet, 1se": e[:, 2].mean(),
                "difference from min (SE)": f"{(e[:, 0] - e[:, 1]).mean():+.3f} "
                f"({standard_error(e[:, 0] - e[:, 1]):.3f})",
                "ratio": f"{e[:, 0].mean() / e[:, 1].mean():.2f}" if e[:, 1].any() else "",
            }
            for name, e in errors.items()
        ]
        show(f"Balanced test error, {share:.0%} of training labels flipped", rows)


def logistic():
    return make_pipeline(
        StandardScaler(), LogisticRegression(class_weight="balanced", max_iter=500)
    )


def flags(X, codes):
    adata = as_anndata(X, codes)
    sg.tl.select(adata, "label", transform="none", n_repeats=5, n_permutations=0)
    return sg.get.samples(adata)


def suspects(options):
    from cleanlab.rank import get_label_quality_scores

    rows = []
    for name in available(FIVE + UNTUNED, options.data):
        X, codes = prepared(name, options.data)
        rng, measured = np.random.default_rng(11), []
        for _ in range(options.repeats if name in FIVE else 3):
            noisy = flipped(codes, FLIP, rng)
            found, wrong = flags(X, noisy), noisy != codes
            folds = StratifiedKFold(10, shuffle=True, random_state=0)
            probabilities = cross_val_predict(
                logistic(), X, noisy, cv=folds, method="predict_proba"
            )
            measured.append(
                {
                    "srdgene AUROC": roc_auc_score(wrong, found["suspect_score"]),
                    "cleanlab AUROC": roc_auc_score(
                        wrong, -get_label_quality_scores(noisy, probabilities)
                    ),
                    "flipped that are flagged": found["suspect"][wrong].mean(),
                    "others flagged": found["suspect"][~wrong].mean(),
                }
            )
        clean = {"flagged, none flipped": flags(X, codes)["suspect"].mean()}
        rows.append({"data": name, **pd.DataFrame(measured).mean(), **clean})
    rows.append({"data": "mean of the first five", **pd.DataFrame(rows[:5]).iloc[:, 1:].mean()})
    show(f"Finding the {FLIP:.0%} of labels that were flipped", rows)


def prediction(options):
    if not available(["golub"], options.data):
        return
    golub = load("golub", options.data)
    train, test = (golub[golub.obs["split"] == split].copy() for split in ("train", "test"))
    sg.tl.select(train, "label")
    predicted = sg.tl.predict(test, train)["predicted"]
    shuffled = test[:, np.random.default_rng(0).permutation(test.n_vars)]
    row = {
        "test samples": test.n_obs,
        "wrong": int((predicted != test.obs["label"].astype(str)).sum()),
        "same with shuffled genes": predicted.equals(sg.tl.predict(shuffled, train)["predicted"]),
    }
    show("golub: trained on its training split", [row])


def top_t_test(X, codes, n_genes):
    """The best genes of each class against the rest, taken in turn."""
    sides = [codes == code for code in range(codes.max() + 1)]
    with warnings.catch_warnings(action="ignore"):  # of genes that are constant in a class
        t = np.array([stats.ttest_ind(X[s], X[~s], equal_var=False).statistic for s in sides])
    return pd.unique(np.argsort(-np.nan_to_num(np.abs(t)), axis=1).T.ravel())[:n_genes]


def panels(options):
    rows = []
    for name in available(BULK, options.data):
        X, codes = prepared(name, options.data)
        errors = []
        for train, test in splits(codes, options.repeats):
            adata = as_anndata(X[train], codes[train])
            sg.tl.select(adata, "label", transform="none", n_repeats=1, n_folds=2, n_permutations=0)
            ours = sg.tl.panel(adata, 10)["gene"].astype(int)
            own_model = sg.tl.predict(
                as_anndata(X[test], codes[test]), sg.get.model(adata, panel=True)
            )
            predictions = [own_model["predicted"].to_numpy(int)] + [
                logistic().fit(X[train][:, genes], codes[train]).predict(X[test][:, genes])
                for genes in (ours, top_t_test(X[train], codes[train], 10))
            ]
            errors.append([balanced_error(codes[test], predicted) for predicted in predictions])
        methods = ["panel, its own model", "panel, logistic", "t-test, logistic"]
        rows.append({"data": name, **dict(zip(methods, np.mean(errors, axis=0), strict=True))})
    rows.append({"data": "mean", **pd.DataFrame(rows).iloc[:, 1:].mean()})
    show("Balanced test error of ten genes chosen on the training folds", rows)


if __name__ == "__main__":
    PARTS = {part.__name__: part for part in (accuracy, suspects, prediction, panels)}
    OPTIONS = arguments(__doc__, PARTS, repeats=(10, "repeats of five folds"))
    for part in OPTIONS.parts:
        PARTS[part](OPTIONS)
