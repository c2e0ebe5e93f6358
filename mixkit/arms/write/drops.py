"""Say what the eval sets took out of an arm's domains: in a few sentences, and in `ARM.drops.jsonl`."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from mixkit import stored
from mixkit.arms.manifest import ArmDomain
from mixkit.arms.paths import DROPS, ArmPaths, PathLike, manifest_path, relative_from
from mixkit.arms.plan import ArmPlan, PlannedDomain
from mixkit.benchmarks.eval_files import items_by_id
from mixkit.units import count, format_size, listed

DROPS_FORMAT, DROPS_VERSION = "mixkit-drops", 1

_LARGEST = 3
_SHOWN_CHARACTERS = 2000


@dataclass(frozen=True)
class DropLine:
    """What is read back of a line of `ARM.drops.jsonl`: the eval item, and what it asks."""

    item: str
    prompt: str | None


def drop_summary(domains: Mapping[str, ArmDomain | PlannedDomain]) -> Iterator[str]:
    """Say how much was dropped, what part of each domain that is, and which items took the most."""
    if dropped := [drop for domain in domains.values() for drop in domain.dropped]:
        sizes = {name: dropped_bytes(each) for name, each in domains.items()}
        items, whole = (
            {item for drop in dropped for item in drop.items},
            sum(not drop.items for drop in dropped),
        )
        causes = [count(n, noun) for n, noun in ((len(items), "leaked eval item"), (whole, "eval file")) if n]
        shares = {name: dropped_share(domains[name]) for name, size in sizes.items() if size}
        largest = sorted(shares, key=lambda name: -shares[name])
        parts = listed([f"{_percent(shares[name])} of {name}" for name in largest])
        yield f"Dropped {format_size(sum(sizes.values()))} for {' and '.join(causes)}: {parts}."
    taken: Counter[str] = Counter()
    for document in (document for drop in dropped for document in drop.documents):
        taken.update(dict.fromkeys(document.items, document.text_bytes))
    if taken:
        items_most = ", ".join(f"{item} ({format_size(size)})" for item, size in taken.most_common(_LARGEST))
        yield f"The largest: {items_most}. The {DROPS} file beside the arm shows each match."
    for name, domain in domains.items():
        if common := max(domain.common_text, key=lambda each: each.documents, default=None):
            excerpt = " ".join(common.excerpt.split())[:60]
            documents = count(common.documents, "document")
            yield f'Kept {documents} of {name} that match only boilerplate: "{excerpt}".'


def write_drops(plan: ArmPlan, paths: ArmPaths) -> dict[str, Path]:
    """Write a line of JSON for each dropped document and item. Returns the sidecar, if there is one."""
    drops = [(name, drop) for name, each in plan.domains.items() for drop in each.dropped if drop.documents]
    if not drops or not plan.index:
        return {}
    path, refer = paths.work / f"new{DROPS}", relative_from(paths.folder.parent)
    items = items_by_id(plan.evals, plan.index.files, {item for _, drop in drops for item in drop.items})
    with stored.replacing(path) as scratch, scratch.open("wb") as file:
        for name, drop in drops:
            for document in drop.documents:
                for item in document.items:
                    own = items.get(item)
                    line = {
                        "format": DROPS_FORMAT,
                        "version": DROPS_VERSION,
                        "item": item,
                        "match": document.excerpt,
                        "prompt": own
                        and _shortened(own.prompt or "\n".join(each.text for each in own.fields)),
                        "answer": own and _shortened(own.answer or ""),
                        "kind": document.kind,
                        "domain": name,
                        "source": refer(drop.source),
                        "row": document.row,
                        "offset": document.offset,
                        "text_bytes": document.text_bytes,
                    }
                    file.write(stored.encode(line) + b"\n")
    return {DROPS: path}


def read_drops(arm: PathLike) -> Iterator[DropLine]:
    """Read the lines that `write_drops` wrote beside an arm, up to one that is missing or damaged."""
    with suppress(OSError, ValueError), manifest_path(arm, DROPS).open("rb") as file:
        for line in file:
            yield stored.decode(line, DropLine)


def is_drops_file(path: Path) -> bool:
    """Say whether `write_drops` wrote this file."""
    with path.open("rb") as file:
        return DROPS_FORMAT.encode() in file.read(32)


def dropped_bytes(domain: ArmDomain | PlannedDomain) -> int:
    """Add up the text bytes that the eval sets took out of a domain."""
    return sum(span.size for drop in domain.dropped for span in drop.spans)


def dropped_share(domain: ArmDomain | PlannedDomain) -> float:
    """Compute the part of a domain's fetched text that was dropped."""
    size = dropped_bytes(domain)
    return size and size / (size + _kept_bytes(domain))


def _kept_bytes(domain: ArmDomain | PlannedDomain) -> int:
    return (
        domain.available_bytes
        - domain.unfetched_bytes
        + sum(span.size for each in domain.held_out for span in each.spans)
    )


def _percent(share: float) -> str:
    return f"{share:.2%}" if share >= 0.0001 else "under 0.01%"


def _shortened(text: str) -> str:
    half = _SHOWN_CHARACTERS // 2
    return text if len(text) <= _SHOWN_CHARACTERS else f"{text[:half]} [...] {text[-half:]}"
