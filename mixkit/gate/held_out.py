"""Search an arm's files for its held-out text, by content.

Until that text is handed out to be scored, the corpus may repeat it, and so may an arm: repeats are then left
out of the scores. So a copy counts unless the sources, as they were built from, hold it in another place too.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from mixkit import corpus
from mixkit.arms import ArmFile, HeldOut, Manifest, Shard, converts
from mixkit.arms.held_out.copies import HeldOutCopy, is_scored, scan_for_copies
from mixkit.arms.held_out.earlier_draws import recorded_set
from mixkit.arms.held_out.sets import HeldOutSet, id_in, load_sets, read_sets
from mixkit.arms.manifest import UsedText
from mixkit.arms.remote_sources import as_fetched
from mixkit.arms.select.slices import FileSlice
from mixkit.arms.stream.clean_rows import load_clean_rows
from mixkit.config import Project, Trainer
from mixkit.corpus import FileScan, ReadOptions, SourceFile, Span
from mixkit.errors import MixkitError
from mixkit.gate.content import Content
from mixkit.gate.pieces import true_pieces
from mixkit.gate.row_index import RowMask
from mixkit.gate.shard_scans import ShardMatcher
from mixkit.gate.stream import Stream
from mixkit.gate.traced_rows import scan_rows
from mixkit.gate.tree import Tree
from mixkit.leaks import EvalIndex
from mixkit.leaks.held_out import HeldOutMatcher
from mixkit.leaks.held_out_overlap import find_overlap, mask_of
from mixkit.runtime import Runtime

_LEAST_BYTES = 50  # in one file: a cut can make a short row of a common line


@dataclass(frozen=True)
class HeldOutSearch:
    """What the search of an arm gave."""

    copies: dict[str, list[tuple[str, HeldOutCopy]]] = field(default_factory=dict)
    """By file, each with the domain that holds that text out."""
    changed: dict[str, str] = field(default_factory=dict)
    """The pieces whose source has changed, each with that source, where the build did not watch for that."""
    unknown: tuple[str, ...] = ()
    """The domains whose held-out text is neither in the state folder nor in the sources any more."""


def kept_sets(manifest: Manifest, state: Path) -> dict[str, HeldOutSet]:
    """Load the held-out text of each domain for which the state folder has it."""
    wanted = {name: id_in(domain) for name, domain in manifest.domains.items() if id_in(domain)}
    records = sorted(load_sets(state, wanted.values()), key=lambda each: each.overlap is not None)
    return {name: each for each in records for name in wanted if each.id == wanted[name]}


def shard_matcher(
    manifest: Manifest, kept: Mapping[str, HeldOutSet], index: EvalIndex | None, runtime: Runtime
) -> ShardMatcher | None:
    """Make the matcher that passes over a stream's clean rows, if the cache has any.

    The rules are those for links and pieces. Text that is final must be sought in its own sources, and in any
    that its repeats were not sought in. Other text must be sought only in rows from its own place.
    """
    domains, held = manifest.domains.values(), dict[str, list[Span]]()
    if any(id_in(domain) and name not in kept for name, domain in manifest.domains.items()):
        return None
    if any(corpus.format_of(shard.path).is_plain for shard in manifest.shards if shard.role != "index"):
        return None
    for each in (each for domain in domains for each in domain.held_out):
        held.setdefault(each.digest, []).extend(each.spans)
    final = [set(each.known) for each in kept.values() if each.overlap is not None]

    def is_apart(text: UsedText) -> bool:
        if final:
            return text.digest not in held and all(text.digest in known for known in final)
        own = corpus.merged(held.get(text.digest, ()))
        return not own or _size(corpus.merged([*own, *text.spans])) == _size([*own, *text.spans])

    used = [text for domain in domains for text in domain.used]
    if not len(clean := load_clean_rows(runtime.cache, index, used)):
        return None
    chosen, texts = list(filter(is_apart, used)), [text for each in kept.values() for text in each.texts]
    apart = clean if chosen == used else load_clean_rows(runtime.cache, index, chosen)
    in_corpus = np.concatenate([np.zeros(0, np.bool_), *(each.in_corpus for each in kept.values())])
    return ShardMatcher(index, HeldOutMatcher(texts) if texts else None, clean, apart, in_corpus, bool(final))


def _size(spans: Iterable[Span]) -> int:
    return sum(span.size for span in spans)


def search_held_out(
    tree: Tree,
    content: Content,
    manifest: Manifest,
    stored: Mapping[str, HeldOutSet],
    listed: Mapping[str, ArmFile | Shard],
    stream: Stream | None,
    index: EvalIndex | None,
    runtime: Runtime,
) -> HeldOutSearch:
    """Search each file that could hold such text, except a stream's validation files, which are meant to."""
    validation = stream.validation if stream else ()
    wanted, kept = [name for name, domain in manifest.domains.items() if id_in(domain)], dict(stored)
    held = {each.digest for domain in manifest.domains.values() for each in domain.held_out}
    final = [set(each.known) for each in kept.values() if each.overlap is not None]

    def is_suspect(name: str) -> bool:
        """A link to an unchanged source can only repeat what the corpus repeats."""
        file, digest = listed.get(name), content.scans[name].digest
        if not isinstance(file, ArmFile) or digest != file.digest:
            return True
        source = file.source_digest or digest
        return source in held or bool(final and file.spans) or any(source not in known for known in final)

    skip = len(tree.path(""))
    files = {file.path[skip:]: file for group in content.files.values() for file in group}
    suspects = {
        name: file
        for name, file in files.items()
        if wanted and name in content.scans and name not in validation and is_suspect(name)
    }
    sources = _HeldOutSources(manifest, runtime)
    pieces = {
        name: (record, file, content.scans[name])
        for name, file in suspects.items()
        if isinstance(record := listed.get(name), ArmFile) and record.spans and not final
    }
    for name in (
        true_pieces(
            pieces, {(held.file.path, held.scan.digest): held.file for held in sources.cut}, index, runtime
        )
        if pieces
        else ()
    ):
        del suspects[name]  # its places are then all that needs checking
    if not suspects:
        return HeldOutSearch()
    kept |= sources.read_sets([name for name in wanted if name not in kept])
    names, sets = list(kept), list(kept.values())
    scanned = content.held_out
    if scanned and not any(scanned[file.path].matches for file in suspects.values()):
        return HeldOutSearch()
    others = stream.index.from_other_sources(manifest) if stream else {}
    found = _scored_copies(suspects, sets, others, scanned, runtime)
    if any(sets[copy.set_index].overlap is None for own in found.values() for copy in own):
        found = _without_overlap(found, sets, sources)
        # A piece that is as it was built may repeat what only its source, now gone or changed, could show.
        for name, own in found.items() if sources.is_incomplete else ():
            if name in listed and content.scans[name].text_bytes == listed[name].text_bytes:
                sources.unconfirmed.update(
                    names[copy.set_index] for copy in own if sets[copy.set_index].overlap is None
                )
                own[:] = [copy for copy in own if sets[copy.set_index].overlap is not None]
    return HeldOutSearch(
        {
            name: [(names[copy.set_index], copy) for copy in own]
            for name, own in found.items()
            if sum(copy.span.size for copy in own) >= _LEAST_BYTES
        },
        {
            name: file.source
            for name in suspects
            if isinstance(file := listed.get(name), ArmFile)
            and file.spans
            and file.source in sources.changed
            and not manifest.held_out
        },
        tuple(name for name in wanted if name not in kept or name in sources.unconfirmed),
    )


class _HeldOutSources:
    """The files that an arm's held-out text was drawn from, where they still have the recorded text."""

    def __init__(self, manifest: Manifest, runtime: Runtime) -> None:
        self.manifest, self.runtime = manifest, runtime
        self.changed: set[str] = set()
        self.is_incomplete = False
        self.unconfirmed: set[str] = set()
        """The domains with a source that is gone, whose copies cannot be told from repeats."""

    @cached_property
    def cut(self) -> list[FileSlice]:
        """The held-out slices of the sources that gave up only a part of their text."""
        return [each for name in self.manifest.domains for each in self.held_out(name, whole=False)]

    def held_out(self, domain: str, whole: bool = True) -> list[FileSlice]:
        """Give the held-out slices of the sources that can be opened. Their scans are only as recorded."""
        built = self.manifest.domains[domain]
        records = [each for each in built.held_out if whole or _is_part(each)]
        files = self._open(domain, records)
        return [
            FileSlice.whole(files[each.source], FileScan(each.text_bytes, digest=each.digest)).only(
                each.spans
            )
            for each in records
            if each.source in files
        ]

    def _open(self, domain: str, records: Sequence[HeldOut]) -> dict[str, SourceFile]:
        """Open the sources as the build read them, by path."""
        built, is_converted = (
            self.manifest.domains[domain],
            converts(self.manifest.trainer, self.manifest.settings),
        )
        trainer = (
            Trainer(tokenizer=self.manifest.trainer.tokenizer) if is_converted else self.manifest.trainer
        )
        if built.settings.chooses_rows:
            return self._chosen_rows.get(domain, {}) if records else {}
        readings = {} if is_converted else {file.source: file.reading for file in built.files}
        plain = ReadOptions(fasta_headers=built.settings.fasta_headers)
        opened = (corpus.source_file(each.source, readings.get(each.source, plain)) for each in records)
        files = {file.path: file for file in opened if isinstance(file, SourceFile)}
        unread = [file for path, file in files.items() if path not in readings]
        detected, _ = corpus.detect_read_options(unread, trainer, self.runtime, built.settings.field)
        return files | {file.path: file for file in detected if isinstance(file, SourceFile)}

    @cached_property
    def _chosen_rows(self) -> dict[str, dict[str, SourceFile]]:
        """The sources of the domains that have only some rows of them."""
        domains = {
            name: domain for name, domain in self.manifest.domains.items() if domain.settings.chooses_rows
        }
        paths = {name: [each.source for each in domain.held_out] for name, domain in domains.items()}
        view, readable = as_fetched(self.manifest, self.runtime)
        settings = {name: readable[name] for name in domains if name in readable}
        return corpus.reopen(settings, paths, self.manifest.trainer.tokenizer, view)

    def read_sets(self, domains: Sequence[str]) -> dict[str, HeldOutSet]:
        """Read the held-out text of those domains whose sources are all there, and unchanged."""
        blanks = {name: recorded_set(self.manifest, name, Project()) for name in domains}
        slices = {
            name: [each for each in self.held_out(name) if (each.file.path, each.spans) in drawn]
            for name, blank in blanks.items()
            for drawn in [{(held.source, held.spans) for held in blank.sources}]
        }
        every = [each for own in slices.values() for each in own]
        scans = corpus.scan([each.file for each in every], self.runtime)
        self.changed = {
            each.file.path for each, now in zip(every, scans, strict=True) if now.digest != each.scan.digest
        }
        whole = [
            (blanks[name], list({each.scan.digest: each for each in own}.values()))
            for name, own in slices.items()
            if own and len(own) == len(blanks[name].sources) and not self.changed & {e.file.path for e in own}
        ]
        with suppress(MixkitError):  # one has changed just now
            return {each.domain: each for each in read_sets(whole, self.runtime)}
        return {}


def _is_part(held: HeldOut) -> bool:
    return _size(held.spans) < held.text_bytes


def _scored_copies(
    files: Mapping[str, SourceFile],
    sets: Sequence[HeldOutSet],
    others: Mapping[str, RowMask],
    scanned: Mapping[str, FileScan],
    runtime: Runtime,
) -> dict[str, list[HeldOutCopy]]:
    """Search the files, unless they are `scanned` already.

    A stream's rows from `others` sources count only for final sets, as links do.
    """
    skipped = [others.get(name, np.zeros(0, np.bool_)) for name in files]
    can_skip = others and not any(file.plain for file in files.values())
    some_rows = can_skip and all(each.overlap is None for each in sets)

    def scan(files: Sequence[SourceFile], runtime: Runtime, matcher: HeldOutMatcher) -> list[FileScan]:
        if scanned:
            return [scanned[file.path] for file in files]
        return (
            scan_rows(skipped, files, runtime, matcher) if some_rows else corpus.scan(files, runtime, matcher)
        )

    results = scan_for_copies(sets, list(files.values()), runtime, scan) if sets else []
    return {
        name: [
            copy
            for copy in own
            if copy.scored
            and (sets[copy.set_index].overlap is not None or not rows[copy.row - 1 : copy.row].any())
        ]
        for name, rows, (_, own) in zip(files, skipped, results, strict=False)
    }


def _without_overlap(
    found: Mapping[str, list[HeldOutCopy]], sets: Sequence[HeldOutSet], sources: _HeldOutSources
) -> dict[str, list[HeldOutCopy]]:
    """Drop the copies of text that the sources of the held-out text also hold outside it."""
    runtime, domains = sources.runtime, sources.manifest.domains
    slices = sources.cut
    results = scan_for_copies(sets, [each.file for each in slices], runtime)
    own: dict[str, tuple[Span, ...]] = {}
    unchanged = []
    for each, (now, copies) in zip(slices, results, strict=True):
        if now.digest == each.scan.digest:
            own[each.file.id] = own.get(each.file.id, ()) + each.spans
            unchanged.append((each.file, copies))

    sources.is_incomplete = len(unchanged) < sum(
        _is_part(each) for domain in domains.values() for each in domain.held_out
    )

    def overlap(number: int) -> Iterator[Span]:
        for file, copies in unchanged:
            for copy in copies:
                if copy.set_index == number and not any(map(copy.span.overlaps, own[file.id])):
                    yield copy.original

    def scored(found: Mapping[str, list[HeldOutCopy]]) -> dict[str, list[HeldOutCopy]]:
        return {
            name: [
                copy
                for copy in copies
                if sets[copy.set_index].overlap is not None or is_scored(masks[copy.set_index], copy.original)
            ]
            for name, copies in found.items()
        }

    masks = [mask_of(overlap(number), len(each.text)) for number, each in enumerate(sets)]
    found = scored(found)
    # The scan names one of the places at which held-out text repeats itself, so the rest need a closer look.
    places = sorted({(copy.set_index, copy.original) for copies in found.values() for copy in copies})
    texts = {(k, span): sets[k].text[span.start : span.stop] for k, span in places if sets[k].overlap is None}
    closer = (
        find_overlap(texts, list({file.id: file for file, _ in unchanged}.values()), own, runtime)
        if texts
        else {}
    )
    for (number, span), mask in closer.items():
        masks[number][span.start : span.stop] |= mask
    return scored(found)
