"""Read a stream as its trainer does: which files it trains on, in which order, and each document's domain."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mixkit import corpus
from mixkit.arms import Manifest
from mixkit.arms.layouts import DOMAIN_FIELD, Layout
from mixkit.corpus import ReadOptions, SourceFile
from mixkit.corpus.duplicates.hashes import HASHED
from mixkit.corpus.tokenizer import Tokenizer, load_tokenizer
from mixkit.gate.content import Content
from mixkit.gate.row_index import Numbers, RowIndex, load_row_index
from mixkit.gate.tree import Tree
from mixkit.runtime import Memo, Runtime
from mixkit.seeds import file_digest


class Rows(NamedTuple):
    """The documents of one file. `domains` has each one's index in `names`, and `tokens` may be empty."""

    names: Sequence[str]
    domains: Numbers
    text_bytes: Numbers
    tokens: Numbers
    groups: Sequence[int] = ()
    """The number of rows in each row group, where the format has those."""
    whole: NDArray[np.bool_] | None = None
    """Whether each is an uncut document of its source, where the row index is this file's."""


@dataclass(frozen=True)
class Stream:
    """What the files of a stream hold."""

    layout: Layout
    in_tokens: bool
    training: list[str]
    """The files that the trainer trains on, in its order."""
    validation: list[str]
    checksums: dict[str, str]
    rows: dict[str, Rows]
    """For each file in which the domain of every document is known."""
    unlike_index: list[str]
    """The files whose documents are not those that the row index lists."""
    index: RowIndex

    @property
    def labelled(self) -> bool:
        return bool(self.training) and all(name in self.rows for name in self.training)

    @cached_property
    def names(self) -> list[str]:
        """The domains that the training files hold."""
        return sorted(
            {domain for name in self.training if name in self.rows for domain in self.rows[name].names}
        )

    def labels(self, file: str) -> tuple[Numbers, Numbers]:
        """Give each document's domain, as an index in `names`, and its amount."""
        rows, numbers = self.rows[file], {name: number for number, name in enumerate(self.names)}
        domains = np.array([numbers[name] for name in rows.names], np.int32)[rows.domains]
        return domains, rows.tokens if self.in_tokens else rows.text_bytes

    def totals(self, in_tokens: bool) -> dict[str, int]:
        """Add up each domain's tokens or text bytes in the training files."""
        totals = dict.fromkeys(self.names, 0)
        for rows in filter(None, map(self.rows.get, self.training)):
            sums = np.bincount(rows.domains, rows.tokens if in_tokens else rows.text_bytes, len(rows.names))
            for name, amount in zip(rows.names, sums, strict=True):
                totals[name] += int(amount)
        return totals


@dataclass(frozen=True)
class _Measured:
    """What one file's own bytes say of its documents. The arrays are stored as bytes, for the cache."""

    names: tuple[str, ...] = ()
    domains: bytes = b""
    tokens: bytes = b""
    groups: tuple[int, ...] = ()
    readable: bool = True


def read_stream(
    tree: Tree, content: Content, layout: Layout, manifest: Manifest | None, runtime: Runtime
) -> Stream:
    """Label the documents of each file that could be read.

    Files of text name each document's domain themselves. Other files take it from the row index, which counts
    only where their bytes, and their documents' lengths, are those that it was made for.
    """
    stamps = {name: stamp for stamps in tree.files.values() for name, stamp in stamps.items()}
    hashed = [(tree.path(name), stamp.key) for name, stamp in stamps.items() if manifest and stamp.size]
    memo = Memo("checksum", str, bool)
    found = runtime.map(_checksum, hashed, label="Hashing shards", memo=memo, key=lambda file: file[1])
    skip = len(tree.path(""))
    checksums = {path[skip:]: checksum for (path, _), checksum in zip(hashed, found, strict=True)}
    files = {
        file.path[skip:]: file
        for group in content.files.values()
        for file in group
        if file.path[skip:] in content.scans
    }
    in_tokens = bool(manifest and manifest.settings.tokens)
    name = manifest.trainer.tokenizer if manifest and in_tokens and not layout.token_format else None
    counter = load_tokenizer(name) if name else None
    measured = runtime.map(
        _measure,
        [(file, content.scans[name].documents, content.scans[name].empty) for name, file in files.items()],
        counter,
        label="Checking the order",
        memo=Memo(f"documents {counter and counter.digest}", _Measured, lambda found: found.readable),
        key=lambda job: job[0].key,
    )
    index, names = load_row_index(tree.root, manifest), list(manifest.domains) if manifest else []
    recorded = {shard.checksum: shard.path for shard in manifest.shards} if manifest else {}
    rows, unlike = {}, []
    for name, each in zip(files, measured, strict=True):
        domains, tokens = (np.frombuffer(array, np.int32) for array in (each.domains, each.tokens))
        has_sizes = not (files[name].plain or files[name].reading.tokenizer)
        sizes = np.frombuffer(content.scans[name].hashes if has_sizes else b"", HASHED)["size"]
        own = Rows(each.names, domains, sizes.astype(np.int32), tokens, each.groups)
        it = index.files.get(recorded.get(checksums.get(name, ""), "")) if each.readable else None
        listed = it and Rows(names, it.domains, it.text_bytes, it.tokens, whole=it.whole)
        if listed and not _agree(own, listed):
            unlike.append(name)
        elif listed:
            own = own._replace(whole=listed.whole) if own.names else listed
        if own.names:
            rows[name] = own
    return Stream(layout, in_tokens, *layout.split(stamps), checksums, rows, unlike, index)


def _agree(own: Rows, listed: Rows) -> bool:
    """Whether all that a file itself shows of its documents is as the row index lists it."""
    shown = [(mine, theirs) for mine, theirs in zip(own[2:4], listed[2:4], strict=True) if len(mine)]
    if own.names:
        numbers = np.array([listed.names.index(name) if name in listed.names else -1 for name in own.names])
        shown.append((numbers[own.domains], listed.domains))
    return all(np.array_equal(mine, theirs) for mine, theirs in shown)


def _checksum(file: tuple[str, str | None]) -> str:
    try:
        return file_digest(Path(file[0]))
    except OSError:  # `unreadable-file` or `changed-text` reports it
        return ""


def _measure(job: tuple[SourceFile, int, int], counter: Tokenizer | None) -> _Measured:
    """Read what the scan, which found so many documents and empty rows, does not show."""
    file, documents, empty = job
    try:
        if file.reading.tokenizer:
            return _Measured(tokens=corpus.token_counts(file).astype(np.int32).tobytes())
        if file.plain:
            return _Measured()
        labels, tokens = bytearray(b"" if counter or empty else _domain_column(file)), bytearray()
        if labels.count(b"\n") != documents:
            labels.clear()
            for batch in corpus.read(file, [DOMAIN_FIELD]):
                assert batch.ids
                labels += batch.ids.data.data
                if counter:
                    texts = [
                        str(batch.data.data[start : stop - 1], "utf-8", "replace")
                        for start, stop in pairwise(batch.offsets.tolist())
                    ]
                    tokens += np.diff(counter.encode(texts)[1]).astype(np.int32).data
        lines = bytes(labels).split(b"\n")[:-1]
        numbers = {label: number for number, label in enumerate(dict.fromkeys(lines))}
        domains = np.fromiter(map(numbers.__getitem__, lines), np.int32, len(lines))
        names = () if b"" in numbers else tuple(label.decode(errors="replace") for label in numbers)
        groups = tuple(group.rows for group in file.handler.row_groups(file))
        return _Measured(names, domains.tobytes(), bytes(tokens), groups)
    except corpus.Unreadable:  # the scan reports it
        return _Measured(readable=False)


def _domain_column(file: SourceFile) -> bytes:
    """Read a line with each row's domain, without decoding the text. Empty unless each row has one line."""
    labels = bytearray()
    try:
        for batch in corpus.read(replace(file, reading=ReadOptions((DOMAIN_FIELD,)))):
            if np.count_nonzero(batch.data == ord("\n")) != len(batch.rows):
                return b""
            labels += batch.data.data
    except corpus.Unreadable:  # it has no such column
        return b""
    return bytes(labels)
