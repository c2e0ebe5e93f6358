"""Find eval items, and text that overlaps the held-out text, in documents."""

from mixkit.benchmarks.sets import eval_sets
from mixkit.leaks.common_text import CommonText, find_common_text
from mixkit.leaks.held_out_overlap import find_overlap
from mixkit.leaks.index.eval_index import EvalIndex, build_index
from mixkit.leaks.leak import Leak, spans_to_drop, waives

__all__ = [
    "CommonText",
    "EvalIndex",
    "Leak",
    "build_index",
    "eval_sets",
    "find_common_text",
    "find_overlap",
    "spans_to_drop",
    "waives",
]
