"""What one call of `read` was asked for, and what it has to tell."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Literal

from srdgene.errors import InputError
from srdgene.messages import Notes, listed, option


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
    # What the user said of the samples and genes, which settles a table's layout.
    sample_columns: Sequence[str] = ()  # named by the user, and not in the sample sheet
    sheet_ids: Sequence[Sequence[str]] = ()  # the sheet's columns that could hold ids
    sample_ids: Collection[str] = frozenset()  # their cells, also in loose spelling
    n_samples: int | None = None
    gene_ids: Collection[str] = frozenset()

    counts: bool = False  # set by a reader whose format holds counts
    aliases: list[list[str]] = field(default_factory=list)  # other names for all the samples
    applied: set[str] = field(default_factory=set)  # the options that chose something

    def __post_init__(self) -> None:
        if self.genes_in not in (None, "rows", "columns"):
            raise InputError(f"{option('genes_in', self.genes_in)}: give 'rows' or 'columns'.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"{option('decimal', self.decimal)}: give '.' or ','.")
        if self.backed not in (True, False, "auto"):
            raise InputError(f"{option('backed', self.backed)}: give True, False or 'auto'.")

    def named(self, names: Sequence[str]) -> set[int]:
        """The positions of the `sample_columns`, in another letter case only if not as typed."""
        found: list[int] = []
        for wanted in self.sample_columns:
            found += [i for i, name in enumerate(names) if name == wanted] or [
                i for i, name in enumerate(names) if name.casefold() == wanted.casefold()
            ]
        return set(found)

    def choose(self, keyword: str, choices: Sequence[str], source: str) -> str:
        """The genome or platform that was asked for, or else the only one."""
        self.applied.add(keyword)
        wanted = getattr(self, keyword)
        fitting = [c for c in choices if wanted is None or c.casefold() == wanted.casefold()]
        if len(fitting) == 1:
            return fitting[0]
        problem = f"has no {keyword} {wanted!r}" if wanted else f"has several {keyword}s"
        raise InputError(
            f"{source} {problem}. Choose one of {listed(choices, 20)} with {option(keyword)}."
        )
