"""The files of an output folder."""

import json
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from anndata import AnnData

from srdgene import get
from srdgene.atomic import replacing
from srdgene.charts.choice import Result
from srdgene.errors import InputError
from srdgene.report.tables import to_tsv

if TYPE_CHECKING:
    from srdgene.prediction.validation import ValidationResult

FILES = (
    "genes.tsv",
    "gene_sets.tsv",
    "samples.tsv",
    "summary.json",
    "model.json",
    "report.html",
    "tables.xlsx",
    "panel.tsv",
    "panel_curve.tsv",
    "panel_model.json",
    "cohorts.tsv",
    "cohort_genes.tsv",
)


def write_folder(
    adata: AnnData, folder: str | Path, *, key: str = "srdgene", excel: bool = False
) -> None:
    """Write what `srdgene select` writes, over any files of the same names.

    `excel` adds tables.xlsx. No file is replaced until all are complete.
    """
    # Not through `get`: categories are written faster than text.
    genes = Result(adata, key).genes.drop(columns="position")
    tables = {"genes": genes, "samples": get.samples(adata, key=key)}
    summary = get.summary(adata, key=key)
    contents = {"summary.json": _json(summary, indent=2), "report.html": _page(adata, key)}
    if "model" in get.result(adata, key=key):
        contents["model.json"] = _json(get.model(adata, key=key))
    if "gene_sets" in get.result(adata, key=key):
        tables["gene_sets"] = get.gene_sets(adata, key=key)
    if "panel" in get.result(adata, key=key):
        tables["panel"] = get.panel(adata, key=key)
        tables["panel_curve"] = get.panel_curve(adata, key=key)
        contents["panel_model.json"] = _json(get.model(adata, key=key, panel=True))
    if "cohorts" in get.result(adata, key=key):
        tables["cohorts"] = get.cohorts(adata, key=key)
        tables["cohort_genes"] = get.cohort_genes(adata, key=key)
    contents |= {f"{name}.tsv": to_tsv(table).encode() for name, table in tables.items()}
    if excel:
        from xlsxwriter.exceptions import FileCreateError

        from srdgene.report.workbook import to_xlsx

        try:
            contents["tables.xlsx"] = to_xlsx(tables, summary)
        except (OSError, FileCreateError) as error:  # its sheets go through temporary files
            raise InputError(f"{Path(folder, 'tables.xlsx')} cannot be written: {error}") from error

    folder = Path(folder).expanduser()
    outdated = set(FILES) - set(contents) if _holds_a_result(folder) else set()
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as drafts:
        for name, content in contents.items():
            drafts.enter_context(replacing(folder / name)).write_bytes(content)
    for name in outdated:  # an earlier run's panel would pass for this one's
        (folder / name).unlink(missing_ok=True)


def write_html(
    adata: "AnnData | ValidationResult", path: str | Path, *, key: str = "srdgene"
) -> None:
    """Write the report alone: one page that needs no other file and no network.

    Given what `tl.validate` returned, it writes the page of that comparison.
    """
    path, page = Path(path).expanduser(), _page(adata, key)
    if path.suffix.lower() not in (".html", ".htm"):  # it might be the data
        raise InputError(f"{path} must end in .html.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft:
        draft.write_bytes(page)


def _page(result: "AnnData | ValidationResult", key: str) -> bytes:
    # Each command loads only its own page's imports.
    if isinstance(result, AnnData):
        from srdgene.report import page

        return page.to_html(result, key).encode()
    from srdgene.report import validation

    return validation.to_html(result).encode()


def _json(value: Any, indent: int | None = None) -> bytes:
    return json.dumps(value, indent=indent, ensure_ascii=False).encode() + b"\n"


def _holds_a_result(folder: Path) -> bool:
    try:
        return "srdgene" in json.loads((folder / "summary.json").read_bytes())["versions"]
    except (OSError, ValueError, KeyError, TypeError):
        return False
