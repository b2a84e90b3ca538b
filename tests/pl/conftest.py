from functools import cache

import matplotlib
import numpy as np
import pytest

import srdgene as sg

matplotlib.use("agg")
LONG = "CD4-positive, alpha-beta memory T cell of the lamina propria, "


@pytest.fixture(scope="package")
def study(marked_counts, patients):
    """Results by name. They are shared, so a test that changes one must copy it."""

    @cache
    def fit(name):
        options = {"n_repeats": 2, "n_folds": 3, "n_permutations": 20}
        if name == "two":
            adata = marked_counts(["tumour", "normal"])
            adata.obs.loc["s0", "label"] = "normal"
            adata.var["symbol"] = ["ALPHA", "TWIN", "TWIN", *[""] * 57]
            options |= {"transform": "counts"}
        elif name == "ten":
            adata = marked_counts([f"cluster {k}" for k in range(10)], n_each=10)
        elif name == "within":
            adata = marked_counts(["treated", "control"], n_each=30)
            adata.obs["type"] = np.repeat([f"{LONG}{k}" for k in range(3)], 20)
            options |= {"groupby": "label", "within": "type", "donor": None}
        elif name == "forty":
            adata = marked_counts([f"type {k}" for k in range(40)], n_each=6, n_genes=125)
            options |= {"n_repeats": 1, "n_folds": 2, "n_permutations": 0}
        elif name == "no signal":
            adata = marked_counts(["a", "b"], fold=1)
        elif name == "reference":
            adata = marked_counts(["a", "b", "c", "d"])
            options |= {"reference": "c", "groups": ["a", "b"], "fdr": 0.001}
        elif name == "some groups":
            adata = marked_counts(["a", "b", "c", "d"], n_each=60)
            adata = adata[(adata.obs["label"] == "a") | (np.arange(240) < 24)].copy()
            options |= {"groups": ["b", "c"], "n_permutations": 0}
        elif name == "long names":
            adata = marked_counts([f"{LONG}$x^$", f"<b>β</b> {LONG}T/NK", f"W{LONG.upper()}"])
            adata.obs.iloc[:6, 0] = np.roll(adata.obs.iloc[:6, 0], 1)
            adata.obs_names = "TCGA-AB-1234-01A-11R-A00Z-07_sequenced_again_" + adata.obs_names
            adata.var_names = "ENST00000456328.2|ENSG00000223972.5|$^$\n" + adata.var_names
        elif name == "survival":
            adata, options = patients(), options | {"time": "time", "event": "event"}
        elif name == "number":
            adata, options = patients(), options | {"outcome": "level"}
        sg.tl.select(adata, **options)
        if name in ("two", "ten", "no signal", "long names", "survival", "number"):
            sg.tl.panel(adata, 4, n_repeats=1 + (name == "two"))
        return adata

    return fit
