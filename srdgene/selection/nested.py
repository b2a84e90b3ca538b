"""All that one training set gives: the tuned model, its refits, and the predictor's model."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from srdgene.fitting.drawing import training_sets
from srdgene.fitting.refits import refits
from srdgene.fitting.resampling import HeldOut, score_rows
from srdgene.fitting.splits import Split
from srdgene.fitting.tuning import Refit, tune, tuning_sets, validate
from srdgene.prediction.crossfit import cross_fit
from srdgene.prediction.mixing import mixing_rows
from srdgene.prediction.predictor import with_scores
from srdgene.study.study import Stream, Study


class NestedFits(NamedTuple):
    """By contrast. The first two are as `tuned_models` and `predictors` return them."""

    tuned: list[HeldOut]
    predictors: list[HeldOut]
    refits: list[list[Refit]]  # one for each follower


def nested_fits(
    study: Study,
    split: Split,
    contrasts: Sequence[int],
    followers: Sequence[Split],
    with_predictor: bool,
) -> NestedFits:
    """The tuned model and the predictor share one search of the penalties, which the models of
    the `followers` then take over.
    """
    tuned, crossed = [], []
    scored = mixing_rows(study, split) if with_predictor else split.held_out[:0]
    for training in tuning_sets(study, split, contrasts):
        validation = validate(training)
        tuned.append(tune(training, validation))
        if with_predictor:
            fit = cross_fit(training, None if study.settings.as_published else validation)
            crossed.append(with_scores(study, training, fit, scored))
    models = [fit.model for fit in tuned] + [model for model, _ in crossed]
    held_out = score_rows(study, split.held_out, models).T
    further: list[list[Refit]] = [[] for _ in contrasts]
    if followers:
        every_row = np.arange(study.n_samples)
        wholes = training_sets(study, every_row, contrasts, Stream.REFITS, *split.stream)
        further = [refits(whole, followers, fit) for whole, fit in zip(wholes, tuned, strict=True)]
    return NestedFits(
        list(map(HeldOut, tuned, held_out[: len(tuned)])),
        list(map(HeldOut, crossed, held_out[len(tuned) :])),
        further,
    )
