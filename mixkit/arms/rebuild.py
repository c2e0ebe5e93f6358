"""The plan that a manifest records, pointed at the corpus where it lies now."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from msgspec import structs

from mixkit.arms.manifest import ArmDomain, Manifest
from mixkit.arms.paths import PathLike
from mixkit.arms.plan import ArmPlan
from mixkit.arms.select.pool import list_sources, read_domains
from mixkit.arms.select.slices import FileSlice
from mixkit.config import Project
from mixkit.corpus import Format, format_of
from mixkit.errors import MixkitError
from mixkit.leaks import build_index, eval_sets
from mixkit.runtime import Runtime

_SHOWN = 10


def replan(manifest: Manifest, project: Project, evals: Iterable[PathLike], runtime: Runtime) -> ArmPlan:
    """Find each source by its content. The project's paths replace the recorded ones of the same name."""
    _check_paths(manifest)
    settings = {
        name: replace(of.settings, path=project.domains.get(name, of.settings).path)
        for name, of in manifest.domains.items()
    }
    sets = manifest.evals | eval_sets(project, evals, runtime.state)
    index = build_index(sets, runtime)
    moved_project = Project(domains=settings, trainer=manifest.trainer)
    files = read_domains(list_sources(moved_project, bool(manifest.settings.format), runtime), index, runtime)

    found = {name: _find(of, files[name]) for name, of in manifest.domains.items()}
    missing = dict.fromkeys(
        f"{name}: {file.source}"
        for name, of in manifest.domains.items()
        for file in of.files
        if file.source not in found[name]
    )
    if missing:
        listed = "".join(f"\n  {line}" for line in list(missing)[:_SHOWN])
        raise MixkitError(
            f"The corpus has no file with the text and format of {len(missing):,} of the arm's sources. "
            f"Give each domain's place with --corpus NAME=PATH, or restore the files:{listed}"
        )
    domains = {
        name: replace(_moved(of, found[name]), settings=settings[name])
        for name, of in manifest.domains.items()
    }
    sources = {part.file.path: part for of in found.values() for part in of.values()}
    return ArmPlan(replace(manifest, domains=domains, evals=sets), sources, index)


def _check_paths(manifest: Manifest) -> None:
    """A manifest comes from elsewhere, and must not lead a build out of its tree."""
    for domain in manifest.domains.values():
        for file in domain.files:
            folder, _, name = file.path.partition("/")
            if folder != domain.folder or not folder or folder[0] == "." or "/" in name:
                raise MixkitError(f"The manifest lists {file.path!r}, which no arm can hold. Restore it.")


def _find(domain: ArmDomain, parts: Sequence[FileSlice]) -> dict[str, FileSlice]:
    """A file of its own for each recorded path. Among identical files, one of the same name comes first."""
    digests = {file.source: file.source_digest or file.digest for file in domain.files}
    digests |= {of.source: of.digest for of in domain.held_out}
    digests |= {of.source: of.digest for of in domain.dropped}
    twins: dict[tuple[str, Format], list[FileSlice]] = {}
    for part in parts:
        twins.setdefault((part.scan.digest, format_of(part.file.path)), []).append(part)
    wanted: dict[tuple[str, Format], list[str]] = {}
    for source, digest in digests.items():
        wanted.setdefault((digest, format_of(source)), []).append(source)

    found: dict[str, FileSlice] = {}
    for key, sources in wanted.items():
        names = set(map(os.path.basename, sources))
        named_alike = sorted(
            twins.get(key, ()), key=lambda of: (os.path.basename(of.file.path) not in names, of.file.path)
        )
        found |= dict(zip(sorted(sources), named_alike, strict=False))
    return found


def _moved(domain: ArmDomain, found: Mapping[str, FileSlice]) -> ArmDomain:
    paths = {source: part.file.path for source, part in found.items()}
    return replace(
        domain,
        files=tuple(
            structs.replace(
                file,
                source=paths[file.source],
                disk_bytes=file.disk_bytes if file.spans else found[file.source].file.stamp.size,
            )
            for file in domain.files
        ),
        held_out=tuple(structs.replace(of, source=paths.get(of.source, of.source)) for of in domain.held_out),
        dropped=tuple(structs.replace(of, source=paths.get(of.source, of.source)) for of in domain.dropped),
    )
