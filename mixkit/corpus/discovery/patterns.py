"""Globs over the names of a domain's files, and the names that are not data."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress

from mixkit.errors import MixkitError

_REVISION_LETTERS = 64
_WILDCARD = re.compile(r"(?:^|(?<=/))\*\*/|\*\*|\*|\?|\[!?\]?[^\]]*\]")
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
    """Why a file or folder of this name, found in a folder, is not data. None if it may be."""
    name = name.rpartition("/")[2]
    if name.startswith("."):
        return "hidden"
    if is_folder:
        return "made by a program" if name in ("__MACOSX", "__pycache__") else None
    if _PAPERWORK.fullmatch(name):
        return "describes the data"
    if _OWN.fullmatch(name):
        return "made by mixkit"
    if _DERIVED.fullmatch(name):
        return "a copy that `datasets` cached"
    return "a backup" if _LEFTOVER.fullmatch(name) else None


def cache_clutter(folder: str) -> str | None:
    """Why this folder of a Hugging Face cache is not data. Its data is reached through one snapshot."""
    parent, name = os.path.split(folder)
    if name in ("blobs", "refs") and all(os.path.isdir(f"{parent}/{it}") for it in ("blobs", "snapshots")):
        return "read through the cache's snapshot"
    if parent.endswith("/snapshots"):
        with suppress(OSError, ValueError), open(f"{parent}/../refs/main", encoding="ascii") as reference:
            main = reference.read(_REVISION_LETTERS).strip()
            if main and main != name and os.path.isdir(f"{parent}/{main}"):
                return "another revision than main"
    return None


def _translate(glob: str) -> str:
    def wildcard(found: str) -> str:
        if found.startswith("["):
            members = re.sub(r"[\\\[\]^&~|]", r"\\\g<0>", found[1:-1].removeprefix("!"))
            return f"[{'^' if found[1] == '!' else ''}{members}]"
        return {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}[found]

    literals, wildcards = _WILDCARD.split(glob), [*map(wildcard, _WILDCARD.findall(glob)), ""]
    return "".join(re.escape(literal) + then for literal, then in zip(literals, wildcards, strict=True))


def matcher(globs: Sequence[str]) -> re.Pattern[str]:
    """Matches a name, or any folder above it, as in `.gitignore`. Without a slash, at any depth."""
    patterns = []
    for glob in globs:
        glob = glob.removeprefix("./").rstrip("/")
        patterns.append(_translate(glob.lstrip("/") if "/" in glob else f"**/{glob}"))
    try:
        return re.compile(f"(?:{'|'.join(patterns) or '(?!)'})(?:/|\\Z)", re.DOTALL)
    except re.error as error:
        raise MixkitError(f"{list(globs)}: not a glob ({error.msg}). Write a literal [ as [[].") from None
