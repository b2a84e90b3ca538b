"""What the genes are to tell: classes, and the contrasts between them."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy import ndarray

REST = -1


class Contrast(NamedTuple):
    """One class against another, or against `REST`."""

    positive: int
    negative: int = REST

    def signs(self, codes: ndarray) -> ndarray:
        """+1 and -1 for the two sides, and 0 for the classes outside the contrast."""
        is_positive = codes == self.positive
        is_negative = ~is_positive if self.negative == REST else codes == self.negative
        return is_positive * 1.0 - is_negative


@dataclass(frozen=True)
class Classes:
    """Arrays have an entry for each sample."""

    rows: ndarray  # of the caller's matrix
    codes: ndarray  # numbered by first appearance, so that the names do not matter
    names: list[str]
    contrasts: tuple[Contrast, ...]
    pools: dict[str, list[str]] = field(default_factory=dict)  # those that stand for several labels

    loss_of: ClassVar[Literal["signs", "numbers", "events"]] = "signs"
    metric: ClassVar[str] = "auc"  # the summary's key for how well scores rank the samples

    @classmethod
    def unnamed(cls, codes: ndarray, contrasts: tuple[Contrast, ...]) -> "Classes":
        return cls(np.arange(len(codes)), codes, list(map(str, range(codes.max() + 1))), contrasts)

    def among(self, samples: ndarray) -> "Classes":
        """Some of the samples, with the classes numbered as before."""
        return replace(self, rows=self.rows[samples], codes=self.codes[samples])

    def in_cohorts(self, cohorts: ndarray) -> Self:
        """For an outcome that is compared only within a cohort."""
        return self

    def only(self, kept: ndarray) -> "Classes":
        """The classes of the mask `kept`, numbered anew, and the contrasts between them."""
        inside = kept[self.codes]
        codes, old_codes = pd.factorize(self.codes[inside])
        new = {int(old): code for code, old in enumerate(old_codes)} | {REST: REST}
        contrasts = tuple(
            Contrast(new[positive], new[negative])
            for positive, negative in self.contrasts
            if positive in new and negative in new
        )
        names = [self.names[old] for old in old_codes]
        return Classes(self.rows[inside], codes, names, contrasts, self.pools)

    @property
    def sizes(self) -> ndarray:
        return np.bincount(self.codes, minlength=len(self.names))

    @property
    def distinct(self) -> ndarray:
        """A code that the samples with the same outcome share."""
        return self.codes

    def signs(self, contrast: int) -> ndarray:
        return self.contrasts[contrast].signs(self.codes)

    @property
    def reference(self) -> int:
        """The class that the others are compared with, or `REST`."""
        return self.contrasts[0].negative

    @property
    def has_baseline(self) -> bool:
        """Whether some class has no contrast of its own: a reference, or the rest."""
        return len(self.names) > len(self.contrasts)

    @cached_property
    def target_of_class(self) -> ndarray:
        """What a prediction should say: the number of the class's contrast, or the one after."""
        targets = np.full(len(self.names), len(self.contrasts))
        targets[[contrast.positive for contrast in self.contrasts]] = range(len(self.contrasts))
        return targets

    @cached_property
    def targets(self) -> ndarray:
        return self.target_of_class[self.codes]

    @property
    def groups(self) -> list[str]:
        """The class of each contrast."""
        return [self.names[contrast.positive] for contrast in self.contrasts]

    @property
    def target_names(self) -> list[str]:
        return [*self.groups, self.reference_name] if self.has_baseline else self.groups

    @property
    def reference_name(self) -> str:
        if self.reference != REST:
            return self.names[self.reference]
        return "all others" if "rest" in self.names else "rest"

    def labels_of(self, codes: ndarray) -> list[str]:
        """The values of the column that these classes stand for."""
        names = (self.names[code] for code in codes)
        return [label for name in names for label in self.pools.get(name, [name])]
