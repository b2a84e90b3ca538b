"""All that a run leaves in `uns`."""

import json
from typing import Any

import pandas as pd

from srdgene.messages import Notes
from srdgene.results.cohorts import cohort_tables
from srdgene.results.finding import finding
from srdgene.results.preprocessing import Preprocessing
from srdgene.results.scanpy import rank_genes_groups_fields
from srdgene.results.stages import Run
from srdgene.schema import SCHEMA_VERSION


def record(obs: pd.DataFrame, run: Run, notes: Notes) -> dict[str, Any]:
    setup, tested, sections, genes = run
    summary = {
        "schema_version": SCHEMA_VERSION,
        "finding": finding(setup, tested, genes),
        **sections.summary,
        "contrasts": list(sections.summary_by_group.values()),
        "parameters": sections.parameters,
        "decisions": [made._asdict() for made in notes.decisions],
        "notes": notes.sentences,
        "warnings": notes.warnings,
    }
    result = {
        "schema_version": SCHEMA_VERSION,
        "genes": genes,
        "samples": _sample_table(pd.DataFrame(sections.sample_columns)),
        # As text: `uns` cannot hold lists of records, nor class names as keys.
        "summary": json.dumps(summary, allow_nan=False),
        **sections.stored,
        **cohort_tables(setup, genes, sections.stored.get("cohorts")),
        **rank_genes_groups_fields(setup, genes, obs),
    }
    if "model" not in result:
        result["preprocessing"] = Preprocessing.of(setup).to_text()
    return result


def _sample_table(samples: pd.DataFrame) -> pd.DataFrame:
    if "margin" in samples and samples["predicted"].isna().any():  # a class without a model
        samples = samples.assign(predicted=samples["predicted"].cat.add_categories("").fillna(""))
    return samples.assign(position=samples.index).reset_index(drop=True)
