"""Against the published analyses of Freireich's trial of 6-MP, and against direct sums."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from srdgene.differential.models.hazards import HazardTest
from srdgene.study.responses.curves import baseline_hazard, drift_of_hazard, kaplan_meier
from srdgene.study.responses.survival import Survival
from srdgene.study.responses.unpenalised import regress

# Weeks of remission; a negative one is censored.
DRUG = [6, 6, 6, 7, 10, 13, 16, 22, 23, -6, -9, -10, -11, -17, -19, -20, -25, -32, -32, -34, -35]
PLACEBO = [1, 1, 2, 2, 3, 4, 4, 5, 5, 8, 8, 8, 8, 11, 11, 12, 12, 15, 17, 22, 23]


def survival_of(times, events=None):
    events = np.array(times) > 0 if events is None else events
    return Survival.of("time", np.arange(len(times)), np.abs(times) * 1.0, events)


def drawn(seed, n=30):
    rng = np.random.default_rng(seed)
    survival = survival_of(rng.integers(1, 8, n), (rng.random(n) < 0.6) | (np.arange(n) < 2))
    return survival.in_cohorts(rng.integers(3, size=n)), rng.standard_normal((n, 3))


def efron(survival, scores):
    times, events, strata, total = survival.values, survival.events, survival.strata, 0.0
    for time, stratum in {*zip(times[events], strata[events], strict=True)}:
        own = strata == stratum
        tied, risks = own & events & (times == time), np.exp(scores)
        shares = np.arange(tied.sum()) / tied.sum()
        sums = risks[own & (times >= time)].sum() - shares * risks[tied].sum()
        total += np.log(sums).sum() - scores[tied].sum()
    return total


def test_the_curve_is_the_published_one():
    drug = survival_of(DRUG)
    curve = kaplan_meier(drug.values, drug.events)
    expected = [1, 0.857, 0.807, 0.753, 0.690, 0.627, 0.538, 0.448]
    np.testing.assert_allclose(curve.shares, expected, atol=6e-4)
    np.testing.assert_allclose(curve.at(24), [0.448, 0.188, 0.680], atol=6e-4)  # log-log
    assert curve.at(5)[0] == 1


def test_the_hazard_ratio_is_the_published_one():
    trial, placebo = survival_of(DRUG + PLACEBO), np.repeat([0.0, 1.0], 21)[:, None]
    found = HazardTest(trial, np.empty((42, 0)))(placebo, np.ones(1, bool))
    spread = placebo.std(ddof=1)
    assert found.effect / spread == pytest.approx(1.572, abs=2e-3)
    assert found.half_width / spread / 1.96 == pytest.approx(0.412, abs=5e-3)
    assert found.z**2 * (1 + 3 / 42) == pytest.approx(16.35, abs=0.01)
    fit = regress(lambda scores: trial.derivatives(scores, np.ones(42)), placebo)
    assert fit.coef == pytest.approx(1.572, abs=5e-3)


@given(st.integers(0, 10**6))
def test_the_derivatives_are_those_of_efrons_likelihood(seed):
    survival, (scores, one, other) = (both := drawn(seed))[0], both[1].T
    slopes, hessian = survival.derivatives(scores, np.ones(len(scores)))

    def difference(at, along, step=1e-4):
        return (efron(survival, at + step * along) - efron(survival, at - step * along)) / (
            2 * step
        )

    bend = (difference(scores + 1e-3 * other, one) - difference(scores - 1e-3 * other, one)) / 2e-3
    assert slopes @ one == pytest.approx(difference(scores, one), abs=1e-4)
    assert other @ hessian(one[:, None])[:, 0] == pytest.approx(bend, abs=1e-3)


def test_adjusted_hazard_ratios_are_those_of_the_joint_fit():
    rng = np.random.default_rng(0)
    age = rng.standard_normal((200, 1))
    genes = age * np.linspace(0, 1, 20) + rng.standard_normal((200, 20))
    genes /= genes.std(axis=0, ddof=1)
    times = np.ceil(10 * rng.exponential(np.exp(-age[:, 0] / 2 - genes[:, 5] / 2)))
    survival = survival_of(times, rng.random(200) < 0.7)
    joint = [
        regress(lambda s: survival.derivatives(s, np.ones(200)), np.column_stack([gene, age])).coef[
            0
        ]
        for gene in genes.T
    ]
    found = HazardTest(survival, age)(genes, np.ones(20, bool)).effect
    np.testing.assert_allclose(found, joint, atol=0.02)


def test_a_gene_seen_only_in_the_censored_has_a_finite_ratio():
    trial = survival_of(DRUG + PLACEBO)
    found = HazardTest(trial, np.empty((42, 0)))(~trial.events[:, None] * 1.0, np.ones(1, bool))
    assert np.isfinite(found.effect).all() and found.effect < -2


@given(st.integers(0, 10**6))
def test_the_concordance_counts_the_pairs_within_a_fold_and_a_stratum(seed):
    survival, scores = drawn(seed)
    times, events, scores = survival.values, survival.events, scores[:, 0].round()
    sets = survival.strata * 2 + (folds := np.arange(len(scores)) % 2)
    wins = [
        0.5 + 0.5 * np.sign(scores[i] - scores[j])
        for i in np.flatnonzero(events)
        for j in np.flatnonzero(sets == sets[i])
        if times[j] > times[i] or (times[j] == times[i] and not events[j])
    ]
    assert survival.figure(scores, folds).value == pytest.approx(np.mean(wins))


def test_the_baseline_hazard_is_the_true_one():
    rng = np.random.default_rng(0)
    scores = rng.standard_normal(5000)
    survival = survival_of(rng.exponential(np.exp(-scores) / 0.3), np.ones(5000, bool))
    assert baseline_hazard(survival, scores, 2.0) == pytest.approx(0.6, rel=0.05)


def test_a_drift_is_found_only_where_the_effect_fades():
    rng = np.random.default_rng(0)
    scores, events = rng.standard_normal(300), np.ones(300, bool)
    steady = (survival_of(rng.exponential(np.exp(-scores)), events) for _ in range(200))
    assert np.mean([drift_of_hazard(own, scores)[1] < 0.05 for own in steady]) < 0.09
    early = rng.exponential(np.exp(-2 * scores))
    fading = survival_of(np.where(early < 0.3, early, 0.3 + rng.exponential(size=300)), events)
    drift, p_value = drift_of_hazard(fading, 0.7 * scores)
    assert drift == -1 and p_value < 1e-4
