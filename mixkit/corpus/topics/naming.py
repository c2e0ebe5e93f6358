"""Describe each topic by the words that mark it and by typical documents."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
from sklearn.preprocessing import normalize

from mixkit.corpus.topics.clusters import Labels, rarity
from mixkit.corpus.topics.model import Topic
from mixkit.corpus.topics.terms import Numbers, find_terms

_WORDS, _NAME_WORDS, _NAME_LETTERS = 10, 3, 14
_TRIED_TERMS = 200
_RARE = 2.5
"""A word that is rarer than this inverse document frequency is no better a name for it."""
_EXAMPLES, _EXAMPLE_LETTERS = 3, 300


def describe_topics(texts: Sequence[bytes], terms: Numbers, features: Any, labels: Labels) -> Iterator[Topic]:
    """Describe the topics in order. `features` has a row for each text, and a column for each of `terms`."""
    rates, taken = normalize(features, "l1"), set[str]()
    overall, rare = rates.mean(axis=0), rarity(features).clip(max=_RARE)
    for topic in range(labels.max() + 1):
        own = np.flatnonzero(labels == topic)
        by_term = rates[own].tocsc()
        rate, spread = by_term.mean(axis=0), np.diff(by_term.indptr) / len(own)
        lift = np.log((rate + 1e-9) / overall)
        scores = np.sqrt(rate * spread) * lift.clip(0) * rare**2
        marking = (each for each in np.argsort(-scores, kind="stable")[:_TRIED_TERMS] if scores[each] > 0)
        spelled = (
            _spelling(terms[each], texts[own[by_term.indices[by_term.indptr[each]]]]) for each in marking
        )
        words = tuple(dict.fromkeys(islice(filter(_is_word, spelled), _WORDS)))
        best = own[np.argsort(-(by_term @ lift), kind="stable")]
        shown = best[len(best) // 10 :: len(best) // 6 + 1][:_EXAMPLES]  # the very best are the most alike
        taken.add(name := _name(words, taken))
        yield Topic(name, words, tuple(_start(texts[row]) for row in shown))


def _spelling(term: int, text: bytes) -> str:
    found = find_terms(text)
    _, start, stop, _ = found[found[:, 0] == term][0]
    return text[start:stop].decode(errors="replace").lower()


def _is_word(term: str) -> bool:
    return term[0].isalpha() and (len(term) >= 3 or len(term.encode()) >= 6)  # or two ideographs


def _name(words: Sequence[str], taken: set[str]) -> str:
    """Join the first words that do not begin alike. A name that is taken gets a number."""
    by_stem = {word[:4]: word[:_NAME_LETTERS] for word in reversed(words)}
    stems = list(dict.fromkeys(word[:4] for word in words))[:_NAME_WORDS]
    name = "-".join(by_stem[stem] for stem in stems) or "other"
    names = (name if number == 1 else f"{name}-{number}" for number in range(1, len(taken) + 2))
    return next(each for each in names if each not in taken)


def _start(text: bytes) -> str:
    return " ".join(text.decode(errors="ignore").split())[:_EXAMPLE_LETTERS]
