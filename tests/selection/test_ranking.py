import numpy as np
import pytest

from srdgene.selection.ranking import nogueira_stability


def test_nogueiras_index_on_the_worked_example():
    # The sets {1,2}, {1,2}, {1,3}, {1,2,4} among five genes.
    assert nogueira_stability(np.array([4, 3, 1, 1, 0]) / 4, 4) == pytest.approx(13 / 33)
