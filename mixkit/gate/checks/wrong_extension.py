"""Files that the trainer would skip because of their names."""

from mixkit.config import Trainer
from mixkit.corpus import accepts
from mixkit.gate.check import Defect, Outcome, check
from mixkit.gate.evidence import Evidence

_FIX = "Give it the ending of its format, add its ending to trainer.extensions, or remove it from the arm."


@check("wrong-extension")
def wrong_extension(evidence: Evidence) -> Outcome:
    """The trainer profile accepts the name of every file."""
    trainers = dict.fromkeys([evidence.trainer, *([evidence.manifest.trainer] if evidence.manifest else [])])
    refused = {
        name: trainer for trainer in trainers for name in evidence.stamps if not accepts(trainer, name)
    }
    defects = (Defect(name, _why(trainer), _FIX) for name, trainer in refused.items())
    return Outcome(len(evidence.stamps), defects)


def _why(trainer: Trainer) -> str:
    if trainer.extensions:
        return f"The trainer reads only {', '.join(trainer.extensions)}, so it would skip this file."
    return "The name ends in no known text or data format, so a trainer would skip this file."
