"""The predictors of survival and of numbers, beside glmnet and scikit-survival.

accuracy   concordance and R² over repeated folds
swapped    the squared error when a tenth of the training values are swapped
permuted   the reported concordance where there is nothing to find
clinical   the claimed gain of genes that add nothing
cohorts    a model of one study, on another from the files as they are
speed      a path, a tuned model and the gene test
growth     time and memory, up to 10,000 samples of 20,000 genes
"""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData
from common import arguments, load, run_select, show, standard_error
from outcome_studies import (
    SURVIVAL,
    is_survival,
    number_task,
    records,
    run_r,
    selected_for,
    survival_task,
    tasks,
    training_sets,
)
from sksurv.linear_model import CoxnetSurvivalAnalysis
from sksurv.metrics import concordance_index_censored
from threadpoolctl import threadpool_limits

import srdgene as sg

PEERS = ("lasso", "ridge")


def concordance(y, scores):
    return concordance_index_censored(y["event"], y["time"], scores)[0]


def held_out(y, predictions, train):
    """The mean of the folds' concordances, or R² over all."""
    if is_survival(y):
        return np.mean(
            [concordance(y[~t], p[~t]) for p, t in zip(predictions.T, train.T, strict=True)]
        )
    return 1 - np.mean((y[:, None] - predictions)[~train] ** 2) / y.var()


def our_predictions(X, outcomes, train):
    estimator = sg.SRDSurvivalCV() if is_survival(outcomes[0]) else sg.SRDRegressorCV()
    pairs = zip(outcomes, train.T, strict=True)
    return np.column_stack([estimator.fit(X[own], y[own]).predict(X) for y, own in pairs])


def _chosen(tasks, options):
    return [task for task in tasks if options.only in task.name]


def accuracy(options):
    rows = []
    for name, X, y, _ in _chosen(tasks(options.data), options):
        train = training_sets(len(y), options.repeats)
        found = {"srdgene": our_predictions(X, [y] * train.shape[1], train)}
        found |= run_r("predict", X, [y], train=train)
        figures = {method: held_out(y, found[method], train) for method in ("srdgene", *PEERS)}
        rows.append({"study": name, "survival": is_survival(y), **figures})
    for title, table in pd.DataFrame(rows).groupby("survival"):
        table = table.drop(columns="survival").set_index("study")
        table.loc["mean"] = table.mean()
        show("Concordance" if title else "R²", table.reset_index().to_dict("records"))


def _with_swaps(y, train, rng):
    rows, swapped = rng.choice(np.flatnonzero(train), round(0.1 * train.sum()), False), y.copy()
    swapped[rows] = y[np.roll(rows, 1)]
    return swapped


def swapped(options):
    rows = []
    logged = number_task("liver_toxicity", "alt", options.data)
    logged = logged._replace(name="liver_toxicity, log of alt", y=np.log(logged.y))
    numbers = [task for task in tasks(options.data) if not is_survival(task.y)]
    for name, X, y, _ in _chosen([*numbers, logged], options):
        train, rng = training_sets(len(y), options.repeats), np.random.default_rng(0)
        outcomes = [_with_swaps(y, own, rng) for own in train.T]
        found = {"srdgene": our_predictions(X, outcomes, train)}
        found |= run_r("predict", X, outcomes, train=train)
        errors = {method: 1 - held_out(y, found[method], train) for method in ("srdgene", *PEERS)}
        ratios = {f"of {peer}'s": errors["srdgene"] / errors[peer] for peer in PEERS}
        rows.append({"study": name, **errors, **ratios})
    show("Squared error on right values, as a share of their variance", rows)


def permuted(options):
    rows = []
    for study, n_repeats in [("breast_nki", 5), ("breast_vijver", 1)]:
        (_, X, y, _), found = survival_task(study, options.data), []
        for run in range(options.runs):
            shuffled = np.random.default_rng(run).permutation(y)
            adata = selected_for(AnnData(X[:, :500]), shuffled, n_repeats=n_repeats)
            summary = sg.get.summary(adata)
            found.append([summary["concordance"], *summary["intervals"]["concordance"]])
        value, low, high = np.transpose(found)
        rows.append({
            "study": study,
            "repeats": n_repeats,
            "concordance": f"{value.mean():.3f} ± {standard_error(value):.3f}",
            "covers 0.5": np.mean((low <= 0.5) & (high >= 0.5)),
        })  # fmt: skip
    show(f"Permuted outcomes, {options.runs} runs on 500 genes", rows)


def clinical(options):
    """The genes are another patient's, and a third of them follow the clinical variables."""
    _, X, y, obs = survival_task("breast_nki", options.data)
    cases = {
        "survival": ({"time": "t.dmfs", "event": "e.dmfs"}, ["age", "grade", "size"]),
        "number": ({"outcome": "size"}, ["age", "grade", "node"]),
        "classes": ({"groupby": "er"}, ["age", "grade"]),
    }
    rows = []
    for kind, (outcome, names) in cases.items():
        terms, found = (obs[names] - obs[names].mean()) / obs[names].std(), []
        for run in range(options.runs):
            rng = np.random.default_rng(run)
            genes = X[rng.permutation(len(y))][:, rng.permutation(X.shape[1])[:300]]
            genes[:, :100] += terms @ rng.standard_normal((len(names), 100)) * genes.std() / 2
            adata = AnnData(genes, obs=obs.copy())
            sg.tl.select(adata, clinical=names, n_repeats=5, n_jobs=1, donor=None, **outcome)
            result = sg.get.summary(adata)["clinical"]
            parts = (result[part]["value"] for part in ("clinical", "genes", "both"))
            found.append([*parts, result["genes_add"]])
        titles = ["clinical alone", "genes alone", "both", "gain claimed"]
        rows.append({"outcome": kind, **dict(zip(titles, np.mean(found, axis=0), strict=True))})
    show(f"Genes that add nothing, {options.runs} runs", rows)


def _z_scores_by_symbol(task, folder):
    var = load(task.name, folder).var
    genes = pd.DataFrame(task.X, columns=var.get("symbol", var.index.to_series()).astype(str))
    genes = genes.iloc[:, np.argsort(-task.X.var(axis=0))]
    genes = genes.loc[:, ~genes.columns.duplicated() & ~genes.columns.isin(["", "nan"])]
    return (genes - genes.mean()) / genes.std()


def cohorts(options):
    columns = SURVIVAL | {"ovarian_konstantinopoulos": SURVIVAL["ovarian_karlan"]}
    pairs = [("breast_nki", "breast_vdx"), ("ovarian_karlan", "ovarian_konstantinopoulos")]
    rows = []
    for names in [*pairs, pairs[0][::-1]]:
        old, new = (load(name, options.data) for name in names)
        outcome = dict(zip(("time", "event"), columns[names[0]], strict=True))
        sg.tl.select(old, n_repeats=1, **outcome)
        ours = sg.tl.validate(new, old, **outcome).metrics.iloc[0]
        first, second = (survival_task(name, options.data, columns[name]) for name in names)
        z = pd.concat([_z_scores_by_symbol(t, options.data) for t in (first, second)], join="inner")
        train = np.tile(np.arange(len(z))[:, None] < len(first.y), 5)
        theirs = run_r("predict", z.to_numpy(), [np.concatenate([first.y, second.y])], train=train)
        scores = {peer: theirs[peer][len(first.y) :].T for peer in PEERS}
        rows.append({
            "model of": names[0],
            "scores": names[1],
            "srdgene": f"{ours.value:.3f} ({ours.low:.2f} to {ours.high:.2f})",
            **{peer: np.mean([concordance(second.y, s) for s in scores[peer]]) for peer in PEERS},
        })  # fmt: skip
    show("Concordance in another study; glmnet's is the mean of five tunings", rows)


def seconds(run):
    run()
    times = []
    while sum(times) < 1 or len(times) < 2:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return min(times)


def _speeds(name, X, y):
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    estimator = (sg.SRDSurvivalCV if is_survival(y) else sg.SRDRegressorCV)(rule="1se")
    ours = {"tuned": seconds(lambda: estimator.fit(X, y))}
    row, l1s = {"study": name, "shape": "{} x {:,}".format(*X.shape)}, None
    if is_survival(y):
        coxnet = CoxnetSurvivalAnalysis(l1_ratio=1.0, n_alphas=50, alpha_min_ratio=0.2)
        of_coxnet, l1s = seconds(lambda: coxnet.fit(X, y)), coxnet.alphas_
        ours["path"] = seconds(lambda: sg.cox_path(X, y, l1s, 0.0, tol=1e-4))
        ours["test"] = seconds(lambda: selected_for(AnnData(X), y, model=False))
    theirs = run_r("speed", X, [y], lambdas=l1s)
    for part, title in {"path": "path", "tuned": "tuned model", "test": "gene test"}.items():
        if part in ours:
            row[title] = f"{1000 * ours[part]:.0f} ms, {theirs[part].min() / ours[part]:.1f}x"
    return row | ({"path, Coxnet": f"{of_coxnet / ours['path']:.1f}x"} if is_survival(y) else {})


def speed(options):
    chosen = [task for task in tasks(options.data) if "vdx" not in task.name]
    with threadpool_limits(1):
        rows = [_speeds(*task[:3]) for task in chosen[:5] + chosen[7::2]]
    show("Our time, and how many times longer glmnet, cv.glmnet and a loop of coxph take", rows)


def growth(_):
    rows, rng = [], np.random.default_rng(0)
    for n_samples, n_genes in [(1000, 2000), (1000, 20_000), (10_000, 2000), (10_000, 20_000)]:
        X = rng.standard_normal((n_samples, n_genes), np.float32) + 8
        times, ends = (
            rng.exponential(np.exp(8 - X[:, :5].mean(1)) ** 2),
            rng.exponential(1, n_samples),
        )
        y = records(np.minimum(times, ends), times < ends)
        obs = pd.DataFrame(y, np.arange(n_samples).astype(str))
        row = {"samples": f"{n_samples:,}", "genes": f"{n_genes:,}"}
        with tempfile.TemporaryDirectory() as name:
            AnnData(X, obs=obs).write_h5ad(path := Path(name, "data.h5ad"))
            del X
            for title, more in {"gene test": ["--no-model"], "whole run": []}.items():
                given = path, "--time", "time", "--event", "event", "--out", Path(name, "out")
                row[title] = "{:.1f} s, {:.2f} GiB".format(*run_select(*given, *more))
        rows.append(row)
    show("srdgene select on survival", rows)


if __name__ == "__main__":
    parts = ["accuracy", "swapped", "permuted", "clinical", "cohorts", "speed", "growth"]
    chosen = arguments(
        __doc__,
        parts,
        repeats=(3, "of five folds"),
        runs=(100, "for each rate"),
        only=("", "part of a study's name, for accuracy and swapped"),
    )
    for part in chosen.parts:
        globals()[part](chosen)
