"""Describe an arm for people: the Markdown manifest, and the summary that a build prints."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from mixkit.anchors import Anchors
from mixkit.arms.manifest import ArmDomain, Manifest
from mixkit.arms.paths import relative_from
from mixkit.arms.plan import ArmPlan
from mixkit.arms.write.drops import drop_summary
from mixkit.corpus import Span
from mixkit.errors import Message, Setting
from mixkit.units import count, format_size, listed

SIGNATURE = "<!-- Written by mixkit. The JSON manifest beside this file is the record. -->"

_MARKUP = re.compile(r"[][\\`*<>|&~$#\x00-\x1f\x7f-\x9f\u2028\u2029]|(?<![^\W_])_|_(?![^\W_])")


def markdown_text(manifest: Manifest, folder: Path) -> str:
    """Write the Markdown for a file in `folder`."""
    refer = relative_from(folder)
    domains = manifest.domains.items()
    lines = [SIGNATURE, "", f"# {_escaped(manifest.name or 'Arm')}", ""]
    lines += (f"- {_escaped(sentence)}" for sentence in (*summary(manifest), *manifest.notes))
    lines += _table(
        "Shares",
        ("domain", "folder", "asked", "achieved", "text bytes", "documents", "files", "copied", "epochs"),
        ((name, domain.folder, *_figures(domain)) for name, domain in domains),
    )
    if manifest.anchors:
        lines += _anchor_tables(manifest.anchors)
    lines += _table(
        "Held out",
        ("domain", "source", "text offsets"),
        (
            (name, refer(held.source), _spans(held.spans))
            for name, domain in domains
            for held in domain.held_out
        ),
    )
    lines += _table(
        "Dropped for the eval sets",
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


def summary(arm: ArmPlan | Manifest) -> Iterator[str]:
    """Say what a planned or written arm holds, one sentence at a time."""
    domains = arm.domains.values()
    files = count(sum(len(domain.files) for domain in domains), "file")
    layout = _stream_files(arm) if arm.stream else f" in {files}; {count(arm.copied_bytes, 'byte')} copied"
    yield f"{format_size(arm.text_bytes)} of text{layout}. Price: {arm.settings.pricing}. Seed: {arm.seed}."
    if arm.settings.after:
        yield "It takes the text that its earlier stages left unused first. The epochs count all the stages."
    if arm.limited_by:
        epochs = arm.settings.max_epochs
        beyond = "repeats" if epochs == 1 else f"more than {epochs:g} epochs"
        yield f"The size is limited by {arm.limited_by}: a larger arm would need {beyond} of it."
    steady = f"{format_size(arm.steady_bytes)} or more"
    if run := arm.settings.run_bytes:
        yield f"The shares hold for a run of {format_size(run)}, and for any run that reads {steady}."
    elif arm.stream:
        yield f"The shares hold for any run that reads {steady}."
    else:
        must = f"A run must read {steady}, or whole epochs, before the shares hold."
        yield Message(must, " For a shorter run, build with ", Setting("run_bytes"), ".")
    yield from _remote_summary(arm)
    yield from drop_summary(arm.domains)
    yield from _duplicate_summary(arm)
    if held := sum(span.size for domain in domains for each in domain.held_out for span in each.spans):
        yield f"{format_size(held)} of these domains is held out of every arm."


def _remote_summary(arm: ArmPlan | Manifest) -> Iterator[str]:
    if objects := [each for domain in arm.domains.values() for each in domain.objects]:
        size = format_size(sum(each.size for each in objects))
        yield f"It draws on {count(len(objects), 'remote file')} of {size}."
    if partial := [
        f"{name} ~{format_size(domain.available_bytes)}"
        for name, domain in arm.domains.items()
        if domain.unfetched_bytes
    ]:
        yield f"These domains' sizes, and so their epochs, are estimates from those files: {listed(partial)}."


def _duplicate_summary(arm: ArmPlan | Manifest) -> Iterator[str]:
    counts = {name: domain.duplicates for name, domain in arm.domains.items()}
    about = "" if all(each.exact for each in counts.values()) else "about "

    def by_domain(sizes: Mapping[str, int]) -> str:
        largest = sorted(filter(sizes.get, sizes), key=lambda name: -sizes[name])
        return listed([f"{format_size(sizes[name])} of {name}" for name in largest])

    if dropped := by_domain({name: each.dropped_bytes or 0 for name, each in counts.items()}):
        yield f"Copies of documents are left out: {dropped}."
    repeated = {name: each.repeated_bytes for name, each in counts.items()}
    remedy = Message(
        " The epochs count them. To leave them out, build with ", Setting("duplicates", "drop"), "."
    )
    if size := sum(repeated.values()):
        share = f"{size / arm.text_bytes:.1%}" if size >= arm.text_bytes / 1000 else "under 0.1%"
        yield Message(
            f"Copies of its other documents are {about}{share} of the arm: {by_domain(repeated)}.", remedy
        )
    elif arm.stream and (kept := by_domain({name: each.kept_bytes for name, each in counts.items()})):
        yield Message(f"It draws on copies of documents too: {kept}.", remedy)


def _stream_files(arm: ArmPlan | Manifest) -> str:
    if isinstance(arm, ArmPlan):
        return f", mixed for {arm.trainer.name}"
    tokens, roles = (
        sum(domain.tokens or 0 for domain in arm.domains.values()),
        [each.role for each in arm.shards],
    )
    validation = "".join(
        f", with the held-out text in {each.path}" for each in arm.shards if each.role == "validation"
    )
    counted = f" ({tokens:,} tokens)" if tokens else ""
    return f"{counted}, mixed for {arm.trainer.name} in {count(roles.count('training'), 'file')}{validation}"


def _figures(domain: ArmDomain) -> tuple[str | int, ...]:
    counts = (domain.text_bytes, domain.documents, len(domain.files), domain.copied_bytes)
    return f"{domain.asked:.6f}", f"{domain.achieved:.6f}", *counts, f"{domain.epochs:.3g}"


def _anchor_tables(anchors: Anchors) -> Iterator[str]:
    protocol, domains, size = anchors.protocol, anchors.domains.items(), format_size(anchors.price_window)
    yield from _table(
        f"Anchors ({protocol.counter}, order {protocol.order}, priced at {size})",
        ("domain", "unigram BPB", "BPB", "unseen rate", "price", "verdict"),
        (
            (
                name,
                f"{each.unigram_bpb:.3f}",
                f"{each.bpb:.3f}",
                f"{each.unseen:.4f}",
                f"{each.price:.4f}",
                each.verdict,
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
