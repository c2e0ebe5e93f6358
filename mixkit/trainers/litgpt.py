"""Hand an arm to litgpt, as shell commands that set the arguments of `litgpt pretrain`."""

from shlex import quote

from mixkit.errors import Message, Setting
from mixkit.trainers.base import CountedArm, Snippet, TrainerKind


def _export(arm: CountedArm) -> Snippet:
    """Link the shards into a folder named by content: litgpt keeps its tokens beside them."""
    folder = quote(arm.cache_on_disk)
    lines = [
        f"mkdir -p {folder}",
        f"ln -sf {quote(str(arm.verified.path))}/*.txt {folder}",
        f"litgpt_data=(--data TextFiles --data.train_data_path {folder})",
    ]
    usage = (
        'Run these, then `litgpt pretrain MODEL "${litgpt_data[@]}"`. The first shard is the validation set.'
    )
    reuse = Message(
        "litgpt reuses the tokens in that folder. For another ", Setting("tokenizer"), ", export again."
    )
    return Snippet("\n".join(lines), [usage, reuse])


TRAINER = TrainerKind("bytes", ("litgpt",), _export)
