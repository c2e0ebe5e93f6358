"""Write the Markdown manifest, which describes an arm for people."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from mixkit.anchors import Anchors
from mixkit.anchors.cautions import USES
from mixkit.arms.manifest import ArmDomain, Manifest
from mixkit.arms.paths import relative_from
from mixkit.arms.write.summary import headline, provenance, remarks
from mixkit.corpus import Span
from mixkit.units import format_size

SIGNATURE = "<!-- Written by mixkit. The JSON manifest beside this file is the record. -->"

_MARKUP = re.compile(r"[][\\`*<>|&~$#\x00-\x1f\x7f-\x9f\u2028\u2029]|(?<![^\W_])_|_(?![^\W_])")


def markdown_text(manifest: Manifest, folder: Path) -> str:
    """Write the Markdown for a file in `folder`."""
    refer = relative_from(folder)
    domains = manifest.domains.items()
    lines = [SIGNATURE, "", f"# {_escaped(manifest.name or 'Arm')}", ""]
    sentences = (f"{headline(manifest)}.", *remarks(manifest), *manifest.notes, *provenance(manifest))
    lines += (f"- {_escaped(sentence)}" for sentence in sentences)
    lines += _table(
        "Shares of tokens" if manifest.settings.tokens else "Shares",
        ("domain", "folder", "asked", "achieved", "text bytes", "documents", "files", "copied", "epochs"),
        ((name, domain.folder, *_figures(domain)) for name, domain in domains),
    )
    if manifest.anchors:
        lines += _anchor_tables(manifest.anchors)
    lines += _table(
        "Held-out text",
        ("domain", "source", "text offsets"),
        (
            (name, refer(held.source), _spans(held.spans))
            for name, domain in domains
            for held in domain.held_out
        ),
    )
    lines += _table(
        "Dropped as leaked",
        ("domain", "source", "text offsets", "eval items"),
        (
            (name, refer(drop.source), _spans(drop.spans), ", ".join(drop.items) or "the file is eval data")
            for name, domain in domains
            for drop in domain.dropped
        ),
    )
    lines += _table(
        "Files",
        ("file", "text bytes", "source", "text offsets"),
        (
            (file.path, file.text_bytes, refer(file.source), _spans(file.spans) or "link")
            for file in manifest.files
        ),
    )
    lines += _table(
        "Remote files",
        ("URL", "bytes", "ETag or hash", "version"),
        ((each.url, each.size, each.etag, each.version) for _, domain in domains for each in domain.objects),
    )
    lines += _table(
        "Shards",
        ("file", "role", "text bytes", "documents", "tokens"),
        (
            (shard.path, shard.role, shard.text_bytes, shard.documents, shard.tokens)
            for shard in manifest.shards
        ),
    )
    return "\n".join(lines) + "\n"


def _figures(domain: ArmDomain) -> tuple[str | int, ...]:
    counts = (domain.text_bytes, domain.documents, len(domain.files), domain.copied_bytes)
    return f"{domain.asked:.6f}", f"{domain.achieved:.6f}", *counts, f"{domain.epochs:.3g}"


def _anchor_tables(anchors: Anchors) -> Iterator[str]:
    protocol, domains, size = anchors.protocol, anchors.domains.items(), format_size(anchors.price_window)
    yield from _table(
        f"Anchors ({protocol.order}-gram model, {protocol.counter} smoothing, priced on {size} windows)",
        ("domain", "unigram BPB", "BPB", "unseen rate", "price", "use BPB as"),
        (
            (
                name,
                f"{each.unigram_bpb:.3f}",
                f"{each.bpb:.3f}",
                f"{each.unseen:.4f}",
                f"{each.price:.4f}",
                USES[each.verdict],
            )
            for name, each in domains
        ),
    )
    yield from _table(
        "Windows",
        ("domain", "starts in", "at", "size", "BPB", "unseen rate"),
        (
            (name, window.file, window.offset, window.size, f"{window.bpb:.3f}", f"{window.unseen:.4f}")
            for name, domain in domains
            for window in domain.windows
        ),
    )


def _table(title: str, headers: Sequence[str], rows: Iterable[Sequence[str | int]]) -> list[str]:
    lines = [
        "| " + " | ".join([_escaped(cell) if isinstance(cell, str) else f"{cell:,}" for cell in row]) + " |"
        for row in rows
    ]
    head = ["", f"## {title}", "", f"| {' | '.join(headers)} |", "|---" * len(headers) + "|"]
    return head + lines if lines else []


def _spans(spans: Sequence[Span]) -> str:
    return ", ".join(f"{start}-{stop}" for start, stop in spans)


def _escaped(text: str) -> str:
    """Turn whatever Markdown or HTML would act on into a character reference."""
    return _MARKUP.sub(lambda match: f"&#{ord(match[0])};", text)
