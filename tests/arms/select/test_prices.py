import random
from pathlib import Path

import pytest

from mixkit.api.build_arm import plan_build
from mixkit.config import Arm, Project
from mixkit.errors import MixkitError
from tests.arms.corpora import documents, shard


@pytest.fixture
def project():
    """Domains of 10, 40 and 160 kB."""
    counts = {"a": 100, "b": 400, "c": 1600}
    return Project(
        domains={
            name: shard(name, documents(name, count, 99, 99), 1, ".txt") for name, count in counts.items()
        }
    )


def asked(project, **settings):
    plan = plan_build(project, Arm(**settings))
    return {name: domain.asked for name, domain in plan.domains.items()}, " ".join(plan.notes)


@pytest.mark.parametrize(
    ("settings", "weights"),
    [
        ({"price": "size"}, (1, 4, 16)),
        ({"price": "uniform"}, (1, 1, 1)),
        ({"price": "temperature"}, (1, 2, 4)),
        ({"price": "temperature", "temperature": 1}, (1, 4, 16)),
        ({"price": "uniform", "boost": {"b": 2}}, (1, 2, 1)),
        ({"price": "size", "pin": {"a": 0.5}}, (5, 1, 4)),
        ({"price": "size", "cap": {"c": 0.5}}, (1, 4, 5)),
        ({"price": "size", "cap": {"c": 0.5, "b": 0.3}}, (2, 3, 5)),
        ({"price": "size", "exclude": ["c"]}, (1, 4, 0)),
        ({"price": "size", "pin": {"b": 0}}, (1, 0, 16)),
        ({"price": "uniform", "domains": ["a", "c"]}, (1, 0, 1)),
        ({"shares": {"a": 0.2, "b": 0.3}, "pin": {"c": 0.5}}, (2, 3, 5)),
        ({"price": "unimax", "size": "24kB"}, (1, 1, 1)),
        ({"price": "unimax", "size": "120kB"}, (9.5, 38, 72.5)),
        ({"price": "unimax", "size": "120kB", "max_epochs": 2}, (19, 50.5, 50.5)),
    ],
)
def test_prices(project, settings, weights):
    expected = {name: weight / sum(weights) for name, weight in zip("abc", weights, strict=True) if weight}
    assert asked(project, **settings)[0] == pytest.approx(expected, abs=0.004)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"shares": {"a": 0.5, "b": 0.3}}, "sum to 0.8"),
        ({"shares": {"a": 0.6, "b": 0.6}}, "sum to 1.2"),
        ({"shares": {"a": 0.5, "B": 0.5}}, "Did you mean 'b'"),
        ({"shares": {"a": 1}, "price": "size"}, "Keep one"),
        ({"shares": {"a": 1}, "boost": {"a": 2}}, "multiplies prices"),
        ({"shares": {"a": 0.5, "b": 0.5}, "cap": {"a": 0.4}}, "above its cap"),
        ({"shares": {"a": 0.5, "b": 0.5}, "exclude": ["b"]}, "left out"),
        ({"pin": {"a": 0.7, "b": 0.3}}, "nothing for c"),
        ({"price": "size", "cap": {"a": 0.2, "b": 0.2, "c": 0.2}}, "Raise a cap"),
        ({"exclude": ["a", "b", "c"]}, "every domain"),
        ({"price": "size", "temperature": 3}, "only the price"),
        ({"price": "unimax"}, "Give size"),
        ({"price": "unimax", "size": "1MB"}, "less than the budget"),
    ],
)
def test_contradictions_are_refused(project, settings, message):
    with pytest.raises(MixkitError, match=message):
        asked(project, **settings)


def test_given_shares_never_change_silently(project):
    assert "sum to 0.99" in asked(project, shares=dict.fromkeys("abc", 0.33))[1]
    shares, notes = asked(project, shares={"a": 0.5, "b": 0.5})
    assert shares == {"a": 0.5, "b": 0.5}
    assert "No share is given for c" in notes
    assert not asked(project, shares={"a": 0.5, "b": 0.5, "c": 0})[1]


def test_anchored_shares_follow_g_times_q_and_dna_does_not_vanish_silently():
    Path("dna.txt").write_text("".join(random.Random(0).choices("ACGT", k=100_000)))
    for name, vocabulary in (("b", 1000), ("c", 2000)):
        words = " ".join(documents(name, vocabulary // 10, 60, 60)).split()
        Path(f"{name}.txt").write_text(" ".join(random.Random(0).choices(words, k=30_000)))
    project = Project(domains={name: f"{name}.txt" for name in ("b", "c", "dna")})
    plan = plan_build(project, Arm())
    assert "pin={'dna': 0.05}" in " ".join(plan.notes)

    plan = plan_build(project, Arm(pin={"dna": 0.1}, boost={"b": 2}))
    prices, domains = plan.anchors.domains, plan.domains
    assert domains["dna"].asked == pytest.approx(0.1)
    assert domains["b"].asked / domains["c"].asked == pytest.approx(2 * prices["b"].price / prices["c"].price)
    assert not plan.notes
