"""The KKT check of a lone path, which seldom needs to read the whole matrix.

Along a path the slopes stay near the span of earlier ones, whose products with every gene are
known. What lies outside that span changes a gene's gradient by at most its length times the
column's (Cauchy-Schwarz), so only genes that this could lift over l1 need a product of their own.
"""

from typing import Any

import numpy as np
from numpy import ndarray

from srdgene.solver.kernels import inner
from srdgene.solver.kernels.products import dots

REMEMBERED = 12
_MOST_DOUBTFUL = 0.15  # share of the genes; above it a full pass is better, as it is remembered


@inner
def bounded_sweep(
    columns: Any,
    slopes: ndarray,
    bounds: Any,
    memory: Any,
    n_known: int,
    work: Any,
    out: ndarray,
) -> int:
    """Write gradients to `out`: exact wherever one outside the working set may exceed its bound.

    `bounds` is l1, the genes' factors and the working set's mask. `memory` is orthonormal vectors
    and their products, of which `n_known` are filled; the new number is returned.
    """
    (l1, factors, member), (vectors, products) = bounds, memory
    n, p = len(slopes), len(out)
    n_known = n_known if n_known < REMEMBERED else 0
    left = vectors[n_known]
    for i in range(n):
        left[i] = slopes[i]
    for gene in range(p):
        out[gene] = 0.0
    for known in range(n_known):
        along = 0.0
        for i in range(n):
            along += vectors[known, i] * left[i]
        share = out.dtype.type(along)
        for i in range(n):
            left[i] -= share * vectors[known, i]
        for gene in range(p):
            out[gene] += share * products[known, gene]
    squares = 0.0
    for i in range(n):
        squares += np.float64(left[i]) ** 2

    slack, count = np.sqrt(squares * n), 0  # a standardised column is at most sqrt(n) long
    for gene in range(p):
        work.listed[count] = gene
        count += (abs(out[gene]) + slack > l1 * factors[gene]) & (member[gene] == 0)
    if squares == 0.0 or (n_known and count <= _MOST_DOUBTFUL * p):
        dots(columns, work.listed, count, slopes, work.per_gene)
        for k in range(count):
            out[work.listed[k]] = work.per_gene[k]
        return n_known

    length = np.sqrt(squares)
    for i in range(n):
        left[i] /= length
    for gene in range(p):
        work.listed[gene] = gene
    dots(columns, work.listed, p, left, work.per_gene)
    for gene in range(p):
        products[n_known, gene] = work.per_gene[gene]
        out[gene] += length * work.per_gene[gene]
    return n_known + 1
