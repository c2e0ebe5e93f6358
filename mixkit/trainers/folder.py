"""Hand an arm to any trainer that reads a folder of files."""

from shlex import quote

from mixkit.trainers.base import CountedArm, Snippet, TrainerKind


def _export(arm: CountedArm) -> Snippet:
    extensions = sorted({file.format.extension for files in arm.verified.domains.values() for file in files})
    note = f"The trainer must follow links and read all of {', '.join(extensions)}. Many skip files silently."
    in_order = "The trainer may read the shards in sorted order. The text is their `text` column."
    return Snippet(f"--data {quote(arm.placed(arm.verified.path))}", [in_order if arm.is_stream else note])


TRAINER = TrainerKind("bytes", ("folder", "stream"), _export, reads_urls=True)
