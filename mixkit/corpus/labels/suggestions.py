"""Suggest the fields by which a domain could be split, from the first rows of a few files."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from mixkit.config import Domain
from mixkit.config.labels import NUMBER, Split
from mixkit.corpus.files import SourceFile, Unreadable
from mixkit.corpus.labels.attributes import (
    AttributeFile,
    attributes_near,
    match_attributes,
    read_entries,
    span_score,
)
from mixkit.corpus.labels.naming import label_text
from mixkit.corpus.labels.values import decoded
from mixkit.corpus.names import last_part, selected, values
from mixkit.runtime import Memo, Runtime

_FILES, _ROWS, _FIELDS = 8, 256, 200
_LONGEST_VALUE, _MOST_VALUES, _ROWS_A_VALUE = 80, 120, 4
_SUGGESTED, _EXAMPLES = 3, 3
_LABEL = re.compile(r"set_name|source|domain|subset|topic|categor|genre|dump|lang|label|class|choice|year")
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
    attributes: str | None = None
    """The folder of the attribute files that hold it, if the rows do not."""

    def __str__(self) -> str:
        field, examples = Split.parse(self.split_by).field, ", ".join(map(repr, self.examples))
        return f"{field} has {self.values:,} values in a sample, such as {examples}."


class _LabelSource(NamedTuple):
    """A shard, or one of its attribute files, with the path that reached that."""

    domain: str
    attributes: str | None
    source: AttributeFile


def label_fields(
    domains: Mapping[str, tuple[Domain, Sequence[SourceFile]]], runtime: Runtime
) -> dict[str, tuple[LabelField, ...]]:
    """Suggest a few fields of each domain's rows and attribute files, the likeliest first."""
    sampled = [each for name, own in domains.items() for each in _label_sources(name, *own)]
    found = runtime.map(
        _first_rows,
        [each.source for each in sampled],
        label="Looking for labels",
        memo=Memo("labels", list[dict[str, str]]),
        key=lambda source: source.file.key and f"{source.file.key} {source.field}",
    )
    rows: dict[tuple[str, str | None, str], list[dict[str, str]]] = {}
    for each, own in zip(sampled, found, strict=True):
        rows.setdefault((each.domain, each.attributes, each.source.field), []).extend(own)
    ranked: dict[str, dict[str, tuple[int, LabelField]]] = {name: {} for name in domains}
    for (name, attributes, _), own in rows.items():
        for rank, suggestion in _likely(own, attributes):
            ranked[name].setdefault(suggestion.split_by, (rank, suggestion))
    return {
        name: tuple(suggestion for _, suggestion in sorted(own.values(), key=_order)[:_SUGGESTED])
        for name, own in ranked.items()
    }


def _order(ranked: tuple[int, LabelField]) -> tuple[int, int, str]:
    """Of equal ranks the shortest name comes first, as `score` before `language_score`."""
    return ranked[0], len(ranked[1].split_by), ranked[1].split_by


def _label_sources(name: str, domain: Domain, files: Sequence[SourceFile]) -> Iterator[_LabelSource]:
    with_rows = [file for file in files if file.format.is_linkable and not file.plain]
    some = with_rows[:: len(with_rows) // _FILES + 1]
    yield from (_LabelSource(name, None, AttributeFile(file, "")) for file in some)
    for path in domain.attributes or attributes_near(with_rows):
        matched = match_attributes([path], with_rows)
        yield from (_LabelSource(name, path, each) for file in some for each in matched[file.path])


def _first_rows(source: AttributeFile) -> list[dict[str, str]]:
    """Read the first short value of each field of some rows."""
    rows, text = [], selected(source.file.reading.fields)
    with suppress(Unreadable):  # the scan reports it
        for record in islice(read_entries(source), _ROWS):
            if isinstance(record.get("attributes"), dict):  # these are there under their bare names too
                record = {key: span_score(value) for key, value in record.items() if key != "attributes"}
            rows.append(dict(reversed(list(islice(_short_values(record, "", text), _FIELDS)))))
    return rows


def _short_values(value: object, name: str, text: set[str]) -> Iterator[tuple[str, str]]:
    for field, each in values(value, name):
        if field in text:
            continue
        if isinstance(each, str) and each.startswith("{") and isinstance(inner := decoded(each), dict):
            yield from _short_values(inner, field, text)
        elif not isinstance(each, bytes) and (spelled := label_text(each)) and len(spelled) <= _LONGEST_VALUE:
            yield field, spelled


def _likely(rows: Sequence[Mapping[str, str]], attributes: str | None) -> Iterator[tuple[int, LabelField]]:
    """Yield the fields that may be labels or scores, each with a rank. Any attribute is likely to be one."""
    for field in dict.fromkeys(field for row in rows for field in row):
        counts, name = Counter(row[field] for row in rows if field in row), last_part(field)
        if len(counts) < 2 or 2 * counts.total() < len(rows) or _NO_LABEL.fullmatch(name):
            continue
        is_few = len(counts) <= min(_MOST_VALUES, counts.total() / _ROWS_A_VALUE)
        is_numeric, is_score = all(re.fullmatch(NUMBER, value) for value in counts), bool(_SCORE.search(name))
        examples = [value for value, _ in counts.most_common(_EXAMPLES)]
        if is_few and (is_score or attributes or _LABEL.search(name) or not is_numeric):
            split_by, rank = field, 1 if is_score else 0 if _LABEL.search(name) else 3
        elif is_numeric and (is_score or attributes):
            split_by, rank, examples = f"{field}:q4", 2, [f"{float(value):.3g}" for value in examples]
        else:
            continue
        yield rank, LabelField(split_by, len(counts), tuple(examples), attributes)
