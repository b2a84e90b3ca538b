"""What the depth of a bulk sample does to the logs of its counts.

A value is log(1 + reads / depth). Arrays are units x genes, and `means` are the genes' mean values.
"""

import numpy as np
from numpy import ndarray

from srdgene.testing.regression import Nuisance

_LEAST_VARIANCE = 0.01  # between samples, of natural logs: about that of a cell line's replicates
_MOST_GENES = 500
_AMOUNTS = np.geomspace(1e-4, 1e7, 250)
_RATES = np.geomspace(1e-10, 40, 120)


def variance_between(values: ndarray, means: ndarray, depths: ndarray, nuisance: Nuisance) -> float:
    """What a typical bright gene has beyond the noise of counting, going by the deep units."""
    genes = np.flatnonzero(means >= np.median(means))
    genes = genes[:: -(-len(genes) // _MOST_GENES)]
    values, weights = values[:, genes], precisions(means[genes], depths, _LEAST_VARIANCE)
    fitted = nuisance.weighted_fit(values, weights, np.zeros(len(depths))).fitted
    squares = np.square(values - fitted) * len(depths) / max(nuisance.df + 1, 1)
    excess = squares - 1 / (np.outer(depths, np.expm1(means[genes])) + 1)
    return max(float(np.median((weights * excess).mean(axis=0))), _LEAST_VARIANCE)


def precisions(means: ndarray, depths: ndarray, between: float) -> ndarray:
    """As in voom, a log's variance is that between samples, plus 1 / the reads to expect."""
    weights = 1 / (between + 1 / (np.outer(depths, np.expm1(means).clip(min=0)) + 0.01))
    return weights / weights.mean(axis=0)


def log_biases(means: ndarray, depths: ndarray) -> ndarray:
    """How far each value lies from its gene's mean for its depth alone: fewer reads, lower logs.

    The mean of log(1 + x) is the integral of (1 - E exp(-t x)) exp(-t) / t, and a Poisson count
    gives that expectation in closed form.
    """
    nodes = np.geomspace(depths.min(), depths.max() * 1.001, 20)[:, None, None]
    kept = -np.expm1(nodes * _AMOUNTS[:, None] * np.expm1(-_RATES / nodes))
    at_nodes = kept @ np.exp(-_RATES) * np.log(_RATES[1] / _RATES[0])
    expected = np.array(
        [np.interp(np.log(depths), np.log(nodes.ravel()), own) for own in at_nodes.T]
    ).T
    usual = expected.mean(axis=0)
    return np.array([np.interp(means, usual, own - usual) for own in expected])
