"""Find the objects that a URL reaches: one object, those below a prefix, or those that a glob matches."""

import fnmatch
import re
from collections.abc import Callable, Sequence

from mixkit.errors import MixkitError
from mixkit.remote.objects import RemoteObject

Lister = Callable[[str], Sequence[RemoteObject]]
"""Lists as `Services.objects` does."""

WILDCARD = re.compile(r"[*?[]")


def fixed_part(url: str) -> str:
    """Give a glob up to the slash before its first wildcard, and any other URL whole."""
    path = url.index("/", url.index("://") + 3) if url.count("/") > 2 else len(url)
    found = WILDCARD.search(url, path)
    return url[: url.rindex("/", 0, found.start()) + 1] if found else url


def reached(url: str, lister: Lister) -> list[RemoteObject]:
    """List the objects that are not empty, in sorted order. A folder that matches counts whole."""
    fixed = fixed_part(url)
    if url.startswith("http") and ("*" in url or url.endswith("/") or url.count("/") < 3):
        remedy = "Name each file, or give its s3://, gs:// or hf:// URL."
        raise MixkitError("a web server cannot list its files.", remedy, path=url)
    if url.startswith("http") or fixed == url:
        found = lister(url)
    else:
        listed, pattern = lister(fixed), url[len(fixed) :].rstrip("/").split("/")
        found = [each for each in listed if f"{each.url}/".startswith(f"{url.rstrip('/')}/")] or [
            each for each in listed if _matches(pattern, each.url[len(fixed) :].split("/"))
        ]
    return sorted((each for each in found if each.size), key=lambda each: each.url)


def among(objects: Sequence[RemoteObject]) -> Lister:
    """List from these objects, and not from a service."""
    return lambda url: [each for each in objects if f"{each.url}/".startswith(f"{url.rstrip('/')}/")]


def _matches(pattern: Sequence[str], parts: Sequence[str]) -> bool:
    if not pattern or not parts:
        return not pattern
    if pattern[0] == "**":
        return _matches(pattern[1:], parts) or _matches(pattern, parts[1:])
    return fnmatch.fnmatchcase(parts[0], pattern[0]) and _matches(pattern[1:], parts[1:])
