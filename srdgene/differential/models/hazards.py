"""A Cox model of each gene, by the likelihood ratio. In skewed genes the score test errs often."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy import ndarray
from scipy import sparse
from scipy.special import ndtri

from srdgene.differential.models.linear import Evidence
from srdgene.matrix import Matrix
from srdgene.study.responses.survival import Survival
from srdgene.study.responses.unpenalised import regress
from srdgene.values.layout import densified

_CHUNK = 2**16  # values
_MOST_STEPS, _LONGEST_STEP = 12, 1.0
_SETTLED = 0.02  # of a step, in log hazard ratios per SD; the error after it is about its square
_BARTLETT = 3.0  # in n samples the ratio of a null gene is larger by up to about this over n
_LARGEST_LOG = 30.0  # of a relative hazard, which single precision must hold


@dataclass(frozen=True)
class HazardTest:
    """The covariates keep the coefficients that they have alone, and each gene is made orthogonal
    to them in the likelihood. That is the joint fit to the second order.
    """

    survival: Survival
    covariates: ndarray

    @cached_property
    def offsets(self) -> ndarray:
        ones = np.ones(len(self.covariates))
        fit = regress(lambda scores: self.survival.derivatives(scores, ones), self.covariates)
        return fit(self.covariates)

    @cached_property
    def _to_slopes(self) -> ndarray:
        """Covariates x units: from a gene's values to its regression on the covariates."""
        hessian = self.survival.derivatives(self.offsets, np.ones(len(self.offsets))).hessian
        bent = hessian(self.covariates)
        return (np.linalg.pinv(self.covariates.T @ bent, 1e-9) @ bent.T).astype(np.float32)

    def __call__(self, values: Matrix, testable: ndarray) -> Evidence:
        """The effect is the log of the hazard ratio for one SD of the gene."""
        genes, (n, n_genes) = np.flatnonzero(testable), values.shape
        z, (effect, half_width) = np.full(n_genes, np.nan), np.zeros((2, n_genes))
        by_gene = values.T.tocsr() if sparse.issparse(values) else values.T
        for some in np.array_split(genes, len(genes) // max(_CHUNK // n, 64) + 1):
            X = np.array(densified(by_gene[some]).T, np.float32, order="C")
            X -= X.mean(axis=0, dtype=np.float64).astype(np.float32)
            X /= np.sqrt(np.einsum("ij,ij->j", X, X) / (n - 1)) + np.float32(1e-30)
            if self.covariates.size:
                X -= self.covariates.astype(np.float32) @ (self._to_slopes @ X)
            effect[some], information, gain = self._fit(X)
            is_informed, ratio = information > 1e-3, 2 * gain / (1 + _BARTLETT / n)
            z[some] = np.where(is_informed, np.sign(effect[some]) * np.sqrt(ratio), np.nan)
            half_width[some] = ndtri(0.975) / np.sqrt(np.where(is_informed, information, np.nan))
        return Evidence(z, effect, half_width, np.ones(n_genes))

    def _fit(self, X: ndarray) -> ndarray:
        """By gene: the coefficient, its information, and the gain in the log-likelihood."""
        risk_sets, n_genes = self.survival.risk_sets, X.shape[1]
        base = np.exp(self.offsets - self.offsets.max()).astype(np.float32)[:, None]
        of_events, without = X[risk_sets.failing].sum(axis=0), risk_sets.at_risk(base)
        coef, _, gain = found = np.zeros((3, n_genes))
        bounds, open_genes = np.outer([-np.inf, np.inf], np.ones(n_genes)), np.arange(n_genes)
        risks, totals = base, without
        for _ in range(_MOST_STEPS):
            at, weighted = coef[open_genes], risks * X
            means = risk_sets.at_risk(weighted) / totals
            squares = risk_sets.at_risk(np.multiply(weighted, X, out=weighted)) / totals
            score = of_events[open_genes] - means.sum(axis=0)
            information = np.maximum((squares - means * means).sum(axis=0), 1e-6)
            # Where Newton's step would pass a point that was too far already, go half way there.
            bounds[(score < 0) * 1, open_genes] = at
            room = np.abs(bounds[(score >= 0) * 1, open_genes] - at)
            step = np.minimum(np.abs(score) / information, _LONGEST_STEP)
            step = np.copysign(np.where(step < room, step, room / 2), score)
            so_far = at * of_events[open_genes] - np.log(totals / without).sum(axis=0)
            gain[open_genes] = np.maximum(so_far + step * (score - step * information / 2), 0)
            found[:2, open_genes] = at + step, information
            if not (is_open := np.abs(step) > _SETTLED).any():
                break
            open_genes, X = open_genes[is_open], X.compress(is_open, axis=1)
            risks = X * coef[open_genes].astype(np.float32)
            risks = np.exp(risks.clip(-_LARGEST_LOG, _LARGEST_LOG, out=risks), out=risks)
            risks *= base
            totals = risk_sets.at_risk(risks)
        return found
