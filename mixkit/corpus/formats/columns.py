"""Arrow tables to text, a column at a time. Parquet, Arrow and CSV files all come this way."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mixkit.corpus.batch import Batch, Block, Positions, Strings, without_empty
from mixkit.corpus.files import SourceFile
from mixkit.corpus.formats.streams import BLOCK_BYTES, misplaced_text, unreadable
from mixkit.corpus.names import is_text, selectors

_BINARY = pa.large_binary()
_STRINGS = (pa.string(), pa.large_string(), pa.binary(), _BINARY)
_VIEWS = {pa.string_view(): pa.large_string(), pa.binary_view(): _BINARY}


def _array(data: Any, offsets: Positions) -> Any:
    """Built from buffers, because `pa.array`, `pa.scalar` and `to_numpy` import pandas, which is slow."""
    return pa.Array.from_buffers(_BINARY, len(offsets) - 1, [None, pa.py_buffer(offsets), pa.py_buffer(data)])


def _integers(array: Any, more: int = 0) -> Positions:
    return np.frombuffer(array.buffers()[1], np.int64, len(array) + more, array.offset * 8)


_NOTHING, _NEWLINE = _array(b"\n", np.array([0, 0, 1]))


def leaf_types(kind: Any, name: str = "", nested: bool = False) -> Iterator[tuple[str, Any, bool]]:
    """The dotted name and type of each leaf, in Parquet's order, and whether it lies in a struct or list."""
    if isinstance(kind, (pa.Schema, pa.StructType)):
        for member in kind:
            yield from leaf_types(member.type, f"{name}.{member.name}" if name else member.name, bool(name))
    elif isinstance(kind, pa.BaseExtensionType):
        yield from leaf_types(kind.storage_type, name, nested)
    elif isinstance(kind, pa.DictionaryType):
        yield from leaf_types(kind.value_type, name, nested)
    elif kind.num_fields:
        yield from leaf_types(kind.field(0).type, name, True)
    else:
        yield name, kind, nested


def holds_strings(kind: Any) -> bool:
    return kind in _STRINGS or is_view(kind)


def is_view(kind: Any) -> bool:
    return kind in _VIEWS


def without_views(table: Any) -> Any:
    """polars writes strings as views, which pyarrow cannot filter, and whose slices carry every row."""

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
    """The values of the leaf with a `wanted` name, and the bounds of each row's values among them."""
    if isinstance(array, pa.ExtensionArray):
        return _leaf(array.storage, name, wanted, bounds)
    if isinstance(array, pa.DictionaryArray):
        return _leaf(array.dictionary_decode(), name, wanted, bounds)
    if isinstance(array, pa.RecordBatch | pa.StructArray):
        is_table = isinstance(array, pa.RecordBatch)
        members = zip(array.schema, array.columns) if is_table else zip(array.type, array.flatten())  # noqa: B905
        for member, values in members:
            path = f"{name}.{member.name}" if name else member.name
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
    offsets = _integers(array, 1)
    data = np.frombuffer(array.buffers()[2], np.uint8)[offsets[0] : offsets[-1]]
    return Strings(np.require(data, requirements="W"), offsets - offsets[0])


def _field(table: Any, field: str) -> Any:
    """Each row's strings in this field, each followed by a newline, as one value a row."""
    found = _leaf(table, "", selectors(field), np.arange(table.num_rows + 1))
    if not found or not len(found[0]):
        return pa.repeat(_NOTHING, table.num_rows)
    values, bounds = found
    if pa.types.is_floating(values.type):
        values = pc.if_else(pc.is_nan(values), None, values)
    values = (values if holds_strings(values.type) else values.cast(pa.large_string())).cast(_BINARY)
    if values.null_count:
        values = pc.coalesce(values, _NOTHING)
    ending = _NEWLINE
    if not np.diff(_integers(values, 1)).all():
        ending = pc.if_else(pc.equal(values, _NOTHING), _NOTHING, _NEWLINE)
    data, offsets = _strings(pc.binary_join_element_wise(values, ending, _NOTHING))
    return _array(data, offsets[bounds])


def _joined(columns: Sequence[Any]) -> Strings:
    return _strings(columns[0] if len(columns) == 1 else pc.binary_join_element_wise(*columns, _NOTHING))


def _one_line(column: Any) -> Any:
    line = pc.replace_substring(pc.binary_slice(column, 0, -1), "\n", " ")
    return pc.binary_join_element_wise(line, _NEWLINE, _NOTHING)


def wanted_names(file: SourceFile, id_fields: Sequence[str]) -> set[str]:
    return {name for field in (*file.reading.fields, *id_fields) for name in selectors(field)}


def to_blocks(
    file: SourceFile, tables: Iterator[tuple[Any, int]], id_fields: Sequence[str]
) -> Iterator[Block]:
    """`tables` yields record batches, each with the stored bytes that it stands for."""
    passed = 0
    for whole, stored in tables:
        if not passed:
            _require_a_field(file, whole)
        step = max(1, whole.num_rows * 4 * BLOCK_BYTES // max(whole.get_total_buffer_size(), 1))
        for start in range(0, whole.num_rows or 1, step):
            table = whole.slice(start, step)
            yield _block(file, table, id_fields, passed, 0 if start else stored)
            passed += table.num_rows


def one_block(file: SourceFile, tables: Sequence[Any], id_fields: Sequence[str]) -> Block:
    """Tables of one schema that hold some rows, read as if they were all of `file`."""
    table = without_views(pa.concat_tables(tables).combine_chunks().to_batches()[0])
    _require_a_field(file, table)
    return _block(file, table, id_fields, 0, 0)


def _require_a_field(file: SourceFile, table: Any) -> None:
    if table.num_rows and wanted_names(file, ()).isdisjoint(name for name, _, _ in leaf_types(table.schema)):
        cause = f"it has no column {' or '.join(map(repr, file.reading.fields))}."
        raise unreadable(file, "field", cause, "Correct the domain's field, or exclude the file.")


def _block(file: SourceFile, table: Any, id_fields: Sequence[str], passed: int, stored: int) -> Block:
    data, bounds = _joined([_field(table, field) for field in file.reading.fields or ("",)])
    rows, kept = table.num_rows, bounds[1:] > bounds[:-1]
    if not kept.all():
        _check_empty_rows(file, table.filter(~kept), np.flatnonzero(~kept) + passed + 1)
        table, bounds = table.filter(kept), without_empty(bounds, kept)
    ids = _joined([_one_line(_field(table, field)) for field in id_fields]) if id_fields else None
    batch = Batch(data, bounds, np.flatnonzero(kept) + passed + 1, ids=ids)
    return Block(batch, stored, passed + rows, rows - table.num_rows, table)


def _check_empty_rows(file: SourceFile, table: Any, numbers: Positions) -> None:
    if not file.reading.guessed:
        return
    for name, kind, _ in leaf_types(table.schema):
        if is_text(name) and holds_strings(kind):
            filled = np.flatnonzero(np.diff(_strings(_field(table, name)).offsets))
            if len(filled):
                raise misplaced_text(file, f"row {numbers[filled[0]]}", name)


def string_sizes(table: Any) -> dict[str, Positions]:
    """The bytes in each row of each leaf of text. A binary leaf with zero bytes, such as an image, is not."""
    sizes = {}
    for name, kind, _ in leaf_types(table.schema):
        if holds_strings(kind):
            data, offsets = _strings(_field(table, name))
            if "string" in str(kind) or data.all():
                sizes[name] = np.diff(offsets)
    return sizes
