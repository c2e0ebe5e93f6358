"""Count what the earlier stages of a run have used, so that a later stage takes unused text first."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle

import numpy as np

from mixkit.arms.manifest import ArmDomain, Manifest, UsedText, load_manifest
from mixkit.arms.paths import PathLike, arm_path
from mixkit.arms.select.pool import DataPool, DomainPool
from mixkit.arms.select.slices import FileSlice, total
from mixkit.config import Trainer
from mixkit.corpus import Span, Unreadable, list_domains
from mixkit.errors import Message, MixkitError, Setting
from mixkit.remote.store import url_of
from mixkit.runtime import Runtime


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
        if (folder := os.path.realpath(arm_path(after))) in stages:
            raise MixkitError(
                "is one of its own earlier stages.", "Build the stages again, in order.", path=folder
            )
        try:
            stages[folder] = load_manifest(folder)
        except MixkitError as error:
            remedy = "The stages are counted from their manifests. Build that stage first, or restore it."
            cause = f"an earlier stage cannot be counted: {error.cause}"
            raise MixkitError(cause, remedy, path=error.path) from error
        after = stages[folder].settings.after
    return dict(reversed(stages.items()))


def bytes_read(stages: Iterable[Manifest]) -> dict[str, int]:
    """Add up the text that some stages hold of each domain, by its name."""
    read = Counter[str]()
    for stage in stages:
        read.update({name: domain.text_bytes for name, domain in stage.domains.items()})
    return dict(read)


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
    """Group used text by the digest of its source."""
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


def require_same_rows(pool: DataPool, stages: Iterable[Manifest], runtime: Runtime) -> None:
    """Refuse a stage that divides a file's rows otherwise than an earlier one, unless they share no row.

    Its epochs could not be counted, and each stage could train on what the other holds out.
    """
    now, paths = pool.project.domains, {file.path for own in pool.listings.values() for file in own.files}
    trainer = Trainer(tokenizer=pool.project.trainer.tokenizer)
    for stage in stages:
        others = {
            f"{name} of the earlier stage": built.settings
            for name, built in stage.domains.items()
            if any(each.chooses_rows for each in (built.settings, *now.values()))
            and not any(built.settings.is_same_text(each) for each in now.values())
            and any(text.source in paths for text in used_text(built))
        }
        try:
            list_domains(now | others, trainer, runtime) if others else None
        except Unreadable as error:
            if not (shared := [each for each in error.problems if each.kind == "overlap"]):
                raise
            remedy = Message(
                "Give all stages the same domains, as ", Setting("split_by"), " does, with other shares."
            )
            raise MixkitError(shared[0].cause, remedy, path=shared[0].path) from None


def usage(pools: Mapping[str, DomainPool], stages: Iterable[Manifest]) -> dict[str, Usage]:
    """Sort each pool's text by how often the stages hold it. A source is known by its text, not its path."""
    domains = [each for stage in stages for each in stage.domains.items()]
    texts = [text for _, domain in domains for text in used_text(domain)]
    used = by_digest(texts)
    # A domain that chooses rows has a digest of its own for a file.
    digests = {
        (url_of(text.source) or text.source, name if domain.settings.chooses_rows else ""): text.digest
        for name, domain in domains
        for text in used_text(domain)
    }
    found = {}
    for name, pool in pools.items():
        groups: dict[int, list[FileSlice]] = {}
        for each in pool.slices:
            place = url_of(each.file.path) or each.file.path
            if any(
                digests.get((place, domain_name), each.scan.digest) != each.scan.digest
                for domain_name in (name, "")
            ):
                raise MixkitError(
                    "it has changed since an earlier stage, so what that stage used is not known.",
                    "Restore the file and the settings that it was read with, or exclude it.",
                    path=place,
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
