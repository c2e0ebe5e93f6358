"""Describe how each trainer that reads one stream wants its files, and in which order it reads them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Literal

from mixkit.config import Arm, Trainer
from mixkit.corpus import TokenFormat, is_token_index
from mixkit.errors import Message, MixkitError, Setting

DOMAIN_FIELD = "domain"

MOST_RANKS = 8
"""The shares hold for each rank of a run on 1, 2, 4 or this many."""
PREFIX_TOLERANCE, PART_TOLERANCE = 0.01, 0.02
"""How far a domain's share may be off in all that a rank has read so far, and in any one part of it."""
LONGEST_DOCUMENT = 16_000_000
"""A longer document is cut whatever the shares, since a task and a trainer each hold a row whole."""
_LARGE_ARM, _SMALLEST_PART = 990_000_000, 1_000_000


@dataclass(frozen=True)
class Layout:
    """The files of a stream: an arm whose documents are mixed already when it is read in sorted order."""

    trainer: str
    training: str
    """The path of each training file, with `{}` for its number. Without that, there is one file."""
    validation: str | None
    """The path of the held-out text. `{}` stands for the number after the last training file's."""
    token_format: TokenFormat | None = None
    """None where the files hold text."""
    dealt: Literal["shards", "row groups"] | None = None
    """What the trainer deals out to its ranks in turn."""
    first_number: int = 0
    shard_bytes: int = 64_000_000

    def split(self, names: Iterable[str]) -> tuple[list[str], list[str]]:
        """Pick the training files, in the trainer's order, and the validation file, as the trainer does."""
        pattern = PurePosixPath(self.training)
        endings = (".parquet", ".jsonl") if self.trainer == "stream" else (pattern.suffix,)
        found = sorted(
            name for name in names if any(ending in PurePosixPath(name).suffixes for ending in endings)
        )
        found = [name for name in found if not is_token_index(name)]
        if self.token_format:  # these trainers are given a name or a glob for each
            validation = [name for name in found if "val" in name]
            return [
                name for name in found if "val" not in name and ("{" in self.training or "train" in name)
            ], validation
        found = [name for name in found if "/" not in name]
        if not self.validation:
            return found, []
        return (found[:-1], found[-1:]) if "{" in self.validation else (found[1:], found[:1])

    def ranks(self, shards: int) -> list[int]:
        """List the numbers of ranks among which the trainer can deal out so many shards."""
        most = {"shards": shards, "row groups": MOST_RANKS, None: 1}[self.dealt]
        return [ranks for ranks in (1, 2, 4, MOST_RANKS) if ranks <= most]


LAYOUTS = {
    layout.trainer: layout
    for layout in (
        Layout("stream", "shard_{:05d}.parquet", None, dealt="shards"),
        Layout("nanochat", "shard_{:05d}.parquet", "shard_{:05d}.parquet", dealt="row groups"),
        Layout("litgpt", "shard_{:05d}.txt", "shard_00000.txt", first_number=1, shard_bytes=16_000_000),
        Layout("nanogpt", "train.bin", "val.bin", "bare"),
        Layout("modded-nanogpt", "mix_train_{:06d}.bin", "mix_val_000000.bin", "llm.c", first_number=1),
        Layout("megatron", "train_text_document.bin", "val_text_document.bin", "megatron"),
        Layout("nanotron", "train/{:05d}.ds", "val/00000.ds", "datatrove"),
        Layout("olmo-core", "train/{:05d}.npy", "val/00000.npy", "bare"),
    )
}


def converts(trainer: Trainer, arm: Arm) -> bool:
    """Whether the arm holds only its sources' text, so that their formats do not matter."""
    return bool(arm.format) or trainer.name in LAYOUTS


def checked_fraction(text_bytes: float, ranks: int) -> float:
    """The part of a rank's text that must have the shares: a tenth, from 1 GB a hundredth, at least 1 MB."""
    parts = 100 if text_bytes >= _LARGE_ARM else 10
    return max(1 / parts, _SMALLEST_PART * ranks / max(text_bytes, 1))


def layout_for(trainer: Trainer, arm: Arm) -> Layout | None:
    """Choose the trainer's layout, or None for a folder. Settings that do not fit are refused."""
    layout, named = LAYOUTS.get(trainer.name or ""), Setting("trainer.name", trainer.name)
    if (arm.tokens or (layout and layout.token_format)) and not trainer.tokenizer:
        remedy = Message("Give the trainer's own, as in ", Setting("tokenizer", "openai-community/gpt2"), ".")
        raise MixkitError("Tokens cannot be counted or written without a tokenizer.", remedy)
    if not layout:
        if arm.tokens:
            remedy = Message("Name the trainer, as in ", Setting("trainer.name", "stream"), ".")
            raise MixkitError("a folder of links is measured in bytes.", remedy, setting="tokens")
        return None
    if layout.trainer == "stream" and arm.format == "jsonl":
        return replace(layout, training="shard_{:05d}.jsonl")
    if arm.format and not layout.training.endswith({"text": "txt"}.get(arm.format, arm.format)):
        cause = Message(named, f" does not read {arm.format}.")
        raise MixkitError(cause, "Leave the format out, or name another trainer.", setting="format")
    return layout
