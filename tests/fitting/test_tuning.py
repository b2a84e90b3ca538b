import numpy as np
import pytest

from srdgene.fitting.training import Validation
from srdgene.fitting.tuning import error_curve


def test_the_one_se_rule_takes_the_largest_l1_within_a_standard_error_at_the_best_l2():
    scores = np.ones((20, 2, 4))
    for place, n_wrong in enumerate([10, 3, 2, 2]):
        scores[:n_wrong, 1, place] = -1
    scores[:5, 0] = -1
    scores[2:, 1, 2] = 0.1  # ties with the last place on errors, but by narrower margins
    validation = Validation(
        np.ones((2, 4)), np.arange(20) % 5, np.full(20, 0.05), None, np.ones((2, 5, 4)), scores
    )
    curve = error_curve(validation, np.ones(20))
    assert (curve.best, curve.one_se) == ((1, 3), (1, 1))
    assert curve.standard_errors[1, 3] == pytest.approx(
        np.std([0.25, 0.25, 0, 0, 0], ddof=1) / 5**0.5
    )
