"""Counting donors, and drawing subsamples that keep them all."""

import numpy as np
from numpy import ndarray


def donors_per_class(codes: ndarray, donors: ndarray | None) -> ndarray:
    """In how many donors each class occurs; without donors, its samples."""
    return np.bincount(codes) if donors is None else classes_of_donors(codes, donors)[1].sum(axis=0)


def classes_of_donors(codes: ndarray, donors: ndarray) -> tuple[ndarray, ndarray]:
    """Each sample's donor, from 0, and donors x classes: whether the donor has that class."""
    names, donor_of = np.unique(donors, return_inverse=True)
    present = np.zeros((len(names), codes.max() + 1), bool)
    present[donor_of, codes] = True
    return donor_of, present


def cap_each(
    kinds: ndarray, cap: int, rng: np.random.Generator, donors: ndarray | None = None
) -> ndarray:
    """Positions of at most `cap` random samples of each kind, and one at least of every donor."""
    priority = rng.random(len(kinds))
    if donors is not None:
        by_priority = np.argsort(priority)
        pairs = (donors * (kinds.max() + 1) + kinds)[by_priority]
        priority[by_priority[np.unique(pairs, return_index=True)[1]]] -= 1
    order = np.lexsort((priority, kinds))
    place = np.arange(len(kinds)) - np.searchsorted(kinds[order], kinds[order])
    return np.sort(order[(place < cap) | (priority[order] < 0)])


def stands_for(kinds: ndarray, drawn: ndarray) -> ndarray:
    """For each drawn sample, how many of its kind it represents."""
    return (np.bincount(kinds) / np.bincount(kinds[drawn]))[kinds[drawn]]
