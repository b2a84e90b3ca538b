"""Classify new samples with a saved model."""

from dataclasses import replace
from typing import NamedTuple, get_args

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy import ndarray

from srdgene.errors import InputError
from srdgene.matrix import Matrix
from srdgene.messages import Notes, listed, option
from srdgene.prediction.calibration import leads
from srdgene.prediction.model import Model
from srdgene.prediction.newdata import reading
from srdgene.prediction.newdata.centroids import known_means
from srdgene.prediction.newdata.deciding import Align, Handling, decide
from srdgene.prediction.newdata.scorer import Scorer
from srdgene.study.cohorts.finding import cohorts_to_predict
from srdgene.study.columns import MISSING, require_column
from srdgene.values.choice import matrix_of
from srdgene.values.prepare import sample_rows
from srdgene.values.source import Source

UNASSIGNED = "unassigned"
_JUDGED_SAMPLES, _JUDGED_VALUES = 2000, 2**25
# A smaller part of a shifted cohort may be an odd subtype of its main class, so the probabilities
# of that part are flattened.
_SURELY_A_CLASS = 1 / 3


class Classified(NamedTuple):
    by_class: ndarray  # scores, samples x classes
    probabilities: ndarray  # NaN where the classes are withheld
    nearest: ndarray
    unlike: ndarray  # every class
    withheld: ndarray

    @property
    def called(self) -> ndarray:
        return np.where(self.unlike | self.withheld, MISSING, self.nearest)

    @property
    def is_scored(self) -> ndarray:
        return self.nearest != MISSING

    @classmethod
    def unscored(cls, n: int, n_classes: int) -> "Classified":
        blank, neither = np.full((n, n_classes), np.nan), np.zeros(n, bool)
        return cls(blank, blank, np.full(n, MISSING), neither, neither)

    @classmethod
    def joined(cls, parts: list["Classified"]) -> "Classified":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, rows: ndarray) -> "Classified":
        return Classified(*(part[rows] for part in self))


def classify(
    adata: AnnData,
    model: Model,
    *,
    layer: str | None,
    use_raw: bool | None,
    cohort: str | None,
    align: Align,
) -> tuple[pd.DataFrame, Classified]:
    """The table of `tl.predict`, and the numbers behind it."""
    if align not in get_args(Align):
        raise InputError(f"{option('align')} takes auto, yes or no, not {align!r}.")
    if layer is None and not use_raw and model.layer in getattr(adata, "layers", ()):
        layer = model.layer
    if use_raw is None:
        use_raw = layer is None and model.use_raw and getattr(adata, "raw", None) is not None
    source = matrix_of(adata, layer, use_raw=use_raw, size_column=model.transform.size_column)
    notes, adjusted = Notes(), [covariate.name for covariate in model.covariates]
    covariates = _covariates(adata.obs, model, notes)
    is_complete = ~np.isnan(covariates).any(axis=1)
    places, missing = [np.flatnonzero(~is_complete)], []
    parts = [Classified.unscored(len(places[0]), len(model.classes))]
    for who, rows in cohorts_to_predict(adata.obs, cohort, model.cohort_column, adjusted).items():
        if len(rows := rows[is_complete[rows]]):
            part, absent = classify_cohort(model, source, rows, covariates, align, who, notes)
            places.append(rows)
            parts.append(part)
            missing += absent
    found = Classified.joined(parts).take(np.argsort(np.concatenate(places)))
    if found.unlike.any():
        fate = "unlike every class, and were left unassigned"
        if not model.has_classes:
            fate = "unlike the training's, and have only a score"
        notes.warn(
            f"{found.unlike.sum():,} of {adata.n_obs:,} samples are {fate}: "
            f"{listed(adata.obs_names[found.unlike], 5)}."
        )
    table = _table(found, model.classes, adata.obs_names)
    table.attrs = {"missing_genes": list(dict.fromkeys(missing)), "warnings": notes.warnings}
    return table, found


def _covariates(obs: pd.DataFrame, model: Model, notes: Notes) -> ndarray:
    """With NaN for a sample that lacks one, or has a level that training had not."""
    parts = [c.encode(obs[require_column(obs, c.name, "covariate")]) for c in model.covariates]
    encoded = np.hstack([np.empty((len(obs), 0)), *parts])
    is_lacking = np.isnan(encoded).any(axis=1)
    if is_lacking.any():
        pairs = zip(model.covariates, parts, strict=True)
        needs = " and ".join(c.in_words for c, part in pairs if np.isnan(part).any())
        if is_lacking.all():
            raise InputError(f"The model needs {needs}, which no sample has.")
        notes.warn(
            f"The model needs {needs}. Samples that lack that get no prediction: "
            f"{listed(obs.index[is_lacking], 5)}."
        )
    return encoded


def _table(found: Classified, classes: list[str], samples: pd.Index) -> pd.DataFrame:
    names, ahead = np.array([*classes, UNASSIGNED], object), leads(found.by_class)
    columns = {
        "sample": samples.astype(str),
        "predicted": names[found.called],
        "probability": np.where(found.unlike, np.nan, found.probabilities.max(axis=1)),
        **{f"probability_{name}": found.probabilities[:, at] for at, name in enumerate(classes)},
        "nearest": names[found.nearest],
        "score": ahead[:, 0],
    }
    if len(classes) > 2:
        columns["score"] = ahead[np.arange(len(ahead)), found.nearest]
        columns |= {f"score_{name}": ahead[:, at] for at, name in enumerate(classes)}
    return pd.DataFrame(columns, index=samples.rename(None))


def classify_cohort(
    model: Model,
    source: Source,
    rows: ndarray,
    covariates: ndarray | None,
    align: Align,
    who: str,
    notes: Notes,
) -> tuple[Classified, list[str]]:
    """The source's rising `rows` as one cohort, and the model's genes that they lack.

    `covariates` are of all the source's rows.
    """
    covariates = np.empty((source.X.shape[0], 0)) if covariates is None else covariates
    count = min(len(rows), _JUDGED_SAMPLES, max(_JUDGED_VALUES // source.X.shape[1], 100))
    judged, few = (
        rows[np.linspace(0, len(rows) - 1, count).astype(np.int64)],
        sample_rows(source, rows),
    )
    sample = few if count == few.shape[0] else source.read(judged)
    match = reading.find_genes(model, source.var, few, notes)

    def misfit(scorer: Scorer) -> float:
        samples = scorer.samples(scorer.values(sample), covariates[judged])
        return float(np.median(known_means(model.training.centroids.z_scores(samples) ** 2, 1)))

    scorers = reading.scorers(model, match, few, notes)
    given = scorers[0] if len(scorers) == 1 else min(scorers, key=misfit)
    model, missing = reading.without_absent(model, match.columns >= 0, notes)
    given = replace(given, model=model)
    handling = decide(given, given.values(sample), covariates[judged], align, who, notes)
    parts = [
        _classify_block(given, handling, given.values(block), covariates[rows[at]])
        for at, block in source.blocks(rows)
    ]
    return Classified.joined(parts), missing


def _classify_block(
    given: Scorer, handling: Handling, values: Matrix, covariates: ndarray
) -> Classified:
    scorer, samples = handling.scorer, handling.scorer.samples(values, covariates)
    by_class, withheld = samples.by_class, np.full(values.shape[0], handling.is_withheld)
    if handling.is_withheld:  # its scores assume class shares, which `nearest` must not
        nearest = given.by_class(values, covariates).argmax(axis=1)
        return Classified(by_class, np.full(by_class.shape, np.nan), nearest, ~withheld, withheld)
    probabilities = scorer.model.calibration.probabilities(by_class)
    if (shares := handling.guessed_shares) is not None:
        trust = min((1 - shares.max()) / _SURELY_A_CLASS, 1.0)
        others = samples.called != shares.argmax()
        probabilities[others] = trust * probabilities[others] + (1 - trust) / len(shares)
    unlike = scorer.fits_no_class(values, samples)
    return Classified(by_class, probabilities, samples.called, unlike, withheld)
