"""Measure sets of windows on the workers, and cache each set until its files change."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import TypeVar

from mixkit.anchors.placement import Layout, Visit, read_excerpts, read_texts, spread
from mixkit.anchors.results import AnchorProtocol, Figures, Mode, Window
from mixkit.anchors.statistics import find_modes, summarise
from mixkit.anchors.windows import measure_window, score_snippets
from mixkit.errors import MixkitError
from mixkit.runtime import Memo, Runtime
from mixkit.units import format_size

K = TypeVar("K")
R = TypeVar("R")

MAX_WINDOW = 512 * 2**20

_SNIPPET = 16_000
_SHORTEST_SNIPPET = 2_000
_SNIPPETS = 128
_FEWEST_SNIPPETS = 16


@dataclass(frozen=True)
class Probe:
    """A request for windows of one size from some files."""

    layout: Layout
    size: int
    modes: bool = False
    """Whether to look for two modes too."""

    def visits(self, protocol: AnchorProtocol) -> list[Visit]:
        """Place the windows. Small ones are noisier and cheaper, so up to 8 times as many are taken."""
        if self.size > MAX_WINDOW:
            raise MixkitError(
                f"A window is held in memory, so it is at most 512MiB, not {format_size(self.size)}.",
                "To cover more text, ask for more windows.",
            )
        wanted = protocol.windows * min(max(protocol.window // self.size, 1), 8)
        starts = [0] if protocol.front else spread(self.layout.text_bytes, self.size, wanted, protocol.seed)
        return self.layout.visits(starts, self.size)


@dataclass(frozen=True)
class Sample:
    """The measured windows of one request."""

    figures: Figures
    windows: tuple[Window, ...]
    modes: tuple[Mode, ...]


def take_samples(
    probes: Mapping[K, Probe], protocol: AnchorProtocol, runtime: Runtime
) -> tuple[dict[K, Sample], set[K]]:
    """Measure each request's windows. Also gives the requests that the cache answered."""
    memo = Memo(f"anchors {protocol}", Sample)
    keys = {
        name: probe.layout.key and f"{probe.layout.key} {probe.size} {probe.modes}"
        for name, probe in probes.items()
    }
    found = zip(keys, runtime.cache.get(memo, list(keys.values())), strict=True)
    remembered = {name: sample for name, sample in found if sample}
    fresh = _measure({name: probes[name] for name in probes if name not in remembered}, protocol, runtime)
    runtime.cache.put(memo, ((keys[name], sample) for name, sample in fresh.items()))
    return remembered | fresh, set(remembered)


def run_visits(
    function: Callable[..., list[R]], visits: Mapping[K, Sequence[Visit]], runtime: Runtime, *shared: object
) -> dict[K, list[R]]:
    """`function(visit, *shared)` for every visit side by side, with each group's results joined."""
    every = [visit for group in visits.values() for visit in group]
    runtime.workers.require_visible([visit.source[0].path for visit in every])
    results = iter(runtime.map(function, every, *shared, label="Measuring", cost=lambda visit: visit.cost))
    return {
        name: [result for part in islice(results, len(group)) for result in part]
        for name, group in visits.items()
    }


def _measure(probes: Mapping[K, Probe], protocol: AnchorProtocol, runtime: Runtime) -> dict[K, Sample]:
    visits = {name: probe.visits(protocol) for name, probe in probes.items()}
    for name, group in visits.items():
        count = sum(len(visit.places) for visit in group)
        wanted = -(-_SNIPPETS // count) if probes[name].modes else 0
        visits[name] = [replace(visit, snippets=wanted) for visit in group]
    measured = run_visits(_measure_visit, visits, runtime, protocol)
    snippets = {name: [text for _, texts in found for text in texts] for name, found in measured.items()}
    modes = _snippet_modes(snippets, protocol, runtime)
    # A few windows give a mode's share only roughly. Where it is cheap, look in many more places.
    closer = {}
    for name in modes:
        layout, size = probes[name].layout, len(snippets[name][0])
        if layout.exact:
            closer[name] = layout.visits(spread(layout.text_bytes, size, 2 * _SNIPPETS, protocol.seed), size)
    modes |= _snippet_modes(run_visits(read_texts, closer, runtime), protocol, runtime)
    samples = {}
    for name, found in measured.items():
        windows, probe = [window for window, _ in found], probes[name]
        # An estimated size can put a window over the end of the text, and a shorter one reads higher.
        windows = [window for window in windows if window.size == probe.size] or windows
        if not windows:
            raise MixkitError(
                "holds less text than its size suggested.",
                "If it is being written, wait until it is whole.",
                path=visits[name][0].source[0].path,
            )
        by_window = find_modes([window.bpb for window in windows]) if probe.modes else ()
        samples[name] = Sample(summarise(windows, probe.size), tuple(windows), modes.get(name, by_window))
    return samples


def _measure_visit(visit: Visit, protocol: AnchorProtocol) -> list[tuple[Window, list[bytes]]]:
    return [
        (measure_window(excerpt, protocol), _snippets(excerpt.text, visit.snippets))
        for excerpt in read_excerpts(visit)
        if excerpt.text
    ]


def _snippets(text: bytes, wanted: int) -> list[bytes]:
    """Short samples of a window, to look for modes in. They shrink until a quarter of those wanted fit."""
    size = min(_SNIPPET, max(_SHORTEST_SNIPPET, 4 * len(text) // max(wanted, 1)))
    count = min(wanted, len(text) // size)
    starts = (len(text) * index // count for index in range(count))
    return [text[start : start + size] for start in starts]


def _snippet_modes(
    snippets: Mapping[K, list[bytes]], protocol: AnchorProtocol, runtime: Runtime
) -> dict[K, tuple[Mode, ...]]:
    enough = {name: texts for name, texts in snippets.items() if len(texts) >= _FEWEST_SNIPPETS}
    scores = runtime.map(score_snippets, list(enough.values()), protocol, label="Looking for modes")
    return {name: modes for name, modes in zip(enough, map(find_modes, scores), strict=True) if modes}
