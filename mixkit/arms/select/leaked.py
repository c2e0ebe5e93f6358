"""Find the text of a domain that must be left out because of the eval sets."""

import bisect
from collections.abc import Iterator, Sequence

from mixkit.arms.manifest import Dropped, DroppedDocument
from mixkit.arms.names import file_extension, file_stem
from mixkit.arms.select.slices import FileSlice, total
from mixkit.config import Project, Waiver
from mixkit.corpus import Span
from mixkit.leaks import CommonText, EvalIndex, Leak, spans_to_drop, waives
from mixkit.leaks.reworded.across_gaps import matches_across
from mixkit.runtime import Runtime

_Leaking = tuple[FileSlice, Sequence[str], list[Leak]]
"""A file, the names by which a waiver knows it, and its leaks."""


def drop_leaks(
    project: Project,
    domain: str,
    folder: str,
    files: Sequence[FileSlice],
    index: EvalIndex,
    common: Sequence[CommonText],
    runtime: Runtime,
) -> list[Dropped]:
    """Find the eval files among `files`, and the spans that hold leaks which are not waived."""
    dropped, region = [], index.region()
    leaking: list[_Leaking] = []
    for each in files:
        file = each.file
        if file.stamp[:2] in region:
            dropped.append(Dropped(file.path, each.scan.digest, each.spans, ()))
        elif each.scan.matches:
            in_arm = f"{folder}/{file_stem(file)}{file_extension(file, project.trainer)}"
            names = (in_arm, f"{domain}/{file.name}")
            if leaks := _not_waived(index.leaks(each.scan.matches, common), project.waivers, names):
                leaking.append((each, names, leaks))
    shared = total(files), index, project.waivers
    found = runtime.map(
        _dropped, leaking, shared, label="Dropping leaked documents", cost=lambda job: job[0].file.stamp.size
    )
    return dropped + found


def _not_waived(leaks: Sequence[Leak], waivers: Sequence[Waiver], names: Sequence[str]) -> list[Leak]:
    return [
        leak for leak in leaks if not any(waives(each, leak.item, leak.own_id, *names) for each in waivers)
    ]


def _dropped(leaking: _Leaking, shared: tuple[int, EvalIndex, Sequence[Waiver]]) -> Dropped:
    """Find what to drop of one file. The lines around a gap may together reword an item, and then go too."""
    ((file, found, *_), names, leaks), (domain_bytes, index, waivers) = leaking, shared
    spans = tuple(spans_to_drop(file, found, leaks, domain_bytes))
    while file.plain and index.reworded:
        joined = index.leaks(matches_across(file, found, spans, index.reworded))
        if not (joined := _not_waived(joined, waivers, names)):
            break
        leaks = leaks + joined
        spans = tuple(spans_to_drop(file, found, leaks, domain_bytes))
    items = tuple(dict.fromkeys(leak.item for leak in leaks))
    return Dropped(file.path, found.digest, spans, items, tuple(_documents(leaks, spans)))


def _documents(leaks: Sequence[Leak], spans: Sequence[Span]) -> Iterator[DroppedDocument]:
    """List what was found in each dropped document. Items that share a passage share an entry."""
    excerpts = {match.detail: match.excerpt for leak in leaks for match in leak.matches if match.excerpt}
    found: dict[tuple[Span, int, str, str], dict[str, None]] = {}
    seen = set()
    for leak in leaks:
        for match in leak.matches:
            place = bisect.bisect_right(spans, match.span.start, key=lambda span: span.start) - 1
            document = match.document if match.row else spans[place]
            if (document, leak.item) not in seen:
                seen.add((document, leak.item))
                excerpt = leak.own_id if leak.kind == "id" else excerpts.get(match.detail, "")
                found.setdefault((document, match.row, str(match.detail[1]), excerpt), {})[leak.item] = None
    for (document, row, kind, excerpt), items in sorted(found.items()):
        yield DroppedDocument(row, document.start, document.size, kind, excerpt, tuple(items))
