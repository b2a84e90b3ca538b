"""Studies in which some patients gave a sample of each side, and some did not."""

from dataclasses import replace

import numpy as np
from numpy import ndarray
from scipy import sparse

from srdgene.study.columns import crossed
from srdgene.testing.units import Units, members_of
from srdgene.values.layout import weighted_means


def _share_their_pair(units: Units) -> ndarray:
    """A mask of the units whose "pair" holds several donors: the unpaired ones, or a cohort."""
    firsts = np.unique(crossed(units.pairs, units.donors), return_index=True)[1]
    return np.bincount(units.pairs[firsts])[units.pairs] > 1


def without_few_singles(units: Units, label: ndarray) -> Units:
    """Beside many pairs, a few unpaired units add their patients' noise and little information.

    Each is then a pair of its own, which leaves it out of the test.
    """
    singles = _share_their_pair(units) & (np.bincount(units.donors)[units.donors] == 1)
    if singles.all() or not singles.any():
        return units
    information = np.square(units.nuisance.remove(label))
    if information[singles].sum() > information.sum() / 3 or units.only(~singles).nuisance.df < 2:
        return units
    alone = units.pairs.max() + np.cumsum(singles)
    return replace(units, pairs=np.where(singles, alone, units.pairs))


def paired_again(samples: Units, is_positive: ndarray) -> tuple[Units, sparse.csr_array]:
    """Single samples as units and pairs under new labels; and the map to the units' means."""
    means, firsts = members_of(crossed(samples.donors, is_positive * 1), len(is_positive))
    donors = samples.donors[firsts]
    is_paired = np.bincount(donors)[donors] > 1
    # A donor with one label joins the others with one, unless its level was a cohort's.
    shared = np.where(_share_their_pair(samples), samples.pairs, 0)[firsts]
    pairs = np.where(is_paired, shared.max() + 1 + donors, shared)
    units = Units(
        means @ samples.members,
        weighted_means(means, samples.values),
        samples.codes[firsts],
        donors,
        pairs,
        pairs,
        means @ samples.covariates,
    )
    return units, means
