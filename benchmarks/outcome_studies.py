"""The public studies that have a survival time or a number, and R's peers for them."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from common import HERE, load, run_peer
from sklearn.model_selection import KFold

import srdgene as sg
from srdgene.values.layout import densified, filled_with_means

# The defaults were chosen on the first two studies of each list.
SURVIVAL = {
    "breast_nki": ("t.dmfs", "e.dmfs"),
    "lymphoma_rosenwald": ("years", "died"),
    "breast_vdx": ("t.dmfs", "e.dmfs"),
    "breast_vijver": ("years", "died"),
    "ovarian_karlan": ("days_to_death", "vital_status"),
}
NUMBERS = [
    ("riboflavin", "log_rate"),
    ("breast_nki", "grade"),
    ("liver_toxicity", "albumin"),
    ("liver_toxicity", "urea"),
    ("liver_toxicity", "dose"),
    ("breast_expo", "grade"),
    ("breast_expo", "age"),
    ("ovarian_karlan", "age"),
]


class Task(NamedTuple):
    name: str
    X: np.ndarray
    y: np.ndarray  # a number, or scikit-survival's records
    obs: pd.DataFrame


def records(times, events):
    return np.rec.fromarrays(
        [np.asarray(events, bool), np.asarray(times, float)], names="event,time"
    )


def is_survival(y):
    return y.dtype.names is not None


def survival_task(name, folder, columns=None):
    adata, (time, event) = load(name, folder), columns or SURVIVAL[name]
    adata = adata[adata.obs[time].notna()].copy()
    y = records(adata.obs[time], adata.obs[event].isin([1, "deceased"]))
    return Task(name, filled_with_means(densified(adata.X)), y, adata.obs)


def number_task(name, column, folder):
    adata = load(name, folder)
    adata = adata[adata.obs[column].notna()].copy()
    y = adata.obs[column].to_numpy(float)
    return Task(f"{name}, {column}", filled_with_means(densified(adata.X)), y, adata.obs)


def tasks(folder):
    yield from (survival_task(name, folder) for name in SURVIVAL)
    yield from (number_task(name, column, folder) for name, column in NUMBERS)


def training_sets(n_samples, n_repeats):
    """Samples x masks, of five folds in each repeat."""
    folds = (KFold(5, shuffle=True, random_state=seed) for seed in range(n_repeats))
    rows = np.arange(n_samples)
    return np.column_stack([np.isin(rows, train) for own in folds for train, _ in own.split(rows)])


def run_r(job, X, outcomes, **arrays):
    """`outcomes` is a list of numbers or of records."""
    if is_survival(outcomes[0]):
        arrays["survival"] = [1]
        outcomes = [y[field] for y in outcomes for field in ("time", "event")]
    arrays = {name: array for name, array in arrays.items() if array is not None}
    script = HERE / "peers" / "outcomes.R"
    return run_peer(["Rscript", script, job], X=X, y=np.column_stack(outcomes), **arrays)


def selected_for(adata, y, **options):
    """`adata` after a run on the outcome `y`."""
    if is_survival(y):
        adata.obs["time"], adata.obs["event"] = y["time"], y["event"]
        options |= {"time": "time", "event": "event"}
    else:
        adata.obs["y"], options["outcome"] = y, "y"
    sg.tl.select(adata, n_jobs=1, **options)
    return adata
