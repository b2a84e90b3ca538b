"""Read rows of any matrix in blocks: dense or sparse, in memory or on disk."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy import ndarray
from scipy import sparse

from srdgene.errors import InputError
from srdgene.solver.design import Matrix

_DENSE_CELLS = 2**22  # a block's rows x genes
_SPARSE_CELLS = 2**25
_BLOCKS_PER_PASS = 24  # any rows of a CSC matrix cost a pass over all of it


@dataclass(frozen=True)
class Source:
    """A matrix with its names, which is read and never written to."""

    X: Any
    samples: Any  # names, for messages
    var: pd.DataFrame

    def blocks(self, rows: ndarray) -> Iterator[tuple[slice, Matrix]]:
        """The rising `rows`, some at a time: their place in `rows`, and their values."""
        layout = getattr(self.X, "format", None)
        size = max((_DENSE_CELLS if layout is None else _SPARSE_CELLS) // self.X.shape[1], 1)
        at_once = size * (_BLOCKS_PER_PASS if layout == "csc" else 1)
        for start in range(0, len(rows), at_once):
            values = self.read(rows[start : start + at_once])
            for at in range(0, values.shape[0], size):
                block = values if at_once == size else values[at : at + size]
                yield slice(start + at, start + at + size), block

    def read(self, rows: ndarray) -> Matrix:
        """The rising `rows` as floats, in an array or a CSR array that may be the caller's own."""
        X = self.X
        if getattr(X, "format", None) == "csc":
            step = max(_SPARSE_CELLS * 4 // X.shape[0], 1)
            parts = [X[:, at : at + step][rows] for at in range(0, X.shape[1], step)]
            block = sparse.hstack(parts, format="csc")
        elif rows[-1] - rows[0] < 3 * len(rows):  # one long read beats many short ones
            block = _in_memory(X[int(rows[0]) : int(rows[-1]) + 1])
            block = block if block.shape[0] == len(rows) else block[rows - rows[0]]
        else:
            block = _in_memory(X[rows])
        block = sparse.csr_array(block) if sparse.issparse(block) else np.asarray(block)
        if block.dtype not in (np.float32, np.float64):
            block = self._as_numbers(block, rows)
        if sparse.issparse(block) and not block.has_canonical_format:
            block = block.copy()
            block.sum_duplicates()
        self._check_finite(block, rows)
        return block

    def _as_numbers(self, block: Matrix, rows: ndarray) -> Matrix:
        if block.dtype.kind in "biuf":
            return block.astype(np.float64)
        numbers = np.empty(block.shape)
        for (row, gene), value in np.ndenumerate(block):
            try:
                numbers[row, gene] = np.nan if value is None else float(str(value))
            except ValueError:
                raise self._bad_value(rows[row], gene, f"'{value}', which is no number") from None
        return numbers

    def _check_finite(self, block: Matrix, rows: ndarray) -> None:
        stored = block.data if sparse.issparse(block) else block
        huge = np.abs(stored) > 1e30  # beyond this, sums overflow float32
        if not huge.any():
            return
        at = int(huge.argmax())
        if sparse.issparse(block):
            row, gene = np.searchsorted(block.indptr, at, "right") - 1, block.indices[at]
        else:
            row, gene = divmod(at, block.shape[1])
        raise self._bad_value(rows[row], gene, f"{block[row, gene]}; give a number or leave it out")

    def _bad_value(self, row: int, gene: int, what: str) -> InputError:
        return InputError(
            f"The value of gene '{self.var.index[gene]}' in sample '{self.samples[row]}' is {what}."
        )


def _in_memory(block: Any) -> Matrix:
    return block.compute() if hasattr(block, "compute") else block  # a Dask array
