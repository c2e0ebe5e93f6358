"""The manifest for people."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from mixkit.anchors import Anchors
from mixkit.arms.manifest import Manifest
from mixkit.arms.paths import Referrer
from mixkit.corpus import Span
from mixkit.units import count, format_size

SIGNATURE = "<!-- Written by mixkit. The JSON manifest beside this file is the record. -->"

_MARKUP = re.compile(r"[][\\`*<>|&~$#\x00-\x1f\x7f-\x9f\u2028\u2029]|(?<![^\W_])_|_(?![^\W_])")


def markdown_text(manifest: Manifest, folder: Path) -> str:
    """Markdown for a file in `folder`."""
    refer = Referrer(folder)
    domains = manifest.domains.items()
    lines = [SIGNATURE, "", f"# {_escaped(manifest.name or 'Arm')}", ""]
    lines += (f"- {_escaped(sentence)}" for sentence in (*summary(manifest), *manifest.notes))
    lines += _table(
        "Shares",
        ("domain", "folder", "asked", "achieved", "text bytes", "documents", "files", "copied", "epochs"),
        (
            (
                name,
                of.folder,
                f"{of.asked:.6f}",
                f"{of.achieved:.6f}",
                of.text_bytes,
                of.documents,
                len(of.files),
                of.copied_bytes,
                f"{of.epochs:.3g}",
            )
            for name, of in domains
        ),
    )
    if manifest.anchors:
        lines += _anchor_tables(manifest.anchors)
    lines += _table(
        "Held out",
        ("domain", "source", "text offsets"),
        ((name, refer(held.source), _spans(held.spans)) for name, of in domains for held in of.held_out),
    )
    lines += _table(
        "Dropped for the eval sets",
        ("domain", "source", "text offsets", "eval items"),
        (
            (name, refer(drop.source), _spans(drop.spans), ", ".join(drop.items) or "the file is eval data")
            for name, of in domains
            for drop in of.dropped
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
    return "\n".join(lines) + "\n"


def summary(manifest: Manifest) -> Iterator[str]:
    """What a build tells its user, one sentence at a time."""
    domains = manifest.domains.values()
    files, copied = count(sum(len(of.files) for of in domains), "file"), count(manifest.copied_bytes, "byte")
    yield (
        f"{format_size(manifest.text_bytes)} of text in {files}; {copied} copied. "
        f"Price: {manifest.settings.pricing}. Seed: {manifest.seed}."
    )
    if manifest.limited_by:
        epochs = manifest.settings.max_epochs
        beyond = "repeats" if epochs == 1 else f"more than {epochs:g} epochs"
        yield f"The size is limited by {manifest.limited_by}: a larger arm would need {beyond} of it."
    steady = f"{format_size(manifest.steady_bytes)} or more"
    if run := manifest.run_bytes:
        yield f"The shares hold for a run of {format_size(run)}, and for any run that reads {steady}."
    else:
        yield (
            f"A run must read {steady}, or whole epochs, before the shares hold. "
            "For a shorter run, build with --run-bytes."
        )
    if dropped := [drop for of in domains for drop in of.dropped]:
        size = format_size(sum(span.size for drop in dropped for span in drop.spans))
        items = count(len({item for drop in dropped for item in drop.items}), "leaked item")
        whole = count(sum(not drop.items for drop in dropped), "eval file")
        yield f"Dropped {size} from {count(len(dropped), 'file')} for the eval sets: {items}, {whole}."
    if held := sum(span.size for of in domains for part in of.held_out for span in part.spans):
        yield f"{format_size(held)} of these domains is held out of every arm."


def _anchor_tables(anchors: Anchors) -> Iterator[str]:
    protocol, domains, size = anchors.protocol, anchors.domains.items(), format_size(anchors.price_window)
    yield from _table(
        f"Anchors ({protocol.counter}, order {protocol.order}, priced at {size})",
        ("domain", "unigram BPB", "g (BPB)", "q (unseen)", "price", "verdict"),
        (
            (
                name,
                f"{of.unigram_bpb:.3f}",
                f"{of.bpb:.3f}",
                f"{of.unseen:.4f}",
                f"{of.price:.4f}",
                of.verdict,
            )
            for name, of in domains
        ),
    )
    yield from _table(
        "Windows",
        ("domain", "starts in", "at", "size", "g (BPB)", "q (unseen)"),
        (
            (name, window.file, window.offset, window.size, f"{window.bpb:.3f}", f"{window.unseen:.4f}")
            for name, of in domains
            for window in of.windows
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
    """Names stay text: whatever Markdown or HTML would act on becomes a character reference."""
    return _MARKUP.sub(lambda match: f"&#{ord(match[0])};", text)
