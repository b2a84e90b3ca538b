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
from srdgene.prediction.newdata.deciding import Align
from srdgene.prediction.responses.models import ResponseModel, model_from_json
from srdgene.prediction.responses.validation import predict_response

Stored: TypeAlias = AnnData | Mapping[str, Any] | str | PathLike[str]


def load_model(model: Stored | Model) -> Model:
    if isinstance(model, Model):
        return model
    if isinstance(model, AnnData):
        return model_from_json(get.model(model))
    if not isinstance(model, str | PathLike):
        return model_from_json(model)
    path = Path(model).expanduser()
    path = path / "model.json" if path.is_dir() else path
    try:
        return model_from_json(json.loads(path.read_bytes()))
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{path} cannot be read as a model: {error}") from None


def predict(
    adata: AnnData,
    model: Stored | Model,
    *,
    layer: str | None = None,
    use_raw: bool | None = None,
    cohort: str | None = "auto",
    align: Align = "auto",
    quiet: bool = False,
) -> pd.DataFrame:
    """Predict the class, the number or the risk of new samples.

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
    align
        "yes": each cohort is a whole one, much like the training's, on another scale. "no": score
        the samples as they are. "auto" aligns a shifted cohort if it shows which classes it holds,
        and else withholds the classes.
    quiet
        Show only warnings.

    Returns
    -------
    A row for each sample: `sample`, `predicted`, its `probability`, `probability_<class>` for each
    class, the `nearest` class and a `score`. With two classes, the score rises with the first
    one's probability. With more, it is the lead of the nearest class, and `score_<class>` that of
    each. With balanced class weights, the probabilities take the classes to be equally common. An
    unassigned sample has no `probability`; where classes are withheld, no column of probabilities
    has a value. `attrs["missing_genes"]` lists the model's genes that the data lack.

    For a number there are `predicted`, the 95% interval from `predicted_low` to `predicted_high`,
    and the `score`. For survival the `score` is the log of the relative hazard, with a `risk_group`
    and `event_free`, the chance of no event by the model's horizon. A shifted cohort has only
    scores, unless `align="yes"`.

    Examples
    --------
    >>> adata = sg.datasets.simulate()
    >>> sg.tl.select(adata, "label", n_repeats=2, quiet=True)
    >>> table = sg.tl.predict(sg.datasets.simulate(rng=1), adata)
    """
    with only_warnings(quiet):
        loaded = load_model(model)
        how: dict[str, Any] = {"layer": layer, "use_raw": use_raw, "cohort": cohort, "align": align}
        if isinstance(loaded, ResponseModel):
            return predict_response(adata, loaded, **how)
        return classify(adata, loaded, **how)[0]
