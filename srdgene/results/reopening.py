"""From a stored result back to its study."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy import ndarray

from srdgene.errors import InputError
from srdgene.messages import Notes
from srdgene.study.modelled import for_models
from srdgene.study.options import Options
from srdgene.study.responses.response import Response
from srdgene.study.setup import Setup, set_up
from srdgene.study.study import Study
from srdgene.values.choice import matrix_of
from srdgene.values.layout import mapped


def fingerprint(study: Study) -> ndarray:
    """For each sample, a few numbers that change with its values, class, donor or covariates."""
    totals = mapped(study.X, lambda values: np.abs(np.nan_to_num(values))).sum(axis=1, dtype=float)
    parts = [totals, study.outcome.codes, study.design.donors]
    if study.design.covariates is not None:
        parts.append(study.design.covariates @ np.arange(1, study.design.covariates.shape[1] + 1))
    return np.column_stack([part for part in parts if part is not None]).astype(np.float32)


def set_up_again(adata: AnnData, result: Mapping[str, Any]) -> Setup:
    """The study of a stored result. Data that have changed since are refused."""

    def changed(what: str) -> InputError:
        return InputError(
            f"The {what} have changed since select ran. Run select again, or use the data as they "
            "were."
        )

    summary, quiet = json.loads(result["summary"]), Notes(shown=False)
    options = Options.stored_in(summary["parameters"])
    source, samples = matrix_of(adata, options.layer, use_raw=options.use_raw), result["samples"]
    if source.var.index.astype(str).tolist() != json.loads(result["model"])["gene_ids"]:
        raise changed("genes, or their order,")
    positions = samples["position"].to_numpy()
    if positions.max() >= adata.n_obs or list(adata.obs_names[positions]) != list(
        samples["sample"]
    ):
        raise changed("samples, or their order,")
    setup = set_up(
        adata, options, result.get("mask_var"), quiet, summary["dropped"]["skipped_classes"]
    )
    classes = setup.outcome
    if isinstance(classes, Response):
        are_same = all(np.array_equal(v, samples[n]) for n, v in classes.sample_columns().items())
    else:
        are_same = np.array_equal(classes.codes, pd.factorize(samples["label"])[0])
    if not (np.array_equal(classes.rows, positions) and are_same):
        raise changed("samples or their labels")
    now = fingerprint(for_models(setup.on_listed_genes, quiet).study)
    then = result.get("fingerprint", now)  # schema 1 has none
    if then.shape != now.shape or not np.allclose(then, now, rtol=1e-5):
        raise changed("values, donors or covariates")
    return setup
