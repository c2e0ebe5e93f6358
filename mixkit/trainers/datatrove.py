"""Hand an arm to datatrove, as Python that makes a reader for each domain and format."""

from mixkit.errors import MixkitError
from mixkit.trainers.base import CountedArm, Snippet, TrainerKind
from mixkit.trainers.file_groups import CONVERT, file_groups


def _export(arm: CountedArm) -> Snippet:
    calls = ""
    for name in arm.amounts:
        for group in file_groups(arm.verified, name):
            reader = group.format.datatrove_reader
            if not (reader and group.pattern and group.field) or "." in group.field:
                raise MixkitError("datatrove has no reader for this text.", CONVERT, path=group.paths[0])
            calls += (
                f"    {reader}({group.folder!r}, glob_pattern={group.pattern!r}, text_key={group.field!r}),\n"
            )
    return Snippet(
        f"from datatrove.pipeline.readers import JsonlReader, ParquetReader\n\nreaders = [\n{calls}]"
    )


TRAINER = TrainerKind("bytes", _export)
