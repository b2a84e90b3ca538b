"""The report's figures, as charts for the page to draw."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from srdgene.charts import ranking, separation, tuning, values
from srdgene.charts.chart import Chart
from srdgene.charts.choice import Result
from srdgene.charts.expression import Expression
from srdgene.charts.labels import contrast_name
from srdgene.errors import InputError

MOST_CHOICES = 30  # contrasts that get a chart of their own
_MOST_IN_DOTPLOT = 40  # classes


class Figure(NamedTuple):
    charts: list[Chart]
    choices: list[str]  # what the reader picks the chart by
    problem: str  # why there is no chart


def figures(result: Result, expression: Expression | InputError) -> dict[str, Figure]:
    """By the name of the function in `pl`."""
    made = {
        "frequency": _figure(partial(ranking.frequency, result)),
        "roc": _figure(partial(separation.roc, result)),
        "confusion": _figure(partial(separation.confusion, result)),
        "margins": _figure(partial(separation.margins, result)),
    }
    if "panel" in result.stored:
        made["panel"] = _figure(partial(separation.panel, result))
    is_compared = 2 < len(result.classes) <= _MOST_IN_DOTPLOT
    for of_values in (values.heatmap, values.dotplot)[: 1 + is_compared]:
        made[of_values.__name__] = (
            Figure([], [], str(expression))
            if isinstance(expression, InputError)
            else _figure(partial(of_values, result, expression))
        )
    contrasts = result.contrasts()[:MOST_CHOICES]
    for of_contrast in (ranking.volcano, tuning.stability_path, tuning.cv_curve):
        each = [_figure(partial(of_contrast, result, c), contrast_name(c)) for c in contrasts]
        drawn = [figure for figure in each if figure.charts]
        charts, choices = [f.charts[0] for f in drawn], [f.choices[0] for f in drawn]
        made[of_contrast.__name__] = Figure(charts, choices, "") if drawn else each[0]
    return made


def _figure(make: Callable[[], Chart], choice: str = "") -> Figure:
    try:
        return Figure([make()], [choice], "")
    except InputError as error:  # the rest of the page still holds
        return Figure([], [], str(error))
