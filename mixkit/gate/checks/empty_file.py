"""Files that give the trainer nothing."""

from mixkit.gate.check import Defect, Outcome, check, fix_for
from mixkit.gate.evidence import Evidence


@check("empty-file")
def empty_file(evidence: Evidence) -> Outcome:
    """Every file has bytes and, where it was read, text."""
    causes = {name: "The file has no bytes." for name, stamp in evidence.stamps.items() if not stamp.size}
    causes |= {
        name: "The file has bytes, but none of them is text."
        for name, scan in evidence.content.scans.items()
        if not scan.text_bytes
    }
    defects = (Defect(name, cause, fix_for(evidence, name, "Restore it.")) for name, cause in causes.items())
    return Outcome(len(evidence.stamps), defects)
