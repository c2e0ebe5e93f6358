"""A plan to a tree and its manifests."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from mixkit.arms.manifest import ArmFile, Manifest, manifest_text, totalled
from mixkit.arms.paths import ArmPaths, PathLike, Referrer
from mixkit.arms.plan import ArmPlan
from mixkit.arms.write import swap
from mixkit.arms.write.guards import check_apart, check_replaceable
from mixkit.arms.write.markdown import markdown_text
from mixkit.arms.write.pieces import shared_place, using_store, write_missing
from mixkit.corpus import Span
from mixkit.errors import MixkitError
from mixkit.runtime import Runtime
from mixkit.units import format_size

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_ESTIMATE_ERROR = 4  # a build that needs this many times the free space is refused before it starts


def write_arm(plan: ArmPlan, destination: PathLike, runtime: Runtime, share_pieces: bool = False) -> Manifest:
    """Put the arm at `destination`, whole or not at all.

    Pieces are regular files in the tree. With `share_pieces` they are links into the state folder.
    """
    with written(plan, destination, runtime, share_pieces) as manifest:
        return manifest


@contextmanager
def written(
    plan: ArmPlan, destination: PathLike, runtime: Runtime, share_pieces: bool = False
) -> Iterator[Manifest]:
    """`write_arm`, keeping other builds of the same arm waiting until the block ends."""
    paths, state = ArmPaths.of(destination), Path(os.path.realpath(runtime.state))
    check_apart(paths.tree, {name: of.settings for name, of in plan.domains.items()}, state)
    check_apart(paths.tree, plan.manifest.evals, state)
    with swap.claimed(paths):
        check_replaceable(paths)
        try:
            if not share_pieces and plan.disk_bytes > _ESTIMATE_ERROR * free_bytes(paths.tree):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            with using_store(state, paths.tree) if share_pieces else nullcontext():
                staged = swap.stage(paths)
                manifest = _fill(plan, staged, paths.tree, state if share_pieces else None, runtime)
                folder = paths.tree.parent
                swap.commit(paths, staged, manifest_text(manifest, folder), markdown_text(manifest, folder))
        except OSError as error:
            if error.errno not in _NO_ROOM:
                raise
            raise MixkitError(
                f"{paths.tree}: {os.strerror(error.errno)}. What was there is unchanged. The arm needs "
                f"about {format_size(plan.disk_bytes)}. Free some space, or give a smaller --size."
            ) from error
        yield manifest


def remove_arm(arm: PathLike) -> None:
    """Delete an arm that mixkit built, with its manifests. An absent one is fine."""
    paths = ArmPaths.of(arm)
    with swap.claimed(paths):
        check_replaceable(paths)
        swap.discard(paths)


def free_bytes(path: Path) -> int:
    """The free space where `path` would be made."""
    return shutil.disk_usage(next(folder for folder in path.absolute().parents if folder.exists())).free


def _fill(plan: ArmPlan, staged: Path, tree: Path, store: Path | None, runtime: Runtime) -> Manifest:
    """Write the pieces and the links into `staged`. The links are spelled for the tree's final place."""
    place_of: dict[tuple[str, tuple[Span, ...]], str] = {}
    places: dict[str, ArmFile] = {}
    for domain in plan.domains.values():
        (staged / domain.folder).mkdir()
        for file in domain.files:
            if not file.link:
                place = shared_place(store, file) if store else f"{staged}/{file.path}"
                place_of[file.source, file.spans], places[place] = place, file
    pieces = write_missing(plan, places, runtime)

    domains = {}
    with runtime.reporter.progress("Linking", sum(len(of.files) for of in plan.domains.values())) as advance:
        for name, domain in plan.domains.items():
            refer, files = Referrer(tree / domain.folder), []
            for file in domain.files:
                target = file.source
                if file.spans:
                    place = place_of[file.source, file.spans]
                    target = place if store else os.path.basename(place)
                    link = file.link or bool(store)
                    file = structs.replace(
                        pieces[place], path=file.path, source=file.source, repeat=file.repeat, link=link
                    )
                if file.link:
                    os.symlink(refer(target), f"{staged}/{file.path}")
                files.append(file)
                advance(1)
            domains[name] = replace(domain, files=tuple(files))
    return totalled(replace(plan.manifest, domains=domains))
