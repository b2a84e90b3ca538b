"""The report: the page of a stored result."""

from typing import Any

from anndata import AnnData

from srdgene import get
from srdgene.charts.choice import Result, markers
from srdgene.charts.cohorts import cohort_effects
from srdgene.charts.expression import Expression, read_expression
from srdgene.charts.labels import list_names, sides_in_words
from srdgene.charts.panel import enough_genes
from srdgene.errors import InputError
from srdgene.messages import Decision
from srdgene.report.figures import figures, packed_charts
from srdgene.report.gene_data import gene_data
from srdgene.report.rendering import render
from srdgene.study.responses.response import METRIC_NAMES

MOST_SUSPECT_ROWS = 200
_MOST_SETS = 60  # rows
_LEADING_GENES = 6
_ROOM = 9_300_000  # characters for data: the page stays under 10 MB, and so goes by mail


def to_html(adata: AnnData, key: str) -> str:
    result = Result(adata, key)
    summary = result.summary
    panel = None
    if "panel" in result.stored:
        curve = get.panel_curve(adata, key=key)
        panel = {
            "genes": get.panel(adata, key=key, extra=True).to_dict("records"),
            "enough": curve.iloc[enough_genes(result) - 1].to_dict(),
            **curve.iloc[-1],
        }
    expression: Expression | InputError
    try:
        expression = read_expression(result)
    except InputError as error:  # the values are gone or changed; the rest still holds
        expression = error
    drawn = figures(result, expression)
    charts = packed_charts(drawn)
    values = expression if isinstance(expression, Expression) else None
    genes = gene_data(result, values, _ROOM - sum(map(len, charts.values())))
    decided = {Decision(**made).sentence for made in summary.get("decisions", [])}
    group, against = sides_in_words(result.contrasts(), "the class")
    return render(
        "report.html",
        ["genes", "columns", "search", "verdicts", "survival", "gene", "table", "start_report"],
        summary=summary,
        parameters=summary["parameters"],
        predictor=summary.get("predictor"),
        notes=[note for note in summary["notes"] if note not in decided],
        contrasts=summary["contrasts"],
        in_words=result.in_words,
        lists=_lists(result),
        group=group,
        against=against,
        sample=result.sample_noun,
        feature=result.feature_noun,
        is_screen=result.is_screen,
        column=result.column,
        response=result.response,
        is_survival=result.is_survival,
        metric=METRIC_NAMES[result.metric],
        suspects=_suspects(result),
        panel=panel,
        cohorts=_cohorts(result) if "cohorts" in result.stored else None,
        gene_sets=_gene_sets(result) if "gene_sets" in result.stored else None,
        figures=drawn,
        n_rows=len(result.genes),
        genes=genes,
        data=charts | genes.parts,
    )


def _lists(result: Result) -> list[dict[str, Any]]:
    """The contrasts of the gene table, each with its `name` and its `leading` selected genes."""
    lists = result.gene_lists()
    leading = markers(result, lists, _LEADING_GENES, once=False).query("selected")
    leading = leading.sort_values("rank")
    return [
        {**own, "name": name, "leading": leading[leading["block"] == block].to_dict("records")}
        for block, (own, name) in enumerate(zip(lists, list_names(lists), strict=True))
    ]


def _suspects(result: Result) -> list[dict[str, Any]]:
    samples = result.stored["samples"]
    if not result.summary["n_suspects"]:
        return []
    suspects = samples[samples["suspect"]]
    if "margin" in suspects:
        suspects = suspects.sort_values("margin", kind="stable")
    suspects = suspects.sort_values("suspect_score", ascending=False, kind="stable")
    return suspects.head(MOST_SUSPECT_ROWS).to_dict("records")


def _gene_sets(result: Result) -> dict[str, Any]:
    table, members = get.gene_sets(result.adata, key=result.key), result.stored["gene_set_members"]
    lists = table.groupby([name for name in ("within", "group") if name in table], sort=False)
    shown = lists.head(max(_MOST_SETS // lists.ngroups, 3))
    if lists.ngroups > 1 and shown["selected"].any():  # or lists without any would bury them
        shown = shown[shown["selected"]]
    members = members[members["gene_set"].isin(shown["gene_set"])]
    positions = members.groupby("gene_set", observed=True)["position"].agg(
        lambda own: " ".join(map(str, own))
    )
    return {
        "rows": shown.assign(members=shown["gene_set"].map(dict(positions))).to_dict("records"),
        "n_rows": len(table),
        "n_selected": table["selected"].sum(),
        "is_one_list": lists.ngroups == 1,
    }


def _cohorts(result: Result) -> dict[str, Any]:
    agreeing = (
        cohort_effects(result, contrast).agree & result.rows("genes", contrast)["selected"]
        for contrast in result.contrasts()
    )
    errors, key = result.stored["cohorts"], result.metric if result.response else "balanced_error"
    return {
        "errors": errors.to_dict("records"),
        "known": errors[key].dropna().tolist() if result.has_model else [],
        "n_agreeing": sum(part.sum() for part in agreeing),
    }
