"""Guess from names which domains are related, and which domain a task is about.

Both only move a prior, so the runs overrule a misleading name.
"""

import re
from collections.abc import Sequence

import numpy as np

from mixkit.search.space import Array

_FILLER = frozenset({"and", "of", "the", "val", "loss", "bpb"})
# Benchmarks of code and of mathematics, and the corpora that serve them, seldom share a word.
_SUBJECTS = (
    re.compile(r"code|coding|humaneval|mbpp|github|software|programming|stack(?![\W_]?(ex|over))"),
    re.compile(r"math|gsm8k|algebra|arithmetic"),
)
_SAME_SUBJECT = 0.8


def _words(name: str) -> frozenset[str]:
    return frozenset(re.findall(r"[^\W_]+[+#]*", name.casefold())) - _FILLER


def _distinctive_words(domains: Sequence[str]) -> list[frozenset[str]]:
    """List each domain's words, without numbers and what all of them have, such as a common prefix."""
    words = [_words(name) for name in domains]
    common = frozenset.intersection(*words)
    return [frozenset(word for word in own - common if not word.isdigit()) for own in words]


def _subjects(names: Sequence[str]) -> Array:
    return np.array(
        [[bool(subject.search(name.casefold())) for subject in _SUBJECTS] for name in names], float
    )


def related_groups(domains: Sequence[str]) -> Array:
    """Group the domains that share a word or a subject, like `code:go` and `code:rust`: (group, domain)."""
    words = _distinctive_words(domains)
    groups = {tuple(word in own for own in words) for word in frozenset().union(*words)}
    groups |= set(map(tuple, _subjects(domains).T.tolist()))
    kept = sorted(group for group in groups if 1 < sum(group) < len(domains))
    return np.array(kept, float).reshape(-1, len(domains))


def mentions(tasks: Sequence[str], domains: Sequence[str]) -> Array:
    """Rate from 0 to 1 how much of a domain's name each task's holds, rare words first: (task, domain)."""
    words, task_words = _distinctive_words(domains), [_words(task) for task in tasks]
    worth = {word: 1 / sum(word in own for own in words) for own in words for word in own}
    totals = [sum(worth[word] for word in sorted(own)) or 1.0 for own in words]
    held = np.array(
        [[sum(worth[word] for word in sorted(own & task)) for own in words] for task in task_words]
    )
    whole = [[bool(own) and own <= task for own in map(_words, domains)] for task in task_words]
    related = _SAME_SUBJECT * (_subjects(tasks) @ _subjects(domains).T > 0)
    return np.asarray(np.maximum(np.maximum(held / totals, whole), related))
