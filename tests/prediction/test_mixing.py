import numpy as np
import pytest
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from srdgene.prediction.calibration import margins
from srdgene.prediction.mixing import fit_mixer


@pytest.mark.filterwarnings("ignore:'C' was deprecated")  # by scikit-learn 1.10, in the peer
def test_with_many_samples_it_is_scikit_learns_multinomial_regression_up_to_scale(study_of):
    codes = np.repeat([0, 1, 2], [2000, 4000, 6000])
    likeness = np.array([[1, 0.8, -1], [0.8, 1, -1], [0, 0, 1]])
    scores = likeness[codes] + np.random.default_rng(0).normal(0, [0.4, 0.8, 1.5], (12000, 3))
    mixed = fit_mixer(study_of(scores, codes), np.arange(12000), scores)(scores)
    peer = LogisticRegression(C=1e4, class_weight="balanced", tol=1e-8).fit(scores, codes)
    size = np.abs(margins(peer.decision_function(scores), codes)).mean()
    np.testing.assert_allclose(softmax(size * mixed, 1), peer.predict_proba(scores), atol=0.03)


def test_many_small_classes_that_need_no_mixing_lose_little_by_it(study_of):
    codes, rng = np.tile(np.arange(80), 6), np.random.default_rng(0)
    scores, fresh = 2.5 * np.eye(80)[codes] + rng.normal(size=(2, 480, 80))
    mixed = fit_mixer(study_of(scores, codes), np.arange(480), scores)(fresh)
    assert (mixed.argmax(axis=1) == codes).mean() > (fresh.argmax(axis=1) == codes).mean() - 0.03
