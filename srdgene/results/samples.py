"""Each sample's out-of-sample prediction, and how suspect its label is."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy import ndarray

from srdgene.fitting.resampling import Resampled
from srdgene.prediction.calibration import Calibration, calibrate, class_scores, margins
from srdgene.prediction.model import Model
from srdgene.prediction.newdata.view import View
from srdgene.prediction.suspects import doubt_labels, likely_swaps
from srdgene.selection.engine import Selection
from srdgene.study.setup import Setup
from srdgene.study.study import outcomes_of


class Assessment(NamedTuple):
    table: pd.DataFrame
    scores: ndarray  # samples x outcomes
    model: Model

    @property
    def swaps(self) -> list[list[str]]:
        """Each pair of samples that were probably swapped, once."""
        if "swapped_with" not in self.table:
            return []
        pairs = self.table.loc[self.table["swapped_with"] != "", ["sample", "swapped_with"]]
        return [[one, other] for one, other in pairs.to_numpy() if one < other]


def assess_samples(setup: Setup, selection: Selection, wrong_by_tests: ndarray) -> Assessment:
    """`wrong_by_tests` is what the gene tests make of each label of the pool."""
    study, classes, predictor = setup.study, setup.design.classes, selection.predictor
    pooled = class_scores(predictor.scores.mean(axis=0), has_baseline=study.has_baseline)
    calibration = calibrate(pooled, study.outcomes, balanced=study.settings.balanced)
    scores = np.empty((len(classes.rows), pooled.shape[1]))
    scores[setup.values.pool] = pooled
    _score_outside_pool(setup, predictor, calibration, scores)

    outcomes = outcomes_of(classes.codes, study.contrasts)
    doubts = doubt_labels(scores, outcomes, calibration)
    # Where the gene test's sharper score and the predictor agree, the label is a suspect.
    pool = setup.values.pool
    agreed = wrong_by_tests * (pooled.argmax(axis=1) != study.outcomes)
    doubts.wrong[pool] = np.maximum(doubts.wrong[pool], agreed)
    doubts.suspect[pool] |= agreed > 0.5
    names = setup.values.source.samples[classes.rows].astype(str)
    table = pd.DataFrame(
        {
            "sample": names,
            "label": pd.Categorical.from_codes(classes.codes, classes.names),
            "predicted": pd.Categorical(np.array(setup.design.classes.outcome_names))[
                scores.argmax(axis=1)
            ],
            "margin": margins(scores, outcomes),
            "suspect_score": doubts.wrong,
            "suspect": doubts.suspect,
            "position": classes.rows,
        }
    )
    if (donors := setup.design.dependence.donors) is not None:
        partners = likely_swaps(outcomes, scores.argmax(axis=1), doubts.suspect, donors)
        swapped = pd.Categorical(np.array([*names, ""], object)[partners])
        table.insert(table.shape[1] - 1, "swapped_with", swapped)
    trusted = ~doubts.suspect[setup.values.pool]
    model = Model.to_keep(setup, predictor.on_all_samples, calibration, pooled, trusted)
    return Assessment(table, scores.astype(np.float32), model)


def _score_outside_pool(
    setup: Setup, predictor: Resampled, calibration: Calibration, scores: ndarray
) -> None:
    """No model has seen these samples. With donors, take one that has not seen the donor either."""
    outside = np.delete(np.arange(len(scores)), setup.values.pool)
    donors = setup.design.dependence.donors
    if donors is None:
        parts = [(outside, predictor.on_all_samples)]
    else:
        pooled_donors = donors[setup.values.pool]
        parts = [
            (outside[np.isin(donors[outside], pooled_donors[split.held_out])], fitted)
            for split, fitted in zip(predictor.splits, predictor.models, strict=True)
            if split.repeat == 0
        ]
    source, rows = setup.values.source, setup.design.classes.rows
    view = View.of(np.arange(len(source.var)), setup.values.transform)
    encoded = setup.design.encoded_covariates
    for places, fitted in parts:
        model = Model.of(setup, fitted, calibration)
        for at, block in source.blocks(rows[places]):
            covariates = None if encoded is None else encoded[places[at]]
            scores[places[at]] = model.decide(view, view.values(block), covariates)
