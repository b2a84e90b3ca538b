"""Predictions against known labels."""

import json
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy import ndarray

from srdgene.errors import InputError
from srdgene.messages import Notes, listed, logger
from srdgene.prediction.calibration import leads
from srdgene.prediction.classify import UNASSIGNED, Classified, classify
from srdgene.prediction.intervals import Estimate, balanced_share, mean_auc, share
from srdgene.prediction.model import Model
from srdgene.prediction.reliability import calibration_bands, calibration_in_words
from srdgene.schema import SCHEMA_VERSION
from srdgene.study.columns import MISSING, Levels, levels_of, named_values, require_column
from srdgene.study.evidence.search import donor_codes

_IN_WORDS = {
    "balanced_error": "balanced error",
    "auc": "AUC",
    "error": "error",
    "withheld": "share withheld",
}


@dataclass(frozen=True, repr=False)
class ValidationResult:
    """What `srdgene.tl.validate` returns. Each `low` and `high` is a 95% interval.

    Attributes
    ----------
    metrics
        `metric`, `group`, `value`, `low`, `high` and `n`: first the figures of all classes, whose
        `group` is empty, then each class's `sensitivity`, `specificity` and `auc`.
    confusion
        Counts, with a row for each label and a column for each prediction.
    calibration
        For each class, bands of its `probability`, at the class shares of these samples. Of a
        band's `n` samples, `n_observed` were of the class: the `observed` share.
    predictions
        The table of `predict`, with each sample's `label`.
    missed
        Which of those samples count as errors.
    warnings
        What limits the figures' meaning, such as an alignment or absent genes.
    model, data, groupby
        What was tested, on what, and against which column of labels.
    """

    metrics: pd.DataFrame
    confusion: pd.DataFrame
    calibration: pd.DataFrame
    predictions: pd.DataFrame
    missed: ndarray
    warnings: list[str]
    model: str
    data: str
    groupby: str

    @property
    def calibration_in_words(self) -> str:
        """One sentence on whether the probabilities held."""
        return calibration_in_words(self.calibration)

    def naming(self, *, model: object = None, data: object = None) -> "ValidationResult":
        """With the names of the files, where there are any."""
        return replace(
            self,
            model=f"{model} ({self.model})" if model else self.model,
            data=f"{data} ({self.data})" if data else self.data,
        )

    def __repr__(self) -> str:
        tables = self.metrics.to_string(index=False, float_format="{:.3f}".format), self.confusion
        return "\n\n".join(map(str, tables))

    def to_json(self) -> dict[str, Any]:
        """All but the predictions, as plain values."""
        counts = (
            self.confusion.stack().rename("n").reset_index()
            if self.confusion.size
            else self.confusion
        )
        tables = {"metrics": self.metrics, "confusion": counts, "calibration": self.calibration}
        tested = {"model": self.model, "data": self.data, "groupby": self.groupby}
        return {"schema_version": SCHEMA_VERSION, **tested} | {
            name: json.loads(table.to_json(orient="records")) for name, table in tables.items()
        }


def outcomes_of_labels(
    labels: Levels, classes: list[str], members: list[list[str]], notes: Notes
) -> ndarray:
    """Each sample's place in `classes`, or `MISSING`. `members` are the labels that each pools."""
    known = [(name, at) for at, names in enumerate(members) for name in names]
    known = [*zip(classes, range(len(classes)), strict=True), *known]
    spellings = Levels(np.empty(0), [name for name, _ in known], {})
    found = [spellings.find(name) for name in labels.names]
    outcomes = np.array([*(MISSING if at is None else known[at][1] for at in found), MISSING])
    unknown = [name for name, at in zip(labels.names, found, strict=True) if at is None]
    if len(unknown) == len(labels.names):
        raise InputError(
            f"No label is a class of the model. The labels are {listed(unknown) or 'all missing'}, "
            f"and the classes {listed(classes)}."
        )
    if unknown:
        notes.warn(
            f"The model has no class {listed(unknown)}. Those samples are in the confusion matrix, "
            "and in no other figure."
        )
    if n_unlabelled := int((labels.codes == MISSING).sum()):
        notes.warn(f"Samples without a label, which are in no figure: {n_unlabelled:,}.")
    return outcomes[labels.codes]


class Metric(NamedTuple):
    estimate: Estimate
    n: int  # the samples behind it


def figures(
    found: Classified, outcomes: ndarray, donors: ndarray | None
) -> dict[tuple[str, int | None], Metric]:
    """By metric, and by class or None for all.

    An unassigned sample counts as wrong. One whose class is withheld counts only in the AUC.
    """

    def donors_of(rows: ndarray) -> ndarray | None:
        return None if donors is None else donors[rows]

    def among(values: ndarray, rows: ndarray) -> Metric | None:
        n = int(rows.sum())
        return Metric(share(values[rows], None, donors_of(rows)), n) if n else None

    def auc_of(classes: ndarray) -> Metric:
        signs = np.where(outcomes[:, None] == classes, 1, -1)
        return Metric(mean_auc(ahead[:, classes][None], signs, donors), len(outcomes))

    called, judged, ahead = found.called, ~found.withheld, leads(found.by_class)
    wrong, seen, n_classes = called != outcomes, np.unique(outcomes), ahead.shape[1]
    table: dict[tuple[str, int | None], Metric | None] = {}
    if len(np.unique(outcomes[judged])) > 1:
        error = balanced_share(wrong[judged], outcomes[judged], donors_of(judged))
        table["balanced_error", None] = Metric(error, int(judged.sum()))
    if len(seen) > 1:
        table["auc", None] = auc_of(seen[:1] if n_classes == 2 else seen)
    table["error", None] = among(wrong, judged)
    table[UNASSIGNED, None] = among(found.unlike, judged)
    if found.withheld.any():
        table["withheld", None] = among(found.withheld, np.ones(len(outcomes), bool))
    for outcome in range(n_classes):
        own, called_other = outcomes == outcome, (called != outcome) & (called != MISSING)
        table["sensitivity", outcome] = among(~wrong, judged & own)
        table["specificity", outcome] = among(called_other, judged & ~own)
        if outcome in seen and len(seen) > 1:
            table["auc", outcome] = auc_of(np.array([outcome]))
    return {key: figure for key, figure in table.items() if figure is not None}


def validate_model(
    adata: AnnData, model: Model, groupby: str, donor: str | None, **how: Any
) -> ValidationResult:
    """`how` is for `classify`."""
    obs, classes, notes = getattr(adata, "obs", pd.DataFrame()), model.classes, Notes()
    labels = levels_of(obs[require_column(obs, groupby, "labels")], keep=named_values(classes))
    outcomes = outcomes_of_labels(labels, classes, model.members, notes)
    donors = None if donor is None else donor_codes(obs[require_column(obs, donor, "donor")])
    predictions, found = classify(adata, model, **how)
    used = (outcomes != MISSING) & found.is_scored
    given = np.array([*labels.names, ""], object)[labels.codes]
    measured = figures(found.take(used), outcomes[used], None if donors is None else donors[used])
    metrics = pd.DataFrame(
        [
            (metric, "" if outcome is None else classes[outcome], *figure.estimate, figure.n)
            for (metric, outcome), figure in measured.items()
        ],
        columns=["metric", "group", "value", "low", "high", "n"],
    )
    overall = [
        f"{_IN_WORDS[row.metric]} {row.value:.3f} ({row.low:.3f} to {row.high:.3f})"
        for row in metrics[
            metrics["metric"].isin(_IN_WORDS) & (metrics["group"] == "")
        ].itertuples()
    ]
    logger.info(f"On {used.sum():,} labelled samples: {', '.join(overall)}.", extra={"style": ""})
    rated = used & (found.called != MISSING)
    bands = calibration_bands(
        found.probabilities[rated], outcomes[rated], classes, balanced=model.calibration.balanced
    )
    truth = np.where(outcomes != MISSING, np.array(classes, object)[outcomes], given)
    called = np.where(found.withheld, "withheld", predictions["predicted"])
    predictions.insert(predictions.columns.get_loc("nearest") + 1, "label", given)
    return ValidationResult(
        metrics,
        _confusion(truth, called, classes, labels.names),
        bands,
        predictions,
        missed=used & ~found.withheld & (found.called != outcomes),
        warnings=notes.warnings + predictions.attrs["warnings"],
        model=f"{len(model.used_genes):,} genes for {listed(classes)}",
        data=f"{adata.n_obs:,} samples by {adata.n_vars:,} genes",
        groupby=str(groupby),
    )


def _confusion(
    truth: ndarray, called: ndarray, classes: list[str], labels: list[str]
) -> pd.DataFrame:
    counts = pd.crosstab(truth, called)
    return counts.reindex(
        index=[name for name in dict.fromkeys([*classes, *labels]) if name in counts.index],
        columns=list(dict.fromkeys([*classes, *counts.columns])),
        fill_value=0,
    ).rename_axis(index="label", columns="predicted")
