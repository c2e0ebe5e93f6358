"""Plan an arm: select its text, and name the link or piece that will hold each slice."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from mixkit.anchors import Anchors
from mixkit.arms.drift import steady_bytes
from mixkit.arms.layouts import checked_fraction, layout_for
from mixkit.arms.manifest import Configured, Dropped, DuplicateCounts, HeldOut, Manifest
from mixkit.arms.names import Namer, file_extension, file_stem, folder_names
from mixkit.arms.select.pool import DataPool, DomainPool
from mixkit.arms.select.remote_files import RemoteText, objects_by_domain
from mixkit.arms.select.selection import Epochs
from mixkit.arms.select.sizing import repeat_notes, select_text
from mixkit.arms.select.slices import FileSlice
from mixkit.arms.select.stages import earlier_stages, require_same_rows, usage
from mixkit.arms.stream.plan import StreamPlan, cut_notes, plan_stream
from mixkit.config import Arm, Domain, EvalSet, HeldOutSettings, Trainer, Waiver
from mixkit.corpus import ReadOptions, Span, accepts, converted_options, format_of, read_text
from mixkit.errors import Message, MixkitError, Setting
from mixkit.leaks import CommonText, EvalIndex
from mixkit.remote import RemoteObject
from mixkit.runtime import Runtime
from mixkit.units import format_size, listed

EXTENSIONS = {"jsonl": ".jsonl", "parquet": ".parquet", "text": ".txt"}

_ENTRY_BYTES = 4096  # what a file system spends on a link or a small file
_SMALL_DOCUMENT = 20_000
_SIZE_NOTED = 0.02
_ERROR_NOTED = 0.1


class PlannedFile(NamedTuple):
    """A file that an arm will hold. `path`, `reading`, `repeat` and `origin` are as in `ArmFile`."""

    path: str
    text: FileSlice
    is_piece: bool
    """Whether it is written from `text`, and is not a link to the source."""
    reading: ReadOptions
    repeat: int
    origin: str
    expected_digest: str | None = None
    """In a rebuild, the digest that the manifest records."""

    @property
    def key(self) -> tuple[str, tuple[Span, ...]]:
        """What it holds. Files with one key share one piece."""
        return self.text.file.id, self.text.spans


@dataclass(frozen=True)
class PlannedDomain:
    """What an arm will hold of one domain. The names are as in `ArmDomain`."""

    folder: str
    settings: Domain
    asked: float
    achieved: float
    available_bytes: int
    files: tuple[PlannedFile, ...]
    held_out: tuple[HeldOut, ...]
    dropped: tuple[Dropped, ...]
    text_bytes: int
    earlier_bytes: int
    held_out_id: str
    common_text: tuple[CommonText, ...] = ()
    duplicates: DuplicateCounts = DuplicateCounts()  # noqa: RUF009 (it is frozen)
    unfetched_bytes: int = 0
    objects: tuple[RemoteObject, ...] = ()

    @cached_property
    def pieces(self) -> list[PlannedFile]:
        """The first file of each piece. Its repeats are links to that one."""
        firsts = {file.key: file for file in reversed(self.files) if file.is_piece}
        return list(reversed(firsts.values()))

    @property
    def copied_bytes(self) -> int:
        return sum(piece.text.size for piece in self.pieces) if self.files else self.text_bytes

    @property
    def epochs(self) -> float:
        return self.duplicates.epochs(self.passes, self.available_bytes)

    @property
    def passes(self) -> float:
        return (self.text_bytes + self.earlier_bytes) / self.available_bytes


@dataclass(frozen=True)
class ArmPlan:
    """What an arm will hold. The names are as in `Manifest`; a piece may still gain or lose a newline."""

    settings: Arm
    seed: int
    steady_bytes: int
    limited_by: str | None
    trainer: Trainer
    evals: dict[str, EvalSet]
    waivers: tuple[Waiver, ...]
    reworded: bool
    notes: tuple[str, ...]
    domains: dict[str, PlannedDomain]
    index: EvalIndex | None
    name: str | None = None
    anchors: Anchors | None = None
    repeated: Mapping[str, float] | None = None
    """The share of each domain's held-out text that the arm's domains hold elsewhere, where that is known."""
    held_out: HeldOutSettings | None = None
    configured: Configured | None = None
    eval_objects: tuple[RemoteObject, ...] = ()
    stream: StreamPlan | None = None
    """For a trainer that reads one mixed stream. The domains then have no `files`."""

    @property
    def text_bytes(self) -> int:
        return sum(domain.text_bytes for domain in self.domains.values())

    @property
    def copied_bytes(self) -> int:
        return sum(domain.copied_bytes for domain in self.domains.values())

    @property
    def disk_bytes(self) -> int:
        """Estimate the space that the folder takes. A piece is taken to compress as well as its source."""
        if self.stream:
            return self.stream.disk_bytes
        texts = [piece.text for domain in self.domains.values() for piece in domain.pieces]
        return _ENTRY_BYTES * sum(len(domain.files) for domain in self.domains.values()) + sum(
            text.size if self.settings.format else text.size * text.file.disk_bytes // text.scan.text_bytes
            for text in texts
        )


def plan_arm(pool: DataPool, shares: Mapping[str, float], arm: Arm, runtime: Runtime) -> ArmPlan:
    """Choose the text that gives `shares`, at the size, repeats and format that `arm` asks for."""
    project, whole = pool.project, sum(shares.values())
    shares = {name: float(share / whole) for name, share in shares.items() if share > 0}
    pools = {name: pool.domains[name] for name in shares}
    folders, stream = folder_names(pool.domains), None
    stages = earlier_stages(arm.after).values()
    require_same_rows(pool, stages, runtime)
    used = usage(pools, stages)
    if layout := layout_for(project.trainer, arm):
        stream, limited_by = plan_stream(pool, shares, arm, layout, used, runtime)
        files: dict[str, tuple[PlannedFile, ...]] = dict.fromkeys(pools, ())
        sizes = {name: [domain.text_bytes] for name, domain in stream.domains.items()}
        steady = round(min(checked_fraction(stream.text_bytes, 1), 1) * stream.text_bytes)
        notes = (*repeat_notes(stream.text_bytes, arm.run_bytes or 0), *cut_notes(stream, pool))
        notes += _validation_notes(stream, list(stages))
    else:
        if arm.format:
            _check_format(EXTENSIONS[arm.format], project.trainer)
        if arm.format in ("jsonl", "parquet"):
            pools = {name: _as_rows(domain, runtime) for name, domain in pools.items()}
        selection = select_text(pools, shares, arm, used, project.seed, runtime)
        files = {
            name: tuple(_files(folders[name], selection.domains[name], arm, project.trainer))
            for name in pools
        }
        sizes = {name: [file.text.size for file in files[name]] for name in pools}
        steady, limited_by, notes = steady_bytes(sizes), selection.limited_by, selection.notes
    text_bytes = sum(map(sum, sizes.values()))
    objects = objects_by_domain(pool.listings, list(pools))
    plan = ArmPlan(
        settings=arm,
        seed=project.seed,
        steady_bytes=steady,
        limited_by=limited_by,
        trainer=project.trainer,
        evals=pool.evals,
        waivers=project.waivers,
        reworded=project.leaks.reworded,
        notes=notes,
        domains={
            name: PlannedDomain(
                folder=folders[name],
                settings=project.domains[name],
                asked=shares[name],
                achieved=shares[name] if stream else sum(sizes[name]) / text_bytes,
                text_bytes=sum(sizes[name]),
                earlier_bytes=used[name].earlier_bytes,
                available_bytes=domain.domain_bytes,
                unfetched_bytes=domain.unfetched_bytes,
                objects=objects.get(name, ()),
                files=files[name],
                held_out=domain.held_out_records,
                held_out_id=domain.held_out_set.id if domain.held_out_set else "",
                dropped=domain.dropped,
                common_text=domain.common_text,
            )
            for name, domain in pools.items()
        },
        index=pool.index,
        stream=stream,
        held_out=project.held_out,
        eval_objects=pool.eval_objects,
    )
    return replace(
        plan,
        notes=(
            *plan.notes,
            *_size_notes(plan),
            *_estimate_notes(pool, arm),
            *_format_notes(files.values(), plan.trainer),
        ),
    )


def _validation_notes(stream: StreamPlan, stages: Sequence[Manifest]) -> tuple[str, ...]:
    if not (stream.layout.validation and stages) or stages[-1].domains.keys() == stream.domains.keys():
        return ()
    return (
        "Its validation set has other domains than that of the stage before, so their validation losses "
        "cannot be compared.",
    )


def _files(folder: str, epochs: Epochs, arm: Arm, trainer: Trainer) -> Iterator[PlannedFile]:
    namer = Namer()
    for repeat, epoch in enumerate(epochs):
        for text in sorted(epoch, key=lambda text: (text.file.name, text.spans)):
            file = text.file
            extension = EXTENSIONS[arm.format] if arm.format else file_extension(file, trainer)
            path = f"{folder}/{namer.unique(file_stem(file), extension)}"
            in_format = not arm.format or extension == file.format.extension == ".txt"
            is_piece = not (text.linkable and in_format)
            reading = converted_options(path) if arm.format and is_piece else file.reading
            yield PlannedFile(path, text, is_piece, reading, repeat, file.name if text.scan.matches else "")


def _size_notes(plan: ArmPlan) -> Iterator[str]:
    arm, limiter = plan.settings, plan.limited_by
    if arm.run_bytes:
        return
    if arm.size and abs(plan.text_bytes / arm.size - 1) > _SIZE_NOTED:
        yield (
            f"The arm is {format_size(plan.text_bytes)}, not {format_size(arm.size)}: at that size "
            "the shares would hold only with a cut inside a line."
        )
    if limiter and (unused := 1 - plan.domains[limiter].passes / arm.max_epochs) > _SIZE_NOTED:
        smaller = f"The arm is {unused:.0%} smaller than {limiter} allows, so that its files stay whole."
        yield Message(smaller, " For the rest, give ", Setting("size"), ".")


def _estimate_notes(pool: DataPool, arm: Arm) -> Iterator[str]:
    """Say so if shares follow sizes that the fetched files give only roughly."""
    errors = {
        name: RemoteText(listing.remote, pool.domains[name].files).error
        for name, listing in pool.listings.items()
        if listing.remote and arm.price in ("size", "temperature") and name not in arm.pin
    }
    if rough := [f"{name} {error:.0%}" for name, error in errors.items() if error > _ERROR_NOTED]:
        yield Message(
            f"The shares follow sizes that differ much from file to file. Standard errors: {listed(rough)}. ",
            "For certain shares, give ", Setting("shares"), ".",
        )  # fmt: skip


def _format_notes(domains: Iterable[Sequence[PlannedFile]], trainer: Trainer) -> Iterator[str]:
    kinds = {format_of(file.path).family for files in domains for file in files}
    if len(kinds) > 1 and not trainer.extensions:
        mixed = f"The arm mixes formats ({', '.join(sorted(kinds))}). For a trainer that reads only one, "
        yield Message(mixed, "such as Hugging Face datasets, build it with ", Setting("format"), ".")


def _check_format(extension: str, trainer: Trainer) -> None:
    if not accepts(trainer, f"arm{extension}"):
        cause = f"the trainer accepts {', '.join(trainer.extensions)}, not {extension}."
        raise MixkitError(cause, "Change one.", setting="format")
    if format_of(extension).is_read_raw(trainer):
        cause = f"the trainer takes {extension} as raw bytes, syntax and all."
        raise MixkitError(cause, "Use text.", setting="format")


def _as_rows(pool: DomainPool, runtime: Runtime) -> DomainPool:
    """Count the newline that a plain file without a last one gains as a row."""
    small = [each for each in pool.slices if each.file.plain and each.size < _SMALL_DOCUMENT]
    gains = runtime.map(_lacks_newline, small, label="Sizing rows", cost=lambda each: each.size)
    longer = {each.file.path for each, gain in zip(small, gains, strict=True) if gain}
    slices = (each._replace(size=each.size + (each.file.path in longer)) for each in pool.slices)
    return replace(pool, slices=tuple(slices))


def _lacks_newline(text: FileSlice) -> bool:
    stop = text.spans[-1].stop
    return read_text(text.file, stop - 1, stop) != b"\n"
