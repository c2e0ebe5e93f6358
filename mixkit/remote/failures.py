"""Try a request again while that may help, and then say what went wrong.

No library's message is passed on: those quote signed URLs, and answers that repeat the credentials.
"""

import re
import time
from collections.abc import Callable
from typing import TypeVar

from mixkit.errors import MixkitError
from mixkit.remote.objects import Changed

T = TypeVar("T")

RETRIES = 7
FIRST_WAIT_S, LONGEST_WAIT_S = 0.2, 10.0

_PATIENCE_S = 60
_LIBRARIES = ("obstore", "botocore", "huggingface_hub", "httpx", "httpcore", "requests", "urllib3")
_STATUS = re.compile(r"status(?: code)?: (\d{3})")
_NO_CREDENTIALS = re.compile("credential|token request", re.IGNORECASE)
_CODE = re.compile(r"<Code>(\w{1,60})</Code>")
_ON_THE_HUB = {
    "GatedRepoError": "the data set is gated.",
    "RepositoryNotFoundError": "the data set does not exist, or is private.",
    "RevisionNotFoundError": "the data set has no such revision.",
}
_AGAIN = "Run the same command again: it goes on from what it has."


class Missing(MixkitError):
    """Nothing is at a URL."""


class Refused(MixkitError):
    """The credentials, or the lack of any, do not give access."""


class NoRanges(MixkitError):
    """A server gives only whole files."""


def retrying(url: str, request: Callable[[], T], credentials: str, done: Callable[[], int] = int) -> T:
    """Make a request. `credentials` is the remedy for a refusal, and `done` counts the bytes that have come.

    obstore itself repeats a request that gets no answer, a 429 or a 5xx. This repeats what breaks later,
    and goes on for a minute while a server asks for patience.
    """
    failures, reached, since = 0, done(), time.monotonic()
    while True:
        try:
            return request()
        except Exception as error:
            if not isinstance(error, OSError | ValueError) and not _from_library(error):
                raise
            if isinstance(error, OSError) and error.errno:  # the disk's
                raise
            failure, may_pass = _explained(url, error, credentials)
        if done() > reached:
            failures, reached, since = 0, done(), time.monotonic()
        failures += 1
        if not may_pass or failures > RETRIES or (failures > 1 and time.monotonic() - since > _PATIENCE_S):
            raise failure from None
        time.sleep(min(FIRST_WAIT_S * 2 ** (failures - 1), LONGEST_WAIT_S))


def _from_library(error: Exception) -> bool:
    return type(error).__module__.startswith((*_LIBRARIES, "pyo3_object_store"))


def _explained(url: str, error: Exception, credentials: str) -> tuple[MixkitError, bool]:
    """Word a library's error, and say whether another try could end otherwise."""
    kind, text = type(error).__name__, re.sub(r"https?://\S+", "", str(error))
    known = {"FileNotFoundError": 404, "PermissionDeniedError": 403, "UnauthenticatedError": 401}
    status = known.get(kind) or getattr(getattr(error, "response", None), "status_code", 0)
    status = status or (int(found[1]) if (found := _STATUS.search(text)) else 0)
    code = found[1] if (found := _CODE.search(text)) else ""
    answer = f"{status} {code}".strip()
    if kind == "PreconditionError" or status in (412, 416):
        return Changed(url), False
    if kind == "NotSupportedError" or "non-partial" in text:
        return NoRanges("the server gives no ranges.", path=url), False
    if kind in _ON_THE_HUB:
        return Refused(_ON_THE_HUB[kind], credentials, path=url), False
    if type(error).__module__.startswith("botocore"):  # which only looks for the credentials
        return Refused(f"the AWS settings cannot be used ({kind}).", credentials, path=url), False
    if re.search("InvalidCertificate|CERTIFICATE_VERIFY", text):
        remedy = "Check the address, or set SSL_CERT_FILE to its authority's certificate."
        return MixkitError("the server's certificate is not trusted.", remedy, path=url), False
    if code == "InvalidObjectState":
        return MixkitError("it is archived.", "Restore it, or exclude it.", path=url), False
    if status == 404:
        return Missing(f"there is nothing there ({answer}).", "Check the URL.", path=url), False
    if status in (401, 403) or "Token" in code or (not status and _NO_CREDENTIALS.search(text)):
        cause = f"access is refused ({answer})." if status else "no credentials could be had."
        return Refused(cause, credentials, path=url), False
    if re.search("Content-Length (header )?(is )?missing", text, re.IGNORECASE):
        return MixkitError(
            "the server does not say its size.", "Download it, and give the file.", path=url
        ), False
    if "invalid path" in text.lower() or "illegal character" in text or "empty path segment" in text:
        cause = "an object's name there has //, .. or a control character, and cannot be a file's."
        return MixkitError(cause, "Rename it, or give a URL below it.", path=url), False
    if 300 <= status < 500 and status not in (408, 429):
        return MixkitError(f"the server answers {answer}.", "Check the URL and the region.", path=url), False
    cause = f"the server keeps answering {answer}." if status >= 400 else "the connection keeps failing."
    return MixkitError(cause, _AGAIN, path=url), status in (429, 503) or not re.search(
        r"after \d+ retries", text
    )
