"""Catch one file that a trainer would read under two names."""

from mixkit.arms import ArmFile
from mixkit.gate.check import Assertions, check
from mixkit.gate.evidence import Evidence


@check("doubled-file")
def doubled_file(evidence: Evidence) -> Assertions:
    """No file appears under two names, unless the manifest records the repeat."""
    listed = evidence.listed
    first_names: dict[tuple[int, int], str] = {}
    for name in sorted(evidence.stamps, key=listed.__contains__, reverse=True):  # blame the unlisted name
        first = first_names.setdefault(evidence.stamps[name][:2], name)
        if first == name or _meant(listed.get(first), listed.get(name)):
            yield None
        else:
            yield doubled_file.finding(
                name,
                f"This is the same file as {first}, so its text counts twice.",
                "Remove one of the two. To repeat a domain on purpose, build with max_epochs.",
            )


def _meant(first: object, second: object) -> bool:
    """Whether the two are a recorded repeat, or two sources with the same text that the disk stores once."""
    if not isinstance(first, ArmFile) or not isinstance(second, ArmFile) or first.digest != second.digest:
        return False
    return (first.source, first.spans, first.repeat) != (second.source, second.spans, second.repeat)
