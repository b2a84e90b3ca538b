"""Studies or platforms in one matrix: whether their scales differ, and how each is read."""

from dataclasses import dataclass, field

import numpy as np
from numpy import ndarray
from scipy import sparse

from srdgene.solver.design import Matrix
from srdgene.values.layout import densified
from srdgene.values.scale import Scale
from srdgene.values.source import Source
from srdgene.values.transform import Transform


@dataclass(frozen=True)
class Cohort:
    """What takes one cohort's values to the common scale: gain x transformed value + offset."""

    name: str
    transform: Transform | None  # None: the one that all cohorts share
    scale: Scale
    genes: ndarray  # columns of the source
    gains: ndarray
    offsets: ndarray


@dataclass(frozen=True)
class LoggedByCohort(Source):
    """A source whose rows come transformed, each by its cohort's own rule."""

    codes: ndarray = field(default_factory=lambda: np.empty(0, np.int64))  # by row of X
    transforms: tuple[Transform, ...] = ()

    def read(self, rows: ndarray) -> Matrix:
        block, codes = super().read(rows), self.codes[rows]
        parts = [self.transforms[code](block[codes == code]) for code in np.unique(codes)]
        places = np.argsort(np.argsort(codes, kind="stable"))
        if all(map(sparse.issparse, parts)):
            return sparse.vstack(parts, "csr")[places]
        return np.vstack([densified(part) for part in parts])[places]
