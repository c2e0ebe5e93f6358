"""Find topics in a sample of documents, and train the classifier that tells them apart."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

from mixkit.corpus.batch import joined
from mixkit.corpus.topics.clusters import Labels, cluster, rarity
from mixkit.corpus.topics.model import Classifier, Topic
from mixkit.corpus.topics.naming import describe_topics
from mixkit.corpus.topics.sample import Sample
from mixkit.corpus.topics.terms import COUNT_WEIGHTS, TERM_BITS, Numbers, count_terms, find_terms, numbered
from mixkit.errors import MixkitError
from mixkit.seeds import generator
from mixkit.units import count as counted

_VOCABULARY = 40_000
_COUNTED_TOGETHER = 256


def fit_topics(name: str, sample: Sample, count: int, seed: int) -> tuple[tuple[Topic, ...], Classifier]:
    """Find `count` topics, the largest first, in a sample of the domain `name`."""
    terms, is_word = _vocabulary(sample.texts)
    if len(sample.texts) < 2 * count or len(terms) < count:
        raise _too_alike(name, sample, count)
    state = int(generator(seed, "topics", "fit").integers(1 << 31))
    features, weights = _features(sample.texts, terms), sample.weights / sample.weights.mean()
    with threadpool_limits(1), warnings.catch_warnings():  # threads would change the last digits
        warnings.simplefilter("ignore", ConvergenceWarning)
        clusters = cluster(features, is_word, weights, count, state)
        if len(np.unique(clusters)) < count:
            raise _too_alike(name, sample, count)
        table = _learned(features, clusters, state)
    labels = (features @ table.astype(np.float64)).argmax(axis=1)  # exact, as the sums are whole numbers
    sizes = np.bincount(labels, weights, count)
    if not sizes.all():
        raise _too_alike(name, sample, count)
    order = np.argsort(-sizes, kind="stable")
    topics = describe_topics(sample.texts, terms, features, np.argsort(order)[labels])
    return tuple(topics), Classifier(terms.astype("<u4").tobytes(), table[:, order].astype("<i2").tobytes())


def _too_alike(name: str, sample: Sample, count: int) -> MixkitError:
    return MixkitError(
        f"{name} has too little variety for {count} topics: "
        f"its sample has {counted(len(sample.texts), 'distinct document')}.",
        "Ask for fewer topics. A plain text file is one document.",
        setting="topics",
    )


def _vocabulary(texts: list[bytes]) -> tuple[Numbers, NDArray[np.bool_]]:
    """List the terms that the most documents hold, at least two, and say which are words."""
    holders, is_word = np.zeros(1 << TERM_BITS, np.int32), np.zeros(1 << TERM_BITS, bool)
    for text in texts:
        found = find_terms(text)
        holders[found[:, 0]] += 1
        is_word[found[:, 0]] = found[:, 3]
    terms = np.flatnonzero(holders > 1).astype(np.int32)
    terms = terms[np.argsort(-holders[terms], kind="stable")[:_VOCABULARY]]
    return terms, is_word[terms]


def _features(texts: list[bytes], terms: Numbers) -> Any:
    """Make a sparse matrix of what each term counts for in each text."""
    numbers, blocks = numbered(terms), []
    for first in range(0, len(texts), _COUNTED_TOGETHER):
        found = count_terms(joined(texts[first : first + _COUNTED_TOGETHER]), numbers)
        values = COUNT_WEIGHTS.take(found.counts, mode="clip").astype(np.float32)
        columns = found.terms.copy(), found.bounds.astype(np.int32)
        blocks.append(sparse.csr_array((values, *columns), (len(found.bounds) - 1, len(terms))))
    return sparse.vstack(blocks, "csr")


def _learned(features: Any, clusters: Labels, state: int) -> NDArray[np.float64]:
    """Learn a whole number for each term and cluster, whose sum over a document is highest for its own."""
    factors = np.sqrt(1 + rarity(features))
    machine = LinearSVC(
        C=1, dual=True, tol=0.1, fit_intercept=False, class_weight="balanced", random_state=state
    )
    rows = machine.fit(normalize(features.multiply(factors).tocsr()), clusters).coef_ * factors
    rows = np.vstack([-rows, rows]) if len(rows) == 1 else rows
    table: NDArray[np.float64] = np.rint(rows.T * (np.iinfo(np.int16).max / np.abs(rows).max()))
    return table
