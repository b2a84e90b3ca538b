"""Classify new samples with a saved model."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy import ndarray

from srdgene.annotation.matching import Match
from srdgene.messages import Notes, listed
from srdgene.prediction.model import Model
from srdgene.prediction.newdata import reading
from srdgene.prediction.newdata.judging import judge_of, misfit
from srdgene.prediction.newdata.view import View
from srdgene.study.cohorts.finding import cohorts_to_predict
from srdgene.study.columns import require_column
from srdgene.study.covariates import encode_all
from srdgene.values.choice import matrix_of
from srdgene.values.prepare import sample_rows
from srdgene.values.source import Source

UNASSIGNED = "unassigned"
_JUDGED_SAMPLES, _JUDGED_VALUES = 2000, 2**25


class Classified(NamedTuple):
    by_class: ndarray  # scores, samples x classes
    probabilities: ndarray
    unlike: ndarray
    missing_genes: list[str]


def classify(
    adata: AnnData, model: Model, layer: str | None, use_raw: bool | None, cohort: str | None
) -> tuple[pd.DataFrame, ndarray]:
    """The table of `tl.predict`, and the scores behind it."""
    if layer is None and not use_raw and model.layer in getattr(adata, "layers", ()):
        layer = model.layer
    if use_raw is None:
        use_raw = layer is None and model.use_raw and getattr(adata, "raw", None) is not None
    source = matrix_of(adata, layer, use_raw=use_raw, size_column=model.transform.size_column)
    columns = [adata.obs[require_column(adata.obs, c.name, "covariate")] for c in model.covariates]
    covariates, notes = encode_all(model.covariates, columns), Notes()
    adjusted = [column.name for column in columns]
    cohorts = cohorts_to_predict(adata.obs, cohort, model.cohort_column, adjusted)
    parts = [
        classify_cohort(model, source, rows, covariates, who, notes)
        for who, rows in cohorts.items()
    ]
    order = np.argsort(np.concatenate(list(cohorts.values())))
    by_class, probabilities, unlike = (
        np.concatenate([part[field] for part in parts])[order] for field in range(3)
    )
    if unlike.any():
        notes.warn(
            f"{unlike.sum():,} of {len(unlike):,} samples are unlike every class, and were left "
            f"unassigned: {listed(adata.obs_names[unlike], 5)}."
        )
    nearest = np.array(model.classes, object)[by_class.argmax(axis=1)]
    table = pd.DataFrame(probabilities, columns=[f"probability_{name}" for name in model.classes])
    table.insert(0, "sample", adata.obs_names.astype(str))
    table.insert(1, "predicted", np.where(unlike, UNASSIGNED, nearest))
    table.insert(2, "probability", np.where(unlike, np.nan, probabilities.max(axis=1)))
    table["nearest"] = nearest
    table.attrs["missing_genes"] = list(dict.fromkeys(g for p in parts for g in p.missing_genes))
    table.attrs["warnings"] = notes.warnings
    return table.set_axis(adata.obs_names.rename(None)), by_class


def classify_cohort(
    model: Model, source: Source, rows: ndarray, covariates: ndarray | None, who: str, notes: Notes
) -> Classified:
    """The rising `rows` of the source, as one cohort. `covariates` are of all its rows."""

    def adjusting(some: ndarray) -> ndarray | None:
        return None if covariates is None else covariates[some]

    few = sample_rows(source, rows)
    match = reading.find_genes(model, source.var, few, notes)
    count = min(len(rows), _JUDGED_SAMPLES, max(_JUDGED_VALUES // source.X.shape[1], 100))
    judged = rows[np.linspace(0, len(rows) - 1, count).astype(np.int64)]
    sample = few if count == few.shape[0] else source.read(judged)

    def best_view(match: Match) -> View:
        view, *others = reading.views(model, match, few, notes)
        if not others:
            return view
        return min([view, *others], key=lambda v: misfit(model, v, sample, adjusting(judged)))

    view = best_view(match)
    measured = reading.measured_genes(model, view, sample)
    model, missing = reading.without_absent(model, measured, notes)
    if not np.array_equal(measured, view.present):  # blanks must not count in a sample's size
        view = best_view(match._replace(columns=np.where(measured, match.columns, -1)))
    judge = judge_of(model, view, sample, adjusting(judged), who, notes)

    by_class, unlike = np.empty((len(rows), len(model.classes))), np.empty(len(rows), bool)
    for at, block in source.blocks(rows):
        by_class[at], unlike[at], sharpness = judge(view.values(block), adjusting(rows[at]))
    return Classified(
        by_class, model.calibration.probabilities(sharpness * by_class), unlike, missing
    )
