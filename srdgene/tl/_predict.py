"""`tl.predict`: classify new samples with a saved model."""

import json
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from anndata import AnnData

from srdgene import get
from srdgene.errors import InputError
from srdgene.messages import logger
from srdgene.prediction.model import Model
from srdgene.study.columns import is_numeric, require_column
from srdgene.study.covariates import encode_all
from srdgene.values.choice import matrix_of
from srdgene.values.prepare import sample_rows

_FAR = 3.0  # like data give about 0.7
Stored: TypeAlias = AnnData | Mapping[str, Any] | str | PathLike[str]


def load_model(model: Stored | Model) -> Model:
    if isinstance(model, Model):
        return model
    if isinstance(model, AnnData):
        return Model.from_json(get.model(model))
    if not isinstance(model, str | PathLike):
        return Model.from_json(model)
    path = Path(model).expanduser()
    path = path / "model.json" if path.is_dir() else path
    try:
        return Model.from_json(json.loads(path.read_bytes()))
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{path} cannot be read as a model: {error}") from None


def predict(
    adata: AnnData, model: Stored | Model, *, layer: str | None = None, use_raw: bool | None = None
) -> pd.DataFrame:
    """Classify new samples.

    Genes are matched by id, in any order, and the model's transform is applied. A gene that the
    data lack counts as its training mean and is named in a warning; too many is an error.

    Parameters
    ----------
    adata
        Samples x genes, with values in the form that training had. It is not changed.
    model
        A model.json or its folder, what `get.model` returns, or an AnnData with a result.
    layer, use_raw
        Where the values are. By default in the layer or `.raw` that training used, if `adata` has
        it, and otherwise in `.X`.

    Returns
    -------
    A row for each sample: `sample`, `predicted`, its `probability`, and `probability_<class>` for
    each class. With balanced class weights, they take the classes to be equally common.
    `attrs["missing_genes"]` lists the model's genes that the data lack.
    """
    loaded = load_model(model)
    if layer is None and not use_raw and loaded.layer in getattr(adata, "layers", ()):
        layer = loaded.layer
    if use_raw is None:
        use_raw = layer is None and loaded.use_raw and getattr(adata, "raw", None) is not None
    source = matrix_of(adata, layer, use_raw=use_raw, size_column=loaded.transform.size_column)
    var = source.var
    other_ids = [c for _, c in var.items() if not is_numeric(c) and c.nunique() > len(c) / 2]
    columns = loaded.locate([var.index.astype(str), *other_ids])
    missing = loaded.missing_genes(columns)
    if missing:
        logger.warning(
            "The data lack %d of the model's genes, which count as their training mean: %s%s",
            len(missing), ", ".join(missing[:20]), ", …" if len(missing) > 20 else ".",
        )  # fmt: skip
    rows = np.arange(adata.n_obs)
    sample = sample_rows(source, rows)
    loaded.scale.check(sample)
    if not loaded.covariates and (drift := loaded.drift(sample, columns)) > _FAR:
        logger.warning(
            "The model's genes typically lie %.0f training SDs from their training means. If these "
            "data were measured or normalised in another way, do not trust the predictions.",
            drift,
        )
    values = [adata.obs[require_column(adata.obs, c.name, "covariate")] for c in loaded.covariates]
    scores = loaded.decide(source, rows, columns, encode_all(loaded.covariates, values))
    probabilities = loaded.calibration.probabilities(scores)
    table = pd.DataFrame(probabilities, columns=[f"probability_{name}" for name in loaded.classes])
    table.insert(0, "sample", adata.obs_names.astype(str))
    table.insert(1, "predicted", np.array(loaded.classes, object)[scores.argmax(axis=1)])
    table.insert(2, "probability", probabilities.max(axis=1))
    table.attrs["missing_genes"] = missing
    return table.set_axis(adata.obs_names.rename(None))
