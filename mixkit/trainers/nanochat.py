"""Hand an arm to nanochat, as shell commands that make a base folder whose data is the arm."""

from shlex import quote

from mixkit.trainers.base import CountedArm, Snippet, TrainerKind

_DATA_FOLDERS = ("base_data_climbmix", "base_data")  # where newer and older versions look


def _export(arm: CountedArm) -> Snippet:
    """Use a base folder of the arm's own, since the user's may hold shards under these very names."""
    links = [f'ln -sfn {quote(str(arm.verified.path))} "$NANOCHAT_BASE_DIR/{name}"' for name in _DATA_FOLDERS]
    lines = [f"export NANOCHAT_BASE_DIR={quote(arm.cache_on_disk)}", 'mkdir -p "$NANOCHAT_BASE_DIR"', *links]
    notes = [
        "Leave out `python -m nanochat.dataset`, which would download other shards into the arm.",
        "nanochat keeps its tokenizer and checkpoints there too. To compare arms, copy one tokenizer.",
    ]
    return Snippet("\n".join(lines), notes)


TRAINER = TrainerKind("bytes", ("nanochat",), _export)
