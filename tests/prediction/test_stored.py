"""A damaged model.json gets a clear error, whichever field is damaged and however."""

import json
from pathlib import Path

import anndata
import numpy as np
import pytest

import srdgene as sg
from srdgene.prediction.model import Model

GONE = object()
DAMAGES = [GONE, None, "text", float("nan"), float("inf"), 10**400, [], {}, [None], [[1], 2], True]
MAY_BE_NULL = {"reference", "transform", "sizer", "levels"}
OLD = Path(__file__).parents[1] / "results" / "release_0_1_0"


def places(value, path=()):
    """Every field, and the first and last entry of every list."""
    keys = []
    if isinstance(value, dict):
        keys = list(value)
    elif isinstance(value, list) and value:
        keys = sorted({0, len(value) - 1})
    for key in keys:
        yield value, key, (*path, key)
        yield from places(value[key], (*path, key))


@pytest.fixture(scope="module")
def rich(marked_counts, quick_select):
    """A panel's model with every optional part."""
    adata = marked_counts(["a", "b", "c"], n_genes=110)
    adata.obs["study"] = np.repeat(["x", "y"], 30)
    adata.obs["sex"] = np.tile(["f", "m"], 30)
    result = quick_select(adata, covariates="sex", cohort="study", n_permutations=0)
    sg.tl.panel(result, 3)
    return sg.get.model(result, panel=True), adata


@pytest.mark.parametrize("release", ["this", "counts", "intensities"])
def test_each_damage_to_each_field_is_refused_or_leaves_a_valid_model(rich, release):
    model = (
        rich[0] if release == "this" else json.loads((OLD / release / "model.json").read_bytes())
    )
    n_refused = 0
    for holder, key, path in list(places(model)):
        kept = holder[key]
        for damage in DAMAGES:
            if damage == kept or (type(damage) is type(kept) and isinstance(kept, str | bool)):
                continue
            copy = holder.copy()
            if damage is GONE:
                del holder[key]
            else:
                holder[key] = damage
            try:
                Model.from_json(model)
            except sg.InputError as error:
                assert "model" in str(error)
                n_refused += 1
            else:
                optional = kept is None or (damage is None and key in MAY_BE_NULL)
                names_only = path[0] in ("members", "gene_keys") or path == ("cohorts", 0)
                unused = release != "this" and path[0] == "scale" and key != "top"
                assert optional or names_only or unused or path == ("cohorts", 1), (path, damage)
            holder.clear()
            (holder.update if isinstance(holder, dict) else holder.extend)(copy)
    assert n_refused > 300


def test_a_number_of_the_wrong_size_is_refused_or_gives_finite_probabilities(rich):
    model, adata = rich
    for holder, key, path in list(places(model)):
        kept = holder[key]
        if type(kept) in (int, float) and not any(isinstance(k, int) and k for k in path):
            for damage in (0, -1):
                holder[key] = damage
                try:
                    table = sg.tl.predict(adata[:3], model, cohort=None)
                except sg.InputError:
                    continue
                is_withheld = any("withheld" in warning for warning in table.attrs["warnings"])
                numbers = table.filter(regex="score" if is_withheld else "score|probability_")
                assert np.isfinite(numbers).all(axis=None), path
            holder[key] = kept


@pytest.mark.parametrize(
    "text", ["", "[]", '{"schema_version": 2}', '{"schema_version": 1', "\xff"]
)
def test_a_file_that_is_no_model_is_refused(text, tmp_path):
    (tmp_path / "model.json").write_text(text, "latin-1")
    with pytest.raises(sg.InputError, match="model"):
        sg.tl.predict(anndata.AnnData(np.ones((1, 1))), tmp_path)
