"""The part of a result that is about wrong labels, and what the user is told of them."""

from math import floor
from typing import Any

import numpy as np
import pandas as pd

from srdgene.annotation import feature_noun
from srdgene.differential.labels.model import LabelModel
from srdgene.differential.labels.verdicts import Verdicts, likely_swaps
from srdgene.messages import Notes, listed, option
from srdgene.results.section import Section, by_position
from srdgene.results.tested import Tested
from srdgene.study.modelled import can_hold_out_donors
from srdgene.study.setup import Setup
from srdgene.study.study import SCREEN

_MOST_NAMED = 1000


def labels_section(setup: Setup, tested: Tested, notes: Notes, *, always: bool) -> Section:
    """The samples get columns where the labels were judged, or `always`."""
    outcome, donors, verdicts = setup.outcome, setup.design.donors, _of_all(setup, tested.labels)
    _tell_of_labels(setup, tested, verdicts, notes)
    samples = {"suspect_score": verdicts.suspect_score, "suspect": verdicts.suspect}
    swaps = []
    if donors is not None and can_hold_out_donors(setup):
        partners = likely_swaps(outcome.codes, verdicts.looks_like, donors)
        names = np.array([*setup.values.source.samples[outcome.rows].astype(str), ""], object)
        samples["swapped_with"] = pd.Categorical(names[partners])
        pairs = zip(names[:-1][partners >= 0], names[partners[partners >= 0]], strict=True)
        swaps = [[one, other] for one, other in pairs if one < other]
    samples["looks_like"] = pd.Categorical.from_codes(verdicts.looks_like, outcome.names)
    return Section(
        summary={
            "labels_in_doubt": _overruled(setup, tested, verdicts),
            "labels_judged": bool(tested.labels.parts),
            "n_suspects": int(verdicts.suspect.sum()),
            "swaps": swaps,
        },
        summary_by_group={
            group: {"share_perturbed": _share_perturbed(setup, tested, number)}
            for number, group in enumerate(outcome.groups)
        },
        sample_columns=by_position(samples if always or tested.labels.parts else {}, outcome.rows),
    )


def _of_all(setup: Setup, labels: LabelModel) -> Verdicts:
    """Of the samples in use, also those outside the pool."""
    codes, design, pool = setup.outcome.codes, setup.design, setup.values.pool
    verdicts, outside = Verdicts.trusting(codes), setup.outside_pool
    verdicts.put(pool, labels.verdicts)
    if design.units is not None and design.is_nested:  # a donor's samples share its verdict
        in_pool = np.empty(design.units.max() + 1, np.int64)
        in_pool[design.units[pool]] = pool
        verdicts.put(outside, verdicts.at(in_pool[design.units[outside]]))
    elif labels.parts:
        for samples, X, covariates in setup.blocks(outside):
            verdicts.put(samples, labels.verdicts_of_others(X, covariates, codes[samples]))
    return verdicts


def _overruled(setup: Setup, tested: Tested, verdicts: Verdicts) -> dict[str, Any]:
    """The overruled samples, and what that changed. `verdicts` are of all samples in use."""
    rows = setup.outcome.rows[verdicts.suspect]
    now = np.array([test.q_value <= tested.fdr for test in tested.tests])
    as_given = np.array([test.q_value_given_labels <= tested.fdr for test in tested.tests])
    return {
        "n_labels": len(rows),
        "samples": setup.values.source.samples[rows[:_MOST_NAMED]].astype(str).tolist(),
        "n_selected_given_labels": int(as_given.sum()),
        "n_gained": int((now & ~as_given).sum()),
        "n_lost": int((as_given & ~now).sum()),
    }


def _share_perturbed(setup: Setup, tested: Tested, contrast: int) -> float | None:
    """In a screen, of the target's cells. None if they cannot be told from the reference's."""
    study, labels = setup.study, tested.labels
    if not study.settings.is_screen:
        return None
    target = study.outcome.contrasts[contrast].positive
    if shares := [excess.share for excess in labels.excesses if target in excess.classes]:
        return 1 - shares[0]
    if labels.sides(contrast) is None:
        return None
    return float(labels.memberships[study.outcome.codes == target, target].mean())


def selected_in_words(setup: Setup, tested: Tested) -> str:
    """As in "500 genes, or 392 with the labels as given". A gene of several lists counts once."""
    now = np.any([test.q_value <= tested.fdr for test in tested.tests], axis=0).sum()
    counted = genes_in_words(int(now), feature_noun(setup.values.source.var))
    if all(test.corrected is None for test in tested.tests):
        return counted
    given = np.any([test.q_value_given_labels <= tested.fdr for test in tested.tests], axis=0)
    return f"{counted}, or {given.sum():,} with the labels as given"


def genes_in_words(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def _tell_of_labels(setup: Setup, tested: Tested, verdicts: Verdicts, notes: Notes) -> None:
    classes, settings = setup.outcome, setup.study.settings
    if settings.is_screen:
        other = f"'{classes.names[classes.reference]}'"
    else:
        other = "the other class" if len(classes.names) == 2 else "another class"
    if any(test.corrected is not None for test in tested.tests):
        suspects = setup.values.source.samples[classes.rows[verdicts.suspect]]
        counted = "it" if len(suspects) == 1 else "them"
        (notes.note if settings.is_screen else notes.warn)(
            f"{_samples_look(len(suspects), setup)} like {other} ({listed(suspects, 4)}), and the "
            f"gene test counted {counted} with it: {selected_in_words(setup, tested)}. "
            f"{option('trust_labels', True)} keeps every label."
        )
    if not (excesses := tested.labels.excesses):
        return
    codes = [code for excess in excesses for code in excess.classes]
    named = dict.fromkeys(
        classes.names[c] for c in codes if not settings.is_screen or c != classes.reference
    )
    among = "" if len(classes.names) == 2 else f" Among {listed(named)},"
    n_alike = sum(excess.n_units for excess in excesses)
    enough = (floor(20 * max(excess.share for excess in excesses)) + 1) / 20
    if enough < (1 if settings.is_screen else SCREEN):
        remedy = f"with {option('wrong_labels', enough)} the gene test would count them with it"
    else:
        remedy = f"they are too many for any {option('wrong_labels')} to overrule"
    notes.warn(
        f"{among} {_samples_look(n_alike, setup)} like {other}, more "
        f"than the {settings.wrong_labels:.0%} of a class that may be mislabelled, so their labels "
        f"stand: this may be a subtype or wrong labels, and {remedy}.".lstrip()
    )


def _samples_look(count: int, setup: Setup) -> str:
    noun = setup.study.assay.sample_noun
    return f"1 {noun} looks" if count == 1 else f"{count:,} {noun}s look"
