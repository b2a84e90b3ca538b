"""The quasi-likelihood test of summed reads, after Lund et al. 2012.

A donor may have ten cells of one class and a thousand of the other. The log of so few reads is
biased, and a negative binomial model of the reads themselves is not.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy import ndarray

from srdgene.differential.models.linear import Evidence, moderated
from srdgene.differential.models.regression import WeightedFit
from srdgene.differential.units import Units
from srdgene.study.study import Reads

# In a unit of the mean size. They keep the effect finite where a side has no reads.
_PRIOR_READS = 0.125
_STEPS = 6
_FIRST_DISPERSION, _DISPERSIONS = 0.1, (0.005, 4.0)


@dataclass(frozen=True)
class CountTest:
    units: Units
    reads: Reads

    @cached_property
    def _counts(self) -> ndarray:
        counts, sizes = self.reads
        return counts + (_PRIOR_READS * sizes / sizes.mean())[:, None]

    @cached_property
    def _start(self) -> ndarray:
        sizes = self.reads.sizes
        return np.outer(sizes / sizes.sum(), self._counts.sum(axis=0))

    def _fit(
        self, counts: ndarray, means: ndarray, label: ndarray | None, dispersion: float
    ) -> tuple[WeightedFit, ndarray]:
        """By Newton's method from `means`. Returns the last step's fit, and the new means."""
        sizes = self.reads.sizes[:, None]
        for _ in range(_STEPS):
            damped = 1 + dispersion * means
            weights = means * (1 + dispersion * counts) / damped**2
            logs = np.log(means / sizes)
            working = logs + np.clip((counts - means) / (damped * weights), -3, 3)
            fit = self.units.nuisance.weighted_fit(working, weights, label)
            means = np.exp(fit.fitted) * sizes
        return fit, means

    def _dispersion(self, label: ndarray) -> float:
        """Of the most expressed genes, where the noise of counting does not hide it."""
        genes = np.argsort(-self._start[0], kind="stable")[
            : np.clip(len(self._start[0]) // 4, 20, 500)
        ]
        counts = self._counts[:, genes]
        means = self._fit(counts, self._start[:, genes], label, _FIRST_DISPERSION)[1]
        excess = np.square(counts - means) * len(label) / max(self.units.nuisance.df, 1) - means
        weights = 1 / (1 + _FIRST_DISPERSION * means) ** 2
        by_gene = (weights * excess).sum(axis=0) / (weights * means**2).sum(axis=0)
        return float(np.clip(by_gene.mean(), *_DISPERSIONS))

    def __call__(self, label: ndarray, testable: ndarray) -> Evidence:
        counts, dispersion = self._counts, self._dispersion(label)
        without = self._fit(counts, self._start, None, dispersion)[1]
        fit, means = self._fit(counts, without, label, dispersion)

        def deviances(means: ndarray) -> ndarray:
            size = 1 / dispersion
            terms = counts * np.log(counts / means)
            return 2 * (terms - (counts + size) * np.log((counts + size) / (means + size))).sum(0)

        left = np.maximum(deviances(means), 0.0)
        explained = np.maximum(deviances(without) - left, 0.0)
        # A unit that expects next to no reads cannot stray from that, so it tells of no variance.
        informative = (1 - np.exp(-4 * means)).mean(axis=0)
        df = np.maximum(self.units.nuisance.df * informative, 0.1).round(1)
        # Where donors go opposite ways the likelihood is flat, and the steps end anywhere on it.
        effect = np.where(explained > 0, fit.effect, 0.0)
        evidence = moderated(effect, fit.information, left, df, self._start[0], testable, explained)
        return evidence._replace(spread=evidence.half_width)
