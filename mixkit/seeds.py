"""Stable hashes and the random generators made from them."""

import functools
from pathlib import Path

import numpy as np
import xxhash

from mixkit.stored import to_json


def fingerprint(*values: object) -> str:
    """A hash of plain values and dataclasses that is the same on every machine."""
    return xxhash.xxh3_128_hexdigest(to_json(values).encode())


def generator(seed: int, *purpose: object) -> np.random.Generator:
    """A generator for one purpose, so that adding a domain or a draw never shifts another."""
    return np.random.default_rng(int(fingerprint(seed, *purpose), 16))


@functools.cache
def code_digest() -> str:
    """A hash of mixkit's source. Every cache key holds it, so no result outlives the code that made it."""
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return xxhash.xxh3_128_hexdigest(b"\0".join(path.read_bytes() for path in sources))
