"""Hand an arm to modded-nanogpt, as the lines of its `Hyperparameters` that name the data."""

from shlex import join

from mixkit.trainers.base import CountedArm, Snippet, TrainerKind
from mixkit.trainers.nanogpt import width_notes

_GPT2_END_OF_TEXT = 50256


def _export(arm: CountedArm) -> Snippet:
    assert arm.tokenizer
    [training], [validation] = arm.shard_globs(), arm.shard_globs("validation")
    # It scores whole batches, whose sizes are powers of two, and reads one token past the last.
    tokens = 1 << (max(arm.tokens("validation") - 1, 1).bit_length() - 1)
    lines = [
        f"train_files: str = {training!r}",
        f"val_files: str = {validation!r}",
        f"val_tokens: int = {tokens}",
    ]
    notes = [
        *width_notes(arm),
        f"Keep the validation batch at {tokens:,} tokens or fewer.",
        f"For llm.c, give {join(['-i', training, '-j', validation])}",
    ]
    if arm.tokenizer.end_of_text != _GPT2_END_OF_TEXT:
        notes.append(f"Change {_GPT2_END_OF_TEXT}, where a document begins, to {arm.tokenizer.end_of_text}.")
    return Snippet("\n".join(lines), notes)


TRAINER = TrainerKind("tokens", ("modded-nanogpt",), _export)
