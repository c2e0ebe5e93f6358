"""Read and write the headers and indexes with which trainers store token ids."""

import errno
import io
import os
import re
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from mixkit.corpus.batch import Positions
from mixkit.corpus.files import SourceFile
from mixkit.corpus.formats.opening import SNIFF_BYTES, first_bytes
from mixkit.corpus.formats.problems import unreadable
from mixkit.corpus.formats.signatures import check_head, signature
from mixkit.corpus.tokenizer import Tokenizer, Tokens
from mixkit.errors import MixkitError
from mixkit.stored import replacing, write_text

TokenFormat = Literal["bare", "llm.c", "megatron", "datatrove"]

_UINT8, _UINT16, _UINT32, _INT16, _INT32, _INT64 = map(np.dtype, ("u1", "<u2", "<u4", "<i2", "<i4", "<i8"))
_LLMC_HEADER = struct.Struct("<3i1012x")
"""A magic number, a version and the number of tokens."""
_LLMC_TYPES = {(20240520, 1): _UINT16, (20240801, 7): _UINT32}
_MEGATRON_HEADER = struct.Struct("<9sQBQQ")
"""A magic string, a version, the ids' type, the number of sequences, and one more than that of documents."""
_MEGATRON_MAGIC = (b"MMIDIDX\0\0", 1)
_MEGATRON_TYPES = {1: _UINT8, 3: _INT16, 4: _INT32, 5: _INT64, 8: _UINT16}
_MEGATRON_NARROW_VOCABULARY = 65_500
_INT32_MAX = (1 << 31) - 1
_INTEGER_ARRAY = re.compile(rb"'descr': *'.[iu]")
_SURE_OF_WIDTH = 64
_CHUNK = 1 << 18


@dataclass(frozen=True)
class StoredArray:
    """Numbers in a file, of which only those that are asked for are read."""

    path: str
    offset: int
    dtype: np.dtype[Any]
    count: int

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, i: int) -> int:
        return int(self.read(i, i + 1)[0])

    def read(self, start: int, stop: int) -> NDArray[Any]:
        return next(self.chunks(start, max(stop - start, 1)), np.empty(0, self.dtype))[: max(stop - start, 0)]

    def chunks(self, start: int = 0, size: int = _CHUNK) -> Iterator[NDArray[Any]]:
        """Read on from `start`. The file stays open, so that the system reads ahead."""
        with open(self.path, "rb", buffering=0) as stored:
            for at in range(start, self.count, size):
                found = np.empty(min(size, self.count - at), self.dtype)
                place = self.offset + at * found.itemsize
                if os.preadv(stored.fileno(), [found.view(np.uint8).data], place) < found.nbytes:
                    name = os.path.basename(self.path)
                    raise OSError(errno.EIO, f"{name} became shorter while it was read")
                yield found


@dataclass(frozen=True)
class TokenLayout:
    """Where a file's ids are, and what its index says of them."""

    ids: StoredArray
    end_comes_first: bool = False
    """Whether the end-of-text token stands before each document."""
    bounds: StoredArray | None = None
    """The index's places between documents, in rising order."""
    bounds_per_token: int = 1
    lengths: StoredArray | None = None
    """Megatron's tokens in each sequence, where `bounds` has the byte at which each starts."""
    firsts: StoredArray | None = None
    """Megatron's first sequence of each document, and then the number of sequences."""

    @property
    def splits_documents(self) -> bool:
        """Whether `bounds` also has places inside documents, as with Megatron's `--split-sentences`."""
        return bool(self.firsts and self.bounds and len(self.firsts) <= len(self.bounds))


def is_token_index(name: str) -> bool:
    """Say whether a file of this name describes a file of tokens."""
    return name.endswith((".idx", ".ds.index", ".ds.metadata"))


def index_paths(path: str) -> list[str]:
    """List where a file's indexes would be: beside it, or else beside the file that it links to."""
    if path.endswith(".ds"):
        paths = [f"{path}.index", f"{path}.metadata"]
    else:
        paths = [f"{path.removesuffix('.bin')}.idx"] if path.endswith(".bin") else []
    if paths and not os.path.lexists(paths[0]) and os.path.islink(path):
        target = os.path.realpath(path)
        return index_paths(target) if target[-3:] == path[-3:] else paths
    return paths


def token_format_of(path: str) -> TokenFormat | Literal["numpy"]:
    """Name the format that a file's header, or the index beside it, shows."""
    with open(path, "rb") as stored:
        head = stored.read(8).ljust(8)
    if head.startswith(np.lib.format.MAGIC_PREFIX):
        return "numpy"
    if struct.unpack("<2i", head) in _LLMC_TYPES:
        return "llm.c"
    if path.endswith(".bin") and os.path.exists(f"{path.removesuffix('.bin')}.idx"):
        return "megatron"
    return "datatrove" if os.path.exists(f"{path}.metadata") else "bare"


def may_hold_ids(file: SourceFile) -> bool:
    """Say whether a file that is named like tokens may be that, and is no archive or array of fractions."""
    head = first_bytes(file)[0]
    return (
        bool(_INTEGER_ARRAY.search(head))
        if head.startswith(np.lib.format.MAGIC_PREFIX)
        else not signature(head)
    )


def read_layout(file: SourceFile, tokenizer: Tokenizer) -> TokenLayout:
    """Read a file's header or index, and check it against the file's size."""
    with open(file.path, "rb") as stored:
        head = stored.read(SNIFF_BYTES)
    if head.startswith(np.lib.format.MAGIC_PREFIX):
        return TokenLayout(_numpy_ids(file, head))
    index, *metadata = index_paths(file.path) or [""]
    if not metadata and os.path.lexists(index):
        return _megatron_layout(file, index)
    magic = struct.unpack("<2i", head[:8].ljust(8))
    if dtype := _LLMC_TYPES.get(magic):
        count = _LLMC_HEADER.unpack_from(head.ljust(_LLMC_HEADER.size, b"\0"))[2]
        return TokenLayout(_ids(file, _LLMC_HEADER.size, dtype, count, "its header"), end_comes_first=True)
    check_head(file, head)
    if metadata:
        return _datatrove_layout(file, index, metadata[0], _bare_type(head, tokenizer))
    return TokenLayout(_ids(file, 0, _bare_type(head, tokenizer)))


def _bare_type(head: bytes, tokenizer: Tokenizer) -> np.dtype[Any]:
    """Tell ids of four bytes from a small vocabulary, as OLMo-core may store them, by their zeros."""
    could_be_ends = tokenizer.end_of_text == 0 and len(head) < _SURE_OF_WIDTH
    is_wide = len(head) >= 4 and not could_be_ends and not any(head[2::4] + head[3::4])
    return _UINT32 if is_wide else tokenizer.dtype


def _ids(
    file: SourceFile, offset: int, dtype: np.dtype[Any], count: int | None = None, stated_by: str = ""
) -> StoredArray:
    """Describe the ids that fill the file from `offset` on, which must be `count` if that is stated."""
    held, rest = divmod(file.stamp.size - offset, dtype.itemsize)
    if count is not None and count != held:
        fault = "it is cut short" if held < count else "it is too long"
        cause = f"{fault}: {stated_by} gives {count:,} tokens, but it holds {max(0, held):,}."
        raise unreadable(file, "damage", cause)
    if rest:
        cause = f"it is cut short at byte {file.stamp.size:,}, inside an id of {dtype.itemsize} bytes."
        raise unreadable(file, "damage", cause, "Download it again, unless another tokenizer wrote it.")
    return StoredArray(file.path, offset, dtype, held)


def _numpy_ids(file: SourceFile, head: bytes) -> StoredArray:
    header, npy = io.BytesIO(head), np.lib.format
    try:
        is_short = npy.read_magic(header) == (1, 0)
        shape, by_column, dtype = (npy.read_array_header_1_0 if is_short else npy.read_array_header_2_0)(
            header
        )
    except Exception as error:  # numpy passes on whatever Python's own parser raises
        raise unreadable(file, "damage", f"its NumPy header is damaged ({error}).") from error
    if dtype.kind not in "iu" or by_column:
        cause = f"it holds an array of {dtype}{' by columns' if by_column else ''}, not token ids in order."
        raise unreadable(file, "not-text", cause, "Exclude it.")
    return _ids(file, header.tell(), dtype, int(np.prod(shape)), "its header")


def _damaged_index(file: SourceFile, index: str, fault: str) -> Exception:
    return unreadable(file, "damage", f"{os.path.basename(index)} {fault}.", "Download or write both again.")


def _megatron_layout(file: SourceFile, index: str) -> TokenLayout:
    with open(index, "rb") as stored:
        head, size = stored.read(_MEGATRON_HEADER.size), os.fstat(stored.fileno()).st_size
    *magic, code, sequences, documents = _MEGATRON_HEADER.unpack(head.ljust(_MEGATRON_HEADER.size, b"\0"))
    if tuple(magic) != _MEGATRON_MAGIC or code not in _MEGATRON_TYPES:
        raise _damaged_index(file, index, "does not start like Megatron's index of token ids")
    expected = _MEGATRON_HEADER.size + 12 * sequences + 8 * documents
    if size not in (expected, expected + sequences):  # a multimodal one has a byte more for each
        fault = f"has {size:,} bytes, not the {expected:,} that its header gives"
        raise _damaged_index(file, index, f"is cut short: it {fault}" if size < expected else fault)
    dtype = _MEGATRON_TYPES[code]
    lengths = StoredArray(index, _MEGATRON_HEADER.size, _INT32, sequences)
    starts = StoredArray(index, lengths.offset + 4 * sequences, _INT64, sequences)
    firsts = StoredArray(index, starts.offset + 8 * sequences, _INT64, documents)
    if not documents or (firsts[0], firsts[documents - 1]) != (0, sequences):
        raise _damaged_index(file, index, f"has documents that do not cover its {sequences:,} sequences")
    count = sequences and starts[sequences - 1] // dtype.itemsize + lengths[sequences - 1]
    ids = _ids(file, 0, dtype, count, os.path.basename(index))
    return TokenLayout(ids, False, starts, dtype.itemsize, lengths, firsts)


def _datatrove_layout(file: SourceFile, index: str, metadata: str, dtype: np.dtype[Any]) -> TokenLayout:
    ids = None
    if os.path.lexists(metadata):
        with open(metadata, "rb") as stored:
            first, count, *_ = [*stored.read(SNIFF_BYTES).splitlines(), b"", b""]
        if not count.isdigit():
            raise _damaged_index(file, metadata, "has no number of tokens on its second line")
        dtype = {b"|2": _UINT16, b"|4": _UINT32}.get(first[-2:], dtype)
        ids = _ids(file, 0, dtype, int(count), os.path.basename(metadata))
    if not os.path.lexists(index):
        return TokenLayout(ids or _ids(file, 0, dtype))
    documents, rest = divmod(os.path.getsize(index), _INT64.itemsize)
    if rest:
        raise _damaged_index(file, index, "is cut short inside a number")
    ends = StoredArray(index, 0, _INT64, documents)
    return TokenLayout(
        _ids(file, 0, dtype, documents and ends[documents - 1], os.path.basename(index)), bounds=ends
    )


def check_index(file: SourceFile, layout: TokenLayout) -> None:
    """Refuse an index whose documents do not follow one another. It is read whole."""
    for column, lengths in ((layout.bounds, layout.lengths), (layout.firsts, None)):
        if column and not _rises(column, lengths, layout.bounds_per_token):
            raise _damaged_index(file, column.path, "has documents that do not follow one another")


def _rises(column: StoredArray, lengths: StoredArray | None, unit: int) -> bool:
    """Say whether places rise from 0, each by the length before it if `lengths` are given."""
    reached, sizes = 0, lengths.chunks() if lengths else None
    for places in column.chunks():
        steps, reached = np.diff(places, prepend=reached), int(places[-1])
        if places.min() < 0 or steps.min() < 0:
            return False
        if sizes:
            expected = np.append(0, next(sizes)) * unit
            if not np.array_equal(steps, expected[:-1]):
                return False
            reached += int(expected[-1])
    return True


def write_tokens(
    path: Path, token_format: TokenFormat, tokenizer: Tokenizer, parts: Iterable[tuple[Tokens, Positions]]
) -> list[Path]:
    """Write one file of tokens atomically, and return the indexes that were written beside it.

    Each part has ids, with the end-of-text token after each document, and the lengths of its documents, that
    token included. The ids are not waited for until they are on disk.
    """
    dtype, counted = tokenizer.dtype, [np.zeros(0, np.int64)]
    if token_format == "megatron":
        dtype = _UINT16 if tokenizer.vocab_size < _MEGATRON_NARROW_VOCABULARY else _INT32
    with replacing(path, durable=False) as scratch, scratch.open("xb") as out:
        if token_format == "llm.c":
            out.write(bytes(_LLMC_HEADER.size) + np.array([tokenizer.end_of_text], dtype).tobytes())
        for ids, lengths in parts:
            out.write(ids.astype(dtype, copy=False).data)
            counted.append(lengths)
            del ids  # before the next are made
        lengths = np.concatenate(counted)
        count = int(lengths.sum())
        most = {"llm.c": count, "megatron": lengths.max(initial=0)}.get(token_format, 0)
        if most > _INT32_MAX:
            raise MixkitError(f"{most:,} tokens are more than {token_format} can count.", path=path)
        if token_format == "llm.c":  # the end-of-text token that was put first stands for the last one
            out.truncate(_LLMC_HEADER.size + count * dtype.itemsize)
            out.seek(0)
            magic = next(magic for magic, each in _LLMC_TYPES.items() if each == dtype)
            out.write(_LLMC_HEADER.pack(*magic, count))
    if token_format == "megatron":
        return [_write_megatron_index(path.with_suffix(".idx"), lengths, dtype)]
    if token_format == "datatrove":
        index, metadata = Path(f"{path}.index"), Path(f"{path}.metadata")
        with replacing(index) as scratch:
            np.cumsum(lengths, dtype=_INT64).tofile(scratch)
        name = tokenizer.source.removesuffix(
            "/tokenizer.json"
        )  # nanotron loads a folder or a name on the Hub
        write_text(metadata, f"{name}|{dtype.itemsize}\n{count}\n{count:,} tokens")
        return [index, metadata]
    return []


def _write_megatron_index(path: Path, lengths: Positions, dtype: np.dtype[Any]) -> Path:
    code = next(code for code, each in _MEGATRON_TYPES.items() if each == dtype)
    with replacing(path) as scratch, scratch.open("xb") as out:
        out.write(_MEGATRON_HEADER.pack(*_MEGATRON_MAGIC, code, len(lengths), len(lengths) + 1))
        out.write(lengths.astype(_INT32).data)
        out.write(((np.cumsum(lengths, dtype=_INT64) - lengths) * dtype.itemsize).data)
        out.write(np.arange(len(lengths) + 1, dtype=_INT64).data)
    return path
