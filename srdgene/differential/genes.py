"""The gene test of each contrast, on its true sides as far as they can be told."""

from dataclasses import dataclass, replace
from multiprocessing.pool import ThreadPool
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from srdgene.differential.clusters import clustering_inflation, depth_terms
from srdgene.differential.labels.model import LabelModel, Sides
from srdgene.differential.pairs import paired_again, with_one_rest, without_few_singles
from srdgene.differential.tester import Significance, Tester, p_and_q
from srdgene.differential.trends import trend_tester
from srdgene.differential.units import Units
from srdgene.matrix import Matrix
from srdgene.running.runner import one_blas_thread
from srdgene.study.columns import crossed
from srdgene.study.outcome import Contrast
from srdgene.study.responses.response import Response
from srdgene.study.study import Stream, Study


class Difference(NamedTuple):
    """Between the two sides, by gene, on the scale of the values."""

    effect: ndarray
    half_width: ndarray  # of its 95% interval
    sides: ndarray  # by sample: from -1 to 1, and 0 outside the contrast


@dataclass(frozen=True)
class GeneTest:
    """One contrast's test. P-values and q-values are NaN if none may be given."""

    statistic: ndarray  # the signed z-score; 0 for a gene that was not tested
    p_value: ndarray
    q_value: ndarray
    p_value_given_labels: ndarray
    q_value_given_labels: ndarray
    given: Difference
    corrected: Difference | None  # where labels were overruled
    evidence: ndarray  # the effect against the noise, in a form that repeats between studies
    tested: ndarray  # a mask: the others are too rarely detected
    inflation: float  # what the z-scores were divided by
    chance_of_agreement: float = 0.0  # of the corrected sides with unrelated labels

    @property
    def effect(self) -> ndarray:
        return self.given.effect

    @property
    def has_q_values(self) -> bool:
        return not np.isnan(self.q_value).all()


def gene_tests(
    study: Study,
    labels: LabelModel,
    n_permutations: int,
    *,
    are_clusters: bool = False,
    centred: bool = False,
    n_threads: int = 1,
) -> list[GeneTest]:
    units = Units.of(study)
    if are_clusters and study.reads is None:
        with_depths = np.hstack([units.covariates, units.members @ depth_terms(study.X)])
        units = replace(units, covariates=with_depths)
    of_all = Tester(units, centred)

    def test(number: int) -> GeneTest:
        contrast = study.outcome.contrasts[number]
        own = units if isinstance(study.outcome, Response) else _of_contrast(units, contrast)
        tester = of_all if own is units else Tester(own, centred)
        least_inflation = clustering_inflation(study, number) if are_clusters else 1.0
        checks = n_permutations, least_inflation, study.rng(Stream.PERMUTATIONS)
        signs = contrast.signs(own.codes)
        if isinstance(study.outcome, Response):
            tester, label, per_side = trend_tester(study.outcome, own)
            return _as_gene_test(tester.test(label, *checks), per_side, study.outcome.signs(0))
        given = _gene_test(own, Sides(signs, signs, 0.0), tester.test(signs, *checks))
        if (of_samples := labels.sides(number)) is None:
            return given
        if _has_single_samples(study) and study.reads is None:
            tester, sides = _paired_as_they_look(study, contrast, of_samples)
        else:
            sides = _means(own.members, of_samples)
            if (sides.expected * signs > 0).all():  # only some of a sample's cells
                return given
        corrected = _gene_test(tester.units, sides, tester.test(sides.tested, *checks))
        return _true_either_way(given, corrected, sides.chance)

    with one_blas_thread():
        first, others = test(0), range(1, study.n_contrasts)  # it fills what the others share
        if n_threads == 1 or not others:
            return [first, *map(test, others)]
        with ThreadPool(min(n_threads, len(others))) as pool:
            return [first, *pool.map(test, others, 1)]


def _true_either_way(given: GeneTest, corrected: GeneTest, chance: float) -> GeneTest:
    """The corrected test, as far as it also holds if the overruled labels were right.

    Its genes then differ between the labels too, by less, but only as surely as the classes that
    were found agree with the labels.
    """
    if not (given.has_q_values and corrected.has_q_values):
        return given
    statistic = np.where(corrected.effect * given.effect > 0, corrected.statistic, 0.0)
    p_value, q_value = p_and_q(np.where(corrected.statistic != 0, statistic, np.nan))
    return replace(
        corrected,
        statistic=statistic,
        p_value=np.maximum(p_value, np.minimum(chance, given.p_value)),
        q_value=np.maximum(q_value, np.minimum(chance, given.q_value)),
        p_value_given_labels=given.p_value,
        q_value_given_labels=given.q_value,
        chance_of_agreement=chance,
        given=given.given,
        corrected=corrected.given,
    )


def _of_contrast(units: Units, contrast: Contrast) -> Units:
    units = units.only(contrast.signs(units.codes) != 0)
    units = with_one_rest(units, contrast.signs(units.codes))
    return without_few_singles(units, contrast.signs(units.codes))


def _paired_as_they_look(study: Study, contrast: Contrast, sides: Sides) -> tuple[Tester, Sides]:
    """A wrong label made a patient's two samples one unit, which are now a pair again."""
    samples = Units.of(study, by_sample=True)
    samples = samples.only(contrast.signs(samples.codes) != 0)
    paired = paired_again(samples, samples.members @ sides.expected > 0)
    sides = _means(paired.members, sides)
    return Tester(without_few_singles(paired, sides.tested)), sides


def _means(members: Matrix, sides: Sides) -> Sides:
    return Sides(members @ sides.expected, members @ sides.tested, sides.chance)


def _has_single_samples(study: Study) -> bool:
    """Whether the study is paired, and a donor mostly gave one sample of a class."""
    if study.design.donors is None or study.design.pairs is None:
        return False
    return bool(
        study.n_samples <= 1.5 * (crossed(study.design.donors, study.outcome.codes).max() + 1)
    )


def _gene_test(units: Units, sides: Sides, significance: Significance) -> GeneTest:
    free = units.nuisance.remove(sides.tested)
    # What was tested is an instrument for the side, and of a slightly different size.
    per_side = 2 * (free @ free + 1e-12) / (free @ sides.expected + 1e-12)
    return _as_gene_test(significance, per_side, (units.members > 0).T @ sides.expected)


def _as_gene_test(significance: Significance, per_side: float, sides: ndarray) -> GeneTest:
    evidence = significance.evidence
    spreads = evidence.spread[np.isfinite(evidence.z)]
    # Genes that vary little owe their t to luck more often (Tusher et al. 2001).
    noise = evidence.spread + 2 * (np.median(spreads) if len(spreads) else 0.0) + 1e-30
    difference = Difference(
        per_side * evidence.effect,
        abs(per_side) * evidence.half_width * significance.inflation,
        sides,
    )
    return GeneTest(
        statistic=np.nan_to_num(evidence.z / significance.inflation),
        p_value=significance.p_value,
        q_value=significance.q_value,
        p_value_given_labels=significance.p_value,
        q_value_given_labels=significance.q_value,
        given=difference,
        corrected=None,
        evidence=np.abs(evidence.effect) / noise,
        tested=np.isfinite(evidence.z),
        inflation=significance.inflation,
    )
