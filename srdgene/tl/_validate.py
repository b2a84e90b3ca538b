"""`tl.validate`: how well a saved model does on samples whose labels are known."""

from os import PathLike
from pathlib import Path
from typing import Any

from anndata import AnnData

from srdgene.errors import InputError
from srdgene.messages import only_warnings, option
from srdgene.prediction.model import Model
from srdgene.prediction.newdata.deciding import Align
from srdgene.prediction.responses.models import NumberModel, ResponseModel, SurvivalModel
from srdgene.prediction.responses.validation import validate_response
from srdgene.prediction.validation import ValidationResult, validate_model
from srdgene.tl._predict import Stored, load_model


def validate(
    adata: AnnData,
    model: Stored | Model,
    groupby: str | None = None,
    *,
    outcome: str | None = None,
    time: str | None = None,
    event: str | tuple[str, Any] | None = None,
    donor: str | None = None,
    layer: str | None = None,
    use_raw: bool | None = None,
    cohort: str | None = "auto",
    align: Align = "auto",
    quiet: bool = False,
) -> ValidationResult:
    """Predict, and compare with known labels. The labels play no part in the prediction.

    Parameters
    ----------
    adata, model, layer, use_raw, cohort, align, quiet
        As for `predict`.
    groupby, outcome, time, event
        The `obs` columns of what is known, as for `select`: labels, a number, or survival.
    donor
        The `obs` column of patients, where each gives several samples. The intervals then allow
        for errors that come together.

    Returns
    -------
    The tables `metrics` (balanced error, AUC, and each class's sensitivity and specificity, with
    95% intervals), `confusion`, `calibration` and `predictions`. An unassigned sample counts as an
    error. One whose class is withheld counts only in the AUC and in the share `withheld`.
    For a number the metrics are `correlation`, `r2`, and the share that the intervals `covered`.
    For survival they are the `concordance`, and `calibration` is by risk group.

    Examples
    --------
    >>> adata = sg.datasets.simulate()
    >>> sg.tl.select(adata, "label", n_repeats=2, quiet=True)
    >>> found = sg.tl.validate(sg.datasets.simulate(rng=1), adata, "label", quiet=True)
    >>> auc = found.metrics.query("metric == 'auc'")
    """
    with only_warnings(quiet):
        how = {"layer": layer, "use_raw": use_raw, "cohort": cohort, "align": align}
        loaded = load_model(model)
        given = {"groupby": groupby, "outcome": outcome, "time": time}
        wanted = {NumberModel: "outcome", SurvivalModel: "time"}.get(type(loaded), "groupby")
        if (column := given.pop(wanted)) is None or any(given.values()):
            raise InputError(f"This model is compared with the column of {option(wanted)}.")
        found: ValidationResult
        if isinstance(loaded, ResponseModel):
            found = validate_response(adata, loaded, column, event, donor, **how)
        else:
            found = validate_model(adata, loaded, column, donor, **how)
    return found.naming(model=short_name(model) if isinstance(model, str | PathLike) else None)


def short_name(path: str | PathLike[str]) -> str:
    """A model's file with its folder, since most are called model.json. Pages get passed on."""
    path = Path(path)
    return path.resolve().name if path.is_dir() else f"{path.resolve().parent.name}/{path.name}"
