"""Remember, for the length of one command, what is listed at each URL and which subset of it is read."""

import os
from collections.abc import Container, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from pathlib import Path

from mixkit.config import Domain, Project
from mixkit.corpus.remote.catalog import Catalog
from mixkit.corpus.remote.subsets import FetchedSubset, SampleSize, Subset
from mixkit.errors import Message, MixkitError, Setting
from mixkit.remote import RemoteObject, Services, Store, StoredEntry
from mixkit.remote.cleaning import keep_from_cleaning
from mixkit.remote.patterns import among
from mixkit.runtime import Runtime
from mixkit.units import listed
from mixkit.urls import is_url

FOR_TEXT = SampleSize(2_500_000, 32_000_000, label_bytes=2_500_000)
"""For anchors, experts, topics and quantiles."""
FOR_A_LOOK = SampleSize(500_000, 32_000_000, label_bytes=500_000)
FOR_A_BUILD = SampleSize(250_000, 250_000)
"""Enough to say how much a build will fetch."""
EVERYTHING = SampleSize(1 << 62, 1 << 62)
FOR_LABELS = SampleSize(500_000, 2_000_000)

_WIDEST_SAMPLE, _WIDENING, _LISTINGS = 500_000_000, 4, 8
_RARE_LABEL, _MARGIN = 0.002, 1.5


class RemoteView(Runtime):
    """A view of a runtime in which a remote domain is a sample of it, until whole files are chosen."""

    def __init__(self, runtime: Runtime, size: SampleSize = FOR_TEXT, samples_only: bool = False) -> None:
        self.services, self.catalogs, self.samples_only = Services(), dict[Domain, Catalog](), False
        vars(self).update(vars(runtime))  # another view hands on its clients and its listings
        self.size, self.samples_only = size, samples_only or self.samples_only
        self.subsets: dict[Domain, Subset] = {}
        self._fetched: dict[Subset, FetchedSubset] = {}

    def fetch(self, domains: Mapping[str, Domain]) -> dict[str, FetchedSubset]:
        """Fetch what is read of the remote ones among these domains, side by side."""
        remote = {name: domain for name, domain in domains.items() if domain.is_remote}
        self.list_all(remote.values())
        for domain in remote.values():
            catalog, subset = self.catalogs[domain.objects], self.subsets.get(domain.objects)
            if not subset or 0 < subset.sample_bytes < self._sample_bytes(domain):
                self.subsets[domain.objects] = Subset.sample(catalog, self._sample_bytes(domain))
        subsets = {name: self.subsets[domain.objects] for name, domain in remote.items()}
        if wanted := {subset: subset.entries() for subset in subsets.values() if subset not in self._fetched}:
            _check_store(self.store, domains)
            if self.store not in self.locks and (lock := keep_from_cleaning(self.store)):
                self.locks[self.store] = lock
            names = dict.fromkeys(
                remote[name].split_from(name) for name in subsets if subsets[name] in wanted
            )
            is_sample = all(0 < subset.sample_bytes < subset.catalog.disk_bytes for subset in wanted)
            found = iter(
                Store(self.store, self.reporter, self.services).fetch(
                    [entry for entries in wanted.values() for entry in entries],
                    f"{'a sample of' if is_sample else 'what is needed of'} {listed(list(names))}",
                    allowed=not self.samples_only or all(subset.sample_bytes for subset in wanted),
                )
            )
            self._fetched |= {
                subset: FetchedSubset(subset, list(islice(found, len(entries))))
                for subset, entries in wanted.items()
            }
        return {name: self._fetched[subset] for name, subset in subsets.items()}

    def list_all(self, domains: Iterable[Domain]) -> None:
        new = [
            each for each in dict.fromkeys(domain.objects for domain in domains) if each not in self.catalogs
        ]
        with self.reporter.progress("Listing remote files", 0), ThreadPoolExecutor(_LISTINGS) as pool:
            self.catalogs |= zip(
                new, pool.map(lambda domain: Catalog(domain, self.services.objects), new), strict=True
            )

    def choose(self, domain: Domain, places: Iterable[int]) -> None:
        """Read these whole files of a domain from now on."""
        self.subsets[domain.objects] = Subset(self.catalogs[domain.objects], tuple(sorted(places)))

    def pin(self, domain: Domain, objects: Sequence[RemoteObject]) -> Catalog:
        """Take a domain to be these objects, unlisted."""
        catalog = self.catalogs[domain.objects] = Catalog(domain.objects, among(objects))
        catalog.walk.folders.clear()  # so that no shard counts as missing
        return catalog

    def pin_copies(self, domain: Domain, objects: Sequence[RemoteObject], copies: Container[str]) -> bool:
        """Take a domain to be those of these objects whose `source` is among `copies`. False if none is."""
        with suppress(MixkitError):  # a file that goes with one is gone
            catalog = self.pin(domain, objects)
            sources = [catalog.objects[file.path].source for file in catalog.files]
            self.choose(domain, (at for at, source in enumerate(sources) if source in copies))
            subset = self.subsets[domain.objects]
            self._fetched[subset] = FetchedSubset(
                subset, [StoredEntry(entry.objects, 1) for entry in subset.entries()]
            )
            return bool(subset.places)
        return False

    def widen(self, domain: Domain) -> bool:
        """Make a domain's sample larger, in search of rows that it lacks. False where it cannot grow."""
        subset = self.subsets.get(domain.objects)
        if not subset or not 0 < subset.sample_bytes < min(subset.catalog.disk_bytes, _WIDEST_SAMPLE):
            return False
        self.subsets[domain.objects] = Subset.sample(subset.catalog, _WIDENING * subset.sample_bytes)
        return True

    def widen_for_labels(self, domain: Domain, text_bytes: Sequence[int]) -> bool:
        """Make a sample larger if its labels, which have so much text in it, need that. Say whether it grew.

        It may grow to the size of a sample of each label, or to a sixteenth of the domain. A rare label
        is not worth that.
        """
        subset, wanted = self.subsets[domain.objects], self.size.label_bytes
        least = min((size for size in text_bytes if size > _RARE_LABEL * sum(text_bytes)), default=wanted)
        if least >= wanted or not 0 < subset.sample_bytes < subset.catalog.disk_bytes:
            return False
        most = SampleSize(min(wanted * len(text_bytes), _WIDEST_SAMPLE), _WIDEST_SAMPLE).of(subset.catalog)
        if most < _MARGIN * subset.sample_bytes:
            return False
        size = min(round(_MARGIN * subset.sample_bytes * wanted / least), most)
        self.subsets[domain.objects] = Subset.sample(subset.catalog, size)
        return True

    def _sample_bytes(self, domain: Domain) -> int:
        """Size a sample. What defines labels is found in the same one, whatever the command."""
        sizes = [self.size, *[FOR_LABELS] * domain.chooses_rows, *[FOR_TEXT] * domain.fits_labels]
        return max(size.of(self.catalogs[domain.objects]) for size in sizes)


def _check_store(store: Path, domains: Mapping[str, Domain]) -> None:
    """Refuse a store that a domain on disk would read. No listing enters a hidden folder."""
    for name, domain in domains.items():
        for path in domain.sources:
            below = os.path.relpath(os.path.realpath(store), os.path.realpath(path.partition("**")[0] or "."))
            if not is_url(path) and (below == "." or "/." not in f"/{below}"):
                cause = f"it lies in the source data of {name}, which mixkit never writes to."
                raise MixkitError(cause, Message("Give another ", Setting("store"), "."), path=store)


def remote_view(runtime: Runtime) -> RemoteView:
    """Give a runtime as a `RemoteView`, unless it is one already."""
    return runtime if isinstance(runtime, RemoteView) else RemoteView(runtime)


def for_anchors(project: Project, runtime: Runtime, windows: Iterable[int] = ()) -> RemoteView:
    """Give a view whose samples hold a window of each size."""
    largest = max([project.anchors.window, *windows])
    return RemoteView(runtime, FOR_TEXT._replace(least=max(FOR_TEXT.least, largest * 5 // 4)))
