"""Samples that are not independent: what stays together in a split, and what carries the label."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy import ndarray

from srdgene.errors import InputError
from srdgene.messages import Notes, option
from srdgene.study.columns import (
    MISSING,
    crossed,
    is_constant_within,
    levels_of,
    named_like,
    require_column,
)
from srdgene.study.sampling import donors_per_class

MIN_DONORS = 3  # one to hold out, and two for the inner folds
LABEL_CARRIERS = ("auto", "cell", "sample")
_ID = r"(id|ids|no|nr|num|number|name|code|barcode|identifier)?(ch1)?"
DONOR_NAMES = rf"(donor|patient|subject|individual|participant|person|mouse|animal){_ID}"
SAMPLE_NAMES = rf"(sample|biosample|specimen){_ID}"
_CELL_LABELS = r".*(celltype|cellstate|cellclass|cluster|leiden|louvain).*"
_SAMPLE_LABELS = r".*(condition|treat|stim|disease|diagnosis|genotype|timepoint|dose|response).*"


def _repeating_column(obs: pd.DataFrame, pattern: str, groupby: Any) -> Any:
    for name, column in obs.items():
        if name != groupby and named_like(name, pattern):
            sizes = levels_of(column).sizes
            if len(sizes) > 1 and sizes.max() > 1:
                return name
    return None


def donor_column(obs: pd.DataFrame, donor: str | None, groupby: Any, notes: Notes) -> Any:
    if donor is None or donor == "none":
        return None
    if donor != "auto":
        column = require_column(obs, donor, "donor")
        if column == groupby:
            raise InputError(f"Column '{column}' cannot be both the classes and the donor.")
        return column
    # Without a donor, cells of one sample are still no replicates of each other.
    for pattern in (DONOR_NAMES, SAMPLE_NAMES, "origident"):
        if (column := _repeating_column(obs, pattern, groupby)) is not None:
            notes.note(
                f"Column '{column}' has repeats, so it was taken as the donor "
                f"({option('donor', None)} treats all samples as independent)."
            )
            return column
    return None


def donor_codes(column: pd.Series, notes: Notes) -> ndarray:
    levels = levels_of(column)
    codes, unknown = levels.codes.copy(), levels.codes == MISSING
    if unknown.any():
        are_cells = len(levels.names) and np.median(levels.sizes) > 10
        codes[unknown] = len(levels.names) + (0 if are_cells else np.arange(unknown.sum()))
        taken_as = "one more donor" if are_cells else "a donor each"
        notes.note(f"The {unknown.sum():,} samples without a '{column.name}' count as {taken_as}.")
    return codes


def classes_with_few_donors(codes: ndarray, donors: ndarray | None) -> ndarray:
    """Classes that must be skipped so that the others can be split by donor."""
    labelled = codes != MISSING
    if donors is not None:
        few = donors_per_class(codes[labelled], donors[labelled]) < MIN_DONORS
        if (~few).sum() >= 2:
            return few
    return np.zeros(codes.max() + 1, bool)


@dataclass(frozen=True)
class Dependence:
    donors: ndarray | None = None  # None: samples are split one by one
    units: ndarray | None = None  # None: samples swap labels one by one
    blocks: ndarray | None = None
    permuted: str = "samples"
    strata: ndarray | None = None  # the blocks, cut by the covariates


def dependence(
    obs: pd.DataFrame,
    groupby: Any,
    codes: ndarray,
    donor: Any,
    donors: ndarray,
    label_of: str,
    notes: Notes,
) -> Dependence:
    """`obs`, `codes` and `donors` describe the samples in use."""
    donors = crossed(donors)
    splittable = donors_per_class(codes, donors).min() >= MIN_DONORS
    together = donors if splittable else None
    if splittable:
        notes.note(f"All samples of a '{donor}' stayed on one side of every split.")
    else:
        notes.warn(
            f"A class has fewer than {MIN_DONORS} values of '{donor}', too few to split by. "
            "Samples were split within donors, so the errors do not speak for a new donor."
        )
    units = crossed(donors, codes)
    units_of_donor = np.bincount(donors[np.unique(units, return_index=True)[1]])
    # Donors with one label swap it among themselves; the others, between their own samples.
    blocks = np.where(units_of_donor[donors] > 1, donors + 1, 0)
    if units_of_donor.max() == 1:
        return Dependence(together, units, None, "whole donors")
    if units.max() + 1 == len(units):
        return Dependence(together, None, blocks, "samples within donors")

    sample = _repeating_column(obs, SAMPLE_NAMES, groupby)
    samples = donors if sample is None else crossed(donors, levels_of(obs[sample]).codes)
    if label_of == "auto":
        label_of = _carrier(groupby, codes, None if sample is None else samples)
    if label_of == "cell":
        return Dependence(together, None, samples, "cells within samples")
    if label_of == "auto":
        notes.note(
            f"The data do not tell whether '{groupby}' belongs to single cells or to whole "
            "samples. It was taken as the sample's, which is the cautious choice; for cell types, "
            f"use {option('label_of', 'cell')}."
        )
    return Dependence(together, units, blocks, "whole samples within donors")


def _carrier(groupby: Any, codes: ndarray, samples: ndarray | None) -> str:
    if samples is not None and is_constant_within(codes, samples):
        return "sample"
    if named_like(groupby, _SAMPLE_LABELS):
        return "auto"  # conditions may be pooled in one library
    return "cell" if samples is not None or named_like(groupby, _CELL_LABELS) else "auto"
