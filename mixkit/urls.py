"""Tell URLs from paths, and keep their secrets apart from them.

A URL loses its query and its password where it enters mixkit. Only the request that needs them gets them
back, so no manifest, cache, log or message can hold them.
"""

import os
import re
from urllib.parse import parse_qsl

from mixkit.errors import MixkitError

SCHEMES = ("s3", "gs", "hf", "https", "http")

_URL = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]+://")
_PASSWORD = re.compile(r"(?<=://)[^/?\s]*@|(?<=://)[^/:?\s]+:(?!\d*(?:[/?#\s]|$))[^@\s]*@")
_QUERY = re.compile(r"(https?:/[^\s?]*)\?[^\s\"']*", re.IGNORECASE)
_SIGNING = re.compile(
    r"x-(amz|goog)-.*|.*(sig|signature|token|key|auth|secret|accessid|keyid)|expires|policy|key-pair-id"
    r"|s[eiprtv]|spr|sk[a-z]+",  # Azure's
    re.IGNORECASE,
)

_typed: dict[str, str] = {}


def is_url(path: str) -> bool:
    """Say whether a path starts with a scheme, such as `s3://`."""
    return bool(_URL.match(path))


def redacted(text: str) -> str:
    """Take the password and the query out of each URL in a text."""
    return _QUERY.sub(r"\1", _PASSWORD.sub("", text))


def public(url: str) -> str:
    """Check a URL, and give it without its secrets, which `with_secrets` adds again in this process."""
    scheme, _, rest = url.partition("://")
    scheme, url = scheme.lower(), f"{scheme.lower()}://{rest}"
    is_web = scheme in ("http", "https")
    shown = _PASSWORD.sub("", re.split("[?#]", url)[0] if is_web else url, count=1)
    if scheme not in SCHEMES or (scheme == "hf" and not re.match(r"datasets/[^/*?[]+/[^/*?[]+(/|$)", rest)):
        remedy = "Give s3://BUCKET/, gs://BUCKET/, hf://datasets/OWNER/NAME or https://HOST/."
        raise MixkitError(f"{redacted(shown)} is no kind of URL that mixkit reads.", remedy)
    if not re.match(r"\w+://[^/*?]+(/|$)", shown):
        raise MixkitError(f"{shown} names no bucket or host.", "Write its name in full.")
    if not is_web and (shown != url or re.search(r"\?.*=", url)):
        remedy = "Put them where the service's own tools look, or give the object's signed https:// URL."
        raise MixkitError(f"{shown.partition('?')[0]} has credentials or options in it.", remedy)
    if shown != url:
        if _naming(_typed.get(shown, url)) != _naming(url):
            cause = f"two URLs differ only in their queries, which mixkit does not record: {shown}."
            raise MixkitError(cause, "Download them, and give the files.")
        _typed[shown] = url
    return shown


def _naming(url: str) -> list[tuple[str, str]]:
    """Give the parts of a query that may say which file is meant, and are not those of a signature."""
    return [pair for pair in parse_qsl(url.partition("?")[2]) if not _SIGNING.fullmatch(pair[0])]


def with_secrets(url: str) -> str:
    """Give a URL as it was typed."""
    return _typed.get(url, url)


def absolute(path: str | os.PathLike[str]) -> str:
    """Spell a path from the root, or a URL without its secrets."""
    return public(path) if isinstance(path, str) and is_url(path) else os.path.abspath(path)
