"""Linear scores of sparse rows, without copying them."""

import numpy as np
from numpy import ndarray

from srdgene.solver.kernels import kernel


@kernel
def score_sparse(
    values: ndarray, genes: ndarray, starts: ndarray, rows: ndarray, coef: ndarray, out: ndarray
) -> None:
    """out = the `rows` of a CSR matrix @ coef."""
    for i in range(len(rows)):
        score = 0.0
        for at in range(np.uint64(starts[rows[i]]), np.uint64(starts[rows[i] + 1])):
            score += values[at] * coef[np.uint64(genes[at])]
        out[i] = score
