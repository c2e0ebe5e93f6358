"""Summarise what each domain holds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from mixkit.corpus.discovery.cautions import Caution
from mixkit.corpus.discovery.listing import Listing
from mixkit.corpus.discovery.walking import LeftOut
from mixkit.corpus.files import refuse
from mixkit.corpus.sample.estimates import FileSize, sum_sizes
from mixkit.corpus.sample.sizes import errors, size_files
from mixkit.runtime import Runtime


@dataclass(frozen=True)
class DomainSummary:
    """A domain's size, the fields that are read, and what was left out."""

    files: int
    documents: int
    empty: int
    """Rows without text, which are skipped."""
    disk_bytes: int
    text_bytes: int
    exact: bool
    """False where `documents`, `empty` and `text_bytes` are estimates."""
    fields: dict[str, int]
    left_out: tuple[LeftOut, ...]
    cautions: tuple[Caution, ...]
    filtered_out: int = field(default=0, kw_only=True)
    """Rows that do not pass `where`."""
    split_from: str | None = field(default=None, kw_only=True)
    """The domain that it is a label of."""


def size_domains(
    listings: Mapping[str, Listing], runtime: Runtime, exact: bool = False
) -> dict[str, list[FileSize]]:
    """Size each file. A domain that is slow to read gets estimates, unless `exact` is set."""
    sizes = size_files(
        {name: listing.files for name, listing in listings.items() if not listing.sizes}, runtime, exact
    )
    refuse(errors(sizes))
    return {name: list(listing.sizes) or sizes[name] for name, listing in listings.items()}


def summarize(listing: Listing, sizes: Sequence[FileSize]) -> DomainSummary:
    """Add up a domain's files. Those of a remote one stand for the files that were not fetched too."""
    remote = listing.remote if listing.is_partial else None
    files, disk_bytes = len(listing.files), listing.disk_bytes
    documents = listing.scaled(size.documents for size in sizes)
    if remote:
        disk_bytes = listing.scaled(map(remote.bytes_covered, listing.files))
        files = round(len(remote.catalog.files) * files / len(remote.files))
        documents = files if all(file.plain for file in listing.files) else documents
    return DomainSummary(
        files,
        documents,
        listing.scaled(size.empty for size in sizes),
        disk_bytes,
        listing.scaled(size.text_bytes for size in sizes),
        sum_sizes(sizes).exact and not remote,
        listing.fields,
        listing.left_out,
        listing.cautions,
        filtered_out=listing.filtered_out,
        split_from=listing.split_from,
    )
