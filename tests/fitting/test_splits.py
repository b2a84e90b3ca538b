import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from srdgene.fitting.splits import assign_folds, outer_folds
from srdgene.study.sampling import cap_each

seeds = st.integers(0, 10_000)


@given(seeds, st.integers(2, 6))
def test_folds_spread_each_class_whatever_its_number(seed, n_folds):
    codes = np.random.default_rng(seed).permutation(np.repeat([0, 1, 2], [7, 19, 11]))
    folds = assign_folds(codes, None, n_folds, np.random.default_rng(seed))
    for code in range(3):
        assert np.ptp(np.bincount(folds[codes == code], minlength=n_folds)) <= 1
    assert (folds == assign_folds(2 - codes, None, n_folds, np.random.default_rng(seed))).all()


@given(seeds)
def test_a_group_stays_in_one_fold_and_every_training_set_has_both_classes(seed):
    rng = np.random.default_rng(seed)
    groups, codes = np.array([0, 0, 1, 2, 2, 3, 4, 5, 5]), np.array([0, 1, 0, 0, 1, 1, 1, 1, 1])
    folds = outer_folds(codes, groups, 3, rng)
    assert len(set(zip(groups, folds, strict=True))) == 6
    assert sorted(folds[codes == 0]) == [0, 1, 2]


@given(seeds)
def test_a_capped_draw_keeps_every_group(seed):
    kinds, groups = np.repeat([0, 1], [200, 8]), np.r_[np.zeros(195, int), 1:6, np.zeros(8, int)]
    drawn = cap_each(kinds, 10, np.random.default_rng(seed), groups)
    assert np.bincount(kinds[drawn]).tolist() == [10, 8]
    assert set(groups[drawn]) == set(range(6))


@given(seeds)
def test_many_classes_of_three_donors_each_can_all_be_trained_on(seed):
    rng = np.random.default_rng(seed)
    rare = [rng.choice(40, 3, replace=False) for _ in range(25)]
    groups, codes = (
        np.concatenate([np.arange(40), *rare]),
        np.repeat(np.arange(26), [40] + [3] * 25),
    )
    folds = outer_folds(codes, groups, 10, rng)
    assert len(set(zip(groups, folds, strict=True))) == 40
    assert all(len(set(folds[codes == code])) == 3 for code in range(1, 26))
