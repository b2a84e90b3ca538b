"""The order of the genes, and how steadily models agree on them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy import ndarray
from scipy import sparse

from srdgene.selection.engine import GeneStatistics
from srdgene.study.study import REST, Study
from srdgene.testing.genes import GeneTest
from srdgene.testing.units import members_of
from srdgene.values.layout import weighted_means

# A marker is this many standard errors above every other class, and the nearest class has at most
# this share of its lead over the lowest. Both are conventions, and were not tuned.
_CLEAR_LEAD, _MOST_SHARED = 2.0, 0.8


def gene_orders(
    study: Study,
    found: Sequence[GeneStatistics],
    tests: Sequence[GeneTest],
    fdr: float,
    names: ndarray | None = None,
) -> ndarray:
    """Contrasts x genes, from best to worst: selected genes first, by frequency, then by evidence.

    Among many classes against the rest, markers come first. `names` sorts exact copies of a gene.
    """
    has_rest = study.contrasts[0].negative == REST and study.codes.max() > 1
    profiles = ClassProfiles.of(study) if has_rest else None
    orders = []
    for contrast, genes, test in zip(study.contrasts, found, tests, strict=True):
        keys = [test.evidence, genes.count]
        if profiles is not None:
            keys.append((test.effect > 0) * (1 + profiles.specificity(contrast.positive)))
        orders.append(_falling([*keys, test.q_value <= fdr], names))
    return np.array(orders)


def papers_orders(
    found: Sequence[GeneStatistics], tests: Sequence[GeneTest], names: ndarray
) -> ndarray:
    """As `gene_orders`, by frequency alone, and then by the size of the coefficient."""
    return np.array(
        [
            _falling([np.abs(test.effect), genes.score, genes.mean_abs_coef, genes.count], names)
            for genes, test in zip(found, tests, strict=True)
        ]
    )


def _falling(keys: list[ndarray], names: ndarray | None) -> ndarray:
    """The last key counts most."""
    return np.lexsort([*([] if names is None else [names]), *(-1.0 * key for key in keys)])


def ranks_in_turn(orders: ndarray, tests: Sequence[GeneTest]) -> ndarray:
    """Each gene's place, from 1, when the contrasts take turns to name their next gene."""
    places = orders.argsort(axis=1)
    best, genes = places.argmin(axis=0), np.arange(places.shape[1])
    evidence = np.array([test.evidence for test in tests])[best, genes]
    return np.lexsort((-evidence, places.min(axis=0))).argsort() + 1


@dataclass(frozen=True)
class ClassProfiles:
    """Classes x genes."""

    means: ndarray
    squared_errors: ndarray

    @classmethod
    def of(cls, study: Study) -> "ClassProfiles":
        members = members_of(study.codes, len(study.codes))[0]
        means = weighted_means(members, study.X)
        squares = study.X.power(2) if sparse.issparse(study.X) else np.square(study.X, dtype=float)
        variances = np.nan_to_num(weighted_means(members, squares) - means**2).clip(min=0)
        # A class that never has a value is below all that do.
        means = np.where(np.isnan(means), np.fmin.reduce(means) - 1, means)
        return cls(means, variances / np.bincount(study.codes)[:, None])

    def specificity(self, code: int) -> ndarray:
        """By gene: 2 for a marker of the class, 1 if it is merely highest there, and else 0."""
        others, genes = np.delete(np.arange(len(self.means)), code), np.arange(self.means.shape[1])
        nearest = others[self.means[others].argmax(axis=0)]
        lead = self.means[code] - self.means[nearest, genes]
        error = np.sqrt(self.squared_errors[code] + self.squared_errors[nearest, genes])
        over_lowest = self.means[code] - self.means.min(axis=0)
        is_marker = (lead > _CLEAR_LEAD * error) & (lead > (1 - _MOST_SHARED) * over_lowest)
        return (lead > 0) * 1 + is_marker


def nogueira_stability(frequencies: ndarray, n_models: int) -> float:
    """1 if all models choose the same genes, about 0 if by chance (Nogueira et al. 2018)."""
    share = frequencies.mean()
    if n_models < 2 or not 0 < share < 1:
        return float("nan")
    spread = n_models / (n_models - 1) * (frequencies * (1 - frequencies)).mean()
    return float(1 - spread / (share * (1 - share)))
