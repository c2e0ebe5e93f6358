"""A look at the start of a file: is it text, which fields has it, and which of them hold the text?"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from mixkit.corpus import names
from mixkit.corpus.batch import Positions
from mixkit.corpus.discovery.choice import Fields, choose
from mixkit.corpus.files import Problem, SourceFile, Unreadable
from mixkit.corpus.formats.detection import format_of
from mixkit.corpus.formats.streams import first_bytes, open_stream
from mixkit.corpus.reader import tables

_HEAD_BYTES = 8192
_ROWS = 256
_ROWS_OF_A_GROUP = 32
_BLOCKS_FOR_A_RARE_FIELD = 64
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


class _Sample(NamedTuple):
    rows: int
    stored_bytes: int
    sizes: dict[str, Positions]
    other: set[str]
    """The names that hold numbers or binary data."""
    nested: set[str]


def survey(file: SourceFile, named: Fields) -> FieldSample:
    """`named` are the fields that the user asked for: the sample grows in search of any that it lacks."""
    try:
        samples = list(_samples(file, named))
    except Unreadable as error:
        return FieldSample(error=error.problems[0])
    sizes = {
        name: np.concatenate([each.sizes.get(name, np.zeros(each.rows, np.int64)) for each in samples])
        for name in sorted({name for each in samples for name in each.sizes})
    }
    other = {name for each in samples for name in each.other if names.is_text(name) and not sizes[name].any()}
    return FieldSample(
        sum(each.rows for each in samples),
        sum(each.stored_bytes for each in samples),
        {name: int(each.sum()) for name, each in sizes.items() if name not in other or name in named},
        tuple(sorted({name for each in samples for name in each.nested})),
        choose({name: each for name, each in sizes.items() if name not in other}),
    )


def _samples(file: SourceFile, named: Fields) -> Iterator[_Sample]:
    if file.format.container in ("jsonl", "json"):
        return _json_samples(file, named)
    if file.format.container == "parquet":
        return _parquet_samples(file)
    return (_table_sample(table.slice(0, _ROWS), table.schema) for table, _ in islice(tables(file), 1))


def _json_samples(file: SourceFile, named: Fields) -> Iterator[_Sample]:
    """Rows from all through the first megabyte."""
    from mixkit.corpus.formats import json_rows

    unseen = set(named)
    for rows in islice(filter(len, json_rows.stored_rows(file)), _BLOCKS_FOR_A_RARE_FIELD):
        picked = sorted({round(i * (len(rows) - 1) / (_ROWS - 1)) for i in range(_ROWS)})
        sample = _Sample(len(picked), int((rows.stops - rows.starts + 1)[picked].sum()), {}, set(), set())
        for i, row in enumerate(picked):
            for name, value in names.values(json_rows.decode(rows[row])):
                if name not in sample.sizes:
                    sample.sizes[name] = np.zeros(sample.rows, np.int64)
                if value and isinstance(value, str):
                    sample.sizes[name][i] += len(value.encode(errors="surrogatepass")) + 1
                elif isinstance(value, int):
                    sample.other.add(name)
        yield sample
        unseen = {field for field in unseen if sample.sizes.keys().isdisjoint(names.selectors(field))}
        if not unseen:
            return


def _parquet_samples(file: SourceFile) -> Iterator[_Sample]:
    """Rows from the first, the middle and the last row group."""
    from mixkit.corpus.formats import columnar, columns

    with columnar.open_parquet(file) as parquet:
        strings = columnar.leaf_columns(parquet, lambda name, kind: columns.holds_strings(kind)) or [0]
        groups = [i for i in range(parquet.num_row_groups) if parquet.metadata.row_group(i).num_rows]
        for index in sorted({groups[0], groups[len(groups) // 2], groups[-1]} if groups else ()):
            for table in islice(columnar.group_batches(parquet, index, strings, _ROWS_OF_A_GROUP), 1):
                yield _table_sample(table, parquet.schema_arrow)


def _table_sample(table: Any, schema: Any) -> _Sample:
    from mixkit.corpus.formats import columns

    leaves, strings = list(columns.leaf_types(schema)), columns.string_sizes(table)
    sizes = {name: strings.get(name, np.zeros(table.num_rows, np.int64)) for name, _, _ in leaves}
    other = {name for name, kind, _ in leaves if name not in strings and str(kind) != "null"}
    return _Sample(table.num_rows, table.nbytes, sizes, other, {name for name, _, inside in leaves if inside})


def fits(file: SourceFile, fields: Fields) -> bool:
    """A far quicker look than `survey`: whether the file seems to keep its text in all of these fields."""
    if file.format.container in ("jsonl", "json"):
        head, _ = first_bytes(file, _HEAD_BYTES)
        return all(
            b'"%b":' % key.encode(errors="replace") in head for field in fields for key in field.split(".")
        )
    try:
        return file.format.container == "parquet" and _parquet_fits(file, fields)
    except Unreadable:
        return False


def _parquet_fits(file: SourceFile, fields: Fields) -> bool:
    from mixkit.corpus.formats import columnar, columns

    with columnar.open_parquet(file) as parquet:
        if not parquet.num_row_groups:
            return False
        group = parquet.metadata.row_group(0)
        sizes = {
            name: group.column(i).total_uncompressed_size
            for i, (name, kind, _) in enumerate(columns.leaf_types(parquet.schema_arrow))
            if name in fields or (columns.holds_strings(kind) and not names.is_metadata(name))
        }
    return sizes.keys() >= set(fields) and 2 * sum(sizes[field] for field in fields) >= sum(sizes.values())


def holds_json_rows(file: SourceFile) -> bool:
    return bool(_JSON_ROW.match(first_bytes(file, _HEAD_BYTES)[0]))


def sniff(file: SourceFile) -> FieldSample:
    """For a file whose name says nothing: an error unless it holds plain text."""
    try:
        with open_stream(file) as stream:
            head = stream.read(_HEAD_BYTES)
    except Unreadable as error:
        return FieldSample(error=error.problems[0])
    inner = format_of(file.name.rpartition(".")[0])
    if inner.container != "text" or _JSON_ROW.match(head):
        ending = inner.extension if inner.container != "text" else ".jsonl"
        cause = "it seems to hold rows, but its name does not end like a format that mixkit reads."
        return FieldSample(error=Problem(file.path, "format", cause, f"Store it as {ending}, or exclude it."))
    if b"\0" in head or len(head.translate(None, _CONTROL)) < 0.95 * len(head):
        remedy = "If its bytes are meant as text, give it a name that ends in .txt."
        return FieldSample(error=Problem(file.path, "not-text", "it holds binary data.", remedy))
    return FieldSample()
