"""Find the files that are named like plain text but hold rows: WET, WikiExtractor's output, JSON Lines."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from mixkit.corpus import names
from mixkit.corpus.files import Format, SourceFile, Unreadable
from mixkit.corpus.formats.compression import Decompressed
from mixkit.corpus.formats.opening import SNIFF_BYTES
from mixkit.corpus.formats.problems import decoding
from mixkit.corpus.formats.signatures import signature
from mixkit.runtime import Memo, Runtime

_SAMPLED_FILES = 64
_JSON_ROW = re.compile(rb'(?:\xef\xbb\xbf)?\{ ?"[^"\n]*" ?:')
_MAY_HOLD_JSON = re.compile(r"(\.te?xt|(^|/)wiki_\d+)(\.\w+)?$", re.IGNORECASE)


def with_true_formats(files: Sequence[SourceFile], runtime: Runtime) -> list[SourceFile]:
    """Give such files the format of their content. A sample decides whether all are looked into."""
    plain = [file for file in files if file.format.is_plain and (not file.format.known or _named_txt(file))]
    found: dict[str, str] = {}
    for some in (plain[:: len(plain) // _SAMPLED_FILES + 1], plain):
        containers = runtime.map(
            _container,
            some,
            label="Finding the text fields",
            memo=Memo("container", str),
            key=lambda file: file.key and f"{file.key} {file.name}",
        )
        if not (
            found := {
                file.path: container for file, container in zip(some, containers, strict=True) if container
            }
        ):
            return list(files)
    return [
        replace(file, format=replace(file.format, container=found[file.path])) if file.path in found else file
        for file in files
    ]


def _named_txt(file: SourceFile) -> bool:
    return bool(_MAY_HOLD_JSON.search(file.name))


def _container(file: SourceFile) -> str:
    """Name the handler for the file's content, or none. JSON counts only as rows with a field of text."""
    with suppress(Unreadable), decoding(file), open(file.path, "rb") as stored:
        compression = file.format.compression
        head = (Decompressed(stored, compression) if compression else stored).read(SNIFF_BYTES) or b""
        if (kind := signature(head)) in ("wet", "wikiextractor"):
            return kind
        if _named_txt(file) and _JSON_ROW.match(head):
            as_rows = replace(file, format=Format("jsonl", compression))
            rows = list(islice(as_rows.handler.records(as_rows), 2))
            if all(any(names.is_text(name) for name, _ in names.leaves(row)) for row in rows):
                return "jsonl"
    return ""
