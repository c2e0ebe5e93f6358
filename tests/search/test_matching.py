"""Matching earlier runs with today's domains."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mixkit.errors import MixkitError
from mixkit.search.matching import lay_out, match_domains
from mixkit.search.surrogates import Runs


def said(earlier, today, **more):
    sides = (each if isinstance(each, dict) else dict.fromkeys(each.split()) for each in (earlier, today))
    return list(match_domains(*sides, **more))


@pytest.mark.parametrize(
    ("earlier", "today", "changes"),
    [
        ("web code", "code web", []),
        ("web code", "web code math", ["math was added"]),
        ("web code math", "web code", ["math was removed"]),
        ("web code", "web.en web.de code", ["web was split into web.en, web.de"]),
        ("web.en web.de code", "web code", ["web was merged from web.en, web.de"]),
        ("web code", "web web.de web.fr code", ["web.de was added", "web.fr was added"]),
        ("web code", "website webinar code", ["website was added", "webinar was added", "web was removed"]),
        ("web code", "my_web my_code", ["my_web was named web", "my_code was named code"]),
        ("train_web train_code", "web code", ["web was named train_web", "code was named train_code"]),
        (
            {"web": "1", "code": "2"},
            {"web": "3", "source": "2"},
            ["web was revised", "source was named code"],
        ),
    ],
)
def test_changes_are_found_from_names_and_digests(earlier, today, changes):
    assert [each.replace(" and ", ", ") for each in said(earlier, today)] == changes


def test_the_users_word_comes_first():
    assert said({"web": "1", "a": "2"}, {"web": "3", "b": "4"}, was={"web": ["web"], "b": ["a"]}) == [
        "b was named a"
    ]
    assert said("web code", "web code", revised=["code"]) == ["code was revised"]


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"was": {"c": ["webb"]}}, "no domain 'webb'"),
        ({"revised": ["web"]}, "no domain 'web'"),
        ({"was": {"c": ["web", "code"], "d": ["web"]}}, "both split and merged"),
    ],
)
def test_an_impossible_account_is_refused(more, message):
    with pytest.raises(MixkitError, match=message):
        said("web code", "c d", **more)


names = st.lists(st.sampled_from(["a", "b", "c", "a.x", "a.y", "b.x", "b.y", "d"]), min_size=1, unique=True)


@given(names, names, st.booleans())
def test_no_share_is_lost_and_an_unchanged_domain_keeps_its_own(earlier, today, revise):
    earlier, today, rng = [*earlier, "kept"], ["kept", *today], np.random.default_rng(0)
    runs = Runs(tuple(earlier), ("t",), rng.dirichlet(np.ones(len(earlier)), 3), np.ones((3, 1)))
    changes = match_domains(dict.fromkeys(earlier), dict.fromkeys(today), revised=today[-1:] * revise)
    laid = lay_out(runs, changes, dict(zip(today, rng.random(len(today)) + 0.1, strict=True)), ["t"])
    assert laid.runs.mixes.sum(1) == pytest.approx(1)
    assert laid.components.sum(1) == pytest.approx(1)
    assert (laid.components > 0).sum(0).max() == 1
    assert laid.runs.mixes[:, laid.runs.domains.index("kept")] == pytest.approx(runs.mixes[:, -1])
    assert not laid.changed[0]
    assert all(laid.changed[today.index(name)] for name, origins in changes.origins.items() if not origins)
