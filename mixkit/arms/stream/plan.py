"""Plan a stream: each domain's amount and longest document. The text is chosen as it is read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from mixkit.arms.held_out.scored_text import validation_slices
from mixkit.arms.layouts import LONGEST_DOCUMENT, Layout
from mixkit.arms.select.pool import DataPool
from mixkit.arms.select.selection import TooCoarse
from mixkit.arms.select.sizing import largest_size, too_small
from mixkit.arms.select.slices import FileSlice, count_holding, total
from mixkit.arms.select.stages import Usage
from mixkit.config import Arm
from mixkit.corpus import Span
from mixkit.corpus.tokenizer import Tokenizer, load_tokenizer
from mixkit.errors import Message, MixkitError, Setting
from mixkit.runtime import Memo, Runtime
from mixkit.seeds import code_digest, fingerprint
from mixkit.units import apportion, format_size, listed

_SAMPLED_BYTES, _SAMPLED_FILES, _WINDOW_BYTES = 1_000_000, 4, 4000
_ESTIMATE_ERROR, _MARGIN = 1.5, 1.2


@dataclass(frozen=True)
class StreamDomain:
    """What a stream is to hold of one domain."""

    amount: int
    """In tokens or in text bytes, as the plan says."""
    unit_bytes: float
    """The text bytes in one of those units. For tokens, an estimate."""
    longest: int
    """The most text bytes in a document."""
    validation: Sequence[FileSlice]
    least_used_first: Sequence[list[FileSlice]] = ()
    recorded: Sequence[tuple[FileSlice, int]] = ()
    """In a rebuild, the very text to take, with its copies."""

    @property
    def text_bytes(self) -> int:
        return round(self.amount * self.unit_bytes)


@dataclass(frozen=True)
class StreamPlan:
    """All that decides a stream's bytes."""

    layout: Layout
    tokenizer: Tokenizer | None
    """Given where tokens are written or counted."""
    in_tokens: bool
    text_bytes: int
    """As planned. It sets the number of shards."""
    seed: int
    domains: dict[str, StreamDomain]
    checksums: Mapping[str, str] | None = None
    """In a rebuild, those that the manifest records, by path."""

    @property
    def key(self) -> str:
        """A hash that is equal only for builds that take the same steps and write the same files."""

        def texts(slices: Sequence[FileSlice]) -> list[object]:
            return [(each.file.path, each.scan.digest, each.spans) for each in slices]

        domains = [
            (name, each.amount, each.unit_bytes, each.longest, [times for _, times in each.recorded],
             *map(texts, (each.validation, [text for text, _ in each.recorded], *each.least_used_first)))
            for name, each in self.domains.items()
        ]  # fmt: skip
        tokenizer = self.tokenizer and self.tokenizer.digest
        return fingerprint(
            code_digest(), self.layout, tokenizer, self.in_tokens, self.text_bytes, self.seed, domains
        )

    @property
    def disk_bytes(self) -> int:
        """Estimate the most space that the build takes: the spilled text, and then the shards."""
        return 2 * self.text_bytes


def plan_stream(
    pool: DataPool,
    shares: Mapping[str, float],
    arm: Arm,
    layout: Layout,
    usage: Mapping[str, Usage],
    runtime: Runtime,
) -> tuple[StreamPlan, str | None]:
    """Plan a stream at `shares`. Also name the domain whose size limits it, if one does."""
    from mixkit.arms.stream.order import longest_documents

    project, units = pool.project, unit_bytes(pool, arm, runtime)
    pools = {name: pool.domains[name] for name in shares}
    room = {name: arm.max_epochs * pools[name].available_bytes - usage[name].earlier_bytes for name in shares}
    limiter, largest = largest_size({name: room[name] / units[name] for name in shares}, shares)
    size = arm.tokens or arm.size or min(largest, arm.run_bytes or largest)
    allowed = largest * _ESTIMATE_ERROR if arm.tokens else largest + 1  # tokens are counted as they are read
    if not largest or size > allowed:
        raise too_small(
            limiter,
            pools[limiter].available_bytes,
            usage[limiter].earlier_bytes,
            shares[limiter],
            arm,
            int(largest / _MARGIN if arm.tokens else largest),
            units[limiter],
        )
    if (rarest := min(shares, key=shares.__getitem__)) and shares[rarest] * size < 2:
        raise TooCoarse(f"An arm of this size has no room for {rarest}.", "Raise its share, or leave it out.")
    amounts = apportion(shares, size)
    text_bytes = round(sum(amounts[name] * units[name] for name in shares))
    longest = longest_documents(layout, text_bytes, arm.run_bytes, amounts, units)
    validation = validation_slices(pool, runtime) if layout.validation else {}
    if layout.validation and not any(validation.get(name) for name in shares):
        raise MixkitError(
            f"{layout.trainer} needs a validation set, and these domains have no held-out text of their own.",
            Message("Raise held_out.share, add text, or build with ", Setting("trainer.name", "stream"), "."),
        )
    domains = {
        name: StreamDomain(
            amounts[name], units[name], longest[name], validation.get(name, ()), usage[name].least_used_first
        )
        for name in shares
    }
    needed = project.trainer.tokenizer if arm.tokens or layout.token_format else None
    plan = StreamPlan(
        layout,
        load_tokenizer(needed) if needed else None,
        bool(arm.tokens),
        text_bytes,
        project.seed,
        domains,
    )
    return plan, limiter if size == largest and not (arm.size or arm.tokens) else None


def unit_bytes(pool: DataPool, arm: Arm, runtime: Runtime) -> dict[str, float]:
    """Estimate each domain's text bytes in one unit of the arm's size and shares: 1, or those of a token."""
    if not (arm.tokens and pool.project.trainer.tokenizer):
        return dict.fromkeys(pool.domains, 1.0)
    tokenizer = load_tokenizer(pool.project.trainer.tokenizer)
    found = runtime.map(
        _bytes_per_token,
        [_sample(domain.slices) for domain in pool.domains.values()],
        tokenizer,
        label="Sampling tokens",
        memo=Memo(f"bytes per token {tokenizer.digest}", float),
        key=lambda sample: fingerprint([(each.scan.digest, each.spans) for each in sample]),
        group=lambda sample: sample[0].file.group and "labels",
    )
    return dict(zip(pool.domains, found, strict=True))


def _sample(slices: Sequence[FileSlice]) -> list[FileSlice]:
    """Take evenly spaced windows from the first few of some shuffled slices."""
    some = slices[: max(_SAMPLED_FILES, count_holding(slices, _SAMPLED_BYTES))]
    step = max(_WINDOW_BYTES * total(some) // _SAMPLED_BYTES, _WINDOW_BYTES)
    return [
        each.only(
            Span(at, min(at + _WINDOW_BYTES, stop))
            for start, stop in each.spans
            for at in range(start, stop, step)
        )
        for each in some
    ]


def _bytes_per_token(sample: Sequence[FileSlice], tokenizer: Tokenizer) -> float:
    return total(sample) / len(tokenizer.encode([each.read().decode(errors="ignore") for each in sample])[0])


def cut_notes(plan: StreamPlan, pool: DataPool) -> tuple[str, ...]:
    """Say so where a document of the usual size is cut, as in a small stream."""
    longest = {name: each.longest for name, each in plan.domains.items() if each.longest < LONGEST_DOCUMENT}
    if not (cut := [name for name in longest if longest[name] < _usual_document(pool.domains[name].slices)]):
        return ()
    most = format_size(max(longest[name] for name in cut))
    return (
        f"Most text of {listed(cut)} is cut into documents of up to {most}, so that the shares hold all "
        "along the stream. A larger arm keeps them longer.",
    )


def _usual_document(slices: Sequence[FileSlice]) -> float:
    """Average each file's mean document, weighted by the file's text."""
    return sum(each.size * each.scan.text_bytes / each.scan.documents for each in slices) / total(slices)
