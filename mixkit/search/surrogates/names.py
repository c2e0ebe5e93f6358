"""Guess from names which domains are related, and which domain a task is about.

Both only move a prior, so the runs overrule a misleading name.
"""

import re
from collections.abc import Sequence

import numpy as np

from mixkit.space import Array

_FILLER = frozenset({"and", "of", "the", "val", "loss", "bpb"})
# Benchmarks of code and of mathematics, and the corpora that serve them, seldom share a word.
# Each pattern matches whole words, so that `unicode` and `aftermath` have no subject.
_CODE = r"""
    (?:star|source|open|big|live|leet|deep|crux)?cod(?:e|er|ing|ex)(?:parrot|contests?|searchnet|bench|forces|data)*
    | (?:multi)?humaneval\w* | mbpp\w* | cruxeval | swe[ ]?bench | github | gitlab | software | programming
    | (?:the)?stack(?![ ]?(?:ex|over)) | python | py | java | javascript | js | typescript | rust | golang
    | cpp | c\+\+ | c\# | csharp | php | ruby | perl | kotlin | scala | haskell | lua | sql | bash | jupyter
"""
_NOT_CODE = re.compile(
    r"\b(?:legal|law|penal|civil|tax|us|zip|postal|genetic|morse) code|code (?:switch|mix)|monty"
)
_MATH = r"(?:fine|mega|meta|auto|openweb|web|infi|numina)?math\w* | m?gsm | algebra\w* | arithmetic | aime"
_SUBJECTS = tuple(re.compile(rf"(?<![a-z])(?:{words})(?![a-z])", re.VERBOSE) for words in (_CODE, _MATH))
_SAME_SUBJECT = 0.8


def _words(name: str) -> frozenset[str]:
    return frozenset(re.findall(r"[^\W_]+[+#]*", name.casefold())) - _FILLER


def _distinctive_words(domains: Sequence[str]) -> list[frozenset[str]]:
    """List each domain's words, without numbers and what all of them have, such as a common prefix."""
    words = [_words(name) for name in domains]
    common = frozenset.intersection(*words)
    return [frozenset(word for word in own - common if not word.isdigit()) for own in words]


def _subjects(names: Sequence[str]) -> Array:
    spaced = (_NOT_CODE.sub("", re.sub(r"[^a-z\d+#]+", " ", name.casefold())) for name in names)
    return np.array([[bool(subject.search(name)) for subject in _SUBJECTS] for name in spaced], float)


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
