"""Build a stream: read each domain until it has its amount, then write the shards and the row index."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mixkit import corpus
from mixkit.arms.manifest import Shard, ShardRole, UsedText
from mixkit.arms.select.chunks import Boundary, Chunking, draw_chunks
from mixkit.arms.select.slices import FileSlice, by_file, count_holding, total
from mixkit.arms.stream import copies, documents, order, shards
from mixkit.arms.stream.documents import Chunk
from mixkit.arms.stream.flush import finish_flush
from mixkit.arms.stream.plan import StreamDomain, StreamPlan
from mixkit.arms.stream.resume import Checksums, once
from mixkit.arms.stream.spill import Spill
from mixkit.corpus.duplicates.hashes import Hashes
from mixkit.runtime import Runtime
from mixkit.runtime.shared_reads import run_together
from mixkit.seeds import generator

_LEAST_CHUNKS, _CHUNKS, _LARGEST_CHUNK, _CHUNKED_FILES = 128, 1024, 16_000_000, 64
_LONGEST_PART = 250_000
"""A plain file that must be cut anyway is drawn in parts up to this size, so that they are a fair sample."""
_SPARE_DOCUMENTS = 16
_LEAST_DOCUMENTS = 16
_SPARE_TOKENS = 1.02  # a domain's bytes for a token are an estimate
_BYTES_SLACK = 0.0002


class BuiltDomain(NamedTuple):
    """What a stream holds of one domain."""

    used: dict[UsedText, Hashes]
    """Each text, with the hashes of its rows."""
    validation: tuple[UsedText, ...]
    text_bytes: int
    documents: int
    tokens: int


class BuiltStream(NamedTuple):
    shards: tuple[Shard, ...]
    domains: dict[str, BuiltDomain]


class _Written(NamedTuple):
    """A finished file of the arm, the checksums of it and of its indexes, and its file of `ROW`s."""

    path: Path
    checksums: Checksums
    rows: Path


@dataclass
class _Reading:
    """The chunks of one domain that have been read so far."""

    plan: StreamDomain
    spills: list[Spill] = field(default_factory=list)
    chunks: int = 0
    text_bytes: int = 0


def build_stream(
    plan: StreamPlan, scratch: Path, tree: Path, index: Path, spell: Callable[[str], str], runtime: Runtime
) -> BuiltStream:
    """Write the stream into `tree` and its row index to `index`, with each source as `spell` gives it."""
    builder = _Builder(plan, scratch, runtime)
    training = builder.spill_training()
    validation = builder.spill_exactly(
        {name: [(each, 1) for each in domain.validation] for name, domain in plan.domains.items()}
    )
    runtime.workers.release(builder.tokenizer)
    layout, count = plan.layout, order.count_shards(plan.layout, plan.text_bytes)
    files = builder.write(training, count, layout.training, layout.first_number, tree)
    roles: dict[Path, ShardRole] = {file.path: "training" for file in files}
    if layout.validation and any(validation.values()):
        files += builder.write(validation, 1, layout.validation, layout.first_number + len(files), tree)
    names, sources = (
        list(plan.domains),
        shards.text_array([spell(each.file.path) for each in builder.sources]),
    )
    batches = (
        shards.index_batches(str(file.path.relative_to(tree)), file.rows, names, sources) for file in files
    )
    corpus.write_rows(index, chain.from_iterable(batches))
    totals, records = np.zeros((3, len(names)), np.int64), []
    for file in files:
        sums = sum(map(partial(_sums, len(names)), shards.read_rows(file.rows)), np.zeros_like(totals))
        totals += sums * (file.path in roles)
        for path, checksum in file.checksums.items():
            role, sizes = (
                (roles.get(path, "validation"), sums.sum(axis=1).tolist())
                if path == file.path
                else ("index", [])
            )
            records.append(Shard(str(path.relative_to(tree)), role, path.stat().st_size, checksum, *sizes))
    domains = {
        name: BuiltDomain(builder.used(training[name]), tuple(builder.used(validation[name])), *sums)
        for name, sums in zip(names, totals.T.tolist(), strict=True)
    }
    for path in (path for file in files for path in file.checksums):
        finish_flush(path)
    return BuiltStream(tuple(records), domains)


def _sums(domains: int, rows: shards.Rows) -> np.typing.NDArray[np.int64]:
    """Add up each domain's text bytes, documents and tokens in some rows."""
    weights = (rows["text_bytes"], None, rows["tokens"])
    return np.array([np.bincount(rows["domain"], each, domains) for each in weights], np.int64)


class _Builder:
    """Runs the steps of one build as tasks, whose files lie in `scratch`."""

    def __init__(self, plan: StreamPlan, scratch: Path, runtime: Runtime) -> None:
        self.plan, self.scratch, self.runtime = plan, scratch, runtime
        self.in_tokens = bool(plan.tokenizer and plan.in_tokens)
        self.tokenizer = plan.tokenizer and replace(plan.tokenizer)
        """The copy that this build sends to the workers, and takes back."""
        self.sources: list[FileSlice] = []
        self._numbers: dict[str, int] = {}
        self._steps = 0

    def spill_training(self) -> dict[str, list[Spill]]:
        """Spill each domain's training text, and count each document's copies."""
        domains = self.plan.domains
        if recorded := {name: domain.recorded for name, domain in domains.items() if domain.recorded}:
            return self.spill_exactly(recorded)
        read = {name: _Reading(domain) for name, domain in domains.items()}
        unread = {name: list(domain.least_used_first) for name, domain in domains.items()}

        def draw() -> dict[str, list[Chunk]]:
            drawn = run_together(lambda name: self._draw(name, read[name], unread[name]), list(read))
            return {name: more for name, more in zip(read, drawn, strict=True) if more}

        while drawn := draw():
            for name, spills in self._spill(drawn).items():
                read[name].spills += spills
        cut = {}
        for name, reading in read.items():
            slack = 0 if self.in_tokens else int(_BYTES_SLACK * reading.plan.amount)
            if chunk := copies.choose_copies(
                reading.spills, reading.plan.amount, slack, self.in_tokens, self._measure, self._text
            ):
                cut[name] = [(self.sources[chunk.source].only([chunk.span]), 1)]
        ends = self.spill_exactly(cut)
        return {name: reading.spills + ends.get(name, []) for name, reading in read.items()}

    def spill_exactly(self, texts: Mapping[str, Sequence[tuple[FileSlice, int]]]) -> dict[str, list[Spill]]:
        """Spill these slices, each span by itself, with the number of copies that is given for each."""
        spans = {
            name: [(each, span, times) for each, times in own for span in each.spans]
            for name, own in texts.items()
        }
        spilled = self._spill(
            {
                name: [Chunk(number, self._number(each), span) for number, (each, span, _) in enumerate(own)]
                for name, own in spans.items()
            }
        )
        for name, spills in spilled.items():
            counts = np.array([times for *_, times in spans[name]], np.int64)
            for spill in spills:
                spill.save_copies(counts[spill.documents()["chunk"]])
        return spilled

    def write(
        self, spills: Mapping[str, list[Spill]], count: int, pattern: str, first: int, tree: Path
    ) -> list[_Written]:
        """Write the spilled documents as `count` shards, in files that are named by `pattern`."""
        layout = self.plan.layout
        below = [partial(order.amount_below, own, self.in_tokens) for own in spills.values()]
        domains = list(map(shards.DomainOrder, spills, spills.values(), order.shard_edges(below, count)))
        tokenizer = self.tokenizer and replace(self.tokenizer, library=None)  # large, and not needed
        split = shards.Split(layout, domains, tokenizer, self.in_tokens)
        groups, files = shards.group_into_files(layout, count, pattern, self.plan.text_bytes), []
        made = self._tasks(shards.write_file, groups, split, label="Writing shards")
        for number, checksums in enumerate(filter(None, made), first):
            (*written, rows), path = checksums, tree / pattern.format(number)
            path.parent.mkdir(exist_ok=True)
            moved = {
                each.rename(path.with_suffix("".join(each.suffixes))): checksums[each] for each in written
            }
            files.append(_Written(path, moved, rows))
        self.runtime.workers.release(split)
        return files

    def used(self, spills: Iterable[Spill]) -> dict[UsedText, Hashes]:
        """List the text of each source that the spills' copies hold, with the hashes of its rows."""
        parts: dict[tuple[int, int], list[copies.Used]] = {}
        for each in chain.from_iterable(map(copies.used_text, spills)):
            parts.setdefault((each.source, each.times), []).append(each)
        used = {}
        for (number, times), own in parts.items():
            (file, scan, *_), spans = (
                self.sources[number],
                sorted(span for each in own for span in each.spans),
            )
            text = UsedText(file.path, scan.digest, tuple(spans), times)
            used[text] = np.concatenate([each.hashes for each in own])
        return {text: used[text] for text in sorted(used, key=lambda each: (each.source, each.times))}

    def _draw(self, name: str, read: _Reading, unread: list[list[FileSlice]]) -> list[Chunk]:
        """Draw the chunks that should give a domain the rest of its amount, and take them out of `unread`."""
        domain, amount = read.plan, copies.total_amount(read.spills, self.in_tokens)
        if amount >= domain.amount or not unread:
            return []
        unit_bytes = read.text_bytes / amount if amount else domain.unit_bytes
        need = (domain.amount - amount) * unit_bytes * (_SPARE_TOKENS if self.in_tokens else 1)
        need = min(round(need) + _SPARE_DOCUMENTS * min(domain.longest, _LONGEST_PART), total(unread[0]))
        part = min(domain.longest * 3 // 4, _LONGEST_PART)
        size = min(max(need // _CHUNKS, min(part, need // _LEAST_CHUNKS), 1), _LARGEST_CHUNK)
        # To cut within a document takes a read of its file, so only one that is much of the need is cut here.
        shift = max(domain.longest, min(need // _LEAST_DOCUMENTS, _LARGEST_CHUNK))
        chunking = Chunking(size, size, _CHUNKED_FILES, shift, plain_uncut=domain.longest, plain_size=part)
        rng = generator(self.plan.seed, "stream", name, read.chunks)
        drawn = draw_chunks(unread[0], need, chunking, Boundary.DOCUMENT, rng, self.runtime)
        drawn = drawn[: count_holding(drawn, need)] or unread[0]  # no edge may have found a place to cut
        holes = {each.file.path: each.spans for each in by_file(drawn)}
        left = (
            each.without(holes[each.file.path]) if each.file.path in holes else each for each in unread[0]
        )
        unread[:1] = filter(None, [[each for each in left if each.size]])
        spans = [(self._number(each), span) for each in drawn for span in each.spans]
        chunks = [Chunk(number, *each) for number, each in enumerate(spans, read.chunks)]
        read.chunks, read.text_bytes = read.chunks + len(chunks), read.text_bytes + total(drawn)
        return chunks

    def _spill(self, chunks: Mapping[str, Sequence[Chunk]]) -> dict[str, list[Spill]]:
        plan = self.plan
        size = max(
            plan.layout.shard_bytes, plan.text_bytes // order.count_shards(plan.layout, plan.text_bytes)
        )
        tasks = [
            (name, task)
            for name, own in chunks.items()
            for task in documents.extractions(self.sources, own, plan.domains[name].longest, plan.seed, size)
        ]
        longest = {name: domain.longest for name, domain in plan.domains.items()}
        tasks += documents.shared_extractions(self.sources, chunks, longest, plan.seed, size)
        spills: dict[str, list[Spill]] = {name: [] for name in chunks}
        made = self._tasks(
            documents.extract,
            [task for _, task in tasks],
            self.tokenizer,
            bool(plan.layout.token_format),
            label="Tokenising" if plan.tokenizer else "Shuffling",
            group=lambda job: job[1].group,
        )
        for (name, _), paths in zip(tasks, made, strict=True):
            spills[name] += map(Spill, list(paths)[::2])
        return spills

    def _tasks(
        self,
        function: Callable[..., Checksums],
        items: Iterable[Any],
        *shared: object,
        label: str,
        group: Callable[[Any], Hashable] | None = None,
    ) -> list[Checksums]:
        """Run one step. The same build has the same steps, so a task is known by its step and its number."""
        self._steps += 1
        jobs = [(self.scratch / f"{self._steps}-{number}", item) for number, item in enumerate(items)]
        return self.runtime.map(once, jobs, function, *shared, label=label, group=group)

    def _number(self, source: FileSlice) -> int:
        number = self._numbers.setdefault(source.file.id, len(self.sources))
        if number == len(self.sources):
            self.sources.append(FileSlice.whole(source.file, replace(source.scan, hashes=b"")))
        return number

    def _text(self, source: int, span: corpus.Span) -> str:
        return self.sources[source].only([span]).read().decode()

    def _measure(self, text: str) -> int:
        tokenizer = self.plan.tokenizer
        return len(tokenizer.encode([text])[0]) if tokenizer and self.in_tokens else len(text.encode()) + 1
