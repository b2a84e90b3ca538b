import numpy as np
import pytest
from scipy import stats

import srdgene as sg
from srdgene.prediction.intervals import balanced_share, mean_auc, share


@pytest.mark.parametrize(("k", "n"), [(0, 12), (3, 40), (25, 25)])
def test_a_plain_share_has_wilsons_interval(k, n):
    expected = stats.binomtest(k, n).proportion_ci(method="wilson")
    assert share(np.arange(n) < k, None, None) == pytest.approx((k / n, *expected))


@pytest.mark.parametrize("gap", [1.0, 3.0])
@pytest.mark.parametrize("per_donor", [1, 10])
def test_intervals_cover_the_truth(gap, per_donor):
    rng, covered = np.random.default_rng(0), []
    donors = np.repeat(np.arange(48), per_donor)
    classes = (donors < 12).astype(int)
    signs, grouped = 2 * classes - 1, donors if per_donor > 1 else None
    for _ in range(300):
        noise = 0.8 * rng.normal(size=48)[donors] + 0.6 * rng.normal(size=len(donors))
        scores = signs * gap / 2 + noise
        error = balanced_share(scores * signs < 0, classes, grouped)
        area = mean_auc(scores[None, :, None], signs[:, None], grouped)
        truths = stats.norm.cdf([-gap / 2, gap / np.sqrt(2)])
        covered.append([e.low <= t <= e.high for e, t in zip((error, area), truths, strict=True)])
    assert np.mean(covered, axis=0).min() >= 0.92


def test_the_summary_gives_each_figure_an_interval(quick_select):
    summary = sg.get.summary(quick_select(sg.datasets.simulate(n_genes=50)))
    for figures in (summary, summary["predictor"]):
        for name in ("error", "balanced_error", "auc"):
            low, high = figures["intervals"][name]
            assert low < figures[name] < high < low + 0.2
        assert set(figures["intervals"]["class_errors"]) == {"case", "control"}
