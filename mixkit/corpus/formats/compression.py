"""Read and write gzip, zstd, bzip2 and xz."""

import bz2
import io
import lzma
import sys
from collections.abc import Callable
from typing import IO, Any, cast

from isal import igzip, igzip_lib

from mixkit.corpus.files import Compression

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd


BUFFER_BYTES = 1 << 20
HEAD_BYTES = 1024
INPUT_BYTES = 1 << 18
_GZIP_HEADER_BYTES = 70_000
DECOMPRESSORS: dict[Compression, Callable[[], Any]] = {
    "gz": lambda: igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_GZIP),
    "zst": lambda: zstd.ZstdDecompressor(options={zstd.DecompressionParameter.window_log_max: 31}),
    "bz2": bz2.BZ2Decompressor,
    "xz": lambda: lzma.LZMADecompressor(lzma.FORMAT_XZ),
}
_ISAL_ERROR = cast(type[Exception], igzip_lib.IsalError)
DECODING_ERRORS = (OSError, _ISAL_ERROR, lzma.LZMAError, zstd.ZstdError)


class Decompressed(io.RawIOBase):
    """Reads on through several members and the zeros between them, and fails on anything else.

    The standard bzip2 and xz files stop without a word at a later member that starts badly.
    """

    def __init__(self, stored: IO[bytes], compression: Compression) -> None:
        self._stored, self._new_member = stored, DECOMPRESSORS[compression]
        self._member = self._new_member()

    def readable(self) -> bool:
        return True

    @property
    def wants_input(self) -> bool:
        """Whether all that was read from the file has been given out."""
        return bool(self._member.needs_input and not self._member.eof)

    def readinto(self, target: Any) -> int:
        data = self.next_bytes(len(target))
        target[: len(data)] = data
        return len(data)

    def next_bytes(self, most: int = BUFFER_BYTES) -> bytes:
        """Decompress some more, which is empty only at the end."""
        data = b""
        while not data:
            source = b""
            if self._member.eof:
                source = self._member.unused_data
                while not (source := source.lstrip(b"\0")):
                    if not (source := self._stored.read(INPUT_BYTES)):
                        return b""
                if len(source) < _GZIP_HEADER_BYTES:  # isal fails on a header that it gets in two parts
                    source += self._stored.read(INPUT_BYTES)
                self._member = self._new_member()
            elif self._member.needs_input and not (source := self._stored.read(INPUT_BYTES)):
                raise EOFError
            data = self._member.decompress(source, most)
        return data


def declared_size(stored: IO[bytes], compression: Compression) -> int:
    """Read what a gzip file's last member or a zstd file's first frame says that it holds, or 0."""
    if compression == "zst":
        stored.seek(0)
        return zstd.get_frame_info(stored.read(HEAD_BYTES)).decompressed_size or 0
    stored.seek(-4, io.SEEK_END)
    return int.from_bytes(stored.read(4), "little") if compression == "gz" else 0


def compressing(stored: IO[bytes], compression: Compression) -> io.BufferedIOBase:
    """Wrap a file so that writes are compressed. The output holds no name and no time."""
    if compression == "gz":
        return igzip.IGzipFile("", "wb", fileobj=stored, mtime=0)  # type: ignore[no-untyped-call]
    if compression == "zst":
        return zstd.ZstdFile(stored, "wb", options={zstd.CompressionParameter.checksum_flag: 1})
    if compression:
        return bz2.BZ2File(stored, "wb") if compression == "bz2" else lzma.LZMAFile(stored, "wb", preset=1)
    return cast(io.BufferedIOBase, stored)
