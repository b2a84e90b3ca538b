"""Who is independent of whom: what stays together in a split, and what carries a label."""

from dataclasses import dataclass, fields, replace

import numpy as np
from numpy import ndarray

from srdgene.study.columns import crossed, is_constant_within
from srdgene.study.responses.response import Response
from srdgene.study.sampling import donors_per_class

MIN_DONORS = 3  # for a model: one to hold out, and two for the inner folds
_STRAY_SHARE = 0.1  # of the cells that a class's largest donor gives


@dataclass(frozen=True)
class Design:
    """Arrays have an entry for each sample. The default is of independent samples."""

    donors: ndarray | None = None  # their samples stay on one side of every split
    units: ndarray | None = None  # their samples carry one label together, and are tested as one
    pairs: ndarray | None = None  # classes are compared within them: donors, or cohorts
    blocks: ndarray | None = None  # labels are permuted within them: pairs, cut by the covariates
    covariates: ndarray | None = None  # samples x their widths
    n_clinical: int = 0  # the last so many of those columns also predict
    is_nested: bool = False  # whether each donor has one label
    labels_specimens: bool = False  # whether each specimen, such as a dish of cells, has one
    has_cell_types: bool = False  # as the classes, which may lie in one donor but for stray cells
    permuted: str = "samples"  # in words

    def among(self, samples: ndarray) -> "Design":
        parts = ((part.name, getattr(self, part.name)) for part in fields(self))
        return replace(self, **{name: v[samples] for name, v in parts if isinstance(v, ndarray)})

    @property
    def clinical(self) -> ndarray | None:
        if self.covariates is None or not self.n_clinical:
            return None
        return self.covariates[:, -self.n_clinical :]

    def without_clinical(self) -> "Design":
        if self.covariates is None or not self.n_clinical:
            return self
        others = self.covariates[:, : -self.n_clinical]
        return replace(self, covariates=others if others.size else None, n_clinical=0)

    def n_donors(self, codes: ndarray) -> ndarray:
        """By class; without donors, its samples."""
        if self.donors is not None and self.has_cell_types:
            return main_donors(codes, self.donors)
        return donors_per_class(codes, self.donors)


def design_of_donors(
    codes: ndarray,
    donors: ndarray,
    specimens: ndarray | None = None,
    *,
    own_labels: bool = False,
    has_cell_types: bool = False,
) -> Design:
    """`specimens` cut the donors into their samples of cells.

    With `own_labels` each row carries its label, and otherwise each donor's rows of a class do.
    """
    donors = crossed(donors)
    specimens = donors if specimens is None else crossed(donors, specimens)
    labels_specimens = is_constant_within(codes, specimens)
    design = Design(donors, labels_specimens=labels_specimens, has_cell_types=has_cell_types)
    if not labels_specimens:
        if own_labels and _fills_a_specimen(codes, specimens):
            return replace(design, permuted="cells")
        if own_labels:
            return replace(
                design, pairs=specimens, blocks=specimens, permuted="cells within samples"
            )
        if donors.max() + 1 < MIN_DONORS:
            donors = specimens
    units = crossed(donors, codes)
    units_of_donor = np.bincount(donors[np.unique(units, return_index=True)[1]])
    if units_of_donor.max() == 1:
        return replace(design, units=units, is_nested=True, permuted="whole donors")
    # Donors with one label swap it among themselves; the others, between their own samples.
    pairs = np.where(units_of_donor[donors] > 1, donors + 1, 0)
    design = replace(design, pairs=pairs, blocks=pairs)
    if units.max() + 1 == len(units):
        return replace(design, permuted="samples within donors")
    return replace(design, units=units, permuted="whole samples within donors")


def design_of_response(response: Response, donors: ndarray) -> Design:
    """Donors are compared with each other, or else a donor's samples are."""
    donors = crossed(donors)
    if response.is_donors_own(donors):
        return design_of_donors(np.zeros_like(donors), donors)
    design = design_of_donors(response.distinct, donors)
    if design.units is not None and design.units.max() > len(donors) / 2:  # mere ties
        return replace(design, units=None, permuted="samples within donors")
    return design


def _cells_by_class(codes: ndarray, donors: ndarray) -> ndarray:
    n_classes = codes.max() + 1
    table = np.bincount(donors * n_classes + codes, minlength=(donors.max() + 1) * n_classes)
    return table.reshape(-1, n_classes)


def main_donors(codes: ndarray, donors: ndarray) -> ndarray:
    """By class, the donors that give more than a few stray cells."""
    table = _cells_by_class(codes, donors)
    return (table >= np.maximum(_STRAY_SHARE * table.max(axis=0), 1)).sum(axis=0)


def _fills_a_specimen(codes: ndarray, specimens: ndarray) -> bool:
    """Whether some class has few other cells beside it, as one patient's tumour cells have."""
    shares = _cells_by_class(codes, specimens) / np.bincount(specimens)[:, None]
    typical = np.bincount(codes, shares[specimens, codes]) / np.bincount(codes)
    return bool((1 - typical < 0.5 * (1 - np.bincount(codes) / len(codes))).any())
