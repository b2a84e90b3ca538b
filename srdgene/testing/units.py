"""The units that carry labels: the study's samples, or sets of them that share one label."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy import ndarray
from scipy import sparse

from srdgene.solver.design import Matrix
from srdgene.study.setup import Setup
from srdgene.study.study import Study
from srdgene.testing.regression import Nuisance
from srdgene.values.layout import densified, weighted_means
from srdgene.values.logarithm import Logarithm
from srdgene.values.scale import choose_transform


class Reads(NamedTuple):
    counts: ndarray  # units x genes
    sizes: ndarray

    @property
    def logged(self) -> ndarray:
        return np.log1p(self.counts * (np.median(self.sizes) / self.sizes)[:, None])


@dataclass(frozen=True)
class Units:
    """Every array has an entry, or a row, for each unit."""

    members: sparse.csr_array  # units x samples, each row summing to 1
    values: Matrix  # float64
    codes: ndarray
    donors: ndarray
    pairs: ndarray
    blocks: ndarray
    covariates: ndarray
    reads: Reads | None = None  # of cells, summed

    @classmethod
    def of(cls, study: Study, reads: Reads | None = None) -> "Units":
        exchange, (members, firsts) = (
            study.exchange,
            members_of(study.exchange.units, len(study.codes)),
        )
        values = study.X if exchange.units is None else weighted_means(members, study.X)
        if reads is not None:
            values = reads.logged

        def of_units(by_sample: ndarray | None) -> ndarray:
            return np.zeros(len(firsts), np.int64) if by_sample is None else by_sample[firsts]

        covariates = (
            np.empty((len(study.codes), 0)) if study.covariates is None else study.covariates
        )
        return cls(
            members,
            values.astype(np.float64),
            study.codes[firsts],
            np.arange(len(firsts)) if study.donors is None else study.donors[firsts],
            of_units(exchange.pairs),
            of_units(exchange.blocks),
            members @ covariates,
            reads,
        )

    def only(self, kept: ndarray) -> "Units":
        if kept.all():
            return self
        rows = np.flatnonzero(kept)
        reads = self.reads and Reads(*(part[rows] for part in self.reads))
        arrays = {f.name: getattr(self, f.name)[rows] for f in fields(self) if f.name != "reads"}
        return Units(**arrays, reads=reads)

    def merged(self, keys: ndarray) -> tuple["Units", sparse.csr_array]:
        """One unit for each key, and the map from these units to the means of the new ones."""
        sums, firsts = members_of(keys, len(keys))
        sums, n_samples = sums.sign(), np.diff(self.members.indptr)
        means = sparse.csr_array(sums * n_samples / (sums @ n_samples)[:, None])
        reads = self.reads and Reads(*(sums @ part for part in self.reads))
        units = Units(
            means @ self.members,
            weighted_means(means, self.values) if reads is None else reads.logged,
            self.codes[firsts],
            self.donors[firsts],
            self.pairs[firsts],
            self.blocks[firsts],
            means @ self.covariates,
            reads,
        )
        return units, means

    @cached_property
    def nuisance(self) -> Nuisance:
        return Nuisance(np.unique(self.pairs, return_inverse=True)[1], self.covariates)


def members_of(units: ndarray | None, n_samples: int) -> tuple[sparse.csr_array, ndarray]:
    """Units x samples with rows that sum to 1, and a sample of each unit. Units are sorted."""
    samples = np.arange(n_samples)
    _, firsts, unit_of = np.unique(
        samples if units is None else units, return_index=True, return_inverse=True
    )
    return sparse.csr_array((1 / np.bincount(unit_of)[unit_of], (unit_of, samples))), firsts


def summed_reads(setup: Setup, logarithm: Logarithm) -> Reads | None:
    """Where units are sets of cells, their reads. All cells count, not only those of the pool."""
    design, values, _ = setup
    if design.dependence.units is None or not (logarithm.is_shallow and logarithm.holds_reads):
        return None
    unit_of = np.unique(design.dependence.units, return_inverse=True)[1]
    sums = np.zeros((unit_of.max() + 1, values.source.X.shape[1]))
    for place, block in values.source.blocks(design.classes.rows):
        block = sparse.csr_array(block, dtype=np.float64, copy=True)
        if np.isnan(block.data).any():
            return None
        block.eliminate_zeros()
        if values.transform.kind == "none":
            block.data = logarithm.amounts(block.data)
        one_read, filled = np.ones(block.shape[0]), np.diff(block.indptr) > 0
        if (block.data % 1).any():
            one_read[filled] = np.minimum.reduceat(block.data, block.indptr[:-1][filled])
        present, within = np.unique(unit_of[place], return_inverse=True)
        sums[present] += densified(
            sparse.csr_array((1 / one_read, (within, np.arange(len(within))))) @ block
        )
    sums = sums[np.unique(unit_of[values.pool])]
    own = values.transform.reference
    by_chosen_genes = own is not None and own.rule == "housekeeping"
    sizes = (values.transform if by_chosen_genes else choose_transform("counts", sums)).sizes(sums)
    return Reads(sums[:, values.fitted], np.maximum(sizes, 1e-6 * sizes.max()))
