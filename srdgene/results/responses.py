"""What a result says of the predictor of a number or of survival."""

import numpy as np
import pandas as pd
from numpy import ndarray

from srdgene.differential.units import members_of
from srdgene.messages import Notes, listed, option
from srdgene.prediction.responses.calibration import calibration_at, calibration_in_words
from srdgene.prediction.responses.models import ResponseModel, SurvivalModel
from srdgene.results.hazards import tell_of_drifting_score
from srdgene.results.section import Section, by_position
from srdgene.study.responses.response import Response
from srdgene.study.responses.survival import Survival
from srdgene.study.setup import Setup


def response_section(
    setup: Setup, outcome: Response, model: ResponseModel, scores: ndarray, notes: Notes
) -> Section:
    """`scores` are held out, and of all samples in use."""
    samples = {**model.columns(scores), "score": scores}
    if isinstance(outcome, Survival) and isinstance(model, SurvivalModel):
        section = Section(sample_columns=by_position(samples, outcome.rows))
        return section | _of_survival(setup, outcome, model, scores, notes)
    chances = outcome.suspect_scores(scores, setup.study.settings.wrong_labels)
    samples |= {"suspect_score": chances, "suspect": chances > 0.5}
    if n_suspects := int((chances > 0.5).sum()):
        names = setup.values.source.samples[outcome.rows[np.argsort(-chances)[:n_suspects]]]
        notes.warn(
            f"Samples whose '{outcome.name}' is far from what their genes predict: {n_suspects:,} "
            f"({listed(names, 4)}). Such values do not steer the predictor, and the gene test "
            f"takes them as given. {option('trust_labels', True)} trains on every value."
        )
    return Section(
        summary={"n_suspects": n_suspects}, sample_columns=by_position(samples, outcome.rows)
    )


def _of_survival(
    setup: Setup, outcome: Survival, model: SurvivalModel, scores: ndarray, notes: Notes
) -> Section:
    if setup.options.horizon is None:
        decision = f"The chance of no event is given for a '{outcome.name}' of {model.horizon:,g}."
        reason = "About half of the samples were followed so long."
        notes.decide("Horizon", decision, reason, option("horizon"))
    members, firsts = members_of(setup.design.units, len(scores))  # a donor counts once
    outcome, scores = outcome.of_units(members, outcome.strata[firsts]), members @ scores
    patients = pd.DataFrame(outcome.sample_columns() | model.columns(scores))
    table = calibration_at(model.horizon, patients, outcome.values, outcome.events)
    summary = {
        "horizon": model.horizon,
        "calibration": calibration_in_words(table, model.horizon),
        "p_proportional_hazards": tell_of_drifting_score(outcome, scores, notes),
    }
    return Section(summary=summary, stored={"calibration": table, "risk_groups": patients})
