"""Find eval items, and repeats of held-out text, in documents."""

from mixkit.benchmarks.sets import eval_sets
from mixkit.leaks.common_text import CommonText, find_common_text
from mixkit.leaks.index.eval_index import EvalIndex, build_index
from mixkit.leaks.leak import Leak, spans_to_drop, waives
from mixkit.leaks.repeats import find_repeats

__all__ = [
    "CommonText",
    "EvalIndex",
    "Leak",
    "build_index",
    "eval_sets",
    "find_common_text",
    "find_repeats",
    "spans_to_drop",
    "waives",
]
