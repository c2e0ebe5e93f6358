"""Turn a field's value into a label: part of a domain's name, which no other value has."""

import functools
import math
import re
import unicodedata
from typing import Any
from urllib.parse import unquote

import xxhash

from mixkit.config.labels import spell_number

UNLABELLED = "unlabelled"

_LONGEST = 64
_KEPT = 48
_RESERVED = re.compile(rf"[/\\=,]|%(?=[0-9A-F]{{2}})|^ | $|^u(?={UNLABELLED[1:]}$)")


def label_text(value: Any) -> str | None:
    """Spell a value, so that 3, 3.0 and "3" are one label. None for no value, a blank one, or NaN."""
    if isinstance(value, float):
        return None if math.isnan(value) else spell_number(value)
    if isinstance(value, bool):
        return str(value).lower()
    text = value.decode(errors="surrogateescape") if isinstance(value, bytes) else str(value)
    return text if value is not None and text.strip() else None


def _encoded(text: str) -> str:
    return "".join(f"%{byte:02X}" for byte in text.encode(errors="surrogatepass"))


@functools.lru_cache(maxsize=4096)
def escaped(text: str, is_last: bool) -> str:
    """Percent-encode what a folder's name or a flag cannot hold. Only the last of a pair keeps dots."""
    text = _RESERVED.sub(lambda found: _encoded(found[0]), text)
    return "".join(
        character if character.isprintable() and (is_last or character != ".") else _encoded(character)
        for character in text
    )


def folded(label: str) -> str:
    """Take away what a reader hardly sees in a label: case, spaces and the choice of Unicode form."""
    return "".join(unicodedata.normalize("NFKC", unquote(label)).casefold().split())


def shortened(label: str) -> str:
    """Replace the end of a long label with a hash of all of it."""
    if len(encoded := label.encode()) <= _LONGEST:
        return label
    return f"{encoded[:_KEPT].decode(errors='ignore')}~{xxhash.xxh3_64_hexdigest(encoded)[:12]}"
