"""Measure sets of windows on the workers, and cache each set until its files change.

Runs of filler, such as `N` in a genome, can be far shorter or longer than a window. So two modes are sought
first in about 128 snippets from all through the windows, and failing that in the windows' own figures. Where
the domain's size is only an estimate, the modes' shares rest on the windows, and with nine of those can be
off by 0.1.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import TypeVar

from mixkit.anchors.placement import DomainText, WindowGroup, read_texts, read_windows, spread
from mixkit.anchors.results import AnchorProtocol, MeanScores, Mode, Window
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
class WindowRequest:
    """A request for windows of one size from some files."""

    domain_text: DomainText
    size: int
    modes: bool = False
    """Whether to look for two modes too."""

    def window_groups(self, protocol: AnchorProtocol) -> list[WindowGroup]:
        """Place the windows. Small ones are noisier and cheaper, so up to 8 times as many are taken."""
        if self.size > MAX_WINDOW:
            raise MixkitError(
                f"A window is held in memory, so it is at most 512MiB, not {format_size(self.size)}.",
                "To cover more text, ask for more windows.",
            )
        wanted = protocol.windows * min(max(protocol.window // self.size, 1), 8)
        starts = (
            [0] if protocol.front else spread(self.domain_text.text_bytes, self.size, wanted, protocol.seed)
        )
        return self.domain_text.window_groups(starts, self.size)


@dataclass(frozen=True)
class Measurement:
    """The measured windows of one request."""

    scores: MeanScores
    windows: tuple[Window, ...]
    modes: tuple[Mode, ...]


def measure_windows(
    requests: Mapping[K, WindowRequest], protocol: AnchorProtocol, runtime: Runtime
) -> tuple[dict[K, Measurement], set[K]]:
    """Measure each request's windows. Also gives the requests that the cache answered."""
    memo = Memo(f"anchors {protocol}", Measurement)
    keys = {
        name: asked.domain_text.key and f"{asked.domain_text.key} {asked.size} {asked.modes}"
        for name, asked in requests.items()
    }
    found = zip(keys, runtime.cache.get(memo, list(keys.values())), strict=True)
    remembered = {name: sample for name, sample in found if sample}
    fresh = _measure({name: requests[name] for name in requests if name not in remembered}, protocol, runtime)
    runtime.cache.put(memo, ((keys[name], sample) for name, sample in fresh.items()))
    return remembered | fresh, set(remembered)


def map_groups(
    function: Callable[..., list[R]],
    window_groups: Mapping[K, Sequence[WindowGroup]],
    runtime: Runtime,
    *shared: object,
) -> dict[K, list[R]]:
    """Call `function(group, *shared)` for every group side by side, and join the results under each key."""
    every = [window_group for group in window_groups.values() for window_group in group]
    runtime.workers.require_visible([window_group.source[0].path for window_group in every])
    # The labels of a file share a read, in as many tasks as it takes to keep the workers busy.
    ways = max(runtime.workers.slots // (len({each.source[0].group for each in every}) or 1), 1)
    places = {
        id(each): place % ways
        for place, each in enumerate(sorted(every, key=lambda group: group.source[0].path))
    }
    results = iter(
        runtime.map(
            function,
            every,
            *shared,
            label="Measuring anchors",
            cost=lambda window_group: window_group.cost,
            group=lambda each: each.source[0].group and (each.source[0].group, places[id(each)]),
        )
    )
    return {
        name: [result for part in islice(results, len(group)) for result in part]
        for name, group in window_groups.items()
    }


def _measure(
    requests: Mapping[K, WindowRequest], protocol: AnchorProtocol, runtime: Runtime
) -> dict[K, Measurement]:
    window_groups = {name: asked.window_groups(protocol) for name, asked in requests.items()}
    for name, group in window_groups.items():
        count = sum(len(window_group.places) for window_group in group)
        wanted = -(-_SNIPPETS // count) if requests[name].modes else 0
        window_groups[name] = [replace(window_group, snippets=wanted) for window_group in group]
    measured = map_groups(_measure_group, window_groups, runtime, protocol)
    snippets = {name: [text for _, texts in found for text in texts] for name, found in measured.items()}
    modes = _snippet_modes(snippets, protocol, runtime)
    # A few windows give a mode's share only roughly. Where it is cheap, look in many more places.
    closer = {}
    for name in modes:
        domain_text, size = requests[name].domain_text, len(snippets[name][0])
        if domain_text.exact:
            closer[name] = domain_text.window_groups(
                spread(domain_text.text_bytes, size, 2 * _SNIPPETS, protocol.seed), size
            )
    modes |= _snippet_modes(map_groups(read_texts, closer, runtime), protocol, runtime)
    samples = {}
    for name, found in measured.items():
        windows, asked = [window for window, _ in found], requests[name]
        # An estimated size can put a window over the end of the text, and a shorter one reads higher.
        windows = [window for window in windows if window.size == asked.size] or windows
        if not windows:
            raise MixkitError(
                "holds less text than its size suggested.",
                "If it is being written, wait until it is whole.",
                path=window_groups[name][0].source[0].path,
            )
        by_window = find_modes([window.bpb for window in windows]) if asked.modes else ()
        samples[name] = Measurement(
            summarise(windows, asked.size), tuple(windows), modes.get(name, by_window)
        )
    return samples


def _measure_group(window_group: WindowGroup, protocol: AnchorProtocol) -> list[tuple[Window, list[bytes]]]:
    return [
        (measure_window(window_text, protocol), _snippets(window_text.text, window_group.snippets))
        for window_text in read_windows(window_group)
        if window_text.text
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
    scores = runtime.map(
        score_snippets, list(enough.values()), protocol, label="Checking for two kinds of text"
    )
    return {name: modes for name, modes in zip(enough, map(find_modes, scores), strict=True) if modes}
