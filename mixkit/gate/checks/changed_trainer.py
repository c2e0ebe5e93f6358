"""Catch an arm that was weighed for a trainer that reads its files in another way."""

from mixkit.errors import Message, Setting
from mixkit.gate.check import REBUILD, Assertions, Need, check
from mixkit.gate.evidence import Evidence
from mixkit.gate.tree import TOP


@check("changed-trainer", Need.MANIFEST)
def changed_trainer(evidence: Evidence) -> Assertions:
    """`[trainer]` reads the same text from each file as at the build."""
    assert evidence.manifest
    built, now = evidence.manifest.trainer, evidence.trainer
    settings = {"raw": (sorted(built.raw), sorted(now.raw)), "nested": (built.nested, now.nested)}
    fix = Message(f"{REBUILD} Or give the arm's own configuration with ", Setting("config"), ".")
    for key, (before, after) in settings.items():
        message = f"The shares were counted with trainer.{key} = {before}, but the configuration has {after}."
        yield None if before == after else changed_trainer.finding(TOP, message, fix)
