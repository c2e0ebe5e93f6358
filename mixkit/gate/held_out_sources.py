"""Open the source files of an arm's held-out text as the build read them, and see which have changed."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from mixkit import corpus
from mixkit.arms import HeldOut, Manifest, converts
from mixkit.arms.held_out.earlier_draws import recorded_set
from mixkit.arms.held_out.sets import HeldOutSet, read_sets
from mixkit.arms.remote_sources import as_fetched
from mixkit.arms.select.slices import FileSlice
from mixkit.config import Project, Trainer
from mixkit.corpus import FileScan, ReadOptions, SourceFile
from mixkit.corpus.batch import total_size
from mixkit.errors import MixkitError
from mixkit.runtime import Runtime


class HeldOutSources:
    """The files that an arm's held-out text was drawn from, where they still have the recorded text."""

    def __init__(self, manifest: Manifest, runtime: Runtime) -> None:
        self.manifest, self.runtime = manifest, runtime
        self.changed: set[str] = set()
        self.is_incomplete = False
        self.unconfirmed: set[str] = set()
        """The domains with a source that is gone, whose copies cannot be told from the overlap."""

    @cached_property
    def cut(self) -> list[FileSlice]:
        """The held-out slices of the sources that gave up only a part of their text."""
        return [each for name in self.manifest.domains for each in self.held_out(name, whole=False)]

    def held_out(self, domain: str, whole: bool = True) -> list[FileSlice]:
        """Give the held-out slices of the sources that can be opened. Their scans are only as recorded."""
        built = self.manifest.domains[domain]
        records = [each for each in built.held_out if whole or is_partly_held_out(each)]
        files = self._open(domain, records)
        return [
            FileSlice.whole(files[each.source], FileScan(each.text_bytes, digest=each.digest)).only(
                each.spans
            )
            for each in records
            if each.source in files
        ]

    def _open(self, domain: str, records: Sequence[HeldOut]) -> dict[str, SourceFile]:
        """Open the sources as the build read them, by path."""
        built, is_converted = (
            self.manifest.domains[domain],
            converts(self.manifest.trainer, self.manifest.settings),
        )
        trainer = (
            Trainer(tokenizer=self.manifest.trainer.tokenizer) if is_converted else self.manifest.trainer
        )
        if built.settings.chooses_rows:
            return self._chosen_rows.get(domain, {}) if records else {}
        readings = {} if is_converted else {file.source: file.reading for file in built.files}
        plain = ReadOptions(fasta_headers=built.settings.fasta_headers)
        opened = (corpus.source_file(each.source, readings.get(each.source, plain)) for each in records)
        files = {file.path: file for file in opened if isinstance(file, SourceFile)}
        unread = [file for path, file in files.items() if path not in readings]
        detected, _ = corpus.detect_read_options(
            unread, trainer, self.runtime, built.settings.field, built.settings.tokenizer or ""
        )
        return files | {file.path: file for file in detected if isinstance(file, SourceFile)}

    @cached_property
    def _chosen_rows(self) -> dict[str, dict[str, SourceFile]]:
        """The sources of the domains that have only some rows of them."""
        domains = {
            name: domain for name, domain in self.manifest.domains.items() if domain.settings.chooses_rows
        }
        paths = {name: [each.source for each in domain.held_out] for name, domain in domains.items()}
        view, readable = as_fetched(self.manifest, self.runtime)
        settings = {name: readable[name] for name in domains if name in readable}
        return corpus.reopen(settings, paths, self.manifest.trainer.tokenizer, view)

    def read_sets(self, domains: Sequence[str]) -> dict[str, HeldOutSet]:
        """Read the held-out text of those domains whose sources are all there, and unchanged."""
        blanks = {name: recorded_set(self.manifest, name, Project()) for name in domains}
        slices = {
            name: [each for each in self.held_out(name) if (each.file.path, each.spans) in drawn]
            for name, blank in blanks.items()
            for drawn in [{(held.source, held.spans) for held in blank.sources}]
        }
        every = [each for own in slices.values() for each in own]
        scans = corpus.scan([each.file for each in every], self.runtime)
        self.changed = {
            each.file.path for each, now in zip(every, scans, strict=True) if now.digest != each.scan.digest
        }
        whole = [
            (blanks[name], list({each.scan.digest: each for each in own}.values()))
            for name, own in slices.items()
            if own and len(own) == len(blanks[name].sources) and not self.changed & {e.file.path for e in own}
        ]
        with suppress(MixkitError):  # one has changed just now
            return {each.domain: each for each in read_sets(whole, self.runtime)}
        return {}


def is_partly_held_out(held: HeldOut) -> bool:
    """Say whether a source gave up only some of its text."""
    return total_size(held.spans) < held.text_bytes
