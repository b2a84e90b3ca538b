"""The gene test of survival and of numbers, beside R's coxph and limma.

agreement  hazard ratios and slopes on the public studies
rates      false discoveries and power, on real genes with drawn outcomes
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from anndata import AnnData
from common import arguments, load, show, standard_error
from outcome_studies import is_survival, records, run_r, selected_for, tasks
from scipy.stats import false_discovery_control

import srdgene as sg
from srdgene.values.layout import densified, filled_with_means

N_GENES, N_PLANTED = 1000, 50


class Row(NamedTuple):
    study: str
    design: str
    n_samples: int
    n_events: int


ROWS = [
    Row("breast_vijver", "plain", 150, 20),
    Row("ovarian_karlan", "plain", 100, 60),
    Row("cervical_mirna", "counts", 58, 33),
    Row("hapmap_rnaseq_sex", "counts", 120, 20),
    Row("lymphoma_rosenwald", "covariate", 120, 50),
    Row("ovarian_karlan", "cohorts", 120, 50),
    Row("breast_vijver", "donors", 60, 30),
]


def gene_columns(X, y, obs=None, **options):
    adata = selected_for(AnnData(X, obs=obs), y, model=False, **options)
    return sg.get.genes(adata, extra=True).set_index("position").reindex(range(X.shape[1]))


def agreement(options):
    rows = []
    for name, X, y, obs in tasks(options.data):
        for covariate in [None, *(["age"] if "age" in obs and is_survival(y) else [])]:
            kept = obs["age"].notna().to_numpy() if covariate else np.ones(len(y), bool)
            own, age = X[kept, :3000], obs[["age"]][kept] if covariate else None
            ours = gene_columns(own, y[kept], age, clinical=[covariate] if covariate else ())
            ours = np.log(ours["hazard_ratio"]) if is_survival(y) else ours["log2_fold_change"]
            theirs = pd.Series(run_r("test", own, [y[kept]], covariates=age)["effect"].ravel())
            rows.append({
                "study": name,
                "adjusted for": covariate,
                "tied events": f"{pd.Series(y['time'][y['event']]).duplicated(False).mean():.0%}"
                if is_survival(y)
                else "",
                "correlation": f"{ours.corr(theirs):.5f}",
                "slope": (ours * theirs).sum() / (theirs[ours.notna()] ** 2).sum(),
            })  # fmt: skip
    show("Log hazard ratios against coxph's, and slopes against limma's", rows)


def drawn_outcome(kind, risk, n_events, rng):
    if kind == "number":
        return risk + rng.standard_normal(len(risk))
    if kind == "skewed":
        return np.exp(risk + rng.standard_normal(len(risk)))
    times, ends = rng.exponential(np.exp(-risk)), rng.uniform(size=len(risk))
    ends *= np.sort(times / ends)[n_events - 1] * (1 + 1e-9)
    return records(np.minimum(times, ends), times <= ends)


def drawn_study(row, source, effect, rng):
    """Real genes, of which the first follow a hidden risk. Also what else moves the outcome."""
    X = source[rng.choice(len(source), row.n_samples, replace=False)]
    X = X[:, rng.permutation(X.shape[1])[:N_GENES]]
    risk, other = rng.standard_normal(len(X)), np.zeros(len(X))
    signs = effect * rng.choice([-1, 1], N_PLANTED)
    if row.design == "counts":
        spreads = np.log1p(X[:, :N_PLANTED]).std(axis=0)
        shares = np.exp(0.5 * np.outer(risk, signs * spreads))
        X[:, :N_PLANTED] = rng.poisson(X[:, :N_PLANTED] * shares)
        return X, risk, other
    X[:, :N_PLANTED] += np.outer(risk, signs * X[:, :N_PLANTED].std(axis=0))
    if row.design == "covariate":
        other = rng.standard_normal(len(X))
        X += np.outer(other, X.std(axis=0) * rng.standard_normal(X.shape[1]) / 2)
    if row.design == "cohorts":
        other = (np.arange(len(X)) % 2).astype(float)
        X[other == 1] = 2 * X[other == 1] + 8 + rng.standard_normal(X.shape[1])
    return X, risk, other


def our_q_values(row, X, y, other, rng):
    obs, options = pd.DataFrame(index=np.arange(len(X)).astype(str)), {}
    if row.design == "covariate":
        obs["age"], options = other, {"covariates": ["age"]}
    if row.design == "cohorts":
        obs["study"] = other
    if row.design == "donors":  # three samples each, whose noise averages out; found unasked
        noise = rng.standard_normal((len(X), 3, X.shape[1])) * X.std(axis=0) / 2
        X = (X[:, None] + noise - noise.mean(axis=1, keepdims=True)).reshape(-1, X.shape[1])
        y, donors = np.repeat(y, 3), np.arange(len(X)) // 3
        obs = pd.DataFrame({"x": donors}, np.arange(len(X)).astype(str))
    return gene_columns(X, y, obs, **options)["q_value"].fillna(1).to_numpy()


def rates(options):
    for kind in options.kinds.split(","):
        table = []
        for row in ROWS[1:3] if kind == "skewed" else ROWS:
            rng = np.random.default_rng(0)
            source = filled_with_means(densified(load(row.study, options.data).X))
            source = source[:, (source != 0).mean(axis=0) > 0.25]
            table.append(_summed_up(kind, row, _selected(kind, row, source, options.runs, rng)))
        show(f"{kind.capitalize()}: {options.runs} runs of each", table)


def _selected(kind, row, source, n_runs, rng):
    """Methods x runs x (permuted, planted) x genes."""
    effect = 0.8 if kind == "survival" else 0.5
    effect *= 2 if row.design in ("counts", "donors") else 1  # these studies are small
    studies = [drawn_study(row, source, effect, rng) for _ in range(n_runs)]
    outcomes = [
        [drawn_outcome(kind, own, row.n_events, rng) for own in (other, other + risk)]
        for _, risk, other in studies
    ]
    ours = [
        [our_q_values(row, X, y, other, rng) for y in both]
        for (X, _, other), both in zip(studies, outcomes, strict=True)
    ]
    X, _, other = map(np.concatenate, zip(*studies, strict=True))
    given = {"counts": "counts", "covariate": "covariates", "cohorts": "strata"}.get(row.design)
    arrays = {"study": np.arange(len(X)) // row.n_samples} | ({given: other} if given else {})
    p_values = run_r("test", X, [*map(np.concatenate, zip(*outcomes, strict=True))], **arrays)["p"]
    theirs = false_discovery_control(np.nan_to_num(p_values.T, nan=1.0), axis=1)
    return np.array([ours, theirs.reshape(n_runs, 2, -1)]) <= 0.1


def _summed_up(kind, row, selected):
    peer, planted = "coxph" if kind == "survival" else "limma", selected[:, :, 1]
    false = planted[..., N_PLANTED:].sum(-1) / np.maximum(planted.sum(-1), 1)
    line = {"genes of": row.study, "design": row.design, "samples": row.n_samples}
    line |= {"events": row.n_events} if kind == "survival" else {}
    for method, name in enumerate(["srdgene", peer]):
        line[f"permuted, {name}"] = selected[method, :, 0].any(-1).mean()
    for method, name in enumerate(["srdgene", peer]):
        line[f"planted, {name}"] = (
            f"{false[method].mean():.3f} ± {standard_error(false[method]):.3f}"
        )
    power = planted[..., :N_PLANTED].mean(axis=(1, 2))
    return line | {"power": power[0], f"of {peer}'s": power[0] / power[1]}


if __name__ == "__main__":
    chosen = arguments(
        __doc__,
        ["agreement", "rates"],
        runs=(200, "for each row"),
        kinds=("survival,number,skewed", "of outcome, for the rates"),
    )
    for part in chosen.parts:
        globals()[part](chosen)
