"""Hand an arm to any trainer that reads a folder of files."""

from shlex import quote

from mixkit.trainers.base import CountedArm, Snippet, TrainerKind


def _export(arm: CountedArm) -> Snippet:
    extensions = sorted({file.format.extension for files in arm.verified.domains.values() for file in files})
    note = f"The trainer must follow links and read all of {', '.join(extensions)}. Many skip files silently."
    return Snippet(f"--data {quote(str(arm.verified.path))}", [note])


TRAINER = TrainerKind("bytes", _export)
