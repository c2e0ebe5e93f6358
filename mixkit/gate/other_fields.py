"""Look a second time for leaks, in the fields that were not taken as a file's text.

The scan itself searches the other fields of each row that has text. This covers the rows and files that have
none, such as a copied eval file, which seldom has the arm's text field.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from mixkit import corpus
from mixkit.corpus import FieldSample, ReadOptions, SourceFile, names
from mixkit.runtime import Runtime


def beside_the_text(files: Iterable[SourceFile], samples: Iterable[FieldSample]) -> list[SourceFile]:
    """Set the files whose text field was guessed to read the other fields in their domain's samples."""
    seen = {name for sample in samples for name, size in sample.field_bytes.items() if size}
    fields = sorted(name for name in seen if not names.is_metadata(names.last_part(name)))
    return [
        replace(file, reading=ReadOptions(others))
        for file in files
        if file.reading.guessed
        and (others := tuple(name for name in fields if name not in file.reading.fields))
    ]


def in_full(files: Sequence[SourceFile], runtime: Runtime) -> list[SourceFile]:
    """Set files whose text was not found, or is damaged, to read all that they hold."""
    readings = runtime.map(
        corpus.options_for_everything, [file.path for file in files], label="Listing fields"
    )
    return [replace(file, reading=each) for file, each in zip(files, readings, strict=True)]
