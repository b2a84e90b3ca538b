"""What a result says of the study itself: its samples, classes and values."""

import platform
from dataclasses import asdict
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from srdgene.annotation import feature_noun
from srdgene.results.section import Section, by_position
from srdgene.study.responses.response import Response
from srdgene.study.setup import Setup

_PACKAGES = ("srdgene", "numpy", "scipy", "numba", "pandas", "anndata")


@cache
def _versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES}


def study_section(setup: Setup) -> Section:
    outcome, values = setup.outcome, setup.values
    n_donors = None if setup.design.donors is None else setup.design.n_donors(outcome.codes)
    genes_dropped = {
        "mostly_missing_genes": values.n_mostly_missing,
        "filtered_genes": values.n_filtered,
    }
    samples = {
        "sample": values.source.samples[outcome.rows].astype(str),
        "label": pd.Categorical.from_codes(outcome.codes, outcome.names),
    }
    of_outcome: dict[str, Any] = {
        "classes": dict(zip(outcome.names, outcome.sizes.tolist(), strict=True)),
        "outcomes": outcome.target_names,
    }
    if isinstance(outcome, Response):
        samples |= {"label": (bands := outcome.bands()), **outcome.sample_columns()}
        of_outcome = {
            "classes": {name: int(size) for name, size in bands.value_counts().items()},
            "outcomes": list(bands.categories),
            "response": {"kind": outcome.kind, "metric": outcome.metric, **outcome.summary()},
            "n_suspects": 0,
        }
        if setup.design.is_nested:
            samples["donor"] = setup.design.donors
        if setup.design.donors is not None:
            n_donors = np.full(2, len(np.unique(setup.design.donors)))
    return Section(
        summary={
            "n_samples": len(outcome.rows),
            "n_genes": len(values.listed),
            "are_cells": setup.study.assay.are_cells,
            "feature": feature_noun(values.source.var),
            **of_outcome,
            "seed": setup.options.seed,
            "transform": values.transform.summary(),
            "n_pooled": len(values.pool),
            "n_imputed_values": values.n_missing_values,
            "dropped": setup.dropped | genes_dropped,
            "versions": dict(_versions()),
        },
        parameters=asdict(setup.options),
        summary_by_group={
            group: {
                "group": group,
                "reference": outcome.reference_name,
                "n_donors": None if n_donors is None else int(n_donors[contrast.positive]),
            }
            for group, contrast in zip(outcome.groups, outcome.contrasts, strict=True)
        },
        sample_columns=by_position(samples, outcome.rows),
    )
