"""`tl.predict`: classify new samples with a saved model."""

import json
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
from anndata import AnnData

from srdgene import get
from srdgene.errors import InputError
from srdgene.messages import only_warnings
from srdgene.prediction.classify import classify
from srdgene.prediction.model import Model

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
    adata: AnnData,
    model: Stored | Model,
    *,
    layer: str | None = None,
    use_raw: bool | None = None,
    cohort: str | None = "auto",
    quiet: bool = False,
) -> pd.DataFrame:
    """Classify new samples.

    Genes are matched by id, or else by Ensembl id, Entrez id or symbol, and the model's transform
    is applied. Samples like the training's are scored one at a time. A shifted cohort is aligned
    first, and a sample that is unlike every class is `unassigned`; warnings say so.

    Parameters
    ----------
    adata
        Samples x genes, with values in the form that training had. It is not changed.
    model
        A model.json or its folder, what `get.model` returns, or an AnnData with a result.
    layer, use_raw
        Where the values are. By default in the layer or `.raw` that training used, if `adata` has
        it, and otherwise in `.X`.
    cohort
        The `obs` column of studies or platforms, each of which is judged and aligned alone. "auto"
        takes the training's cohort column, or else the files that were read together.
    quiet
        Show only warnings.

    Returns
    -------
    A row for each sample: `sample`, `predicted`, its `probability`, `probability_<class>` for each
    class, and the `nearest` class. With balanced class weights, the probabilities take the classes
    to be equally common. An unassigned sample has no `probability`. `attrs["missing_genes"]` lists
    the model's genes that the data lack.

    Examples
    --------
    >>> adata = sg.datasets.simulate()
    >>> sg.tl.select(adata, "label", n_repeats=2, quiet=True)
    >>> table = sg.tl.predict(sg.datasets.simulate(rng=1), adata)
    """
    with only_warnings(quiet):
        return classify(adata, load_model(model), layer, use_raw, cohort)[0]
