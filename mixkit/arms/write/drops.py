"""Say what the eval sets took out of an arm's domains: in a few sentences, and in a file for review."""

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

from mixkit import stored
from mixkit.arms.manifest import ArmDomain
from mixkit.arms.paths import DROPS, ArmPaths, relative_from
from mixkit.arms.plan import ArmPlan, PlannedDomain
from mixkit.benchmarks.eval_files import items_by_id
from mixkit.units import count, format_size

DROPS_FORMAT, DROPS_VERSION = "mixkit-drops", 1

_LARGEST = 3
_SHOWN_CHARACTERS = 2000


def drop_summary(domains: Mapping[str, ArmDomain | PlannedDomain]) -> Iterator[str]:
    """Say how much was dropped, what part of each domain that is, and which items took the most."""
    if dropped := [drop for domain in domains.values() for drop in domain.dropped]:
        sizes = {name: sum(s.size for d in each.dropped for s in d.spans) for name, each in domains.items()}
        items = count(len({item for drop in dropped for item in drop.items}), "leaked item")
        whole = count(sum(not drop.items for drop in dropped), "eval file")
        files, size = count(len(dropped), "file"), format_size(sum(sizes.values()))
        yield f"Dropped {size} from {files} for the eval sets: {items}, {whole}."
        shares = {name: size / (size + _kept_bytes(domains[name])) for name, size in sizes.items() if size}
        parts = (
            f"{_percent(shares[name])} of {name}" for name in sorted(shares, key=lambda name: -shares[name])
        )
        yield f"That is {', '.join(parts)}."
    taken: Counter[str] = Counter()
    for document in (document for drop in dropped for document in drop.documents):
        taken.update(dict.fromkeys(document.items, document.text_bytes))
    if taken:
        largest = ", ".join(f"{item} ({format_size(size)})" for item, size in taken.most_common(_LARGEST))
        yield f"The items that took the most: {largest}. The arm's {DROPS} shows each match beside its item."
    for name, domain in domains.items():
        if common := max(domain.common_text, key=lambda each: each.documents, default=None):
            excerpt = " ".join(common.excerpt.split())[:60]
            documents = count(common.documents, "document")
            yield f'Kept {documents} of {name} whose match is text that it has everywhere: "{excerpt}".'


def stage_review(plan: ArmPlan, paths: ArmPaths) -> dict[str, Path]:
    """Write a line of JSON for each dropped document and item. Returns the sidecar, if there is one."""
    drops = [(name, drop) for name, each in plan.domains.items() for drop in each.dropped if drop.documents]
    if not drops or not plan.index:
        return {}
    path, refer = paths.work / f"new{DROPS}", relative_from(paths.tree.parent)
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


def is_review(path: Path) -> bool:
    """Whether `stage_review` wrote this file."""
    with path.open("rb") as file:
        return DROPS_FORMAT.encode() in file.read(32)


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
