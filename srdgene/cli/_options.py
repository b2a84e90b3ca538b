"""Arguments that the commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

_READING, _STUDY = "Reading", "Study"

Data = Annotated[
    list[str],
    Argument(
        metavar="DATA...",
        help="An h5ad, table, workbook, 10x folder or GEO accession; or one file for each sample.",
        show_default=False,
    ),
]
Outcome = Annotated[
    str | None,
    Option(
        help="The column of a number, such as age or dose.", metavar="COL", rich_help_panel=_STUDY
    ),
]
Time = Annotated[
    str | None,
    Option(
        help="For survival: the column of times of follow-up.",
        metavar="COL",
        rich_help_panel=_STUDY,
    ),
]
Event = Annotated[
    str | None,
    Option(
        help="With --time: the column of events, and its value for one.",
        metavar="COL[=VALUE]",
        rich_help_panel=_STUDY,
    ),
]
Samples = Annotated[
    Path | None,
    Option(help="A sample sheet, joined by id, or a CLS file.", rich_help_panel=_READING),
]
Annotation = Annotated[
    Path | None,
    Option(
        help="Gene names: a table, GEO platform, .chip, GTF or gene_info.", rich_help_panel=_READING
    ),
]
GenesIn = Annotated[
    Literal["rows", "columns"] | None,
    Option(help="Which way a table lies, if nothing else tells.", rich_help_panel=_READING),
]
Sheet = Annotated[str | None, Option(help="The worksheet of a workbook.", rich_help_panel=_READING)]
Decimal = Annotated[
    Literal[".", ","] | None,
    Option(help="The decimal mark, if the numbers do not tell.", rich_help_panel=_READING),
]
Long = Annotated[
    str | None,
    Option(
        help="The columns that name the sample and the gene in a long table.",
        metavar="SAMPLE,GENE",
        rich_help_panel=_READING,
    ),
]
Values = Annotated[
    str | None,
    Option(
        help="The column or measure to read, if there are several.",
        metavar="NAME",
        rich_help_panel=_READING,
    ),
]
Genome = Annotated[
    str | None, Option(help="The genome of a 10x file with several.", rich_help_panel=_READING)
]
Platform = Annotated[
    str | None, Option(help="The platform of a GEO series with several.", rich_help_panel=_READING)
]
Layer = Annotated[
    str | None, Option(help="Use this layer of an h5ad instead of X.", rich_help_panel=_READING)
]
UseRaw = Annotated[
    bool, Option("--use-raw", help="Use .raw of an h5ad instead of X.", rich_help_panel=_READING)
]
Force = Annotated[bool, Option("--force", help="Replace earlier output. Input is never replaced.")]
Quiet = Annotated[bool, Option("--quiet", help="Show neither progress nor notes.")]
