"""Find the question inside a longer prompt: after examples or a passage, and before choices or an answer."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mixkit.benchmarks.choices import lettered_marks
from mixkit.benchmarks.items import is_question

_START = r"(?:^|(?<=[\n\]>])|(?<=[.?!？。\d] ))[ #*]{0,6}"
_QUESTION_MARK = re.compile(
    _START + r"(?:question|q|problem|query|user|human|input|frage|вопрос|问题) ?\d{0,3}\**[:：]\**",
    re.IGNORECASE,
)
_ANSWER_MARK = re.compile(
    _START
    + r"(?:answer|a|solution|choices|options|answer choices|assistant|output|response|antwort|ответ|答案)"
    r"\** ?[:：]",
    re.IGNORECASE,
)
_COLON, _LONGEST_MARK = re.compile("[:：]"), 20
_CONTEXT_MARK = re.compile(r"\s*(?:passage|context|article|story|text|background) ?:", re.IGNORECASE)
_SENTENCE_BREAK = re.compile(r"(?<=[.?!]) +(?=\S)|(?<=[。？！])")
_ASKING_WORD = re.compile(
    r"\W*(?:wh(?:o|om|ose|at|en|ere|y|ich)|how|is|are|was|were|do|does|did|can|could|will|would|should|has|have)\b",
    re.IGNORECASE,
)
_LONG_LINE = 700
"""A line of so many characters is likelier a passage and a question than one question."""
_LAST_SENTENCES = 60


class Prompt(NamedTuple):
    """The parts of a prompt. Any but `asked` may be empty."""

    before: str
    """What stands before the question: a passage, or examples."""
    asked: str
    """The question as the prompt marks it, or else all before the choices and the answer."""
    likely: tuple[str, ...]
    """The paragraphs, lines and sentences of `asked` that may be the question itself."""


def asks(text: str) -> bool:
    """Say whether a text reads as a question, even without its question mark."""
    return is_question(text) or bool(_ASKING_WORD.match(text))


def split_prompt(text: str) -> Prompt:
    """Split a prompt into what comes before its question, and the question's likely forms."""
    before = ""
    if marks := list(_marks(_QUESTION_MARK, text)):
        before, text = text[: marks[-1].start()], text[marks[-1].end() :]
    if (mark := next(_marks(_ANSWER_MARK, text), None)) and text[: mark.start()].strip():
        text = text[: mark.start()]
    if (choices := lettered_marks(text)) and text[: choices[0].start()].strip():
        text = text[: choices[0].start()]
    text = text.strip()
    if "\n" not in text and len(text) <= _LONG_LINE and not before:
        return Prompt("", text, ())
    lines = [line.strip() for line in text.split("\n") if line.strip()] or [""]
    last = next((k for k in reversed(range(len(lines))) if is_question(lines[k])), len(lines) - 1)
    likely = [lines[last], lines[-1], text.rpartition("\n\n")[2].strip()]
    if len(lines[last]) > _LONG_LINE:
        likely.append(_last_sentences(lines[last]))
    before = before or "\n".join(lines[:last])
    before = before[mark.end() :] if (mark := _CONTEXT_MARK.match(before)) else before
    return Prompt(before.strip(), text, tuple(each for each in dict.fromkeys(likely) if each != text))


def _marks(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """Find the marks of a pattern, looking only just before each colon, which is far quicker."""
    for colon in _COLON.finditer(text):
        mark = pattern.search(text, max(0, colon.start() - _LONGEST_MARK), colon.end() + 2)
        if mark and mark.end() >= colon.end():
            yield mark


def _last_sentences(line: str) -> str:
    """Take as few sentences from the end as make more than a stock question."""
    starts = [0, *(mark.end() for mark in _SENTENCE_BREAK.finditer(line))]
    return line[max(start for start in starts if len(line) - start >= _LAST_SENTENCES) :]
