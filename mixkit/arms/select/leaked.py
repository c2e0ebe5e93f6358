"""Find the text of a domain that must be left out because of the eval sets."""

from collections.abc import Sequence

from mixkit.arms.manifest import Dropped
from mixkit.arms.names import file_extension, file_stem
from mixkit.arms.select.slices import FileSlice, total
from mixkit.config import Project
from mixkit.leaks import EvalIndex, Leak, spans_to_drop, waives
from mixkit.runtime import Runtime


def drop_leaks(
    project: Project, domain: str, folder: str, files: Sequence[FileSlice], index: EvalIndex, runtime: Runtime
) -> list[Dropped]:
    """Find the eval files among `files`, and the spans that hold leaks which are not waived."""
    dropped, region = [], index.region()
    leaking: list[tuple[FileSlice, list[Leak]]] = []
    for each in files:
        file = each.file
        if file.stamp[:2] in region:
            dropped.append(Dropped(file.path, each.scan.digest, each.spans, ()))
        elif each.scan.matches:
            in_arm = f"{folder}/{file_stem(file)}{file_extension(file, project.trainer)}"
            names = (in_arm, f"{domain}/{file.name}")
            if leaks := [
                leak
                for leak in index.leaks(each.scan.matches)
                if not any(waives(waiver, leak.item, leak.own_id, *names) for waiver in project.waivers)
            ]:
                leaking.append((each, leaks))
    found = runtime.map(
        _dropped, leaking, total(files), label="Taking leaks out", cost=lambda job: job[0].file.stamp.size
    )
    return dropped + found


def _dropped(leaking: tuple[FileSlice, list[Leak]], domain_bytes: int) -> Dropped:
    (file, found, _, _), leaks = leaking
    items = tuple(dict.fromkeys(leak.item for leak in leaks))
    return Dropped(file.path, found.digest, tuple(spans_to_drop(file, found, leaks, domain_bytes)), items)
