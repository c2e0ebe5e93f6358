"""Look at the start of a file, to learn whether it is text, which fields it has, and which hold the text."""

import re
from dataclasses import dataclass, field

import numpy as np

from mixkit.corpus import names
from mixkit.corpus.discovery.text_fields import choose_text_fields, missing_parts
from mixkit.corpus.files import Problem, SourceFile, Unreadable
from mixkit.corpus.formats.opening import SNIFF_BYTES, first_bytes, open_stream
from mixkit.corpus.formats.problems import require_unchanged
from mixkit.corpus.formats.registry import format_of
from mixkit.corpus.names import Fields

_CONTROL = bytes([*range(1, 8), *range(14, 27), *range(28, 32)])
_JSON_ROW = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{ ?"[^"\n]*" ?:')


@dataclass(frozen=True)
class FieldSample:
    """What a sample of one file's rows holds."""

    rows: int = 0
    stored_bytes: int = 0
    field_bytes: dict[str, int] = field(default_factory=dict)
    """Bytes of text under each dotted name, which is 0 for numbers and nulls."""
    nested: Fields = ()
    """The Parquet or Arrow columns inside structs and lists."""
    choice: Fields = ()
    error: Problem | None = None

    def has(self, field: str) -> bool:
        return any(name in self.field_bytes for name in names.selectors(field))

    def bytes_in(self, fields: Fields) -> int:
        return sum(self.field_bytes.get(name, 0) for field in fields for name in names.selectors(field))


def sample_fields(file: SourceFile, named: Fields) -> FieldSample:
    """Sample a file's rows. The sample grows in search of any `named` field that it lacks.

    With none named, a chat or a question is searched for its usual parts that few rows have.
    """
    try:
        found = _sampled(file, named)
        require_unchanged(file)
    except Unreadable as error:
        return FieldSample(error=error.problems[0])
    return found


def _sampled(file: SourceFile, named: Fields) -> FieldSample:
    samples = list(file.format.handler.sample_rows(file, named))
    rows = sum(each.rows for each in samples)
    sizes = {
        name: np.concatenate([each.sizes.get(name, np.zeros(each.rows, np.int64)) for each in samples])
        for name in sorted({name for each in samples for name in each.sizes})
    }
    other = {
        name for each in samples for name in each.not_text if names.is_text(name) and not sizes[name].any()
    }
    texts = {name: each for name, each in sizes.items() if name not in other}
    choice = choose_text_fields(texts)
    if absent := tuple(name for name in missing_parts(choice) if name not in sizes and not named):
        rare = {
            name: np.zeros(rows, np.int64) for name in sorted(file.format.handler.rare_fields(file, absent))
        }
        sizes, choice = sizes | rare, choose_text_fields(texts | rare)
    return FieldSample(
        rows,
        sum(each.stored_bytes for each in samples),
        {name: int(each.sum()) for name, each in sizes.items() if name not in other or name in named},
        tuple(sorted({name for each in samples for name in each.nested})),
        choice,
    )


def seems_to_hold(file: SourceFile, fields: Fields) -> bool:
    """Say, far sooner than `sample_fields` could, whether the file keeps its text in all these fields."""
    return file.format.handler.seems_to_hold(file, fields)


def holds_json_rows(file: SourceFile) -> bool:
    """Say whether a file starts like JSON Lines."""
    return bool(_JSON_ROW.match(first_bytes(file)[0]))


def check_plain(file: SourceFile) -> FieldSample:
    """Look into a file whose name says nothing. The sample has an error unless it holds plain text."""
    try:
        with open_stream(file) as stream:
            head = stream.read(SNIFF_BYTES)
    except Unreadable as error:
        return FieldSample(error=error.problems[0])
    inner = format_of(file.name.rpartition(".")[0])
    if not inner.is_plain or _JSON_ROW.match(head):
        ending = ".jsonl" if inner.is_plain else inner.extension
        cause = "it seems to hold rows, but its name does not end like a format that mixkit reads."
        return FieldSample(error=Problem(file.path, "format", cause, f"Store it as {ending}, or exclude it."))
    if b"\0" in head or len(head.translate(None, _CONTROL)) < 0.95 * len(head):
        remedy = "If its bytes are meant as text, give it a name that ends in .txt."
        return FieldSample(error=Problem(file.path, "not-text", "it holds binary data.", remedy))
    return FieldSample()
