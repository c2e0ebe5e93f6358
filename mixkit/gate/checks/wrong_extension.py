"""Catch files that the trainer would skip because of their names."""

from mixkit.config import Trainer
from mixkit.corpus import accepts
from mixkit.gate.check import Assertions, check
from mixkit.gate.evidence import Evidence

_FIX = "Give it the ending of its format, add its ending to trainer.extensions, or remove it from the arm."


@check("wrong-extension")
def wrong_extension(evidence: Evidence) -> Assertions:
    """The trainer accepts every file's extension."""
    if evidence.trainer_name != "folder":  # `wrong-layout` knows what these trainers read
        return iter(())
    trainers = dict.fromkeys([evidence.trainer, *([evidence.manifest.trainer] if evidence.manifest else [])])
    wrong = {
        name: _why(trainer) for trainer in trainers for name in evidence.stamps if not accepts(trainer, name)
    }
    return wrong_extension.each(evidence.stamps, wrong, _FIX)


def _why(trainer: Trainer) -> str:
    if trainer.extensions:
        return f"The trainer reads only {', '.join(trainer.extensions)}, so it would skip this file."
    return "The name ends in no known text or data format, so a trainer would skip this file."
