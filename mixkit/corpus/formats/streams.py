"""Open and decompress a file, and turn every way in which that can fail into a `Problem`."""

import bz2
import io
import json
import lzma
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any, cast

from isal import igzip, igzip_lib

from mixkit.corpus.files import Compression, Problem, ProblemKind, SourceFile, Unreadable
from mixkit.units import format_size

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

BUFFER_BYTES = 1 << 20
MAX_DOCUMENT_BYTES = 500_000_000
HEAD_BYTES = 1024
SNIFF_BYTES = 8192

_FAILED_DOWNLOAD_BYTES = 100_000
_INPUT_BYTES = 1 << 18
_GZIP_HEADER_BYTES = 70_000
_DECOMPRESSORS: dict[Compression, Callable[[], Any]] = {
    "gz": lambda: igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_GZIP),
    "zst": lambda: zstd.ZstdDecompressor(options={zstd.DecompressionParameter.window_log_max: 31}),
    "bz2": bz2.BZ2Decompressor,
    "xz": lambda: lzma.LZMADecompressor(lzma.FORMAT_XZ),
}
_ISAL_ERROR = cast(type[Exception], igzip_lib.IsalError)
_FAILURES = (OSError, _ISAL_ERROR, lzma.LZMAError, zstd.ZstdError)
_SIGNATURES = {
    "gz": (rb"\x1f\x8b\x08", "gzip data"),
    "zst": (rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18", "zstd data"),
    "bz2": (rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)", "bzip2 data"),
    "xz": (rb"\xfd7zXZ\x00", "xz data"),
    "parquet": (rb"PAR1[\x00-\x1f]", "Parquet data"),
    "arrow": (rb"ARROW1\x00\x00|\xff\xff\xff\xff...\x00[\x04-\x40]\x00\x00\x00", "Arrow data"),
    "archive": (rb"PK\x03\x04|7z\xbc\xaf\x27\x1c|\x04\x22\x4d\x18|.{257}ustar(?:\x00|  \x00)", "an archive"),
    "binary": (rb"\x89PNG\r\n|\xff\xd8\xff[\xdb\xe0\xe1]|%PDF-\d\.\d[\r\n]|\x7fELF|\x93NUMPY", "binary data"),
    "lfs": (rb"version https://git-lfs\.\S+\r?\noid ", "a Git LFS pointer"),
    "annex": (rb"(?:\.\./)*(?:\.git)?/annex/objects/[^\n]*--", "a git-annex pointer"),
    "wet": (rb"WARC/[01]\.\d+\r?\n", "WARC records"),
    "wikiextractor": (
        rb'(?:\xef\xbb\xbf)?\s*<doc id="[^"\n]*" (?:url|revid|title)="',
        "WikiExtractor's output",
    ),
    "utf16": (rb"\xff\xfe[^\0]\0[^\0]\0|\xfe\xff\0[^\0]\0[^\0]", "text in UTF-16 and not UTF-8"),
    "reply": (
        rb"(?:(?:Entry|Repository|Revision) not found|(?:[45]\d\d:? )?(?i:not found|forbidden|unauthorized"
        rb"|too many requests)|Invalid username or password|Access to dataset \S+ is restricted[^\n]*)"
        rb"\.?\s*\Z"
        rb'|\s*\{\s*"(?i:errors?|message|detail|status|status_?code|code|success)"[^\0]*\}\s*\Z',
        "a server's error message in place of the data",
    ),
    "error": (
        rb"\s*<(?i:(?:!doctype html|html|\?xml).{0,500}?<(?:error><code>|title>\s*(?:error:? )?"
        rb"(?:[45]\d\d\b|not found|forbidden|access denied|error\s*<)))",
        "an HTML error page",
    ),
    "html": (rb"\s*<(?i:!doctype html|html|head|\?xml)", "an HTML page, likely an error page"),
}
_SIGNATURE = re.compile(
    b"|".join(b"(?P<%b>%b)" % (kind.encode(), pattern) for kind, (pattern, _) in _SIGNATURES.items()),
    re.DOTALL,
)
_REPLY_KEY = re.compile(
    r"(?i)errors?\w*|message|msg|details?|reason|title|type|success|ok|(status_?)?code|status|path|timestamp"
    r"|(request|trace)_?id|documentation_url"
)
_FAULT_WORD = re.compile(
    rb'(?i)"error|\b[45]\d\d\b|not (found|auth|allowed)|forbidden|denied|unauthori[sz]ed|invalid|limit'
    rb"|expired|too many|log ?in|restricted|credentials"
)
_REMEDIES = {
    "archive": "Unpack it, or exclude it.",
    "binary": "Exclude it.",
    "lfs": "Fetch the data with `git lfs pull`.",
    "annex": "Fetch the data with `git annex get` or `datalad get`.",
    "utf16": "Save the file as UTF-8.",
    "reply": "Download it again, logged in if that is needed.",
    "error": "Download it again.",
    "html": "Download it again.",
}


def unreadable(
    file: SourceFile, kind: ProblemKind, cause: str, remedy: str = "Download or write it again."
) -> Unreadable:
    return Unreadable(Problem(file.path, kind, cause, remedy))


def changed(file: SourceFile) -> Unreadable:
    return unreadable(file, "access", "it changed while it was read.", "Run again once it is complete.")


def require_unchanged(file: SourceFile) -> None:
    """Raise `Unreadable` unless the file still has the stamp with which it was listed."""
    with decoding(file):
        if not _has_its_stamp(file, os.stat(file.path)):
            raise changed(file)


def _has_its_stamp(file: SourceFile, status: os.stat_result) -> bool:
    """Compare all but the device and the inode, which another host may number otherwise."""
    return (status.st_size, status.st_mtime_ns, status.st_ctime_ns) == file.stamp[2:5]


def damaged(file: SourceFile, error: Exception) -> Unreadable:
    return unreadable(file, "damage", f"its data is damaged ({str(error).strip()}).")


def not_utf8(file: SourceFile, place: str) -> Unreadable:
    return unreadable(file, "damage", f"{place} is not UTF-8.", "Save the file as UTF-8.")


def too_long(file: SourceFile, place: str) -> Unreadable:
    cause = f"{place} is longer than the limit of {format_size(MAX_DOCUMENT_BYTES)} for one row."
    return unreadable(file, "limit", cause, "Split it into several rows, or store it as a plain file.")


def misplaced_text(file: SourceFile, place: str, found: str) -> Unreadable:
    fields = list(file.reading.fields)
    cause = f"{place} has no text in {' or '.join(map(repr, fields))}, but has some in {found!r}."
    remedy = f"Set the domain's field to {[*fields, found]} to read it, or to {fields} to skip such rows."
    return unreadable(file, "field", cause, remedy)


def no_access(path: str, error: OSError) -> Problem:
    return Problem(path, "access", f"{error.strerror}.", "Check the path, its links and its permissions.")


def signature(data: bytes) -> str | None:
    """Name the kind of file that starts like this. None for most text."""
    match = _SIGNATURE.match(data, 0, HEAD_BYTES)
    if match and match.lastgroup == "reply" and b"{" in data and not _is_error_object(data):
        return None
    return match.lastgroup if match else None


def _is_error_object(data: bytes) -> bool:
    """Say whether this is one JSON object that tells of a fault, with only the keys of a server's reply."""
    try:
        keys = json.loads(data).keys()
    except ValueError:
        return False
    return all(map(_REPLY_KEY.fullmatch, keys)) and bool(_FAULT_WORD.search(data))


def check_head(file: SourceFile, head: bytes, expected: str | None = None) -> None:
    """Refuse a file whose first bytes show that it is not the `expected` kind, by default some text."""
    found = signature(head)
    if found and found != expected and (expected or not _is_mere_text(file, found)):
        belied = ", which is not what its name says" if file.format.known and found != "utf16" else ""
        kind: ProblemKind = "not-text" if found == "binary" and not file.format.known else "format"
        remedy = _REMEDIES.get(found, f"Give it a name that ends in .{found}.")
        if found in _DECOMPRESSORS and expected and expected not in _DECOMPRESSORS:
            belied, remedy = "", f"Decompress it: {_SIGNATURES[expected][1]} cannot be read as a stream."
        raise unreadable(file, kind, f"it holds {_SIGNATURES[found][1]}{belied}.", remedy)
    if expected and not found:
        cause = f"it does not start like {_SIGNATURES[expected][1]}." if head else "it is empty (0 bytes)."
        raise unreadable(file, "format" if head else "damage", cause, "Restore it, or correct its name.")


def _is_mere_text(file: SourceFile, found: str) -> bool:
    """Say whether a plain file may start so. It may hold a web page, and a large one anything crawled."""
    if found == file.format.container:
        return True
    if not file.format.is_plain or found not in ("html", "error", "lfs", "wikiextractor"):
        return False
    is_named_page = found != "lfs" and re.search(r"(?i)\.(html?|xml)\b", file.name)
    is_large = found != "wikiextractor" and file.stamp.size > _FAILED_DOWNLOAD_BYTES
    return found == "html" or bool(is_named_page) or is_large


@contextmanager
def decoding(file: SourceFile) -> Iterator[None]:
    """Turn what the system and the decompressors raise into `Unreadable`."""
    try:
        yield
    except EOFError as error:
        cause = f"the compressed data is cut short at byte {file.stamp.size:,}."
        raise unreadable(file, "damage", cause) from error
    except _FAILURES as error:
        if isinstance(error, OSError) and error.errno:
            raise Unreadable(no_access(file.path, error)) from error
        raise damaged(file, error) from error


class Decompressed(io.RawIOBase):
    """Reads on through several members and the zeros between them, and fails on anything else.

    The standard bzip2 and xz files stop without a word at a later member that starts badly.
    """

    def __init__(self, stored: IO[bytes], compression: Compression) -> None:
        self._stored, self._new_member = stored, _DECOMPRESSORS[compression]
        self._member = self._new_member()

    def readable(self) -> bool:
        return True

    @property
    def wants_input(self) -> bool:
        """Whether all that was read from the file has been given out."""
        return bool(self._member.needs_input and not self._member.eof)

    def readinto(self, target: Any) -> int:
        data = self.next_bytes(len(target))
        target[: len(data)] = data
        return len(data)

    def next_bytes(self, most: int = BUFFER_BYTES) -> bytes:
        """Decompress some more, which is empty only at the end."""
        data = b""
        while not data:
            source = b""
            if self._member.eof:
                source = self._member.unused_data
                while not (source := source.lstrip(b"\0")):
                    if not (source := self._stored.read(_INPUT_BYTES)):
                        return b""
                if len(source) < _GZIP_HEADER_BYTES:  # isal fails on a header that it gets in two parts
                    source += self._stored.read(_INPUT_BYTES)
                self._member = self._new_member()
            elif self._member.needs_input and not (source := self._stored.read(_INPUT_BYTES)):
                raise EOFError
            data = self._member.decompress(source, most)
        return data


def declared_size(stored: IO[bytes], compression: Compression) -> int:
    """Read what a gzip file's last member or a zstd file's first frame says that it holds, or 0."""
    if compression == "zst":
        stored.seek(0)
        return zstd.get_frame_info(stored.read(HEAD_BYTES)).decompressed_size or 0
    stored.seek(-4, io.SEEK_END)
    return int.from_bytes(stored.read(4), "little") if compression == "gz" else 0


def compressing(stored: IO[bytes], compression: Compression) -> io.BufferedIOBase:
    """Wrap a file so that writes are compressed. The output holds no name and no time."""
    if compression == "gz":
        return igzip.IGzipFile("", "wb", fileobj=stored, mtime=0)  # type: ignore[no-untyped-call]
    if compression == "zst":
        return zstd.ZstdFile(stored, "wb", options={zstd.CompressionParameter.checksum_flag: 1})
    if compression:
        return bz2.BZ2File(stored, "wb") if compression == "bz2" else lzma.LZMAFile(stored, "wb", preset=1)
    return cast(io.BufferedIOBase, stored)


@contextmanager
def open_stream(file: SourceFile) -> Iterator[io.BufferedReader]:
    """Open the decompressed bytes of a file that holds some form of text, from its start."""
    with decoding(file), open(file.path, "rb", io.DEFAULT_BUFFER_SIZE) as opened:
        stream = cast(io.BufferedReader, opened)
        if compression := file.format.compression:
            check_head(file, stream.peek()[:HEAD_BYTES], compression)
            stream = io.BufferedReader(Decompressed(opened, compression))
        check_head(file, stream.peek()[:HEAD_BYTES])
        yield stream


def first_bytes(file: SourceFile, most: int = SNIFF_BYTES) -> tuple[bytes, bool]:
    """Read the decompressed start of a file in four system calls, and say whether that is all of it.

    A file that fails or has changed gives no bytes: use `open_stream` to learn why.
    """
    compression, size = file.format.compression, file.stamp.size
    try:
        descriptor = os.open(file.path, os.O_RDONLY)
        try:
            stored = os.read(descriptor, min(size + 1, most + _INPUT_BYTES if compression else most))
            if not _has_its_stamp(file, os.fstat(descriptor)):
                return b"", False
        finally:
            os.close(descriptor)
        if not compression:
            return stored, len(stored) == size < most
        member = _DECOMPRESSORS[compression]()
        return member.decompress(stored, most), len(stored) == size and member.eof and not member.unused_data
    except _FAILURES:
        return b"", False


def newlines_ahead(file: SourceFile, start: int) -> Iterator[tuple[int, bool]]:
    """Read on from `start` or before, and yield where each buffer ends and whether it holds a newline."""
    with open_stream(file) as stream:
        position = stream.seek(start) if stream.seekable() else 0
        while buffer := stream.read(BUFFER_BYTES):
            position += len(buffer)
            yield position, b"\n" in buffer


def line_start(stream: io.BufferedIOBase, position: int, reach: int = MAX_DOCUMENT_BYTES) -> int:
    """Find the start of the line that holds this byte of an uncompressed file, at most `reach` back."""
    size, first = 1 << 14, max(0, position - reach)
    while position > first:
        start = stream.seek(max(first, position - size))
        if (newline := stream.read(position - start).rfind(b"\n")) >= 0:
            return start + newline + 1
        position, size = start, BUFFER_BYTES
    return first
