"""What is stored of a panel."""

import json
from typing import Any

import numpy as np
import pandas as pd

from srdgene.annotation import symbols_or_ids
from srdgene.differential.labels.model import LabelModel
from srdgene.prediction.calibration import calibrate, class_scores
from srdgene.prediction.model import Model
from srdgene.prediction.newdata.panels import with_sizer
from srdgene.prediction.performance import performance
from srdgene.prediction.responses.models import for_outcome
from srdgene.selection.panel import GrownPanel, PanelSearch, correlations
from srdgene.selection.request import Request
from srdgene.study.setup import Setup

_N_SUBSTITUTES, _LEAST_CORRELATION = 3, 0.5


def panel_record(
    setup: Setup, names: pd.DataFrame, search: PanelSearch, request: Request, labels: LabelModel
) -> dict[str, Any]:
    """`names` are of the fitted genes."""
    study = setup.study
    curve = pd.DataFrame(
        [performance(setup, search.splits, own, mixed=True) for own in search.scores]
    )
    curve = curve.drop(columns=["class_errors", "intervals"], errors="ignore").astype(float)
    curve.insert(0, "n_genes", np.arange(1, len(curve) + 1))
    pooled = class_scores(search.scores[-1].mean(axis=0), has_baseline=study.outcome.has_baseline)
    calibration = calibrate(
        pooled,
        study.outcome.targets,
        labels.true_targets(study.outcome),
        balanced=study.settings.balanced,
    )
    # Not the mean over the repeats, which is steadier than any one panel's scores.
    once = class_scores(search.scores[-1][0], has_baseline=study.outcome.has_baseline)
    model = Model.to_keep(setup, search.final.predictor, calibration, once, is_panel=True)
    model = for_outcome(with_sizer(model, setup), setup, once[:, 0])
    return {
        "genes": _panel_table(setup, names, search.final, search.nested, request),
        "curve": curve,
        "model": json.dumps(model.to_json(), allow_nan=False),
    }


def _panel_table(
    setup: Setup,
    names: pd.DataFrame,
    final: GrownPanel,
    nested: list[GrownPanel],
    request: Request,
) -> pd.DataFrame:
    genes = final.genes
    coefs = np.zeros((len(final.predictor.models), len(names)))
    for row, model in zip(coefs, final.predictor.models, strict=True):
        row[model.genes] = model.coef * model.spreads
    marks = np.abs(coefs[:, genes]).argmax(axis=0)
    labels = symbols_or_ids(names)
    related = correlations(setup.study, genes) * (request.allowed & ~request.avoided)
    related[:, genes] = 0.0
    substitutes = [
        "; ".join(
            f"{labels[gene]} ({row[gene]:.2f})"
            for gene in np.argsort(-np.abs(row), kind="stable")[:_N_SUBSTITUTES]
            if abs(row[gene]) >= _LEAST_CORRELATION
        )
        for row in related
    ]
    chosen = np.bincount(np.concatenate([grown.genes for grown in nested]), minlength=len(names))
    table = names.iloc[genes].reset_index(drop=True)
    table.insert(0, "rank", np.arange(1, len(genes) + 1))
    table = table.assign(
        group=np.array(setup.outcome.groups)[marks],
        direction=np.where(coefs[marks, genes] < 0, "down", "up"),
        coef=coefs[marks, genes],
        frequency=chosen[genes] / len(nested),
        forced=np.arange(len(genes)) < len(request.forced),
        substitutes=substitutes,
        expression=request.expression[genes],
        position=setup.values.fitted[genes],
    )
    return table
