"""Files that the manifest lists and the tree lacks."""

from mixkit.gate.check import REBUILD, Defect, Need, Outcome, check
from mixkit.gate.evidence import Evidence
from mixkit.gate.tree import folder_of
from mixkit.units import format_size


@check("missing-file", Need.MANIFEST)
def missing_file(evidence: Evidence) -> Outcome:
    """Every file of the manifest is in the tree."""
    stamps, oddities = evidence.stamps, evidence.tree.oddities
    defects = (
        Defect(name, f"This file, with {format_size(file.text_bytes)} of text, is gone.", REBUILD)
        for name, file in evidence.listed.items()
        if name not in stamps and name not in oddities and folder_of(name) not in oddities
    )
    return Outcome(len(evidence.listed), defects)
