"""Write a planned folder arm's links and pieces, and make its manifest from what was written."""

import os
from collections.abc import Mapping
from pathlib import Path

from mixkit.arms.manifest import SHARE_TOLERANCE, ArmDomain, ArmFile, Manifest, recast
from mixkit.arms.paths import relative_from
from mixkit.arms.plan import ArmPlan, PlannedFile
from mixkit.arms.select.slices import FileSlice
from mixkit.arms.write.pieces import shared_place, write_missing
from mixkit.corpus import require_unchanged
from mixkit.runtime import Runtime


def fill_folder(
    plan: ArmPlan, staged: Path, folder: Path, shared_in: Path | None, runtime: Runtime
) -> dict[str, list[ArmFile]]:
    """Write the pieces and the links into `staged`. The links are spelled for the folder's final place."""
    for domain in plan.domains.values():
        (staged / domain.folder).mkdir()
    pieces = [piece for domain in plan.domains.values() for piece in domain.pieces]
    places = {
        piece.key: shared_place(shared_in, piece) if shared_in else f"{staged}/{piece.path}"
        for piece in pieces
    }
    read_back = write_missing(plan, {places[piece.key]: piece for piece in pieces}, runtime)

    files: dict[str, list[ArmFile]] = {name: [] for name in plan.domains}
    with runtime.reporter.progress(
        "Linking", sum(len(each.files) for each in plan.domains.values())
    ) as advance:
        for name, domain in plan.domains.items():
            spell = relative_from(folder / domain.folder)
            for file in domain.files:
                held, path = (
                    read_back[places[file.key]] if file.is_piece else file.text,
                    f"{staged}/{file.path}",
                )
                require_unchanged(file.text.file)
                target = held.file.path
                if link := target != path:
                    os.symlink(
                        os.path.basename(target) if file.is_piece and not shared_in else spell(target), path
                    )
                files[name].append(_record(file, held, link))
                advance(1)
    return files


def _record(planned: PlannedFile, held: FileSlice, link: bool) -> ArmFile:
    """Record one file. `held` is the piece that was written for it, or the source that it links to."""
    return ArmFile(
        path=planned.path,
        source=planned.text.file.path,
        text_bytes=held.scan.text_bytes,
        documents=held.scan.documents,
        disk_bytes=held.file.stamp.size,
        digest=held.scan.digest,
        reading=planned.reading,
        link=link,
        spans=planned.text.spans if planned.is_piece else (),
        source_digest=planned.text.scan.digest if planned.is_piece else "",
        repeat=planned.repeat,
        origin=planned.origin,
    )


def folder_manifest(plan: ArmPlan, files: Mapping[str, list[ArmFile]]) -> Manifest:
    """Make the manifest, with every total and achieved share counted from the files that were written."""
    sizes = {name: sum(file.text_bytes for file in files[name]) for name in files}
    domains = {
        name: recast(
            domain,
            ArmDomain,
            files=tuple(files[name]),
            achieved=sizes[name] / sum(sizes.values()),
            text_bytes=sizes[name],
            documents=sum(file.documents for file in files[name]),
            copied_bytes=sum(
                {(file.source, file.spans): file.text_bytes for file in files[name] if file.spans}.values()
            ),
        )
        for name, domain in plan.domains.items()
    }
    totals = {"text_bytes": sum(sizes.values()), "run_bytes": plan.settings.run_bytes, "stream": None}
    return recast(plan, Manifest, domains=domains, tolerance=SHARE_TOLERANCE, **totals)
