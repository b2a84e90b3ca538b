"""Which values of an AnnData a call works on."""

from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy import ndarray

from srdgene.errors import InputError
from srdgene.messages import option
from srdgene.values.source import Source


def matrix_of(adata: AnnData, layer: str | None, *, use_raw: bool) -> Source:
    if not isinstance(adata, AnnData):
        raise InputError(f"Expected an AnnData, not {type(adata).__name__}; see srdgene.read.")
    if use_raw and (layer is not None or adata.raw is None):
        raise InputError(
            f"{option('use_raw', True)} needs data with a .raw, and no {option('layer')}."
        )
    layers = ", ".join(repr(name) for name in adata.layers if name is not None) or "none"
    if layer is not None and layer not in adata.layers:
        raise InputError(f"There is no layer '{layer}'. Layers: {layers}.")
    holder: Any = adata.raw if use_raw else adata
    X = holder.X if layer is None else adata.layers[layer]
    if X is None or 0 in X.shape:
        raise InputError(f"The data have no values in X. Layers: {layers}.")
    return Source(X, adata.obs_names, holder.var)


def gene_mask(var: pd.DataFrame, mask_var: Any) -> ndarray | None:
    if mask_var is None:
        return None
    if isinstance(mask_var, str):
        if mask_var not in var:
            raise InputError(f"There is no gene column '{mask_var}' for mask_var.")
        mask_var = var[mask_var]
    mask = np.array(list(mask_var))
    if mask.dtype != bool or mask.shape != (len(var),) or not mask.any():
        raise InputError(f"mask_var needs True or False for each of {len(var):,} genes, some True.")
    return mask
