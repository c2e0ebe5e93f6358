"""List all the files of a domain at a URL, by the rules for a folder, without reading any."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import xxhash

from mixkit.config import Domain
from mixkit.corpus.discovery.identical_files import LEAST_BYTES
from mixkit.corpus.discovery.non_data import ATTRIBUTE_FILE, BESIDE_TOKENS, NOT_TEXT, not_data
from mixkit.corpus.discovery.walking import LeftOut, Walk
from mixkit.corpus.files import Problem, SourceFile, refuse
from mixkit.corpus.formats.registry import format_of
from mixkit.corpus.formats.token_layouts import index_paths
from mixkit.corpus.labels.attributes import AttributeFile, match_attributes
from mixkit.corpus.remote.order import spread_order
from mixkit.remote import RemoteObject
from mixkit.remote.patterns import Lister, fixed_part, reached
from mixkit.runtime import Stamp
from mixkit.urls import is_url

_LARGE_FORMAT = 0.02
_HASH = re.compile(r'"?(?!0{32})[0-9a-f]{32}(-\d+)?"?|sha256:(?!0{32})[0-9a-f]{64}')


class RemoteWalk(Walk):
    """Finds a domain's objects. The `path` of each file is its URL, and so cannot be opened."""

    def __init__(self, domain: Domain, lister: Lister) -> None:
        self.lister, self.objects = lister, dict[str, RemoteObject]()
        self.folders: dict[str, list[str]] = {}
        """The names in each folder that was listed."""
        super().__init__(domain)

    def _roots(self, paths: Sequence[str]) -> tuple[list[str], str]:
        self._found = {url: reached(url, self._listed) for url in paths}
        tops = (
            url if [each.url for each in found] == [url] else fixed_part(url).rstrip("/") + "/"
            for url, found in self._found.items()
        )
        shared = os.path.commonprefix(list(tops))  # noqa: RUF071
        return list(paths), shared[: shared.rfind("/") + 1]

    def _listed(self, url: str) -> Sequence[RemoteObject]:
        found = self.lister(url)
        self.objects.update((each.url, each) for each in found)
        for each in found:
            if each.url != url:
                folder, _, name = each.url.rpartition("/")
                self.folders.setdefault(folder, []).append(name)
        return found

    def _follow(self, path: str) -> None:
        if not self._found[path]:
            self.problems.append(Problem(path, "access", "it matches nothing.", "Check the URL."))
        top, wanted = len(fixed_part(path).rstrip("/")), dict[str, bool]()
        for each in self._found[path]:
            url = each.url
            if url == path:
                self.named.add(url)
            for folder in (url[:end] for end in range(top + 1, len(url)) if url[end] == "/"):
                if folder not in wanted:
                    wanted[folder] = self._wanted(folder, True)
                if not wanted[folder]:
                    break
            else:
                if url == path or self._wanted(url, False):
                    stamp = Stamp(-1, xxhash.xxh3_64_intdigest(url.encode()), each.size, 0, 0, False)
                    self.files.append(
                        SourceFile(url, url[len(self.base) :], format_of(url), stamp, self._reading)
                    )

    def _exists(self, path: str) -> bool:
        return path in self.objects


class Catalog:
    """A domain's objects, and what must be fetched with each."""

    def __init__(self, domain: Domain, lister: Lister) -> None:
        self.walk = walk = RemoteWalk(domain, lister)
        beside = [
            RemoteWalk(Domain((path,)), lister) if is_url(path) else Walk(Domain((path,)))
            for path in domain.attributes
        ]
        refuse(problem for each in (walk, *beside) for problem in each.problems)
        labels = {file.path for each in beside for file in each.files}
        walk.left_out += [LeftOut(file.name, ATTRIBUTE_FILE) for file in walk.files if file.path in labels]
        walk.files = [file for file in walk.files if file.path not in labels]
        reasons = not_data(walk.files, bool(domain.tokenizer))
        reasons = {
            url: why for url, why in reasons.items() if why not in (NOT_TEXT, BESIDE_TOKENS)
        }  # by content
        walk.leave_out(reasons)
        walk.named |= reasons.keys()
        copies = _copies(walk)
        walk.left_out += [LeftOut(name, f"the same text as {kept}") for name, kept in copies.items()]
        self.copied = tuple(copies.values())
        """As in `Listing`."""
        self.files, self.lister = [file for file in walk.files if file.name not in copies], lister
        self.objects = walk.objects.copy()
        for each in beside:
            self.objects |= each.objects if isinstance(each, RemoteWalk) else {}
        self.attributes: dict[str, tuple[AttributeFile, ...]] = {}
        if beside:
            self.attributes = match_attributes(domain.attributes, self.files, [each.files for each in beside])
        self.sizes = [file.stamp.size for file in self.files]
        self.disk_bytes = sum(self.sizes)

    def with_indexes(self, place: int) -> tuple[RemoteObject, ...]:
        """Give a file's object, and those that must lie beside a file of tokens."""
        file = self.files[place]
        indexes = index_paths(file.path) if file.format.handler.holds_tokens else []
        if file.path in self.walk.named and not file.path.startswith("http"):
            self.objects |= {
                found.url: found for url in indexes if url not in self.objects for found in self.lister(url)
            }
        return tuple(self.objects[url] for url in (file.path, *indexes) if url in self.objects)

    def order(self, seed: int, purpose: str) -> list[int]:
        return spread_order([file.name for file in self.files], seed, purpose)

    @cached_property
    def format_bytes(self) -> Counter[str]:
        sizes = Counter[str]()
        for file in self.files:
            sizes[kind_of(file)] += file.stamp.size
        return sizes

    @cached_property
    def least(self) -> list[int]:
        """One file of each format that is a fair part of the domain. Fewer could not stand for it."""
        firsts = {kind_of(self.files[place]): place for place in reversed(self.order(0, "sample"))}
        return [
            at for kind, at in firsts.items() if self.format_bytes[kind] >= _LARGE_FORMAT * self.disk_bytes
        ]

    @cached_property
    def fixed_order(self) -> list[int]:
        """The order of samples and of held-out text, which no seed changes."""
        return list(dict.fromkeys([*self.least, *self.order(0, "sample")]))


def _copies(walk: RemoteWalk) -> dict[str, str]:
    """Map each file whose ETag is a hash that another has too, to the name of the one that is kept."""
    kept, copies = dict[tuple[str, int], str](), {}
    for file in sorted(walk.files, key=lambda file: (len(file.name), file.name)):
        etag, size = walk.objects[file.path].etag, file.stamp.size
        is_compared = size >= LEAST_BYTES and _HASH.fullmatch(etag) and not file.path.startswith("http")
        if is_compared and (first := kept.setdefault((etag, size), file.name)) != file.name:
            copies[file.name] = first
    return copies


def kind_of(file: SourceFile) -> str:
    """Name the files that hold about as much text in a byte as this one."""
    return f"{file.format.container} {file.format.compression} {file.format.known}"
