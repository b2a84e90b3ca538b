"""What the user asks of the sample table: the outcome, and what to adjust for."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy import ndarray

from srdgene.errors import InputError
from srdgene.messages import Notes, option
from srdgene.study.columns import (
    crossed,
    find_column,
    is_constant_within,
    require_column,
    rows_where,
)
from srdgene.study.covariates import Covariate, encode_all, fixes_label, has_value, is_explained
from srdgene.study.design import Design
from srdgene.study.labels import choose_classes, class_column, means_rest
from srdgene.study.options import Options
from srdgene.study.outcome import REST, Classes
from srdgene.study.responses.reading import read_response, refuse_censored_time
from srdgene.study.responses.response import Response
from srdgene.values.choice import name_list


@dataclass(frozen=True)
class Question:
    obs: pd.DataFrame
    options: Options  # with the columns as the table spells them
    wanted: ndarray  # the rows that `where` allows
    filled: ndarray  # a mask of those that hold values
    adjustable: ndarray  # and of those that have every covariate

    @classmethod
    def of(cls, obs: pd.DataFrame, filled: ndarray, options: Options, notes: Notes) -> "Question":
        where, allowed = rows_where(obs, options.where, notes)
        some = obs if allowed.all() else obs[allowed]
        options = _with_adjusted_columns(obs, _with_outcome_columns(some, options, notes))
        adjustable = np.ones(len(some), bool)
        for name in options.adjusted_for:
            adjustable &= has_value(some[name])
        if not adjustable.all():
            lacked = "a covariate or a clinical variable" if options.clinical else "a covariate"
            notes.warn(f"Samples that lack {lacked} were left out: {(~adjustable).sum():,}.")
        options = replace(options, where=where)
        if options.interaction is not None:
            column = require_column(obs, options.interaction, "interaction")
            if column in (options.groupby, *options.adjusted_for):
                raise InputError(
                    f"Column '{column}' is the classes or a covariate, so it cannot be "
                    f"{option('interaction')} too, which adjusts for its levels by itself."
                )
            options = replace(options, interaction=column)
        return cls(obs, options, np.flatnonzero(allowed), filled[allowed], adjustable)

    def outcome(
        self, notes: Notes, left_out: Collection[str] = ()
    ) -> tuple["Question", Classes, dict[str, Any]]:
        """The question as it was settled, the outcome, and the samples left out by reason."""
        question, usable = self, self.filled & self.adjustable
        outcome: Classes
        if self.options.has_response:
            some = self.obs[self.options.outcome_columns].iloc[self.wanted]
            outcome, n_missing, chosen = read_response(some, self.options, usable, notes)
            question = replace(self, options=replace(self.options, **chosen))
            dropped = {"unlabelled_samples": n_missing, "skipped_classes": []}
        else:
            outcome, dropped = self._classes(usable, notes, left_out)
        dropped["samples_without_covariate"] = int((~self.adjustable).sum())
        dropped["empty_samples"] = int((~self.filled).sum())
        return question, replace(outcome, rows=self.wanted[outcome.rows]), dropped

    def _classes(
        self, usable: ndarray, notes: Notes, left_out: Collection[str]
    ) -> tuple[Classes, dict[str, Any]]:
        options = self.options
        classes, dropped = choose_classes(
            self.obs[options.groupby].iloc[self.wanted], options.groups, options.reference,
            usable=usable, left_out=left_out, notes=notes,
        )  # fmt: skip
        if options.settings.is_screen and means_rest(options.reference, classes.names):
            raise InputError(
                f"With {option('wrong_labels', options.wrong_labels)}, half of a class's labels or "
                "more may be wrong. They can then only be told by a class whose labels are all "
                f"right, such as the non-targeting guides: name it with {option('reference')}."
            )
        return classes, dropped

    def covariates(
        self, rows: ndarray, names: list[Any]
    ) -> tuple[list[Covariate], list[pd.Series]]:
        columns = [self.obs[name].iloc[rows] for name in names]
        return [Covariate.of(column) for column in columns], columns

    def adjusted(
        self, classes: Classes, design: Design, notes: Notes
    ) -> tuple[list[Covariate], Design]:
        """The covariates, and the `design` with them."""
        covariates, columns = self.covariates(classes.rows, self.options.adjusted_for)
        encoded = encode_all(covariates, columns)
        if encoded is None:
            return covariates, design
        _check_not_fixed(covariates, encoded, classes)
        kinds = (
            f"'{c.name}' ({f'{c.width} levels' if c.levels else 'a number'})" for c in covariates
        )
        notes.note(f"Genes were adjusted for {', '.join(kinds)}.")
        blocks = _within_strata(design, covariates, columns)
        n_clinical = sum(c.width for c in covariates[len(self.options.covariates) :])
        return covariates, replace(design, covariates=encoded, n_clinical=n_clinical, blocks=blocks)

    def as_chosen(self, classes: Classes) -> Options:
        """With the classes as the table spells them, to be stored and asked for again."""
        if self.options.has_response:
            return self.options

        def spelled(code: int) -> Any:
            return classes.pools.get(classes.names[code], classes.names[code])

        groups = self.options.groups
        if not (isinstance(groups, str) and groups == "all"):
            groups = [spelled(contrast.positive) for contrast in classes.contrasts]
        if classes.reference == REST or means_rest(self.options.reference, classes.names):
            reference = None if "rest" in classes.names else "rest"
        else:
            reference = spelled(classes.reference)
        return replace(self.options, groups=groups, reference=reference)


def _with_outcome_columns(obs: pd.DataFrame, options: Options, notes: Notes) -> Options:
    if options.time is not None:
        event = require_column(obs, options.event[0], "event"), options.event[1]
        time = require_column(obs, options.time, "time")
        if time == event[0]:
            raise InputError(f"Column '{time}' cannot be both the time and the event.")
        return replace(options, time=time, event=event)
    named = None if options.column is None else find_column(obs, options.column)
    if named is not None and options.event is None:
        refuse_censored_time(obs, named)
    if options.outcome is not None:
        return replace(options, outcome=require_column(obs, options.outcome, "outcome"))
    return replace(options, groupby=class_column(obs, options.groupby, notes))


def _with_adjusted_columns(obs: pd.DataFrame, options: Options) -> Options:
    """A column that is named as both is a clinical variable, which is adjusted for too."""

    def spelled(names: Any, role: str) -> list[Any]:
        return list(dict.fromkeys(require_column(obs, name, role) for name in name_list(names)))

    clinical = spelled(options.clinical, "clinical variable")
    covariates = [name for name in spelled(options.covariates, "covariate") if name not in clinical]
    options = replace(options, covariates=covariates, clinical=clinical)
    if options.has_response and (both := set(options.outcome_columns) & {*options.adjusted_for}):
        raise InputError(f"Column '{both.pop()}' is the outcome, so it cannot be adjusted for.")
    return options


def _check_not_fixed(covariates: list[Covariate], encoded: ndarray, classes: Classes) -> None:
    if isinstance(classes, Response):
        if is_explained(encoded, classes.residuals()):
            raise InputError(
                f"The covariates ({', '.join(c.name for c in covariates)}) alone give "
                f"'{classes.name}', and no method can say which of the two a gene follows."
            )
        return
    for contrast in classes.contrasts:
        if fixes_label(covariates, encoded, contrast.signs(classes.codes)):
            group, other = classes.names[contrast.positive], classes.reference_name
            raise InputError(
                f"The covariates ({', '.join(c.name for c in covariates)}) alone tell '{group}' "
                f"from '{other}': they are confounded with the label, and no method can say which "
                "of the two a gene follows."
            )


def _within_strata(
    design: Design, covariates: list[Covariate], columns: list[pd.Series]
) -> ndarray | None:
    """Cut the blocks by each covariate that the permuted units have one value of."""
    strata = [c.codes(column) for c, column in zip(covariates, columns, strict=True)]
    if design.units is not None:
        strata = [codes for codes in strata if is_constant_within(codes, design.units)]
    if design.blocks is not None:
        strata.append(design.blocks)
    return crossed(*strata) if strata else None
