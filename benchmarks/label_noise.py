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
    balanced_weights,
    flipped,
    load,
    logged,
    most_variable,
    run_glmnet,
    show,
    standard_error,
)
from peers.classifiers import random_forest, ridge, shrunken_centroids
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import srdgene as sg
from srdgene.values.layout import densified

FIVE = ["colon", "golub", "singh", "gordon", "cervical_mirna"]
UNTUNED = ["khan_srbct", "hapmap_rnaseq_sex", "crc_paired_fpkm", "vac18_paired"]
UNTUNED += ["breast_vdx", "breast_expo", "breast_nki"]
PEERS = {"ridge": ridge, "shrunken centroids": shrunken_centroids, "random forest": random_forest}
BULK = [*FIVE, "khan_srbct", "hapmap_rnaseq_sex"]
FLIP = 0.2


def with_patients(name, folder):
    """The 3,000 most variable logged genes, the classes, and each sample's patient or None."""
    adata = load(name, folder)
    column = next(c for c in ("label", "tissue", "stim", "er") if c in adata.obs)
    adata = adata[adata.obs[column].notna()].copy()
    X, codes = densified(logged(adata)), pd.factorize(adata.obs[column])[0]
    X = most_variable(np.where(np.isnan(X), np.nanmean(X, axis=0), X))
    return X, codes, pd.factorize(adata.obs["patient"])[0] if "paired" in name else None


def prepared(name, folder):
    return with_patients(name, folder)[:2]


def splits(codes, n_repeats, patients=None):
    kind = StratifiedKFold if patients is None else StratifiedGroupKFold
    for repeat in range(n_repeats):
        yield from kind(5, shuffle=True, random_state=100 + repeat).split(codes, codes, patients)


def as_anndata(X, codes):
    return anndata.AnnData(X, obs=pd.DataFrame({"label": codes}).rename(index=str))


def peer_predictions(X, labels):
    """Samples x training sets by method. `labels` count from 1, and are 0 for test samples."""
    glmnet = run_glmnet("predict", X=X, labels=labels)
    found = {"cv.glmnet": glmnet["min"]} | {name: np.zeros_like(labels) for name in PEERS}
    for k, given in enumerate(labels.T):
        for name, peer in PEERS.items():
            found[name][given == 0, k] = peer(X[given > 0], given[given > 0] - 1, X[given == 0]) + 1
    return found


def test_errors(X, codes, patients, share, n_repeats):
    """Repeats x methods."""
    rng, folds = np.random.default_rng(7), list(splits(codes, n_repeats, patients))
    labels, ours = np.zeros((2, len(codes), len(folds)), int)
    for k, (train, test) in enumerate(folds):
        while np.bincount(labels[train, k], minlength=codes.max() + 2)[1:].min() < 4:
            labels[train, k] = flipped(codes[train], share, rng) + 1
        ours[test, k] = sg.SRDClassifierCV().fit(X[train], labels[train, k]).predict(X[test])
    errors = {}
    for method, predicted in ({"srdgene": ours} | peer_predictions(X, labels)).items():
        by_repeat = (predicted * (labels == 0)).reshape(len(codes), n_repeats, 5).sum(axis=2)
        errors[method] = [balanced_error(codes + 1, called) for called in by_repeat.T]
    return pd.DataFrame(errors)


def accuracy(options):
    for share in (FLIP, 0):
        errors = {}
        for title, names in {"tuned on": FIVE, "not tuned on": UNTUNED}.items():
            own = {
                name: test_errors(*with_patients(name, options.data), share, options.repeats)
                for name in available(names, options.data)
            }
            errors |= own | ({f"mean, {title}": sum(own.values()) / len(own)} if own else {})
        rows = []
        for name, table in errors.items():
            gaps = table["srdgene"] - table[table.iloc[:, 1:].mean().idxmin()]
            gap = f"{gaps.mean():+.3f} ({standard_error(gaps):.3f})"
            rows.append({"data": name, **table.mean(), "difference from the best peer (SE)": gap})
        show(f"Balanced test error, {share:.0%} of training labels flipped", rows)


def logistic():
    return make_pipeline(
        StandardScaler(), LogisticRegression(class_weight="balanced", max_iter=500)
    )


def flags(X, codes):
    adata = as_anndata(X, codes)
    sg.tl.select(adata, "label", transform="none", n_repeats=5)
    return sg.get.samples(adata)


def tuned_probabilities(X, codes):
    """For cleanlab: out of fold, from the logistic regression of least balanced log loss."""
    left, sizes, _ = np.linalg.svd(StandardScaler().fit_transform(X), full_matrices=False)
    rotated = left * sizes  # the same fits in fewer columns
    folds = StratifiedKFold(min(10, np.bincount(codes).min()), shuffle=True, random_state=0)
    models = (
        LogisticRegression(C=C, class_weight="balanced", max_iter=500)
        for C in np.geomspace(1e-4, 1, 5)
    )
    tried = [cross_val_predict(m, rotated, codes, cv=folds, method="predict_proba") for m in models]
    return min(tried, key=lambda p: log_loss(codes, p, sample_weight=balanced_weights(codes)))


def suspects(options):
    from cleanlab.rank import get_label_quality_scores

    rows = []
    for name in available(FIVE + UNTUNED, options.data):
        X, codes = prepared(name, options.data)
        rng, measured = np.random.default_rng(11), []
        for _ in range(options.repeats):
            noisy = flipped(codes, FLIP, rng)
            found, wrong = flags(X, noisy), noisy != codes
            quality = get_label_quality_scores(noisy, tuned_probabilities(X, noisy))
            measured.append(
                {
                    "srdgene AUROC": roc_auc_score(wrong, found["suspect_score"]),
                    "cleanlab AUROC": roc_auc_score(wrong, -quality),
                    "flipped that are flagged": found["suspect"][wrong].mean(),
                    "others flagged": found["suspect"][~wrong].mean(),
                }
            )
        clean = {"flagged, none flipped": flags(X, codes)["suspect"].mean()}
        rows.append({"data": name, **pd.DataFrame(measured).mean(), **clean})
    table = pd.DataFrame(rows).set_index("data")
    for title, names in {"tuned on": FIVE, "not tuned on": UNTUNED}.items():
        rows.append({"data": f"mean, {title}", **table[table.index.isin(names)].mean()})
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
    OPTIONS = arguments(__doc__, PARTS, repeats=(3, "repeats of five folds"))
    for part in OPTIONS.parts:
        PARTS[part](OPTIONS)
