"""Copy a training set out of a matrix, gene by gene, with sums in float64."""

import numpy as np
from numpy import ndarray

from srdgene.solver.kernels import inner, kernel


@inner
def _spread(squares: float, explained: float, mean: float, n: int, floor: float) -> float:
    """The SD left after the covariates, or 0 where that is only rounding."""
    left = squares - explained
    constant = left <= floor * floor * (squares + n * mean * mean) or left <= floor * squares
    return 0.0 if constant else np.sqrt(left / n)


@kernel
def scale_dense(
    by_gene: ndarray,
    rows: ndarray,
    basis: ndarray,
    floor: float,
    column: ndarray,
    moments: ndarray,
    loadings: ndarray,
    out: ndarray,
) -> None:
    """Write the standardised `rows` of each gene to `out`; a missing value becomes the mean.

    `moments` gets the means, the SDs (0 for a constant gene) and the kurtoses, and `loadings` the
    products with `basis`. `column` is room for one gene.
    """
    p, n = len(by_gene), len(rows)
    means, spreads, kurtoses = moments[0], moments[1], moments[2]
    for gene in range(p):
        total, present = 0.0, 0
        for i in range(n):
            column[i] = by_gene[gene, rows[i]]
        for i in range(n):
            known = column[i] == column[i]
            total += column[i] if known else 0.0
            present += known
        mean = total / present if present else 0.0
        squares = fourths = explained = 0.0
        for i in range(n):
            centred = column[i] - mean if column[i] == column[i] else 0.0
            column[i] = centred
            squares += centred**2
            fourths += centred**4
        for b in range(len(basis)):
            along = 0.0
            for i in range(n):
                along += basis[b, i] * column[i]
            loadings[gene, b] = along
            explained += along * along
        means[gene], spreads[gene] = mean, _spread(squares, explained, mean, n, floor)
        kurtoses[gene] = n * fourths / squares**2 if squares else 0.0
        times = 1.0 / spreads[gene] if spreads[gene] else 0.0
        for i in range(n):
            out[gene, i] = column[i] * times
        for i in range(n, out.shape[1]):
            out[gene, i] = 0.0


@kernel
def transpose_rows(
    values: ndarray,
    genes: ndarray,
    starts: ndarray,
    rows: ndarray,
    out: ndarray,
    samples: ndarray,
    by_gene: ndarray,
) -> None:
    """Write the `rows` of a CSR matrix to `out` by gene, with their `samples`.

    `by_gene` is zeros, two more than the genes, and gets the starts. The indices are unsigned,
    which spares the other kernels a test for negative ones.
    """
    for row in rows:
        for at in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            by_gene[np.uint64(genes[at]) + np.uint64(2)] += np.uint64(1)
    for gene in range(2, len(by_gene)):
        by_gene[gene] += by_gene[gene - 1]
    for i in range(len(rows)):
        for at in range(np.uint64(starts[rows[i]]), np.uint64(starts[rows[i] + 1])):
            after = np.uint64(genes[at]) + np.uint64(1)
            to = by_gene[after]
            out[to], samples[to] = values[at], i
            by_gene[after] = to + np.uint64(1)


@kernel
def scale_sparse(
    values: ndarray,
    rows: ndarray,
    starts: ndarray,
    basis: ndarray,
    floor: float,
    moments: ndarray,
    loadings: ndarray,
) -> None:
    """As `scale_dense`, in place and without centring, which the solver does implicitly."""
    p, n = len(starts) - 1, basis.shape[1]
    means, spreads, kurtoses = moments[0], moments[1], moments[2]
    for gene in range(p):
        stored = range(starts[gene], starts[gene + 1])
        total, present = 0.0, n
        for at in stored:
            known = values[at] == values[at]
            total += values[at] if known else 0.0
            present -= not known
        mean = total / present if present else 0.0
        zeros = n - np.int64(len(stored))
        squares, fourths, explained = zeros * mean**2, zeros * mean**4, 0.0
        for at in stored:
            values[at] = values[at] if values[at] == values[at] else mean
            squares += (values[at] - mean) ** 2
            fourths += (values[at] - mean) ** 4
        for b in range(len(basis)):
            for at in stored:
                loadings[gene, b] += basis[b, rows[at]] * values[at]
            explained += loadings[gene, b] ** 2
        means[gene], spreads[gene] = mean, _spread(squares, explained, mean, n, floor)
        kurtoses[gene] = n * fourths / squares**2 if squares else 0.0
        times = 1.0 / spreads[gene] if spreads[gene] else 0.0
        for at in stored:
            values[at] *= times


@kernel
def copy_common(
    values: ndarray, rows: ndarray, starts: ndarray, slots: ndarray, out: ndarray
) -> None:
    """Write each gene that has a slot to that row of `out`."""
    for gene in range(len(slots)):
        if slots[gene] >= 0:
            for i in range(out.shape[1]):
                out[slots[gene], i] = 0.0
            for at in range(starts[gene], starts[gene + 1]):
                out[slots[gene], rows[at]] = values[at]
