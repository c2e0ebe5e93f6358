"""The base of every table of settings: the same strict checks for TOML, flags and Python callers."""

import dataclasses
import functools
import glob
import math
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin, get_type_hints

import msgspec
from msgspec import Meta

from mixkit.errors import MixkitError, suggest
from mixkit.units import parse_count, parse_size
from mixkit.urls import is_url, public

Size = Annotated[int, Meta(gt=0, le=2**62, description="a size above zero, such as 2MB")]
Location = Annotated[str, Meta(min_length=1, description="a path")]
TokenizerName = Annotated[str, Meta(min_length=1, description="a tokenizer's path or name")]
Tokens = Annotated[int, Meta(gt=0, le=2**62, description="a number of tokens above zero, such as 10B")]
Count = Annotated[int, Meta(gt=0, le=2**62, description="a whole number above zero")]
Share = Annotated[float, Meta(ge=0, le=1, description="a share from 0 to 1, such as 0.25")]
Positive = Annotated[float, Meta(gt=0, description="a number above zero")]

S = TypeVar("S", bound="Settings")


class Default(float):
    """A number that the user did not give. It is equal to the same number given, but may be overruled."""


@dataclasses.dataclass(frozen=True)
class Settings:
    """Converts and checks each field by its annotation, then calls `check`.

    Sizes may be strings, one value stands for a list of one, and a table with a `path` may be given
    as the path alone.
    """

    def __post_init__(self) -> None:
        for name, hint in _hints(type(self)).items():
            object.__setattr__(self, name, _convert_at(name, getattr(self, name), hint))
        self.check()

    def check(self) -> None:
        """Raise `MixkitError` where fields contradict each other."""


def override(settings: S, **flags: Any) -> S:
    """`settings` with every flag that was given: None and empty collections leave a field alone."""
    given = {name: value for name, value in flags.items() if value not in (None, (), [], {})}
    return dataclasses.replace(settings, **given)


def from_table(shape: type[S], table: object) -> S:
    if isinstance(table, shape):
        return table
    hints = _hints(shape)
    if "path" in hints and isinstance(table, str | os.PathLike | list | tuple):
        table = {"path": table}
    if not isinstance(table, Mapping):
        raise MixkitError(f"expected a table with keys such as {next(iter(hints))}, not {table!r}.")
    for key in table:
        if key not in hints:
            raise MixkitError("unknown key.", suggest(key, hints), setting=key)
    for field in dataclasses.fields(shape):
        if field.name not in table and field.default is field.default_factory is dataclasses.MISSING:
            raise MixkitError(f"the key {field.name!r} is missing.", "Add it.")
    return shape(**table)


def rebased(value: Any, folder: str, hint: Any = None) -> Any:
    """Settings with every `Location` in them taken from `folder`."""
    if isinstance(value, Settings):
        hints = _hints(type(value)).items()
        return type(value)(**{name: rebased(getattr(value, name), folder, each) for name, each in hints})
    if isinstance(value, dict):
        return {key: rebased(item, folder, get_args(hint)[1]) for key, item in value.items()}
    if isinstance(value, tuple):
        return tuple(rebased(item, folder, get_args(hint)[0]) for item in value)
    if value and _required(hint) == TokenizerName:  # a name on the Hub is no path
        is_path = value.startswith(".") or os.path.exists(os.path.join(folder, value.partition("#")[0]))
        return os.path.normpath(os.path.join(folder, value)) if is_path else value
    if value is None or _required(hint) != Location or is_url(value):
        return value
    literal = os.path.join(folder, value)
    is_pattern = re.search(r"[*?[]", value) and not os.path.lexists(literal)
    return os.path.join(glob.escape(folder), value) if is_pattern else literal


_hints: Callable[[type], dict[str, Any]] = functools.cache(
    lambda shape: get_type_hints(shape, include_extras=True)
)


def _required(hint: Any) -> Any:
    return get_args(hint)[0] if type(None) in get_args(hint) else hint


def _convert_at(key: str, value: Any, hint: Any) -> Any:
    try:
        return _convert(value, hint)
    except MixkitError as error:
        setting = f"{key}.{error.setting}" if error.setting else key
        raise MixkitError(error.cause, error.remedy, setting=setting) from None


def _convert(value: Any, hint: Any) -> Any:
    if isinstance(value, Default) or (value is None and hint != _required(hint)):
        return value
    hint = _required(hint)
    origin, args = get_origin(hint), get_args(hint)
    if origin is dict:
        if not isinstance(value, Mapping):
            raise MixkitError(f"expected a table of NAME = value, not {value!r}.")
        items = _dotted(value) if args[1] in (Share, Positive) else value.items()
        return {key: _convert_at(key, item, args[1]) for key, item in items}
    if origin is tuple:
        listed = value if isinstance(value, list | tuple) else [value]
        return tuple(_convert(item, args[0]) for item in listed)
    if origin is Literal:
        if value not in args:
            raise MixkitError(f"{value!r} is not a choice.", suggest(str(value), args))
        return value
    if isinstance(hint, type) and issubclass(hint, Settings):
        return from_table(hint, value)
    return _scalar(value, hint)


def _dotted(table: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Flatten a table. TOML reads a label's bare name, as in `web.en = 0.5`, as a nested one."""
    for key, item in table.items():
        if item and isinstance(item, Mapping):
            yield from ((f"{key}.{name}", value) for name, value in _dotted(item))
        else:
            yield key, item


def _scalar(value: Any, hint: Any) -> Any:
    if hint in (Share, Positive) and isinstance(value, str):
        with suppress(ValueError):  # reported below
            value = float(value)
    if hint == Size and isinstance(value, str):
        value = parse_size(value)
    elif hint == Tokens and isinstance(value, str):
        value = parse_count(value)
    elif hint in (Location, TokenizerName) and isinstance(value, str | os.PathLike):
        if not value or "\0" in os.fspath(value):
            raise MixkitError(f"expected a path, not {value!r}.")
        if hint == Location and isinstance(value, str) and is_url(value):
            return public(value)
        return os.path.expanduser(value)
    elif isinstance(value, float):
        if not math.isfinite(value):
            raise MixkitError(f"expected a finite number, not {value!r}.")
        value = float(value)  # numpy's floats too
    try:
        return msgspec.convert(value, hint, strict=False)
    except msgspec.ValidationError as error:
        wanted = next((meta.description for meta in get_args(hint)[1:] if meta.description), None)
        raise MixkitError(
            f"expected {wanted}, not {value!r}." if wanted else f"{error}: {value!r}."
        ) from None
