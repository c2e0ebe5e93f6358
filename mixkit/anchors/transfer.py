"""Score counters that were trained on one corpus on another: a baseline for transfer."""

import os
from collections.abc import Mapping
from dataclasses import dataclass

from mixkit.anchors.placement import DomainText, WindowGroup, read_texts, read_windows, size_texts, spread
from mixkit.anchors.results import AnchorProtocol, MeanScores, Scores
from mixkit.anchors.sampling import WindowRequest, map_groups
from mixkit.anchors.statistics import summarise
from mixkit.anchors.windows import fit, score, split
from mixkit.benchmarks.remote_sets import on_disk
from mixkit.config import Domain, Trainer
from mixkit.corpus import SourceFile, Unreadable, expand, is_metadata, leaves, list_domains, read_records
from mixkit.errors import MixkitError
from mixkit.runtime import Runtime

_TARGET_BYTES = 2_000_000
_TARGET_WINDOWS = 16
_MOST_STRING_BYTES = 32_000_000


@dataclass(frozen=True)
class Target:
    """Text to score counters on."""

    text: bytes
    files: frozenset[tuple[int, int, str]]
    """The device and inode of each file that it comes from, and which of its rows, if not all."""

    def holds(self, file: SourceFile) -> bool:
        return _identity(file) in self.files or _identity(file.whole) in self.files


def read_target(name: str, domain: Domain, trainer: Trainer, seed: int, runtime: Runtime) -> Target:
    """Read the text to score on: all of a small corpus, or evenly spaced windows of a large one."""
    try:
        listing = list_domains({name: domain}, trainer, runtime)[name]
    except Unreadable as error:
        if domain != Domain(domain.path) or any(problem.kind != "field" for problem in error.problems):
            raise
        runtime.reporter.note(f"Scoring on {name}: no one field is its text, so all of its strings are.")
        return _all_strings(name, expand([on_disk(path, runtime.state) for path in domain.path]))
    if listing.fields:
        runtime.reporter.note(f"Scoring on {name}: its text is {', '.join(listing.fields)}.")
    domain_text = size_texts({name: listing}, runtime)[0][name]
    size = (
        domain_text.text_bytes
        if domain_text.text_bytes <= _TARGET_BYTES
        else _TARGET_BYTES // _TARGET_WINDOWS
    )
    window_groups = domain_text.window_groups(
        spread(domain_text.text_bytes, size, _TARGET_WINDOWS, seed), size
    )
    text = b"".join(map_groups(read_texts, {name: window_groups}, runtime)[name])
    return Target(text, frozenset(_identity(file) for file in listing.files))


def _all_strings(name: str, paths: list[str]) -> Target:
    """Join every string of the rows, for eval sets such as BFCL, whose items lie in many short fields."""
    text = bytearray()
    for path in paths:
        for record in read_records(path):
            text += "".join(
                f"{value}\n" for key, value in leaves(record) if value and not is_metadata(key)
            ).encode()
            if len(text) > _MOST_STRING_BYTES:
                raise MixkitError(
                    "no field is clearly the text.", f"Give {name!r} a field in mixkit.toml.", path=path
                )
    if not text:
        raise MixkitError(f"{name}: its rows hold no text to score on.", "Check the path.")
    return Target(
        bytes(text), frozenset((status.st_dev, status.st_ino, "") for status in map(os.stat, paths))
    )


def score_elsewhere(
    sources: Mapping[str, DomainText],
    targets: Mapping[str, Target],
    protocol: AnchorProtocol,
    runtime: Runtime,
) -> dict[str, dict[str, MeanScores]]:
    """Score each source's counters on each target.

    A target's own files are never counted: they are left out of a source that holds them, and a source that
    holds nothing else gets no figure for that target.
    """
    scores: dict[str, dict[str, MeanScores]] = {name: {} for name in sources}
    for target_name, target in targets.items():
        requests = {}
        for name, source in sources.items():
            rest = DomainText([sized for sized in source.files if not target.holds(sized[0])])
            if rest.files:
                requests[name] = WindowRequest(rest, min(protocol.window, rest.text_bytes))
        window_groups = {name: asked.window_groups(protocol) for name, asked in requests.items()}
        for name, found in map_groups(_score_group, window_groups, runtime, target.text, protocol).items():
            scores[name][target_name] = summarise(found, requests[name].size)
    return scores


def _identity(file: SourceFile) -> tuple[int, int, str]:
    return file.stamp.device, file.stamp.inode, file.rows.key if file.rows else ""


def _score_group(window_group: WindowGroup, target: bytes, protocol: AnchorProtocol) -> list[Scores]:
    return [
        score(fit(split(each.text)[0], protocol), target, protocol) for each in read_windows(window_group)
    ]
