"""Judge a field by its dotted name, and list the named strings of a record."""

import functools
import re
from collections.abc import Iterable, Iterator
from typing import Any

from mixkit.corpus.qa_names import ANSWERS, PROMPTS
from mixkit.errors import MixkitError

Record = dict[str, Any]
Fields = tuple[str, ...]

TEXT_FIELD = "text"
"""The field that holds the text in the rows that mixkit writes."""
TEXT = ("text", "content", "contents", "raw_content", "body")
"""Names that mean the text wherever they stand, the most telling first."""
ALSO_TEXT = frozenset(
    """abstract article code context contexts doc document document_text full_text fulltext html markdown page
    page_content paragraph paragraphs passage passage_text passages plain_text raw_text selftext seq sentence
    sentences sequence source_code story transcript txt""".split()  # noqa: SIM905
)
OTHER_FIELDS = "*"
"""As the last id field: a row's strings that no other field takes in, if its text was guessed."""
LONG_BYTES = 200
"""A string of this size is more than a title or a label."""

_CHAT = re.compile(
    r"(messages|conversations?|chat|dialog(ue)?|turns)"
    r"(\.(content|value|text|message|utterance|parts))?(\.text)?"
)
_METADATA = re.compile(
    r"(meta|metadata|images?|audio)(\..*)?|(.*[._ -])?(u?u?id|ur[il]|(perma)?link|path|filename|hash|sha\d*|"
    r"md5|digest|date|time|timestamp|licen[cs]e|role|from|lang|language|source|split|type|base64|b64|image|"
    r"img|audio|video|embedding|token|signal)s?"
)
_SURROGATE = re.compile("[\ud800-\udfff]")


def normalized(name: str) -> str:
    """Put a field's name in lower case, without spaces at its ends."""
    return name.strip().lower()


def dotted(parent: str, key: str) -> str:
    """Join a key to its parent's dotted name."""
    return f"{parent}.{key}" if parent else key


@functools.lru_cache(maxsize=1024)
def splits_of(name: str) -> tuple[tuple[str, str], ...]:
    """List the ways to read a dotted name as a key and the rest, longest key first: a key may hold dots."""
    parts = name.split(".")
    return tuple((".".join(parts[:size]), ".".join(parts[size:])) for size in range(len(parts), 0, -1))


def last_part(name: str) -> str:
    """Give the last key of a dotted name, normalised."""
    return normalized(name.rpartition(".")[2])


def is_chat(name: str) -> bool:
    """Say whether the name is that of a chat's turns, such as `messages.content`."""
    return bool(_CHAT.fullmatch(normalized(name)))


def is_metadata(name: str) -> bool:
    """Say whether the name is that of an id, a URL, a date or the like, which is never the text."""
    return bool(_METADATA.fullmatch(normalized(name)))


def is_text(name: str) -> bool:
    """Say whether the name alone shows that the field holds a row's text."""
    return normalized(name) in TEXT or is_chat(name)


def is_usual(name: str) -> bool:
    """Say whether the name is a known one for text, a question or an answer."""
    return is_text(name) or normalized(name) in ALSO_TEXT or normalized(name) in PROMPTS + ANSWERS


def ends_like_text(name: str) -> bool:
    """Say whether it ends in a word for text, as do `wiki_context` and `hits.snippet_text`."""
    word = last_part(name).rpartition("_")[2]
    return word in TEXT or word in ALSO_TEXT


def selectors(field: str) -> tuple[str, str]:
    """Return the names that a field selects: its own, and the `text` of an object there, as in a chat."""
    return field, f"{field}.text"


def selected(fields: Iterable[str]) -> set[str]:
    """Return the names that any of these fields selects."""
    return {name for field in fields for name in selectors(field)}


def _members(value: Record | tuple[Any, ...]) -> Record:
    """Return an object's members. Arrow hands out the entries of a map as pairs."""
    return value if isinstance(value, dict) else dict(zip(("key", "value"), value, strict=True))


def values(value: object, name: str = "") -> Iterator[tuple[str, object]]:
    """Yield each value that is no object or list, with its dotted name. Lists add nothing to a name."""
    if isinstance(value, dict | tuple):
        for key, member in _members(value).items():
            yield from values(member, dotted(name, key))
    elif isinstance(value, list):
        for member in value:
            yield from values(member, name)
    else:
        yield name, value


def encodable(text: str) -> str:
    """Replace each half of a surrogate pair, which has no UTF-8 form, with U+FFFD."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def leaves(record: Record) -> Iterator[tuple[str, str]]:
    """Yield each string of a record with its dotted name, in order, and safe to encode."""
    for name, value in values(record):
        if isinstance(value, str):
            yield name, encodable(value)
        elif isinstance(value, bytes) and b"\0" not in value:
            yield name, value.decode(errors="replace")


def text_elsewhere(record: Record, fields: Fields) -> str | None:
    """Find the field that holds the text of a row in which `fields` gave none, if one does."""
    roots = {field.partition(".")[0] for field in fields}
    other_shape = not any(key.partition(".")[0] in roots for key in record)
    for name, text in leaves(record):
        if text and (is_text(name) or normalized(name.partition(".")[0]) in TEXT):
            return name
        usual = last_part(name) in ALSO_TEXT or normalized(name) in ANSWERS
        if text and other_shape and not is_metadata(name) and (usual or len(text) >= LONG_BYTES):
            return name
    return None


def with_text(record: Record, fields: Fields, text: str | bytes) -> Record:
    """Return a copy whose `fields` hold only `text`, in the first of their strings."""
    chosen = selected(fields)
    unplaced = [text]

    def rewritten(value: Any, name: str) -> Any:
        if isinstance(value, dict | tuple):
            members = {key: rewritten(member, dotted(name, key)) for key, member in _members(value).items()}
            return members if isinstance(value, dict) else tuple(members.values())
        if isinstance(value, list):
            return [rewritten(member, name) for member in value]
        if name not in chosen:
            return value
        return (unplaced.pop() if unplaced else "") if isinstance(value, str | bytes) else None

    copy: Record = rewritten(record, "")
    if unplaced:
        raise MixkitError(
            f"A row whose {fields[0]!r} holds only numbers cannot be cut.", "Name a field of text."
        )
    return copy
