"""Give each domain the held-out text that was drawn for it before, and draw only where there is none."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from mixkit.arms.held_out.converted import draw_as_unconverted
from mixkit.arms.held_out.copies import find_held_out_copies
from mixkit.arms.held_out.draw import draw_held_out
from mixkit.arms.held_out.sets import (
    HeldOutSet,
    as_held_out,
    held_out_id,
    id_in,
    load_sets,
    own_sources,
    read_sets,
    save_set,
    slices_of,
)
from mixkit.arms.known import known_arms
from mixkit.arms.layouts import converts
from mixkit.arms.manifest import Manifest, load_manifest
from mixkit.arms.paths import manifest_path
from mixkit.arms.select.remote_files import HeldOutFiles
from mixkit.arms.select.slices import FileSlice, total
from mixkit.config import Project
from mixkit.errors import MixkitError
from mixkit.runtime import Runtime
from mixkit.runtime.shared_reads import run_together

_STILL_THERE = 0.25  # of a set's text, by which a domain whose files have all changed is still the same one


class HeldOutDraws:
    """The draws that a project has made, from its state folder and from its arms' manifests.

    The arms `like` decide for the domains that they hold. Other arms are also looked for beside `near`.
    """

    def __init__(
        self, project: Project, runtime: Runtime, like: Sequence[Manifest] = (), near: Sequence[Path] = ()
    ) -> None:
        self.project, self.runtime, self.like, self.near = project, runtime, like, near
        self.kept = load_sets(runtime.state)
        self.within: Mapping[str, HeldOutFiles] = {}
        """For a remote domain, the files to draw from."""

    def sources(self, convert: bool) -> set[tuple[str, str]]:
        """Name the domain and the path of each file that an earlier draw took text from."""
        sets = [each for each in (*self.kept, *self._in_manifests()) if self._fits(each, convert)]
        sets += (self._recorded(arm, name) for arm in self.like for name in arm.domains)
        return {(each.domain, held.source) for each in sets for held in each.sources}

    def choose(self, files: Mapping[str, Sequence[FileSlice]], convert: bool) -> dict[str, HeldOutSet]:
        """Find or draw the set of each domain that can spare any text, and keep the new ones."""
        chosen, blanks = {}, []
        draws = run_together(lambda name: self._find_or_draw(name, files[name], convert), list(files))
        for (name, own), (found, slices) in zip(files.items(), draws, strict=True):
            if found and found.text:
                chosen[name] = found
            elif found:
                blanks.append((replace(found, known=tuple(self._known(found, own))), slices))
        for each in read_sets(blanks, self.runtime):
            chosen[each.domain] = replace(each, order=len(self.kept))
            self.kept.append(chosen[each.domain])
            save_set(chosen[each.domain], self.runtime)
        return chosen

    def _known(self, found: HeldOutSet, files: Sequence[FileSlice]) -> Iterator[str]:
        """Yield the digests of the files that the domain had at the draw, or that an arm holds in full.

        For a recovered draw, those are the files that are older than the first manifest that records it.
        """
        if not found.recovered:
            yield from (each.scan.digest for each in files)
            return
        domains = [
            (age, each) for age, arm in self._arms for each in arm.domains.values() if id_in(each) == found.id
        ]
        held = {file.source_digest or file.digest for _, domain in domains for file in domain.files}
        held |= {text.digest for _, domain in domains for text in domain.used}
        held -= {each.digest for _, domain in domains for each in domain.held_out if each.copy}
        held |= {each.digest for each in found.sources}
        drawn_at = min((age for age, _ in domains), default=math.inf)
        yield from (
            each.scan.digest
            for each in files
            if each.scan.digest in held or each.file.stamp.ctime_ns <= drawn_at
        )

    def fitting(self, name: str, convert: bool) -> list[HeldOutSet]:
        """List the kept sets that were drawn for a domain of this name, with the project's settings."""
        return [each for each in self.kept if each.domain == name and self._fits(each, convert)]

    def _fits(self, kept: HeldOutSet, convert: bool) -> bool:
        return (kept.settings, kept.raw) == (
            self.project.held_out,
            () if convert else self.project.trainer.raw,
        )

    def _find_or_draw(
        self, name: str, files: Sequence[FileSlice], convert: bool
    ) -> tuple[HeldOutSet | None, list[FileSlice]]:
        """Return a set, which lacks its text if it is new, and its slices."""
        if arm := next((each for each in self.like if name in each.domains), None):
            kept = [each for each in self.kept if each.id == id_in(arm.domains[name])]
            found = next((each for each in kept if each.domain == name), None) or self._recorded(arm, name)
        elif not (found := self._find(name, files, convert)):  # type: ignore[assignment]
            drawn = self._draw(name, files, convert)
            sources, raw = tuple(map(as_held_out, drawn)), () if convert else self.project.trainer.raw
            found = HeldOutSet(
                id="",
                domain=name,
                settings=self.project.held_out,
                raw=raw,
                sources=sources,
                parts=(),
                text=b"",
            )
        slices = slices_of(found.sources, files)
        if found.text:
            return found, slices
        sources = tuple(map(as_held_out, slices))
        is_whole = found.id and len(sources) == len({each.digest for each in found.sources})
        new = replace(found, id=found.id if is_whole else held_out_id(sources), domain=name, sources=sources)
        return new if slices else None, slices

    def _draw(self, name: str, files: Sequence[FileSlice], convert: bool) -> list[FileSlice]:
        budget = None
        if within := self.within.get(name):
            files, budget = [each for each in files if each.file.path in within.paths], within.budget

        def unconverted(seen: Sequence[FileSlice]) -> list[FileSlice]:
            if self.project.trainer.raw and (kept := self.choose({name: seen}, False)):
                return slices_of(kept[name].sources, seen)
            return draw_held_out(seen, self.project.held_out, self.runtime, budget)

        if convert:
            return draw_as_unconverted(files, self.project.trainer, unconverted, self.runtime)
        return draw_held_out(files, self.project.held_out, self.runtime, budget)

    def _find(self, name: str, files: Sequence[FileSlice], convert: bool) -> HeldOutSet | None:
        """Find the first draw from these files: under the domain's name, or a whole one under another."""
        digests = {each.scan.digest for each in files}
        for sets in (self.kept, self._in_manifests()) if self.project.held_out.share else ():
            fitting = [each for each in sets if self._fits(each, convert)]
            for same_name, needed in ((True, all), (True, any), (False, all)):
                for each in fitting:
                    if (each.domain == name) == same_name and needed(
                        held.digest in digests for held in each.sources
                    ):
                        return each
        for each in self.fitting(name, convert):
            if total(find_held_out_copies([each], files, self.runtime)[0]) >= _STILL_THERE * len(each.text):
                return each
        return None

    def _in_manifests(self) -> Iterator[HeldOutSet]:
        """Yield the draws that only manifests record. One of version 1 is taken to have today's settings."""
        kept = {each.id for each in self.kept}
        for _, arm in self._arms:
            sets = (replace(self._recorded(arm, name), recovered=True) for name in arm.domains)
            yield from (each for each in sets if each.sources and each.id not in kept)

    @cached_property
    def _arms(self) -> list[tuple[int, Manifest]]:
        """The project's manifests, oldest first, each with the time at which it was written."""
        manifests = []
        for folder in known_arms(self.runtime.state, self.near):
            with suppress(MixkitError, OSError):  # the gate reports a damaged manifest
                manifests.append((manifest_path(folder).stat().st_mtime_ns, load_manifest(folder)))
        return manifests

    def _recorded(self, arm: Manifest, name: str) -> HeldOutSet:
        return recorded_set(arm, name, self.project)


def recorded_set(arm: Manifest, name: str, project: Project) -> HeldOutSet:
    """Describe the draw that a manifest records for a domain. It lacks the text."""
    return HeldOutSet(
        id=id_in(arm.domains[name]),
        domain=name,
        settings=arm.held_out or project.held_out,
        raw=() if converts(arm.trainer, arm.settings) else arm.trainer.raw,
        sources=tuple(own_sources(arm.domains[name])),
        parts=(),
        text=b"",
    )
