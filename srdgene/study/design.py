"""What the sample table says: who is compared with whom, and who is not independent."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy import ndarray

from srdgene.errors import InputError
from srdgene.messages import Notes
from srdgene.study.columns import crossed, is_constant_within, levels_of, require_column, rows_where
from srdgene.study.covariates import Covariate, encode_all, fixes_label, has_value
from srdgene.study.donors import (
    Dependence,
    classes_with_few_donors,
    dependence,
    donor_codes,
    donor_column,
)
from srdgene.study.labels import Classes, choose_classes, class_column
from srdgene.study.options import Options
from srdgene.study.study import signs_of


@dataclass(frozen=True)
class StudyDesign:
    """Arrays have an entry for each sample in use, `classes.rows`."""

    options: Options  # with the columns and classes that were chosen
    classes: Classes
    dependence: Dependence
    covariates: list[Covariate]
    encoded_covariates: ndarray | None  # samples x the covariates' widths


def design_of(obs: pd.DataFrame, filled: ndarray, options: Options, notes: Notes) -> StudyDesign:
    where, wanted = rows_where(obs, options.where, notes)
    rows = np.flatnonzero(wanted)
    some = obs if wanted.all() else obs.iloc[rows]
    options, classes, tied = _classes_and_donors(some, filled[rows], options, notes)
    options, classes = replace(options, where=where), replace(classes, rows=rows[classes.rows])
    columns = [obs[name].iloc[classes.rows] for name in options.covariates]
    covariates = [Covariate.of(column) for column in columns]
    encoded = encode_all(covariates, columns)
    if encoded is not None:
        _check_not_fixed(covariates, encoded, classes)
        tied = replace(tied, strata=_within_strata(tied, covariates, columns))
        kinds = (
            f"'{c.name}' ({f'{c.width} levels' if c.levels else 'a number'})" for c in covariates
        )
        notes.note(f"Each training set was adjusted for {', '.join(kinds)}.")
    return StudyDesign(options, classes, tied, covariates, encoded)


def _classes_and_donors(
    obs: pd.DataFrame, filled: ndarray, options: Options, notes: Notes
) -> tuple[Options, Classes, Dependence]:
    groupby = class_column(obs, options.groupby, notes)
    donor = donor_column(obs, options.donor, groupby, notes)
    named = [options.covariates] if isinstance(options.covariates, str) else options.covariates
    covariates = list(dict.fromkeys(require_column(obs, n, "covariate") for n in named or ()))
    usable = np.ones(len(obs), bool)
    for name in covariates:
        usable &= has_value(obs[name])
    if not usable.all():
        notes.warn(f"Samples that lack a covariate were left out: {(~usable).sum():,}.")

    levels = levels_of(obs[groupby])
    donors = None if donor is None else donor_codes(obs[donor], notes)
    few_donors = classes_with_few_donors(levels.codes, donors)
    classes = choose_classes(
        levels,
        options.groups,
        options.reference,
        usable=usable & filled,
        few_donors=few_donors,
        notes=notes,
    )
    classes.dropped["samples_without_covariate"] = int((~usable).sum())
    classes.dropped["empty_samples"] = int((~filled).sum())
    tied = Dependence()
    if donors is not None:
        tied = dependence(
            obs.iloc[classes.rows], groupby, classes.codes, donor, donors[classes.rows],
            options.label_of, notes,
        )  # fmt: skip
    groups = options.groups
    if not (isinstance(groups, str) and groups == "all"):
        groups = [classes.names[contrast.positive] for contrast in classes.contrasts]
    reference = options.reference
    if reference is None or reference != "rest":
        reference = classes.contrast_names(classes.contrasts[0])[1]
    chosen = replace(
        options, groupby=groupby, groups=groups, reference=reference, donor=donor,
        covariates=covariates,
    )  # fmt: skip
    return chosen, classes, tied


def _check_not_fixed(covariates: list[Covariate], encoded: ndarray, classes: Classes) -> None:
    for contrast in classes.contrasts:
        if fixes_label(covariates, encoded, signs_of(classes.codes, contrast)):
            group, other = classes.contrast_names(contrast)
            raise InputError(
                f"The covariates ({', '.join(c.name for c in covariates)}) alone tell '{group}' "
                f"from '{other}': they are confounded with the label, and no method can say which "
                "of the two a gene follows."
            )


def _within_strata(
    dependence: Dependence, covariates: list[Covariate], columns: list[pd.Series]
) -> ndarray | None:
    """Cut the blocks by each covariate that the permuted units have one value of."""
    strata = [c.codes(column) for c, column in zip(covariates, columns, strict=True)]
    if dependence.units is not None:
        strata = [codes for codes in strata if is_constant_within(codes, dependence.units)]
    if dependence.blocks is not None:
        strata.append(dependence.blocks)
    return crossed(*strata) if strata else None
