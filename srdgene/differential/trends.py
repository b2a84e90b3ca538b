"""The gene test of a number or a survival time."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from srdgene.differential.models.hazards import HazardTest
from srdgene.differential.models.linear import Evidence
from srdgene.differential.tester import Tester
from srdgene.differential.units import Units
from srdgene.study.responses.response import Response
from srdgene.study.responses.survival import Survival


@dataclass(frozen=True, kw_only=True)
class _HazardTester(Tester):
    """Its label, the martingale residuals, only picks the genes to test and is permuted."""

    hazards: HazardTest

    def evidence(self, label: ndarray, testable: ndarray) -> Evidence:
        return self.hazards(self.linear.filled, testable)


def trend_tester(response: Response, units: Units) -> tuple[Tester, ndarray, float]:
    """The tester, its label, and what takes an effect for one unit of that label to the
    difference between the outcome's halves. A log hazard ratio stays as it is.
    """
    own = response.of_units(units.members, units.pairs)
    if isinstance(own, Survival):
        hazards = HazardTest(own, units.nuisance.basis)
        return _HazardTester(units, hazards=hazards), own.residuals(hazards.offsets), 1.0
    residuals = own.residuals()
    label = residuals - residuals.mean()
    # What is tested may be drawn in. It is then an instrument for the number itself.
    free = units.nuisance.remove(label)
    per_unit = (free @ free + 1e-12) / (np.abs(free @ own.steps) + 1e-12)
    return Tester(units), label, per_unit * response.gap_of_halves
