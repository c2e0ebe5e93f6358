"""An arm before it is written: its manifest, with the sizes of its pieces still estimated."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from mixkit.arms.drift import steady_bytes
from mixkit.arms.manifest import SHARE_TOLERANCE, ArmDomain, ArmFile, HeldOut, Manifest, totalled
from mixkit.arms.names import Namer, file_extension, file_stem, folder_names
from mixkit.arms.select.pool import DataPool, DomainPool
from mixkit.arms.select.selection import Epochs
from mixkit.arms.select.sizing import choose_text
from mixkit.arms.select.slices import FileSlice
from mixkit.config import Arm, Trainer
from mixkit.corpus import accepts, converted_reading, format_of, read_text
from mixkit.errors import MixkitError
from mixkit.leaks import EvalIndex
from mixkit.runtime import Runtime
from mixkit.units import format_size

EXTENSIONS = {"jsonl": ".jsonl", "parquet": ".parquet", "text": ".txt"}

_BLOCK_BYTES = 4096  # what a file system spends on a link or a small file
_SMALL_DOCUMENT = 20_000
_SIZE_NOTED = 0.02


@dataclass(frozen=True)
class ArmPlan:
    manifest: Manifest
    sources: Mapping[str, FileSlice]
    """By path, the files that pieces are cut from."""
    index: EvalIndex | None
    repeated: Mapping[str, float] | None = None
    """The part of each domain's held-out text that the arm's domains hold elsewhere, where that is known."""

    @property
    def domains(self) -> dict[str, ArmDomain]:
        return self.manifest.domains

    @property
    def disk_bytes(self) -> int:
        """About how much space the tree takes."""
        return sum(_BLOCK_BYTES + (0 if file.link else file.disk_bytes) for file in self.manifest.files)


def plan_arm(pool: DataPool, shares: Mapping[str, float], arm: Arm, runtime: Runtime) -> ArmPlan:
    """Choose the text that gives `shares`, at the size, repeats and format that `arm` asks for."""
    project = pool.project
    whole = sum(shares.values())
    shares = {name: float(share / whole) for name, share in shares.items() if share > 0}
    pools = {name: pool.domains[name] for name in shares}
    if arm.format:
        _check_format(EXTENSIONS[arm.format], project.trainer)
    if arm.format in ("jsonl", "parquet"):
        pools = {name: _as_rows(domain_pool, runtime) for name, domain_pool in pools.items()}
    sized = choose_text(pools, shares, arm, project.seed, runtime)

    folders = folder_names(pool.domains)
    domains = {
        name: ArmDomain(
            folder=folders[name],
            settings=project.domains[name],
            asked=shares[name],
            available_bytes=domain_pool.available_bytes,
            files=_files(folders[name], sized.chosen[name], arm, project.trainer),
            held_out=tuple(
                HeldOut(file.path, scan.digest, scan.text_bytes, spans)
                for file, scan, spans, _ in domain_pool.withheld
            ),
            dropped=domain_pool.dropped,
        )
        for name, domain_pool in pools.items()
    }
    manifest = totalled(
        Manifest(
            name=None,
            settings=arm,
            seed=project.seed,
            text_bytes=0,
            tolerance=SHARE_TOLERANCE,
            run_bytes=arm.run_bytes,
            steady_bytes=steady_bytes(
                {name: [file.text_bytes for file in of.files] for name, of in domains.items()}
            ),
            limited_by=sized.limited_by,
            trainer=project.trainer,
            evals=pool.evals,
            waivers=project.waivers,
            notes=sized.notes,
            domains=domains,
            anchors=None,
        )
    )
    sources = {part.file.path: part for epochs in sized.chosen.values() for epoch in epochs for part in epoch}
    return ArmPlan(replace(manifest, notes=(*manifest.notes, *_notes(manifest))), sources, pool.index)


def _files(folder: str, epochs: Epochs, arm: Arm, trainer: Trainer) -> tuple[ArmFile, ...]:
    namer, files = Namer(), []
    written = set()
    for repeat, epoch in enumerate(epochs):
        for part in sorted(epoch, key=lambda of: (of.file.name, of.spans)):
            file, scan = part.file, part.scan
            extension = EXTENSIONS[arm.format] if arm.format else file_extension(file, trainer)
            path = f"{folder}/{namer.unique(file_stem(file), extension)}"
            origin = file.name if scan.marks else ""
            if part.linkable and (
                not arm.format or (arm.format == "text" and file.format.extension == ".txt")
            ):
                sizes = (scan.text_bytes, scan.documents, file.stamp.size)
                files.append(
                    ArmFile(path, file.path, *sizes, scan.digest, file.reading, repeat=repeat, origin=origin)
                )
                continue
            fraction = part.size / scan.text_bytes
            files.append(
                ArmFile(
                    path,
                    file.path,
                    text_bytes=part.size,
                    documents=max(round(scan.documents * fraction), 1),
                    disk_bytes=part.size if arm.format else round(file.stamp.size * fraction),
                    digest="",
                    reading=converted_reading(path) if arm.format else file.reading,
                    link=(file.path, part.spans) in written,
                    spans=part.spans,
                    source_digest=scan.digest,
                    repeat=repeat,
                    origin=origin,
                )
            )
            written.add((file.path, part.spans))
    return tuple(files)


def _notes(manifest: Manifest) -> Iterable[str]:
    size = manifest.settings.size
    if size and not manifest.run_bytes and abs(manifest.text_bytes / size - 1) > _SIZE_NOTED:
        yield (
            f"The arm is {format_size(manifest.text_bytes)}, not {format_size(size)}: at that size "
            "the shares would hold only with a cut inside a line."
        )
    if (limiter := manifest.limited_by) and not manifest.run_bytes:
        used = manifest.domains[limiter].epochs / manifest.settings.max_epochs
        if 1 - used > _SIZE_NOTED:
            yield (
                f"The arm is {1 - used:.0%} smaller than {limiter} allows, which spares cutting its text. "
                "For the rest, give --size."
            )
    kinds = {format_of(file.path).container.replace("jsonl", "json") for file in manifest.files}
    if len(kinds) > 1 and not manifest.trainer.extensions:
        yield (
            f"The tree mixes formats ({', '.join(sorted(kinds))}). For a trainer that reads only one, "
            "such as Hugging Face datasets, build it with --format."
        )


def _check_format(extension: str, trainer: Trainer) -> None:
    if not accepts(trainer, f"arm{extension}"):
        raise MixkitError(
            f"format: the trainer accepts {', '.join(trainer.extensions)}, not {extension}. Change one."
        )
    if extension[1:] in trainer.raw:
        raise MixkitError(f"format: the trainer takes {extension} as raw bytes, syntax and all. Use text.")


def _as_rows(domain_pool: DomainPool, runtime: Runtime) -> DomainPool:
    """The sizes once converted: a plain file that lacks a last newline gains one as a row."""
    small = [part for part in domain_pool.parts if part.file.plain and part.size < _SMALL_DOCUMENT]
    gains = runtime.map(_lacks_newline, small, label="Sizing rows", cost=lambda part: part.size)
    longer = {part.file.path for part, gain in zip(small, gains, strict=True) if gain}
    parts = (part._replace(size=part.size + (part.file.path in longer)) for part in domain_pool.parts)
    return replace(domain_pool, parts=tuple(parts))


def _lacks_newline(part: FileSlice) -> bool:
    stop = part.spans[-1].stop
    return read_text(part.file, stop - 1, stop) != b"\n"
