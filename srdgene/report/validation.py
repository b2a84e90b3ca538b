"""The page of a saved model's test on samples with known labels."""

from srdgene.charts import numbers, survival
from srdgene.charts import validation as charts
from srdgene.prediction.responses.models import NumberModel
from srdgene.prediction.responses.validation import ResponseValidation
from srdgene.prediction.validation import ValidationResult
from srdgene.report.figures import Figure, packed_charts
from srdgene.report.rendering import render

_MOST_MISSES = 200


def to_html(found: ValidationResult) -> str:
    metrics = {(row["metric"], row["group"]): row for row in found.metrics.to_dict("records")}
    if isinstance(found, ResponseValidation):
        figures = _of_response(found)
        return render(
            "validation_response.html", ["start_validation"], found=found, metrics=metrics,
            n_labelled=found.metrics["n"].max(), figures=figures, data=packed_charts(figures),
        )  # fmt: skip
    figures = {"confusion": Figure([charts.confusion(found)])}
    if len(found.calibration):
        figures["calibration"] = Figure([charts.calibration(found)])
    misses = found.predictions[found.missed].sort_values("probability", ascending=False)
    return render(
        "validation.html",
        ["start_validation"],
        found=found,
        metrics=metrics,
        classes=list(dict.fromkeys(group for _, group in metrics if group)),
        n_labelled=max(row["n"] for row in metrics.values()),
        n_by_label=found.confusion.sum(axis=1).to_dict(),
        misses=misses.head(_MOST_MISSES).to_dict("records"),
        n_misses=len(misses),
        figures=figures,
        data=packed_charts(figures),
    )


def _of_response(found: ResponseValidation) -> dict[str, Figure]:
    """None, where only the scores were given."""
    model, table = found.saved, found.predictions.dropna()
    if table.empty:
        return {}
    if isinstance(model, NumberModel):
        table = table.assign(predicted=model.number_scale.to_values(table["score"].to_numpy()))
        return {"predictions": Figure([numbers.predictions_of(table, model, "The new samples")])}
    curves = survival.risk_groups_of(table, found.groupby, "Risk groups of the new samples")
    held = survival.calibration_of(
        found.calibration, model.horizon, "Calibration in the new samples"
    )
    return {"risk_groups": Figure([curves]), "calibration": Figure([held])}
