"""Suggest the next step from init to estimate to build-arm, with the flags that are still lacking."""

from collections.abc import Iterator, Mapping, Sequence

from mixkit.arms.layouts import LAYOUTS
from mixkit.cli import terminal
from mixkit.config import Project
from mixkit.corpus.labels.suggestions import LabelField
from mixkit.errors import Message, Setting

ASK_FOR_SIZE = Message(
    "Give your run's size with ", Setting("target_bytes"), " or ", Setting("target_tokens"), "."
)
ADD_MEASURED = Message("Add ", Setting("measured", "FILE"), " with the held-out BPB of what you trained.")
HOW_TO_SPLIT = Message(
    "One domain has nothing to be mixed with. Make several with ",
    Setting("split_by", {"NAME": "FIELD"}), " or ", Setting("topics", {"NAME": 24}), ".",
)  # fmt: skip


def suggest_estimate(project: Project, *flags: str) -> None:
    def lacking() -> Iterator[str]:
        if not project.tasks:
            task = Setting("tasks", {"NAME": "PATH"})
            yield Message("Add ", task, " for each benchmark. Without one, the mix serves all domains alike.")
        if not (project.search.target_bytes or project.search.target_tokens):
            yield ASK_FOR_SIZE
        yield from _ask_for_trainer(project)

    terminal.next_step("estimate the best mix", "mixkit", "estimate", *flags, also=lacking())


def split_flags(offers: Mapping[str, Sequence[LabelField]]) -> list[str]:
    """Give the flags that split a lone domain by its likeliest label, since one domain makes no mix."""
    if len(offers) > 1:
        return []
    return [
        f"--{flag}={name}={value}"
        for name, own in offers.items()
        for offer in own[:1]
        for flag, value in (("attributes", offer.attributes), ("split-by", offer.split_by))
        if value
    ]


def suggest_build(project: Project, why: str, *flags: str) -> None:
    """Suggest a build from the running command's corpus, in a place that no arm has yet."""
    same = terminal.repeated("corpus", "config", "seed", "trainer_name", "tokenizer_name")
    command = ("mixkit", "build-arm", *flags, *same, *terminal.new_place())
    terminal.next_step(why, *command, also=_ask_for_trainer(project))


def _ask_for_trainer(project: Project) -> Iterator[str]:
    layout = LAYOUTS.get(project.trainer.name or "")
    if layout and layout.token_format and not project.trainer.tokenizer:
        tokenizer = Setting("tokenizer", "openai-community/gpt2")
        yield Message(f"{layout.trainer} reads tokens. Name your tokenizer, as in ", tokenizer, ".")
    if not project.trainer.name:
        yield Message(
            "Name your trainer, as in ", Setting("trainer.name", "nanochat"),
            ". The default suits only a trainer that shuffles files.",
        )  # fmt: skip
