"""Tell from the values what scale they are on, and so which transform they need."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray
from scipy import sparse

from srdgene.errors import InputError
from srdgene.solver.design import Matrix
from srdgene.values.layout import densified
from srdgene.values.transform import Transform, sample_totals

TRANSFORMS = ("auto", "none", "log", "counts")
_LARGEST_LOG = 40.0  # no logarithm of a measurement gets here


@dataclass(frozen=True)
class Distribution:
    """The values of some samples, in brief."""

    nonzero: ndarray
    zero_share: float
    negative_share: float
    are_proportions: bool

    @classmethod
    def of(cls, sample: Matrix) -> "Distribution":
        stored = sample.data if sparse.issparse(sample) else sample.ravel()
        missing = np.isnan(stored)
        nonzero = stored[(stored != 0) & ~missing].astype(np.float64)
        n_known = max(sample.shape[0] * sample.shape[1] - int(missing.sum()), 1)
        zeros, negatives = 1 - len(nonzero) / n_known, (nonzero < 0).sum() / n_known
        totals = sample_totals(sample)
        whole = np.allclose(totals, 1, atol=0.01) or np.allclose(totals, 100, atol=0.1)
        return cls(nonzero, zeros, negatives, whole)

    @property
    def top(self) -> float:
        return float(np.quantile(np.abs(self.nonzero), 0.999)) if len(self.nonzero) else 0.0

    def needs(self, *, format_says_counts: bool = False) -> str:
        """Unlogged expression has a long right tail or large values; logs and z-scores do not."""
        positive = self.nonzero[self.nonzero > 0]
        if not len(positive):
            return "none"
        high, top = np.quantile(positive, [0.9, 0.999])
        if self.negative_share:
            lopsided = top > -2 * np.quantile(self.nonzero, 0.001) and self.negative_share < 0.48
            return "log" if top > _LARGEST_LOG and lopsided else "none"
        has_zeros, largest = self.zero_share > 0.001, positive.max()
        if (positive == np.rint(positive)).all():
            # With 2 at most, they are genotypes or indicators.
            if format_says_counts or (largest > 2 and has_zeros) or positive.min() < 10 < top / 4:
                return "counts"
        elif has_zeros:
            # Logged counts keep their zeros, and a longer tail than logged intensities.
            unlogged = largest > _LARGEST_LOG or top > 20 * high or self.are_proportions
            return "counts" if unlogged else "none"
        if top > _LARGEST_LOG or top > 2.5 * high:
            return "counts" if format_says_counts else "log"
        return "none"


def choose_transform(name: str, sample: Matrix, *, format_says_counts: bool = False) -> Transform:
    """Settle the transform `name` and its constants from some rows of the data."""
    if name not in TRANSFORMS:
        raise InputError(f"transform must be one of {', '.join(TRANSFORMS)}, not {name!r}.")
    values = Distribution.of(sample)
    if name == "auto":
        name = values.needs(format_says_counts=format_says_counts)
    if name == "counts":
        # Not above the depth, so that the log is nearly linear over the first few counts. It would
        # otherwise turn a difference in depth into a difference in every rare gene.
        detected = len(values.nonzero) / sample.shape[0]  # the least depth that proportions had
        depth = max(float(np.median(sample_totals(sample))), detected, 1.0)
        return Transform("counts", total=float(10 ** np.floor(np.log10(depth))))
    if name == "log":
        noisy = values.zero_share + values.negative_share > 0.01
        return Transform("log", floor=1 / 16 if noisy else 1 / 1024)
    return Transform()


@dataclass(frozen=True)
class Scale:
    """What the training values looked like before the transform."""

    unlogged: bool
    top: float
    profile: ndarray  # a typical sample; it tells how much of a sample's size some genes make up

    @classmethod
    def of(cls, sample: Matrix, transform: Transform) -> "Scale":
        values, profile = Distribution.of(sample), np.empty(0)
        if transform.normalises:
            sizes = transform.sizes(sample)
            relative = densified(sample) / np.where(sizes > 0, sizes, 1.0)[:, None]
            known = np.maximum((~np.isnan(relative)).sum(axis=0), 1)
            profile = np.nansum(relative, axis=0) / known
        return cls(values.needs() != "none", values.top, profile)

    def check(self, sample: Matrix) -> None:
        """Refuse logged values for a model of unlogged ones, and the other way round."""
        values = Distribution.of(sample)
        unlogged = values.needs() != "none"
        far = max(values.top, self.top) > 4 * min(values.top, self.top)
        if unlogged != self.unlogged and far and values.top:
            kinds = {True: "unlogged", False: "logged or scaled"}
            raise InputError(
                f"The model was trained on {kinds[self.unlogged]} values up to about "
                f"{self.top:,.4g}, but these look {kinds[unlogged]}, up to about "
                f"{values.top:,.4g}. Give the values in the form that training had."
            )
