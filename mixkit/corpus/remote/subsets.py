"""Choose a subset of a remote domain's files, and say how much of the domain each local copy stands for.

A sample takes small files whole, and an excerpt of each of up to 16 large ones. An arm takes whole files.
Totals are scaled up from the subset, each format by itself.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from mixkit.corpus.discovery.cautions import Caution, about_shards
from mixkit.corpus.discovery.walking import LeftOut, Walk
from mixkit.corpus.files import Problem, SourceFile, Unreadable
from mixkit.corpus.labels.attributes import AttributeFile
from mixkit.corpus.reader import source_file
from mixkit.corpus.remote.catalog import Catalog, kind_of
from mixkit.corpus.remote.excerpts import excerpt_size, write_excerpt
from mixkit.remote import Entry, RemoteObject, StoredEntry
from mixkit.units import count

_SAMPLED_ONE_IN, _SAMPLED_FILES = 16, 16


class SampleSize(NamedTuple):
    """The bytes to fetch of a domain: a sixteenth of it, within these bounds."""

    least: int
    most: int
    label_bytes: int = 0
    """The text that each of its labels should have in the sample, which grows for that."""

    def of(self, catalog: Catalog) -> int:
        return max(self.least, min(self.most, catalog.disk_bytes // _SAMPLED_ONE_IN))


@dataclass(frozen=True)
class Subset:
    """A choice of a catalog's files, by their places in it."""

    catalog: Catalog
    places: tuple[int, ...]
    sample_bytes: int = 0
    """Above zero for a sample, which has only an excerpt of a large file."""

    @classmethod
    def sample(cls, catalog: Catalog, size: int) -> Self:
        blank, places, taken = cls(catalog, (), size), list[int](), 0
        for place in catalog.fixed_order:
            if taken >= size and len(places) >= len(catalog.least):
                break
            places.append(place)
            taken += blank.excerpt_bytes(place) or catalog.sizes[place]
        return replace(blank, places=tuple(places))

    def excerpt_bytes(self, place: int) -> int:
        """Say how much of a file is fetched, or 0 for all of it. Attributes need all the rows."""
        catalog = self.catalog
        if not 0 < self.sample_bytes < catalog.disk_bytes or catalog.attributes:
            return 0
        wanted = self.sample_bytes // min(_SAMPLED_FILES, len(catalog.files))
        return excerpt_size(catalog.files[place].format, catalog.sizes[place], wanted)

    def entries(self) -> list[Entry]:
        """List what the store must hold."""
        catalog = self.catalog
        beside = (
            source
            for place in self.places
            for source in catalog.attributes.get(catalog.files[place].path, ())
        )
        return [
            *(Entry(catalog.with_indexes(at), self.excerpt_bytes(at), write_excerpt) for at in self.places),
            *(
                Entry((catalog.objects[source.file.path],))
                for source in beside
                if source.file.path in catalog.objects
            ),
        ]


class FetchedSubset:
    """A subset whose files are on disk."""

    def __init__(self, subset: Subset, stored: Sequence[StoredEntry]) -> None:
        catalog = subset.catalog
        self.subset, self.catalog = subset, catalog
        self.objects: tuple[RemoteObject, ...] = tuple(
            sorted({remote for each in stored for remote in each.objects}, key=lambda remote: remote.url)
        )
        copies = {each.url: each.source for each in self.objects}
        self.places = {copies[catalog.files[place].path]: place for place in sorted(subset.places)}
        """By the path of each copy, its file's place in the catalog."""
        self.fractions = {each.objects[0].source: each.fraction for each in stored}
        """By path, how much of its object a copy holds."""
        self.files = [_opened(catalog.files[place], path) for path, place in self.places.items()]
        self.attributes: dict[str, tuple[AttributeFile, ...]] = {
            copies[url]: tuple(
                source._replace(file=_opened(source.file, copies[source.file.path]))
                if source.file.path in copies
                else source
                for source in own
            )
            for url, own in catalog.attributes.items()
            if url in copies
        }
        self.weights = self._weights()
        """By path, how many bytes of the domain each byte of a copy stands for."""

    @property
    def is_whole(self) -> bool:
        return len(self.places) == len(self.catalog.files) and all(
            fraction == 1 for fraction in self.fractions.values()
        )

    def scaled(self, files: Iterable[SourceFile], amounts: Iterable[float]) -> int:
        """Estimate the domain's total of something, from the amount of it in each of these copies."""
        return round(
            sum(self.weights[file.path] * amount for file, amount in zip(files, amounts, strict=True))
        )

    def bytes_covered(self, file: SourceFile) -> float:
        """Give the bytes of its object that a local copy holds, or its rows' share of those."""
        size = self.catalog.sizes[self.places[file.path]] * self.fractions[file.path]
        return size * file.rows.share if file.rows else size

    def walk(self) -> Walk:
        return _Copies(self)

    def about_labels(self) -> Caution:
        seen = f"{len(self.places):,} of its {count(len(self.catalog.files), 'file')}"
        message = f"Its labels, and their sizes, are from {seen}: a rare one may be missing."
        return Caution("labels-sampled", message, "An arm that names a label looks further for it.")

    def about_shards(self) -> Iterator[Caution]:
        """Name the shards that are missing, and those that may be there twice."""
        folders: Mapping[str, list[str]] = self.catalog.walk.folders
        listed = [file for file in self.catalog.walk.files if file.path.rpartition("/")[0] in folders]
        yield from about_shards(listed, folders.__getitem__)
        firsts: dict[str, SourceFile] = {}
        for file in () if self.is_whole else self.catalog.files:
            first = firsts.setdefault(file.name.removesuffix(file.own_extension), file)
            if first is not file and not (first.format.is_plain and file.format.is_plain):
                message = (
                    f"{first.name} and {file.name} may hold the same text, which its size would count twice."
                )
                yield Caution("two-formats", message, "If they do, include one format.")
                return

    def _weights(self) -> dict[str, float]:
        """Scale each format by itself. The few bytes in formats of which nothing was fetched go with all."""
        catalog, fetched = self.catalog, Counter[str]()
        for place in self.places.values():
            fetched[kind_of(catalog.files[place])] += catalog.sizes[place]
        rest = catalog.disk_bytes / max(sum(catalog.format_bytes[kind] for kind in fetched), 1)
        return {
            path: rest * catalog.format_bytes[kind] / fetched[kind] / self.fractions[path]
            for path, place in self.places.items()
            for kind in [kind_of(catalog.files[place])]
        }


class _Copies(Walk):
    """Stands in for the walk of a folder, for the rules that look into files."""

    def __init__(self, fetched: FetchedSubset) -> None:
        listed, self._names = fetched.catalog.walk, {file.path: file.name for file in fetched.files}
        self.files, self.left_out, self.problems = list(fetched.files), list(listed.left_out), []
        self.named = {each.source for each in fetched.objects if each.url in listed.named}
        self._includes, self._reached = (), []

    def _leave(self, path: str, reason: str) -> None:
        self.left_out.append(LeftOut(self._names[path], reason))


def _opened(listed: SourceFile, copy: str) -> SourceFile:
    if isinstance(file := source_file(copy, listed.reading, listed.name), Problem):
        raise Unreadable(file)
    return file
