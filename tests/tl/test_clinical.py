import numpy as np
import pandas as pd
import pytest

import srdgene as sg

OUTCOMES = {
    "survival": {"time": "time", "event": "event"},
    "number": {"outcome": "level"},
    "two classes": {"groupby": "half"},
    "three classes": {"groupby": "third"},
}
each = pytest.mark.parametrize("outcome", OUTCOMES.values(), ids=OUTCOMES)


@pytest.fixture(scope="module")
def with_clinic(patients):
    """`stage` is the hidden risk with noise, and so knows part of what the true genes know."""

    def make(seed=0, n_samples=200, **options):
        adata = patients(seed, n_samples, 30, **options)
        obs, rng = adata.obs, np.random.default_rng(seed + 100)
        obs["stage"] = np.digitize(obs["level"] + rng.normal(0, 12, n_samples), [43, 57])
        obs["stage"] = np.array(["I", "II", "III"])[obs["stage"]]
        obs["half"] = np.where(obs["level"] > 50, "high", "low")
        obs["third"] = np.array(["a", "b", "c"])[np.digitize(obs["level"], [45, 55])]
        return adata

    return make


@each
def test_genes_that_know_more_are_said_to_add(outcome, with_clinic, quick_select):
    run = quick_select(with_clinic(n_samples=300), **outcome, clinical=["stage", "age"], donor=None)
    found = sg.get.summary(run)["clinical"]
    clinical, genes, both, gain = (found[n] for n in ("clinical", "genes", "both", "gain"))
    assert found["genes_add"] and found["verdict"].startswith("The genes add to 'stage', 'age'")
    assert gain["value"] == pytest.approx(both["value"] - clinical["value"])
    assert both["value"] > genes["value"] - 0.03 and 0 < gain["low"] < gain["high"]
    assert both["value"] == pytest.approx(sg.get.summary(run)["predictor"][found["metric"]])


@each
def test_genes_that_repeat_the_clinic_add_nothing(outcome, with_clinic, quick_select):
    results, n_selected = [], 0
    for seed in range(6):
        adata = with_clinic(seed, n_true=0)
        adata.X[:, :5] += 2 * adata.obs["stage"].str.len().to_numpy()[:, None]
        run = quick_select(adata, **outcome, clinical=["stage"], donor=None)
        results.append(sg.get.summary(run)["clinical"])
        n_selected += sg.get.genes(run, extra=True).query("position < 5")["selected"].sum()
    assert not any(found["genes_add"] for found in results) and n_selected <= 2
    assert np.mean([found["gain"]["value"] for found in results]) == pytest.approx(0, abs=0.015)
    assert (
        np.mean([found["genes"]["value"] - found["clinical"]["value"] for found in results]) > -0.07
    )


def test_the_clinical_variables_carry_no_penalty(with_clinic, quick_select):
    adata = with_clinic(n_true=0)
    adata.obs["level"] += 2 * adata.obs["age"]
    run = quick_select(adata, outcome="level", clinical=["age"], donor=None)
    older = adata.copy()
    older.obs["age"] += 1
    rise = sg.tl.predict(older, run)["predicted"] - sg.tl.predict(adata, run)["predicted"]
    assert rise.mean() == pytest.approx(
        np.polyfit(adata.obs["age"], adata.obs["level"], 1)[0], rel=0.02
    )


@each
def test_a_missing_value_costs_that_sample_alone(outcome, with_clinic, quick_select):
    run = quick_select(with_clinic(), **outcome, clinical=["stage", "age"], donor=None)
    new = with_clinic(1, 40)
    whole = sg.tl.predict(new, run)
    new.obs.loc["s0", "age"], new.obs.loc["s1", "stage"], new.obs.loc["s2", "stage"] = (
        np.nan,
        "NA",
        "IV",
    )
    found = sg.tl.predict(new, run)
    pd.testing.assert_frame_equal(found[3:], whole[3:])
    assert found["score"][:3].isna().all() and "'s0', 's1', 's2'" in found.attrs["warnings"][0]
    assert sg.tl.validate(new, run, **outcome).metrics["n"].max() == 37
    new.obs["age"] = np.nan
    with pytest.raises(sg.InputError, match="'age'"):
        sg.tl.predict(new, run)


@each
def test_a_panel_predicts_beside_them(outcome, with_clinic, quick_select):
    run = quick_select(with_clinic(), **outcome, clinical=["stage", "age"], donor=None)
    assert set(sg.tl.panel(run, 2, n_jobs=1)["gene"]) < {f"g{number}" for number in range(5)}
    found = sg.get.summary(run)["clinical"]
    assert sg.get.panel_curve(run)[found["metric"]].iloc[-1] > found["clinical"]["value"]
