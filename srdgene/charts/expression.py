"""The values behind a result, read again and transformed as they were for the fit."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy import ndarray
from scipy import sparse

from srdgene.annotation.matching import match_ids
from srdgene.charts.chart import colour_of
from srdgene.charts.choice import Result, evenly
from srdgene.errors import InputError
from srdgene.matrix import Matrix
from srdgene.results.preprocessing import Preprocessing
from srdgene.study.cohorts.finding import cohort_codes
from srdgene.study.columns import levels_of
from srdgene.values.choice import matrix_of
from srdgene.values.cohorts import on_common_scale
from srdgene.values.layout import densified, stored_values
from srdgene.values.moments import Moments

_MOST_SAMPLES = 5000
_MOST_DENSE_VALUES = 20_000_000  # 80 MB
_CHECKED_ROWS = 50
_UNITS = {
    "counts": "Log of normalised counts",
    "log": "Log₂ of normalised intensity",
    "ct": "40 − Ct",
    "paper": "Log₁₀ of intensity",
}


class ClassSummary(NamedTuple):
    """Classes x genes; NaN where a class has no value."""

    means: ndarray
    spreads: ndarray  # standard deviations
    detected: ndarray  # the share above zero


@dataclass(frozen=True)
class Expression:
    """Evenly spaced samples of each class. Genes are named by their `position` in the result."""

    X: Matrix  # samples x the genes that are still in the data
    var: pd.DataFrame
    columns: ndarray  # of each position in X, or -1
    samples: pd.DataFrame  # their rows of the result
    classes: list[str]  # apart for each level of `within`, or each cohort
    colours: list[str]
    codes: ndarray  # each sample's place in `classes`
    sizes: ndarray  # of the whole classes
    unit: str
    sample_noun: str

    def values(self, positions: ndarray, rows: ndarray | slice = slice(None)) -> ndarray:
        return np.asarray(densified(self.X[:, self.columns[positions]][rows]), np.float64)

    def present(self, genes: pd.DataFrame) -> pd.DataFrame:
        """The rows of a gene table that can still be found."""
        genes = genes[self.columns[genes["position"]] >= 0]
        if genes.empty:
            raise _gone("genes")
        return genes

    def some_rows(self, most: int) -> ndarray:
        return _some_of_each(self.codes, most)

    @cached_property
    def zero_is_absent(self) -> bool:
        stored = stored_values(self.X)
        return not (stored < 0).any() and (sparse.issparse(self.X) or bool((stored == 0).any()))

    def by_class(self, positions: ndarray) -> ClassSummary:
        moments = Moments(self.X, self.codes)  # of all genes: picking some would cost more
        means, squares = map(moments.means_of, moments.powers[:2])
        variances = (
            (squares - means**2).clip(0) * moments.counts / np.maximum(moments.counts - 1, 1)
        )
        found = means, np.sqrt(variances), moments.means_of(moments.positives)
        return ClassSummary(*(part[:, self.columns[positions]] for part in found))


def read_expression(result: Result) -> Expression:
    """Follows genes and samples that have moved, and refuses values that have changed."""
    adata, parameters = result.adata, result.summary["parameters"]
    done = Preprocessing.stored_in(result.stored)
    layer, size_column = parameters["layer"], done.transform.size_column
    source = matrix_of(adata, layer, use_raw=parameters["use_raw"], size_column=size_column)
    columns = match_ids(done.gene_ids, [source.var.index.astype(str).tolist()])
    if done.transform.normalises and len(source.var) != len(columns):
        raise InputError(
            f"Samples were normalised over {len(columns):,} genes, and the data now have "
            f"{len(source.var):,}. Draw this figure from the data that select ran on."
        )
    samples = _present_samples(result.stored["samples"], adata.obs_names)
    if samples.empty or (columns < 0).all():
        raise _gone("samples" if samples.empty else "genes")
    if "suspect" not in samples:
        samples = samples.assign(suspect=False)

    samples, classes, colours, codes = _classes_drawn(result, samples, done.cohort_column)
    is_sparse = hasattr(source.X, "format")
    most = _MOST_SAMPLES if is_sparse else min(_MOST_SAMPLES, _MOST_DENSE_VALUES // len(columns))
    # Curves of survival need the events in their true proportion.
    drawn = _some_of_each(codes, most, in_proportion=result.is_survival)
    parts, kept = [], columns >= 0
    transform, in_order = done.transform.restricted(kept), columns[kept]
    has_moved = not np.array_equal(in_order, np.arange(len(source.var)))
    rows = samples["position"].to_numpy()[drawn]
    cohorts = cohort_codes(adata.obs, done.cohort_column, done.cohorts, rows)
    for place, block in source.blocks(rows):
        if not place.start:  # a scanpy workflow may since have logged or scaled the matrix
            scale = done.scale if cohorts is None else done.cohorts[cohorts[0]].scale
            alike = block if cohorts is None else block[cohorts[place] == cohorts[0]]
            scale.check(alike[:_CHECKED_ROWS])
        block = block[:, in_order] if has_moved else block
        if cohorts is None:
            values = transform(block)
        else:
            values = on_common_scale(block, cohorts[place], done.cohorts, done.transform, kept)
        parts.append(values.astype(np.float32, copy=False))
    X = sparse.vstack(parts, format="csr") if sparse.issparse(parts[0]) else np.vstack(parts)
    unit = _UNITS.get(done.transform.kind, "Expression, as given")
    unit = unit if cohorts is None else "Expression, with the cohorts aligned"
    var, places = source.var.iloc[in_order], np.where(kept, kept.cumsum() - 1, -1)
    sizes = np.bincount(codes)
    return Expression(
        X, var, places, samples.iloc[drawn], classes, colours, codes[drawn], sizes, unit,
        result.sample_noun,
    )  # fmt: skip


def _classes_drawn(
    result: Result, samples: pd.DataFrame, cohort: str | None
) -> tuple[pd.DataFrame, list[str], list[str], ndarray]:
    """The samples that have a row in the figures, the rows' names and colours, and their rows."""
    obs, parameters, classes = result.adata.obs, result.summary["parameters"], result.classes
    column = parameters.get("within") or parameters.get("interaction") or cohort
    prefixes, levels = [""], np.zeros(len(samples), int)
    if column in obs:
        found = levels_of(obs[column].iloc[samples["position"]])
        names = found.names
        if parameters.get("within"):
            names = [contrast["within"] for contrast in result.gene_lists()]
        order = pd.Index(list(dict.fromkeys(names)))
        places = np.append(order.get_indexer(found.names), -1)[found.codes]
        if (places >= 0).any():  # or else the column has changed since
            prefixes = [f"{name}: " for name in order]
            samples, levels = samples[places >= 0], places[places >= 0]
    cells = levels * len(classes) + pd.Index(classes).get_indexer(samples["label"])
    used, codes = np.unique(cells, return_inverse=True)
    pairs = [divmod(cell, len(classes)) for cell in used.tolist()]
    colours = [colour_of(code % 6) for _, code in pairs]  # the seventh, black, is the mean's
    names = [prefixes[level] + result.in_words(classes[code]) for level, code in pairs]
    return samples, names, colours, codes


def _some_of_each(codes: ndarray, most: int, *, in_proportion: bool = False) -> ndarray:
    """All places if they are few enough; else an equal share for each class, evenly spaced."""
    n_classes = codes.max() + 1
    each = most if len(codes) <= most else max(most // n_classes, 10)
    sizes = np.bincount(codes)
    counts = np.minimum(-(-sizes * most // len(codes)) if in_proportion else each, sizes)
    members = (np.flatnonzero(codes == code) for code in range(n_classes))
    parts = [own[evenly(len(own), count)] for own, count in zip(members, counts, strict=True)]
    return np.sort(np.concatenate(parts))


def _gone(what: str) -> InputError:
    return InputError(
        f"The {what} of the result are no longer in the data under names of their own. Draw this "
        "figure from the data that select ran on."
    )


def _present_samples(samples: pd.DataFrame, names: pd.Index) -> pd.DataFrame:
    """The samples that can still be found, by their rising `position` of today."""
    ours, positions = samples["sample"].to_numpy(object), samples["position"].to_numpy()
    if positions.max() < len(names) and (names.to_numpy(object)[positions] == ours).all():
        return samples
    single = np.flatnonzero(~names.duplicated(keep=False))
    places = names[single].get_indexer(ours)
    found = (places >= 0) & ~samples["sample"].duplicated(keep=False).to_numpy()
    return samples[found].assign(position=single[places[found]]).sort_values("position")
