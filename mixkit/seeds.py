"""Make stable hashes, and random generators from them."""

import functools
from collections.abc import Callable
from pathlib import Path

import numpy as np
import xxhash

from mixkit.stored import to_json


def fingerprint(*values: object) -> str:
    """Hash plain values and dataclasses, with the same result on every machine."""
    return xxhash.xxh3_128_hexdigest(to_json(values).encode())


def generator(seed: int, *purpose: object) -> np.random.Generator:
    """Make a generator for one purpose, so that adding a domain or a draw never shifts another."""
    return np.random.default_rng(int(fingerprint(seed, *purpose), 16))


def name_hasher(seed: int, purpose: str) -> Callable[[str], int]:
    """Make a seeded hash of names. Sorting by it is a shuffle in which a new name moves no other."""
    salt = int(fingerprint(seed, purpose)[:16], 16)
    return lambda name: xxhash.xxh3_64_intdigest(name.encode(errors="surrogatepass"), salt)


def file_digest(path: Path) -> str:
    """Hash a file's bytes on disk."""
    digest, buffer = xxhash.xxh3_128(), memoryview(bytearray(1 << 20))
    with path.open("rb", buffering=0) as file:
        while size := file.readinto(buffer):
            digest.update(buffer[:size])
    return digest.hexdigest()


@functools.cache
def code_digest() -> str:
    """Hash mixkit's source. Every cache key holds this, so no result outlives the code that made it."""
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return xxhash.xxh3_128_hexdigest(b"\0".join(path.read_bytes() for path in sources))
