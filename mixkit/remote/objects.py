"""Describe one version of a remote file, and the error for one that has changed."""

import msgspec

from mixkit.errors import MixkitError
from mixkit.units import count


class RemoteObject(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """A file at a URL, as it was when it was listed."""

    url: str
    size: int
    etag: str
    """What changes with its content: its ETag or else its date, and on the Hub its hash."""
    version: str = ""
    """What fetches this content after it is replaced: a bucket's version id, or the Hub's commit."""
    source: str = ""
    """Its copy on disk, once it has one."""


class Changed(MixkitError):
    """Objects are gone, or are no longer those that were listed or recorded."""

    def __init__(self, *urls: str, remedy: str = "Run the command again once nothing writes there.") -> None:
        shown = "".join(f"\n  {url}" for url in urls[:20]) + "\n  and more" * (len(urls) > 20)
        super().__init__(f"{count(len(urls), 'object')} changed or went away:{shown}\n", remedy)
        self.urls = urls
