"""Simulate the manual's example files: python data/build_example.py

Two cohorts of RNA-seq counts, each with a sample sheet. The first 30 of 1,000 genes are 2.5 times
higher or lower in responders. Each cohort measures every gene a little differently, and the first
has two batches.
"""

from pathlib import Path

import numpy as np
import pandas as pd

FOLDER = Path(__file__).with_name("example")
N_GENES, N_PLANTED, FOLD = 1000, 30, 2.5

rng = np.random.default_rng(0)
genes = pd.Index([f"gene{number}" for number in range(1, N_GENES + 1)], name="gene")
levels = rng.lognormal(4, 1.2, N_GENES)
folds = np.r_[np.tile([FOLD, 1 / FOLD], N_PLANTED // 2), np.ones(N_GENES - N_PLANTED)]


def cohort(prefix: str, n: int, n_batches: int, bias: float) -> tuple[pd.DataFrame, pd.DataFrame]:
    responds, batches = rng.permutation(n) < n / 2, np.arange(n) * n_batches // n
    means = np.outer(levels, rng.uniform(0.6, 1.4, n))
    means *= rng.lognormal(0, bias, (N_GENES, n_batches))[:, batches]
    means[:, responds] *= folds[:, None]
    counts = rng.poisson(means * rng.gamma(3, 1 / 3, means.shape))
    sheet = pd.DataFrame(
        {"response": np.where(responds, "responder", "non-responder"), "batch": batches + 1},
        pd.Index([f"{prefix}{number:02}" for number in range(1, n + 1)], name="sample"),
    )
    return pd.DataFrame(counts, genes, sheet.index), sheet


FOLDER.mkdir(exist_ok=True)
counts, sheet = cohort("A", 60, n_batches=2, bias=0.1)
counts.to_csv(FOLDER / "counts.csv")
sheet.to_csv(FOLDER / "samples.csv")
counts, new_sheet = cohort("B", 40, n_batches=1, bias=0.5)
counts.to_csv(FOLDER / "new_counts.csv")
new_sheet[["response"]].to_csv(FOLDER / "new_samples.csv")
pd.concat([sheet, new_sheet])[["response"]].to_csv(FOLDER / "all_samples.csv")
