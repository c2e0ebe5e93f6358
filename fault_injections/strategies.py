"""Hypothesis strategies for a corpus, an arm of it, and a history of faults and repairs."""

from hypothesis import strategies as st

from fault_injections.faults import FAULTS
from fault_injections.harmless import HARMLESS, time_passes
from fault_injections.history import Change, Inject, Repair, Step
from fault_injections.projects import EVENTS
from fault_injections.scene import EXTENSIONS, DomainRecipe, Recipe

_seeds = st.integers(0, 2**32)

domains = st.builds(
    DomainRecipe, extension=st.sampled_from(EXTENSIONS), files=st.integers(1, 5), weight=st.integers(1, 3)
)
recipes = st.builds(
    Recipe,
    domains=st.lists(domains, min_size=1, max_size=3).map(tuple),
    seed=_seeds,
    kind=st.sampled_from(["largest", "repeated", "run-sized", "converted", "foreign"]),
    leaky_corpus=st.booleans(),
)

_injections = st.builds(Inject, st.sampled_from(FAULTS), _seeds)
_steps: st.SearchStrategy[Step] = st.one_of(
    _injections,
    st.builds(Repair, st.integers(0, 3)),
    st.builds(Change, st.sampled_from(HARMLESS), _seeds),
)
histories: st.SearchStrategy[list[Step]] = st.builds(
    lambda wait, before, injection, after: [Change(time_passes, 0)] * wait + [*before, injection, *after],
    st.booleans(),
    st.lists(_injections | _steps, max_size=2),
    _injections,
    st.lists(_steps, max_size=2),
)
"""One to five steps, of which at least one is a fault. Half begin with the cache filled."""

lives = st.tuples(_seeds, st.lists(st.sampled_from(EVENTS), min_size=2, max_size=5))
"""The arguments of `projects.live`: a seed, and what happens to the project."""
