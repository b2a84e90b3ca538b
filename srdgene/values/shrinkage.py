"""Take the luck out of many estimates at once."""

import numpy as np
from numpy import ndarray

_GRID = np.linspace(-8, 8, 65)  # in standard errors; beyond it, luck hardly matters
_STEPS = 150


def shrunken(estimates: ndarray, errors: ndarray) -> ndarray:
    """Each gene's expected true value, under a prior that is fitted to all of them.

    The prior is Kiefer and Wolfowitz's, on a grid, from a start that favours no effect.
    """
    z = np.divide(estimates, errors, out=np.zeros(len(errors)), where=errors > 0)
    edges = np.linspace(_GRID[0], _GRID[-1], 161)
    counts, centres = np.histogram(z.clip(*_GRID[[0, -1]]), edges)[0], (edges[1:] + edges[:-1]) / 2
    chances = np.exp(-0.5 * (centres[:, None] - _GRID) ** 2)
    prior = np.where(_GRID == 0, 10.0 * len(_GRID), 1.0)
    for _ in range(_STEPS):
        prior = prior * ((counts / (chances @ prior)) @ chances) + 1e-12
    luck = centres - chances @ (prior * _GRID) / (chances @ prior)
    return estimates - errors * np.interp(z, centres, luck) * (np.abs(z) < _GRID[-1])
