"""The order of the genes, and how steadily models agree on them."""

from collections.abc import Sequence

import numpy as np
from numpy import ndarray

from srdgene.selection.engine import GeneStatistics


def gene_order(found: GeneStatistics, names: ndarray | None = None) -> ndarray:
    """The genes from best to worst: by frequency, mean size of the coefficient, score, difference.

    `names` sorts genes that tie on all of these.
    """
    strengths = np.abs(found.difference), found.score, found.mean_abs_coef, found.count
    return np.lexsort([*([] if names is None else [names]), *(-key for key in strengths)])


def ranks_in_turn(by_contrast: Sequence[GeneStatistics]) -> ndarray:
    """Each gene's place, from 1, when the contrasts take turns to name their next gene."""
    places = np.array([gene_order(found).argsort() for found in by_contrast])
    best, genes = places.argmin(axis=0), np.arange(places.shape[1])
    sizes = np.array([found.mean_abs_coef for found in by_contrast])[best, genes]
    return np.lexsort((-sizes, places.min(axis=0))).argsort() + 1


def nogueira_stability(frequencies: ndarray, n_models: int) -> float:
    """1 if all models choose the same genes, about 0 if by chance (Nogueira et al. 2018)."""
    share = frequencies.mean()
    if n_models < 2 or not 0 < share < 1:
        return float("nan")
    spread = n_models / (n_models - 1) * (frequencies * (1 - frequencies)).mean()
    return float(1 - spread / (share * (1 - share)))
