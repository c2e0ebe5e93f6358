"""Count what the earlier stages of a run have used, so that a later stage takes unused text first."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle

import numpy as np

from mixkit.arms.manifest import ArmDomain, Manifest, UsedText, load_manifest
from mixkit.arms.paths import PathLike, tree_of
from mixkit.arms.select.pool import DomainPool
from mixkit.arms.select.slices import FileSlice, total
from mixkit.corpus import Span
from mixkit.errors import MixkitError


@dataclass(frozen=True)
class Usage:
    """A domain's text, by how often the earlier stages hold it."""

    least_used_first: list[list[FileSlice]]
    earlier_bytes: int

    def passes_before(self, size: float) -> tuple[list[list[FileSlice]], list[FileSlice]]:
        """Divide `size` bytes into the groups that are taken whole, and the one that gives the rest."""
        whole: list[list[FileSlice]] = []
        for group in cycle(self.least_used_first):
            if (size := size - total(group)) <= 0:
                return whole, group
            whole.append(group)
        raise AssertionError("a pool is never empty")


def earlier_stages(after: PathLike | None) -> dict[str, Manifest]:
    """Load the arm `after` and the stages before it, by their real paths, the first stage first."""
    stages: dict[str, Manifest] = {}
    while after:
        if (tree := os.path.realpath(tree_of(after))) in stages:
            raise MixkitError(
                "is one of its own earlier stages.", "Build the stages again, in order.", path=tree
            )
        try:
            stages[tree] = load_manifest(tree)
        except MixkitError as error:
            remedy = "The stages are counted from their manifests. Build that stage first, or restore it."
            raise MixkitError(
                f"an earlier stage has {error.cause.removeprefix('not a ')}", remedy, path=error.path
            ) from error
        after = stages[tree].settings.after
    return dict(reversed(stages.items()))


def used_text(domain: ArmDomain) -> list[UsedText]:
    """List the text of its sources that an arm of any layout holds of one domain."""
    return [
        *domain.used,
        *(
            UsedText(
                file.source, file.source_digest or file.digest, file.spans or (Span(0, file.text_bytes),)
            )
            for file in domain.files
        ),
    ]


def by_digest(texts: Iterable[UsedText]) -> dict[str, list[UsedText]]:
    groups: dict[str, list[UsedText]] = {}
    for text in texts:
        groups.setdefault(text.digest, []).append(text)
    return groups


def count_uses(within: Sequence[Span], texts: Sequence[UsedText]) -> list[tuple[Span, int]]:
    """Divide some spans of one source where the number of times that `texts` hold them changes."""
    counted = [(span, text.times) for text in texts for span in text.spans]
    edges = np.unique([*(span for span, _ in counted), *within])

    def cover(spans: Iterable[tuple[Span, int]]) -> list[int]:
        changes = np.zeros(len(edges), np.int64)
        for span, times in spans:
            changes[edges.searchsorted(span)] += (times, -times)
        counts: list[int] = changes.cumsum().tolist()
        return counts

    columns = zip(
        edges.tolist(), edges[1:].tolist(), cover(counted), cover((span, 1) for span in within), strict=False
    )
    return [(Span(start, stop), times) for start, stop, times, inside in columns if inside]


def usage(pools: Mapping[str, DomainPool], stages: Iterable[Manifest]) -> dict[str, Usage]:
    """Sort each pool's text by how often the stages hold it. A source is known by its text, not its path."""
    texts = [text for stage in stages for domain in stage.domains.values() for text in used_text(domain)]
    used, digests = by_digest(texts), {text.source: text.digest for text in texts}
    found = {}
    for name, pool in pools.items():
        groups: dict[int, list[FileSlice]] = {}
        for each in pool.slices:
            if digests.get(each.file.path, each.scan.digest) != each.scan.digest:
                raise MixkitError(
                    "it has changed since an earlier stage, so what that stage used is not known.",
                    "Restore the file and the settings that it was read with, or exclude it.",
                    path=each.file.path,
                )
            if each.scan.digest not in used:
                groups.setdefault(0, []).append(each)
                continue
            counted = count_uses(each.spans, used[each.scan.digest])
            for uses in {times for _, times in counted}:
                groups.setdefault(uses, []).append(
                    each.only(span for span, times in counted if times == uses)
                )
        earlier = sum(uses * total(group) for uses, group in groups.items())
        found[name] = Usage([groups[uses] for uses in sorted(groups)], earlier)
    return found
