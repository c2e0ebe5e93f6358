"""Where windows go, and what is concluded from them."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from mixkit.anchors.placement import spread
from mixkit.anchors.results import Scores
from mixkit.anchors.statistics import easier_domains, find_modes, summarise


def figures(*bpb):
    return summarise([Scores(value, 5, 0.2, 0.1) for value in bpb], 100)


@given(st.integers(1, 10**7), st.integers(0, 10**14), st.integers(1, 200), st.integers())
def test_windows_are_spread_evenly_and_never_overlap(size, more, wanted, seed):
    total = size + more
    starts = spread(total, size, wanted, seed)
    assert len(starts) == min(wanted, total // size)
    assert all(start + size <= following for start, following in pairwise([*starts, total]))
    assert all(start >= total * index // len(starts) for index, start in enumerate(starts))


@pytest.mark.parametrize("count", [2, 3, 4, 5, 6, 9, 30, 500])
def test_the_interval_is_students(count):
    bpb = np.random.default_rng(count).normal(5, 0.1, count)
    low, high = stats.t.interval(0.95, count - 1, bpb.mean(), stats.sem(bpb))
    assert figures(*bpb).bpb_interval == pytest.approx((low, high), abs=0.001 * (high - low))


@pytest.mark.parametrize(("count", "allowed"), [(9, 0.02), (128, 0)])
@pytest.mark.parametrize("shape", ["normal", "laplace", "gumbel"])
def test_one_wide_mode_is_seldom_taken_for_two(shape, count, allowed):
    draws = getattr(np.random.default_rng(0), shape)(2.5, 0.4, (500, count))
    assert np.mean([bool(find_modes(bpb)) for bpb in draws]) <= allowed


def test_two_groups_are_modes_and_a_lone_outlier_is_not():
    low, high = find_modes([0.1, 2.2, 2.21, 0.12, 2.19, 0.08, 2.2, 2.2, 2.18])
    assert (low.bpb, low.share, high.bpb, high.share) == pytest.approx((0.1, 3 / 9, 2.2, 6 / 9))
    assert find_modes([0.1, *[2.2] * 8]) == ()


@given(st.lists(st.lists(st.floats(0, 8), min_size=1, max_size=9), min_size=2, max_size=5))
def test_domains_whose_windows_overlap_are_never_ranked(windows):
    easier = easier_domains({str(index): figures(*bpb) for index, bpb in enumerate(windows)})
    for name, others in easier.items():
        assert all(max(windows[int(other)]) < min(windows[int(name)]) for other in others)


def test_two_windows_that_differ_much_are_too_few_to_rank_by():
    domains = {"wide": figures(3.0, 3.4), "tight": figures(2.9, 2.91), "low": figures(2.5, 2.51)}
    assert easier_domains(domains) == {"wide": (), "tight": ("low",), "low": ()}
