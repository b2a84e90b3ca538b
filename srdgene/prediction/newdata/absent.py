"""A score without some of its genes, and how much of its power is left."""

from dataclasses import dataclass, replace

import numpy as np
from numpy import ndarray

from srdgene.fitting.linear import LinearModel


@dataclass(frozen=True)
class Contributions:
    """What each gene of a score gives it."""

    gaps: ndarray  # the difference between the two sides, less what luck put there
    covariances: ndarray  # with the score, within a class

    def signal(self, score: LinearModel) -> ndarray:
        """Each gene's part in the distance between the sides' mean scores."""
        return np.maximum(score.coef * self.gaps, 1e-9 * np.abs(score.coef) * score.spreads)

    def within(self, score: LinearModel) -> ndarray:
        """Each gene's variance within a side. A fit draws about as many samples from each."""
        return np.maximum(score.spreads**2 - self.gaps**2 / 4, score.spreads**2 / 4)

    def on(self, score: LinearModel, kept: ndarray) -> tuple[LinearModel, float]:
        """The score of the genes of the mask `kept`, scaled up so that each class keeps its mean;
        and the share that is left of the sides' distance in SDs.

        Genes are taken to correlate only through the whole score.
        """
        if kept.all():
            return score, 1.0
        signal, parts = self.signal(score), score.coef * self.covariances
        gain, variance = signal.sum() / max(signal[kept].sum(), 1e-300), max(parts.sum(), 1e-12)
        own = score.coef**2 * np.maximum(self.within(score) - self.covariances**2 / variance, 1e-12)
        left = parts[kept].sum() ** 2 / variance + own[kept].sum() * own[~kept].sum() / own.sum()
        power = min(np.sqrt(variance / left) / gain, 1.0) if kept.any() else 0.0
        gain = gain if kept.any() else 0.0
        return replace(score, coef=score.coef * kept * gain), float(power)
