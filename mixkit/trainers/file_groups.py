"""Group a domain's files by how they are read, for the trainers that read an arm's own files."""

import glob
import os
from typing import Any, NamedTuple

from mixkit.corpus import Format, ReadOptions, SourceFile, format_of, read_records
from mixkit.errors import Message, Setting
from mixkit.gate import VerifiedArm

CONVERT = Message("Build the arm with ", Setting("format", "jsonl"), ".")


class FileGroup(NamedTuple):
    """Files of one domain that one call of a loader can read."""

    format: Format
    """Plain text for files that are taken whole."""
    field: str | None
    """The one field, perhaps dotted, whose string is the text. None if the text is put together."""
    folder: str
    files: list[SourceFile]
    pattern: str | None
    """A glob, from the domain's folder, that finds exactly these files."""

    @property
    def flat_field(self) -> str | None:
        """The field, if it is not nested."""
        return None if "." in (self.field or ".") else self.field

    @property
    def reader(self) -> str | None:
        """The datatrove reader for these files. Levanter reads the same formats."""
        if self.format.may_be_one_value and all(file.handler.rows_are_lines(file) for file in self.files):
            return format_of(".jsonl").datatrove_reader
        return self.format.datatrove_reader

    @property
    def globs(self) -> list[str]:
        if self.pattern:
            return [f"{glob.escape(self.folder)}/{self.pattern}"]
        return [glob.escape(file.path) for file in self.files]


def file_groups(arm: VerifiedArm, name: str) -> list[FileGroup]:
    """Group the files of the domain `name` by their extension and read options."""
    alike: dict[tuple[str, ReadOptions], list[SourceFile]] = {}
    for file in arm.domains[name]:
        alike.setdefault((file.format.extension, file.reading), []).append(file)
    groups, folder = [], os.path.join(arm.path, arm.manifest.domains[name].folder)
    for (extension, options), files in alike.items():
        paths, plain = [file.path for file in files], files[0].plain
        matching = [file.path for file in arm.domains[name] if file.path.endswith(extension)]
        field = None if plain else _only_field(paths[0], options.fields)
        pattern = f"*{extension}" if matching == paths else None
        groups.append(
            FileGroup(format_of(".txt") if plain else files[0].format, field, folder, files, pattern)
        )
    return groups


def text_field(groups: list[FileGroup]) -> str | None:
    """Name the top-level field that holds the text of all these files, if one does."""
    fields = {group.flat_field for group in groups}
    return fields.pop() if len(fields) == 1 else None


def _only_field(path: str, fields: tuple[str, ...]) -> str | None:
    if len(fields) != 1:
        return None
    for record in read_records(path):
        value: Any = record
        for key in fields[0].split("."):
            value = value.get(key) if isinstance(value, dict) else value and [value]
        if value:
            return fields[0] if isinstance(value, str) else None
    return None
