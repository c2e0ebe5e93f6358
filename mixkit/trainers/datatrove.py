"""Hand an arm to datatrove, as Python that makes a reader for each domain and format, or one for a stream."""

import os

from mixkit.errors import MixkitError
from mixkit.trainers.base import CountedArm, Snippet, TrainerKind
from mixkit.trainers.file_groups import CONVERT, FileGroup, file_groups

_PROGRAM = """\
from datatrove.pipeline.readers import JsonlReader, ParquetReader

readers = [
{}]"""


def _export(arm: CountedArm) -> Snippet:
    if arm.is_stream:
        ending = os.path.splitext(arm.shards()[0])[1]
        reader = "ParquetReader" if ending == ".parquet" else "JsonlReader"
        calls = [f"{reader}({arm.placed(arm.verified.path)!r}, glob_pattern='*{ending}')"]
    else:
        calls = [_call(group, arm) for name in arm.amounts for group in file_groups(arm.verified, name)]
    return Snippet(_PROGRAM.format("".join(f"    {call},\n" for call in calls)))


def _call(group: FileGroup, arm: CountedArm) -> str:
    if not (group.reader and group.pattern and group.flat_field):
        raise MixkitError("datatrove has no reader for this text.", CONVERT, path=group.files[0].path)
    folder = arm.placed(group.folder)
    return f"{group.reader}({folder!r}, glob_pattern={group.pattern!r}, text_key={group.field!r})"


TRAINER = TrainerKind("bytes", ("folder", "stream"), _export, reads_urls=True)
