"""Match globs against the names of a domain's files, and know the names that are not data."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress

from mixkit.corpus.formats.token_layouts import is_token_index
from mixkit.errors import MixkitError

_REVISION_LETTERS = 64
_LITERAL = re.compile(r"^[!#]|\\| $|\[\[\]")
_PAPERWORK = re.compile(
    r"(readme([._-][a-z]{2})?|licen[cs]e|copying|notice|citation|dataset_card|(md5|sha\d+)sums?|checksums?)"
    r"(\.(md|txt|rst|cff))?|(dataset_infos?|dataset_dict|state)\.json|_(success|metadata|common_metadata)"
    r"|.*\.(md5|sha1|sha256|crc|lock)|thumbs\.db|desktop\.ini",
    re.IGNORECASE,
)
_OWN = re.compile(
    r"mixkit\.toml|.+\.(manifest\.json|MANIFEST\.md)|automix-(report\.jsonl|recommendation\.json)"
)
_DERIVED = re.compile(r"cache-[0-9a-f]{16}(_\d+_of_\d+)?\.arrow")
_LEFTOVER = re.compile(r".*(~|\.(bak|orig|swp))")


def clutter(name: str, is_folder: bool = False) -> str | None:
    """Say why a file or folder of this name, found in a folder, is not data. None if it may be."""
    name = name.rpartition("/")[2]
    if name.startswith("."):
        return "hidden"
    if is_folder:
        return "made by a program" if name in ("__MACOSX", "__pycache__") else None
    if is_token_index(name) or name.endswith(".ds.loss"):
        return "an index of a file of tokens"
    if _PAPERWORK.fullmatch(name):
        return "describes the data"
    if _OWN.fullmatch(name):
        return "made by mixkit"
    if _DERIVED.fullmatch(name):
        return "a copy that `datasets` cached"
    return "a backup" if _LEFTOVER.fullmatch(name) else None


def cache_clutter(folder: str) -> str | None:
    """Say why this folder of a Hugging Face cache is not data, which is reached through one snapshot."""
    parent, name = os.path.split(folder)
    if name in ("blobs", "refs") and all(os.path.isdir(f"{parent}/{it}") for it in ("blobs", "snapshots")):
        return "read through the cache's snapshot"
    if parent.endswith("/snapshots"):
        with suppress(OSError, ValueError), open(f"{parent}/../refs/main", encoding="ascii") as reference:
            main = reference.read(_REVISION_LETTERS).strip()
            if main and main != name and os.path.isdir(f"{parent}/{main}"):
                return "another revision than main"
    return None


def compile_globs(globs: Sequence[str]) -> re.Pattern[str]:
    """Compile globs, as `.gitignore` has them, into a pattern to `search` a relative path with.

    As in a domain's path, `!`, `#`, spaces and backslashes stand for themselves.
    """
    if not globs:
        return re.compile("(?!)")
    from pathspec.patterns.gitignore.basic import GitIgnoreBasicPattern

    cleaned = (glob.removeprefix("./").rstrip("/") for glob in globs)
    escaped = (_LITERAL.sub(lambda found: "\\" + found[0][0], glob) for glob in cleaned)
    try:
        patterns = [GitIgnoreBasicPattern.pattern_to_regex(glob)[0] for glob in escaped]
        return re.compile("|".join(pattern or "(?!)" for pattern in patterns), re.DOTALL)
    except (re.error, ValueError) as error:
        raise MixkitError(f"{list(globs)}: not a glob ({error}).", "Write a literal [ as [[].") from None
