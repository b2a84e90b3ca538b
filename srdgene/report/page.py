"""The report: one HTML page that holds all it needs."""

from base64 import b64encode
from functools import partial
from hashlib import sha256
from importlib.resources import files

import numpy as np
from anndata import AnnData
from jinja2 import Environment, PackageLoader, StrictUndefined

from srdgene import get
from srdgene.charts.choice import Result, markers
from srdgene.charts.expression import Expression, read_expression
from srdgene.errors import InputError
from srdgene.report.figures import MOST_CHOICES, figures
from srdgene.report.gene_data import gene_data
from srdgene.report.packing import pack_json

MOST_SUSPECT_ROWS = 200
_LEADING_GENES = 6
_ROOM = 9_300_000  # characters for data: the page stays under 10 MB, and so goes by mail
_SCRIPTS = ("unpack", "chart", "export", "figure", "search", "gene", "table", "start")


def to_html(adata: AnnData, key: str) -> str:
    result = Result(adata, key)
    summary, samples = result.summary, result.stored["samples"]
    suspects = samples[samples["suspect"]].sort_values("margin", kind="stable")
    suspects = suspects.sort_values("suspect_score", ascending=False, kind="stable")
    panel = None
    if "panel" in result.stored:
        panel = {
            "genes": get.panel(adata, key=key, extra=True).to_dict("records"),
            **get.panel_curve(adata, key=key).iloc[-1],
        }
    expression: Expression | InputError
    try:
        expression = read_expression(result)
    except InputError as error:  # the values are gone or changed; the rest still holds
        expression = error
    drawn = figures(result, expression)
    charts = pack_json({name: figure.charts for name, figure in drawn.items()})
    values = expression if isinstance(expression, Expression) else None
    genes = gene_data(result, values, _ROOM - len(charts))
    leading = markers(result, result.contrasts(), _LEADING_GENES, once=False)

    style = _asset("templates/report.css")
    script = "\n".join(['"use strict";', *(_asset(f"scripts/{name}.js") for name in _SCRIPTS)])
    page = _environment().get_template("report.html")
    return page.render(
        summary=summary,
        parameters=summary["parameters"],
        predictor=summary["predictor"],
        contrasts=summary["contrasts"],
        leading=leading[leading["selected"]].sort_index().to_dict("records"),
        suspects=suspects.head(MOST_SUSPECT_ROWS).to_dict("records"),
        panel=panel,
        figures=drawn,
        most_choices=MOST_CHOICES,
        n_rows=len(result.stored["genes"]),
        genes=genes,
        data={"charts.json": charts, **genes.parts},
        style=style,
        script=script,
        policy=(
            f"default-src 'none'; img-src data:; style-src '{_digest(style)}'; "
            f"script-src '{_digest(script)}'; base-uri 'none'; form-action 'none'"
        ),
    )


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("srdgene.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    formats = {"count": "{:,.0f}", "percent": "{:.1%}", "fixed": "{:.2f}", "plain": "{:g}"}
    environment.filters |= {name: partial(_formatted, form) for name, form in formats.items()}
    return environment


def _formatted(form: str, number: float | None) -> str:
    return "–" if number is None or np.isnan(number) else form.format(number)


def _asset(name: str) -> str:
    return (files("srdgene.report") / name).read_text("utf-8")


def _digest(text: str) -> str:
    return "sha256-" + b64encode(sha256(text.encode()).digest()).decode()
