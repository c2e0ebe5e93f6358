import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mixkit.errors import MixkitError
from mixkit.space import Space


@given(st.integers(1, 12), st.integers(0, 10_000))
def test_every_mix_of_a_space_meets_its_bounds_and_pins(width, seed):
    rng = np.random.default_rng(seed)
    names, inside = [f"d{i}" for i in range(width)], rng.dirichlet(np.full(width, 0.5))
    role = dict(zip(names, zip(rng.integers(4, size=width), inside, strict=True), strict=True))
    lower, upper, pins = (
        {name: share * factor for name, (kind, share) in role.items() if kind == wanted}
        for wanted, factor in enumerate((0.7, 1.4, 1.0))
    )
    space = Space.within(names, lower, upper, pins)
    draws = space.sample(20, 0.05, rng)
    for mix in (
        space.uniform(),
        *draws,
        *map(space.drop_tiny_shares, draws),
        space.trust_region(draws[0], 8).uniform(),
    ):
        assert mix.sum() == pytest.approx(1, abs=1e-9)
        assert (mix >= space.lower).all()
        assert (mix <= space.upper).all()
        assert all(space.ratio(mix)[name] == share for name, share in pins.items())


def test_the_uniform_mix_shares_out_what_a_pin_leaves():
    assert Space.within("abc", pins={"a": 0.1}).uniform() == pytest.approx([0.1, 0.45, 0.45])


def test_tidying_drops_a_tiny_share_unless_a_floor_holds_it():
    mix = np.array([1e-6, 5e-5, 1 - 51e-6])
    assert Space.within("abc", lower={"b": 5e-5}).drop_tiny_shares(mix).tolist()[:2] == [
        0,
        pytest.approx(5e-5, rel=1e-3),
    ]


@pytest.mark.parametrize(
    ("bounds", "message"),
    [
        ({"lower": {"a": 0.6, "b": 0.6}}, "above 1"),
        ({"upper": {"a": 0.3, "b": 0.3}}, "below 1"),
        ({"upper": {"a": 0.3}, "pins": {"a": 0.5}}, "at least 0.5 and at most 0.3"),
        ({"pins": {"c": 0.5}}, "'c' has a bound or pin but is no domain"),
    ],
)
def test_bounds_that_no_mix_meets_are_refused(bounds, message):
    with pytest.raises(MixkitError, match=message):
        Space.within("ab", **bounds)


@pytest.mark.parametrize(
    ("bounds", "floors"),
    [
        ({}, [0.025] * 4),
        ({"lower": {"a": 0, "b": 0.3}}, [0, 0.3, 0.025, 0.025]),
        ({"upper": {"a": 0.01}, "pins": {"b": 0}}, [0.01, 0, 0.025, 0.025]),
        ({"pins": {"a": 0.94}}, [0.94, 0.01, 0.01, 0.01]),
        ({"pins": {"a": 1}}, [1, 0, 0, 0]),
    ],
)
def test_the_default_floor_yields_to_the_users_bounds(bounds, floors):
    space = Space.within("abcd", **bounds).with_default_floor(0.1, bounds.get("lower", ()))
    assert space.lower == pytest.approx(floors)
    assert space.uniform().sum() == pytest.approx(1)


def test_the_domains_at_a_bound_are_named():
    space = Space.within("abcd", upper={"b": 0.3}, pins={"c": 0.1}).with_default_floor(0.1)
    mix = space.project(np.array([1e-6, 9, 1, 1]))
    assert space.at_bounds(mix) == {"a": "floor", "b": "cap", "c": "fixed"}
