"""Tokens that the trainer's tokenizer would not have made."""

from mixkit.corpus.tokenizer import load_tokenizer
from mixkit.errors import Message, Setting
from mixkit.gate.check import Assertions, Need, check
from mixkit.gate.evidence import Evidence
from mixkit.gate.tree import TOP


@check("changed-tokenizer", Need.MANIFEST)
def changed_tokenizer(evidence: Evidence) -> Assertions:
    """Your tokenizer gives the same ids as the one that built the arm."""
    assert evidence.manifest
    stream, built = evidence.manifest.stream, evidence.manifest.trainer.tokenizer
    if stream and stream.tokenizer_digest and (name := evidence.tokenizer):
        other = (
            f"{name} has changed since"
            if name == built
            else f"the trainer's is {name}, which gives other ids"
        )
        fix = Message(
            "Build the arm again with ", Setting("tokenizer", name), ", or name the tokenizer that it has."
        )
        same = load_tokenizer(name).digest == stream.tokenizer_digest
        yield (
            None
            if same
            else changed_tokenizer.finding(TOP, f"The arm was built with {built}, but {other}.", fix)
        )
