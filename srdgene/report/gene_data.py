"""What the page holds of each gene: its names, its rows of the table, and its values.

The parts take room in that order of need: names, the summaries by class, the table's rows, and
last the values of single samples. Genes are numbered from the best ranked on.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy import ndarray

from srdgene.annotation.synonyms import synonyms
from srdgene.charts import survival
from srdgene.charts.chart import BLUE, RED
from srdgene.charts.choice import Result
from srdgene.charts.expression import Expression
from srdgene.charts.labels import labels
from srdgene.charts.values import MOST_SAMPLES, jittered, sampling_note
from srdgene.report.column_key import column_key
from srdgene.report.gene_table import gene_table
from srdgene.report.packing import decimal_codes, pack_json, pack_whole
from srdgene.results.genes import gene_names
from srdgene.results.preprocessing import Preprocessing

_MOST_GENES = 80_000  # above all human genes and the probe sets of any common array
_MOST_SUMMARIES = 600_000  # genes x classes
_MOST_DOTS = 1_500_000  # genes x samples
_MOST_HALVES = 24_000_000  # genes x patients
_TRIAL_ROWS = 5000
_LONGEST_TEXT = 200  # some arrays list dozens of names for a probe
_NAMES = ["gene", "accession", "symbol", "gene_name"]
_LEVELS = 254  # of a value within its gene's range; 0 is a missing one


class GeneData(NamedTuple):
    parts: dict[str, str]
    n_rows: int  # of the table that are on the page
    n_unnamed: int  # of the tested genes


def gene_data(result: Result, expression: Expression | None, room: int) -> GeneData:
    """`room` is in characters."""
    table = gene_table(result)
    by_merit = np.argsort(table["rank"].to_numpy() + ~table["selected"].to_numpy() * len(table))
    best_rows = by_merit[~pd.Index(table["position"].to_numpy()[by_merit]).duplicated()]
    tested = table.iloc[best_rows]
    n_unnamed = _n_unnamed(tested)
    positions = tested["position"].to_numpy()
    untested = _untested(result, expression, positions)
    names = {n: (tested[n].tolist() + untested[n].tolist())[:_MOST_GENES] for n in _NAMES}
    best_rows, positions = best_rows[:_MOST_GENES], positions[:_MOST_GENES]
    parts = {
        "names.json": pack_json({name: _cut(texts) for name, texts in names.items()}),
        "synonyms.json": pack_json(
            [" ".join(own) for own in synonyms(names["gene"], names["symbol"], names["gene_name"])]
        ),
        "positions": pack_whole(positions),
    }
    if expression is not None:
        found = np.flatnonzero(expression.columns[positions] >= 0)
        of_genes = _survival if result.is_survival else _summaries
        parts |= of_genes(result, expression, positions, found)

    # Each gene keeps its best row, so that a search can tell whether it was selected.
    numbers = pd.Index(positions).get_indexer(table["position"])
    is_other = numbers >= 0
    is_other[best_rows] = False
    rows = np.concatenate([best_rows, by_merit[is_other[by_merit]]])
    if len(rows) > 10 * _TRIAL_ROWS:
        trial = np.sort(rows[:: len(rows) // _TRIAL_ROWS])
        for_each = 1.1 * _size(_columns(table, numbers, trial)) / len(trial)
        rows = rows[: max(int((room - _size(parts)) / for_each), len(best_rows))]
    parts |= _columns(table, numbers, np.sort(rows))
    if expression is not None and not result.is_survival:
        parts |= _dots(expression, positions, found, (room - _size(parts)) * 3 // 4)
    has_cohorts = "same_direction_in_cohorts" in table
    about = {
        "hasAllGenes": len(tested) + len(untested) <= _MOST_GENES,
        "hasAllRows": len(rows) == len(table),
        "isMostlyUnnamed": n_unnamed > len(tested) / 2,
        "cohorts": result.stored["cohorts"]["cohort"].tolist() if has_cohorts else [],
        "classWords": {c["group"]: result.in_words(c["group"]) for c in result.gene_lists()},
        "baseLevel": result.gene_lists()[0].get("against"),  # of an interaction
        "hasResponse": result.response is not None,
        "sampleNoun": result.sample_noun,
        "suspectName": result.suspect_name,
        "featureNoun": result.feature_noun,
        "meanings": column_key(result),
        "fdr": result.summary["parameters"]["fdr"],
    }
    return GeneData(parts | {"about.json": pack_json(about)}, len(rows), n_unnamed)


def _n_unnamed(genes: pd.DataFrame) -> int:
    """Where the ids are symbols, those that no table knows are names all the same."""
    ids, symbols = (genes[name].to_numpy(object) for name in ("gene", "symbol"))
    if (ids == symbols).sum() > (symbols != "").sum() / 2:
        return 0
    return int(((symbols == "") & (genes["gene_name"] == "")).sum())


def _untested(result: Result, expression: Expression | None, tested: ndarray) -> pd.DataFrame:
    """The names of the genes that were measured, but left out of the run."""
    if expression is None:
        var = pd.DataFrame(index=Preprocessing.stored_in(result.stored).gene_ids)
    else:
        var, tested = expression.var, expression.columns[tested]
    others = np.setdiff1d(np.arange(len(var)), tested)
    return gene_names(var.iloc[others]) if len(others) else pd.DataFrame(columns=_NAMES)


def _columns(table: pd.DataFrame, numbers: ndarray, rows: ndarray) -> dict[str, str]:
    """Those of genes.tsv, in its order. The names are found through each row's gene."""
    kinds: list[dict[str, Any]] = []
    parts = {"genes": pack_whole(numbers[rows])}
    for name, column in table.drop(columns="position").items():
        if name in _NAMES:
            kinds.append({"key": name, "kind": "name"})
            continue
        kind = {"f": "decimal", "i": "whole", "u": "whole", "b": "flag"}.get(column.dtype.kind)
        if kind is None:
            codes, texts = pd.factorize(column.iloc[rows], use_na_sentinel=False)
            kinds.append({"key": name, "kind": "text", "texts": list(map(str, texts))})
        else:
            codes = column.to_numpy()[rows]
            kinds.append({"key": name, "kind": kind})
        parts[f"column {len(kinds) - 1}"] = pack_whole(
            decimal_codes(codes) if kind == "decimal" else codes
        )
    return parts | {"columns.json": pack_json(kinds)}


def _survival(
    result: Result, expression: Expression, positions: ndarray, found: ndarray
) -> dict[str, str]:
    """A bit for each gene and patient says which half of the gene it is in."""
    patients = survival.patients_of(expression)
    found, times = found[: _MOST_HALVES // len(patients)], patients["time"].to_numpy()
    some_genes = np.array_split(found, len(found) * len(expression.samples) // _MOST_DOTS + 1)
    are_high = np.hstack([survival.are_high(expression, positions[some]) for some in some_genes])
    x, y, heights, size = survival.survival_axes(times, result.column, 2)
    about = {"genes": found, "times": times.tolist(), "events": patients["event"].to_numpy()}
    about |= {"x": x, "y": y, "heights": heights, "size": size, "colours": [BLUE, RED]}
    return {
        "halves": pack_whole(np.packbits(are_high.T, axis=1, bitorder="little")),
        "survival.json": pack_json(about | {"note": survival.split_note(expression)}),
    }


def _summaries(
    _: Result, expression: Expression, positions: ndarray, found: ndarray
) -> dict[str, str]:
    found = found[: _MOST_SUMMARIES // len(expression.classes)]
    means, spreads, detected = expression.by_class(positions[found])
    parts = _levelled("summaries", np.vstack([means, means + spreads]), found)
    if expression.zero_is_absent:
        parts["detected"] = pack_whole(np.rint(100 * np.nan_to_num(detected.T)))
    drawn = expression.some_rows(MOST_SAMPLES)
    samples = expression.samples.iloc[drawn]
    return parts | {
        "values.json": pack_json(
            {
                "unit": expression.unit,
                "classes": labels(expression.classes),
                "colours": expression.colours,
                "note": sampling_note(expression, len(drawn)),
                "samples": samples["sample"].tolist(),
                "suspect": samples["suspect"].to_numpy(),
                "codes": expression.codes[drawn],
                "heights": jittered(expression.codes[drawn]),
            }
        )
    }


def _dots(expression: Expression, positions: ndarray, found: ndarray, room: int) -> dict[str, str]:
    drawn = expression.some_rows(MOST_SAMPLES)
    found = found[: min(max(room, 0), _MOST_DOTS) // (len(drawn) + 12)]  # 12 bytes for its range
    return _levelled("dots", expression.values(positions[found], drawn), found)


def _levelled(name: str, values: ndarray, genes: ndarray) -> dict[str, str]:
    """A byte for each value of a column, within the column's own range."""
    low, high = (np.nan_to_num(end.reduce(values, axis=0)) for end in (np.fmin, np.fmax))
    levels = 1 + np.rint((values - low) * (_LEVELS / np.where(high > low, high - low, 1)))
    ranges = np.column_stack([low, high - low]).astype(np.float32)
    return {
        name: pack_whole(np.nan_to_num(levels.T, copy=False)),
        f"{name} genes": pack_whole(np.diff(genes, prepend=0)),
        f"{name} ranges": pack_whole(ranges.ravel().view(np.uint32)),
    }


def _size(parts: dict[str, str]) -> int:
    return sum(map(len, parts.values()))


def _cut(texts: list[str]) -> list[str]:
    return [text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "…" for text in texts]
