"""Runs on survival and on numbers, from the gene test to new samples."""

import json

import anndata
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import srdgene as sg

SURVIVAL, NUMBER = {"time": "time", "event": "event"}, {"outcome": "level"}
TRUE_GENES = {f"g{number}" for number in range(5)}
either = pytest.mark.parametrize("outcome", [SURVIVAL, NUMBER], ids=["survival", "number"])


def selected(adata):
    return set(sg.get.genes(adata).query("selected")["gene"])


def figure(adata):
    summary = sg.get.summary(adata)
    return summary[summary["response"]["metric"]]


@pytest.fixture(scope="module")
def of_survival(patients, quick_select):
    return quick_select(patients(n_samples=200), **SURVIVAL)


@pytest.fixture(scope="module")
def of_number(patients, quick_select):
    return quick_select(patients(n_samples=200), **NUMBER)


def test_the_true_genes_lead_and_are_frequent(of_survival, of_number):
    for adata in (of_survival, of_number):
        first = sg.get.genes(adata).head(5)
        assert set(first["gene"]) == TRUE_GENES and len(selected(adata) - TRUE_GENES) <= 2
        assert (first["direction"] == "up").all() and first["frequency"].mean() > 0.7
    genes = sg.get.genes(of_survival).head(5)
    assert (genes["hazard_ratio_low"] > 1).all()
    assert (genes["hazard_ratio"] < genes["hazard_ratio_high"]).all()


def test_a_fold_change_is_the_slope_for_one_unit(of_number):
    slopes = np.polyfit(of_number.obs["level"], of_number.X, 1)[0]
    genes = sg.get.genes(of_number, extra=True).sort_values("position")
    np.testing.assert_allclose(genes["log2_fold_change"], slopes, atol=1e-6)


def test_counts_give_the_planted_slope(quick_select):
    rng = np.random.default_rng(0)
    dose, means = np.arange(48) % 4 * 10.0, np.tile(np.geomspace(2, 2000, 400), (48, 1))
    means[:, -10:] *= 2 ** (dose[:, None] / 30)
    obs = pd.DataFrame({"dose": dose}, np.arange(48).astype(str))
    counts = rng.poisson(means * rng.uniform(0.5, 2, (48, 1))).astype(np.float32)
    genes = sg.get.genes(quick_select(anndata.AnnData(counts, obs), outcome="dose", model=False))
    np.testing.assert_allclose(genes["log2_fold_change"].head(10), 1 / 30, rtol=0.1)


@either
def test_the_reported_figure_and_the_intervals_hold_on_new_samples(outcome, patients, request):
    adata = request.getfixturevalue("of_survival" if "time" in outcome else "of_number")
    found, summary = sg.tl.validate(patients(1, 3000), adata, **outcome), sg.get.summary(adata)
    metrics, metric = found.metrics.set_index("metric")["value"], summary["response"]["metric"]
    low, high = summary["intervals"][metric]
    assert summary["response"]["by_chance"] < low < metrics[metric] < high
    if "time" in outcome:
        np.testing.assert_allclose(  # a third of 200 patients gives a share to within 0.06
            *found.calibration[["predicted", "observed"]].T.to_numpy(), atol=0.15
        )
        assert found.calibration["risk_group"].tolist() == ["low", "middle", "high"]
    else:
        assert 0.92 < metrics["covered"] < 0.99
    assert json.loads(json.dumps(found.to_json()))["metrics"][0]["n"] == 3000


@either
@pytest.mark.parametrize("design", ["plain", "covariate", "cohorts", "donors"])
def test_unrelated_genes_are_seldom_selected(
    outcome, design, patients, n_selected, assert_holds_rate
):
    def selects(seed):
        adata, options = patients(seed, 60, 40, n_true=0), {}
        rng, time = np.random.default_rng(seed), adata.obs["time"]
        adata.obs["level"] = adata.obs["age"] + 8 * rng.standard_normal(60)
        if design == "covariate":
            adata.X += np.outer(adata.obs["age"] - 60, rng.standard_normal(40) / 8)
            options = {"covariates": ["age"]}
        if design == "cohorts":
            adata.obs["site"], options = np.arange(60) % 2, {"cohort": "site"}
            adata.X += np.outer(adata.obs["site"], rng.standard_normal(40))
            adata.obs["time"] = time * (1 + 4 * adata.obs["site"])
            adata.obs["level"] += 20 * adata.obs["site"]
        if design == "donors":
            adata.obs["x"] = adata.obs_names
            adata = anndata.concat([adata] * 3, index_unique="-")
            adata.X += rng.standard_normal(adata.shape) / 2
        return n_selected(adata, None, **outcome, **options)

    assert_holds_rate(selects)


def test_noise_has_a_concordance_of_a_half_within_its_interval(patients, quick_select):
    runs = [quick_select(patients(seed, 80, 30, n_true=0), **SURVIVAL) for seed in range(20)]
    ends = [sg.get.summary(run)["intervals"]["concordance"] for run in runs]
    assert np.mean([figure(run) for run in runs]) == pytest.approx(0.5, abs=0.03)
    assert sum(low < 0.5 < high for low, high in ends) >= 18


def test_wrong_values_are_named_and_do_not_steer_the_model(patients, quick_select):
    adata = patients(n_samples=150, effect=2)
    order = adata.obs["level"].sort_values().index
    wrong = [*order[:5], *order[-5:]]
    adata.obs.loc[wrong, "level"] = adata.obs.loc[wrong[::-1], "level"].to_numpy()
    adata.obs.loc[wrong[0], "level"] = 650
    robust, trusting = (
        quick_select(adata, **NUMBER, **options)
        for options in ({}, {"trust_labels": True, "loss": "huber"})
    )
    assert set(sg.get.samples(robust).query("suspect")["sample"]) == set(wrong)
    assert not sg.get.samples(trusting)["suspect"].any()
    new = patients(1, 1000, effect=2)
    errors = [
        np.mean((sg.tl.predict(new, m)["predicted"] - new.obs["level"]) ** 2)
        for m in (robust, trusting)
    ]
    assert errors[0] < 17 and errors[0] < 0.7 * errors[1]  # the truth leaves 14


def test_right_grades_that_the_genes_hardly_show_are_no_suspects(quick_select):
    for seed in range(3):
        run = quick_select(sg.datasets.breast(), outcome="grade", n_folds=10, rng=seed)
        assert not sg.get.samples(run)["suspect"].any()


def test_a_trend_does_not_rest_on_three_samples(patients, quick_select):
    adata = patients(n_samples=64, n_true=0)
    adata.X[:3, :20] += 3
    others, p_values = adata.obs["level"].iloc[3:], []
    for first in ([5000, 9000, 15000], [others.max()] * 3):
        adata.obs["level"] = [*first, *others]
        genes = sg.get.genes(quick_select(adata, **NUMBER, model=False))
        p_values.append(genes.set_index("gene")["p_value"].sort_index())
    assert np.abs(np.log10(p_values[0] / p_values[1])).max() < 0.5


def test_a_skewed_number_is_logged_and_predicted_on_its_own_scale(patients, quick_select):
    adata = patients()
    adata.obs["level"] = np.exp(adata.obs["level"] / 6)
    run = quick_select(adata, **NUMBER)
    assert sg.get.decisions(run).set_index("topic")["option"]["Outcome"] == "outcome_scale='linear'"
    samples = sg.get.samples(run)
    assert np.median(samples["predicted"] / samples["outcome"]) == pytest.approx(1, abs=0.25)
    assert (samples["predicted_low"] > 0).all() and figure(run) > 0.6
    per_doubling = np.polyfit(np.log2(adata.obs["level"]), adata.X, 1)[0]
    genes = sg.get.genes(run, extra=True).sort_values("position")
    np.testing.assert_allclose(genes["log2_fold_change"], per_doubling, atol=1e-5)
    as_given = quick_select(adata, **NUMBER, outcome_scale="linear", model=False)
    assert not sg.get.summary(as_given)["response"]["logged"]


def test_a_score_of_the_same_values_gets_no_false_discovery_rate(patients, quick_select):
    adata = patients(n_samples=300, n_genes=150, n_true=0)
    centred = adata.X - adata.X.mean(axis=0)
    adata.obs["x"] = np.linalg.svd(centred, full_matrices=False)[0][:, 0]
    run = quick_select(adata, outcome="x", model=False)
    assert "false discovery" not in sg.get.summary(run)["finding"] and not selected(run)
    assert selected(quick_select(adata, outcome="x", model=False, clusters=False))


def test_a_name_for_each_dose_is_no_donor(patients, quick_select):
    adata = patients(n_samples=40)
    adata.obs["dose"] = np.arange(40) % 8 * 1.0
    adata.X[:, :30] += (adata.obs["dose"].to_numpy()[:, None] > 5) * 3
    alone = quick_select(adata, outcome="dose", model=False)
    adata.obs["arm"] = "arm " + adata.obs["dose"].astype(str)
    assert selected(quick_select(adata, outcome="dose", model=False)) == selected(alone)
    assert len(selected(alone)) >= 25


def test_a_number_that_varies_in_each_donor_is_tested_within_them(patients, quick_select):
    adata = patients(n_samples=48, n_true=0)
    adata.obs["dose"], adata.obs["mouse"] = np.arange(48) % 4 * 1.0, np.arange(48) // 4
    adata.X += 4 * np.random.default_rng(0).standard_normal((12, 60))[adata.obs["mouse"]]
    adata.X[:, :5] += adata.obs["dose"].to_numpy()[:, None]
    run = quick_select(adata, outcome="dose")
    assert selected(run) >= TRUE_GENES and sg.get.summary(run)["split_by_donor"]


@either
def test_the_cells_of_a_patient_count_once(outcome, make_cells, quick_select):
    adata = make_cells(n_donors=30, n_cells=8)
    donors = adata.obs["donor"].str[1:].astype(int).to_numpy()
    adata.obs = adata.obs[["donor"]].assign(
        time=donors + 1.0, event=donors % 4 > 0, level=donors**1.1
    )
    run = quick_select(adata, **outcome)
    assert sg.get.summary(run)["permuted"] == "whole donors" and len(selected(run)) <= 2
    if "time" in outcome:
        assert run.uns["srdgene"]["calibration"]["n"].sum() == 30
        assert sg.pl.gene(run, "0", ax=Figure()).texts[1].get_text() == "15"


@either
def test_each_cohort_is_held_out(outcome, patients, quick_select):
    adata = patients(n_samples=180)
    adata.obs["study"] = np.array(["a", "b", "c"])[np.arange(180) % 3]
    adata.X[adata.obs["study"] == "b"] = 3 * adata.X[adata.obs["study"] == "b"] - 40
    adata.obs.loc[adata.obs["study"] == "c", "time"] *= 30
    run = quick_select(adata, **outcome)
    cohorts, metric = sg.get.cohorts(run), sg.get.summary(run)["response"]["metric"]
    assert selected(run) >= TRUE_GENES and len(cohorts) == 3 and (cohorts[metric] > 0.6).all()
    assert sg.get.cohort_genes(run).head(15)["agree"].all()


def test_hazards_that_are_not_proportional_are_said_to_be(patients, quick_select, of_survival):
    adata, rng = patients(n_samples=400), np.random.default_rng(1)
    early = rng.exponential(np.exp(-(adata.obs["level"] - 50) / 4))
    adata.obs["time"] = np.where(early < 0.3, early, 0.3 + rng.exponential(size=400))
    warnings = " ".join(sg.get.summary(quick_select(adata, **SURVIVAL))["warnings"])
    assert "tells early events better than late" in warnings and "proportional for 'g" in warnings
    assert not sg.get.summary(of_survival)["warnings"]


@either
def test_a_panel_is_of_true_genes_and_predicts(outcome, patients, quick_select):
    adata = quick_select(patients(n_samples=200), **outcome)
    assert set(sg.tl.panel(adata, 4, n_jobs=1)["gene"]) < TRUE_GENES
    metric, new = sg.get.summary(adata)["response"]["metric"], patients(1, 1000)[:, :5]
    found = sg.tl.validate(new, sg.get.model(adata, panel=True), **outcome).metrics
    reported = sg.get.panel_curve(adata)[metric].iloc[-1]
    assert found.set_index("metric")["value"][metric] == pytest.approx(reported, abs=0.07)
    adata.obs[["time", "level"]] += 1
    with pytest.raises(sg.InputError, match="have changed"):
        sg.tl.panel(adata, 4)


@either
def test_a_shifted_cohort_is_ranked_and_gets_values_only_when_vouched_for(
    outcome, patients, request
):
    adata = request.getfixturevalue("of_survival" if "time" in outcome else "of_number")
    new, column = patients(1, 200), "event_free" if "time" in outcome else "predicted"
    expected = sg.tl.predict(new, adata)
    new.X = new.X * 1.5 + np.random.default_rng(0).normal(-4, 2, 60)
    unsure, vouched = (sg.tl.predict(new, adata, align=align) for align in ("auto", "yes"))
    assert unsure[column].isna().all() and unsure["score"].corr(expected["score"]) > 0.99
    assert "align='yes'" in unsure.attrs["warnings"][0]
    assert not any("class" in warning for warning in unsure.attrs["warnings"])
    assert (vouched[column] - expected[column]).abs().mean() < 0.25 * expected[column].std()


@either
def test_a_result_is_stored_whole_and_needs_its_own_kind_of_outcome(outcome, request, tmp_path):
    adata = request.getfixturevalue("of_survival" if "time" in outcome else "of_number")
    adata.write_h5ad(tmp_path / "run.h5ad")
    sg.report.write_folder(again := anndata.read_h5ad(tmp_path / "run.h5ad"), tmp_path, excel=True)
    pd.testing.assert_frame_equal(sg.get.samples(again), sg.get.samples(adata))
    pd.testing.assert_frame_equal(sg.tl.predict(adata, tmp_path), sg.tl.predict(adata, adata))
    sg.report.write_html(sg.tl.validate(adata, tmp_path, **outcome), tmp_path / "check.html")
    assert "of 0." in (tmp_path / "check.html").read_text("utf-8").split("<h1>")[1][:150]
    with pytest.raises(sg.InputError, match=f"column of {next(iter(outcome))}="):
        sg.tl.validate(adata, adata, "event")
    for part in list(stored := sg.get.model(adata))[-4:]:
        with pytest.raises(sg.InputError, match="not a whole"):
            sg.tl.predict(adata, {name: value for name, value in stored.items() if name != part})


@either
def test_many_samples_are_subsampled_and_threads_change_nothing(outcome, patients, quick_select):
    adata = patients(n_samples=400)
    one, two = (quick_select(adata, **outcome, max_per_side=60, n_jobs=n) for n in (1, 2))
    pd.testing.assert_frame_equal(sg.get.genes(one), sg.get.genes(two))
    assert sg.get.summary(one)["subsampled"] and figure(one) == figure(two) > 0.65


def test_few_samples_get_the_gene_test_alone(patients, quick_select):
    run = quick_select(patients(n_samples=8, effect=6), **NUMBER)
    assert "each half of 'level'" in sg.get.summary(run)["no_model"]
    assert len(selected(run) & TRUE_GENES) >= 3


def test_each_figure_is_drawn_or_says_what_it_needs(of_survival, of_number):
    own = {"survival": of_survival, "calibration": of_survival, "predictions": of_number}
    for adata in (of_survival, of_number):
        for name in ("volcano", "frequency", "heatmap", "dotplot", "stability_path", "cv_curve"):
            assert getattr(sg.pl, name)(adata, ax=Figure()).has_data()
        for name in (*own, "roc", "confusion", "margins"):
            if own.get(name) is adata:
                assert getattr(sg.pl, name)(adata, ax=Figure()).has_data()
            else:
                with pytest.raises(sg.InputError, match="This figure"):
                    getattr(sg.pl, name)(adata, ax=Figure())
