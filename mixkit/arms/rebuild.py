"""Recover the plan of an arm from its manifest, with the corpus where it lies now."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from msgspec import structs

from mixkit.arms.layouts import converts, layout_for
from mixkit.arms.manifest import ArmDomain, Manifest, UsedText, recast
from mixkit.arms.paths import PathLike
from mixkit.arms.plan import ArmPlan, PlannedDomain, PlannedFile
from mixkit.arms.remote_sources import for_rebuild, lacks_topics
from mixkit.arms.select.pool import list_sources, read_domains
from mixkit.arms.select.remote_files import objects_by_domain
from mixkit.arms.select.slices import FileSlice
from mixkit.arms.select.stages import used_text
from mixkit.arms.stream.plan import StreamDomain, StreamPlan
from mixkit.benchmarks.remote_sets import refresh_sets
from mixkit.config import Domain, LeakSettings, Project
from mixkit.corpus import Format, Listing, format_of
from mixkit.corpus.batch import total_size
from mixkit.corpus.remote.view import RemoteView
from mixkit.corpus.tokenizer import load_tokenizer
from mixkit.errors import Message, MixkitError, Setting
from mixkit.leaks import build_index, eval_sets
from mixkit.remote import Changed
from mixkit.remote.store import url_of
from mixkit.runtime import Runtime
from mixkit.units import listed


def replan(manifest: Manifest, project: Project, evals: Iterable[PathLike], runtime: Runtime) -> ArmPlan:
    """Find each source by its content. The project's paths replace the recorded ones of the same name."""
    _check_paths(manifest)
    settings = {name: _moved(name, domain.settings, project) for name, domain in manifest.domains.items()}
    sets = manifest.evals | eval_sets(project, evals, runtime.state)
    eval_objects = refresh_sets(sets, runtime)
    now = {(each.url, each.etag) for each in eval_objects}
    if changed := [each.url for each in manifest.eval_objects if (each.url, each.etag) not in now]:
        runtime.reporter.note(f"Changed since the build, and checked as it is now: {listed(changed)}.")
    index = build_index(sets, runtime, LeakSettings(manifest.reworded))
    moved = Project(domains=settings, trainer=manifest.trainer)
    listings = _listed(manifest, moved, runtime)
    files = read_domains(listings, index, runtime)

    found = {name: _find_sources(domain, files[name]) for name, domain in manifest.domains.items()}
    if missing := dict.fromkeys(
        f"{name}: {url_of(file.source) or file.source}"
        for name, domain in manifest.domains.items()
        for file in (*used_text(domain), *domain.validation)
        if file.source not in found[name]
    ):
        raise MixkitError(
            f"The corpus has no file with the text and format of {len(missing):,} of the arm's sources "
            f"({listed(list(missing))}).",
            Message(
                "Restore them, or give each domain's place with ", Setting("domains", {"NAME": "PATH"}), "."
            ),
        )
    objects = objects_by_domain(listings, list(manifest.domains))
    domains = {
        name: replace(_planned(domain, found[name]), settings=settings[name], objects=objects.get(name, ()))
        for name, domain in manifest.domains.items()
    }
    return recast(
        manifest,
        ArmPlan,
        domains=domains,
        evals=sets,
        index=index,
        stream=_stream(manifest, found),
        eval_objects=eval_objects,
    )


def _listed(manifest: Manifest, moved: Project, runtime: Runtime) -> dict[str, Listing]:
    """List the domains. Of a remote one, only the arm's sources are fetched."""
    unfitted = {
        name: domain
        for name, domain in moved.domains.items()
        if domain.is_remote and lacks_topics(name, domain, runtime)
    }
    if unfitted:  # the topics were found in the sample
        list_sources(replace(moved, domains=unfitted), True, RemoteView(runtime))
    try:
        view = for_rebuild(manifest, moved.domains, runtime)
        return list_sources(moved, converts(manifest.trainer, manifest.settings), view)
    except Changed as error:
        remedy = Message(
            "Restore what the arm was built from, or give a copy with ",
            Setting("domains", {"NAME": "PATH"}),
            ".",
        )
        raise Changed(*error.urls, remedy=remedy) from None


def _moved(name: str, built: Domain, project: Project) -> Domain:
    """Give a domain the paths that the project has for it, or for the domain that it is a label of."""
    now = project.domains.get(name) or project.domains.get(built.split_from(name), built)
    return replace(built, path=now.path, attributes=now.attributes or built.attributes)


def _stream(manifest: Manifest, found: Mapping[str, Mapping[str, FileSlice]]) -> StreamPlan | None:
    """Plan a stream of the very spans that the manifest records."""
    record, name, layout = (
        manifest.stream,
        manifest.trainer.tokenizer,
        layout_for(manifest.trainer, manifest.settings),
    )
    if not (record and layout):
        return None

    def held(domain: str, text: UsedText) -> FileSlice:
        return found[domain][text.source]._replace(spans=text.spans, size=total_size(text.spans))

    domains = {
        name: StreamDomain(
            domain.text_bytes,
            1.0,
            domain.longest_document or domain.text_bytes,
            [held(name, text) for text in domain.validation],
            recorded=[(held(name, text), text.times) for text in domain.used],
        )
        for name, domain in manifest.domains.items()
    }
    tokenizer = load_tokenizer(name) if name and record.tokenizer_digest else None
    checksums = {shard.path: shard.checksum for shard in record.shards}
    in_tokens = bool(manifest.settings.tokens)
    return StreamPlan(layout, tokenizer, in_tokens, record.planned_bytes, manifest.seed, domains, checksums)


def _check_paths(manifest: Manifest) -> None:
    """Refuse a path that would lead a build out of its folder, since a manifest may come from anywhere."""
    for domain in manifest.domains.values():
        for file in domain.files:
            folder, _, name = file.path.partition("/")
            if folder != domain.folder or not folder or folder[0] == "." or "/" in name:
                raise MixkitError(f"The manifest lists {file.path!r}, which no arm can hold.", "Restore it.")


def _find_sources(domain: ArmDomain, files: Sequence[FileSlice]) -> dict[str, FileSlice]:
    """Find a file of its own for each recorded path. Among identical files, one of the same name is first."""
    digests = {text.source: text.digest for text in (*used_text(domain), *domain.validation)}
    digests |= {held.source: held.digest for held in domain.held_out}
    digests |= {drop.source: drop.digest for drop in domain.dropped}
    present: dict[tuple[str, Format], list[FileSlice]] = {}
    for each in files:
        present.setdefault((each.scan.digest, format_of(each.file.path)), []).append(each)
    wanted: dict[tuple[str, Format], list[str]] = {}
    for source, digest in digests.items():
        wanted.setdefault((digest, format_of(source)), []).append(source)

    found: dict[str, FileSlice] = {}
    for key, sources in wanted.items():
        names = set(map(os.path.basename, sources))
        identical = sorted(
            present.get(key, ()),
            key=lambda each: (os.path.basename(each.file.path) not in names, each.file.path),
        )
        found |= dict(zip(sorted(sources), identical, strict=False))
    return found


def _planned(domain: ArmDomain, found: Mapping[str, FileSlice]) -> PlannedDomain:
    files = []
    for file in domain.files:
        source = found[file.source]
        text = source._replace(spans=file.spans or source.spans, size=file.text_bytes)
        files.append(
            PlannedFile(
                file.path,
                text,
                bool(file.spans or source.scan.loose),
                file.reading,
                file.repeat,
                file.origin,
                file.digest,
            )
        )
    paths = {source: each.file.path for source, each in found.items()}
    held_out = tuple(
        structs.replace(held, source=paths.get(held.source, held.source)) for held in domain.held_out
    )
    dropped = tuple(
        structs.replace(drop, source=paths.get(drop.source, drop.source)) for drop in domain.dropped
    )
    return recast(domain, PlannedDomain, files=tuple(files), held_out=held_out, dropped=dropped)
