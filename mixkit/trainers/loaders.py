"""Exports for the clients that read an arm's own files: a folder reader, `datasets` and datatrove."""

from shlex import quote

from mixkit.errors import MixkitError
from mixkit.trainers.mix import Mix, Written, few_documents, groups_of

_DATASETS_BUILDERS = {"jsonl": "json", "json": "json", "parquet": "parquet", "arrow": "arrow", "csv": "csv"}
_DATATROVE_READERS = {"jsonl": "JsonlReader", "parquet": "ParquetReader"}
_CONVERT = "Build the arm with --format jsonl."


def folder(mix: Mix) -> Written:
    extensions = ", ".join(sorted({file.format.extension for files in mix.files.values() for file in files}))
    note = f"The trainer must follow links and read all of {extensions}. Many skip files silently."
    return Written(f"--data {quote(str(mix.path))}", [note])


def datasets(mix: Mix) -> Written:
    """The usual ways to stop either drop the other sources' ends or repeat their starts."""
    lines = []
    for name in mix.files:
        calls = []
        for group in groups_of(mix, name):
            files = group.globs
            if group.container == "text":
                calls.append(f"load('text', {files!r}, 'text', sample_by='document')")
            elif group.field and group.container in _DATASETS_BUILDERS:
                calls.append(f"load({_DATASETS_BUILDERS[group.container]!r}, {files!r}, {group.field!r})")
            else:
                raise MixkitError(
                    f"{group.paths[0]}: datasets cannot read this text as one column. {_CONVERT}"
                )
        source = calls[0] if len(calls) == 1 else f"concatenate_datasets([{', '.join(calls)}])"
        lines.append(f"    {name!r}: {source},")
    text = f"""\
from datasets import Value, concatenate_datasets, interleave_datasets, load_dataset


def load(builder, files, field, **options):
    rows = load_dataset(builder, data_files=files, split='train', **options).flatten()
    rows = rows.select_columns(field).rename_columns({{field: 'text'}})
    return rows.cast_column('text', Value('large_string')).filter(bool, input_columns='text')


sources = {{
{chr(10).join(lines)}
}}
probabilities = {mix.weights!r}
mixture = interleave_datasets(
    [source.shuffle({abs(mix.manifest.seed)}) for source in sources.values()],
    probabilities=list(probabilities.values()),
    seed={abs(mix.manifest.seed)},
    stopping_strategy='all_exhausted_without_replacement',
)"""
    return Written(text, few_documents(mix))


def datatrove(mix: Mix) -> Written:
    calls = []
    for name in mix.files:
        for group in groups_of(mix, name):
            reader = _DATATROVE_READERS.get(group.container)
            if not (reader and group.pattern and group.field) or "." in group.field:
                raise MixkitError(f"{group.paths[0]}: datatrove has no reader for this text. {_CONVERT}")
            options = f"glob_pattern={group.pattern!r}, text_key={group.field!r}"
            calls.append(f"    {reader}({group.folder!r}, {options}),\n")
    imports = "from datatrove.pipeline.readers import JsonlReader, ParquetReader"
    return Written(f"{imports}\n\nreaders = [\n{''.join(calls)}]")
