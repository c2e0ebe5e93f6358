"""Tell from a file's first bytes what it holds, and refuse one that is not what its name says."""

import json
import re

from mixkit.corpus.files import ProblemKind, SourceFile
from mixkit.corpus.formats.compression import (
    DECOMPRESSORS,
    HEAD_BYTES,
)
from mixkit.corpus.formats.problems import (
    unreadable,
)

_FAILED_DOWNLOAD_BYTES = 100_000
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
        if found in DECOMPRESSORS and expected and expected not in DECOMPRESSORS:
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
