"""Search an arm's files for its held-out text, by content.

Until that text is handed out to be scored, the corpus may hold some of it elsewhere, and so may an arm: that
overlap is then left out of the scores. So a copy counts unless the sources, as they were built from, hold it
in another place too.

These are searched: a stream's shards, each file that differs from the manifest, and each piece of a file that
gave up text, unless reading that file again shows the piece to be exactly its recorded spans. Once the text
has been handed out, so are all pieces and every file that the corpus has gained.

The text comes from the state folder, or else from the sources, whose digests are checked. Where neither has
it, the check is skipped. Reworded held-out text is not looked for.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from mixkit import corpus
from mixkit.arms import ArmFile, Manifest, Shard
from mixkit.arms.held_out.copies import HeldOutCopy, is_scored, scan_for_copies
from mixkit.arms.held_out.sets import HeldOutSet, id_in, load_sets
from mixkit.arms.manifest import UsedText
from mixkit.arms.stream.clean_rows import load_clean_rows
from mixkit.corpus import FileScan, SourceFile, Span
from mixkit.corpus.batch import total_size
from mixkit.gate.content import Content
from mixkit.gate.held_out_sources import HeldOutSources, is_partly_held_out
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
    that its overlap was not sought in. Other text must be sought only in rows from its own place.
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
        return not own or total_size(corpus.merged([*own, *text.spans])) == total_size([*own, *text.spans])

    used = [text for domain in domains for text in domain.used]
    if not len(clean := load_clean_rows(runtime.cache, index, used)):
        return None
    chosen, texts = list(filter(is_apart, used)), [text for each in kept.values() for text in each.texts]
    apart = clean if chosen == used else load_clean_rows(runtime.cache, index, chosen)
    in_corpus = np.concatenate([np.zeros(0, np.bool_), *(each.in_corpus for each in kept.values())])
    return ShardMatcher(index, HeldOutMatcher(texts) if texts else None, clean, apart, in_corpus, bool(final))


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
        """Pass over a link to an unchanged source, which can hold no more than the overlap."""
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
    sources = HeldOutSources(manifest, runtime)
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
    found: Mapping[str, list[HeldOutCopy]], sets: Sequence[HeldOutSet], sources: HeldOutSources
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
        is_partly_held_out(each) for domain in domains.values() for each in domain.held_out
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
