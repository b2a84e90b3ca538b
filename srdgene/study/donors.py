"""Settle who depends on whom, from what the user said and then from the evidence, and say so."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy import ndarray

from srdgene.errors import InputError
from srdgene.messages import Notes, listed, option
from srdgene.study.columns import (
    MISSING,
    crossed,
    find_column,
    is_constant_within,
    levels_of,
    named_like,
    require_column,
)
from srdgene.study.design import (
    MIN_DONORS,
    Design,
    design_of_donors,
    design_of_response,
    main_donors,
)
from srdgene.study.evidence.duplicates import duplicate_sets, joined
from srdgene.study.evidence.grouping import DONOR_NAMES, MANY, SAMPLE_NAMES, Grouping, Role, in_runs
from srdgene.study.evidence.search import Found, donor_codes, groupings_of, search_donors
from srdgene.study.evidence.sketch import Sketch
from srdgene.study.labels import MIN_TESTED
from srdgene.study.options import Options
from srdgene.study.outcome import Classes
from srdgene.study.responses.response import Response
from srdgene.study.sampling import donors_per_class
from srdgene.values.source import Source

DUPLICATES = "duplicates"  # stands for the donor column where only copies depend on each other


@dataclass(frozen=True)
class Donors:
    """Arrays have an entry for each sample in use."""

    column: Any
    donors: ndarray
    specimens: ndarray
    is_unclear: bool = False  # whether the column may as well hold kinds of unrelated samples
    own_labels: bool = False  # whether each row carries its label, or a donor's rows do together
    has_cell_types: bool = False  # whether the classes share specimens, as cell types do

    def among(self, kept: ndarray) -> "Donors":
        return replace(self, donors=self.donors[kept], specimens=self.specimens[kept])

    def classes_of_one_donor(self, classes: Classes) -> list[str]:
        """Those that have no replicates, if two others are left to compare."""
        is_lone = donors_per_class(classes.codes, self.donors) < MIN_TESTED
        if self.has_cell_types or (~is_lone).sum() < 2:
            return []
        return [classes.names[code] for code in np.flatnonzero(is_lone)]

    def design(self, classes: Classes) -> Design:
        if isinstance(classes, Response):
            return design_of_response(classes, self.donors)
        return design_of_donors(
            classes.codes, self.donors, self.specimens,
            own_labels=self.own_labels, has_cell_types=self.has_cell_types,
        )  # fmt: skip


def find_donors(
    obs: pd.DataFrame,
    source: Source,
    classes: Classes,
    sketch: Sketch,
    options: Options,
    notes: Notes,
    *,
    cells: bool,
) -> Donors | None:
    """`obs` has the columns that may hold donors, and `options` name the label as it does."""
    rows, codes = classes.rows, classes.codes
    obs = obs if len(rows) == len(obs) else obs.iloc[rows]
    found = None
    if options.donor != DUPLICATES or find_column(obs, DUPLICATES) is not None:
        found = _column_of_donors(obs, classes, sketch, options, notes, cells=cells)
    copies = duplicate_sets(source, rows, sketch, cells=cells)
    has_copies = copies.max() + 1 < len(copies)
    if found is None:
        if has_copies:
            _tell_copies(obs, copies, notes)
        return Donors(DUPLICATES, copies, copies) if has_copies else None

    name, is_given = found.donor.name, options.donor != "auto"
    if n_unknown := int((levels_of(obs[name], ids=True).codes == MISSING).sum()):
        notes.note(f"Samples without a '{name}', and so of no known donor: {n_unknown:,}.")
    donors, specimens = (
        donor_codes(obs[one.name], None if cells or is_given else codes) for one in found
    )
    if has_copies and not is_constant_within(donors, copies):
        _tell_copies(obs, copies, notes)
        donors = specimens = joined(donors, copies)
    is_unclear = (
        not is_given and found.specimen.role is Role.UNCLEAR and found.donor is found.specimen
    )
    chosen = Donors(name, donors, specimens, is_unclear)
    if isinstance(classes, Response) or is_constant_within(codes, specimens):
        return chosen
    if options.label_of != "auto" or options.settings.is_screen:
        own = options.label_of != "sample"
        return replace(chosen, own_labels=own, has_cell_types=own)
    if not cells and found.specimen.unit_size <= MANY:
        return chosen
    own = _are_cells_own(found.specimen, codes, specimens)
    _tell_replicates(options.groupby, name, notes, own=own)
    return replace(chosen, own_labels=own, has_cell_types=own or codes.max() > 1)


def _column_of_donors(
    obs: pd.DataFrame,
    classes: Classes,
    sketch: Sketch,
    options: Options,
    notes: Notes,
    *,
    cells: bool,
) -> Found | None:
    given = None if options.donor == "auto" else require_column(obs, options.donor, "donor")
    if given in options.outcome_columns:
        what = "outcome" if options.has_response else "classes"
        raise InputError(f"Column '{given}' cannot be both the {what} and the donor.")
    skipped = {*options.outcome_columns, options.interaction}
    skipped |= {*plain_covariates(options, cells=cells)}
    if isinstance(classes, Response):
        skipped |= _restating(obs, classes)
    if options.settings.is_screen:
        skipped |= _lacking_reference(obs, classes)
    if classes.pools:  # a copy of the label would cut the pools up
        labels = pd.factorize(obs[options.groupby])[0]
        codes = ((name, pd.factorize(column.astype(str))[0]) for name, column in obs.items())
        skipped |= {name for name, own in codes if is_constant_within(own, labels)}
    candidates = obs.loc[:, [name == given or name not in skipped for name in obs]]
    groupings = groupings_of(candidates, sketch, given=given, cells=cells)
    found = search_donors(groupings, given)
    if given is None:
        _tell_donor(found, groupings, "cells" if cells else "samples", notes)
    return found


def plain_covariates(options: Options, *, cells: bool) -> list[Any]:
    """Those that are no donors. A sample of cells stays one, also where it is adjusted for."""
    names = f"{DONOR_NAMES}|{SAMPLE_NAMES}"
    return [name for name in options.adjusted_for if not (cells and named_like(name, names))]


def _restating(obs: pd.DataFrame, response: Response) -> set[Any]:
    """The columns that only cut the outcome into a few ranges, such as a dose's name.

    A few donors, each with a value of its own, look the same. There the column's name decides.
    """
    order, found = np.argsort(response.values, kind="stable"), set()
    for name, column in obs.items():
        codes = pd.factorize(column.astype(str))[0]
        n_ranges = np.count_nonzero(np.diff(codes[order])) + 1
        is_cut = codes.max() + 1 == n_ranges <= MANY and is_constant_within(
            codes, response.distinct
        )
        if is_cut and not named_like(name, f"{DONOR_NAMES}|{SAMPLE_NAMES}"):
            found.add(name)
    return found


def _lacking_reference(obs: pd.DataFrame, classes: Classes) -> set[Any]:
    """The columns, such as the guide, in some of whose levels no cell is of the reference.

    In a screen they describe the cell. A sample always has the reference's cells among the others.
    """
    is_reference = classes.codes == classes.reference
    texts = ((name, column.astype(str).to_numpy()) for name, column in obs.items())
    return {name for name, values in texts if set(values) != set(values[is_reference])}


def _are_cells_own(specimen: Grouping, codes: ndarray, specimens: ndarray) -> bool:
    """Cell types lie scattered within a specimen, and differ far more than specimens do.

    Even so the donors stay the replicates, unless that changes nothing or would lose a class.
    """
    order = np.argsort(specimens, kind="stable")
    if in_runs(crossed(specimens, codes)[order]) or not specimen.resemblance.classes_stand_out:
        return False
    rests_on_few = codes.max() > 1 and main_donors(codes, specimens).min() < MIN_DONORS
    return bool(rests_on_few or not specimen.is_threat)


def _tell_donor(found: Found | None, groupings: list[Grouping], samples: str, notes: Notes) -> None:
    if found is None:
        named = [grouping.name for grouping in groupings if grouping.is_named]
        reason = f"No column holds sets of related {samples}."
        if named:
            reason = (
                f"The {samples} that share a {listed(named)} are no more alike than their class."
            )
        change = option("donor", named[0]) if named else option("donor")
        notes.decide("Donors", f"All {samples} count as independent.", reason, change)
        return
    if found.specimen.role is Role.UNCLEAR:
        reason = "They may be related, and the genes are much the same either way."
    elif found.specimen.is_evident:
        reason = "They resemble each other more than their class explains."
    else:
        reason = "The column is laid out, and named, as one of donors is."
    decision = f"The {samples} of each '{found.donor.name}' count as one donor's."
    notes.decide("Donors", decision, reason, option("donor", None))


def _tell_replicates(label: Any, donor: Any, notes: Notes, *, own: bool) -> None:
    if own:
        decision = f"Cells are the replicates, and '{label}' is each cell's own."
        reason = "The classes lie scattered in each sample, and differ far more than samples do."
    else:
        decision = f"A gene must differ across the values of '{donor}'."
        reason = (
            f"That is the cautious choice, and holds whether '{label}' is a cell's or a sample's."
        )
    notes.decide("Replicates", decision, reason, option("label_of", "sample" if own else "cell"))


def _tell_copies(obs: pd.DataFrame, copies: ndarray, notes: Notes) -> None:
    again = np.flatnonzero(pd.Series(copies).duplicated())
    originals = np.unique(copies, return_index=True)[1][copies[again[:5]]]
    pairs = (
        f"'{obs.index[a]}' of '{obs.index[b]}'" for a, b in zip(again, originals, strict=False)
    )
    notes.warn(
        f"Samples that are duplicates of others, or nearly: {len(again):,} ({', '.join(pairs)}"
        f"{', …' * (len(again) > 5)}). Each set counts once, and stayed on one side of every split."
    )
