"""Catch files that do not look like data, in an arm with no manifest to say what belongs there."""

from mixkit.corpus import clutter, not_data
from mixkit.gate.check import Assertions, check
from mixkit.gate.evidence import Evidence
from mixkit.gate.tree import TOP


@check("stray-file", severity="warning")
def stray_file(evidence: Evidence) -> Assertions:
    """A folder without a manifest holds only data, all in domains' folders."""
    names, files = () if evidence.manifest or evidence.stream else evidence.stamps, evidence.tree.files
    causes = dict.fromkeys(files.get(TOP, ()) if len(files) > 1 else (), "This lies in no domain's folder")
    causes |= {name: "This does not look like data" for name in names if clutter(name)}
    skip = len(evidence.tree.path(""))
    for folder in evidence.content.files.values() if names else ():
        causes |= {
            path[skip:]: f"This does not look like data ({why})" for path, why in not_data(folder).items()
        }
    wrong = {name: f"{cause}, yet a trainer may read it." for name, cause in causes.items()}
    return stray_file.each(names, wrong, "Move it out of the arm, unless it is data.")
