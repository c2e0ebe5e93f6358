"""Catch links to folders. Some loaders follow them and some do not, so the mixture depends on the loader."""

from mixkit.gate.check import Assertions, check
from mixkit.gate.evidence import Evidence


@check("folder-link")
def folder_link(evidence: Evidence) -> Assertions:
    """No link leads to a folder."""
    wrong = {
        name: f"This is a link to the folder {target}. Loaders such as `datasets` skip what it holds."
        for name, target in evidence.tree.irregular_of("folder-link").items()
    }
    fix = "Replace it with a real folder that has a link for each file."
    return folder_link.each(evidence.names, wrong, fix)
