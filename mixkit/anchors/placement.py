"""Place windows in a domain, whose files are taken as one run of text, and read them.

Windows follow bytes and not files, so they may span files. A compressed file cannot be entered in the middle,
and moving its windows to the front would bias them. So it is decoded, once for all its windows, and a file
without a window is not read.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np
import xxhash

from mixkit.corpus import (
    DomainSummary,
    FileSize,
    Listing,
    SourceFile,
    read_ranges,
    seekable,
    size_domains,
    summarize,
)
from mixkit.errors import MixkitError
from mixkit.runtime import Runtime
from mixkit.seeds import generator

SizedFile = tuple[SourceFile, FileSize]


@dataclass(frozen=True)
class WindowStart:
    """Where one window starts."""

    start: int
    """Text bytes into the domain."""
    offset: int
    """Text bytes into the file where the window starts."""
    following: list[SizedFile]
    """The files that it may run on into."""


@dataclass(frozen=True)
class WindowGroup:
    """The windows that start in one file, which one task reads."""

    source: SizedFile
    size: int
    places: list[WindowStart]
    snippets: int = 0
    """How many snippets of each window's text to hand back."""

    @property
    def cost(self) -> int:
        skipped = 0 if seekable(*self.source) else self.places[-1].offset
        return skipped + 8 * self.size * len(self.places)  # counting is slower than reading


@dataclass(frozen=True)
class WindowText:
    """One window's text."""

    place: WindowStart
    text: bytes
    sources: list[tuple[SourceFile, int]]
    """The files that the text came from, each with its bytes."""


@dataclass(frozen=True)
class DomainText:
    """A domain's files, end to end."""

    files: list[SizedFile]
    """Those that hold text, in the listing's order."""

    @classmethod
    def of(cls, files: Sequence[SourceFile], sizes: Sequence[FileSize]) -> "DomainText":
        return cls([(file, size) for file, size in zip(files, sizes, strict=True) if size.text_bytes])

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(size.text_bytes for _, size in self.files)]

    @property
    def text_bytes(self) -> int:
        return self._starts[-1]

    @cached_property
    def exact(self) -> bool:
        return all(size.exact for _, size in self.files)

    @cached_property
    def digest(self) -> str:
        """A hash of the files' names and text sizes, which is the same on every machine."""
        return _hash(f"{file.name}\0{size.text_bytes}" for file, size in self.files)

    @cached_property
    def key(self) -> str | None:
        """A cache key that changes when a file does. None while one is too freshly written to tell."""
        keys = [file.key or "" for file, _ in self.files]
        return _hash([self.digest, *keys]) if all(keys) else None

    @cached_property
    def formats(self) -> dict[str, "DomainText"]:
        """The files of each format, largest first. Compression does not make another format."""
        groups: dict[str, list[SizedFile]] = defaultdict(list)
        for source in self.files:
            groups[source[0].format.name].append(source)
        parts = {name: DomainText(files) if len(groups) > 1 else self for name, files in groups.items()}
        return dict(sorted(parts.items(), key=lambda item: -item[1].text_bytes))

    def window_groups(self, starts: Sequence[int], size: int) -> list[WindowGroup]:
        """Group windows into tasks: one for each window, or one for all those in a file that cannot seek."""
        reach = size if self.exact else 4 * size  # an estimate may be too high
        window_groups: list[WindowGroup] = []
        for start in starts:
            first, end = bisect_right(self._starts, start) - 1, bisect_left(self._starts, start + reach)
            source = self.files[first]
            if not window_groups or window_groups[-1].source is not source or seekable(*source):
                window_groups.append(WindowGroup(source, size, []))
            window_groups[-1].places.append(
                WindowStart(start, start - self._starts[first], self.files[first + 1 : end])
            )
        return window_groups


def size_texts(
    listings: Mapping[str, Listing], runtime: Runtime
) -> tuple[dict[str, DomainText], dict[str, DomainSummary]]:
    """Size each domain's files. A domain without text is refused."""
    sizes = size_domains(listings, runtime)
    domain_texts = {name: DomainText.of(listing.files, sizes[name]) for name, listing in listings.items()}
    if empty := [name for name, domain_text in domain_texts.items() if not domain_text.files]:
        raise MixkitError(
            f"{', '.join(empty)}: no text to measure, since every file or row is empty.",
            "Check the path and the field, or leave it out.",
        )
    return domain_texts, {name: summarize(listing, sizes[name]) for name, listing in listings.items()}


def spread(text_bytes: int, size: int, wanted: int, seed: int) -> list[int]:
    """Draw the starts of windows that never overlap: one in each of several equal strata of the text.

    The draw depends on nothing else, so the same text gets the same windows under any name or format.
    """
    count = min(wanted, text_bytes // size)
    bounds = np.array([text_bytes * index // count for index in range(count + 1)])
    starts = generator(seed, "windows").integers(bounds[:-1], bounds[1:] - size, endpoint=True)
    return [int(start) for start in starts]


def _hash(parts: Iterable[str]) -> str:
    return xxhash.xxh3_128_hexdigest("\0".join(parts).encode(errors="surrogatepass"))


def read_windows(window_group: WindowGroup) -> Iterator[WindowText]:
    """Read each window, running on into the next files where its own ends."""
    ranges = [(place.offset, place.offset + window_group.size) for place in window_group.places]
    for place, text in zip(window_group.places, read_ranges(*window_group.source, ranges), strict=True):
        pieces, missing = [(window_group.source[0], text)], window_group.size - len(text)
        for file, size in place.following:
            if missing:
                [text] = read_ranges(file, size, [(0, missing)])
                pieces.append((file, text))
                missing -= len(text)
        sources = [(file, len(piece)) for file, piece in pieces]
        yield WindowText(place, b"".join(piece for _, piece in pieces), sources)


def read_texts(window_group: WindowGroup) -> list[bytes]:
    """Read the text of each window."""
    return [window_text.text for window_text in read_windows(window_group)]
