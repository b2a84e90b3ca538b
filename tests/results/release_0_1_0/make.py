"""Wrote the files beside it. Run it only with srdgene 0.1.0 (commit dbac6ef) installed."""

import shutil
import tempfile
from pathlib import Path

import numpy as np

import srdgene as sg

HERE = Path(__file__).parent


def study(seed, kind):
    """Counts of three classes in two batches, or intensities of two classes."""
    adata = sg.datasets.simulate(n_samples=36, n_genes=40, n_relevant=6, rng=seed)
    rng = np.random.default_rng(seed)
    means = np.exp(np.linspace(0, 5, 40)[::-1] + 0.6 * adata.X) * rng.uniform(0.5, 2, (36, 1))
    adata.obs = adata.obs[["label"]]
    if kind == "counts":
        adata.obs["label"] = np.where(np.arange(36) % 3, adata.obs["label"], "T/NK")
        adata.obs["batch"] = np.repeat(["a", "b"], 18)
        means[::3, 6:10] *= 5
    adata.X = (rng.poisson(means) if kind == "counts" else 50 * means).astype(np.float32)
    return adata


for kind, covariates in {"counts": ["batch"], "intensities": []}.items():
    adata, new, folder = study(0, kind), study(1, kind), HERE / kind
    sg.tl.select(adata, covariates=covariates, n_repeats=2, n_folds=4, n_permutations=20)
    sg.tl.panel(adata, 3)
    folder.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as written:
        sg.report.write_folder(adata, written)
        for file in Path(written).iterdir():
            if file.suffix != ".html":
                shutil.copy(file, folder)
    adata.write_h5ad(folder / "result.h5ad")
    new.to_df().join(new.obs).to_csv(folder / "new.csv")
    for model in ("model", "panel_model"):
        predicted = sg.tl.predict(new, folder / f"{model}.json")
        predicted.to_csv(folder / f"{model}_predictions.csv", index=False)
