"""Label documents with a linear model over their terms.

The weights and sums are whole numbers, so a document gets the same topic on every machine.
"""

import functools
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import xxhash
from numpy.typing import NDArray

from mixkit.corpus.batch import Strings

MOST_TOPICS = 200


@dataclass(frozen=True)
class Topic:
    """One topic, as people see it."""

    name: str
    words: tuple[str, ...]
    """Those that mark it best, the best first."""
    examples: tuple[str, ...]
    """The starts of some typical documents."""


@dataclass(frozen=True)
class Classifier:
    """A weight for each term and topic. The arrays are bytes, which are quick to store and send."""

    terms: bytes
    """The vocabulary's hashes, as little-endian uint32."""
    weights: bytes
    """A row for each term, as little-endian int16."""

    def label(self, documents: Strings) -> NDArray[np.int32]:
        """Give each document its best topic. One without a known term gets the first."""
        from mixkit.corpus.topics.terms import best_topics, count_terms

        weights = np.frombuffer(self.weights, "<i2").reshape(len(self.terms) // 4, -1)
        return best_topics(count_terms(documents, _numbers(self.terms)), weights)


@dataclass(frozen=True)
class TopicModel:
    """The topics of one domain, the largest first, and the classifier that tells them apart."""

    path: Path
    """Where it is stored."""
    topics: tuple[Topic, ...]
    classifier: Classifier

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(topic.name for topic in self.topics)

    @functools.cached_property
    def digest(self) -> str:
        """A hash that changes whenever a document could get another name."""
        parts = self.classifier.terms, self.classifier.weights, ascii(self.names).encode()
        return xxhash.xxh3_128_hexdigest(b"".join(parts))

    def label(self, documents: Strings) -> NDArray[np.int32]:
        """Give each document's topic, as an index in `names`. Each is judged alone, by its start."""
        return self.classifier.label(documents)


@functools.lru_cache(8)
def _numbers(terms: bytes) -> NDArray[np.uint16]:
    from mixkit.corpus.topics.terms import numbered

    return numbered(np.frombuffer(terms, "<u4"))
