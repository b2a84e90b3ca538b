"""Tests on one set of units, which several contrasts may share."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy import ndarray
from scipy.special import ndtr

from srdgene.differential.models.counts import CountTest
from srdgene.differential.models.linear import Evidence, LinearTest
from srdgene.differential.models.moderation import SMALLEST_P, q_values
from srdgene.differential.models.presence import with_presence
from srdgene.differential.null import checked_genes, inflation, permuted
from srdgene.differential.units import Units


class Significance(NamedTuple):
    evidence: Evidence
    p_value: ndarray
    q_value: ndarray
    inflation: float


@dataclass(frozen=True)
class Tester:
    units: Units
    centred: bool = False  # see `LinearTest`

    @cached_property
    def linear(self) -> LinearTest:
        return LinearTest(self.units, self.centred)

    def _can_test(self, label: ndarray) -> bool:
        nuisance = self.units.nuisance
        return nuisance.df > 0 and bool(np.abs(nuisance.remove(label)).max() > 1e-3)

    def evidence(self, label: ndarray, testable: ndarray) -> Evidence:
        reads = self.units.reads
        test = self.linear if reads is None else CountTest(self.units, reads)
        return with_presence(test(label, testable), self.linear, label, least_detected(label))

    def test(
        self, label: ndarray, n_permutations: int, least_inflation: float, rng: np.random.Generator
    ) -> Significance:
        """Without permutations, or degrees of freedom, there are effects but no p-values."""
        units, linear = self.units, self.linear
        least, can_test = least_detected(label), self._can_test(label)
        testable = (
            (linear.n_detected >= least) & (linear.n_reads >= telling_count(label)) & can_test
        )
        evidence = self.evidence(label, testable)
        if not (n_permutations and can_test):
            return Significance(
                evidence, np.full(len(testable), np.nan), np.full(len(testable), np.nan), 1.0
            )
        genes = checked_genes(linear.filled, np.setdiff1d(np.flatnonzero(testable), linear.gaps[0]))
        shuffles = permuted(label, units.blocks, n_permutations, rng)
        plain = replace(units.with_values(linear.filled[:, genes]), depths=units.depths + np.inf)
        widened = max(inflation(LinearTest(plain), label, shuffles), least_inflation)
        p_value, q_value = p_and_q(evidence.z / widened)
        return Significance(evidence, p_value, q_value, widened)


def telling_count(labels: ndarray) -> int:
    """So many reads, or units, would all lie on the smaller side by a chance of 1 in 1,000."""
    return ceil(np.log(1e-3) / np.log(_smaller_side(labels) / len(labels)))


def least_detected(labels: ndarray) -> int:
    """In how many units a gene must be seen to be worth a test, whichever units they are."""
    smaller = _smaller_side(labels)
    return max(min(telling_count(labels), ceil(0.7 * smaller)), min(3, smaller))


def _smaller_side(labels: ndarray) -> int:
    return max(int(min((labels > 0).sum(), (labels < 0).sum())), 1)


def p_and_q(z: ndarray) -> ndarray:
    """Both are 1 for a gene that was not tested, which does not count against the rest."""
    tested, both = np.isfinite(z), np.ones((2, len(z)))
    both[0, tested] = np.maximum(2 * ndtr(-np.abs(z[tested])), SMALLEST_P)
    both[1, tested] = q_values(both[0, tested])
    return both
