import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from srdgene.prediction.calibration import calibrate, class_scores
from srdgene.prediction.metrics import auc

seeds = st.integers(0, 10_000)


@given(seeds)
def test_auc_is_scikit_learns(seed):
    scores, signs = np.random.default_rng(seed).integers(0, 5, 30), np.tile([1, -1, -1], 10)
    assert auc(scores, signs) == pytest.approx(roc_auc_score(signs, scores))


@pytest.mark.parametrize("noise", [0.0, 0.15])
def test_calibration_recovers_the_slope_and_the_share_of_wrong_labels(noise):
    rng = np.random.default_rng(0)
    scores = rng.standard_normal(20_000)
    positive = (rng.random(20_000) < expit(4 * scores)) ^ (rng.random(20_000) < noise)
    by_class = class_scores(scores[:, None], has_baseline=True)
    found = calibrate(by_class, 1 - positive, balanced=True)
    assert found.slope == pytest.approx(4, rel=0.15)
    assert found.noise == pytest.approx(noise, abs=0.02)
