"""Hand an arm to Hugging Face `datasets`, as Python that interleaves a folder's domains or reads a stream."""

import csv
import glob
import io
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from mixkit.corpus import SourceFile
from mixkit.corpus.formats.compression import BUFFER_BYTES
from mixkit.corpus.formats.opening import open_stream
from mixkit.corpus.names import is_usual
from mixkit.errors import MixkitError
from mixkit.sheets import find_header
from mixkit.trainers.base import TEXT_STREAMS, CountedArm, Snippet, TrainerKind
from mixkit.trainers.file_groups import CONVERT, FileGroup, file_groups

# JSON is loaded as text and parsed here, since the JSON builder wants one type for every other column too.
# The usual stopping strategies either drop the other sources' ends or repeat their starts.
_PROGRAM = """\
import json
import re

from datasets import Features, Value, concatenate_datasets, interleave_datasets, load_dataset

OPTIONS = {{}}  # for load_dataset, such as {{'streaming': True}}


def json_rows(text):
    decoder, gap, end = json.JSONDecoder(strict=False), re.compile(r'[\\s\\ufeff]*'), 0
    while (start := gap.match(text, end).end()) < len(text):
        value, end = decoder.raw_decode(text, start)
        yield from value if isinstance(value, list) else [value]


def strings(value, field, name=''):
    if isinstance(value, dict):
        for key, member in value.items():
            path = f'{{name}}.{{key}}' if name else key
            if f'{{field}}.text.'.startswith(f'{{path}}.'):
                yield from strings(member, field, path)
    elif isinstance(value, list):
        for member in value:
            yield from strings(member, field, name)
    elif name.startswith(field) and value not in (None, '', b'') and value == value:
        data = value if isinstance(value, bytes) else str(value).encode(errors='replace')
        yield data.decode(errors='replace')


def load(builder, files, fields, tag, is_json=False, **options):
    def texts(batch):
        rows = (dict(zip(batch, values)) for values in zip(*batch.values()))
        rows = (row for text in batch['text'] for row in json_rows(text)) if is_json else rows
        joined = ('\\n'.join(text for field in fields for text in strings(row, field)) for row in rows)
        return {{'text': list(filter(None, joined))}}

    if builder == 'csv':
        options['features'] = Features({{field: Value('string') for field in options['names']}})
    rows = load_dataset(builder, tag, data_files=files, split='train', **OPTIONS, **options)
    only_text = Features(text=Value('large_string'))
    return rows.map(texts, batched=True, remove_columns=rows.column_names, features=only_text)


sources = {{
{sources}}}
probabilities = {weights!r}
mixture = interleave_datasets(
    [source.shuffle({seed}) for source in sources.values()],
    probabilities=list(probabilities.values()),
    seed={seed},
    stopping_strategy='all_exhausted_without_replacement',
)"""


def _export(arm: CountedArm) -> Snippet:
    if arm.is_stream:
        return _export_stream(arm)
    sources = ""
    for name in arm.amounts:
        calls = [
            call
            for group in file_groups(arm.verified, name)
            for call in _calls(group, arm, arm.content_tag(name))
        ]
        source = calls[0] if len(calls) == 1 else f"concatenate_datasets([{', '.join(calls)}])"
        sources += f"    {name!r}: {source},\n"
    text = _PROGRAM.format(sources=sources, weights=arm.weights, seed=abs(arm.verified.manifest.seed))
    return Snippet(text, arm.few_documents_notes())


def _export_stream(arm: CountedArm) -> Snippet:
    builder = "parquet" if arm.shards()[0].endswith(".parquet") else "json"
    lines = ["from datasets import load_dataset", ""]
    for name, files in {"mixture": arm.shard_globs(), "validation": arm.shard_globs("validation")}.items():
        if files:
            lines.append(
                f"{name} = load_dataset({builder!r}, data_files={files!r}, split='train', streaming=True)"
            )
    note = (
        "The rows are mixed already, so they need no shuffle. split_dataset_by_node deals them out to ranks."
    )
    return Snippet("\n".join(lines), [note])


def _calls(group: FileGroup, arm: CountedArm, tag: str) -> Iterator[str]:
    """Write a call of `load` for each set of files that need the same options."""
    alike: dict[tuple[str, str, object], list[str]] = defaultdict(list)
    for file in group.files:
        builder, options, schema = _builder(file)
        keywords = "".join(f", {key}={value!r}" for key, value in options.items())
        fields = ["text"] if file.plain else list(file.reading.fields)
        alike[f"load({builder!r}, {{}}, ", f"{fields!r}, {tag!r}{keywords})", schema].append(file.path)
    for (opening, closing, _), paths in alike.items():
        globs = group.globs if len(alike) == 1 else map(glob.escape, paths)
        yield opening.format(list(map(arm.placed, globs))) + closing


def _builder(file: SourceFile) -> tuple[str, dict[str, Any], object]:
    """Choose the builder and options that load the file's text, with the schema that one call must share."""
    builder = "text" if file.plain else file.format.datasets_builder
    if builder in ("text", "json"):
        options: dict[str, Any] = {"encoding_errors": "replace", **({} if file.plain else {"is_json": True})}
        is_lines = not file.plain and file.handler.rows_are_lines(file)
        return "text", options if is_lines else options | {"sample_by": "document"}, None
    if builder == "csv":
        return builder, _csv_options(file), None
    if builder == "parquet":
        import pyarrow.parquet as pq

        starts = [f"{field}." for field in file.reading.fields]
        columns = [
            each for each in pq.read_schema(file.path) if any(s.startswith(f"{each.name}.") for s in starts)
        ]
        return (
            builder,
            {"columns": [each.name for each in columns]},
            tuple(str(each.type) for each in columns),
        )
    if builder == "arrow":
        table, _ = next(file.handler.tables(file))  # type: ignore[attr-defined]
        return builder, {}, str(table.schema)
    raise MixkitError(f"datasets has no builder for {file.format.name}.", CONVERT, path=file.path)


def _csv_options(file: SourceFile) -> dict[str, Any]:
    """Describe the file's dialect, and have only its text read, with a cell such as `NA` kept as it is."""
    with open_stream(file) as stream:
        head = io.TextIOWrapper(stream, "utf-8-sig", newline="").readlines(BUFFER_BYTES)
    delimiter, titles = find_header(head, ",;\t|", is_usual)
    is_spaced = 0 < head[titles].count(f"{delimiter} ") == head[titles].count(delimiter)
    names = [
        cell.strip()
        for cell in next(csv.reader(head[titles:], delimiter=delimiter, skipinitialspace=is_spaced))
    ]
    names = [name or str(number) for number, name in enumerate(names, 1)]
    wanted = {index: name for index, name in enumerate(names) if name in file.reading.fields}
    return {
        "sep": delimiter,
        "skiprows": titles,
        "skipinitialspace": is_spaced,
        "header": 0,
        "usecols": list(wanted),
        "names": list(wanted.values()),
        "index_col": False,
        "na_filter": False,
    }


TRAINER = TrainerKind("documents", ("folder", *TEXT_STREAMS), _export, reads_urls=True)
STREAM = TrainerKind("bytes", TEXT_STREAMS, _export_stream, reads_urls=True)
