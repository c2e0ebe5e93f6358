"""Links to folders. Some loaders follow them and some do not, so the mixture depends on the loader."""

from mixkit.gate.check import Defect, Outcome, check
from mixkit.gate.evidence import Evidence


@check("folder-link")
def folder_link(evidence: Evidence) -> Outcome:
    """No link leads to a folder."""
    defects = (
        Defect(
            name,
            f"This is a link to the folder {target}. Loaders such as `datasets` skip what it holds.",
            "Replace it with a real folder that has a link for each file, as `mixkit build-arm` makes.",
        )
        for name, target in evidence.tree.odd("folder-link").items()
    )
    return Outcome(len(evidence.names), defects)
