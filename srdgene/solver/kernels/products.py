"""Products with the design's columns."""

from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from srdgene.solver.kernels import inner, kernel, outlined
from srdgene.solver.kernels.lanes import fma, load, splat, store, total, width

BLOCK = 64  # genes of a sweep at a time; a multiple of 8
_FEW_VECTORS = 2  # would leave most lanes idle


class Columns(NamedTuple):
    """One type for both layouts, so that the solver is compiled once.

    Dense genes are the rows of `common`, and the other arrays are empty. Sparse genes are CSR by
    gene; the often expressed ones, which most models are made of, have a dense copy too.
    """

    values: ndarray
    rows: ndarray
    starts: ndarray
    common: ndarray
    slots: ndarray  # each gene's row of `common`, or -1


@outlined
def _dense_dots(columns: Any, genes: ndarray, count: int, vector: ndarray, out: ndarray) -> None:
    n, last = len(vector), count - 1
    for k in range(0, count, 4):  # four at a time share each load of the vector
        k1, k2, k3 = min(k + 1, last), min(k + 2, last), min(k + 3, last)
        a, b, c, d = genes[k] * n, genes[k1] * n, genes[k2] * n, genes[k3] * n
        sum_a = sum_b = sum_c = sum_d = splat(columns, 0.0)
        for i in range(0, n, width(columns)):
            v = load(vector, i)
            sum_a = fma(load(columns, a + i), v, sum_a)
            sum_b = fma(load(columns, b + i), v, sum_b)
            sum_c = fma(load(columns, c + i), v, sum_c)
            sum_d = fma(load(columns, d + i), v, sum_d)
        out[k], out[k1], out[k2], out[k3] = total(sum_a), total(sum_b), total(sum_c), total(sum_d)


@outlined
def _sparse_dots(columns: Any, genes: ndarray, count: int, vector: ndarray, out: ndarray) -> None:
    values, rows, starts, common, slots = columns
    for k in range(count):
        product, slot = values.dtype.type(0), slots[genes[k]]
        if slot >= 0:
            product = _row_dot(common, slot, vector)
        else:
            for at in range(starts[genes[k]], starts[genes[k] + 1]):
                product += values[at] * vector[rows[at]]
        out[k] = product


@outlined
def _dense_add(columns: Any, genes: ndarray, count: int, factors: ndarray, out: ndarray) -> None:
    n, whole = len(out), count - count % 4
    for k in range(0, whole, 4):
        a, b, c, d = genes[k] * n, genes[k + 1] * n, genes[k + 2] * n, genes[k + 3] * n
        times_a, times_b = splat(out, factors[k]), splat(out, factors[k + 1])
        times_c, times_d = splat(out, factors[k + 2]), splat(out, factors[k + 3])
        for i in range(0, n, width(out)):
            v = fma(load(columns, a + i), times_a, load(out, i))
            v = fma(load(columns, b + i), times_b, v)
            v = fma(load(columns, c + i), times_c, v)
            store(out, i, fma(load(columns, d + i), times_d, v))
    for k in range(whole, count):
        _add_row(columns, genes[k], factors[k], out)


@outlined
def _sparse_add(columns: Any, genes: ndarray, count: int, factors: ndarray, out: ndarray) -> None:
    values, rows, starts, common, slots = columns
    for k in range(count):
        factor, slot = values.dtype.type(factors[k]), slots[genes[k]]
        if slot >= 0:
            _add_row(common, slot, factor, out)
        else:
            for at in range(starts[genes[k]], starts[genes[k] + 1]):
                out[rows[at]] += values[at] * factor


@inner
def _row_dot(matrix: ndarray, row: int, vector: ndarray) -> float:
    n, step = len(vector), width(matrix)
    start, whole = row * n, n - n % (4 * step)
    a = b = c = d = splat(matrix, 0.0)  # four sums in flight hide the latency of each
    for i in range(0, whole, 4 * step):
        a = fma(load(matrix, start + i), load(vector, i), a)
        b = fma(load(matrix, start + i + step), load(vector, i + step), b)
        c = fma(load(matrix, start + i + 2 * step), load(vector, i + 2 * step), c)
        d = fma(load(matrix, start + i + 3 * step), load(vector, i + 3 * step), d)
    for i in range(whole, n, step):
        a = fma(load(matrix, start + i), load(vector, i), a)
    one = splat(matrix, 1.0)
    return total(fma(one, fma(one, a, b), fma(one, c, d)))


@inner
def _add_row(matrix: ndarray, row: int, factor: float, out: ndarray) -> None:
    times = splat(out, factor)
    for i in range(0, len(out), width(out)):
        store(out, i, fma(load(matrix, row * len(out) + i), times, load(out, i)))


@outlined
def _dense_lanes(columns: Any, first: int, last: int, across: ndarray, sums: ndarray) -> None:
    """sums[gene - first, lane] = column gene . across[:, lane], for first <= gene < last."""
    lanes = width(across)
    for gene in range(first, last, 8):  # eight sums in flight hide the latency of each
        x0, x1 = columns[gene], columns[min(gene + 1, last - 1)]
        x2, x3 = columns[min(gene + 2, last - 1)], columns[min(gene + 3, last - 1)]
        x4, x5 = columns[min(gene + 4, last - 1)], columns[min(gene + 5, last - 1)]
        x6, x7 = columns[min(gene + 6, last - 1)], columns[min(gene + 7, last - 1)]
        s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = splat(across, 0.0)
        for i in range(len(across)):
            v = load(across, i * lanes)
            s0, s1 = fma(splat(across, x0[i]), v, s0), fma(splat(across, x1[i]), v, s1)
            s2, s3 = fma(splat(across, x2[i]), v, s2), fma(splat(across, x3[i]), v, s3)
            s4, s5 = fma(splat(across, x4[i]), v, s4), fma(splat(across, x5[i]), v, s5)
            s6, s7 = fma(splat(across, x6[i]), v, s6), fma(splat(across, x7[i]), v, s7)
        for k, s in enumerate((s0, s1, s2, s3, s4, s5, s6, s7)):
            store(sums, (gene - first + k) * lanes, s)


@outlined
def _sparse_lanes(columns: Any, first: int, last: int, across: ndarray, sums: ndarray) -> None:
    values, rows, starts, _, _ = columns
    lanes = width(across)
    for gene in range(first, last):
        start, stop = np.int64(starts[gene]), np.int64(starts[gene + 1])
        even = odd = splat(across, 0.0)  # two sums in flight
        for at in range(np.uint64(start + 1), np.uint64(stop), np.uint64(2)):
            before = at - np.uint64(1)
            even = fma(splat(across, values[before]), load(across, rows[before] * lanes), even)
            odd = fma(splat(across, values[at]), load(across, rows[at] * lanes), odd)
        if (stop - start) % 2:
            even = fma(splat(across, values[stop - 1]), load(across, rows[stop - 1] * lanes), even)
        store(sums, (gene - first) * lanes, fma(splat(across, 1.0), odd, even))


@inner
def dots(columns: Any, genes: ndarray, count: int, vector: ndarray, out: ndarray) -> None:
    """out[k] = column genes[k] . vector, for k < count."""
    if len(columns.slots):
        _sparse_dots(columns, genes, count, vector, out)
    else:
        _dense_dots(columns.common, genes, count, vector, out)


@outlined
def sweep(columns: Any, vectors: ndarray, n_vectors: int, work: Any, out: ndarray) -> None:
    """out[b, gene] = column gene . vectors[b], for all genes, with a vector in each SIMD lane.

    BLAS spends most of so thin a product in repacking the matrix.
    """
    lanes, n, p = width(vectors), vectors.shape[1], out.shape[1]
    across, sums = work.across, work.sums
    if n_vectors <= _FEW_VECTORS:
        for first in range(0, p, BLOCK):
            count = min(BLOCK, p - first)
            for k in range(count):
                work.listed[k] = first + k
            for b in range(n_vectors):
                dots(columns, work.listed, count, vectors[b], work.per_gene)
                for k in range(count):
                    out[b, first + k] = work.per_gene[k]
        return
    for b in range(0, n_vectors, lanes):
        used = min(lanes, n_vectors - b)
        for lane in range(used):
            for i in range(n):
                across[i, lane] = vectors[b + lane, i]
        for first in range(0, p, BLOCK):
            count = min(BLOCK, p - first)
            if len(columns.slots):
                _sparse_lanes(columns, first, first + count, across, sums)
            else:
                _dense_lanes(columns.common, first, first + count, across, sums)
            for lane in range(used):
                target = out[b + lane, first:]
                for k in range(count):
                    target[k] = sums[k, lane]


@inner
def project_out(basis: ndarray, vector: ndarray) -> None:
    """Remove the span of the orthonormal rows of `basis`.

    Doing this to a vector is the same as doing it to every column, and keeps sparse ones sparse.
    """
    for b in range(len(basis)):
        along = 0.0
        for i in range(len(vector)):
            along += basis[b, i] * vector[i]
        for i in range(len(vector)):
            vector[i] -= along * basis[b, i]


@inner
def combine(
    columns: Any, basis: ndarray, genes: ndarray, count: int, factors: ndarray, out: ndarray
) -> None:
    """out = sum of factors[k] * adjusted column genes[k], for k < count."""
    for i in range(0, len(out), width(out)):
        store(out, i, splat(out, 0.0))
    if len(columns.slots):
        _sparse_add(columns, genes, count, factors, out)
    else:
        _dense_add(columns.common, genes, count, factors, out)
    project_out(basis, out)


@kernel
def correlate(columns: Any, basis: ndarray, genes: ndarray, vector: ndarray, out: ndarray) -> None:
    """`dots` with the adjusted columns; `vector` is overwritten."""
    project_out(basis, vector)
    dots(columns, genes, len(genes), vector, out)
