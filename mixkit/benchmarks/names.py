"""Say what the name of a field suggests about its part in an item. Each list has the most telling first."""

import functools
import re

CONTEXTS = (
    "context", "contexts", "passage", "flores_passage", "article", "story", "paragraph", "background",
    "situation", "scenario", "narrative", "premise", "body",
)  # fmt: skip
QUESTIONS = ("instruction", "prompt", "question", "problem", "query", "input", "inputs", "text")
"""A row's question is all of these that it has, in this order."""
RARE_QUESTIONS = (
    "question_stem", "stem", "question_text", "qtext", "problem_statement", "q", "ctx", "goal", "startphrase",
    "sentence", "hypothesis", "claim", "statement", "input_text",
)  # fmt: skip
"""A row with none of `QUESTIONS` has the first of these as its question."""
ANSWERS = (
    "canonical_solution", "solution", "answer", "answers", "completion", "response", "output", "target",
    "targets", "reference", "ground_truth", "code", "continuation", "best_answer", "correct_answer",
    "correct_answers", "answer_text", "answers_spans", "long_answer", "final_answer", "answer_number",
    "gold_answer", "reference_answer", "expected_answer", "expected_output", "ideal", "gold",
    "golden_answers",
)  # fmt: skip
CHATS = ("messages", "conversations")
ORIGIN_FIELDS = ("source", "dataset", "split")

_CAMEL_BREAK = re.compile(r"(?<=[a-z\d])(?=[A-Z])")
_ID_FIELD = re.compile(r"(?i:(?:.*[._ -])?(?:[guq]|uu|gu)?id)|.*[a-z]I[dD]")
_LABEL = re.compile(r"(^|_)(answers?|labels?|gold|correct|right|target|solution|key|truth|cop|ra)(_|$)")
_DESCRIPTIVE = re.compile(
    r"(^|_)(id|idx|ind|index|no|num|number|count|length|level|difficulty|grade|year|version|fold|split|type"
    r"|category|subject|topic|source|src|tags?|keywords|title|lang|language|tests?|aliases|tokens|meta)(_|$)"
)


@functools.lru_cache(4096)
def plain(name: str) -> str:
    """Spell a name in snake case, so that `answerKey` and `Answer Key` are both `answer_key`."""
    return re.sub(r"[\s-]+", "_", _CAMEL_BREAK.sub("_", name.strip())).lower()


def is_within(name: str, field: str) -> bool:
    """Say whether a dotted name is `field`, or lies inside it."""
    return f"{name}.".startswith(f"{field}.")


@functools.lru_cache(4096)
def is_id_field(name: str) -> bool:
    """Say whether a name is that of an id, such as `task_id`."""
    return bool(_ID_FIELD.fullmatch(name))


@functools.lru_cache(4096)
def may_hold_label(name: str) -> bool:
    """Say whether a field of this plain name may say which choice is right."""
    return name in ANSWERS or bool(_LABEL.search(name))


@functools.lru_cache(4096)
def is_descriptive(name: str) -> bool:
    """Say whether a field of this plain name only describes its row, as an id or a difficulty does."""
    return is_id_field(name) or bool(_DESCRIPTIVE.search(name))
