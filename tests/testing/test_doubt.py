import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import srdgene as sg
from srdgene.testing.doubt import chance_of_agreement
from srdgene.testing.sharpening import Sharpener


def relabel(adata, wrong, n_classes=2):
    adata.obs["label"] = (adata.obs["label"] + np.isin(np.arange(adata.n_obs), wrong)) % n_classes
    return adata


def power_and_fdp(found, n_true=60):
    return found[:n_true].mean(), found[n_true:].sum() / max(found.sum(), 1)


@pytest.mark.parametrize(
    ("wrong", "n_classes"),
    [(range(16), 2), (range(0, 28, 2), 2), (range(18), 3)],
    ids=["both ways", "one way", "three classes"],
)
def test_wrong_labels_cost_next_to_no_genes(planted, quick_select, by_gene, wrong, n_classes):
    measured = []
    for seed in range(4):
        adata = planted(seed, n=30 * n_classes + 20, n_classes=n_classes)
        clean, noisy = quick_select(adata), quick_select(relabel(adata, wrong, n_classes))
        tables = (
            by_gene(clean)["q_value"],
            *(by_gene(noisy)[q] for q in ("q_value", "q_value_given_labels")),
        )
        measured.append([power_and_fdp(q.to_numpy() <= 0.1) for q in tables])
        assert sg.get.summary(clean)["labels_in_doubt"]["n_labels"] == 0
        assert (
            len(set(sg.get.summary(noisy)["labels_in_doubt"]["samples"]) ^ set(map(str, wrong)))
            <= 2
        )
    (of_clean, fdp_of_clean), (power, fdp), (as_given, _) = np.mean(measured, axis=0)
    assert power > 0.95 * of_clean
    assert power > 1.4 * as_given
    assert fdp <= fdp_of_clean + 0.02


def test_a_user_can_select_by_the_labels_as_given(planted, quick_select, by_gene):
    adata = relabel(planted(0), range(16))
    allowed, trusted = quick_select(adata), quick_select(adata, trust_labels=True)
    np.testing.assert_array_equal(
        by_gene(trusted)["q_value"], by_gene(allowed)["q_value_given_labels"]
    )
    doubt, selected = sg.get.summary(allowed)["labels_in_doubt"], by_gene(allowed)["selected"]
    assert doubt["n_selected_given_labels"] == by_gene(trusted)["selected"].sum()
    assert doubt["n_gained"] == (selected & ~by_gene(trusted)["selected"]).sum() > 10
    selector = sg.StabilitySelector(n_repeats=1, n_folds=5).fit(adata.X, adata.obs["label"])
    assert (selector.support_ == selected).mean() > 0.99


def test_a_hidden_batch_does_not_become_the_classes(planted, quick_select):
    for seed in range(12):
        adata, rng = planted(seed, n_true=0), np.random.default_rng(seed)
        adata.X += np.outer(rng.choice([-1, 1], 80), rng.standard_normal(1000))
        assert sg.get.summary(quick_select(adata))["labels_in_doubt"]["n_labels"] == 0


def test_labels_stand_where_some_genes_follow_them_and_not_the_stronger_split(
    planted, quick_select, by_gene
):
    adata = relabel(planted(0, n_true=200, effect=2), range(12))
    adata.X[:, -5:] += 2 * adata.obs[["label"]].to_numpy()
    result = quick_select(adata)
    assert sg.get.summary(result)["labels_in_doubt"]["n_labels"] == 0
    assert by_gene(result)["selected"][-5:].all()


def test_one_wrong_label_of_a_pair_is_put_right(planted, quick_select, by_gene):
    adata = planted(0, n=60)
    adata.X += np.random.default_rng(0).normal(0, 1, (30, 1000)).repeat(2, axis=0)
    adata.obs["patient"] = np.arange(60) // 2
    clean, wrong = by_gene(quick_select(adata, donor="patient")), [0, 3, 4, 7, 8, 11, 12, 13]
    result = quick_select(relabel(adata, wrong), donor="patient")
    assert sg.get.summary(result)["labels_in_doubt"]["samples"] == list(map(str, wrong))
    np.testing.assert_allclose(
        by_gene(result)["log2_fold_change"], clean["log2_fold_change"], atol=0.05
    )


def test_a_held_out_score_does_not_know_its_own_label():
    rng = np.random.default_rng(0)
    labels, donors = rng.choice([-1.0, 1.0], 30), np.arange(30) // 2
    sharpener = Sharpener.of(rng.standard_normal((30, 200)), np.empty((30, 0)), donors)
    changed = np.where(donors == 0, -labels, labels)
    np.testing.assert_allclose(
        sharpener.scores(labels)[:2, :2], sharpener.scores(changed)[:2, :2], atol=1e-5
    )


@given(st.integers(0, 10_000))
def test_the_chance_of_agreement_is_fishers(seed):
    one, other = np.random.default_rng(seed).random((2, 30)) < 0.4
    table = [[(a & b).sum() for b in (other, ~other)] for a in (one, ~one)]
    assert chance_of_agreement(one, other) == pytest.approx(
        stats.fisher_exact(table, "greater").pvalue
    )
