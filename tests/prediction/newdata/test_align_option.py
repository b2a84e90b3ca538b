"""The user's word decides, and what is withheld is still ranked."""

import json

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn.metrics import roc_auc_score
from typer.testing import CliRunner

import srdgene as sg
from srdgene.cli import app


def weak(seed, n, *, shifted=False):
    """Ten genes differ by 0.35 SDs, as for a prognosis: the classes never show as two groups."""
    rng = np.random.default_rng(seed)
    is_case = rng.permutation(n) < 0.3 * n
    X = rng.normal(size=(n, 40)) + np.outer(is_case, 0.35 * (np.arange(40) < 10))
    X = X * rng.uniform(2, 4, 40) + rng.uniform(5, 12, 40) if shifted else X
    obs = pd.DataFrame({"label": np.where(is_case, "case", "control")})
    return anndata.AnnData(X, obs=obs.rename(index=str))


@pytest.fixture(scope="module")
def of_weak(quick_select):
    return sg.get.model(quick_select(weak(1, 800), n_permutations=0))


def test_withheld_classes_have_no_probabilities_and_their_scores_rank(of_weak, caplog):
    new = weak(2, 1000, shifted=True)
    table, like = sg.tl.predict(new, of_weak), sg.tl.predict(weak(2, 1000), of_weak)
    assert "withheld" in caplog.text and "align='yes'" in caplog.text
    assert (table["predicted"] == "unassigned").all()
    assert table.filter(like="probability").isna().all(axis=None)
    areas = [roc_auc_score(new.obs["label"] == "case", t["score"]) for t in (table, like)]
    assert areas[0] == pytest.approx(areas[1], abs=0.01) and areas[1] > 0.7


def test_validation_counts_what_is_withheld_in_the_auc_alone(of_weak, tmp_path):
    new = weak(2, 300, shifted=True)
    found = sg.tl.validate(new, of_weak, "label")
    overall = found.metrics.query("group == ''").set_index("metric")["value"]
    auc = roc_auc_score(new.obs["label"] == "case", found.predictions["score"])
    assert overall.to_dict() == pytest.approx({"auc": auc, "withheld": 1})
    assert not found.missed.any() and found.calibration.empty
    sg.report.write_html(found, tmp_path / "page.html")
    assert "all 300 labelled samples were withheld" in (tmp_path / "page.html").read_text("utf-8")


def test_one_withheld_cohort_leaves_the_errors_of_another_alone(of_weak):
    parts = {"like": weak(2, 300), "shifted": weak(3, 100, shifted=True)}
    both = anndata.concat(parts, label="file", index_unique="_")
    alone, together = (
        sg.tl.validate(data, of_weak, "label").metrics.set_index(["metric", "group"])["value"]
        for data in (parts["like"], both)
    )
    assert together["withheld", ""] == pytest.approx(0.25)
    assert together["balanced_error", ""] == alone["balanced_error", ""]


def test_yes_gives_a_weak_model_calibrated_probabilities(of_weak):
    found = sg.tl.validate(weak(2, 3000, shifted=True), of_weak, "label", align="yes")
    unshifted = sg.tl.predict(weak(2, 3000), of_weak)["probability_case"]
    np.testing.assert_allclose(found.predictions["probability_case"], unshifted, atol=0.06)
    assert found.calibration_in_words.startswith("The probabilities held")


def test_no_scores_each_sample_by_the_stored_coefficients(arrays, trained, caplog):
    new, model = arrays(2, shifted=True), sg.get.model(trained)
    (score,), table = model["scores"], sg.tl.predict(new, model, align="no")
    expected = (new.X[:, score["genes"]] - score["means"]) @ score["coef"] + score["intercept"]
    np.testing.assert_allclose(table["score"], expected)
    assert (table["predicted"] == np.where(expected > 0, "case", "control")).all()
    assert "expect errors" in caplog.text


def test_the_score_is_the_log_odds_of_the_first_class_in_another_unit(arrays, trained):
    table = sg.tl.predict(arrays(2), trained).query("1e-6 < probability_case < 1 - 1e-6")
    slope = sg.get.model(trained)["calibration"]["slope"]
    np.testing.assert_allclose(logit(table["probability_case"]), slope * table["score"], atol=1e-6)


def test_a_small_group_in_a_shifted_cohort_is_confident_only_on_the_users_word(arrays, trained):
    new = arrays(2, 200, 0.12, shifted=True)
    cases = (new.obs["label"] == "case").to_numpy()
    guessed, told = (sg.tl.predict(new, trained, align=word)[cases] for word in ("auto", "yes"))
    assert guessed["predicted"].equals(told["predicted"])
    assert (guessed["predicted"] == "case").mean() > 0.9
    assert guessed["probability"].max() < 0.8 < told["probability"].median()


def test_two_batches_of_one_class_are_not_taken_for_two_classes(arrays, trained):
    (score,) = sg.get.model(trained)["scores"]
    for seed in range(2, 6):
        new, rng = arrays(seed, 120, 0.0, shifted=True), np.random.default_rng(seed)
        batch = rng.normal(0, 2, 200)
        batch[score["genes"]] += 0.8 * np.sign(score["coef"])
        new.X[:60] += batch * new.X.std(axis=0)
        assert (sg.tl.predict(new, trained)["predicted"] == "unassigned").all()


def test_a_word_that_cannot_be_followed_is_refused(arrays, trained):
    with pytest.raises(sg.InputError, match="auto, yes or no"):
        sg.tl.predict(arrays(2), trained, align=True)
    with pytest.raises(sg.InputError, match="only 3"):
        sg.tl.predict(arrays(2, 3), trained, align="yes")


def test_the_command_names_its_flag_and_obeys_it(of_weak, tmp_path):
    (tmp_path / "model.json").write_text(json.dumps(of_weak))
    weak(2, 100, shifted=True).write_h5ad(tmp_path / "new.h5ad")
    command = ["predict", str(tmp_path), str(tmp_path / "new.h5ad"), "--out"]
    withheld = CliRunner().invoke(app, [*command, str(tmp_path / "auto.tsv")])
    assert "--align yes" in " ".join(withheld.stderr.split())
    CliRunner().invoke(app, [*command, str(tmp_path / "yes.tsv"), "--align", "yes"])
    assert pd.read_csv(tmp_path / "yes.tsv", sep="\t")["probability"].notna().mean() > 0.95
