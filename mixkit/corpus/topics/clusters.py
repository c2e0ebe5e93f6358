"""Cluster documents: first by genre, then by subject within a genre.

Common words and punctuation tell code from law from German, and rare words tell sport from cooking. One set
of features that does both does each worse. So genres come first, as far as they stand apart, and the topics
that are left divide the largest genres. A crawl of one genre is divided by subject alone.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

Vectors = NDArray[np.float32]
Labels = NDArray[np.int64]
Weights = NDArray[np.float64]

_GENRE_TERMS, _GENRE_DIMENSIONS, _SUBJECT_DIMENSIONS = 10_000, 48, 64
_NEIGHBOURS, _MOVES = 15, 3
_FIRST_GROUPS = 64
_APART = 0.1
"""Two groups are one genre if one of them has this share of its neighbours in the other."""
_LEAST_GENRE = 1 / 8
"""Of the mean topic."""
_RESTARTS = 8


def cluster(features: Any, is_word: NDArray[np.bool_], weights: Weights, count: int, state: int) -> Labels:
    """Give each row of `features`, whose columns are terms from the commonest on, one of `count` clusters.

    There are fewer clusters where the documents are too alike.
    """
    genres = _genres(features[:, :_GENRE_TERMS], weights, count, state)
    sizes, documents = np.bincount(genres, weights), np.bincount(genres)
    parts = np.ones(len(sizes), np.int64)
    for _ in range(count - len(sizes)):
        parts[(sizes / (parts + 0.5) * (parts < documents)).argmax()] += 1
    labels: Labels = (parts.cumsum() - parts)[genres]
    for genre in np.flatnonzero(parts > 1):
        own = np.flatnonzero(genres == genre)
        labels[own] += _subjects(features[own], is_word, weights[own], parts[genre], state)
    return labels


def rarity(features: Any) -> Vectors:
    """Give each term's inverse document frequency, or 0 if fewer than two documents hold it."""
    holders = np.bincount(features.indices, minlength=features.shape[1])
    rare: Vectors = (np.log((1 + features.shape[0]) / holders.clip(1)) * (holders > 1)).astype(np.float32)
    return rare


def _genres(features: Any, weights: Weights, count: int, state: int) -> Labels:
    """Make many small groups, join the most alike until there are `count`, and then those that touch."""
    groups = min(max(_FIRST_GROUPS, 2 * count), len(weights) // 2)
    vectors, graph = _smoothed(_latent(features, _GENRE_DIMENSIONS, state), count)
    labels: Labels = KMeans(groups, n_init=1, random_state=state).fit(vectors, sample_weight=weights).labels_
    links, sums, edges = np.zeros((groups, groups)), np.zeros((groups, vectors.shape[1])), graph.tocoo()
    np.add.at(links, (labels[edges.row], labels[edges.col]), edges.data)
    np.add.at(sums, labels, vectors * weights[:, None])
    while len(left := np.unique(labels)) > 1:
        sizes, centres = np.bincount(labels, weights)[left], normalize(sums[left])
        shares = links[np.ix_(left, left)] / links[left].sum(axis=1, keepdims=True)
        np.fill_diagonal(shares, 0)
        small = sizes < _LEAST_GENRE * weights.sum() / count
        if len(left) > count or small.any():  # Ward's cost, lowered for neighbours
            costs = (1 - centres @ centres.T) / np.add.outer(1 / sizes, 1 / sizes) / np.sqrt(shares + 0.01)
            costs[~small & small.any()] = np.inf
            np.fill_diagonal(costs, np.inf)
        elif (costs := -shares).min() > -_APART:
            break
        gone, kept = left[list(np.unravel_index(costs.argmin(), costs.shape))]
        for table in (sums, links, links.T):
            table[kept] += table[gone]
        links[:, gone], labels[labels == gone] = 0, kept
    return np.unique(labels, return_inverse=True)[1]


def _subjects(features: Any, is_word: NDArray[np.bool_], weights: Weights, count: int, state: int) -> Labels:
    factors = rarity(features) * np.where(is_word, np.float32(1), np.float32(0.01))
    vectors = _latent(features.multiply(factors).tocsr(), max(_SUBJECT_DIMENSIONS, count), state)
    means = KMeans(count, n_init=_RESTARTS, random_state=state)
    labels: Labels = means.fit(_smoothed(vectors, count)[0], sample_weight=weights).labels_
    return labels


def _latent(features: Any, dimensions: int, state: int) -> Vectors:
    """Make vectors by latent semantic analysis, with the root of each dimension's usual weight.

    At their full weight, the first few dimensions drown the rest.
    """
    dimensions = min(dimensions, max(features.shape[0] // 4, 2), features.shape[1])
    vectors, strengths, _ = randomized_svd(normalize(features), dimensions, n_iter=3, random_state=state)
    scaled: Vectors = normalize(vectors * np.sqrt(strengths))
    return scaled


def _smoothed(vectors: Vectors, count: int) -> tuple[Vectors, Any]:
    """Move each vector to the mean of its neighbours, a few times. Also give the graph of neighbours.

    That removes most of what is particular to one document.
    """
    neighbours = int(np.clip(len(vectors) // (2 * count), 1, _NEIGHBOURS))
    graph = kneighbors_graph(vectors, neighbours).astype(np.float32)
    graph += graph.T
    for _ in range(_MOVES):
        vectors = normalize(graph @ vectors + vectors)
    return vectors, graph
