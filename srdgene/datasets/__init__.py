"""Data to try srdgene on."""

from srdgene.datasets._bundled import colon, leukemia
from srdgene.datasets._simulate import simulate

__all__ = ["colon", "leukemia", "simulate"]
