"""Describe and rewrite the rows that mixkit reads, but that datatrove drops or `datasets` fails on."""

import enum
import json
from dataclasses import dataclass
from typing import Any

import msgspec

from mixkit.corpus.names import Fields, dotted, encodable, selected, values, with_text
from mixkit.units import count

STRICT_DEPTH = 60
"""Arrow takes no more than 64 levels."""


class Loose(enum.IntFlag):
    """The ways in which a row can fall short of strict JSON."""

    NOT_FINITE = enum.auto()
    SURROGATE = enum.auto()
    BOM = enum.auto()
    OUT_OF_RANGE = enum.auto()
    REPEATED_KEY = enum.auto()
    RETURN = enum.auto()
    DEEP = enum.auto()
    NUMBER_AS_TEXT = enum.auto()


_WORDS = {
    Loose.NOT_FINITE: "NaN or Infinity",
    Loose.SURROGATE: "half a surrogate pair",
    Loose.BOM: "a byte order mark",
    Loose.OUT_OF_RANGE: "a number too large for 64 bits",
    Loose.REPEATED_KEY: "a repeated key",
    Loose.RETURN: "a carriage return inside the row",
    Loose.DEEP: f"more than {STRICT_DEPTH} levels of nesting",
    Loose.NUMBER_AS_TEXT: "a number in place of the text",
}


@dataclass(frozen=True, slots=True)
class LooseRows:
    """The rows of a file or batch that are not strict JSON."""

    count: int
    first_row: int
    flags: int

    @property
    def kinds(self) -> tuple[str, ...]:
        return tuple(words for flag, words in _WORDS.items() if flag & self.flags)

    def after(self, earlier: "LooseRows | None", rows_before: int = 0) -> "LooseRows":
        """Add these to the earlier ones of the file."""
        if not earlier:
            return LooseRows(self.count, self.first_row + rows_before, self.flags)
        return LooseRows(earlier.count + self.count, earlier.first_row, earlier.flags | self.flags)

    def __str__(self) -> str:
        fault = f"{count(self.count, 'row')} {'is' if self.count == 1 else 'are'} not strict JSON"
        return f"{fault} ({'; '.join(self.kinds)}), the first on line {self.first_row:,}"


@dataclass(frozen=True, slots=True)
class _Number:
    """A number as it was written, since that is its text."""

    spelled: str


def rewritten(row: memoryview, fields: Fields, text: str | None = None) -> bytes:
    """Write a row as strict JSON whose `fields` give the same text, or else `text`.

    A number that is text, or an integer too large, becomes a string. Any other that is not finite becomes
    null, as does what is nested too deep. Of a repeated key the last stays.
    """
    record = json.loads(bytes(row), parse_int=_Number, parse_float=_Number, parse_constant=_Number)
    chosen = selected(fields)

    def strict(value: Any, name: str, depth: int) -> Any:
        if isinstance(value, dict | list):
            if depth >= STRICT_DEPTH and chosen.isdisjoint(inner for inner, _ in values(value, name)):
                return None
            if isinstance(value, list):
                return [strict(member, name, depth + 1) for member in value]
            return {
                encodable(key): strict(member, dotted(name, key), depth + 1) for key, member in value.items()
            }
        if isinstance(value, _Number):
            return _strict_number(value.spelled, name in chosen)
        if isinstance(value, bool) and name in chosen:
            return str(value).lower()
        return encodable(value) if isinstance(value, str) else value

    record = strict(record, "", 0)
    return msgspec.json.encode(record if text is None else with_text(record, fields, text))


def _strict_number(spelled: str, is_text: bool) -> str | int | float | None:
    if is_text:
        return None if spelled == "NaN" else spelled
    if spelled.lstrip("-").isdigit():
        return int(spelled) if len(spelled) <= 20 and -(2**63) <= int(spelled) < 2**64 else spelled
    return float(spelled)  # msgspec writes null for one that is not finite
