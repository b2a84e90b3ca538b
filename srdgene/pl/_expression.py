"""The values of a result's markers, transformed as they were for the fit."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy import ndarray

from srdgene import get
from srdgene.errors import InputError
from srdgene.pl import _choice
from srdgene.prediction.model import Model
from srdgene.values.choice import matrix_of
from srdgene.values.layout import densified

_GENES_IN_ALL = 40
_CHECKED_ROWS = 50


@dataclass(frozen=True)
class Expression:
    values: ndarray  # samples x genes
    genes: pd.DataFrame
    classes: list[str]
    codes: ndarray  # each sample's place in `classes`
    suspect: ndarray
    is_subsampled: bool

    @property
    def kind_of_genes(self) -> str:
        return "Selected genes" if self.genes["selected"].all() else "Top genes (none is selected)"

    @property
    def borders(self) -> ndarray:
        """Where one class's genes end and the next one's begin."""
        return np.flatnonzero(np.diff(pd.factorize(self.genes["group"])[0])) + 0.5

    def z_scores(self) -> ndarray:
        """A missing value stays NaN, and a constant gene is 0."""
        known = np.ma.masked_invalid(self.values)
        spreads = known.std(axis=0).filled(0)
        return (self.values - known.mean(axis=0).filled(0)) / np.where(spreads > 0, spreads, np.inf)


def marker_expression(
    adata: AnnData, key: str, group: Any, n_genes: int | None, *, most_samples: int
) -> Expression:
    """Reads evenly spaced samples of each class, and follows genes and samples that have moved."""
    summary, model = get.summary(adata, key=key), Model.from_json(get.model(adata, key=key))
    parameters = summary["parameters"]
    source = matrix_of(
        adata,
        parameters["layer"],
        use_raw=parameters["use_raw"],
        size_column=model.transform.size_column,
    )
    var = source.var

    columns = model.locate([var.index.astype(str).tolist()])
    if model.transform.normalises and len(var) != len(columns):
        raise InputError(
            f"Samples were normalised over {len(columns):,} genes, and the data now have "
            f"{len(var):,}. Draw this figure from the data that select ran on."
        )
    groups = [contrast["group"] for contrast in _choice.contrasts(summary, group)]
    n_each = _choice.genes_each(n_genes, len(groups), _GENES_IN_ALL)
    genes = _choice.markers(adata, key, groups, n_each)
    genes = genes[columns[genes["position"]] >= 0]
    samples = _present_samples(get.result(adata, key=key)["samples"], adata.obs_names)
    if genes.empty or samples.empty:
        raise InputError(
            f"The {'genes' if genes.empty else 'samples'} of the result are no longer in the data "
            "under names of their own. Draw this figure from the data that select ran on."
        )

    present = set(samples["label"].unique())
    classes = [name for name in _choice.classes(summary) if name in present]
    codes = pd.Index(classes).get_indexer(samples["label"])
    most_each = max(most_samples // len(classes), 10)
    members = (np.flatnonzero(codes == code) for code in range(len(classes)))
    drawn = np.sort(np.concatenate([m[evenly(len(m), min(len(m), most_each))] for m in members]))
    parts, kept = [], columns >= 0
    transform, places = model.transform.restricted(kept), (kept.cumsum() - 1)[genes["position"]]
    for place, block in source.blocks(samples["position"].to_numpy()[drawn]):
        if not place.start:  # a scanpy workflow may since have logged or scaled the matrix
            model.scale.check(block[:_CHECKED_ROWS])
        parts.append(densified(transform(block[:, columns[kept]])[:, places]))
    suspect = samples["suspect"].to_numpy()[drawn]
    values = np.vstack(parts).astype(np.float64)
    return Expression(values, genes, classes, codes[drawn], suspect, len(drawn) < len(samples))


def evenly(n: int, count: int) -> ndarray:
    """`count` evenly spaced places among `n`; they repeat if there are more than `n`."""
    return (2 * np.arange(count) + 1) * n // (2 * count)


def _present_samples(samples: pd.DataFrame, names: pd.Index) -> pd.DataFrame:
    """The samples that can still be found, by their rising `position` of today."""
    ours, positions = samples["sample"].to_numpy(object), samples["position"].to_numpy()
    if positions.max() < len(names) and (names.to_numpy(object)[positions] == ours).all():
        return samples
    single = np.flatnonzero(~names.duplicated(keep=False))
    places = names[single].get_indexer(ours)
    found = (places >= 0) & ~samples["sample"].duplicated(keep=False).to_numpy()
    return samples[found].assign(position=single[places[found]]).sort_values("position")
