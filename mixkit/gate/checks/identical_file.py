"""Catch separate files with the same text. Real corpora have some, so this only warns."""

from mixkit.gate.check import Assertions, Need, check
from mixkit.gate.evidence import Evidence


@check("identical-file", Need.TEXT, severity="warning")
def identical_file(evidence: Evidence) -> Assertions:
    """In a folder without a manifest, no two files have the same text."""
    first_names: dict[str, str] = {}
    for name, scan in () if evidence.manifest else evidence.content.scans.items():
        first = first_names.setdefault(scan.digest, name)
        if scan.text_bytes and evidence.stamps[first][:2] != evidence.stamps[name][:2]:
            yield identical_file.finding(
                name, f"This has the same text as {first}.", "Remove it, unless the repeat is meant."
            )
        else:
            yield None
