"""The predictor's part of a result: the saved model, its error, and each sample's prediction."""

import json
from typing import Any

import numpy as np
import pandas as pd
from numpy import ndarray

from srdgene.differential.labels.model import LabelModel
from srdgene.fitting.linear import score_all
from srdgene.fitting.plan import Plan
from srdgene.fitting.resampling import Resampled
from srdgene.messages import Notes
from srdgene.prediction.calibration import calibrate, class_scores, margins
from srdgene.prediction.model import Model
from srdgene.prediction.performance import performance
from srdgene.prediction.responses.models import ResponseModel, for_outcome
from srdgene.results.clinical import clinical_section
from srdgene.results.cohort_errors import cohort_errors
from srdgene.results.reopening import fingerprint
from srdgene.results.responses import response_section
from srdgene.results.section import Section, by_position
from srdgene.running.runner import Runner
from srdgene.study.outcome import Classes
from srdgene.study.responses.response import Response
from srdgene.study.setup import Setup


def predictor_section(
    setup: Setup, plan: Plan, predictor: Resampled, labels: LabelModel, runner: Runner, notes: Notes
) -> Section:
    study, outcome = setup.study, setup.outcome
    pooled = class_scores(predictor.scores.mean(axis=0), has_baseline=outcome.has_baseline)
    calibration = calibrate(
        pooled,
        study.outcome.targets,
        labels.true_targets(study.outcome),
        balanced=study.settings.balanced,
    )
    model = Model.to_keep(setup, predictor.on_all_samples, calibration, pooled)
    model = for_outcome(model, setup, pooled[:, 0])
    scores = np.empty((len(outcome.rows), pooled.shape[1]))
    scores[setup.values.pool] = pooled
    _score_outside_pool(setup, predictor, scores)
    figures = {
        "error_of": f"cross-fitted {study.loss.method}, the saved model",
        **performance(setup, predictor.splits, predictor.scores, mixed=True),
    }
    summary = figures | {"n_repeats": plan.n_predictor_repeats}
    if isinstance(outcome, Response) and isinstance(model, ResponseModel):
        section = Section(summary={"predictor": summary, **figures})
        section |= response_section(setup, outcome, model, scores[:, 0], notes)
    else:
        section = _of_classes(outcome, scores, summary | {"label_noise": calibration.noise})
    stored = {
        "model": json.dumps(model.to_json(), allow_nan=False),
        "fingerprint": fingerprint(study),
        **cohort_errors(setup, runner, notes),
    }
    return section | Section(stored=stored) | clinical_section(setup, predictor, runner)


def _of_classes(outcome: Classes, scores: ndarray, summary: dict[str, Any]) -> Section:
    samples = {
        "predicted": pd.Categorical(np.array(outcome.target_names))[scores.argmax(axis=1)],
        "margin": margins(scores, outcome.targets),
    }
    return Section(
        summary={"outcomes": outcome.target_names, "predictor": summary},
        sample_columns=by_position(samples, outcome.rows),
        # Of the samples that have a margin. The name `scores` is scanpy's.
        stored={"sample_scores": scores.astype(np.float32)},
    )


def _score_outside_pool(setup: Setup, predictor: Resampled, scores: ndarray) -> None:
    """No model has seen these samples. With donors, take one that has not seen the donor either."""
    outside, donors, pool = setup.outside_pool, setup.design.donors, setup.values.pool
    if donors is None:
        parts = [(outside, predictor.on_all_samples)]
    else:
        parts = [
            (outside[np.isin(donors[outside], donors[pool][split.held_out])], fitted)
            for split, fitted in zip(predictor.splits, predictor.models, strict=True)
            if split.repeat == 0
        ]
    for samples, fitted in parts:
        for block in setup.blocks(samples):
            mixed = fitted.mixer(score_all(fitted.models, block.X, block.covariates))
            scores[block.samples] = class_scores(mixed, has_baseline=setup.outcome.has_baseline)
