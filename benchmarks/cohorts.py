"""The saved model on data that are not the training's: other cohorts, and damaged values."""

from itertools import permutations

import anndata
import numpy as np
import pandas as pd
from common import arguments, available, balanced_error, load, show
from scipy import sparse
from sklearn.linear_model import LogisticRegressionCV
from sklearn.model_selection import StratifiedKFold

import srdgene as sg

BREAST = ["breast_vdx", "breast_expo", "breast_nki"]
LIKE = ["colon", "golub", "singh", "gordon", "khan_srbct", "cervical_mirna", "hapmap_rnaseq_sex"]
CELLS = ["pbmc_facs", "pbmc3k_hvg", "kang"]


def trained(adata, groupby="label", **options):
    few = {"n_repeats": 1, "n_folds": 5, "n_permutations": 0, "n_jobs": 1, "progress": False}
    return sg.tl.select(adata, groupby, copy=True, **few | options)


def calls(adata, model):
    return sg.tl.predict(adata, model)["predicted"].to_numpy()


def breast(name, folder):
    adata = load(name, folder)
    adata = adata[adata.obs["er"].notna()].copy()
    adata.obs["label"] = adata.obs["er"].astype(int).astype(str)
    return adata


def with_share(adata, share, rng):
    """As many samples as can have this share of ER-positive ones."""
    up, down = (np.flatnonzero(adata.obs["label"] == label) for label in "10")
    n = min(len(up) / max(share, 1e-9), len(down) / max(1 - share, 1e-9))
    drawn = [
        rng.permutation(up)[: round(n * share)],
        rng.permutation(down)[: round(n * (1 - share))],
    ]
    return adata[np.sort(np.concatenate(drawn))]


def z_scored_peer(train, test):
    """Tuned, balanced ridge regression on the shared symbols, each z-scored within its cohort."""
    tables = [
        a.to_df().T.groupby(a.var["symbol"].astype(str).to_numpy()).mean().T for a in (train, test)
    ]
    shared = tables[0].columns.intersection(tables[1].columns).drop("", errors="ignore")
    X, new = (((t - t.mean()) / t.std())[shared].fillna(0).to_numpy() for t in tables)
    peer = LogisticRegressionCV(Cs=np.geomspace(1e-3, 1, 7), class_weight="balanced", max_iter=500)
    return peer.fit(X, train.obs["er"].astype(int)).predict(new).astype(str)


def platforms(options):
    data = {name[7:]: breast(name, options.data) for name in available(BREAST, options.data)}
    models = {name: sg.get.model(trained(adata)) for name, adata in data.items()}
    rng, rows, lone = np.random.default_rng(options.seed), [], []
    for train, test in permutations(data, 2):
        row = {"trained on": train, "tested on": test}
        for title, share in {"whole": None, "15% positive": 0.15, "90% positive": 0.9}.items():
            draws = [data[test]]
            if share:
                draws = [with_share(data[test], share, rng) for _ in range(options.repeats)]
            truths = [new.obs["label"].to_numpy() for new in draws]
            ours = [calls(new, models[train]) for new in draws]
            row[title] = np.mean(list(map(balanced_error, truths, ours)))
            row[f"{title}: unassigned"] = np.mean(np.concatenate(ours) == "unassigned")
            if options.peer:
                peer = [z_scored_peer(data[train], new) for new in draws]
                row[f"{title}: z-scores"] = np.mean(list(map(balanced_error, truths, peer)))
        rows.append(row)
        for label in "10":
            own = (data[test].obs["label"] == label).to_numpy()
            table = sg.tl.predict(data[test][own], models[train])
            found, whole = table["predicted"], sg.tl.predict(data[test], models[train])[own]
            wrong_in_whole = whole["predicted"] == str(1 - int(label))
            wrong = (found != label) & (found != "unassigned")
            lone.append(
                {"trained on": train, "tested on": test, "ER": label}
                | {"right": np.mean(found == label), "unassigned": np.mean(found == "unassigned")}
                | {"wrong": wrong.mean(), "surest of those": table["probability"][wrong].max()}
                | {"wrong above 0.9": np.mean(wrong & (table["probability"] > 0.9))}
                | {"wrong in the whole cohort": wrong_in_whole.mean()}
                | {"there above 0.9": np.mean(wrong_in_whole & (whole["probability"] > 0.9))}
            )
    rows.append({"trained on": "mean", **pd.DataFrame(rows).iloc[:, 2:].mean()})
    show("ER status in another cohort: balanced error, with unassigned samples as errors", rows)
    show("A shifted cohort of one class", lone)


def together(options):
    names = available(BREAST, options.data)
    joined = sg.read([next(options.data.rglob(f"{name}.h5ad")) for name in names])
    result = trained(joined, "er", n_repeats=5)
    flagged = set(sg.get.samples(result).query("suspect")["sample"])
    held_out = sg.get.cohorts(result).set_index("cohort")
    rows = []
    for name in names:
        alone = sg.get.samples(trained(load(name, options.data), "er", n_repeats=5))
        own, ours = set(alone.query("suspect")["sample"]), flagged & set(alone["sample"])
        rows.append(
            {"cohort": name, "samples": len(alone), "suspects alone": len(own)}
            | {"together": len(ours), "in both": len(own & ours)}
            | {"balanced error, held out": held_out.loc[name, "balanced_error"]}
        )
    show("The three cohorts in one run, with no option", rows)


def outcome(adata, model):
    try:
        table = sg.tl.predict(adata, model)
    except sg.InputError:
        return {"refused": "yes"}
    wrong = table["predicted"] != adata.obs["label"].astype(str)
    return {
        "right": (~wrong).mean(),
        "unassigned": (table["predicted"] == "unassigned").mean(),
        "wrong above 0.9": (wrong & (table["probability"] > 0.9)).mean(),
    }


def changed(adata, X):
    return anndata.AnnData(X, obs=adata.obs, var=adata.var)


def logged_cells(adata, total):
    X = sparse.csr_array(adata.X)
    return changed(adata, sparse.csr_array(X * (total / X.sum(axis=1))[:, None]).log1p())


def damage(options):
    expo, rows = breast("breast_expo", options.data), []
    expo.obs["batch"] = np.where(np.arange(expo.n_obs) // 2 % 2, "A", "B")
    train, new = expo[::2].copy(), expo[1::2].copy()
    plain, adjusted = trained(train), trained(train, covariates="batch")
    gaps = np.abs(np.corrcoef(train.X.T, train.obs["er"])[-1, :-1])
    signal = gaps > np.quantile(gaps, 0.7)
    cases = [
        ("as it is", new.X, plain),
        ("z-scores, for a model with covariates", (new.X - new.X.mean(0)) / new.X.std(0), adjusted),
        ("every value 1 log2 higher", new.X + 1, plain),
        ("the signal genes NaN", np.where(signal, np.nan, new.X), plain),
        ("the signal genes zero", np.where(signal, 0, new.X), plain),
        ("all NaN", new.X * np.nan, plain),
    ]
    rows += [{"data": title, **outcome(changed(new, X), model)} for title, X, model in cases]
    cells = load("pbmc_facs", options.data)
    model = trained(logged_cells(cells[::2], 1e4))
    for total in (1e4, 1e3, 1e6):
        new = logged_cells(cells[1::2], total)
        rows.append({"data": f"cells scaled to {total:,.0f}", **outcome(new, model)})
        rows.append({"data": "the same, with 90% of the genes", **outcome(new[:, 1679:], model)})
    zeros = sparse.diags_array(1.0 * (np.arange(cells.n_vars) % 3 > 0))
    new = logged_cells(changed(cells[1::2], cells[1::2].X @ zeros), 1e4)
    rows.append({"data": "cells in which a third of the genes are zero", **outcome(new, model)})
    show("Damaged or rescaled data", rows)


def suspects(options):
    cells, rng, rows = load("pbmc_facs", options.data), np.random.default_rng(options.seed), []
    for count in (0, 15, 76, 153):
        moved = rng.choice(np.flatnonzero(cells.obs["label"] == "CD19+ B"), count, replace=False)
        wrong, relabelled = np.isin(np.arange(cells.n_obs), moved), cells.copy()
        relabelled.obs.loc[wrong, "label"] = "CD56+ NK"
        flags = sg.get.samples(trained(relabelled, n_folds=10))["suspect"]
        found = flags[wrong].mean() if count else ""
        rows.append({"relabelled": count, "flagged": found, "of the rest": flags[~wrong].mean()})
    show("B cells of pbmc_facs relabelled as NK", rows)


def prognosis(options):
    nki, vdx, rows = load("breast_nki", options.data), load("breast_vdx", options.data), []
    for adata in (nki, vdx):
        adata.obs["label"] = adata.obs["e.dmfs"].astype("Int64").astype("string")
    result = trained(nki, n_repeats=5, n_folds=10)
    sg.tl.panel(result, 10, n_jobs=1, progress=False)
    for align in ("auto", "yes"):
        found = sg.tl.validate(vdx, sg.get.model(result, panel=True), "label", align=align)
        overall = found.metrics.query("group == ''").set_index("metric")["value"]
        stated = found.predictions["probability_1"]
        rows.append({"align": align, **overall, "least": stated.min(), "most": stated.max()})
    show("Ten genes of nki for distant metastasis, on vdx; and the range of probabilities", rows)
    show(found.calibration_in_words, found.calibration.query("group == '1'"))


def alike(options):
    rows = []
    for name in available(BREAST + LIKE + CELLS, options.data):
        adata = breast(name, options.data) if name in BREAST else load(name, options.data)
        labels, found = adata.obs["label"].astype(str).to_numpy(), []
        folds = StratifiedKFold(3, shuffle=True, random_state=options.seed).split(labels, labels)
        for train, test in list(folds)[: 1 if name in CELLS else 3]:
            result, new = trained(adata[train], donor=None), adata[test]
            genes = sg.tl.panel(result, 20, n_jobs=1, progress=False)["gene"]
            model, panel = sg.get.model(result), sg.get.model(result, panel=True)
            whole, by_class = calls(new, model), np.empty(len(test), object)
            for label in np.unique(labels):
                by_class[labels[test] == label] = calls(new[labels[test] == label], model)
            singly = [calls(new[[row]], model)[0] for row in range(10)]
            on_all, alone = calls(new, panel), calls(new[:, new.var_names.isin(genes)], panel)
            found.append(
                {
                    "unassigned": np.mean(whole == "unassigned"),
                    "other call by class": np.mean(by_class != whole),
                    "other call singly": np.mean(singly != whole[:10]),
                    "panel: error": balanced_error(labels[test], on_all),
                    "on its genes alone": balanced_error(labels[test], alone),
                    "of which unassigned": np.mean(alone == "unassigned"),
                }
            )
        rows.append({"data": name, **pd.DataFrame(found).mean()})
    show("Held-out samples of the training's own study, and a panel of 20 genes", rows)


def intervals(options):
    rows = []
    for scenario in (1, 2):
        covered, new = [], sg.datasets.simulate(scenario, n_samples=4000, n_genes=200, rng=0)
        for seed in range(1, 1 + 10 * options.repeats):
            result = trained(sg.datasets.simulate(scenario, n_samples=60, n_genes=200, rng=seed))
            truth = sg.tl.validate(new, result, "label").metrics[:2].set_index("metric")["value"]
            crossed = sg.get.summary(result)["predictor"]["intervals"]
            some = new[60 * (seed % 66) :][:60]
            tested = sg.tl.validate(some, result, "label").metrics[:2].set_index("metric")
            covered.append(
                {f"select: {m}": crossed[m][0] <= v <= crossed[m][1] for m, v in truth.items()}
                | {f"validate: {m}": tested.low[m] <= v <= tested.high[m] for m, v in truth.items()}
            )
        rows.append({"scenario": scenario, **pd.DataFrame(covered).mean()})
    show("How often a 95% interval from 60 samples holds the model's figure on 4,000", rows)


if __name__ == "__main__":
    PARTS = {
        p.__name__: p for p in (platforms, together, damage, suspects, prognosis, alike, intervals)
    }
    OPTIONS = arguments(
        __doc__,
        PARTS,
        repeats=(10, "draws of a cohort with other class shares"),
        seed=(1, "of the draws and splits"),
        peer=(1, "0 leaves out the logistic regression"),
    )
    for part in OPTIONS.parts:
        PARTS[part](OPTIONS)
