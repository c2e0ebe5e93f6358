"""Run work on threads or Dask, cache its results and report its progress."""

from mixkit.runtime.cache import Cache, Memo
from mixkit.runtime.core import Runtime, using
from mixkit.runtime.reporter import Reporter
from mixkit.runtime.stamp import Stamp

__all__ = ["Cache", "Memo", "Reporter", "Runtime", "Stamp", "using"]
