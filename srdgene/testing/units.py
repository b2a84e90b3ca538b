"""The units that carry a contrast's labels."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray
from scipy import sparse
from scipy.special import gammaln

from srdgene.fitting.training import draw_sides
from srdgene.study.study import Stream, Study

MIN_ARRANGEMENTS = 20  # fewer ways to permute the labels cannot show a rate as low as 0.1


@dataclass(frozen=True)
class Units:
    """The units that carry a contrast's labels: rows of the study, or means of several."""

    members: sparse.csr_array  # units x samples, each row summing to 1
    firsts: ndarray  # a sample of each unit
    y: ndarray
    blocks: ndarray

    @property
    def can_be_permuted(self) -> bool:
        sizes, positives = np.bincount(self.blocks), np.bincount(self.blocks, self.y > 0)
        log_ways = gammaln(sizes + 1) - gammaln(positives + 1) - gammaln(sizes - positives + 1)
        return bool(log_ways.sum() > np.log(MIN_ARRANGEMENTS - 0.5))


def label_units(study: Study, contrast: int) -> Units:
    signs, exchange = study.signs(contrast), study.exchange
    rows = np.flatnonzero(signs)
    if exchange.units is None:
        rows = firsts = draw_sides(study, rows, contrast, study.rng(Stream.SCORED_UNITS, contrast))[
            0
        ]
        unit_of = np.arange(len(rows))
    else:
        _, first, unit_of = np.unique(exchange.units[rows], return_index=True, return_inverse=True)
        firsts = rows[first]
    shares = 1 / np.bincount(unit_of)[unit_of]
    members = sparse.csr_array((shares, (unit_of, rows)), shape=(len(firsts), len(signs)))
    blocks = np.zeros(len(firsts), np.int64) if exchange.blocks is None else exchange.blocks[firsts]
    return Units(members, firsts, signs[firsts], blocks)
