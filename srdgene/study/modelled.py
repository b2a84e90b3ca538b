"""The part of a study that models can be trained on. The gene test needs far fewer samples."""

from dataclasses import replace

import numpy as np
from numpy import ndarray

from srdgene.messages import Notes, listed
from srdgene.study.design import MIN_DONORS
from srdgene.study.donors import DUPLICATES
from srdgene.study.labels import MIN_MODELLED
from srdgene.study.outcome import REST
from srdgene.study.responses.response import Response
from srdgene.study.setup import Setup


def modelled_classes(setup: Setup) -> ndarray:
    """A mask of the classes. One of few donors stays only if the others are too few without it."""
    outcome, design = setup.outcome, setup.design
    has_samples = outcome.sizes >= MIN_MODELLED
    has_both = has_samples & (design.n_donors(outcome.codes) >= MIN_DONORS)
    return has_both if has_both.sum() >= 2 and not design.has_cell_types else has_samples


def can_hold_out_donors(setup: Setup) -> bool:
    """If not, whatever is cross-validated is split within donors."""
    n_donors = setup.design.n_donors(setup.outcome.codes)[modelled_classes(setup)]
    return setup.design.donors is not None and bool((n_donors >= MIN_DONORS).all())


def with_splits_within_donors(setup: Setup) -> Setup:
    study = replace(setup.study, design=replace(setup.study.design, donors=None))
    return replace(setup, design=replace(setup.design, donors=None), study=study)


def why_no_model(setup: Setup) -> str | None:
    """As a sentence, or None if there can be one."""
    if setup.options.interaction is not None:
        return (
            "An interaction is tested gene by gene, so there are no frequencies and no predictor."
        )
    if not setup.options.model:
        return "Only the gene test was asked for, so there are no frequencies and no predictor."
    outcome, kept = setup.outcome, modelled_classes(setup)
    if isinstance(outcome, Response):
        if kept.all() and (setup.design.donors is None or can_hold_out_donors(setup)):
            return None
        return (
            f"There are no frequencies and no predictor, since a model needs {_needs(setup)} in "
            f"each half of '{outcome.name}'; the gene test holds with fewer."
        )
    has_reference = kept.sum() >= 2 if outcome.reference == REST else kept[outcome.reference]
    if has_reference and any(kept[contrast.positive] for contrast in outcome.contrasts):
        return None
    return (
        f"There are no frequencies and no predictor, since a model needs {_needs(setup)} in each "
        f"class, and {_have_fewer(setup, kept)}; the gene test holds with as few as two."
    )


def for_models(setup: Setup, notes: Notes) -> Setup:
    """Without the classes that are too small, and with the donors that splits can keep together."""
    kept = modelled_classes(setup)
    if not kept.all():
        notes.note(
            f"A model needs {_needs(setup)} in each class, and {_have_fewer(setup, kept)}: genes "
            "were tested for them, but they have no frequencies and the predictor lacks them."
        )
        setup = setup.of_samples(kept[setup.outcome.codes], setup.outcome.only(kept))
    setup = _with_splittable_donors(setup, notes)
    if setup.study.is_subsampled:
        noun = setup.study.assay.sample_noun
        n_samples, n_pooled = len(setup.outcome.rows), setup.study.n_samples
        drawn_from = f", from a class-balanced pool of {n_pooled:,}" if n_pooled < n_samples else ""
        notes.note(
            f"Each fit used a subsample of at most {setup.options.max_per_side:,} {noun}s from "
            f"each side of its contrast{drawn_from}. All {n_samples:,} were scored out of sample."
        )
    return setup


def _needs(setup: Setup) -> str:
    of_donors = "" if setup.design.donors is None else f" from {MIN_DONORS} donors"
    return f"{MIN_MODELLED} samples{of_donors}"


def _have_fewer(setup: Setup, kept: ndarray) -> str:
    names = [name for name, is_kept in zip(setup.outcome.names, kept, strict=True) if not is_kept]
    return f"{listed(names)} {'has' if len(names) == 1 else 'have'} fewer"


def _with_splittable_donors(setup: Setup, notes: Notes) -> Setup:
    design, column = setup.design, setup.options.donor
    if design.donors is None:
        return setup
    if can_hold_out_donors(setup):
        if column != DUPLICATES:
            noun = setup.study.assay.sample_noun
            notes.note(f"All {noun}s of a '{column}' stayed on one side of every split.")
        return setup
    few = design.n_donors(setup.outcome.codes) < MIN_DONORS
    notes.warn(
        f"These classes rest on fewer than {MIN_DONORS} values of '{column}', and their genes may "
        f"be those of a donor: {listed(np.array(setup.outcome.names, object)[few], 30)}. Samples "
        "were split within donors, so the errors do not speak for a new donor."
    )
    return with_splits_within_donors(setup)
