import numpy as np
import pandas as pd
import pytest

import srdgene as sg

IS_CASE = np.arange(60) % 2 == 0


def study(labels):
    adata = sg.datasets.simulate(scenario=2, n_samples=60, n_genes=40)
    adata.obs = pd.DataFrame({"label": labels}, index=adata.obs_names)
    return adata


@pytest.fixture(scope="module")
def expected(quick_select):
    return sg.get.genes(quick_select(study(np.where(IS_CASE, "case", "control"))))


@pytest.mark.parametrize(
    ("labels", "reference", "group"),
    [
        (IS_CASE, "rest", "True"),
        (IS_CASE * 1, "rest", "1"),
        (IS_CASE * 1.0, 0, "1"),
        (2 - IS_CASE, "2", "1"),
        (np.where(IS_CASE, "disease", "Healthy"), "rest", "disease"),
        (np.where(IS_CASE, "NA", "None"), "none", "NA"),
        (np.where(IS_CASE, "Aa", "aa"), "aa", "Aa"),
        (pd.Categorical(np.where(IS_CASE, "b", "a"), ["unused", "b", "a"]), "rest", "b"),
    ],
)
def test_labels_of_any_type_give_the_same_genes(quick_select, expected, labels, reference, group):
    genes = sg.get.genes(quick_select(study(labels), reference=reference))
    pd.testing.assert_frame_equal(genes, expected.assign(group=group))


def test_the_other_reference_turns_the_directions(quick_select, expected):
    genes = sg.get.genes(quick_select(study(IS_CASE * 1), reference="1"))
    assert genes["gene"].tolist() == expected["gene"].tolist()
    assert set(genes["group"]) == {"0"}
    assert (genes["direction"] != expected["direction"]).all()
    np.testing.assert_allclose(genes["mean_coef"], -expected["mean_coef"])


def test_spellings_of_a_class_are_merged_with_a_note(quick_select, expected):
    labels = np.where(IS_CASE, "case", "control").astype(object)
    labels[[0, 2]] = "CASE", "Case "
    result = quick_select(study(labels))
    pd.testing.assert_frame_equal(sg.get.genes(result), expected)
    assert any("'CASE', 'Case ', 'case'" in note for note in sg.get.summary(result)["notes"])


def test_missing_labels_are_left_out_and_counted(quick_select):
    labels = np.array(["a", "b", "c"] * 20, object)
    labels[:3] = None, np.nan, " "
    result = quick_select(study(labels))
    assert sg.get.summary(result)["dropped"]["unlabelled_samples"] == 3
    without = quick_select(study(labels)[3:].copy())
    pd.testing.assert_frame_equal(sg.get.genes(result), sg.get.genes(without))


def test_a_small_class_among_many_is_skipped_by_name(quick_select):
    summary = sg.get.summary(quick_select(study(["rare"] * 3 + ["a", "b", "c"] * 19)))
    assert summary["dropped"]["skipped_classes"] == ["rare"]
    assert [contrast["group"] for contrast in summary["contrasts"]] == ["a", "b", "c"]


@pytest.mark.parametrize("rows", [slice(6), np.r_[0:60:2, 1, 3, 5, 7]])
def test_a_small_class_of_two_points_to_other_tools(quick_select, rows):
    with pytest.raises(sg.InputError, match="limma or DESeq2"):
        quick_select(study(IS_CASE)[rows].copy())


def test_a_class_smaller_than_the_fold_count_gets_fewer_folds(quick_select):
    summary = sg.get.summary(quick_select(study(IS_CASE)[:10].copy(), n_folds=10))
    assert summary["parameters"]["n_folds"] == 5
    assert any("5 folds were used" in note for note in summary["notes"])


@pytest.mark.parametrize(
    "column", [np.linspace(0, 1, 60), np.arange(60), [f"s{i}" for i in range(60)]]
)
def test_a_measurement_or_an_id_is_no_label(quick_select, column):
    adata = study(IS_CASE)
    adata.obs["other"] = column
    with pytest.raises(sg.InputError, match=r"(?s)does not hold classes.*label: True \(30\)"):
        quick_select(adata, "other")


def test_the_class_column_is_taken_only_where_it_is_plain(quick_select):
    adata = study(IS_CASE)
    adata.obs = adata.obs.rename(columns={"label": "status"}).assign(patient=np.arange(60) // 6)
    assert sg.get.summary(quick_select(adata, None))["parameters"]["groupby"] == "status"
    adata.obs["site"] = ["x", "y", "z"] * 20
    with pytest.raises(sg.InputError, match=r"(?s)status: True \(30\).*site: x \(20\)"):
        quick_select(adata, None)


@pytest.mark.parametrize(
    ("options", "contrasts", "n_samples"),
    [
        ({}, [("2", "rest"), ("3", "rest"), ("10", "rest")], 60),
        ({"groups": [3]}, [("3", "rest")], 60),
        ({"reference": 2}, [("3", "2"), ("10", "2")], 60),
        ({"groups": ["10"], "reference": "3"}, [("10", "3")], 40),
    ],
)
def test_groups_and_reference_choose_the_contrasts(quick_select, options, contrasts, n_samples):
    summary = sg.get.summary(quick_select(study([10, 2, 3] * 20), **options))
    assert [(c["group"], c["reference"]) for c in summary["contrasts"]] == contrasts
    assert summary["n_samples"] == n_samples


def test_an_unknown_class_is_refused_with_the_known_ones(quick_select):
    with pytest.raises(sg.InputError, match=r"no class 'tumor'\. Classes: True, False"):
        quick_select(study(IS_CASE), reference="tumor")


def test_na_in_a_sheet_is_a_class_only_where_it_is_one_of_two(quick_select, tmp_path):
    values = study(IS_CASE).to_df()
    for labels, classes in [(["EU", "NA"] * 30, ["EU", "NA"]), (["a", "b", "NA"] * 20, ["a", "b"])]:
        pd.DataFrame({"label": labels}, index=values.index).to_csv(tmp_path / "sheet.csv")
        adata = sg.read(values, samples=tmp_path / "sheet.csv")
        assert list(sg.get.summary(quick_select(adata))["classes"]) == classes
