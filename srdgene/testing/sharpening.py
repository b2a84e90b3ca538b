"""A score of the true class that sees past the strong factors of the noise.

A classifier's score carries whatever its genes share besides the class, such as a batch or the
tumour's purity. With far more genes than samples, the covariance of the samples is well known, so
each sample's values can be taken as what the other samples do not predict of them. The genes that
then stand out score the class almost without that noise.

A sample's scores use neither its own label nor its donor's; they are left out in closed form.
"""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray
from scipy.special import expit

from srdgene.testing.models.regression import Nuisance

# Chosen on planted genes in golub, singh, khan_srbct and breast_expo; halving or doubling the
# ridge, or moving the z-score by 0.4, changes the power little.
_RIDGE = 1.0  # against a mean eigenvalue of 1
_TELLING_Z = 3.2  # a gene with this z-score gets half of its weight
_CLIP = 3.0  # SDs
_UNBOUNDED = 1e6  # the variance along the covariates


@dataclass(frozen=True)
class Sharpener:
    """The square arrays are units x units, and the others units x genes."""

    same_donor: ndarray
    precision: ndarray
    held_out: ndarray  # from a vector to what the other donors do not predict of it
    held_out_by_covariates: ndarray  # the same, if they go by the covariates alone
    whitened: ndarray
    surprises: ndarray  # `held_out` of each gene

    @classmethod
    def of(cls, values: ndarray, covariates: ndarray, donors: ndarray) -> "Sharpener":
        identity, nuisance = np.eye(len(values)), Nuisance(np.zeros_like(donors), covariates)
        scaled = nuisance.remove(values).astype(np.float32)
        scaled = (scaled / (scaled.std(axis=0) + 1e-30)).clip(-_CLIP, _CLIP)
        along_covariates = _UNBOUNDED * (identity - nuisance.remove(identity))
        scaled = nuisance.remove(scaled).astype(np.float32)
        for _ in range(2):  # the second time, genes are scaled by the noise that is their own
            likeness = (scaled @ scaled.T).astype(np.float64)
            likeness /= likeness.diagonal().mean() or 1.0
            precision = np.linalg.inv(likeness + _RIDGE * identity + along_covariates)
            whitened = precision.astype(np.float32) @ scaled
            own = np.sqrt(np.abs((whitened * scaled).mean(axis=0))) + 1e-9
            scaled /= own
            whitened /= own
        same_donor = donors[:, None] == donors
        held_out, by_covariates = (
            np.linalg.solve(inverse * same_donor, inverse)
            for inverse in (precision, np.linalg.inv(identity + along_covariates))
        )
        surprises = held_out.astype(np.float32) @ scaled
        return cls(same_donor, precision, held_out, by_covariates, whitened, surprises)

    def scores(self, labels: ndarray) -> ndarray:
        """Units x 3: the class as told by the covariates, by like samples, and by telling genes."""
        by_covariates = labels - self.held_out_by_covariates @ labels
        unexplained, weights = self.held_out @ labels, self.precision @ labels
        evidence = labels.astype(np.float32) @ self.whitened
        by_chance = np.median(np.abs(evidence)) / 0.6745 + 1e-9
        genes = np.flatnonzero(np.abs(evidence) > 1.2 * by_chance)  # the rest would weigh nothing
        surprises = self.surprises[:, genes]
        own = (self.same_donor * weights).astype(np.float32)
        left = np.maximum(1 - own @ unexplained / (labels @ weights + 1e-12), 0.01)
        z = (evidence[genes] - own @ surprises) / (by_chance * np.sqrt(left, dtype="f"))[:, None]
        by_genes = (z * expit((z * z - _TELLING_Z**2) / 2) * surprises).sum(axis=1)
        return np.column_stack([by_covariates, labels - unexplained - by_covariates, by_genes])
