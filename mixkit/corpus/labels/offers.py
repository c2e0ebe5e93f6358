"""Notice the fields by which a domain could be split, from the first rows of a few files."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from mixkit.config.labels import NUMBER, Split
from mixkit.corpus.files import SourceFile, Unreadable
from mixkit.corpus.labels.naming import as_text
from mixkit.corpus.labels.values import decoded
from mixkit.corpus.names import last_part, selected, values
from mixkit.runtime import Memo, Runtime

_FILES, _ROWS, _FIELDS = 8, 256, 200
_LONGEST_VALUE, _MOST_VALUES, _ROWS_A_VALUE = 80, 120, 4
_OFFERED, _EXAMPLES = 3, 3
_LABEL = re.compile(r"set_name|source|domain|subset|topic|categor|genre|dump|lang|label|class|year")
_SCORE = re.compile(r"score|quality|prob|perplexity|ppl|rating")
_NO_LABEL = re.compile(r"role|from|speaker|(.*_)?(id|answer\w*|date|time\w*|created|added|version)")


@dataclass(frozen=True)
class LabelField:
    """A field that looks like a label or a score."""

    split_by: str
    """As `split_by` takes it."""
    values: int
    """How many different ones a sample holds."""
    examples: tuple[str, ...]
    """The commonest."""

    def __str__(self) -> str:
        field, examples = Split.parse(self.split_by).field, ", ".join(map(repr, self.examples))
        return f"{field} has {self.values:,} values in a sample, such as {examples}."


def label_fields(
    domains: Mapping[str, Sequence[SourceFile]], runtime: Runtime
) -> dict[str, tuple[LabelField, ...]]:
    """Offer a few fields of each domain, the likeliest first."""
    with_rows = {
        name: [it for it in own if it.format.is_linkable and not it.plain] for name, own in domains.items()
    }
    sampled = {name: own[:: len(own) // _FILES + 1] for name, own in with_rows.items()}
    files, memo = [file for own in sampled.values() for file in own], Memo("labels", list[dict[str, str]])
    found = iter(
        runtime.map(_first_rows, files, label="Looking for labels", memo=memo, key=lambda it: it.key)
    )
    return {
        name: _likeliest([row for rows in islice(found, len(own)) for row in rows])
        for name, own in sampled.items()
    }


def _first_rows(file: SourceFile) -> list[dict[str, str]]:
    """Read the first short value of each field of some rows."""
    rows, text = [], selected(file.reading.fields)
    with suppress(Unreadable):  # the scan reports it
        for record in islice(file.handler.records(file), _ROWS):
            rows.append(dict(reversed(list(islice(_short_values(record, "", text), _FIELDS)))))
    return rows


def _short_values(value: object, name: str, text: set[str]) -> Iterator[tuple[str, str]]:
    for field, each in values(value, name):
        if field in text:
            continue
        if isinstance(each, str) and each.startswith("{") and isinstance(inner := decoded(each), dict):
            yield from _short_values(inner, field, text)
        elif not isinstance(each, bytes) and (spelled := as_text(each)) and len(spelled) <= _LONGEST_VALUE:
            yield field, spelled


def _likeliest(rows: Sequence[Mapping[str, str]]) -> tuple[LabelField, ...]:
    ranked = []
    for field in dict.fromkeys(field for row in rows for field in row):
        counts, name = Counter(row[field] for row in rows if field in row), last_part(field)
        if len(counts) < 2 or 2 * counts.total() < len(rows) or _NO_LABEL.fullmatch(name):
            continue
        is_few = len(counts) <= min(_MOST_VALUES, counts.total() / _ROWS_A_VALUE)
        is_numeric, is_score = all(re.fullmatch(NUMBER, it) for it in counts), bool(_SCORE.search(name))
        if is_few and (is_score or _LABEL.search(name) or not is_numeric):
            split_by, rank = field, 1 if is_score else 0 if _LABEL.search(name) else 3
        elif is_numeric and is_score:
            split_by, rank = f"{field}:q4", 2
        else:
            continue
        examples = tuple(value for value, _ in counts.most_common(_EXAMPLES))
        ranked.append((rank, split_by, LabelField(split_by, len(counts), examples)))
    return tuple(offer for *_, offer in sorted(ranked)[:_OFFERED])
