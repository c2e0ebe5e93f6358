"""Hand an arm to nanoGPT, as the argument of its `train.py`."""

from shlex import quote

from mixkit.trainers.base import CountedArm, Snippet, TrainerKind

_DEFAULT_VOCABULARY = 50304


def width_notes(arm: CountedArm) -> list[str]:
    """Say what to change in a script that is written for GPT-2's vocabulary in 16 bits."""
    assert arm.tokenizer
    size, dtype = arm.tokenizer.vocab_size, arm.tokenizer.dtype
    notes = [f"It holds {arm.tokens():,} tokens as {dtype.name}, from a vocabulary of {size:,}."]
    if size > _DEFAULT_VOCABULARY:
        notes.append(f"Raise vocab_size in the training script to {size:,} or more.")
    if dtype.itemsize > 2:
        notes.append(f"Change uint16 to {dtype.name} in its data loader, or it will read other tokens.")
    return notes


def _export(arm: CountedArm) -> Snippet:
    """Give an absolute path, which replaces the `data/` that nanoGPT joins it to."""
    return Snippet(quote(f"--dataset={arm.verified.path}"), width_notes(arm))


TRAINER = TrainerKind("tokens", ("nanogpt",), _export)
