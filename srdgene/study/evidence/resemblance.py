"""How much samples that share a value resemble each other, beyond what their class explains.

An analysis of variance for each gene, with the mean squares then averaged over the genes. A unit is
the samples of one level and one class.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy import ndarray
from scipy.special import fdtrc

from srdgene.study.columns import crossed
from srdgene.study.evidence.sketch import Sketch, less_means, means_by

_BY_CHANCE = 1e-4
_LEAST_RATIO = 1.08  # a smaller excess of variance makes next to no false genes
_STRONG_GENE = 1e-5
_PROBED_ROWS, _FEW_GENES = 200, 10


class Squares(NamedTuple):
    by_gene: ndarray
    df: int

    @property
    def means(self) -> ndarray:
        return np.maximum(self.by_gene, 0) / max(self.df, 1) + 1e-9

    def plus(self, other: "Squares", sign: int = 1) -> "Squares":
        return Squares(self.by_gene + sign * other.by_gene, self.df + sign * other.df)


@dataclass(frozen=True)
class Yardstick:
    """What all columns are measured against."""

    sketch: Sketch

    @cached_property
    def residuals(self) -> ndarray:
        """Rows of one length, or an outlier would make its level stand out."""
        residuals = less_means(self.sketch.values, self.sketch.codes)
        lengths = np.square(residuals).mean(axis=1, keepdims=True)
        if residuals.shape[1] < _FEW_GENES:
            return residuals
        residuals *= np.sqrt(lengths.mean() / (lengths + 1e-9))
        return less_means(residuals, self.sketch.codes)

    @cached_property
    def is_regular(self) -> ndarray:
        """The genes whose tails are light enough for an F test of each."""
        squares = np.square(self.residuals)
        return np.square(squares).mean(axis=0) < 4.5 * squares.mean(axis=0) ** 2

    @cached_property
    def total(self) -> Squares:
        codes = self.sketch.codes
        return Squares(np.square(self.residuals).sum(axis=0), len(codes) - codes.max() - 1)

    @cached_property
    def n_independent_genes(self) -> float:
        """Genes that move together are worth fewer: 1 / the variance of the samples' cosines."""
        some = self.residuals[:: len(self.residuals) // _PROBED_ROWS + 1]
        products = some @ some.T
        off_diagonal = products[np.triu_indices(len(some), 1)]
        worth = np.diag(products).mean() ** 2 / max(off_diagonal.var(), 1e-12)
        return float(np.clip(worth, 1, some.shape[1]))


class Resemblance:
    def __init__(self, yardstick: Yardstick, levels: ndarray) -> None:
        """`levels` has a code for each sample of the sketch, numbered from 0."""
        sketch, self._yardstick = yardstick.sketch, yardstick
        units = crossed(levels, sketch.codes)
        firsts, sizes = np.unique(units, return_index=True)[1], np.bincount(units)
        level_of, class_of = levels[firsts], sketch.codes[firsts]
        n_classes, means = sketch.codes.max() + 1, means_by(yardstick.residuals, units)
        self.of_units = Squares(sizes @ means**2, len(sizes) - n_classes)
        self.within = yardstick.total.plus(self.of_units, -1)
        class_means = means_by(sketch.values, sketch.codes)
        class_means -= sketch.values.mean(axis=0)
        self.of_classes = Squares(np.bincount(sketch.codes) @ class_means**2, n_classes - 1)

        self.interaction = Squares(np.zeros(means.shape[1]), 0)
        if len(sizes) > levels.max() + 1:  # some level holds several classes
            root = np.sqrt(sizes)[:, None]
            terms = root * less_means(np.eye(n_classes)[class_of], level_of, sizes)
            left = root * less_means(means, level_of, sizes)
            basis, strengths, _ = np.linalg.svd(terms, full_matrices=False)
            basis = basis[:, strengths > 1e-8]
            squares = np.square(left).sum(axis=0) - np.square(basis.T @ left).sum(axis=0)
            self.interaction = Squares(squares, len(sizes) - levels.max() - 1 - basis.shape[1])
        self._levels = levels

    @cached_property
    def of_levels(self) -> float:
        """The variance between the levels over that within; 1 if it may be chance."""
        between = self.of_units.plus(self.interaction, -1)
        return self._ratio(between, self.within.plus(self.interaction))

    @cached_property
    def of_interaction(self) -> float:
        """Likewise for how the difference between the classes varies from level to level."""
        return self._ratio(self.interaction, self.within)

    @property
    def is_evident(self) -> bool:
        return max(self.of_levels, self.of_interaction) > 1

    @property
    def _between_units(self) -> Squares:
        """What a difference between the classes is up against, if the units are the replicates."""
        return self.interaction if self.interaction.df else self.of_units

    @property
    def classes_stand_out(self) -> bool:
        """Whether the classes differ even so. If not, they may differ through the levels alone."""
        noise, classes = self._between_units, self.of_classes
        if not noise.df:
            return False
        ratios = classes.means / np.maximum(noise.means, np.median(noise.means))
        if fdtrc(classes.df, noise.df, ratios.max()) * len(ratios) < 0.01:
            return True
        return bool(classes.means.mean() > 2.5 * noise.means.mean())

    @property
    def is_narrow(self) -> bool:
        """Whether a few genes set the levels apart, as markers do. A run or a donor moves most."""
        excess = self._between_units.means / self.within.means - 1
        return bool(np.median(excess) < 0.15 * excess.mean())

    def is_gradual(self, order: ndarray) -> bool:
        """Whether neighbours in the `order` of the levels are nearly as alike as equal values."""
        sizes = np.bincount(self._levels)[order]
        sums = means_by(self._yardstick.residuals, self._levels)[order] * sizes[:, None]
        own = np.square(sums).sum() - self._yardstick.total.by_gene.sum()
        adjacent = (sums[1:] * sums[:-1]).sum() / (sizes[1:] @ sizes[:-1])
        return bool(adjacent > 0.4 * own / max(sizes @ (sizes - 1), 1))

    def _ratio(self, between: Squares, within: Squares) -> float:
        if min(between.df, within.df) < 1:
            return 1.0
        ratio, worth = (
            between.means.mean() / within.means.mean(),
            self._yardstick.n_independent_genes,
        )
        if (
            ratio > _LEAST_RATIO
            and fdtrc(between.df * worth, within.df * worth, ratio) < _BY_CHANCE
        ):
            return float(ratio)
        strong = fdtrc(between.df, within.df, between.means / within.means) < _STRONG_GENE
        strong &= self._yardstick.is_regular
        return float(max(ratio, _LEAST_RATIO)) if strong.sum() >= max(3, len(strong) / 200) else 1.0
