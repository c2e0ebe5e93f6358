"""The usual names of the fields of a question and its answer, for training rows and benchmarks alike."""

from typing import Literal, NamedTuple

Part = Literal["context", "question", "choices", "answer"]


class Name(NamedTuple):
    name: str
    part: Part
    rank: int | None = None
    """Where it comes among its part's names in a benchmark item. None if items do not use it."""
    in_documents: bool = True
    """Whether a training row's document includes it. Documents follow the order of `NAMES`."""


NAMES = (
    Name("system", "context", 1),
    Name("system_prompt", "context"),
    Name("instruction", "question", 1),
    Name("context", "context", 2),
    Name("passage", "context", 3),
    Name("input", "question", 6),
    Name("inputs", "question", 7),
    Name("prompt", "question", 2),
    Name("problem", "question", 4),
    Name("question", "question", 3),
    Name("query", "question", 5),
    Name("text", "question", 8, in_documents=False),
    Name("choices", "choices", 1),
    Name("options", "choices"),
    Name("reasoning", "answer"),
    Name("rationale", "answer"),
    Name("solution", "answer", 2),
    Name("canonical_solution", "answer", 1),
    Name("generated_solution", "answer"),
    Name("response", "answer", 6),
    Name("completion", "answer", 5),
    Name("output", "answer", 7),
    Name("outputs", "answer"),
    Name("chosen", "answer"),
    Name("answer", "answer", 3),
    Name("answers", "answer", 4),
    Name("target", "answer", 8),
    Name("targets", "answer", 9),
    Name("explanation", "answer"),
    Name("reference", "answer", 10, in_documents=False),
    Name("ground_truth", "answer", 11, in_documents=False),
    Name("code", "answer", 12, in_documents=False),
)

PROMPTS = tuple(each.name for each in NAMES if each.in_documents and each.part != "answer")
ANSWERS = tuple(each.name for each in NAMES if each.in_documents and each.part == "answer")


def item_names(part: Part) -> tuple[str, ...]:
    """The names that hold one part of a benchmark item, by rank."""
    ranked = sorted((each.rank, each.name) for each in NAMES if each.part == part and each.rank)
    return tuple(name for _, name in ranked)
