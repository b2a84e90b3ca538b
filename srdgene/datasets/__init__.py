"""Data to try srdgene on."""

from srdgene.datasets._bundled import breast, colon, leukemia
from srdgene.datasets._simulate import simulate

__all__ = ["breast", "colon", "leukemia", "simulate"]
