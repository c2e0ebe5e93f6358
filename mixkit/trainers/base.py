"""Define the type that describes a trainer, with what its export is given and gives back."""

import glob
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from string import digits
from typing import Literal, NamedTuple

from mixkit.arms.manifest import ShardRole
from mixkit.corpus.tokenizer import Tokenizer
from mixkit.errors import Message, MixkitError, Setting
from mixkit.gate import VerifiedArm
from mixkit.seeds import fingerprint
from mixkit.units import apportion, count
from mixkit.urls import is_url

Unit = Literal["bytes", "documents", "tokens"]

TEXT_STREAMS = ("stream", "nanochat")
"""The layouts whose shards are rows with a `text` column."""

_DIGITS = 12
_FEW_DOCUMENTS = 100


@dataclass(frozen=True)
class CountedArm:
    """A verified arm, counted in a trainer's unit."""

    verified: VerifiedArm
    unit: Unit
    amounts: dict[str, float]
    """How many units the arm holds of each domain."""
    tokenized: str
    """The folder or URL, outside the arm, that holds its tokenised data and the trainer's caches."""
    tokenizer: Tokenizer | None
    uploaded: str | None = None
    """The URL at which the trainer reads the arm, if not on disk."""

    def placed(self, path: str | os.PathLike[str]) -> str:
        """Give a path or a glob in the arm as the trainer reaches it."""
        path, folder = os.fspath(path), str(self.verified.path)
        inside = path.removeprefix(folder if path.startswith(folder) else glob.escape(folder))
        return self.uploaded + inside if self.uploaded else path

    @property
    def is_stream(self) -> bool:
        return self.verified.manifest.stream is not None

    @property
    def weights(self) -> dict[str, float]:
        """Each domain's share of the units, as decimals that sum to 1."""
        return {name: whole / 10**_DIGITS for name, whole in apportion(self.amounts, 10**_DIGITS).items()}

    @property
    def epochs(self) -> float:
        """How often the run that the arm was built for reads it."""
        manifest = self.verified.manifest
        return (manifest.run_bytes or manifest.text_bytes) / manifest.text_bytes

    def content_tag(self, domain: str | None = None) -> str:
        """Hash the tokenizer and the text of a domain or a stream, to name a cache that is never stale."""
        manifest = self.verified.manifest
        files = [(file.path, file.digest) for file in manifest.domains[domain].files] if domain else []
        shards = [(shard.path, shard.checksum) for shard in manifest.shards]
        return fingerprint(files, shards, self.tokenizer and self.tokenizer.digest)[:12]

    @property
    def cache_folder(self) -> str:
        """Where a trainer may keep what it derives from a stream."""
        return os.path.join(self.tokenized, self.content_tag())

    @property
    def cache_on_disk(self) -> str:
        """That folder, for a trainer that cannot keep it at a URL."""
        if is_url(self.tokenized):
            raise MixkitError("this trainer keeps its cache on disk.", "Give a folder.", setting="tokenized")
        return self.cache_folder

    def shards(self, role: ShardRole = "training") -> list[str]:
        """List a stream's files, in the order in which they are read."""
        paths = (shard.path for shard in self.verified.manifest.shards if shard.role == role)
        return [os.path.join(self.verified.path, path) for path in sorted(paths)]

    def shard_globs(self, role: ShardRole = "training") -> list[str]:
        """Give patterns that find exactly those files: one, unless it would also find the other role's."""
        paths = self.shards(role)
        if len(paths) > 1:
            stem, ending = os.path.splitext(paths[0])
            if sorted(glob.glob(pattern := f"{glob.escape(stem.rstrip(digits))}*{ending}")) == paths:
                return [self.placed(pattern)]
        return [self.placed(glob.escape(path)) for path in paths]

    def tokens(self, role: ShardRole = "training") -> int:
        return sum(shard.tokens for shard in self.verified.manifest.shards if shard.role == role)

    def tokenized_folder(self, name: str) -> str:
        return os.path.join(self.tokenized, self.verified.manifest.domains[name].folder)

    def prepare_note(self, place: str, trainer: str | None = None) -> str:
        """Say where the configuration for a folder expects each domain's tokens."""
        step = f"After each build, tokenise each folder of {self.verified.path} to {self.tokenized}/{place}"
        instead = Message(" Or build the arm with ", Setting("trainer.name", trainer), ".") if trainer else ""
        return Message(step, ", or give ", Setting("tokenized"), ".", instead)

    def few_documents_notes(self) -> list[str]:
        return [
            f"{name} has {count(int(amount), 'document')}, so its share will vary widely within an epoch."
            for name, amount in self.amounts.items()
            if amount < _FEW_DOCUMENTS
        ]


class Stage(NamedTuple):
    """One arm of a run, and the tokens that the run reads of it."""

    name: str
    arm: CountedArm
    tokens: float


@dataclass(frozen=True)
class Schedule:
    """The stages of one run, in order."""

    stages: Sequence[Stage]
    step_tokens: int
    sequence_length: int | None

    def steps(self, multiple: int = 1) -> list[int]:
        """Count each stage's steps, rounded down so that no stage begins its text again."""
        *earlier, last = (int(stage.tokens // self.step_tokens) for stage in self.stages)
        return [*(steps // multiple * multiple for steps in earlier), last]

    def note(self, steps: Sequence[int]) -> str:
        each = ", ".join(
            f"{number:,} of {stage.name}" for stage, number in zip(self.stages, steps, strict=True)
        )
        return f"Train for {count(sum(steps), 'step')}: {each}."


class Snippet(NamedTuple):
    """The arguments, commands, YAML or Python that give a trainer an arm, with notes for the user."""

    text: str
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class TrainerKind:
    """All that mixkit knows about one training framework."""

    unit: Unit
    """What its weights count."""
    layouts: Sequence[str]
    """The layouts that it can read, the best first."""
    export: Callable[[CountedArm], Snippet]
    export_schedule: Callable[[Schedule], Snippet] | None = None
    """None if it needs a job for each stage."""
    reads_urls: bool = False
    """Whether it can read an arm that lies at a URL."""
