"""Further models at penalties that another training set chose.

Tuning costs many times a refit, and its choice moves little between splits. These models only
count genes. The labels that they hold out helped to choose their penalties, so they score nothing;
and for the same reason they can share one scaling, and be solved together.
"""

from collections.abc import Sequence

import numpy as np

from srdgene.fitting.splits import Split
from srdgene.fitting.training import TrainingSet
from srdgene.fitting.tuning import REFIT_TOL, Refit, TunedModel

_STRIDE = 3  # only the end of the way is wanted, so it is taken in long steps
_TOGETHER = 32  # paths in one batch, each of which holds several vectors of all genes


def refits(whole: TrainingSet, splits: Sequence[Split], tuned: TunedModel) -> list[Refit]:
    """A model on each of the `splits` of `whole`, which is drawn from all samples."""
    l1s = tuned.l1s[::-_STRIDE][::-1]
    found, last, beyond = [], len(l1s) - 1, whole.rows.max() + 1
    for start in range(0, len(splits), _TOGETHER):
        included = np.ones((len(batch := splits[start : start + _TOGETHER]), beyond + 1))
        for row, split in zip(included, batch, strict=True):
            row[np.minimum(split.held_out, beyond)] = 0
        included = included[:, whole.rows]
        # A small subsample can fall wholly into the held-out fold.
        lacks_a_side = (included @ (whole.y > 0) == 0) | (included @ (whole.y < 0) == 0)
        included[lacks_a_side] = 1
        paths = whole.solve(whole.fit_weights(included), l1s, tuned.l2, whole.factors, REFIT_TOL)
        converged = map(bool, np.all(paths.converged, axis=1))
        found += [
            Refit(genes, coef, tuned.l1, tuned.l2, done)
            for (genes, coef), done in zip(paths.at(last), converged, strict=True)
        ]
    return found
