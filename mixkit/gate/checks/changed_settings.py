"""Catch an arm that is no longer the one that the configuration asks for."""

from mixkit.arms.configured import changes
from mixkit.config import Unconfigured
from mixkit.gate.check import REBUILD, Assertions, Need, check
from mixkit.gate.evidence import Evidence
from mixkit.gate.tree import TOP
from mixkit.stored import to_json


@check("changed-settings", Need.MANIFEST)
def changed_settings(evidence: Evidence) -> Assertions:
    """The configuration has not changed for this arm since its build."""
    assert evidence.manifest
    if isinstance(evidence.project, Unconfigured):
        return
    found = changes(evidence.manifest, evidence.project, evidence.tree.root)
    each = "; ".join(f"{key} was {to_json(built)}, and is now {to_json(now)}" for key, built, now, _ in found)
    message = f"The configuration has changed since the build: {each}."
    yield changed_settings.finding(TOP, message, REBUILD) if found else None
