"""What one call of `read` was asked for, and what it has to tell."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from srdgene.errors import InputError
from srdgene.messages import Notes, option


@dataclass
class Job(Notes):
    """The options that settle ambiguities, and the notes gathered on the way.

    A copy made with `dataclasses.replace` shares the notes.
    """

    genes_in: str | None = None
    backed: bool | Literal["auto"] = False
    sheet: str | None = None
    decimal: str | None = None
    genome: str | None = None
    platform: str | None = None
    # Hints at which way round a table lies.
    sample_ids: Collection[str] = frozenset()
    n_samples: int | None = None
    gene_ids: Collection[str] = frozenset()

    counts: bool = False  # set by a reader whose format holds counts

    def __post_init__(self) -> None:
        if self.genes_in not in (None, "rows", "columns"):
            raise InputError(f"{option('genes_in', self.genes_in)}: give 'rows' or 'columns'.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"{option('decimal', self.decimal)}: give '.' or ','.")
        if self.backed not in (True, False, "auto"):
            raise InputError(f"{option('backed', self.backed)}: give True, False or 'auto'.")
