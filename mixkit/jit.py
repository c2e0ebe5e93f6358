"""Compile byte loops with numba: serial, without the GIL, so that a thread pool runs them side by side.

Reference counting is off, because its atomic operations around every helper call cost two to three
times the loops themselves. So a kernel neither allocates nor returns arrays: its caller passes them in.
"""

import functools
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import xxhash

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_PACKAGE = Path(__file__).parent


def kernel(function: F) -> F:
    """Compile on first call, and keep the machine code wherever a cache folder is writable."""
    function.__qualname__ += f"_{_inputs_digest(function.__code__.co_filename)}"  # it names the cache file
    try:
        return cast(F, numba.njit(function, cache=True, **_OPTIONS))
    except RuntimeError:  # no writable cache folder
        return cast(F, numba.njit(function, **_OPTIONS))


def inline(function: F) -> F:
    """Compile a helper that only kernels call. It gets no Python entry point, which saves compile time."""
    return cast(F, numba.njit(function, no_cpython_wrapper=True, forceinline=True, **_OPTIONS))


@functools.cache
def _inputs_digest(path: str) -> str:
    """Hash what numba's own cache overlooks: the modules that a kernel's file imports, and bounds checks."""
    digest = xxhash.xxh3_64(bytes([bool(numba.config.BOUNDSCHECK)]))
    for module in re.findall(r"^from mixkit\.([\w.]+) import", Path(path).read_text("utf-8"), re.MULTILINE):
        if (source := _PACKAGE / f"{module.replace('.', '/')}.py").exists():
            digest.update(source.read_bytes())
    return digest.hexdigest()[:8]
