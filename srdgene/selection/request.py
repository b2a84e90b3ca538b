"""Which genes a panel must, and may, hold."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy import ndarray

from srdgene.errors import InputError

MAX_PANEL = 1000


def check_request(
    names: pd.DataFrame, n_genes: int, include: Sequence[str], exclude: Sequence[str]
) -> tuple[list[int], ndarray]:
    """The forced genes, and a mask of the allowed ones, among the rows of `names`."""
    if not isinstance(n_genes, int | np.integer) or not 1 <= n_genes <= MAX_PANEL:
        raise InputError(f"A panel has from 1 to {MAX_PANEL:,} genes, not {n_genes}.")
    forced = list(dict.fromkeys(_find(names, name)[0] for name in _list(include)))
    allowed = np.ones(len(names), bool)
    for name in _list(exclude):
        allowed[_find(names, name)] = False
    if not allowed[forced].all():
        raise InputError("A gene cannot be both included in the panel and excluded from it.")
    if not len(forced) <= n_genes <= allowed.sum():
        raise InputError(
            f"A panel of {n_genes} is not possible with {len(forced)} forced genes and "
            f"{allowed.sum():,} to choose from."
        )
    return forced, allowed


def _list(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else [str(name) for name in names]


def _find(names: pd.DataFrame, name: str) -> list[int]:
    for column in ("gene", "symbol", "accession"):
        if (found := np.flatnonzero(names[column].str.upper() == name.strip().upper())).size:
            return found.tolist()
    raise InputError(f"No gene has the id, symbol or accession '{name}'.")


def among_fitted(
    fitted: ndarray, n_genes: int, forced: list[int], allowed: ndarray
) -> tuple[list[int], ndarray]:
    """What `check_request` returned, by place among the `fitted` genes."""
    if not np.isin(forced, fitted).all() or allowed[fitted].sum() < n_genes:
        raise InputError(
            f"Only {len(fitted):,} genes vary and passed the filters: too few for this panel, or "
            "not all of the forced ones."
        )
    return np.searchsorted(fitted, forced).tolist(), allowed[fitted]
