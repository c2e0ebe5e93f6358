"""Settling how each file of one domain is read, from the user's settings and a look at the files."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import TypeVar

from mixkit.config import Trainer
from mixkit.corpus import names
from mixkit.corpus.discovery.choice import Fields
from mixkit.corpus.discovery.field_sample import FieldSample, fits, sniff, survey
from mixkit.corpus.files import Problem, ProblemKind, ReadOptions, SourceFile
from mixkit.errors import suggest
from mixkit.runtime import Memo, Runtime

R = TypeVar("R")

_SURVEYED_FILES = 128
_SURVEYED_PARQUET = 16
"""Fewer, since a sample costs whole pages, and the others' footers show where their text is."""
_LOOK_BYTES = 1 << 20
_SETTINGS_BYTES = 100_000


def find_readings(
    files: Sequence[SourceFile], trainer: Trainer, runtime: Runtime, field: Fields = ()
) -> list[SourceFile | Problem]:
    """Each of one domain's files with its reading settled, or the reason why it cannot be."""
    return settle(files, trainer, runtime, field)[0]


def settle(
    files: Sequence[SourceFile], trainer: Trainer, runtime: Runtime, named: Fields
) -> tuple[list[SourceFile | Problem], dict[int, FieldSample]]:
    """Also returns the surveys that were made, by the file's index."""
    results: list[SourceFile | Problem] = list(files)
    unknown = [i for i, file in enumerate(files) if not file.format.known]
    for i, found in _look(sniff, FieldSample, files, unknown, runtime).items():
        results[i] = found.error or files[i]

    with_rows = [i for i, file in enumerate(files) if file.format.container != "text"]
    parquet = [i for i in with_rows if files[i].format.container == "parquet"]
    rest = [i for i in with_rows if files[i].format.container != "parquet"]
    first = parquet[:: len(parquet) // _SURVEYED_PARQUET + 1] + rest[:: len(rest) // _SURVEYED_FILES + 1]
    surveys = _look(survey, FieldSample, files, first, runtime, named)
    choices = Counter(found.choice for found in surveys.values() if found.choice)
    common = named or next((choice for choice, _ in choices.most_common(1)), ())
    others = [i for i in with_rows if i not in surveys and files[i].format.container not in trainer.raw]
    if common and trainer.nested:
        others = [i for i, fit in _look(fits, bool, files, others, runtime, common).items() if not fit]
    surveys |= _look(survey, FieldSample, files, others, runtime, named)

    raw, usual = ReadOptions(raw=True), ReadOptions(common, guessed=not named)
    for i in with_rows:
        file = files[i]
        reading: ReadOptions | Problem = raw if file.format.container in trainer.raw else usual
        if i in surveys and reading is usual:
            reading = _reading(file, surveys[i], usual, trainer)
        results[i] = (
            SourceFile(file.path, file.name, file.format, file.stamp, reading)
            if isinstance(reading, ReadOptions)
            else reading
        )
    return results, surveys


def _look(
    function: Callable[..., R],
    shape: type[R],
    files: Sequence[SourceFile],
    indices: list[int],
    runtime: Runtime,
    *fields: Fields,
) -> dict[int, R]:
    results = runtime.map(
        function,
        [files[i] for i in indices],
        *fields,
        label="Looking for the text",
        cost=lambda file: min(file.stamp.size, _LOOK_BYTES) if function is survey else 0,
        memo=Memo(f"{function.__name__} {fields}", shape, lambda result: not getattr(result, "error", None)),
        key=lambda file: file.key if file.format.known else file.key and f"{file.key} {file.name}",
    )
    return dict(zip(indices, results, strict=True))


def _reading(
    file: SourceFile, found: FieldSample, usual: ReadOptions, trainer: Trainer
) -> ReadOptions | Problem:
    if found.error or not found.rows:
        return found.error or usual
    reading = _guessed(file, found, usual) if usual.guessed else _lacking(file, found, usual.fields) or usual
    if isinstance(reading, ReadOptions) and not trainer.nested:
        hidden = [name for field in reading.fields for name in names.selectors(field) if name in found.nested]
        if hidden:
            cause = f"its text is in the nested column {hidden[0]!r}, which the trainer does not read."
            remedy = f"Build arms with --format, or set field to a top-level column. {_candidates(found)}"
            return Problem(file.path, "field", cause, remedy)
    return reading


def _guessed(file: SourceFile, found: FieldSample, usual: ReadOptions) -> ReadOptions | Problem:
    """A shard keeps to the domain's choice unless its own rows speak against it."""
    if found.rows == 1 and {"columns", "data"} <= found.field_bytes.keys():
        cause = "it holds a table whose cells are not named, as pandas writes with orient='split'."
        return Problem(file.path, "field", cause, "Save it with orient='records'.")
    if found.choice:
        return usual if set(found.choice) <= set(usual.fields) else ReadOptions(found.choice, guessed=True)
    text_bytes = sum(size for name, size in found.field_bytes.items() if not names.is_metadata(name))
    if any(map(found.has, usual.fields)) and 2 * found.bytes_in(usual.fields) >= text_bytes:
        return usual
    remedy = f"{_candidates(found)} Name it with --field DOMAIN=FIELD or in mixkit.toml, or exclude the file."
    if file.format.container == "json" and found.rows == 1:
        kind: ProblemKind = "not-text" if file.stamp.size < _SETTINGS_BYTES else "field"
        remedy += " A table from pandas needs orient='records'."
        return Problem(file.path, kind, "it holds one JSON object, with no clear text.", remedy)
    return Problem(file.path, "field", "no field is clearly the text.", remedy)


def _lacking(file: SourceFile, found: FieldSample, named: Fields) -> Problem | None:
    """Of several names for the text itself, such as `text` and `content`, a file needs only one."""
    lacking = [field for field in named if not found.has(field)]
    if not lacking or (len(lacking) < len(named) and all(map(names.is_text, lacking))):
        return None
    inside = [name for name in found.field_bytes if name.startswith(f"{lacking[0]}.")]
    hint = suggest(lacking[0], inside or list(found.field_bytes)[:20])
    return Problem(file.path, "field", f"it has no field {lacking[0]!r} that holds text.", hint)


def _candidates(found: FieldSample) -> str:
    total = sum(found.field_bytes.values())
    if not total:
        return f"None of its fields holds text: {', '.join(list(found.field_bytes)[:8]) or 'it has none'}."
    largest = sorted(found.field_bytes.items(), key=lambda item: -item[1])[:8]
    shares = (f"{name} ({size / total:.0%})" for name, size in largest if size)
    return f"Candidates, by bytes: {', '.join(shares)}."
