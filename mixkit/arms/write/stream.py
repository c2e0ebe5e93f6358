"""Write a planned stream into a staged folder, and make its manifest from what was written."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from mixkit.arms.manifest import SHARE_TOLERANCE, ArmDomain, Manifest, StreamRecord, UsedText, recast
from mixkit.arms.paths import ROW_INDEX, ArmPaths, relative_from
from mixkit.arms.plan import ArmPlan
from mixkit.arms.select.sizing import too_small
from mixkit.arms.stream.clean_rows import save_clean_rows
from mixkit.arms.stream.plan import StreamDomain, StreamPlan
from mixkit.errors import Message, MixkitError, Setting
from mixkit.leaks import CommonText, EvalIndex
from mixkit.runtime import Runtime
from mixkit.seeds import file_digest

_ROUNDING = 1e-6


def write_stream(
    plan: ArmPlan, paths: ArmPaths, scratch: Path, staged: Path, runtime: Runtime
) -> tuple[Manifest, Path]:
    """Fill `staged`, and return the manifest and the staged row index."""
    from mixkit.arms.stream.build import build_stream

    assert plan.stream
    stream, index = plan.stream, paths.work / f"new{ROW_INDEX}"
    runtime.workers.require_visible([str(paths.lock)])
    shards, built = build_stream(stream, scratch, staged, index, relative_from(paths.folder.parent), runtime)
    if stream.checksums and stream.checksums != {shard.path: shard.checksum for shard in shards}:
        cause = "The shards came out unlike those that the manifest records."
        raise MixkitError(
            cause, "Use the tokenizer, and the versions of mixkit and pyarrow, that built them."
        )
    amounts = {name: each.tokens if stream.in_tokens else each.text_bytes for name, each in built.items()}
    domains = {
        name: recast(
            plan.domains[name],
            ArmDomain,
            achieved=amounts[name] / sum(amounts.values()),
            text_bytes=each.text_bytes,
            copied_bytes=each.text_bytes,
            documents=each.documents,
            used=tuple(
                _with_leaks(each.used, stream.domains[name], plan.index, plan.domains[name].common_text)
            ),
            validation=each.validation,
            tokens=each.tokens if stream.tokenizer else None,
            longest_document=stream.domains[name].longest,
        )
        for name, each in built.items()
    }
    _check_epochs(plan, domains)
    for each in built.values():
        save_clean_rows(runtime.cache, plan.index, each.used)
    record = StreamRecord(
        shards, file_digest(index), stream.text_bytes, stream.tokenizer.digest if stream.tokenizer else None
    )
    totals = {
        "text_bytes": sum(each.text_bytes for each in built.values()),
        "run_bytes": plan.settings.run_bytes,
    }
    manifest = recast(plan, Manifest, domains=domains, stream=record, tolerance=SHARE_TOLERANCE, **totals)
    return replace(manifest, notes=tuple(dict.fromkeys([*plan.notes, *_notes(stream)]))), index


def _with_leaks(
    used: Iterable[UsedText], domain: StreamDomain, index: EvalIndex | None, common: tuple[CommonText, ...]
) -> Iterator[UsedText]:
    """Note the eval items in each source. Those left in the stream were waived, perhaps by its name."""
    slices = [
        *(each for group in domain.least_used_first for each in group),
        *(each for each, _ in domain.recorded),
    ]
    leaking = {each.file.path: each for each in slices if each.scan.matches}
    for text in used:
        if index and (source := leaking.get(text.source)):
            items = tuple(dict.fromkeys(leak.item for leak in index.leaks(source.scan.matches, common)))
            text = structs.replace(text, origin=source.file.name, items=items)
        yield text


def _check_epochs(plan: ArmPlan, domains: dict[str, ArmDomain]) -> None:
    """Refuse a size in tokens that has turned out to need more epochs than are allowed."""
    arm = plan.settings

    def room(domain: ArmDomain) -> float:
        earlier = domain.earlier_bytes / domain.available_bytes
        return (arm.max_epochs - earlier) / (domain.passes - earlier)

    for name, domain in domains.items():
        if domain.unfetched_bytes and any(text.times > 1 for text in domain.used):
            cause = f"The tokens of {name} took more text than was fetched for them, so some would repeat."
            raise MixkitError(
                cause, Message("Give ", Setting("size"), " in bytes, or another ", Setting("seed"), ".")
            )
    name = min(domains, key=lambda name: room(domains[name]))
    if arm.tokens and room(domain := domains[name]) < 1 - _ROUNDING:
        unit_bytes, largest = domain.text_bytes / (domain.tokens or 1), int(0.99 * room(domain) * arm.tokens)
        raise too_small(
            name, domain.available_bytes, domain.earlier_bytes, domain.asked, arm, largest, unit_bytes
        )


def _notes(stream: StreamPlan) -> Iterator[str]:
    tokenizer, trainer = stream.tokenizer, stream.layout.trainer
    if tokenizer and tokenizer.dtype.itemsize > 2 and trainer in ("nanogpt", "modded-nanogpt", "olmo-core"):
        yield (
            f"The vocabulary has {tokenizer.vocab_size:,} tokens, so the ids are uint32. "
            f"{trainer} reads uint16 unless you change that."
        )
