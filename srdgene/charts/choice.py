"""Which contrasts, classes and genes of a result a figure shows."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy import ndarray

from srdgene import get
from srdgene.annotation import is_first_of_its_gene
from srdgene.errors import InputError
from srdgene.results.finding import class_in_words
from srdgene.schema import require_model
from srdgene.study.options import Options
from srdgene.study.study import SCREEN

# As in the summary, with the `column` of the labels and whether it `is_of_rest`.
Contrast: TypeAlias = Mapping[str, Any]


@dataclass(frozen=True)
class Result:
    """A stored result, parsed once for all figures."""

    adata: AnnData
    key: str
    within: Any = None  # keep this level alone

    @cached_property
    def stored(self) -> Mapping[str, Any]:
        return get.result(self.adata, key=self.key)

    @cached_property
    def summary(self) -> dict[str, Any]:
        summary = get.summary(self.adata, key=self.key)
        for contrast in summary["contrasts"] + summary.get("within", {}).get("contrasts", []):
            contrast["column"] = _column(summary["parameters"])
            contrast["response"] = summary.get("response")
            contrast["is_of_rest"] = contrast["reference"] not in summary["classes"]
        return summary

    def in_words(self, name: str) -> str:
        """A class, a band of a number, or the one group of a response."""
        if not self.response or (self.is_survival and name != self.column):
            return class_in_words(name, self.column)
        return self.response["sides"][0] if name == self.column else f"{self.column} {name}"

    @property
    def column(self) -> str:
        """Of the classes, the number or the time."""
        return _column(self.summary["parameters"])

    @property
    def response(self) -> Mapping[str, Any] | None:
        """What the summary says of a number or of survival."""
        return self.summary.get("response")

    @property
    def is_survival(self) -> bool:
        return self.response is not None and self.response["kind"] == "survival"

    @property
    def metric(self) -> str:
        return self.response["metric"] if self.response else "auc"

    @property
    def model(self) -> dict[str, Any]:
        require_model(self.stored, "This figure")
        return json.loads(self.stored["model"])

    @property
    def classes(self) -> list[str]:
        """In the order of the contrasts, then those that have none."""
        outcomes, classes = self.summary["outcomes"], self.summary["classes"]
        return [n for n in outcomes if n in classes] + sorted(set(classes) - set(outcomes))

    def contrasts(self, group: Any = None) -> list[Contrast]:
        """All contrasts, or that of `group`."""
        known = self.summary["contrasts"]
        found = [c for c in known if group is None or c["group"] == str(group)]
        if not found:
            groups = ", ".join(c["group"] for c in known)
            raise InputError(f"There is no contrast for '{group}'. Groups: {groups}.")
        return found

    @property
    def has_model(self) -> bool:
        return "model" in self.stored

    @property
    def is_screen(self) -> bool:
        return self.summary["parameters"].get("wrong_labels", 0) >= SCREEN

    @property
    def suspect_name(self) -> str:
        if self.response:
            return "suspect value"
        return "unperturbed" if self.is_screen else "suspect label"

    @property
    def feature_noun(self) -> str:
        return self.summary.get("feature", "gene")

    @property
    def sample_noun(self) -> str:
        return "cell" if self.summary.get("are_cells") else "sample"

    def modelled(self, contrasts: list[Contrast]) -> list[Contrast]:
        """Those that models were fitted for; there must be one."""
        require_model(self.stored, "This figure")
        if found := [contrast for contrast in contrasts if self.metric in contrast]:
            return found
        raise InputError("This figure needs a model, and there were too few samples for one.")

    @property
    def predicted_samples(self) -> pd.DataFrame:
        """Those of the classes that the predictor knows, in the order of `sample_scores`."""
        require_model(self.stored, "This figure")
        if self.response:
            raise InputError(f"This figure is for classes, and not for {self.response['subject']}.")
        return self.stored["samples"].dropna(subset="margin")

    @property
    def predicted_classes(self) -> list[str]:
        return [name for name in self.classes if name in self.summary["predictor"]["class_errors"]]

    @property
    def genes(self) -> pd.DataFrame:
        """The table of genes.tsv: after a run with `within`, that of the levels."""
        return self.stored["genes_within" if "within" in self.summary else "genes"]

    def gene_lists(self, group: Any = None) -> list[Contrast]:
        """The contrasts of `genes`. Of levels or targets, those with most selected come first."""
        overall = self.contrasts(group)
        if "within" not in self.summary:
            if self.within is not None:
                raise InputError("This result has no levels: select ran without within=.")
            return _most_selected_first(overall) if self.is_screen else overall
        known = self.summary["within"]["contrasts"]
        known = [c for c in known if group is None or c["group"] == str(group)]
        found = [c for c in known if self.within is None or c["within"] == str(self.within)]
        if not found:
            levels = ", ".join(dict.fromkeys(c["within"] for c in known))
            raise InputError(f"There is no result within '{self.within}'. Levels: {levels}.")
        return _most_selected_first(found)

    def places(self, table: str, contrast: Contrast) -> ndarray:
        """Where one contrast's rows are in a stored table; those of a level, in `genes`."""
        whole = self._table(table, contrast)
        own = (whole["group"] == contrast["group"]).to_numpy()
        if "within" in contrast:
            own = own & (whole["within"] == contrast["within"]).to_numpy()
        return np.flatnonzero(own)

    def _table(self, table: str, contrast: Contrast) -> pd.DataFrame:
        return self.genes if "within" in contrast else self.stored[table]

    def rows(self, table: str, contrast: Contrast) -> pd.DataFrame:
        """One contrast's part of a stored table."""
        whole, rows = self._table(table, contrast), self.places(table, contrast)
        is_one_run = len(rows) and rows[-1] - rows[0] < len(rows)  # which needs no copy
        return whole.iloc[slice(rows[0], rows[-1] + 1) if is_one_run else rows]

    def find_gene(self, name: str) -> int:
        """The position of a gene, by id, symbol or accession; of several, the best ranked."""
        genes = self.genes
        for same in (str, str.casefold):
            for field in ("gene", "symbol", "accession"):
                codes, texts = pd.factorize(genes[field])
                hits = np.array([bool(text) and same(text) == same(str(name)) for text in texts])
                if len(found := genes[hits[codes]]):
                    return int(found["position"].iloc[found["rank"].argmin()])
        raise InputError(f"'{name}' is not the id, symbol or accession of a gene in the result.")


def _column(parameters: Mapping[str, Any]) -> str:
    return str(Options.stored_in(parameters).column)


def _most_selected_first(contrasts: list[Contrast]) -> list[Contrast]:
    return sorted(contrasts, key=lambda contrast: -contrast["n_selected"])


def check_count(name: str, count: int, least: int = 1) -> None:
    if not isinstance(count, int | np.integer) or count < least:
        raise InputError(f"{name} must be a whole number of {least} or more, not {count!r}.")


def genes_each(n_genes: int | None, n_contrasts: int, in_all: int) -> int:
    if n_genes is None:
        return max(in_all // n_contrasts, 1)
    check_count("n_genes", n_genes)
    return n_genes


def markers(result: Result, contrasts: list[Contrast], n_each: int, *, once: bool) -> pd.DataFrame:
    """Each contrast's first selected genes; if none is selected, its first genes.

    Among several classes, each shows its genes that are up: those it lacks mark another. The
    targets of a screen show both, since a knock-out mostly lowers genes.
    A gene's best probe stands for it. With `once`, no row stands under two contrasts.
    `block` numbers the contrasts.
    """
    any_selected = any(contrast["n_selected"] for contrast in contrasts)
    only_up = not result.is_screen and len({contrast["group"] for contrast in contrasts}) > 1
    taken: list[int] = []
    parts = []
    for block, contrast in enumerate(contrasts):
        genes = result.rows("genes", contrast)
        is_open = ~np.isin(genes["position"], taken) & (genes["selected"] | (not any_selected))
        is_up = (genes["direction"] == "up").to_numpy()
        if only_up and (is_open & is_up).any():
            is_open &= is_up
        rows = np.flatnonzero(is_open)
        first = rows[is_first_of_its_gene(genes[["symbol"]].iloc[rows])][:n_each]
        parts.append(
            genes.iloc[first[np.argsort(~is_up[first], kind="stable")]].assign(block=block)
        )
        if once:
            taken += parts[-1]["position"].tolist()
    return pd.concat(parts)


def n_selected_genes(result: Result, contrasts: list[Contrast]) -> int:
    """A gene that several contrasts select counts once."""
    parts = (result.rows("genes", contrast) for contrast in contrasts)
    return len(np.unique(np.concatenate([p["position"][p["selected"]] for p in parts])))


def evenly(n: int, count: int) -> ndarray:
    """`count` evenly spaced places among `n`; they repeat if there are more than `n`."""
    return (2 * np.arange(count) + 1) * n // (2 * count)
