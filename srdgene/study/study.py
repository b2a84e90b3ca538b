"""What the engine works on: a prepared matrix, its assay, design and outcome, and settings."""

from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from numbers import Real
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from srdgene.errors import InputError
from srdgene.matrix import Matrix
from srdgene.messages import option
from srdgene.solver.loss import Loss
from srdgene.study.design import Design
from srdgene.study.outcome import Classes
from srdgene.values.assay import Assay
from srdgene.values.moments import Moments

RULES = ("1se", "min")
_LIMIT = 100_000  # of models, and of permutations
WRONG_LABELS = 0.2
SCREEN = 0.5  # from this share of wrong labels, they can only be told by a pure reference


class Stream(IntEnum):
    """The first part of a key for `Study.rng`. The numbers decide every seeded result."""

    FOLDS = 0
    TUNING = 1
    REFITS = 2
    PANEL = 3
    MIXING = 4
    SCORED_UNITS = 10
    HALVES = 11
    PERMUTATIONS = 12
    CLUSTERS = 13
    LABELS = 14


@dataclass(frozen=True)
class Settings:
    loss: Loss = field(default_factory=Loss)
    rule: str = "1se"
    balanced: bool = True
    seed: int = 0
    as_published: bool = False  # the paper's tuning: its fixed grid, anew in every training set
    l2s: tuple[float, ...] | None = None  # None: they follow the data
    n_l1: int = 15
    inner_folds: int = 5
    max_per_side: int = 500  # a fit draws at most this many samples from each side of a contrast
    wrong_labels: float = WRONG_LABELS  # the ceiling on their share

    def __post_init__(self) -> None:
        if self.rule not in RULES:
            raise InputError(f"rule must be '1se' or 'min', not {self.rule!r}.")
        if self.l2s is not None and not (self.l2s and all(0 <= l2 < np.inf for l2 in self.l2s)):
            raise InputError("l2s must hold one or more finite numbers, none of them negative.")
        if min(self.n_l1, self.inner_folds) < 2 or self.max_per_side < 10:
            raise InputError("n_l1 and inner_folds must be 2 or more, and max_per_side 10 or more.")

    @property
    def is_screen(self) -> bool:
        """As in a CRISPR screen: many cells of a class are really the reference, and no others."""
        return self.wrong_labels >= SCREEN


class Reads(NamedTuple):
    counts: ndarray  # units x genes
    sizes: ndarray

    @property
    def logged(self) -> ndarray:
        return np.log1p(self.counts * (np.median(self.sizes) / self.sizes)[:, None])


@dataclass(frozen=True)
class Study:
    """Arrays have an entry for each sample that is held in memory."""

    X: Matrix  # transformed float32, samples x genes: column-major, or CSR
    outcome: Classes
    weights: ndarray
    settings: Settings = field(default_factory=Settings)
    design: Design = field(default_factory=Design)
    assay: Assay = field(default_factory=Assay)
    stands_for: ndarray | None = None  # in a pool, how many samples of its class each represents
    reads: Reads | None = None  # where the design's units are sets of cells
    depths: ndarray | None = None  # of bulk counts: the reads behind a normalised amount of 1

    @property
    def n_samples(self) -> int:
        return self.X.shape[0]

    @property
    def n_contrasts(self) -> int:
        return len(self.outcome.contrasts)

    @property
    def loss(self) -> Loss:
        return replace(self.settings.loss, of=self.outcome.loss_of)

    @cached_property
    def moments(self) -> Moments:
        """By class."""
        return Moments(self.X, self.outcome.codes)

    @cached_property
    def is_subsampled(self) -> bool:
        sides = (self.outcome.signs(c) == s for c in range(self.n_contrasts) for s in (-1, 1))
        return any(side.sum() > self.settings.max_per_side for side in sides)

    def rng(self, *purpose: int) -> np.random.Generator:
        """A stream that depends on the seed and its purpose, not on who draws from it or when."""
        return np.random.default_rng(np.random.SeedSequence(self.settings.seed, spawn_key=purpose))


def ceiling_from(wrong_labels: object, *, trust_labels: bool) -> float:
    """The largest share of wrong labels, from the two options that say it."""
    if wrong_labels is None:
        return 0.0 if trust_labels else WRONG_LABELS
    if not (isinstance(wrong_labels, Real) and 0 <= float(wrong_labels) < 1):
        raise InputError(
            f"{option('wrong_labels')} is a share from 0 to below 1, such as 0.2, not "
            f"{wrong_labels!r}."
        )
    if trust_labels and wrong_labels:
        raise InputError(
            f"Give {option('trust_labels', True)} or {option('wrong_labels')}, not both."
        )
    return float(wrong_labels)


def check_counts(
    n_folds: int, n_repeats: int | None, n_permutations: int | None = None, fdr: float = 0.1
) -> None:
    """None stands for a number that follows the data."""
    _check_count("folds", n_folds, 2)
    _check_count("repeats", n_repeats, 1)
    _check_count("models", n_repeats and n_folds * n_repeats, 2)
    _check_count("permutations", n_permutations, 0)
    if not 0.0001 <= fdr < 1:
        raise InputError(f"The false discovery rate must be from 0.0001 to below 1, not {fdr}.")


def _check_count(name: str, count: int | None, least: int) -> None:
    if count is not None and not (isinstance(count, int | np.integer) and least <= count <= _LIMIT):
        raise InputError(
            f"The number of {name} must be a whole number from {least} to {_LIMIT:,}, not {count}."
        )


def seed_from(rng: object) -> int:
    """One whole number from a seed, a NumPy generator, or None for a fresh one."""
    if isinstance(rng, int | np.integer) and 0 <= rng < 2**63:
        return int(rng)
    if rng is None or isinstance(rng, np.random.Generator | np.random.RandomState):
        source = np.random.default_rng() if rng is None else rng
        return int.from_bytes(source.bytes(4))
    raise InputError(f"The seed must be a whole number from 0 to 2**63 - 1, not {rng!r}.")
