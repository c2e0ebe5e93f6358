"""Decide each file's read options, from the user's settings and a look at the domain's files."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from mixkit.config import Trainer
from mixkit.corpus import names
from mixkit.corpus.discovery.field_sample import FieldSample, check_plain, sample_fields, seems_to_hold
from mixkit.corpus.files import Problem, ProblemKind, ReadOptions, SourceFile
from mixkit.corpus.names import Fields
from mixkit.corpus.tokenizer import load_tokenizer
from mixkit.errors import Message, Setting, suggest
from mixkit.runtime import Memo, Runtime

R = TypeVar("R")

_LOOK_BYTES = 1 << 20
_SAMPLED_FILES = 128
_SETTINGS_BYTES = 100_000


def detect_read_options(
    files: Sequence[SourceFile], trainer: Trainer, runtime: Runtime, named: Fields = (), tokenizer: str = ""
) -> tuple[list[SourceFile | Problem], dict[int, FieldSample]]:
    """Give each of one domain's files its read options, or the reason why it can have none.

    `named` are the fields that the user asked for, and `tokenizer` stands in for the trainer's. The samples
    that were taken come back too, by file index.
    """
    results: list[SourceFile | Problem] = list(files)
    unknown = [i for i, file in enumerate(files) if file.format.is_plain and not file.format.known]
    for i, found in _look(check_plain, FieldSample, files, unknown, runtime).items():
        results[i] = found.error or files[i]

    only_text = [i for i, file in enumerate(files) if not file.format.is_linkable]
    files = [
        file if file.format.is_linkable else _as_text_rows(file, tokenizer or trainer.tokenizer)
        for file in files
    ]
    for i in only_text:
        results[i] = files[i]
    sampled = only_text[:: len(only_text) // _SAMPLED_FILES + 1]
    for i, found in _look(sample_fields, FieldSample, files, sampled, runtime, ()).items():
        results[i] = found.error or files[i]

    with_rows = [i for i, file in enumerate(files) if file.format.is_linkable and not file.format.is_plain]
    by_limit = defaultdict(list)
    for i in with_rows:
        by_limit[files[i].format.handler.sampled_files].append(i)
    first = [i for most, group in sorted(by_limit.items()) for i in group[:: len(group) // most + 1]]
    samples = _look(sample_fields, FieldSample, files, first, runtime, named)
    choices = Counter(found.choice for found in samples.values() if found.choice)
    common = named or next((choice for choice, _ in choices.most_common(1)), ())
    others = [i for i in with_rows if i not in samples and not files[i].format.is_read_raw(trainer)]
    if common and trainer.nested:
        others = [
            i for i, fit in _look(seems_to_hold, bool, files, others, runtime, common).items() if not fit
        ]
    samples |= _look(sample_fields, FieldSample, files, others, runtime, named)

    raw, usual = ReadOptions(raw=True), ReadOptions(common, guessed=not named)
    for i in with_rows:
        file = files[i]
        reading: ReadOptions | Problem = raw if file.format.is_read_raw(trainer) else usual
        if i in samples and reading is usual:
            reading = _options(file, samples[i], usual, trainer)
        results[i] = (
            SourceFile(file.path, file.name, file.format, file.stamp, reading)
            if isinstance(reading, ReadOptions)
            else reading
        )
    return results, samples


def _as_text_rows(file: SourceFile, tokenizer: str | None) -> SourceFile:
    """Give it options that also read the JSON Lines which stand for it in an arm."""
    name = load_tokenizer(tokenizer).name if tokenizer and file.format.handler.holds_tokens else ""
    return replace(file, reading=ReadOptions((names.TEXT_FIELD,), tokenizer=name))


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
        label="Finding the text fields",
        cost=lambda file: min(file.stamp.size, _LOOK_BYTES) if function is sample_fields else 0,
        memo=Memo(f"{function.__name__} {fields}", shape, lambda result: not getattr(result, "error", None)),
        key=lambda file: file.key if file.format.known else file.key and f"{file.key} {file.name}",
    )
    return dict(zip(indices, results, strict=True))


def _options(
    file: SourceFile, found: FieldSample, usual: ReadOptions, trainer: Trainer
) -> ReadOptions | Problem:
    if found.error or not found.rows:
        return found.error or usual
    reading = _guessed(file, found, usual) if usual.guessed else _lacking(file, found, usual.fields) or usual
    if isinstance(reading, ReadOptions) and not trainer.nested:
        hidden = [name for field in reading.fields for name in names.selectors(field) if name in found.nested]
        if hidden:
            cause = f"its text is in the nested column {hidden[0]!r}, which the trainer does not read."
            other = f", or set field to a top-level column. {_candidates(found)}"
            remedy = Message("Build arms with ", Setting("format"), other)
            return Problem(file.path, "field", cause, remedy)
    return reading


def _guessed(file: SourceFile, found: FieldSample, usual: ReadOptions) -> ReadOptions | Problem:
    """Guess a shard's fields. It keeps to the domain's choice unless its own rows speak against it."""
    if found.rows == 1 and {"columns", "data"} <= found.field_bytes.keys():
        cause = "it holds a table whose cells are not named, as pandas writes with orient='split'."
        return Problem(file.path, "field", cause, "Save it with orient='records'.")
    if found.choice:
        return usual if set(found.choice) <= set(usual.fields) else ReadOptions(found.choice, guessed=True)
    text_bytes = sum(size for name, size in found.field_bytes.items() if not names.is_metadata(name))
    if any(map(found.has, usual.fields)) and 2 * found.bytes_in(usual.fields) >= text_bytes:
        return usual
    naming = Setting("field", {"DOMAIN": "FIELD"})
    remedy = Message(_candidates(found), " Name it with ", naming, " or in mixkit.toml, or exclude the file.")
    if file.format.may_be_one_value and found.rows == 1:
        kind: ProblemKind = "not-text" if file.stamp.size < _SETTINGS_BYTES else "field"
        remedy = Message(remedy, " A table from pandas needs orient='records'.")
        return Problem(file.path, kind, "it holds one JSON object, with no clear text.", remedy)
    return Problem(file.path, "field", "no field is clearly the text.", remedy)


def _lacking(file: SourceFile, found: FieldSample, named: Fields) -> Problem | None:
    """Report a named field that the file lacks. Of names such as `text` and `content`, one is enough."""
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
