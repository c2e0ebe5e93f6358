"""Files that do not look like data, in a tree with no manifest to say what belongs there."""

from mixkit.corpus import clutter
from mixkit.gate.check import Assertions, check
from mixkit.gate.evidence import Evidence
from mixkit.gate.tree import TOP


@check("stray-file", severity="warning")
def stray_file(evidence: Evidence) -> Assertions:
    """A tree without a manifest holds no README or the like, and no file beside its domains' folders."""
    names, files = () if evidence.manifest or evidence.stream else evidence.stamps, evidence.tree.files
    causes = dict.fromkeys(files.get(TOP, ()) if len(files) > 1 else (), "This lies in no domain's folder")
    causes |= {name: "This does not look like data" for name in names if clutter(name)}
    wrong = {name: f"{cause}, yet a trainer may read it." for name, cause in causes.items()}
    return stray_file.each(names, wrong, "Move it out of the arm, unless it is data.")
