"""Find the text of a domain that must be left out because of the eval sets."""

import bisect
from collections.abc import Iterator, Sequence

from mixkit.arms.manifest import Dropped, DroppedDocument
from mixkit.arms.names import file_extension, file_stem
from mixkit.arms.select.slices import FileSlice, total
from mixkit.config import Project
from mixkit.corpus import Span
from mixkit.leaks import CommonText, EvalIndex, Leak, spans_to_drop, waives
from mixkit.runtime import Runtime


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
    leaking: list[tuple[FileSlice, list[Leak]]] = []
    for each in files:
        file = each.file
        if file.stamp[:2] in region:
            dropped.append(Dropped(file.path, each.scan.digest, each.spans, ()))
        elif each.scan.matches:
            in_arm = f"{folder}/{file_stem(file)}{file_extension(file, project.trainer)}"
            names = (in_arm, f"{domain}/{file.name}")
            if leaks := [
                leak
                for leak in index.leaks(each.scan.matches, common)
                if not any(waives(waiver, leak.item, leak.own_id, *names) for waiver in project.waivers)
            ]:
                leaking.append((each, leaks))
    found = runtime.map(
        _dropped, leaking, total(files), label="Taking leaks out", cost=lambda job: job[0].file.stamp.size
    )
    return dropped + found


def _dropped(leaking: tuple[FileSlice, list[Leak]], domain_bytes: int) -> Dropped:
    (file, found, _, _), leaks = leaking
    items = tuple(dict.fromkeys(leak.item for leak in leaks))
    spans = tuple(spans_to_drop(file, found, leaks, domain_bytes))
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
