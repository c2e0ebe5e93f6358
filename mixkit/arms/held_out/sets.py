"""Keep each domain's held-out text once it is drawn, so that it stays the same as the corpus grows.

The state folder has a record of each draw, with its text. Where that is lost, or an earlier release built
the arms, their manifests say what was drawn.
"""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mixkit import stored
from mixkit.arms.manifest import ArmDomain, HeldOut
from mixkit.arms.select.slices import FileSlice, shuffled, total
from mixkit.config import HeldOutSettings
from mixkit.corpus import Span
from mixkit.corpus.formats.plain import starts_character
from mixkit.errors import MixkitError
from mixkit.leaks.held_out_overlap import mask_of
from mixkit.runtime import Memo, Runtime, Stamp
from mixkit.seeds import fingerprint

_FOLDER, _KIND, _VERSION = "held-out", "held-out", 1
_LONGEST_CHARACTER = 4
_FRONTS = Memo("held-out text", list[bytes])


@dataclass(frozen=True, kw_only=True)
class HeldOutSet:
    """One domain's held-out text, as it was drawn."""

    id: str
    """Manifests name it by this."""
    domain: str
    settings: HeldOutSettings
    raw: tuple[str, ...]
    """The formats that were read as raw bytes."""
    order: int = 0
    """Of two records that fit a domain, the lower is the project's."""
    sources: tuple[HeldOut, ...]
    parts: tuple[tuple[str, Span], ...]
    """Where each part of `text` lies: its source's digest, and its span there."""
    text: bytes
    """As much of the sources' spans as is scored."""
    known: tuple[str, ...] = ()
    """The digests of the files that the corpus had. A copy of the text in one of these is overlap."""
    recovered: bool = False
    """Whether it was taken from a manifest, which cannot say if the text has been handed out."""
    overlap: tuple[int, ...] | None = None
    """The starts and stops of the overlap in `text`, in turn. Set when the text is first handed out to be
    scored. From then on, what is scored is final, and arms leave out the copies that new files bring."""

    @cached_property
    def bounds(self) -> list[int]:
        """Where each part starts in `text`, and where the last one stops."""
        return list(accumulate((span.size for _, span in self.parts), initial=0))

    @property
    def texts(self) -> list[bytes]:
        return [self.text[start:stop] for start, stop in pairwise(self.bounds)]

    @cached_property
    def in_corpus(self) -> NDArray[np.bool_]:
        return mask_of([self.overlap or ()], len(self.text))


def held_out_id(sources: Iterable[HeldOut]) -> str:
    """Name a draw by its content."""
    return fingerprint(sorted({(each.digest, each.spans) for each in sources}))[:16]


def own_sources(domain: ArmDomain) -> list[HeldOut]:
    """List the text that an arm's domain was drawn to give up, without the copies of it."""
    return [each for each in domain.held_out if not each.copy]


def id_in(domain: ArmDomain) -> str:
    """Give the id of an arm's held-out text. A manifest of version 1 records none."""
    return domain.held_out_id or (held_out_id(own_sources(domain)) if domain.held_out else "")


def as_held_out(text: FileSlice, copy: bool = False) -> HeldOut:
    """Describe a slice as a manifest records held-out text."""
    return HeldOut(text.file.path, text.scan.digest, text.scan.text_bytes, text.spans, copy)


def slices_of(sources: Iterable[HeldOut], files: Iterable[FileSlice]) -> list[FileSlice]:
    """Find the sources that are among `files`, by their content. Of identical files, one is given."""
    spans = {each.digest: each.spans for each in sources}
    present = {each.scan.digest: each for each in files if each.scan.digest in spans}
    return [each.only(spans[digest]) for digest, each in present.items()]


def read_sets(blanks: Sequence[tuple[HeldOutSet, Sequence[FileSlice]]], runtime: Runtime) -> list[HeldOutSet]:
    """Give each set the text of its slices: the same fraction of each span, within `max_size` in all."""
    jobs = [
        (number, each, min(1, blank.settings.max_size / total(slices)))
        for number, (blank, slices) in enumerate(blanks)
        for each in shuffled(slices, blank.settings.seed, "held-out")
    ]
    read = runtime.map(
        _front,
        jobs,
        label="Reading held-out text",
        cost=lambda job: job[1].file.stamp.size,
        memo=_FRONTS,
        group=lambda job: job[1].file.group,
        key=lambda job: job[1].file.key and fingerprint(job[1].file.key, job[1].spans, job[2]),
    )
    parts: list[list[tuple[tuple[str, Span], bytes]]] = [[] for _ in blanks]
    for (number, each, _), texts in zip(jobs, read, strict=True):
        for (start, _), text in zip(each.spans, texts, strict=True):
            parts[number] += [((each.scan.digest, Span(start, start + len(text))), text)] if text else []
    return [
        replace(blank, parts=tuple(place for place, _ in own), text=b"".join(text for _, text in own))
        for (blank, _), own in zip(blanks, parts, strict=True)
    ]


def _front(job: tuple[int, FileSlice, float]) -> list[bytes]:
    """Read the first `fraction` of each span, and end it between two characters."""
    _, held, fraction = job
    sizes = [int(span.size * fraction) for span in held.spans]
    spans = [
        Span(start, min(stop, start + size + 1))
        for (start, stop), size in zip(held.spans, sizes, strict=True)
    ]
    data, texts = held._replace(spans=tuple(spans)).read(), []
    for size, start, span in zip(
        sizes, accumulate((span.size for span in spans), initial=0), spans, strict=False
    ):
        text = data[start : start + span.size]
        ends = range(size, max(size - _LONGEST_CHARACTER, -1), -1)
        texts.append(
            text[: next((end for end in ends if end >= len(text) or starts_character(text[end])), size)]
        )
    return texts


def load_sets(state: Path, ids: Iterable[str] = ("",)) -> list[HeldOutSet]:
    """Load the records in a state folder, or those with these ids, the project's own first."""

    wanted, records = tuple(ids), []
    with suppress(OSError), os.scandir(state / _FOLDER) as entries:
        for entry in entries:
            with suppress(MixkitError, OSError):  # the manifests stand in for a damaged one
                if entry.name.startswith(wanted) and entry.name.endswith(".json"):
                    records.append(_load(entry.path, Stamp.of(entry.stat())[:5]))
    return sorted(records, key=lambda each: (each.order, each.domain, each.id))


@lru_cache(maxsize=1024)
def _load(path: str, stamp: tuple[int, ...]) -> HeldOutSet:
    """Load a record once for each `stamp` of its file: the gate needs them for every run of a search."""
    return stored.load(Path(path), HeldOutSet, _KIND, _VERSION)


def save_set(kept: HeldOutSet, runtime: Runtime) -> None:
    """Keep a set in the state folder."""
    name = f"{kept.id}-{fingerprint(kept.domain, kept.settings, kept.raw)[:8]}.json"
    with suppress(OSError):  # with a read-only state folder, the manifests keep the draw
        stored.save(runtime.state / _FOLDER / name, kept, _KIND, _VERSION)
