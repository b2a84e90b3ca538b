"""Cell types that a model has not seen: on its own platform, and on another."""

import anndata
import numpy as np
import pandas as pd
import scanpy as sc
from cohorts import calls, trained
from common import arguments, available, load, logged, show
from scipy import sparse
from scipy.spatial.distance import cdist

import srdgene as sg

# The column of types in each study.
STUDIES = {
    "kang": "label",
    "pbmc_facs": "label",
    "pbmc3k_hvg": "label",
    "tal1_embryo": "cell_type",
    "cell_lines_celseq": "cell_line",
    "cell_lines_dropseq": "cell_line",
    "glioblastoma": "patient_id",
}
KNOWN_CELLS = 0.03


def labelled(adata, column):
    obs = pd.DataFrame({"label": adata.obs[column].astype(str)})
    return anndata.AnnData(adata.X, obs=obs, var=adata.var)


def studies(folder):
    for name in available(STUDIES, folder):
        yield name, labelled(load(name, folder), STUDIES[name])
    yield "pbmc68k_reduced", labelled(sc.datasets.pbmc68k_reduced().raw.to_adata(), "bulk_labels")


def peer_novelties(X, labels, train, choosing):
    """How far each cell's best correlation with a centroid falls short of that of its depth.

    The genes are the most variable among the cells of the mask `choosing`.
    """
    variances = X[choosing].power(2).mean(axis=0) - X[choosing].mean(axis=0) ** 2
    X, novelties = X[:, np.sort(np.argsort(-variances)[:2000])].toarray(), {}
    depth = np.log1p((X > 0).sum(axis=1))
    centred = X - X[train].mean(axis=0)
    forms = {"logs": X, "centred": centred, "z-scores": centred / (X[train].std(axis=0) + 1e-6)}
    for form, values in forms.items():
        centroids = pd.DataFrame(values[train]).groupby(labels[train]).mean()
        best = 1 - cdist(values, centroids, "correlation").min(axis=1)
        novelties[form] = np.polyval(np.polyfit(depth[train], best[train], 1), depth) - best
    return novelties


def left_out(options):
    rows = []
    for name, cells in studies(options.data):
        labels, X = cells.obs["label"].to_numpy(), sparse.csr_array(logged(cells))
        held_out = np.random.default_rng(options.seed).random(cells.n_obs) < 0.35
        for kind in np.unique(labels):
            new = labels == kind
            known, train = held_out & ~new, ~held_out & ~new
            unassigned = np.zeros(cells.n_obs, bool)
            model = trained(cells[train], donor=None)
            unassigned[~train] = calls(cells[~train], model) == "unassigned"
            lost = unassigned[known].mean()
            row = {"study": name, "left out": kind, "known": lost, "new": unassigned[new].mean()}
            # Chosen among all cells, the genes include the markers of the type that is left out.
            for genes, choosing in {"all": np.ones_like(train), "reference": train}.items():
                for form, novelty in peer_novelties(X, labels, train, choosing).items():
                    cut = np.quantile(novelty[known], 1 - max(lost, KNOWN_CELLS))
                    row[f"peer on {form}, genes of {genes}"] = np.mean(novelty[new] > cut)
            rows.append(row)
    show("The share unassigned; the peers may lose 3% of known cells, or as many as we do", rows)
    by_study = pd.DataFrame(rows).drop(columns="left out").groupby("study", sort=False)
    ranges = by_study["new"].agg(least="min", most="max", types="size")
    show("The same, by study", by_study.mean().join(ranges).reset_index())


def with_new_share(cells, is_known, share, rng):
    """As many cells as can have this share of new ones."""
    known, new = np.flatnonzero(is_known), np.flatnonzero(~is_known)
    n = min(len(known) / (1 - share), len(new) / share if share else np.inf)
    drawn = (
        rng.permutation(known)[: round(n * (1 - share))],
        rng.permutation(new)[: round(n * share)],
    )
    return cells[np.sort(np.concatenate(drawn))]


def cell_lines(options):
    data = {
        n: labelled(load(f"cell_lines_{n}", options.data), "cell_line")
        for n in ("dropseq", "celseq")
    }
    # Drop-seq has no line of its own, so each of its three is taken out of the reference in turn.
    runs = [("dropseq", "celseq", "")]
    runs += [("celseq", "dropseq", line) for line in ["", *np.unique(data["dropseq"].obs["label"])]]
    rng, rows = np.random.default_rng(options.seed), []
    for reference, query, without in runs:
        model = sg.get.model(trained(data[reference][data[reference].obs["label"] != without]))
        is_known = data[query].obs["label"].isin(model["classes"]).to_numpy()
        for share in [0] if is_known.all() else [0, 0.15, 0.3, 0.45, 0.6]:
            draws = []
            for _ in range(options.repeats if share else 1):
                cells = with_new_share(data[query], is_known, share, rng)
                truth, found = cells.obs["label"].to_numpy(), calls(cells, model)
                known = np.isin(truth, model["classes"])
                caught = np.mean(found[~known] == "unassigned") if share else np.nan
                draws.append((np.mean(found[known] == truth[known]), caught))
            right, caught = np.mean(draws, axis=0)
            rows.append(
                {"reference": reference, "without": without, "query": query, "new": share}
                | {"known: right": right, "new: unassigned": caught}
            )
    show("Cell lines of another protocol", rows)


def stimulated(options):
    """Interferon shifts each type in its own way, which no alignment can take off."""
    cells = load("kang", options.data)
    is_control, cells = (cells.obs["condition"] == "ctrl").to_numpy(), labelled(cells, "label")
    found = calls(cells[~is_control], trained(cells[is_control], donor=None))
    truth = cells.obs["label"].to_numpy()[~is_control]
    table = pd.DataFrame({"right": found == truth, "unassigned": found == "unassigned"})
    rows = table.groupby(truth).mean().rename_axis("type").reset_index().to_dict("records")
    show(
        "Stimulated cells of kang, named from its controls",
        [*rows, {"type": "all", **table.mean()}],
    )


if __name__ == "__main__":
    PARTS = {part.__name__: part for part in (cell_lines, left_out, stimulated)}
    OPTIONS = arguments(
        __doc__, PARTS, repeats=(20, "draws of a query"), seed=(1, "of the draws and splits")
    )
    for part in OPTIONS.parts:
        PARTS[part](OPTIONS)
