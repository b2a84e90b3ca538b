import anndata
import numpy as np
import pandas as pd
import pytest

import srdgene as sg


def error(new, model, **options):
    wrong = sg.tl.predict(new, model, **options)["predicted"] != new.obs["label"]
    return wrong.groupby(new.obs["label"], observed=True).mean().mean()


def with_values(adata, X):
    return anndata.AnnData(X, obs=adata.obs, var=adata.var)


def as_of_0_1_0(result):
    """That release kept nothing of the training data but each gene's mean and SD."""
    model = sg.get.model(result)
    del model["training"], model["members"], model["gene_keys"]
    return model | {"schema_version": 1, "scale": model["scale"] | {"profile": []}}


def confidently_wrong(new, model):
    try:
        table = sg.tl.predict(new, model)
    except sg.InputError:
        return 0.0
    return ((table["predicted"] != new.obs["label"]) & (table["probability"] > 0.8)).mean()


@pytest.mark.parametrize("share", [0.0, 0.5, 1.0])
def test_like_data_are_scored_one_at_a_time(arrays, trained, share, caplog):
    new = arrays(2, 300, share)
    table = sg.tl.predict(new, trained)
    assert "not like" not in caplog.text
    assert (table["predicted"] == "unassigned").mean() <= 0.02
    for rows in (slice(0, 1), slice(5, 8), slice(10, 40)):
        pd.testing.assert_frame_equal(sg.tl.predict(new[rows], trained), table[rows])


@pytest.mark.parametrize("share", [0.15, 0.5, 0.9])
def test_a_shifted_cohort_is_aligned_whatever_its_class_shares(arrays, trained, share, caplog):
    assert np.mean([error(arrays(s, 100, share, True), trained) for s in range(2, 7)]) < 0.05
    assert "were aligned" in caplog.text


@pytest.mark.parametrize("share", [0.0, 1.0])
@pytest.mark.parametrize("n", [1, 8, 30, 200])
def test_a_shifted_cohort_of_one_class_is_never_split(arrays, trained, share, n):
    for seed in range(2, 8):
        table = sg.tl.predict(arrays(seed, n, share, True), trained)
        assert (table["predicted"] == "unassigned").all()
        assert table["probability"].isna().all()
        assert table["nearest"].isin(["case", "control"]).all()


def test_z_scores_of_one_class_are_not_split_by_a_model_of_z_scores(arrays, quick_select):
    def z_scored(adata):
        return with_values(adata, (adata.X - adata.X.mean(axis=0)) / adata.X.std(axis=0))

    model = quick_select(z_scored(arrays(1)), n_permutations=0)
    assert error(z_scored(arrays(2)), model) < 0.05
    assert error(z_scored(arrays(2, share=0.15)), model) < 0.05
    assert (sg.tl.predict(z_scored(arrays(2, share=1)), model)["predicted"] == "unassigned").all()


def test_z_scores_are_aligned_for_a_model_with_covariates(arrays, quick_select):
    train, new = arrays(1), arrays(2)
    for adata in (train, new):
        adata.X[adata.obs["batch"] == "B"] += np.linspace(-2, 2, 200)
    model = quick_select(train, covariates="batch", n_permutations=0)
    assert error(with_values(new, (new.X - new.X.mean(axis=0)) / new.X.std(axis=0)), model) < 0.05
    old = as_of_0_1_0(model)
    assert error(new, old) < 0.05
    assert confidently_wrong(with_values(new, (new.X - new.X.mean(0)) / new.X.std(0)), old) == 0


def test_a_level_added_to_every_value_is_a_shift_like_any_other(arrays, trained):
    whole, controls = arrays(2), arrays(2, 50, share=0)
    assert error(with_values(whole, whole.X + 1), trained) < 0.05
    for new in (controls, controls[:1]):
        table = sg.tl.predict(with_values(new, new.X + 1), trained)
        assert table["probability"].isna().all()


def test_broken_samples_do_not_bend_an_alignment(arrays, trained):
    new = arrays(2, shifted=True)
    new.X[:3] = np.random.default_rng(0).normal(0, 5, (3, 200))
    predicted = sg.tl.predict(new, trained)["predicted"]
    assert (predicted[:3] == "unassigned").all()
    assert (predicted == new.obs["label"])[3:].mean() > 0.95


@pytest.mark.parametrize("value", [np.nan, 0.0])
@pytest.mark.parametrize("n_genes", [20, 200])
@pytest.mark.parametrize("rows", [slice(1), slice(10), slice(None)])
def test_blank_signal_genes_give_no_class(arrays, trained, value, n_genes, rows):
    new = arrays(2)
    new.X[rows, :n_genes] = value
    try:
        predicted = sg.tl.predict(new, trained)["predicted"]
    except sg.InputError as refusal:
        assert rows == slice(None) and "hold no value" in str(refusal)
    else:
        assert (predicted[rows] == "unassigned").all()
        assert (predicted[10:] == "unassigned").mean() < 0.05 or rows == slice(None)


def test_each_file_is_judged_alone(arrays, trained):
    both = anndata.concat({"a": arrays(2), "b": arrays(3, shifted=True)}, label="file")
    assert error(both, trained) < 0.05
    both.obs = both.obs.rename(columns={"file": "study"})
    assert error(both, trained, cohort="study") < 0.05
    assert confidently_wrong(both, trained) < 0.03


@pytest.mark.parametrize("change", ["shifted", "higher", "blank", "zero"])
def test_a_model_of_0_1_0_has_guards_too(arrays, trained, change):
    old = as_of_0_1_0(trained)
    new = arrays(2, shifted=change == "shifted")
    assert error(arrays(2, share=0), old) < 0.05
    new.X += change == "higher"
    new.X[:, :20] *= {"blank": np.nan, "zero": 0}.get(change, 1)
    assert confidently_wrong(new, old) == 0


def test_a_model_of_0_1_0_aligns_on_the_users_word_and_never_splits_one_class(arrays, trained):
    old = as_of_0_1_0(trained)
    assert error(arrays(2, shifted=True), old, align="yes") < 0.05
    for share in (0, 1):
        table = sg.tl.predict(arrays(2, share=share, shifted=True), old)
        assert (table["predicted"] == "unassigned").all()


def test_a_few_telling_genes_among_thousands_are_enough_to_align(quick_select):
    def cohort(seed, n):
        adata = sg.datasets.simulate(n_samples=n, n_genes=2000, n_relevant=20, rng=seed)
        adata.X[adata.obs["label"] == "case", :20] += 0.4
        return adata

    model, new = quick_select(cohort(1, 70), n_permutations=0), cohort(2, 50)
    new.X += np.random.default_rng(0).normal(0, 1, 2000)
    assert error(new, model) < 0.1


def test_er_negative_tumours_alone_get_no_sure_wrong_call(shared, quick_select):
    vdx, nki = (anndata.read_h5ad(shared / "cohorts" / f"breast_{n}.h5ad") for n in ("vdx", "nki"))
    table = sg.tl.predict(nki[nki.obs["er"] == 0], quick_select(vdx, "er", n_permutations=0))
    assert not (table["probability_1"] > 0.9).any()
    assert (table["predicted"] == "1").sum() <= 8  # in the whole cohort, seven of them are
