"""What the user asked for."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from math import inf
from numbers import Real
from typing import Any

from srdgene.errors import InputError
from srdgene.messages import option
from srdgene.solver.loss import Loss
from srdgene.study.columns import is_list
from srdgene.study.study import SCREEN, Settings, ceiling_from, check_counts
from srdgene.values.choice import name_list

_CHOICES = {
    "label_of": ("auto", "cell", "sample"),
    "genes_from": ("auto", "here", "elsewhere"),
    "transform": ("auto", "none", "log", "counts", "log-only", "ct"),
    "outcome_scale": ("auto", "linear", "log"),
    "zeros": ("auto", "missing", "measured"),
}
_ONLY_WITH = {
    "groupby": ("groups", "reference", "interaction", "preset"),
    "outcome": ("order", "outcome_scale"),
    "time": ("horizon",),
}


def _is_default(value: Any, *defaults: str | None) -> bool:
    return (value is None or isinstance(value, str)) and value in defaults


def event_of(event: Any) -> tuple[Any, Any]:
    """The column of events, and the values that the user named or None."""
    pair = tuple(event) if is_list(event) else (event, None)
    if len(pair) != 2:
        raise InputError(f"event is a column, or a column and its value; not {event!r}.")
    return pair[0], pair[1]


@dataclass(frozen=True, kw_only=True)
class Options:
    """The arguments of `tl.select` that decide what is fitted. They are stored with the result."""

    groupby: Any = None
    groups: Any = "all"
    reference: Any = None
    outcome: Any = None
    order: Any = None
    outcome_scale: str = "auto"
    time: Any = None
    event: Any = None  # with a time, once checked: the column, and the event's values or None
    horizon: float | None = None
    clinical: Any = ()
    donor: Any = "auto"
    label_of: str = "auto"
    clusters: bool | None = None
    covariates: Any = ()
    cohort: Any = None
    where: Any = None
    within: Any = None
    interaction: Any = None
    gene_sets: str | None = None
    trust_labels: bool = False
    wrong_labels: Any = None
    layer: str | None = None
    use_raw: bool = False
    genes_from: str = "auto"
    transform: str = "auto"
    zeros: str = "auto"
    housekeeping: Any = ()
    size_factors: Any = None
    model: bool = True
    preset: str | None = None
    loss: str = "ramp"
    rule: str = "1se"
    class_weight: str | None = "balanced"
    n_folds: int = 10
    n_repeats: int | None = None
    n_permutations: int | None = None
    fdr: float = 0.1
    max_per_side: int = Settings.max_per_side
    seed: int = 0

    def checked(self) -> "Options":
        """These options with the preset applied."""
        if self.class_weight not in ("balanced", None):
            raise InputError(f"class_weight must be 'balanced' or None, not {self.class_weight!r}.")
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in choices:
                raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
        check_counts(self.n_folds, self.n_repeats, self.n_permutations, self.fdr)
        self._check_outcome()
        housekeeping = name_list(self.housekeeping)
        if housekeeping and self.size_factors is not None:
            raise InputError(
                f"Give {option('housekeeping')} or {option('size_factors')}, not both."
            )
        if housekeeping and self.transform == "log-only":
            raise InputError(f"{option('transform', 'log-only')} uses no housekeeping genes.")
        if self.interaction is not None and (self.within is not None or self.wrong_labels):
            raise InputError(
                f"{option('interaction')} goes with neither {option('within')} nor "
                f"{option('wrong_labels')}."
            )
        has_model = self.model and self.interaction is None
        # The gene test alone names no suspects, unless the user speaks of wrong labels.
        trusts = self.trust_labels or (not has_model and self.wrong_labels is None)
        ceiling = ceiling_from(self.wrong_labels, trust_labels=trusts)
        checked = replace(
            self, housekeeping=housekeeping, wrong_labels=ceiling, trust_labels=not ceiling
        )
        if self.time is not None:
            checked = replace(checked, event=event_of(self.event))
        if self.order is not None:
            checked = replace(checked, order=name_list(self.order))
        if self.preset is None:
            return checked
        if self.preset != "paper":
            raise InputError(f"The only preset is 'paper', not {self.preset!r}.")
        if self.transform != "auto" or housekeeping or self.size_factors is not None:
            raise InputError("The preset 'paper' has its own transform; give only one of the two.")
        donor, cohort = (None if name == "auto" else name for name in (self.donor, self.cohort))
        n_repeats = 100 if self.n_repeats is None else self.n_repeats
        return replace(checked, class_weight=None, donor=donor, cohort=cohort, n_repeats=n_repeats)

    def _check_outcome(self) -> None:
        def given(*names: str) -> list[str]:
            unset = {name: getattr(Options, name) for name in names}
            return [option(n) for n in names if not _is_default(getattr(self, n), unset[n])]

        if len(kinds := given("groupby", "outcome", "time")) > 1:
            raise InputError(f"Give one of {' and '.join(kinds)}: a run has one outcome.")
        if (self.time is None) != _is_default(self.event, None, "none"):
            raise InputError(f"Survival needs both {option('time')} and {option('event')}.")
        for owner, names in _ONLY_WITH.items():
            is_absent = self.has_response if owner == "groupby" else getattr(self, owner) is None
            if is_absent and (strays := given(*names)):
                raise InputError(f"{strays[0]} goes only with {option(owner)}.")
        if self.horizon is not None and not (
            isinstance(self.horizon, Real) and 0 < float(self.horizon) < inf
        ):
            raise InputError(f"{option('horizon')} is a time above 0, not {self.horizon!r}.")
        if (
            self.has_response
            and isinstance(self.wrong_labels, Real)
            and float(self.wrong_labels) >= SCREEN
        ):
            raise InputError(f"{option('wrong_labels')} must be below {SCREEN}, but for classes.")

    @property
    def has_response(self) -> bool:
        """Whether the outcome is a number or a survival time, and not classes."""
        return self.outcome is not None or self.time is not None

    @property
    def column(self) -> Any:
        """That of the classes, the number or the time."""
        return next((c for c in (self.outcome, self.time) if c is not None), self.groupby)

    @property
    def outcome_columns(self) -> list[Any]:
        return [self.column] if self.time is None else [self.time, self.event[0]]

    @property
    def adjusted_for(self) -> list[Any]:
        return [*self.covariates, *self.clinical]

    @classmethod
    def stored_in(cls, parameters: Mapping[str, Any]) -> "Options":
        """From a summary, which may be older than some of the options."""
        stored = {f.name: parameters[f.name] for f in fields(cls) if f.name in parameters}
        stored.setdefault("zeros", "measured")
        return cls(**stored)

    @property
    def settings(self) -> Settings:
        return Settings(
            loss=Loss(self.loss),
            rule=self.rule,
            balanced=self.class_weight == "balanced" and not self.has_response,
            seed=self.seed,
            as_published=self.preset == "paper",
            max_per_side=self.max_per_side,
            wrong_labels=self.wrong_labels,
        )
