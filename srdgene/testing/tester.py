"""Tests on one set of units, which several contrasts may share."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy import ndarray
from scipy.special import ndtr

from srdgene.testing.doubt import Sides, true_sides
from srdgene.testing.models.counts import CountTest
from srdgene.testing.models.linear import Evidence, LinearTest
from srdgene.testing.models.moderation import SMALLEST_P, q_values
from srdgene.testing.models.presence import with_presence
from srdgene.testing.null import checked_genes, inflation, permuted
from srdgene.testing.sharpening import Sharpener
from srdgene.testing.units import Units
from srdgene.values.layout import densified

_MOST_SHARPENED = 400  # units; with more, the predictor's scores are sharp enough
_MOST_GENES_SHARPENED = 30_000
_LABELS_SAY_MORE = 0.02  # a q-value


class Verdict(NamedTuple):
    evidence: Evidence
    p_value: ndarray
    q_value: ndarray
    inflation: float


@dataclass(frozen=True)
class Tester:
    units: Units

    @cached_property
    def linear(self) -> LinearTest:
        return LinearTest(self.units)

    def _can_test(self, label: ndarray) -> bool:
        nuisance = self.units.nuisance
        return nuisance.df > 0 and bool(np.abs(nuisance.remove(label)).max() > 1e-3)

    def test(
        self, sides: Sides, n_permutations: int, least_inflation: float, rng: np.random.Generator
    ) -> Verdict:
        """Without permutations, or degrees of freedom, there are effects but no p-values."""
        units, linear, label = self.units, self.linear, sides.tested
        least, can_test = least_detected(sides.expected), self._can_test(label)
        testable = (linear.n_detected >= least) & can_test
        test = linear if units.reads is None else CountTest(units, units.reads)
        evidence = with_presence(test(label, testable), linear, label, least)
        if not (n_permutations and can_test):
            return Verdict(
                evidence, np.full(len(testable), np.nan), np.full(len(testable), np.nan), 1.0
            )
        genes = checked_genes(linear.filled, np.setdiff1d(np.flatnonzero(testable), linear.gaps[0]))
        shuffles = permuted(label, units.blocks, n_permutations, rng)
        plain = replace(units, values=linear.filled[:, genes], depths=units.depths + np.inf)
        widened = max(inflation(LinearTest(plain), label, shuffles), least_inflation)
        p_value, q_value = _p_and_q(evidence.z / widened)
        return Verdict(evidence, p_value, q_value, widened)

    @cached_property
    def _sharpener(self) -> Sharpener | None:
        units, n = self.units, len(self.units.codes)
        genes = np.flatnonzero(self.linear.n_detected >= min(10, n // 4))
        if n > _MOST_SHARPENED or len(genes) < n:
            return None
        values = densified(self.linear.filled[:, genes[:: -(-len(genes) // _MOST_GENES_SHARPENED)]])
        return Sharpener.of(values, units.covariates, units.donors)

    def true_sides(self, labels: ndarray, scores: ndarray) -> Sides | None:
        """None where the labels stand. `scores` are the predictor's, by sample of the study."""
        if not self._can_test(labels):
            return None
        sides = true_sides(labels, self.units.members @ scores, self._sharpener)
        if sides is None or not (sides.expected * labels < 0).any():
            return None
        # If those are the true sides, the labels can tell nothing more about any gene.
        covariates = np.column_stack([self.units.covariates, sides.tested])
        beyond = LinearTest(replace(self.units, covariates=covariates))
        if beyond.units.nuisance.df < 1 or not self._can_test(sides.tested):
            return None
        more = beyond(labels, self.linear.n_detected >= least_detected(labels))
        return sides if _p_and_q(more.z)[1].min() > _LABELS_SAY_MORE else None


def least_detected(labels: ndarray) -> int:
    """In how many units a gene must be seen to be worth a test, whichever units they are.

    It is enough that they would all lie on the smaller side by a chance of 1 in 1,000.
    """
    smaller = int(min((labels > 0).sum(), (labels < 0).sum()))
    telling = ceil(np.log(1e-3) / np.log(smaller / len(labels)))
    return max(min(telling, ceil(0.7 * smaller)), min(3, smaller))


def _p_and_q(z: ndarray) -> ndarray:
    """Both are 1 for a gene that was not tested, which does not count against the rest."""
    tested, both = np.isfinite(z), np.ones((2, len(z)))
    both[0, tested] = np.maximum(2 * ndtr(-np.abs(z[tested])), SMALLEST_P)
    both[1, tested] = q_values(both[0, tested])
    return both
