"""Choose the files to fetch of a remote domain: those for its held-out text, then as many as an arm needs.

The choice follows from the settings and the listing, never from what the store happens to hold.
"""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from mixkit.arms.select.slices import FileSlice, total
from mixkit.config import Domain, HeldOutSettings, Project
from mixkit.corpus import Listing
from mixkit.corpus.remote.subsets import FetchedSubset
from mixkit.corpus.remote.view import RemoteView
from mixkit.remote import RemoteObject
from mixkit.remote.store import url_of

_ENOUGH, _FETCHED = 1.02, 1.12
"""How many times its need a domain must offer, and how many times it is fetched, as that is an estimate."""

_LEAST_KEPT = 0.5
_USEFUL_TEXT = 20_000
_USUAL_SHARE, _USUAL_BYTES = 0.02, 32_000_000
_LARGEST_SHARE, _LARGEST_BYTES, _MOST_FILES = 0.1, 256_000_000, 16


class HeldOutFiles(NamedTuple):
    """The files from which a domain's held-out text is drawn, and the most that they give up."""

    paths: frozenset[str]
    budget: int


@dataclass(frozen=True)
class RemoteText:
    """What is known of the text of one remote domain, or label, from the files that were fetched."""

    fetched: FetchedSubset
    files: Sequence[FileSlice]

    @cached_property
    def text_bytes(self) -> int:
        """An estimate for the whole domain."""
        return self.fetched.scaled((each.file for each in self.files), (each.size for each in self.files))

    @cached_property
    def _known(self) -> dict[int, float]:
        fetched = self.fetched
        sizes = {
            fetched.places[each.file.path]: each.size / fetched.fractions[each.file.path]
            for each in self.files
        }
        return {place: sizes.get(place, 0) for place in fetched.places.values()}

    def text_in(self, place: int) -> float:
        """Give the text bytes of a file of the catalog: an estimate, unless it was fetched whole."""
        catalog = self.fetched.catalog
        return self._known.get(place, catalog.sizes[place] * self.text_bytes / catalog.disk_bytes)

    @property
    def error(self) -> float:
        """The standard error of `text_bytes`, as a part of it, from how the fetched files differ."""
        catalog, known, rate = (
            self.fetched.catalog,
            self._known,
            self.text_bytes / self.fetched.catalog.disk_bytes,
        )
        misses = [text - rate * catalog.sizes[place] for place, text in known.items()]
        unseen = 1 - sum(catalog.sizes[place] for place in known) / catalog.disk_bytes
        spread = sum(miss**2 for miss in misses) * len(known) / max(len(known) - 1, 1)
        return math.sqrt(unseen * spread) / sum(known.values())

    def held_out_places(self, settings: HeldOutSettings) -> list[int]:
        """Take files in the fixed order until they hold twice the held-out text, or would cost too much."""
        catalog, places, text, disk = self.fetched.catalog, list[int](), 0.0, 0
        for place in catalog.fixed_order:
            places.append(place)
            text, disk = text + self.text_in(place), disk + catalog.sizes[place]
            if len(places) >= len(catalog.least) and (
                text >= 2 * settings.max_size
                or not settings.share
                or (text >= _USEFUL_TEXT and disk >= min(_USUAL_SHARE * catalog.disk_bytes, _USUAL_BYTES))
                or (text and disk >= min(_LARGEST_SHARE * catalog.disk_bytes, _LARGEST_BYTES))
                or (disk >= _LARGEST_BYTES and len(places) >= _MOST_FILES)
            ):
                break
        return places

    def held_out_files(self, settings: HeldOutSettings) -> HeldOutFiles:
        """Name those files, once they are fetched. Nothing here depends on the others that were."""
        catalog, places = self.fetched.catalog, set(self.held_out_places(settings))
        text, disk = sum(map(self.text_in, places)), sum(catalog.sizes[place] for place in places)
        paths = frozenset(path for path, place in self.fetched.places.items() if place in places)
        return HeldOutFiles(paths, int(min(settings.share * text * catalog.disk_bytes / disk, text / 2)))

    def unfetched_bytes(self, kept_bytes: int) -> int:
        """Estimate the text of the other files, of which arms could hold as much as of these."""
        return (
            0
            if self.fetched.is_whole
            else max(round(kept_bytes * (self.text_bytes / total(self.files) - 1)), 1)
        )


def choose_more(
    project: Project,
    texts: Mapping[str, RemoteText],
    needs: Mapping[str, float],
    available: Mapping[str, int],
    earlier: Collection[tuple[str, str]],
    runtime: RemoteView,
) -> bool:
    """Choose whole files for each domain whose `available` text falls short. Say whether any are new.

    `earlier` has the domain and path of each file that earlier draws or stages took text from.
    """
    groups: dict[Domain, dict[str, RemoteText]] = {}
    for name, text in texts.items():
        groups.setdefault(project.domains[name].objects, {})[name] = text
    is_new = False
    for domain, own in groups.items():
        subset = next(iter(own.values())).fetched.subset
        before = set() if subset.sample_bytes else set(subset.places)
        chosen = before | set(_among(earlier, own))
        for text in own.values():
            chosen.update(text.held_out_places(project.held_out))
            if chosen.isdisjoint(with_text := [text.fetched.places[each.file.path] for each in text.files]):
                chosen.update(with_text[:1])
        at_hand = [place for place in subset.places if not subset.excerpt_bytes(place)]
        order = [*at_hand, *subset.catalog.order(project.seed, "fetch")] if needs else []
        for name in (name for name in own if name in needs):
            has, kept = _offered(own[name], available[name], project.held_out)
            has += kept * sum(map(own[name].text_in, chosen - before))
            if subset.sample_bytes or has < _ENOUGH * needs[name]:
                others = (place for place in order if place not in chosen)
                while has < _FETCHED * needs[name] and (place := next(others, None)) is not None:
                    has += kept * own[name].text_in(place)
                    chosen.add(place)
        if chosen != before:
            runtime.choose(domain, chosen)
            is_new = True
    return is_new


def _offered(text: RemoteText, available: int, settings: HeldOutSettings) -> tuple[float, float]:
    """Give what a domain offers before any new file, and the part of a new file's text that it will offer.

    A sample offers nothing, and its held-out text is yet to be taken out.
    """
    if not text.fetched.subset.sample_bytes:
        return available, max(available / total(text.files), _LEAST_KEPT)
    drawn_from = sum(map(text.text_in, text.held_out_places(settings))) if settings.share else 0
    return -min(drawn_from / 2, settings.max_size), 1


def _among(earlier: Iterable[tuple[str, str]], texts: Mapping[str, RemoteText]) -> Iterator[int]:
    """Find earlier sources in a catalog: by URL, or by name where the domain was on disk then."""
    files = next(iter(texts.values())).fetched.catalog.files
    by_url, by_name = ({getattr(file, key): at for at, file in enumerate(files)} for key in ("path", "name"))
    for domain, path in earlier:
        if (url := url_of(path)) in by_url:
            yield by_url[url]
        elif domain in texts:
            yield from (by_name[end] for end in path_ends(path) if end in by_name)


def objects_by_domain(
    listings: Mapping[str, Listing], names: Sequence[str]
) -> dict[str, tuple[RemoteObject, ...]]:
    """List the objects that were fetched, each under the first of the named domains that share it."""
    firsts = {listings[name].remote: name for name in reversed(names)}
    return {name: fetched.objects for fetched, name in firsts.items() if fetched}


def path_ends(path: str) -> Iterator[str]:
    """Yield the names that the file could have in a domain."""
    parts = path.split("/")
    return ("/".join(parts[start:]) for start in range(len(parts)))
