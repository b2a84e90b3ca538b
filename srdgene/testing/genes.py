"""The gene test of each contrast, on its true sides as far as they can be told."""

from dataclasses import dataclass, replace
from multiprocessing.pool import ThreadPool

import numpy as np
from numpy import ndarray

from srdgene.prediction.calibration import class_scores, lead
from srdgene.running.runner import one_blas_thread
from srdgene.study.columns import crossed
from srdgene.study.study import REST, Contrast, Stream, Study, signs_of
from srdgene.testing.clusters import clustering_inflation, depth_terms
from srdgene.testing.doubt import Sides
from srdgene.testing.pairs import paired_again, with_one_rest, without_few_singles
from srdgene.testing.tester import Tester, Verdict
from srdgene.testing.units import Reads, Units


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
    depths: ndarray | None = None,
    are_clusters: bool = False,
    n_threads: int = 1,
) -> list[GeneTest]:
    """`scores` are the predictor's, out of fold, as samples x contrasts; None trusts the labels."""
    n_permutations *= study.no_error_rate is None
    leads = None if scores is None or are_clusters or not n_permutations else _leads(study, scores)
    units = Units.of(study, reads, depths)
    if are_clusters and reads is None:
        with_depths = np.hstack([units.covariates, units.members @ depth_terms(study.X)])
        units = replace(units, covariates=with_depths)
    of_all = Tester(units)

    def test(number: int) -> GeneTest:
        contrast = study.contrasts[number]
        own = _of_contrast(units, contrast)
        tester = of_all if own is units else Tester(own)
        least_inflation = clustering_inflation(study, number) if are_clusters else 1.0
        checks = n_permutations, least_inflation, study.rng(Stream.PERMUTATIONS, number)
        sides = Sides.as_given(signs_of(own.codes, contrast))
        verdict = given = tester.test(sides, *checks)
        if leads is not None and (
            doubted := _doubt(study, depths, contrast, tester, leads[:, number])
        ):
            tester, sides = doubted
            verdict = tester.test(sides, *checks)
        return _gene_test(tester.units, sides, verdict, given.q_value)

    with one_blas_thread(), ThreadPool(min(n_threads, len(study.contrasts))) as pool:
        # The first fills what the others share.
        return [test(0), *pool.map(test, range(1, len(study.contrasts)), 1)]


def _leads(study: Study, scores: ndarray) -> ndarray:
    if study.contrasts[0].negative != REST:
        return scores
    by_class = class_scores(scores, has_baseline=study.has_baseline)
    return np.column_stack([lead(by_class, number) for number in range(scores.shape[1])])


def _of_contrast(units: Units, contrast: Contrast) -> Units:
    units = units.only(signs_of(units.codes, contrast) != 0)
    units = with_one_rest(units, signs_of(units.codes, contrast))
    return without_few_singles(units, signs_of(units.codes, contrast))


def _doubt(
    study: Study, depths: ndarray | None, contrast: Contrast, tester: Tester, scores: ndarray
) -> tuple[Tester, Sides] | None:
    """The true sides, and the units that they are of; None where the labels stand."""
    units = tester.units
    if not _has_single_samples(study) or units.reads is not None:
        sides = tester.true_sides(signs_of(units.codes, contrast), scores)
        return None if sides is None else (tester, sides)
    # A wrong label makes a patient's two samples one unit, so each sample is judged for itself.
    samples = Units.of(replace(study, exchange=replace(study.exchange, units=None)), depths=depths)
    samples = samples.only(signs_of(samples.codes, contrast) != 0)
    repeats = np.bincount(samples.donors)[samples.donors] > 1
    by_donor = np.where(repeats, samples.pairs.max() + 1 + samples.donors, samples.pairs)
    sides = Tester(replace(samples, pairs=by_donor)).true_sides(
        signs_of(samples.codes, contrast), scores
    )
    if sides is None:
        return None
    paired, means = paired_again(samples, sides.expected > 0)
    sides = Sides(means @ sides.expected, means @ sides.tested)
    return Tester(without_few_singles(paired, sides.tested)), sides


def _has_single_samples(study: Study) -> bool:
    """Whether the study is paired, and a donor mostly gave one sample of a class."""
    if study.donors is None or study.exchange.pairs is None:
        return False
    return bool(len(study.codes) <= 1.5 * (crossed(study.donors, study.codes).max() + 1))


def _gene_test(units: Units, sides: Sides, verdict: Verdict, given: ndarray) -> GeneTest:
    evidence, free = verdict.evidence, units.nuisance.remove(sides.tested)
    # What was tested is an instrument for the side, and of a slightly different size.
    per_side = 2 * (free @ free + 1e-12) / (free @ sides.expected + 1e-12)
    spreads = evidence.spread[np.isfinite(evidence.z)]
    # Genes that vary little owe their t to luck more often (Tusher et al. 2001).
    noise = evidence.spread + 2 * (np.median(spreads) if len(spreads) else 0.0) + 1e-30
    return GeneTest(
        verdict.p_value,
        verdict.q_value,
        given,
        per_side * evidence.effect,
        abs(per_side) * evidence.half_width * verdict.inflation,
        np.abs(evidence.effect) / noise,
        (units.members > 0).T @ sides.expected,
        len(spreads),
        verdict.inflation,
    )
