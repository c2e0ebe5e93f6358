"""Files whose bytes change behind a sound link."""

import json
import os
import re
from pathlib import Path

from fault_injections.documents import VOWELS, page, prose, read_rows, write_rows
from fault_injections.edit import Edit, Unfit, link
from fault_injections.fault import fault

_ROWS = (".jsonl", ".jsonl.gz", ".jsonl.zst", ".parquet")
_COMPRESSED = (".gz", ".zst")


def _rewritten(path: Path, data: bytes) -> Path:
    """In place and with the old times, so that only the inode's change time tells."""
    before = path.stat()
    if data == path.read_bytes():
        raise Unfit
    path.write_bytes(data)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    return path


@fault("changed-text")
def same_size_edit(edit: Edit) -> Path:
    path = edit.file(".txt", ".jsonl", ".csv")
    return _rewritten(path, re.sub(f"[{VOWELS}]".encode(), b"i", path.read_bytes(), count=1))


@fault("changed-text")
def reordered_rows(edit: Edit) -> Path:
    path = edit.file(".jsonl")
    return _rewritten(path, b"".join(reversed(path.read_bytes().splitlines(keepends=True))))


@fault("changed-text")
def swapped_links(edit: Edit) -> Path:
    first = edit.file(link=True)
    second = edit.file("".join(first.suffixes), link=True)
    targets = first.resolve(), second.resolve()
    link(second, targets[0])
    return link(first, targets[1])


@fault("changed-text")
def retargeted_link(edit: Edit) -> Path:
    path = edit.file()
    write_rows(other := edit.new(path.name, edit.scene.root), [page(edit.rng)])
    return link(path, other)


@fault("changed-size")
def grown_source(edit: Edit) -> Path:
    path = edit.file(".txt", ".jsonl")
    write_rows(path, [*read_rows(path), page(edit.rng)])
    return path


@fault("changed-size")
def cut_at_a_line(edit: Edit) -> Path:
    path = edit.file(".txt", ".jsonl")
    return _rewritten(path, b"".join(path.read_bytes().splitlines(keepends=True)[:-1]))


@fault("empty-file")
def zeroed_file(edit: Edit) -> Path:
    return _rewritten(edit.file(), b"")


@fault("empty-file")
def rows_without_text(edit: Edit) -> Path:
    path = edit.file(*_ROWS)
    write_rows(path, [{"text": ""}] * 3)
    return path


@fault("unclear-text")
def renamed_field(edit: Edit) -> Path:
    edit.manifest()
    path = edit.file(*_ROWS)
    write_rows(path, [{"moved": row["text"]} for row in read_rows(path)])
    return path


@fault("corrupt-file")
def truncated_archive(edit: Edit) -> Path:
    path = edit.file(*_COMPRESSED)
    return _rewritten(path, path.read_bytes()[: edit.rng.randrange(4, path.stat().st_size)])


@fault("corrupt-file")
def bad_checksum(edit: Edit) -> Path:
    data = bytearray((path := edit.file(".gz")).read_bytes())
    data[-6] ^= 1
    return _rewritten(path, bytes(data))


@fault("corrupt-file")
def parquet_without_footer(edit: Edit) -> Path:
    path = edit.file(".parquet")
    return _rewritten(path, path.read_bytes()[:-20])


@fault("corrupt-file")
def broken_json_line(edit: Edit) -> Path:
    path = edit.file(".jsonl")
    return _rewritten(path, path.read_bytes() + b'{"text": "cut sh')


@fault("corrupt-file")
def lfs_pointer(edit: Edit) -> Path:
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 12345\n"
    return _rewritten(edit.file(), pointer.encode())


@fault("corrupt-file")
def error_page(edit: Edit) -> Path:
    return _rewritten(edit.file(*_ROWS), b"<!DOCTYPE html>\n<html><body>403 Forbidden</body></html>\n")


@fault("loose-json")
def row_with_nan(edit: Edit) -> Path:
    path = edit.new(".jsonl")
    path.write_text(json.dumps({"text": prose(edit.rng, 40), "score": float("nan")}) + "\n")
    return path
