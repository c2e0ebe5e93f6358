"""Write a planned arm, as a folder or a stream, and put it in place with its manifests."""

import errno
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path

from mixkit import stored
from mixkit.arms.manifest import Manifest, manifest_text
from mixkit.arms.outputs import check_apart
from mixkit.arms.paths import MANIFEST, MARKDOWN, ROW_INDEX, ArmPaths, PathLike
from mixkit.arms.plan import ArmPlan
from mixkit.arms.select.stages import earlier_stages
from mixkit.arms.stream.resume import scratch_folder
from mixkit.arms.write import swap
from mixkit.arms.write.drops import write_drops
from mixkit.arms.write.folder import fill_folder, folder_manifest
from mixkit.arms.write.guards import check_replaceable
from mixkit.arms.write.markdown import markdown_text
from mixkit.arms.write.pieces import using_shared_pieces
from mixkit.arms.write.set_aside import set_aside, users_work
from mixkit.arms.write.stream import write_stream
from mixkit.errors import Message, MixkitError, Setting
from mixkit.remote.cleaning import add_user
from mixkit.runtime import Runtime
from mixkit.stored import free_bytes
from mixkit.units import format_size

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_ESTIMATE_ERROR = 4  # a build that needs this many times the free space is refused before it starts


def write_arm(plan: ArmPlan, destination: PathLike, runtime: Runtime, share_pieces: bool = False) -> Manifest:
    """Put the arm at `destination`, whole or not at all.

    Pieces are regular files in the arm. With `share_pieces` they are links into the state folder.
    """
    with written(plan, destination, runtime, share_pieces) as manifest:
        return manifest


@contextmanager
def written(
    plan: ArmPlan, destination: PathLike, runtime: Runtime, share_pieces: bool = False, repair: bool = False
) -> Iterator[Manifest]:
    """Do as `write_arm`, and keep other builds of the same arm waiting until the context ends.

    What the user has changed in the old arm is set aside. With `repair`, so is all that would be refused.
    """
    paths, state = ArmPaths.of(destination), Path(os.path.realpath(runtime.state))
    sources = {f"the domain {name}": domain.settings.sources for name, domain in plan.domains.items()}
    check_apart(
        paths.folder, sources | {f"the eval set {k}": each.path for k, each in plan.evals.items()}, state
    )
    if os.path.realpath(paths.folder) in earlier_stages(plan.settings.after):
        remedy = Message("Give this stage a folder of its own with ", Setting("out"), ".")
        raise MixkitError(
            "is an earlier stage of this arm, which would replace it.", remedy, path=paths.folder
        )
    with swap.claimed(paths), ExitStack() as later:
        check_replaceable(paths, repair)
        for domain in plan.domains.values():
            for each in domain.objects[:1]:
                add_user(each.source, paths.folder)

        def commit(staged: Path, sidecars: Mapping[str, Path]) -> None:
            if not share_pieces:  # a search's arms are its own
                set_aside(paths, users_work(paths, plan.index, runtime), runtime)
            swap.commit(paths, staged, sidecars)

        try:
            if not share_pieces and plan.disk_bytes > _ESTIMATE_ERROR * free_bytes(paths.folder):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            if plan.stream:
                with scratch_folder(paths.scratch, plan.stream.key, later) as scratch:
                    staged = swap.new_staging_folder(paths)
                    manifest, index = write_stream(plan, paths, scratch, staged, runtime)
                    sidecars = write_drops(plan, paths) | {ROW_INDEX: index}
                    commit(staged, sidecars | _write_manifests(manifest, paths))
            else:
                with using_shared_pieces(state, paths.folder) if share_pieces else nullcontext():
                    staged = swap.new_staging_folder(paths)
                    files = fill_folder(plan, staged, paths.folder, state if share_pieces else None, runtime)
                    manifest = folder_manifest(plan, files)
                    sidecars = {} if share_pieces else write_drops(plan, paths)
                    commit(staged, sidecars | _write_manifests(manifest, paths))
        except OSError as error:
            if error.errno not in _NO_ROOM:
                raise
            raise MixkitError(
                f"{os.strerror(error.errno)}. What was there is unchanged. The arm needs "
                f"about {format_size(plan.disk_bytes)}.",
                Message("Free some space, or give a smaller ", Setting("size"), "."),
                path=paths.folder,
            ) from error
        yield manifest


def remove_arm(arm: PathLike) -> None:
    """Delete an arm that mixkit built, with its manifests. An absent one is fine."""
    paths = ArmPaths.of(arm)
    with swap.claimed(paths):
        check_replaceable(paths)
        swap.discard(paths)


def _write_manifests(manifest: Manifest, paths: ArmPaths) -> dict[str, Path]:
    staged = {suffix: paths.work / f"new{suffix}" for suffix in (MANIFEST, MARKDOWN)}
    stored.write_text(staged[MANIFEST], manifest_text(manifest, paths.folder.parent))
    stored.write_text(staged[MARKDOWN], markdown_text(manifest, paths.folder.parent))
    return staged
