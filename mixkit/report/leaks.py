"""Add up what an arm dropped as leaked: by domain, and by eval item."""

import os
from collections import Counter
from typing import NamedTuple

from mixkit.arms import Manifest
from mixkit.arms.write.drops import dropped_bytes, dropped_share, read_drops

_MOST_ITEMS, _PROMPT_CHARACTERS = 100, 200


class DomainDrops(NamedTuple):
    name: str
    text_bytes: int
    share: float
    files: int
    items: int


class ItemDrops(NamedTuple):
    """One eval item, with all the text that it took and its first match."""

    name: str
    text_bytes: int
    prompt: str
    match: str
    place: str


def total(manifest: Manifest) -> tuple[int, int]:
    """Count the text bytes that were dropped, and the eval items found in them."""
    domains = manifest.domains.values()
    items = {item for domain in domains for drop in domain.dropped for item in drop.items}
    return sum(map(dropped_bytes, domains)), len(items)


def by_domain(manifest: Manifest) -> list[DomainDrops]:
    """List the domains that lost text, from the one that lost the largest part."""
    found = (
        DomainDrops(
            name,
            dropped_bytes(domain),
            dropped_share(domain),
            len(domain.dropped),
            len({item for drop in domain.dropped for item in drop.items}),
        )
        for name, domain in manifest.domains.items()
        if domain.dropped
    )
    return sorted(found, key=lambda each: -each.share)


def by_item(arm: str, manifest: Manifest) -> list[ItemDrops]:
    """List the items that took the most text. Their prompts come from the arm's review file."""
    taken, first = Counter[str](), {}
    for name, domain in manifest.domains.items():
        for drop in domain.dropped:
            for document in drop.documents:
                for item in document.items:
                    taken[item] += document.text_bytes
                    if item not in first:
                        row = f", row {document.row:,}" if document.row else ""
                        first[item] = document.excerpt, f"{name}: {os.path.basename(drop.source)}{row}"
    largest = dict(taken.most_common(_MOST_ITEMS))
    prompts = {line.item: line.prompt or "" for line in read_drops(arm) if line.item in largest}
    return [
        ItemDrops(item, size, _brief(prompts.get(item, "")), *first[item]) for item, size in largest.items()
    ]


def _brief(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _PROMPT_CHARACTERS else f"{text[:_PROMPT_CHARACTERS]}…"
