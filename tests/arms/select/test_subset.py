import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mixkit.arms.select.subset import choose_subset


@given(st.lists(st.integers(1, 10_000), min_size=1, max_size=60), st.floats(0, 1))
def test_a_choice_is_never_worse_than_the_prefix(sizes, fraction):
    sizes = np.array(sizes)
    target = max(int(fraction * sizes.sum()), sizes[0])
    prefix = sizes.cumsum()[sizes.cumsum() <= target][-1]
    taken = choose_subset(sizes, target, 0)
    assert taken.any()
    assert abs(sizes[taken].sum() - target) <= target - prefix


@given(st.integers(0, 1000), st.floats(0.1, 0.9))
def test_unequal_sizes_meet_a_target_far_more_closely_than_one_item(seed, fraction):
    sizes = np.random.default_rng(seed).integers(10_000, 100_000, 200)
    target = int(fraction * sizes.sum())
    assert abs(sizes[choose_subset(sizes, target, 100)].sum() - target) <= 100


@given(st.lists(st.tuples(st.integers(1, 4000), st.booleans()), min_size=1, max_size=16))
def test_among_few_items_a_sum_that_exists_is_found(items):
    sizes, wanted = map(np.array, zip(*items, strict=True))
    target = int(sizes[wanted].sum()) or int(sizes[0])
    assert sizes[choose_subset(sizes, target, 0)].sum() == target


def test_small_items_close_a_gap_that_no_single_swap_narrows():
    sizes = np.array([901] * 12 + [455, 225, 112, 56, 14])
    assert sizes[choose_subset(sizes, 11_219, 0, small=5)].sum() == 11_219
