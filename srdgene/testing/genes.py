"""The gene test of each contrast, on its true sides as far as they can be told."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import ceil

import numpy as np
from numpy import ndarray
from scipy.special import ndtr

from srdgene.prediction.calibration import class_scores, lead
from srdgene.running.runner import one_blas_thread
from srdgene.study.study import REST, Stream, Study, signs_of
from srdgene.testing.clusters import clustering_inflation, depths
from srdgene.testing.counts import CountTest
from srdgene.testing.doubt import Sides, true_sides
from srdgene.testing.linear import Evidence, LinearTest
from srdgene.testing.moderation import SMALLEST_P, q_values
from srdgene.testing.null import checked_genes, inflation, permuted
from srdgene.testing.presence import with_presence
from srdgene.testing.sharpening import Sharpener
from srdgene.testing.units import Reads, Units
from srdgene.values.layout import densified

_MOST_SHARPENED = 400  # units; with more, the predictor's scores are sharp enough
_MOST_GENES_SHARPENED = 30_000
_LABELS_SAY_MORE = 0.02  # a q-value


@dataclass(frozen=True)
class GeneTest:
    """One contrast's test. P-values and q-values are NaN if none may be given."""

    p_value: ndarray
    q_value: ndarray
    q_value_given_labels: ndarray
    effect: ndarray  # the difference between the sides, on the scale of the values
    half_width: ndarray  # of its 95% interval
    evidence: ndarray  # the effect against the noise, in a form that repeats between studies
    sides: ndarray  # by sample: the expected side, from -1 to 1; 0 outside the contrast
    n_tested: int
    inflation: float  # what the z-scores were divided by

    @property
    def has_q_values(self) -> bool:
        return not np.isnan(self.q_value).all()


def gene_tests(
    study: Study,
    scores: ndarray | None,
    n_permutations: int,
    *,
    reads: Reads | None = None,
    are_clusters: bool = False,
) -> list[GeneTest]:
    """`scores` are the predictor's, out of fold, as samples x contrasts; None trusts the labels."""
    units, tests = Units.of(study, reads), []
    with one_blas_thread():
        n_permutations *= study.no_error_rate is None
        least_inflation = clustering_inflation(study) if are_clusters else 1.0
        if are_clusters and reads is None:
            units = replace(
                units, covariates=np.hstack([units.covariates, units.members @ depths(study.X)])
            )
        leads = (
            None if scores is None or are_clusters or not n_permutations else _leads(study, scores)
        )
        tester = _Tester(units)
        for number, contrast in enumerate(study.contrasts):
            labels = signs_of(units.codes, contrast)
            inside = labels != 0
            here = tester if inside.all() else _Tester(units.only(inside))
            predicted = None if leads is None else here.units.members @ leads[:, number]
            rng = study.rng(Stream.PERMUTATIONS, number)
            shuffle = partial(permuted, blocks=here.units.blocks, n=n_permutations, rng=rng)
            found = here.run(
                labels[inside], predicted, shuffle if n_permutations else None, least_inflation
            )
            tests.append(found)
    return tests


def _leads(study: Study, scores: ndarray) -> ndarray:
    if study.contrasts[0].negative != REST:
        return scores
    by_class = class_scores(scores, has_baseline=study.has_baseline)
    return np.column_stack([lead(by_class, number) for number in range(scores.shape[1])])


class _Tester:
    """Holds what the contrasts on one set of units share."""

    def __init__(self, units: Units) -> None:
        self.units, self.linear = units, LinearTest(units)
        self.test = self.linear if units.reads is None else CountTest(units, units.reads)

    def run(
        self,
        labels: ndarray,
        predicted: ndarray | None,
        shuffle: Callable[[ndarray], ndarray] | None,
        least_inflation: float,
    ) -> GeneTest:
        nuisance, least = self.units.nuisance, least_detected(labels)
        testable = self.linear.n_detected >= least
        can_test = nuisance.df > 0 and np.abs(nuisance.remove(labels)).max() > 1e-6

        def tested(label: ndarray) -> tuple[Evidence, ndarray, float]:
            evidence = with_presence(
                self.test(label, testable & can_test), self.linear, label, least
            )
            if shuffle is None or not can_test:
                return evidence, np.full((2, len(testable)), np.nan), 1.0
            divisor = max(self._inflation(label, shuffle(label), testable), least_inflation)
            return evidence, _p_and_q(evidence.z / divisor), divisor

        sides, given = Sides.as_given(labels), tested(labels)
        evidence, (p_value, q_value), divisor = given
        doubted = self._true_sides(labels, predicted, testable) if can_test else None
        if doubted is not None:
            sides = doubted
            evidence, (p_value, q_value), divisor = tested(sides.tested)
        free = nuisance.remove(sides.tested)
        per_side = 2 * (free @ free + 1e-12) / (free @ sides.expected + 1e-12)
        spreads = evidence.spread[np.isfinite(evidence.z)]
        # Genes that vary little owe their t to luck more often (Tusher et al. 2001).
        noise = evidence.spread + 2 * (np.median(spreads) if len(spreads) else 0.0) + 1e-30
        return GeneTest(
            p_value,
            q_value,
            given[1][1],
            per_side * evidence.effect,
            per_side * evidence.half_width * divisor,
            np.abs(evidence.effect) / noise,
            (self.units.members > 0).T @ sides.expected,
            len(spreads),
            divisor,
        )

    def _inflation(self, label: ndarray, shuffles: ndarray, testable: ndarray) -> float:
        linear, nuisance = self.linear, self.units.nuisance
        genes = checked_genes(linear.filled, np.setdiff1d(np.flatnonzero(testable), linear.gaps[0]))
        skew = linear.null_skew(label)[genes]
        values, free = linear.filled[:, genes], nuisance.remove(label)
        return inflation(values, nuisance, free, shuffles, linear.means[genes], skew)

    @cached_property
    def _sharpener(self) -> Sharpener | None:
        units, n = self.units, len(self.units.codes)
        genes = np.flatnonzero(self.linear.n_detected >= min(10, n // 4))
        if n > _MOST_SHARPENED or len(genes) < n:
            return None
        values = densified(self.linear.filled[:, genes[:: -(-len(genes) // _MOST_GENES_SHARPENED)]])
        return Sharpener.of(values, units.covariates, units.donors)

    def _true_sides(
        self, labels: ndarray, predicted: ndarray | None, testable: ndarray
    ) -> Sides | None:
        if predicted is None or (sides := true_sides(labels, predicted, self._sharpener)) is None:
            return None
        if not (sides.expected * labels < 0).any():
            return None
        # If those are the true sides, the labels can tell nothing more about any gene.
        covariates = np.column_stack([self.units.covariates, sides.tested])
        beyond = replace(self.units, covariates=covariates)
        if beyond.nuisance.df < 1 or np.abs(self.units.nuisance.remove(sides.tested)).max() < 0.1:
            return None
        rest = LinearTest(beyond)(labels, testable)
        return sides if _p_and_q(rest.z)[1].min() > _LABELS_SAY_MORE else None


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
