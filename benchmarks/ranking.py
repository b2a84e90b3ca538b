"""Whether the top of the gene table repeats in other samples, beside limma's. Needs R's limma."""

import anndata
import numpy as np
import pandas as pd
from common import (
    HERE,
    arguments,
    available,
    balanced_error,
    load,
    logged,
    run_peer,
    show,
    standard_error,
)
from sklearn.model_selection import StratifiedGroupKFold

import srdgene as sg
from srdgene.values.layout import densified

TOP = 30
# The column of classes, the two that are compared, and the column of patients.
TUNED_ON: dict = dict.fromkeys(
    ["colon", "golub", "singh", "gordon", "cervical_mirna"], ("label", None, None)
)
TUNED_ON["crc_paired_fpkm"] = ("tissue", ["normal", "primary"], "patient")
UNTUNED = {
    "khan_srbct": ("label", ["EWS", "RMS"], None),
    "hapmap_rnaseq_sex": ("label", None, None),
    "vac18_paired": ("stim", ["NS", "LIPO5"], "patient"),
    **{f"breast_{name}": ("er", [0, 1], None) for name in ["vdx", "expo", "nki"]},
}
STUDIES = TUNED_ON | UNTUNED


def study(name, folder):
    """Logged values without gaps, classes 0 and 1, and patients or None."""
    column, classes, patient = STUDIES[name]
    adata = load(name, folder)
    adata = adata[adata.obs[column].isin(classes)].copy() if classes else adata
    X = densified(logged(adata))
    X = np.where(np.isnan(X), np.nanmean(X, axis=0), X)
    patients = pd.factorize(adata.obs[patient])[0] if patient else None
    return X[:, X.std(axis=0) > 1e-6], pd.factorize(adata.obs[column])[0], patients


def our_top(X, codes, patients):
    obs = pd.DataFrame({"label": codes} | ({} if patients is None else {"patient": patients}))
    adata = anndata.AnnData(X, obs=obs.rename(index=str))
    donor = None if patients is None else "patient"
    sg.tl.select(adata, "label", donor=donor, transform="none", n_jobs=1, quiet=True)
    genes = sg.get.genes(adata)
    return set(genes["gene"][:TOP].astype(int)), (genes["frequency"] >= 0.5).sum()


def limmas_tops(halves):
    arrays = {
        f"{name}_{k}": array
        for k, (X, codes, patients) in enumerate(halves)
        for name, array in {"X": X, "y": codes[:, None], "pairs": patients}.items()
        if array is not None
    }
    found = run_peer(
        ["Rscript", HERE / "peers" / "gene_tests.R", "trend"], min_count=np.zeros(1), **arrays
    )
    return [set(np.argsort(found[f"p_{k}"].ravel())[:TOP]) for k in range(len(halves))]


def shared(tops):
    return np.array([len(a & b) / TOP for a, b in zip(tops[::2], tops[1::2], strict=True)])


def error(model, halves):
    """Trained on each half, and tested on the other."""
    errors = []
    for k, (X, codes, patients) in enumerate(halves):
        other, truth, _ = halves[k ^ 1]
        errors.append(balanced_error(truth, model.fit(X, codes, groups=patients).predict(other)))
    return np.mean(errors)


def measure(name, options):
    X, codes, patients = study(name, options.data)
    groups = np.arange(len(codes)) if patients is None else patients
    halves = [
        (X[rows], codes[rows], None if patients is None else patients[rows])
        for seed in range(options.seed, options.seed + options.repeats)
        for _, rows in StratifiedGroupKFold(2, shuffle=True, random_state=seed).split(
            X, codes, groups
        )
    ]
    tops, n_frequent = zip(*(our_top(*half) for half in halves), strict=True)
    ours, peer = shared(tops), shared(limmas_tops(halves))
    return {
        "data": name,
        "srdgene": ours.mean(),
        "limma": peer.mean(),
        "SE of the difference": standard_error(ours - peer),
        "genes at a frequency of 0.5": int(np.median(n_frequent)),
        "error": error(sg.SRDClassifierCV(rule="1se"), halves),
        "error, the paper's tuning": error(
            sg.SRDClassifierCV(rule="1se", l2s=(1, 10, 100)), halves
        ),
    }


if __name__ == "__main__":
    PARTS = {"tuned": TUNED_ON, "untuned": UNTUNED}
    OPTIONS = arguments(
        __doc__, PARTS, repeats=(4, "ways to halve each study"), seed=(100, "of the first halving")
    )
    for part in OPTIONS.parts:
        rows = [measure(name, OPTIONS) for name in available(PARTS[part], OPTIONS.data)]
        means = pd.DataFrame(rows).filter(regex="srdgene|limma|error").mean()
        rows.append({"data": "mean", **means})
        ratio = means["srdgene"] / means["limma"]
        show(
            f"The share of the top {TOP} that two halves have in common: {ratio:.2f}x limma's", rows
        )
