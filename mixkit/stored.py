"""Write files atomically, and save and load them as JSON that names its format and version."""

import json
import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from mixkit.errors import Message, MixkitError, Setting

T = TypeVar("T")


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike | str):  # a `Message` is stored as its text
        return str(os.fspath(value))
    return float(value) if isinstance(value, float) else value.tolist()  # numpy arrays and scalars


def to_builtins(value: object, spell: Callable[[str], str] = str) -> Any:
    """Turn dataclasses, paths and numpy values into plain data. `spell` gives the text of each `Message`."""
    return msgspec.to_builtins(
        value, enc_hook=lambda other: spell(other) if isinstance(other, str) else _plain(other)
    )


def to_json(value: object, indent: int | None = None) -> str:
    """Write ASCII JSON, with the standard encoder because that keeps file names that are not UTF-8."""
    return json.dumps(to_builtins(value), indent=indent, allow_nan=False)


def encode(value: object) -> bytes:
    """Write compact JSON, many times faster than `to_json` unless it holds a name that is not UTF-8."""
    try:
        return msgspec.json.encode(value, enc_hook=_plain)
    except UnicodeEncodeError:
        return to_json(value).encode()


def decode(content: bytes, shape: type[T]) -> T:
    """Read what `encode` wrote. Raises `ValueError` for anything else."""
    try:
        return msgspec.json.decode(content, type=shape)
    except msgspec.DecodeError:
        return msgspec.convert(json.loads(content), shape)


@contextmanager
def replacing(path: Path, durable: bool = True) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` if the block succeeds. A link there is never followed.

    A file that need not be `durable` may be lost in a power cut, and is not waited for.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".mixkit-{os.urandom(8).hex()}.tmp")
    try:
        yield scratch
        if durable:
            with scratch.open("rb") as written:
                os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def free_bytes(path: Path) -> int:
    """Measure the free space on the disk where `path` is, or would be made."""
    return shutil.disk_usage(next(each for each in (path, *path.absolute().parents) if each.exists())).free


def write_text(path: Path, text: str) -> None:
    """Write a UTF-8 file atomically."""
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="backslashreplace")


def save(path: Path, value: object, kind: str, version: int) -> None:
    """Write a dataclass under the keys `format` (`mixkit-KIND`) and `version`."""
    write_text(
        path, to_json({"format": f"mixkit-{kind}", "version": version, **to_builtins(value)}, 1) + "\n"
    )


def check_version(found: object, newest: int, path: str | os.PathLike[str]) -> None:
    """Refuse a file whose format is newer than this mixkit reads."""
    if not isinstance(found, int) or not 1 <= found <= newest:
        raise MixkitError(
            f"format version {found!r}, but this mixkit reads up to version {newest}.",
            "Upgrade mixkit to open it.",
            path=path,
        )


def load(path: Path, shape: type[T], kind: str, version: int) -> T:
    """Read what `save` wrote."""
    return load_any(path, shape, {kind: version})


def load_any(path: Path, shape: type[T], newest: Mapping[str, int]) -> T:
    """Read a file of one of several kinds, given the newest version of each. Errors name the first."""
    kind, versions = next(iter(newest)), {f"mixkit-{name}": version for name, version in newest.items()}
    try:
        content = json.loads(path.read_bytes())
        if not isinstance(content, dict) or str(content.get("format")) not in versions:
            raise ValueError(f'it lacks "format": "mixkit-{kind}"')
        check_version(content.get("version"), versions[content["format"]], path)
        return msgspec.convert(content, shape)
    except (OSError, ValueError, RecursionError, msgspec.ValidationError) as error:
        raise MixkitError(
            f"not a readable mixkit {kind} file ({error}).", "Restore it, or make it again.", path=path
        ) from error


def refuse_to_replace(path: Path, kind: str, version: int) -> None:
    """Raise if a file is there that is not of this kind."""
    try:
        if os.path.lexists(path):
            load(path, dict, kind, version)
    except MixkitError:
        remedy = Message("Move it, or give another ", Setting("out"), ".")
        raise MixkitError(f"is no {kind}, and would be replaced.", remedy, path=path) from None
