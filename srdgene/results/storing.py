"""Results in the types that every supported anndata writes."""

from collections.abc import Mapping
from typing import Any

import pandas as pd


def storable(part: Any) -> Any:
    """anndata 0.12 refuses pandas' string type, which `future.infer_string` gives to all text."""
    if isinstance(part, Mapping):
        return {key: storable(value) for key, value in part.items()}
    if not isinstance(part, pd.DataFrame):
        return part
    frame = part.copy()
    for name, column in part.items():
        if isinstance(column.dtype, pd.CategoricalDtype):
            kind = pd.CategoricalDtype(_plain(column.cat.categories), column.cat.ordered)
            frame[name] = pd.Categorical.from_codes(column.cat.codes, dtype=kind)
        else:
            frame[name] = _plain(column)
    frame.index = _plain(frame.index)
    return frame


def _plain(values: Any) -> Any:
    return values.astype(object) if isinstance(values.dtype, pd.StringDtype) else values
