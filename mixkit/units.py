"""Parse and format sizes, counts and names as people type and read them."""

import math
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal

from mixkit.errors import MixkitError

_PREFIXES = "kmgtp"
_NUMBER = r"[1-9]\d{0,2}(?:,\d{3}){2,}|\d+(?:_\d+)*(?:\.\d*)?(?:e\+?\d{1,2})?|\.\d+"
_SIZE = re.compile(rf"(?P<number>{_NUMBER})\s*(?:(?P<prefix>[{_PREFIXES}])(?P<binary>i)?)?(?:b|bytes)?")


def parse_size(typed: str) -> int:
    """Parse `2MB` (2,000,000), `2MiB` or a bare number as bytes. `1,500MB` is ambiguous, and refused."""
    match = _SIZE.fullmatch(typed.strip().lower())
    if not match:
        raise MixkitError(
            f"{typed!r} is not a size.", "Write it like 2MB, 1.5GiB or 2000000, without commas."
        )
    power = _PREFIXES.index(match["prefix"]) + 1 if match["prefix"] else 0
    size = Decimal(match["number"].replace(",", "")) * (1024 if match["binary"] else 1000) ** power
    if not power and size != int(size):
        raise MixkitError(f"{typed!r} is not a whole number of bytes.", f"Add a unit, as in {typed}MB.")
    return int(size)


def parse_count(typed: str) -> int:
    """Parse `10B` (ten billion), `500M`, `1.5T`, `100k`, `1e9` or a bare number."""
    match = re.fullmatch(rf"(?P<number>{_NUMBER})\s*(?P<suffix>[kmbt]?)", typed.strip().lower())
    power = " kmbt".index(match["suffix"] or " ") if match else 0
    if not match or (number := Decimal(match["number"].replace(",", "")) * 1000**power) != int(number):
        raise MixkitError(f"{typed!r} is not a whole number of tokens.", "Write it like 10B, 500M or 1e9.")
    return int(number)


def apportion(amounts: Mapping[str, float], total: int) -> dict[str, int]:
    """Divide `total` into whole numbers in proportion to `amounts`, by largest remainder and with no zero."""
    scale = total / sum(amounts.values())
    wholes = {name: max(1, math.floor(amount * scale)) for name, amount in amounts.items()}
    while missing := total - sum(wholes.values()):
        step = 1 if missing > 0 else -1
        movable = (name for name in wholes if wholes[name] + step)
        wholes[max(movable, key=lambda name: step * (amounts[name] * scale - wholes[name]))] += step
    return wholes


def format_size(size: float) -> str:
    """Format bytes to three significant figures in decimal units: `25.6 MB`."""
    for unit in ("B", "kB", "MB", "GB", "TB"):
        if abs(size) < 999.5:
            return f"{size:.3g} {unit}"
        size /= 1000
    return f"{size:.3g} PB"


def count(number: int, noun: str) -> str:
    """Format a number with its noun: `1 file`, `3,127 files`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Sequence[object]) -> str:
    """Join the first six names with commas, and count the rest."""
    return ", ".join(map(str, names[:6])) + (f" and {len(names) - 6:,} more" if len(names) > 6 else "")


def printable(text: str, keep_lines: bool = False) -> str:
    """Escape a text's control characters, and its bytes that are not UTF-8."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or (keep_lines and c == "\n") else ascii(c)[1:-1] for c in text)
