"""Turn Arrow record batches into text, a column at a time."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mixkit.corpus.batch import Batch, Positions, Strings, no_ids, without_empty
from mixkit.corpus.files import SourceFile
from mixkit.corpus.formats.compression import BUFFER_BYTES
from mixkit.corpus.formats.handler import RowSample
from mixkit.corpus.formats.problems import misplaced_text, unreadable
from mixkit.corpus.names import OTHER_FIELDS, dotted, is_text, selected, selectors

_BINARY = pa.large_binary()
_VIEWS = {pa.string_view(): pa.large_string(), pa.binary_view(): _BINARY}
_NARROW = (pa.string(), pa.binary())
_STRINGS = (*_NARROW, pa.large_string(), _BINARY, *_VIEWS)


def _array(data: Any, offsets: Positions) -> Any:
    """Wrap buffers as an array. `pa.array`, `pa.scalar` and `to_numpy` import pandas, which is slow."""
    return pa.Array.from_buffers(_BINARY, len(offsets) - 1, [None, pa.py_buffer(offsets), pa.py_buffer(data)])


def _integers(array: Any) -> Positions:
    return np.frombuffer(array.buffers()[1], np.int64, len(array), array.offset * 8)


_NOTHING, _NEWLINE = _array(b"\n", np.array([0, 0, 1]))


class Leaf(NamedTuple):
    """A column of a schema that is no struct and no list, though it may be `nested` in one."""

    name: str
    kind: Any
    nested: bool

    @property
    def is_view(self) -> bool:
        return self.kind in _VIEWS

    @property
    def holds_strings(self) -> bool:
        return self.kind in _STRINGS


def schema_leaves(kind: Any, name: str = "", nested: bool = False) -> Iterator[Leaf]:
    """Yield the leaves of a schema under their dotted names, in Parquet's order."""
    if isinstance(kind, (pa.Schema, pa.StructType)):
        for member in kind:
            yield from schema_leaves(member.type, dotted(name, member.name), bool(name))
    elif isinstance(kind, pa.BaseExtensionType):
        yield from schema_leaves(kind.storage_type, name, nested)
    elif isinstance(kind, pa.DictionaryType):
        yield from schema_leaves(kind.value_type, name, nested)
    elif kind.num_fields:
        yield from schema_leaves(kind.field(0).type, name, True)
    else:
        yield Leaf(name, kind, nested)


def without_views(table: Any) -> Any:
    """Cast away the string views that polars writes: pyarrow cannot filter them, and slices keep all rows."""

    def plain(field: Any) -> Any:
        kind = field.type
        if isinstance(kind, pa.StructType):
            return field.with_type(pa.struct(map(plain, kind)))
        if isinstance(kind, (pa.ListType, pa.LargeListType)):
            listed = pa.list_ if isinstance(kind, pa.ListType) else pa.large_list
            return field.with_type(listed(plain(kind.value_field)))
        if isinstance(kind, pa.FixedSizeListType):
            return field.with_type(pa.list_(plain(kind.value_field), kind.list_size))
        if isinstance(kind, pa.DictionaryType):
            values = _VIEWS.get(kind.value_type, kind.value_type)
            return field.with_type(pa.dictionary(kind.index_type, values, kind.ordered))
        return field.with_type(_VIEWS.get(kind, kind))

    schema = pa.schema(map(plain, table.schema), table.schema.metadata)
    if schema.equals(table.schema):
        return table
    return pa.record_batch(list(map(pc.cast, table.columns, schema.types)), schema=schema)


def _leaf(array: Any, name: str, wanted: Sequence[str], bounds: Positions) -> tuple[Any, Positions] | None:
    """Find the values of the leaf with a `wanted` name, and the bounds of each row's values among them."""
    if isinstance(array, pa.ExtensionArray):
        return _leaf(array.storage, name, wanted, bounds)
    if isinstance(array, pa.DictionaryArray):
        return _leaf(array.dictionary_decode(), name, wanted, bounds)
    if isinstance(array, pa.RecordBatch | pa.StructArray):
        is_table = isinstance(array, pa.RecordBatch)
        members = zip(array.schema, array.columns) if is_table else zip(array.type, array.flatten())  # noqa: B905
        for member, values in members:
            path = dotted(name, member.name)
            if any(f"{each}.".startswith(f"{path}.") for each in wanted) and (
                found := _leaf(values, path, wanted, bounds)
            ):
                return found
        return None
    if isinstance(array, pa.MapArray):
        array = array.cast(pa.list_(array.type.field(0)))
    if array.type.num_fields:
        sizes = _integers(
            pc.coalesce(pc.list_value_length(array).cast(pa.int64()), pc.binary_length(_NOTHING))
        )
        return _leaf(array.flatten(), name, wanted, np.append(0, np.cumsum(sizes))[bounds])
    return (array, bounds) if name in wanted else None


def _strings(array: Any) -> Strings:
    kind = np.dtype(np.int32 if array.type in _NARROW else np.int64)
    _, ends, content = array.buffers()
    offsets = np.frombuffer(ends, kind, len(array) + 1, array.offset * kind.itemsize).astype(np.int64)
    data = np.frombuffer(content or b"", np.uint8)[offsets[0] : offsets[-1]]
    return Strings(np.require(data, requirements="W"), offsets - offsets[0])


def _values(table: Any, field: str) -> tuple[Strings, Positions] | None:
    """Find the strings in this field, and the bounds of each row's among them. None if there are none."""
    found = _leaf(table, "", selectors(field), np.arange(table.num_rows + 1))
    if not found or not len(found[0]):
        return None
    values, bounds = found
    if pa.types.is_floating(values.type):
        values = pc.if_else(pc.is_nan(values), None, values)
    if values.null_count or values.type not in _NARROW:
        values = (values if values.type in _STRINGS else values.cast(pa.large_string())).cast(_BINARY)
        values = pc.coalesce(values, _NOTHING) if values.null_count else values
    return _strings(values), bounds


def _field(table: Any, field: str) -> Strings | None:
    """Join each row's strings in this field, each followed by a newline. An empty string takes no room."""
    from mixkit.corpus.copying import as_lines

    if not (found := _values(table, field)):
        return None
    (data, offsets), bounds = found
    sizes = np.diff(offsets)
    lines = as_lines(data, offsets[:-1], sizes)
    return Strings(lines.data, lines.offsets[bounds])


def _joined(columns: Iterable[Strings | None], rows: int) -> Strings:
    if len(filled := [column for column in columns if column]) > 1:
        return _strings(pc.binary_join_element_wise(*(_array(*column) for column in filled), _NOTHING))
    return filled[0] if filled else Strings(np.zeros(0, np.uint8), np.zeros(rows + 1, np.int64))


def _ids(file: SourceFile, table: Any, fields: Sequence[str]) -> Strings | None:
    """Give each row one line for each of these fields."""
    rows, columns = table.num_rows, [_id_field(file, table, field) for field in fields]
    if not any(columns):
        return no_ids(rows, len(fields))
    return _joined((_one_line(column) if column else no_ids(rows, 1) for column in columns), rows)


def _one_line(column: Strings) -> Strings:
    line = pc.replace_substring(pc.binary_slice(_array(*column), 0, -1), "\n", " ")
    return _strings(pc.binary_join_element_wise(line, _NEWLINE, _NOTHING))


def other_strings(file: SourceFile, leaves: Iterable[Leaf]) -> list[str]:
    """Name the columns of text beside a guessed field. Binary ones, such as images, are not text."""
    taken = selected(file.reading.fields)
    others = (
        leaf
        for leaf in leaves
        if leaf.holds_strings and "string" in str(leaf.kind) and leaf.name not in taken
    )
    return [leaf.name for leaf in others] if file.reading.guessed else []


def _id_field(file: SourceFile, table: Any, field: str) -> Strings | None:
    if field != OTHER_FIELDS:
        return _field(table, field)
    names = other_strings(file, schema_leaves(table.schema))
    return _joined([_field(table, name) for name in names], table.num_rows) if names else None


def to_batches(
    file: SourceFile, tables: Iterator[tuple[Any, int]], id_fields: Sequence[str]
) -> Iterator[Batch]:
    """Extract the text of record batches, each given with the stored bytes that it stands for."""
    passed = 0
    for whole, stored in tables:
        if not passed:
            _require_a_field(file, whole)
        step = max(1, whole.num_rows * 4 * BUFFER_BYTES // max(whole.get_total_buffer_size(), 1))
        for start in range(0, whole.num_rows or 1, step):
            table = whole.slice(start, step)
            yield _batch(file, table, id_fields, passed, 0 if start else stored)
            passed += table.num_rows


def one_batch(file: SourceFile, tables: Sequence[Any], id_fields: Sequence[str]) -> Batch:
    """Extract the text of tables of one schema, with some rows, as if they were all of `file`."""
    table = without_views(pa.concat_tables(tables).combine_chunks().to_batches()[0])
    _require_a_field(file, table)
    return _batch(file, table, id_fields, 0, 0)


def _require_a_field(file: SourceFile, table: Any) -> None:
    if table.num_rows and selected(file.reading.fields).isdisjoint(
        leaf.name for leaf in schema_leaves(table.schema)
    ):
        cause = f"it has no column {' or '.join(map(repr, file.reading.fields))}."
        raise unreadable(file, "field", cause, "Correct the domain's field, or exclude the file.")


def _batch(file: SourceFile, table: Any, id_fields: Sequence[str], passed: int, stored: int) -> Batch:
    data, bounds = _joined([_field(table, field) for field in file.reading.fields], table.num_rows)
    rows, kept = table.num_rows, bounds[1:] > bounds[:-1]
    if not kept.all():
        _check_empty_rows(file, table.filter(~kept), np.flatnonzero(~kept) + passed + 1)
        table, bounds = table.filter(kept), without_empty(bounds, kept)
    ids = _ids(file, table, id_fields)
    numbers = np.flatnonzero(kept) + passed + 1
    return Batch(data, bounds, numbers, 0, False, ids, stored, passed + rows, rows - table.num_rows, table)


def _check_empty_rows(file: SourceFile, table: Any, numbers: Positions) -> None:
    for leaf in schema_leaves(table.schema) if file.reading.guessed else ():
        if is_text(leaf.name) and leaf.holds_strings and (column := _field(table, leaf.name)):
            filled = np.flatnonzero(np.diff(column.offsets))
            if len(filled):
                raise misplaced_text(file, f"row {numbers[filled[0]]}", leaf.name)


def row_sample(table: Any, schema: Any) -> RowSample:
    """Measure each leaf of `schema` in a table's rows. One with zero bytes, such as an image, is not text."""
    strings = {}
    for leaf in schema_leaves(table.schema):
        if leaf.holds_strings:
            data, offsets = _joined([_field(table, leaf.name)], table.num_rows)
            if "string" in str(leaf.kind) or data.all():
                strings[leaf.name] = np.diff(offsets)
    leaves = list(schema_leaves(schema))
    sizes = {leaf.name: strings.get(leaf.name, np.zeros(table.num_rows, np.int64)) for leaf in leaves}
    not_text = {leaf.name for leaf in leaves if leaf.name not in strings and leaf.kind != pa.null()}
    return RowSample(
        table.num_rows, table.nbytes, sizes, not_text, {leaf.name for leaf in leaves if leaf.nested}
    )
