"""Find again the remote files that an arm was built from, and those that `clean` must leave it."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from mixkit.arms.known import known_arms
from mixkit.arms.manifest import ArmDomain, Manifest, load_manifest
from mixkit.arms.paths import manifest_path
from mixkit.arms.select.pool import DataPool, read_domains, reading_trainer
from mixkit.arms.select.remote_files import path_ends
from mixkit.arms.select.slices import FileSlice
from mixkit.arms.select.stages import used_text
from mixkit.config import Domain
from mixkit.corpus import list_domains
from mixkit.corpus.remote.view import RemoteView
from mixkit.corpus.topics.storage import model_path
from mixkit.errors import MixkitError
from mixkit.remote import RemoteObject
from mixkit.remote.store import KEY, url_of
from mixkit.runtime import Runtime


def sources_of(domain: ArmDomain) -> set[str]:
    """List the files that an arm took text from, or kept text of out."""
    return {
        *(each.source for each in (*used_text(domain), *domain.validation)),
        *(each.source for each in domain.held_out),
        *(each.source for each in domain.dropped),
    }


def for_rebuild(manifest: Manifest, now: Mapping[str, Domain], runtime: Runtime) -> RemoteView:
    """Give a view in which each remote domain is the arm's sources: the recorded versions, or where the
    domain has moved, the files of the same names.
    """
    view = RemoteView(runtime)
    view.catalogs = {}
    for domain, names in _by_objects(now).items():
        built = [manifest.domains[name] for name in names]
        sources = {source for each in built for source in sources_of(each)}
        if _objects(built) and all(each.settings.objects.real == domain.real for each in built):
            urls = set(map(url_of, sources))
            catalog = view.pin(domain, _objects(built))
            view.choose(domain, (at for at, file in enumerate(catalog.files) if file.path in urls))
        else:
            view.list_all([domain])
            files, ends = (
                view.catalogs[domain].files,
                {end for source in sources for end in path_ends(source)},
            )
            names_only = {os.path.basename(source) for source in sources}
            same = [at for at, file in enumerate(files) if file.name in ends]
            if len(same) < len(sources):
                same = [at for at, file in enumerate(files) if os.path.basename(file.name) in names_only]
            view.choose(domain, same or view.catalogs[domain].least)
    return view


def as_fetched(
    manifest: Manifest, runtime: Runtime, held_out_only: bool = True
) -> tuple[RemoteView, dict[str, Domain]]:
    """Give a view in which each remote domain is the copies of the arm's sources, which needs no network.

    Also give the domains that can be read so.
    """
    view = RemoteView(runtime)
    view.catalogs = {}
    domains = {
        name: each.settings
        for name, each in manifest.domains.items()
        if not (each.settings.is_remote and lacks_topics(name, each.settings, runtime))
    }
    for domain, names in _by_objects(domains).items():
        built = [manifest.domains[name] for name in names]
        held = {each.source for own in built for each in own.held_out}
        held = held if held_out_only else held.union(*map(sources_of, built))
        if not view.pin_copies(domain, _objects(built), set(filter(os.path.exists, held))):
            domains = {name: each for name, each in domains.items() if name not in names}
    return view, domains


def in_earlier_arms(pool: DataPool, runtime: Runtime) -> Iterator[FileSlice]:
    """Yield the files that the project's arms took from its remote domains, which this pool may lack."""
    now = pool.project.domains | pool.other_domains
    for folder in known_arms(runtime.state) if any(each.is_remote for each in now.values()) else ():
        with suppress(MixkitError):  # the gate reports it, and later its files count as new
            view, domains = as_fetched(load_manifest(folder), runtime, held_out_only=False)
            for name, domain in domains.items():
                if domain.is_remote and name in now and domain.is_same_text(now[name]):
                    listings = list_domains(
                        {name: domain}, reading_trainer(pool.project, pool.converted), view
                    )
                    yield from read_domains(listings, pool.index, runtime, pool.hashed_one_in)[name]


def lacks_topics(name: str, domain: Domain, runtime: Runtime) -> bool:
    """Say whether the domain has topics that are yet to be found, which takes its usual sample."""
    return (
        bool(domain.topics) and not model_path(domain.split_from(name), domain.topics or 0, runtime).exists()
    )


def keys_needed(folder: Path) -> set[str]:
    """List the entries of a store that an arm's manifest names, even a damaged one, or its links lead to."""
    places = [os.readlink(link) for link in folder.glob("*/*") if link.is_symlink()]
    with suppress(OSError):
        places.append(manifest_path(folder).read_text(errors="replace"))
    return {key for each in places for key in KEY.findall(each)}


def _by_objects(domains: Mapping[str, Domain]) -> dict[Domain, list[str]]:
    groups: dict[Domain, list[str]] = {}
    for name, domain in domains.items():
        if domain.is_remote:
            groups.setdefault(domain.objects, []).append(name)
    return groups


def _objects(domains: list[ArmDomain]) -> list[RemoteObject]:
    """List the objects of the domains that share them. The first label of a split records them for all."""
    return list({each.url: each for domain in domains for each in domain.objects}.values())
