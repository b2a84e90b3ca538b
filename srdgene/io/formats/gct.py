"""The Broad Institute's GCT 1.2 and 1.3 matrices, and CLS labels."""

import re

from anndata import AnnData

from srdgene.errors import InputError
from srdgene.io.columns import sample_frame
from srdgene.io.job import Job
from srdgene.io.tables.grid import Grid
from srdgene.io.tables.matrix import read_matrix, squared
from srdgene.messages import listed


def is_gct(grid: Grid) -> bool:
    return grid.cells(0)[0] in ("#1.2", "#1.3")


def read_gct(grid: Grid, job: Job) -> AnnData:
    sizes = [cell for cell in grid.cells(1) if cell] if len(grid.rows) > 3 else []
    if grid.cells(0)[0] == "#1.2":
        sizes = [*sizes[:2], "1", "0"]
    if len(sizes) != 4 or not all(size.isdecimal() for size in sizes):
        raise InputError(
            f"{grid.name} is cut off or not GCT: the version line must be followed by the numbers "
            "of genes and samples, a header and the rows."
        )
    n_genes, n_samples, n_gene_fields, n_sample_fields = map(int, sizes)
    header, body = squared(grid.cells(2), grid[3:], job)
    found = (len(body.rows) - n_sample_fields, len(header) - 1 - n_gene_fields)
    if found != (n_genes, n_samples) or 0 in found:
        raise InputError(
            f"{grid.place(1)} announces {n_genes:,} genes and {n_samples:,} samples, but the table "
            f"has {found[0]:,} and {found[1]:,}. The file is cut off, or that line needs updating."
        )
    first = 1 + n_gene_fields
    columns = list(range(first, len(header)))
    adata = read_matrix(header, body[n_sample_fields:], job, value_columns=columns)
    # CMap marks a missing field with -666.
    for name, column in adata.var.items():
        adata.var[name] = column.mask(column == "-666", "")
    fields = [["" if c == "-666" else c for c in body.cells(i)] for i in range(n_sample_fields)]
    adata.obs = sample_frame(header[first:], [(cells[0], cells[first:]) for cells in fields], job)
    return adata


def _words(line: str) -> list[str]:
    return line.replace('"', "").strip(",; \t").split()


def is_cls(lines: list[str]) -> bool:
    start = [line for line in lines[:10] if line.strip()]
    return len(start) > 1 and bool(
        re.fullmatch(r"\d+ \d+ 1", " ".join(_words(start[0]))) and start[1].startswith("#")
    )


def read_cls(name: str, lines: list[str]) -> list[str]:
    """Return the class name of each sample."""
    if not is_cls(lines):
        raise InputError(
            f"{name} is cut off or not a CLS file of classes, whose three lines are like "
            "'4 2 1', '# tumour normal' and '0 0 1 1'."
        )
    sizes, names, *rest = (_words(line.lstrip("#")) for line in lines if line.strip())
    labels = [label for words in rest for label in words]
    used = list(dict.fromkeys(labels))
    if [len(labels), len(names)] != [int(sizes[0]), int(sizes[1])] or len(used) > len(names):
        raise InputError(
            f"{name} announces {sizes[0]} samples in {sizes[1]} classes, but it names "
            f"{len(names)} classes and has {len(labels)} labels of {len(used)} kinds. "
            "The file is cut off, or its first line needs updating."
        )
    codes = [str(code) for code in range(len(names))]
    if set(used) <= set(names):
        return labels
    if set(used) <= set(codes) and used != codes[: len(used)]:
        # GenePattern takes a code as a position among the names, GSEA goes by first appearance.
        raise InputError(
            f"{name}: the labels start with {listed(used)}, so tools disagree on which of "
            f"{listed(names)} each stands for. Write the class names themselves on the third line."
        )
    if len(used) < len(names) or set(used) & set(names):
        raise InputError(f"{name}: the labels {listed(used)} do not fit the names {listed(names)}.")
    meaning = dict(zip(used, names, strict=True))
    return [meaning[label] for label in labels]
