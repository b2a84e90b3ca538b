"""How much the two sides of a contrast differ, as a biologist would say it."""

import math
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from srdgene.differential.genes import Difference
from srdgene.study.responses.numbers import Numbers
from srdgene.study.responses.survival import Survival
from srdgene.study.study import Study
from srdgene.values.assay import Assay
from srdgene.values.layout import weighted_means

_PRIOR_READS = 2.0  # added to each side's total


class Effects(NamedTuple):
    change: ndarray  # the log2 fold change, by gene; of a number, for each of its `steps`
    half_width: ndarray  # of its 95% interval
    means: ndarray  # side x gene


def side_weights(study: Study, sides: ndarray) -> ndarray:
    """2 x samples: how many samples of each side a row stands for. See `Difference`."""
    weights = (sides != 0) * (1.0 if study.stands_for is None else study.stands_for)
    return weights * (1 + np.outer([1, -1], sides)) / 2


def side_means(study: Study, sides: ndarray) -> ndarray:
    weights, moments = side_weights(study, sides), study.moments
    if (by_class := moments.by_set(weights)) is not None:
        return moments.means_of(moments.powers[0], by_class)
    return weighted_means(weights / weights.sum(axis=1, keepdims=True), study.X)


def shares_detected(study: Study, sides: ndarray) -> ndarray:
    """Of each side's samples, as they are labelled."""
    by_class = study.moments.by_set(side_weights(study, sides))
    return study.moments.means_of(study.moments.positives, by_class)


def effects_of(study: Study, difference: Difference, unit: ndarray | float = 1.0) -> Effects:
    """Every fold change has the sign of the tested effect, one of which is `unit` of the values."""
    assay, of_reads = study.assay, study.reads is not None
    difference = Difference(
        difference.effect * unit, difference.half_width * unit, difference.sides
    )
    weights = side_weights(study, difference.sides)
    means = side_means(study, difference.sides)
    if assay.is_scaled or isinstance(study.outcome, Survival):
        change = half_width = np.full(len(difference.effect), np.nan)
    elif of_reads or assay.form == "log":
        to_log2 = log2_per_unit(study)
        change, half_width = difference.effect * to_log2, difference.half_width * to_log2
    else:
        change, half_width = _ratio_of_amounts(difference, means, weights.sum(axis=1), assay)
    gap = study.outcome.gap_of_halves if isinstance(study.outcome, Numbers) else 1.0
    return Effects(change / gap, half_width / gap, means)


def log2_per_unit(study: Study) -> float:
    """Of a tested effect. NaN if the values are no logs."""
    if study.reads is not None:
        return math.log2(math.e)
    return math.log2(study.assay.base) if study.assay.form in ("log", "log1p") else math.nan


def _ratio_of_amounts(
    difference: Difference, means: ndarray, sizes: ndarray, assay: Assay
) -> tuple[ndarray, ndarray]:
    is_up, size = difference.effect > 0, np.abs(difference.effect)
    lower = np.nan_to_num(np.where(is_up, means[1], means[0])).clip(min=0)
    prior = _PRIOR_READS * assay.one_read / sizes.min()
    if assay.form == "log1p" and not assay.is_shallow:
        prior = min(assay.one_read / 2, 1.0)  # half a read in each sample, as voom adds
    low, high = (assay.amounts(mean) + prior for mean in (lower, lower + size))
    change = np.log2(high / low)
    half_width = difference.half_width * np.divide(
        change, size, out=np.zeros_like(size), where=size > 0
    )
    if assay.form == "log1p":  # a ratio is no surer than the reads of its lower side
        reads = low / assay.one_read * np.where(is_up, sizes[1], sizes[0])
        half_width = np.maximum(half_width, 1.96 * np.log2(math.e) / np.sqrt(reads))
    return np.copysign(change, difference.effect), half_width
