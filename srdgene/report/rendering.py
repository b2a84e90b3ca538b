"""A template as one HTML page that holds all it needs, and may load nothing."""

from base64 import b64encode
from collections.abc import Sequence
from functools import partial
from hashlib import sha256
from importlib.resources import files
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from srdgene.report.wording import without_options

_SHARED_SCRIPTS = ("elements", "unpack", "marks", "chart", "export", "figure")
_FORMATS = {
    "count": "{:,.0f}",
    "percent": "{:.1%}",
    "fixed": "{:.2f}",
    "rounded": "{:.4g}",
    "plain": "{:g}",
    "small": "{:.3g}",  # with two digits, a q-value of 0.104 would look selected
}


def render(template: str, scripts: Sequence[str], **values: Any) -> str:
    """`values` must have `figures` and the packed `data`."""
    environment = Environment(
        loader=PackageLoader("srdgene.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,  # or an included sentence would run into the next
        optimized=False,  # it is compiled for one use
    )
    environment.filters |= {name: partial(_formatted, form) for name, form in _FORMATS.items()}
    environment.filters["without_options"] = without_options
    style = _asset("templates/report.css")
    parts = (_asset(f"scripts/{name}.js") for name in (*_SHARED_SCRIPTS, *scripts))
    script = "\n".join(['"use strict";', *parts])
    policy = (
        f"default-src 'none'; img-src data:; style-src '{_digest(style)}'; "
        f"script-src '{_digest(script)}'; base-uri 'none'; form-action 'none'"
    )
    page = environment.get_template(template)
    return page.render(style=style, script=script, policy=policy, **values)


def _formatted(form: str, number: float | None) -> str:
    return "–" if number is None or np.isnan(number) else form.format(number)


def _asset(name: str) -> str:
    return (files("srdgene.report") / name).read_text("utf-8")


def _digest(text: str) -> str:
    return "sha256-" + b64encode(sha256(text.encode()).digest()).decode()
