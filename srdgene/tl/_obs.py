"""`tl.add_to_obs`: what a run says of each sample, where scanpy's plots look for it."""

import numpy as np
import pandas as pd
from anndata import AnnData

from srdgene import get
from srdgene.errors import InputError
from srdgene.schema import require_model

_COLUMNS = (
    "predicted",
    "nearest",
    "probability",
    "score",
    "risk_group",
    "margin",
    "suspect_score",
    "suspect",
    "looks_like",
)


def add_to_obs(
    adata: AnnData, predictions: pd.DataFrame | None = None, *, key: str = "srdgene"
) -> None:
    """Copy each sample's prediction, and how suspect its label is, to `adata.obs`.

    Parameters
    ----------
    adata
        The data that `select` ran on, or some of their samples, in any order.
    predictions
        The table of `predict`, to copy instead of the stored result.
    key
        Where in `uns` the result is, and how the new columns start.

    Returns
    -------
    None. `obs` gets `srdgene_predicted`, `srdgene_margin`, `srdgene_suspect_score`,
    `srdgene_suspect` and `srdgene_looks_like`;
    from `predictions`, `srdgene_predicted`, `srdgene_nearest`, `srdgene_score` and
    `srdgene_probability`. Samples that were left out have missing values, and are no suspects.

    Examples
    --------
    >>> adata = sg.datasets.simulate(flip=0.1)
    >>> sg.tl.select(adata, "label", n_repeats=2, quiet=True)
    >>> sg.tl.add_to_obs(adata)
    >>> suspects = adata[adata.obs["srdgene_suspect"]]
    """
    table = get.samples(adata, key=key, extra=True) if predictions is None else predictions
    if not set(_COLUMNS).intersection(table.columns):
        require_model(get.result(adata, key=key), "add_to_obs")
    ids, rows = pd.Index(table["sample"]), np.full(adata.n_obs, -1)
    positions = np.asarray(table.get("position", range(len(table))))
    if positions.max() < adata.n_obs and adata.obs_names[positions].tolist() == ids.tolist():
        rows[positions] = np.arange(len(table))
    elif ids.is_unique:
        rows = ids.get_indexer(adata.obs_names)
    if (rows < 0).all():
        raise InputError("The samples of the result are not in the data under names of their own.")
    for name in (name for name in _COLUMNS if name in table):
        values = table[name].to_numpy()
        if values.dtype == bool:
            column = values[rows] & (rows >= 0)
        elif values.dtype.kind == "f":
            column = np.where(rows >= 0, values[rows], np.nan)
        else:
            column = pd.Categorical(values).take(rows, allow_fill=True)
        adata.obs[f"{key}_{name}"] = column
