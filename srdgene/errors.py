"""What srdgene raises and warns of."""

from typing import Any


class InputError(ValueError):
    """The data or the options cannot be used; the message says why, and what to do."""


def __getattr__(name: str) -> Any:
    """`ConvergenceWarning` is scikit-learn's own, whose import is paid only when it is needed."""
    if name != "ConvergenceWarning":
        raise AttributeError(name)
    from sklearn.exceptions import ConvergenceWarning

    return ConvergenceWarning
