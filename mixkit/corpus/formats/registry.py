"""List the formats that mixkit reads, and tell a file's format from its name."""

import functools

from mixkit.config import Trainer
from mixkit.corpus.files import Compression, Format
from mixkit.corpus.formats import arrow, delimited, extracted, json_files, parquet, plain, tokens
from mixkit.corpus.formats.handler import FormatHandler

HANDLERS: tuple[FormatHandler, ...] = (
    plain.Plain(),
    json_files.JsonLines(),
    json_files.Json(),
    parquet.Parquet(),
    arrow.Arrow(),
    delimited.Csv(),
    delimited.Tsv(),
    extracted.Wet(),
    extracted.WikiExtractor(),
    tokens.TokenIds(),
)
"""A new format is a module beside this one and a line here. The first also takes every unknown ending."""

_COMPRESSIONS: dict[str, Compression] = {
    "gz": "gz", "gzip": "gz", "bgz": "gz", "zst": "zst", "zstd": "zst", "bz2": "bz2", "xz": "xz",
}  # fmt: skip


def format_of(name: str) -> Format:
    """Return the format that a name or path stands for. A link's own name counts, not its target's."""
    stem, dot, last = name.rpartition("/")[2].lower().rpartition(".")
    if dot and last in _COMPRESSIONS:
        _, dot, inner = stem.rpartition(".")
        return _format(inner if dot else "", _COMPRESSIONS[last])
    return _format(last if dot else "", "")


@functools.lru_cache
def _format(ending: str, compression: Compression) -> Format:
    handler = next((each for each in HANDLERS if ending in each.endings), HANDLERS[0])
    if handler.holds_tokens and compression:  # no trainer reads that
        return Format(HANDLERS[0].name, compression, known=False)
    # pandas writes `.parquet.gzip` for pages that are compressed inside the file.
    return Format(handler.name, "" if handler.signature else compression, ending in handler.endings)


def accepts(trainer: Trainer, name: str) -> bool:
    """Say whether the trainer reads a file of this name. Listed extensions match in their exact case."""
    if trainer.extensions:
        return name.endswith(trainer.extensions)
    return format_of(name).known and format_of(name).is_linkable
