"""Catch files that the manifest lists and the arm lacks."""

from mixkit.gate.check import REBUILD, Assertions, Need, check
from mixkit.gate.evidence import Evidence
from mixkit.gate.tree import folder_of
from mixkit.units import format_size


@check("missing-file", Need.MANIFEST)
def missing_file(evidence: Evidence) -> Assertions:
    """Every file in the manifest is in the arm."""
    stamps, irregular = evidence.stamps, evidence.tree.irregular
    for name, file in evidence.listed.items():
        if name in stamps or name in irregular or folder_of(name) in irregular:
            yield None
        else:
            yield missing_file.finding(
                name, f"This file, with {format_size(file.text_bytes)} of text, is gone.", REBUILD
            )
