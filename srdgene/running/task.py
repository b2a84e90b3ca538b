"""The unit of work: a pure function of the study, so that any worker gives the same result."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Task:
    function: Callable[..., Any]  # takes the study first
    arguments: tuple[Any, ...]
