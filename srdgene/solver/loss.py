"""What a fit minimises, besides its penalty. `kernels/losses.py` has the formulas."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from srdgene.errors import InputError

LOSSES = {"ramp": "SRD", "huber": "HHSVM"}


@dataclass(frozen=True)
class Loss:
    name: str = "ramp"
    delta: float = 1.0  # the width of the quadratic zone
    of: Literal["signs", "numbers", "events"] = "signs"  # events have Cox's, whatever the name

    def __post_init__(self) -> None:
        if self.name not in LOSSES:
            raise InputError(f"loss must be 'ramp' or 'huber', not {self.name!r}.")
        if not 0 < self.delta < np.inf or (self.is_bounded and self.delta != 1):
            raise InputError(
                f"delta must be positive, and 1 for the ramp loss; it is {self.delta}."
            )

    @property
    def method(self) -> str:
        """What the literature calls the model with this loss."""
        if self.of == "signs":
            return LOSSES[self.name]
        return "Cox regression" if self.of == "events" else f"{self.name} regression"

    @property
    def is_bounded(self) -> bool:
        """A bounded loss is not convex, and its fit starts from that of its convex part."""
        return self.name == "ramp" and self.of != "events"
