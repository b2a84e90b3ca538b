"""The penalties that a training set tries first, and the rows that lie beyond an edge."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from srdgene.fitting.training import TrainingSet
from srdgene.solver.batch import gradients

L2S = (1.0, 10.0, 100.0)  # the paper's, which suit about 100 samples of thousands of genes
SMALL_L2S = (0.01, 0.1)  # tried from the start where samples outnumber genes
_LEAST_L2, _MOST_L2 = 1e-4, 1000.0
_FIRST_L1 = 0.9  # of the l1 at which the first gene enters
_LEAST_L1 = 1e-3  # of the same; a row that ends lower is not continued
_CLEAR_GENES = 50  # about the length of a list that gets read
_DEEPER = 0.1  # a row that continues another ends at this share of its last l1
_RARE = 10  # a side is rare below one in so many samples
_MOST_GENES = 2000  # of that side's row; more would slow the run and swell the saved model
_DENSE_L2, _DENSE_L1S = 100.0, (0.1, 0.003)  # chosen on the classes of benchmarks/shapes.py


class Point(NamedTuple):
    """Of a grid."""

    row: int
    place: int  # among the row's l1


class PenaltyGrid(NamedTuple):
    """Rows of falling l1, each with one l2. A later row may continue an earlier one."""

    l2s: ndarray
    l1s: ndarray

    def point(self, flat: int | np.integer) -> Point:
        return Point(*divmod(int(flat), self.l1s.shape[1]))

    def rows(self, which: ndarray) -> "PenaltyGrid":
        return PenaltyGrid(self.l2s[which], self.l1s[which])

    def joined(self, other: "PenaltyGrid") -> "PenaltyGrid":
        return PenaltyGrid(np.append(self.l2s, other.l2s), np.vstack([self.l1s, other.l1s]))


class Entry(NamedTuple):
    """The l1 at which the first gene enters the empty model, that at which the clear ones do,
    and that at which as many do as a model can afford.
    """

    first: float
    clear: float
    affordable: float = 0.0

    def grid(self, l2s: ndarray, n_l1: int) -> PenaltyGrid:
        """A row ends sooner for a large l2, which lets genes in faster."""
        l2s = np.asarray(l2s, np.float64)
        # Of `first`: 0.002, 0.01, 0.05, 0.1 and 0.2 at l2 = 0.01, 0.1, 1, 10 and 100.
        last = 0.05 * np.clip(l2s, _LEAST_L2, 100.0) ** np.log10(np.where(l2s < 1, 5, 2))
        start = np.where(l2s > 1, self.clear, _FIRST_L1 * self.first)
        return PenaltyGrid(l2s, _falling(start, np.minimum(last * self.first, start / 2), n_l1))


def paper_grid(training: TrainingSet, factors: ndarray) -> PenaltyGrid:
    first, settings = entry_of(training, factors).first, training.settings
    return Entry(first, _FIRST_L1 * first).grid(np.array(settings.l2s or L2S), settings.n_l1)


def first_grid(training: TrainingSet, entry: Entry) -> PenaltyGrid:
    """The paper's rows, and those that the shape calls for but that no edge would point to."""
    settings, n = training.settings, len(training.y)
    # Most of the work is on the way down, and with many samples the error changes smoothly.
    n_l1 = max(settings.n_l1 // 2 if training.has_many_samples else 2 * settings.n_l1 // 3, 2)
    if settings.l2s is not None:
        return entry.grid(np.array(settings.l2s), n_l1)
    # Among few genes a large ridge can hide the signal so well that all rows are equally bad.
    grid = entry.grid(np.array(SMALL_L2S + L2S if training.has_few_genes else L2S), n_l1)
    # A rare class has too few samples to tell which genes to drop, and a trend is mostly spread
    # thinly over many. So let nearly all in.
    start, end = entry.first * np.array(_DENSE_L1S)
    has_rare_side = _RARE * min((training.y > 0).sum(), (training.y < 0).sum()) < n
    if (has_rare_side or training.is_trend) and entry.affordable < start:
        l1s = _falling(np.array([start]), max(end, entry.affordable), n_l1)
        grid = grid.joined(PenaltyGrid(np.array([_DENSE_L2]), l1s))
    return grid


def entry_of(training: TrainingSet, factors: ndarray) -> Entry:
    """A gene is clear if its correlation with the label is beyond the best of as many null genes.

    A model that one gene makes perfect would otherwise leave out all others that are as good.
    """
    weights = training.fit_weights()
    slopes = training.slopes(weights)
    steepness = np.abs(gradients(training.design, slopes))
    entries = steepness / factors
    first = max(entries.max(), 1e-3)
    n = 1 / (weights @ weights)
    at_full_correlation = np.linalg.norm(slopes) * np.sqrt(n) if training.is_trend else 2
    by_chance = at_full_correlation * np.tanh(np.sqrt(2 * np.log(len(factors)) / n))
    n_clear = min(int((steepness > by_chance).sum()), _CLEAR_GENES, len(factors) // 4)
    last = min(_MOST_GENES, len(entries))
    falling = -np.partition(-np.append(entries, 0.0), [n_clear, last])
    clear = np.clip(falling[n_clear], _DEEPER * first, _FIRST_L1 * first)
    return Entry(first, float(clear), falling[last])


def beyond(
    grid: PenaltyGrid, entry: Entry, row: int, *, l2_step: float = 1.0
) -> PenaltyGrid | None:
    """The next row past `row`: at `l2_step` times its l2, or else at smaller l1."""
    l2, l1s = grid.l2s[row] * l2_step, grid.l1s[row]
    if l2_step != 1:
        if not 0.5 * _LEAST_L2 < l2 < 2 * _MOST_L2:
            return None
        start, *_, end = entry.grid(np.array([l2]), 2).l1s[0]
        return PenaltyGrid(np.array([l2]), _falling(np.array([start]), min(end, l1s[-1]), len(l1s)))
    if l1s[-1] < _LEAST_L1 * entry.first:
        return None
    return PenaltyGrid(np.array([l2]), _falling(l1s[-1:], l1s[-1] * _DEEPER, len(l1s) + 1)[:, 1:])


def _falling(starts: ndarray, ends: ndarray | float, n: int) -> ndarray:
    return starts[:, None] * (ends / starts)[:, None] ** np.linspace(0, 1, n)
