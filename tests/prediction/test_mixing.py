import numpy as np
from sklearn.linear_model import LogisticRegression

from srdgene.prediction.calibration import margins
from srdgene.prediction.mixing import fit_mixer


def test_the_mixer_is_scikit_learns_multinomial_regression_up_to_scale(study_of):
    codes = np.repeat([0, 1, 2], [20, 40, 60])
    likeness = np.array([[1, 0.8, -1], [0.8, 1, -1], [-1, -1, 1]])
    scores = likeness[codes] + np.random.default_rng(0).normal(0, 0.4, (120, 3))
    mixed = fit_mixer(study_of(scores, codes), np.arange(120), scores)(scores)
    peer = LogisticRegression(C=1 / 3, class_weight="balanced", tol=1e-8).fit(scores, codes)
    expected = peer.decision_function(scores)
    expected /= np.abs(margins(expected, codes)).mean()
    np.testing.assert_allclose(np.diff(mixed), np.diff(expected), atol=0.01)
