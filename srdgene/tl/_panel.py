"""`tl.panel`: a fixed number of genes that complement each other."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
from anndata import AnnData

from srdgene import get
from srdgene.annotation import symbols_or_ids
from srdgene.fitting.plan import make_plan
from srdgene.messages import Notes, logger, only_warnings
from srdgene.results.genes import gene_names
from srdgene.results.panel import panel_record
from srdgene.results.reopening import set_up_again
from srdgene.results.storing import storable
from srdgene.results.tested import label_model
from srdgene.running.progress import running
from srdgene.schema import require_model
from srdgene.selection.panel import search_panel
from srdgene.selection.request import request_of
from srdgene.study.modelled import for_models
from srdgene.study.responses.response import METRIC_NAMES


def panel(
    adata: AnnData,
    n_genes: int = 10,
    *,
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    max_expression: float | None = None,
    keep_abundant: bool = False,
    n_repeats: int | None = None,
    n_jobs: int | None = None,
    client: Any = None,
    progress: bool | None = None,
    quiet: bool = False,
    key: str = "srdgene",
) -> pd.DataFrame:
    """Pick exactly `n_genes` genes that together tell the classes apart, or predict the outcome.

    Run `select` first: the panel uses its classes, donors, covariates, transform and seed. The
    whole search is repeated inside each fold, so the error at each size is out of fold.

    Parameters
    ----------
    adata
        The data that `select` ran on. If their genes, samples, labels or values have changed
        since, they are refused.
    n_genes
        The size of the panel, forced genes included.
    include, exclude
        Genes that must, or may not, be in the panel; by id, symbol or accession. `exclude`
        may name absent genes, and patterns such as "HLA-*" or "^RP[LS]".
    max_expression
        Leave out genes above this in any class, per 10,000 of a sample's total.
    keep_abundant
        In single cells, let ribosomal, mitochondrial and other abundant genes compete on equal
        terms. By default they join only where no other gene comes near.
    n_repeats
        Repeats of cross-validation for the error; by default 5 for a small study, down to 1.
    n_jobs, client, progress, quiet
        As for `select`.
    key
        Where in `uns` the result of `select` is.

    Returns
    -------
    The panel, in the order in which its genes joined; see `get.panel`. It is also stored in
    `uns[key]["panel"]`, with its error curve (`get.panel_curve`) and its model
    (`get.model(adata, panel=True)`).

    Examples
    --------
    >>> adata = sg.datasets.simulate()
    >>> sg.tl.select(adata, "label", n_repeats=2, quiet=True)
    >>> five = sg.tl.panel(adata, 5, exclude=["gene1"], quiet=True)
    """
    result, summary = get.result(adata, key=key), get.summary(adata, key=key)
    require_model(result, "A panel")
    parameters = summary["parameters"]
    whole = set_up_again(adata, result)
    setup = for_models(whole.on_listed_genes, Notes(shown=False))
    names, fitted = gene_names(setup.values.source.var), setup.values.fitted
    plan = make_plan(setup.study, n_folds=parameters["n_folds"], n_repeats=n_repeats)
    if n_repeats is None:
        plan = replace(plan, n_repeats=min(plan.n_predictor_repeats, parameters["n_repeats"]))
    with only_warnings(quiet):
        request = request_of(
            setup, names, n_genes, include, exclude, Notes(), max_expression=max_expression,
            keep_abundant=keep_abundant,
        )  # fmt: skip
        with running("Picking a panel", n_jobs, client, progress=progress) as runner:
            search = search_panel(setup.study, plan, runner, request)
        labels = label_model(whole, are_clusters=summary.get("classes_are_clusters", False))
        names = names.iloc[fitted].reset_index(drop=True)
        stored = panel_record(setup, names, search, request, labels)
        last, metric = stored["curve"].iloc[-1], setup.outcome.metric
        figure = f"{METRIC_NAMES[metric]} of {last[metric]:.2f}"
        figure = f"error of {last['error']:.1%}" if "error" in last else figure
        chosen = ", ".join(symbols_or_ids(stored["genes"]))
        logger.info(f"Panel, with an out-of-fold {figure}: {chosen}.", extra={"style": ""})
    adata.uns[key] = {**result, "panel": storable(stored)}
    return get.panel(adata, key=key)
