import numpy as np
import pytest

import srdgene as sg
from srdgene.prediction.calibration import calibrate
from srdgene.prediction.suspects import doubt_labels, likely_swaps


def scores_of(truth, rng):
    """Six classes, of which the first three overlap and so flatten the calibration."""
    centres = np.diag([0.2, 0.2, 0.2, 2, 2, 2])
    centres[:3, :3] += 1.5
    return centres[truth] + rng.normal(0, 0.15, (len(truth), 6))


def flags(scores, labels):
    return doubt_labels(scores, labels, calibrate(scores, labels, balanced=True)).suspect


@pytest.mark.parametrize("n_moved", [1, 8, 80])
def test_labels_that_go_one_way_are_flagged_though_the_predictor_learnt_them(n_moved):
    truth = np.repeat(np.arange(6), 400)
    scores, labels = scores_of(truth, np.random.default_rng(n_moved)), truth.copy()
    labels[1200 : 1200 + n_moved] = 4
    scores[truth == 3, 4] += 1.0
    suspect = flags(scores, labels)
    assert suspect[labels != truth].mean() >= 0.9
    assert suspect[labels == truth].mean() < 0.01


def test_a_subtype_that_lies_near_another_class_is_not_flagged():
    truth = np.repeat(np.arange(6), 400)
    scores = scores_of(truth, np.random.default_rng(0))
    scores[truth == 3, 4] += 1.5
    scores[truth == 4, 3] += 1.5
    scores[1200:1320, 4] += 0.75
    assert flags(scores, truth).mean() < 0.01


def test_a_swap_needs_two_lone_samples_of_one_donor_flagged_in_opposite_ways():
    donors = np.array([0, 0, 1, 1, 2, 3, 4, 4, 4])
    labels = np.array([0, 1, 0, 1, 0, 1, 0, 0, 1])
    suspect = np.array([1, 1, 1, 0, 1, 1, 1, 1, 1], bool)
    assert likely_swaps(labels, 1 - labels, suspect, donors).tolist() == [1, 0, *[-1] * 7]


def test_select_reports_a_swapped_pair(quick_select, caplog):
    adata = sg.datasets.simulate(n_samples=60, n_genes=100, n_relevant=50)
    adata.obs["patient"] = [f"p{number // 2}" for number in range(60)]
    adata.obs.loc[["sample3", "sample4"], "label"] = ["control", "case"]
    result = quick_select(adata, donor="patient")
    assert sg.get.summary(result)["swaps"] == [["sample3", "sample4"]]
    assert sg.get.samples(result)["swapped_with"][:4].tolist() == ["", "", "sample4", "sample3"]
    assert "Probably swapped" in caplog.text
