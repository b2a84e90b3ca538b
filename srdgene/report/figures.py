"""The report's figures, as charts for the page to draw."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from srdgene.charts import (
    cohorts,
    levels,
    numbers,
    panel,
    ranking,
    separation,
    survival,
    tuning,
    values,
)
from srdgene.charts.chart import Chart
from srdgene.charts.choice import Contrast, Result
from srdgene.charts.expression import Expression
from srdgene.charts.labels import contrast_name
from srdgene.errors import InputError
from srdgene.report.packing import pack_json

_MOST_CHOICES = 30  # contrasts that get a chart of their own
_MOST_IN_DOTPLOT = 40  # classes


class Figure(NamedTuple):
    charts: list[Chart]
    choices: Sequence[str] = ()  # what the reader picks the chart by
    problem: str = ""  # why there is no chart
    n_left_out: int = 0  # of the choices


def figures(result: Result, expression: Expression | InputError) -> dict[str, Figure]:
    """By the name that the template asks for."""
    made = _of_models(result) if result.has_model else {}
    if result.summary["parameters"].get("within"):
        made["responses"] = _figure(partial(levels.responses, result))
    classes = result.classes if isinstance(expression, InputError) else expression.classes
    is_compared = 2 < len(classes) <= _MOST_IN_DOTPLOT
    for of_values in (values.heatmap, values.dotplot)[: 1 + is_compared]:
        made[of_values.__name__] = (
            Figure([], problem=str(expression))
            if isinstance(expression, InputError)
            else _figure(partial(of_values, result, expression))
        )
    made["volcano"] = _of_each(ranking.volcano, result, result.gene_lists())
    if "cohorts" in result.stored:
        made["cohorts"] = _of_each(cohorts.effects, result, result.contrasts())
    return made


def _of_models(result: Result) -> dict[str, Figure]:
    of_all: list[Callable[[Result], Chart]] = [ranking.frequency]
    if result.is_survival:
        of_all += [survival.risk_groups, survival.calibration]
    elif result.response:
        of_all.append(numbers.predictions)
    else:
        of_all += [separation.roc, separation.confusion, separation.margins]
    if "panel" in result.stored:
        of_all.append(panel.panel)
    made = {make.__name__: _figure(partial(make, result)) for make in of_all}
    for make_one in (tuning.stability_path, tuning.cv_curve):
        made[make_one.__name__] = _of_each(make_one, result, result.modelled(result.contrasts()))
    return made


def packed_charts(figures: dict[str, Figure]) -> dict[str, str]:
    return {"charts.json": pack_json({name: figure.charts for name, figure in figures.items()})}


def _figure(make: Callable[[], Chart]) -> Figure:
    try:
        return Figure([make()])
    except InputError as error:  # the rest of the page still holds
        return Figure([], problem=str(error))


def _of_each(
    make: Callable[[Result, Contrast], Chart], result: Result, contrasts: list[Contrast]
) -> Figure:
    each = {contrast_name(c): _figure(partial(make, result, c)) for c in contrasts[:_MOST_CHOICES]}
    charts = {name: figure.charts[0] for name, figure in each.items() if figure.charts}
    if not charts:
        return next(iter(each.values()))
    return Figure(list(charts.values()), list(charts), n_left_out=len(contrasts) - len(charts))
