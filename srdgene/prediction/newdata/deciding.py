"""Decide whether a cohort is scored as it is, aligned, or gets no classes; and tell the user."""

from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
from numpy import ndarray

from srdgene.errors import InputError
from srdgene.matrix import Matrix
from srdgene.messages import Notes, option
from srdgene.prediction.newdata.alignment import align_at, align_at_shown_shares, shares_of
from srdgene.prediction.newdata.centroids import Samples
from srdgene.prediction.newdata.scorer import Scorer

Align = Literal["auto", "yes", "no"]
_FEWEST_TO_ALIGN = 5
_SHIFT = 0.5  # in SDs; less moves a score by less than a class's own spread
_MISFIT = 1.0  # a novelty that most ordinary samples stay under
_SOME_ALIKE = 0.2  # if so many samples are alike and show no shift, the others are of new classes


class Handling(NamedTuple):
    scorer: Scorer
    is_withheld: bool = False
    guessed_shares: ndarray | None = None  # of the classes, if the user did not vouch for them


def decide(
    given: Scorer, values: Matrix, covariates: ndarray, align: Align, who: str, notes: Notes
) -> Handling:
    """From the `Scorer.values` of some of the cohort's samples. `who` names them in messages."""
    n, yes, no = values.shape[0], option("align", "yes"), option("align", "no")
    can_align = n >= _FEWEST_TO_ALIGN
    if align == "yes" and not can_align:
        raise InputError(f"{who} are only {n}; {yes} takes a cohort of {_FEWEST_TO_ALIGN} or more.")
    training, samples = given.model.training, given.samples(values, covariates)
    shift = _shift_in_words(given, samples)
    most_fit_badly = can_align and np.quantile(training.novelty_of(samples), 0.25) > _MISFIT
    unlike = f"{who} are not like the training's: {shift or 'most of them fit badly'}."
    if align == "no" and shift:
        notes.warn(f"{unlike} With {no} each is predicted, even one of a new type; expect errors.")
        return Handling(replace(given, model=given.model.with_novelty(limit=np.inf)))
    if align == "no" or (align == "auto" and not shift and not most_fit_badly):
        return Handling(given)
    has_classes = given.model.has_classes
    aligned = align_at_shown_shares(given, values, covariates) if has_classes else None
    if align == "yes":
        how = "at the class shares that their scores show" if aligned else "like the training's"
        notes.note(f"{who} were aligned to the model as one cohort, {how}.")
        return Handling(aligned or align_at(training.shares, given, values, covariates))
    if aligned:
        notes.warn(
            f"{unlike} They were aligned to the model as one cohort, without assuming how common "
            "each class is. So each prediction depends on the other samples; keep batches apart, "
            f"or use {no}."
        )
        return Handling(aligned, guessed_shares=shares_of(aligned.samples(values, covariates)))
    if not shift:
        notes.warn(f"{unlike} For a whole cohort on another scale, use {yes}.")
        return Handling(given)
    what, change = "classes", "how common each class is"
    if not has_classes:
        what, change = "predictions", "the outcome itself"
    notes.warn(
        f"{unlike} Their {what} are withheld, since that cannot be told from a change in {change}; "
        "the scores still rank them. If they are a whole cohort, much like the training's, "
        f"use {yes}."
    )
    ranking = align_at(training.shares, given, values, covariates) if can_align else given
    return Handling(ranking, is_withheld=True)


def _shift_in_words(scorer: Scorer, samples: Samples) -> str:
    """Empty, if there is none."""
    training = scorer.model.training
    alike = ~training.is_novel(samples)
    shift = training.centroids.shift(samples.take(alike) if alike.mean() > _SOME_ALIKE else samples)
    if shift > _SHIFT:
        return f"their genes lie {shift:.1f} SDs off"
    # Centring takes off any sign of the class shares, though it may leave no shift.
    values = samples.values - scorer.offsets[training.centroids.genes]
    values = values[:, ~np.isnan(values).any(axis=0)]
    centred = np.abs(values.mean(axis=0)) < 0.02 * values.std(axis=0) / np.sqrt(len(values))
    return "each gene was centred" if centred.sum() > max(len(centred) / 2, 1) else ""
