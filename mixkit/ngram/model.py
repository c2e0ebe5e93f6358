"""Train and score the counter: a byte n-gram model, with modified Kneser-Ney or a backoff rule.

Only the longest n-grams are counted from the text. Each shorter length is derived from the distinct
n-grams of the length above, which are several times fewer than the bytes. Both rules end in one form: a
cost for each counted n-gram, and a surcharge for each context that applies to the bytes that never
followed it. Most bytes are then scored with one lookup.

Kneser-Ney is the model of KenLM's `lmplz --discount_fallback` with a token for each byte, except that its 256
probabilities always sum to 1. So it reads slightly higher: by over 0.005 BPB only where the scored text has
many byte values that were never counted. The backoff rule is not normalised, and reads higher still. It is
kept to reproduce figures that were made with it.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mixkit.config.anchors import MAX_ORDER, CounterKind
from mixkit.errors import MixkitError
from mixkit.ngram import kernels
from mixkit.ngram.kernels import Bytes, Floats, Keys, NgramCounts, Nodes, Numbers
from mixkit.units import format_size

Text = bytes | bytearray | memoryview | Bytes
Bits = NDArray[np.float32]

MAX_TEXT = 2**31
_BLOCK = 1 << 17
_BYTE = np.uint64(8)
_FALLBACK_DISCOUNTS = (0.0, 0.5, 1.0, 1.5)
_NGRAM_WEIGHT = 0.75
_MOST_EXCESS = 0.04


@dataclass(frozen=True)
class _Counted:
    """The n-grams of one length. The arrays have an entry for each node from 1 on."""

    table: NgramCounts
    scales: Floats
    """How often an n-gram's text is read, on average."""
    suffixes: Nodes
    """Its node in the length below, without its first byte."""
    contexts: Nodes
    """And without its last byte."""


@dataclass(frozen=True)
class _Level:
    """The n-grams of one length, ready to score. Both arrays go by node, and hold 0 at node 0."""

    table: NgramCounts
    bits: Bits
    backoff_bits: Bits
    """For the contexts of these n-grams, which are nodes of the level below."""


@dataclass(frozen=True)
class Model:
    """A trained counter."""

    unigram: Floats
    """The add-one probability of each byte value."""
    _levels: list[_Level]
    """By length, from the empty n-gram up."""

    def bits(self, text: Text) -> Floats:
        """What each byte costs, given the bytes before it in `text`."""
        return self.score(text)[0]

    def score(self, text: Text) -> tuple[Floats, Bytes]:
        """Each byte's bits, and the length of the longest counted n-gram that ends at it."""
        data, order = _array(text), len(self._levels) - 1
        bits, matched = np.empty(len(data)), np.empty(len(data), np.uint8)
        for start, keys in _key_blocks(data, order):
            here = slice(start, start + len(keys))
            bits[here], matched[here] = self._predict(keys, start, order)
        return bits, matched

    def unigram_bits(self, text: Text) -> float:
        return float(-(_frequencies(_array(text)) * np.log2(self.unigram)).sum())

    def _predict(self, keys: Keys, start: int, length: int) -> tuple[Bits, Bytes]:
        """Look n-grams up, and pass the ones that were never counted to the length below."""
        level, matched = self._levels[length], np.full(len(keys), length, np.uint8)
        if not length or not len(keys):
            return np.full(len(keys), level.bits[-1]), matched
        too_early = slice(max(length - 1 - start, 0))  # the text does not reach that far back
        nodes = level.table.find(keys)
        nodes[too_early] = 0
        bits, missed = level.bits.take(nodes), np.flatnonzero(nodes == 0)
        keys = keys[missed]
        contexts = self._levels[length - 1].table.find(keys >> _BYTE)
        contexts[too_early] = 0
        shorter, matched[missed] = self._predict(keys & _mask(length - 1), start, length - 1)
        bits[missed] = shorter + level.backoff_bits.take(contexts)
        return bits, matched


def train(
    text: Text, order: int = 5, kind: CounterKind = "kneser-ney", repeats: Numbers | None = None
) -> Model:
    """Train a counter on `text`, as one sequence. Memory is about 80 bytes for each distinct n-gram.

    `repeats` says how often each byte is read, at least once. It weighs parts of the text against each other,
    and leaves the discounts alone: text counted twice has no singletons, and would make the model too sure.
    """
    data = _array(text)
    if not 1 <= order <= MAX_ORDER:
        raise MixkitError(f"The n-gram order is from 1 to {MAX_ORDER}, not {order}.")
    if len(data) > MAX_TEXT:
        raise MixkitError(
            f"An n-gram model takes up to {format_size(MAX_TEXT)} of text, not {format_size(len(data))}.",
            "Give it less.",
        )
    counted = _count(data, order, repeats)
    unigram = (_frequencies(data) + 1) / (len(data) + 256)
    return Model(unigram, _kneser_ney(counted) if kind == "kneser-ney" else _backoff_rule(counted, unigram))


def _array(text: Text) -> Bytes:
    """View text as a read-only array, so that each kernel is compiled for one type."""
    view = np.frombuffer(text, np.uint8)
    view.flags.writeable = False
    return view


def _mask(length: int) -> np.uint64:
    return np.uint64(256**length - 1)


def _frequencies(data: Bytes) -> NDArray[np.int64]:
    frequencies = np.zeros((4, 256), np.int64)
    kernels.tally(data, frequencies)
    return np.asarray(frequencies.sum(axis=0))


def _key_blocks(data: Bytes, order: int, first: int = 0) -> Iterator[tuple[int, Keys]]:
    """The keys that end at each position from `first` on, in runs that fit the processor's cache."""
    for start in range(first, len(data), _BLOCK):
        lead = min(start, order - 1)
        block = data[start - lead : start + _BLOCK]
        keys = np.empty(len(block), np.uint64)
        kernels.pack(block, _mask(order), keys)
        yield start, keys[lead:]


def _count(data: Bytes, order: int, repeats: Numbers | None) -> list[_Counted]:
    """Count the n-grams of each length, from 0 up. The longest get their frequency.

    A shorter one gets Kneser-Ney's count: how many distinct bytes come before it, where the start of the text
    is one.
    """
    table = NgramCounts(int(0.3 * order**2 * len(data) ** 0.75))  # about what natural text needs
    for _, keys in _key_blocks(data, order, order - 1):
        table.add(keys)
    scales = np.ones(len(table.keys) - 1)
    if repeats is not None:
        reads = np.zeros(len(table.keys))
        for start, keys in _key_blocks(data, order, order - 1):
            np.add.at(reads, table.find(keys), repeats[start : start + len(keys)].astype(float))
        scales = reads[1:] / table.counts[1:]
    counted = []
    for length in reversed(range(order)):
        keys, shorter = table.keys[1:], NgramCounts(len(table.keys) + 1)
        opening = [int.from_bytes(data[:length].tobytes())] if length <= len(data) else []
        shorter.add(np.array(opening, np.uint64))
        suffixes = shorter.add(keys & _mask(length))
        counted.append(_Counted(table, scales, suffixes, shorter.find(keys >> _BYTE)))
        table = shorter
        if repeats is None:
            scales = np.ones(len(table.keys) - 1)
        else:
            at_start = repeats[max(length - 1, 0) :][: len(opening)]
            reads = np.bincount(suffixes, scales, len(table.keys)).astype(float)
            reads[1 : 1 + len(at_start)] += at_start
            scales = reads[1:] / table.counts[1:]
    nothing = np.zeros(0, np.intp)
    return [_Counted(table, scales, nothing, nothing), *reversed(counted)]


def _bits(probability: Floats) -> Bits:
    """Turn probabilities to bits, in single precision, whose logarithm numpy takes several at a time."""
    bits: Bits = np.log(probability, dtype=np.float32) * np.float32(-1 / np.log(2))
    return bits


def _kneser_ney(counted: list[_Counted]) -> list[_Level]:
    """Smooth the counts: each order is interpolated with the one below, and the lowest with a uniform.

    KenLM spreads over the counted bytes, its end mark and one unknown token, and gives that token's share to
    every byte that it never counted, which sums to more than 1. This gives those bytes as much, up to an
    excess of 4%, and then scales the lowest order back to 1.
    """
    distinct = len(counted[1].scales)
    below = even = np.array([1, 1 / (distinct + 2)])
    levels = []
    for these in counted[1:]:
        counts, probability = these.table.counts[1:], np.concatenate([[1.0], below.take(these.suffixes)])
        totals, backoff = np.zeros(len(below)), np.zeros(len(below))
        discounts = np.array(_discounts(counts, marks=1 if below is even else 2))
        kernels.interpolate(counts, these.scales, discounts, these.contexts, totals, backoff, probability[1:])
        if below is even:
            even[1] = min(even[1], (2 * even[1] + _MOST_EXCESS / backoff[1]) / max(256 - distinct, 1))
            whole = probability[1:].sum() + (256 - distinct) * backoff[1] * even[1]
            probability[1:] /= whole
            even[1] /= whole
        levels.append(_Level(these.table, _bits(probability), _bits(backoff)))
        below = probability
    return [_Level(counted[0].table, _bits(even), np.zeros(1, np.float32)), *levels]


def _discounts(counts: Numbers, marks: int) -> tuple[float, ...]:
    """Chen and Goodman's estimates, or KenLM's fallback where the counts are too few to give them.

    KenLM also sees one n-gram that ends in its end mark and, above the lowest order, one that opens with its
    start mark. Those `marks` matter where singletons are few.
    """
    n = [0, *(int(np.count_nonzero(counts == k)) for k in (1, 2, 3, 4))]
    n[1] += marks
    if not all(n[1:4]):
        return _FALLBACK_DISCOUNTS
    y = n[1] / (n[1] + 2 * n[2])
    estimates = [k - (k + 1) * y * n[k + 1] / n[k] for k in (1, 2, 3)]
    return (0.0, *estimates) if min(estimates) > 0 else _FALLBACK_DISCOUNTS


def _backoff_rule(counted: list[_Counted], unigram: Floats) -> list[_Level]:
    """Smooth by the backoff rule: a byte's unigram, mixed 1 to 3 with its n-gram where that was counted."""
    probabilities = [unigram[these.table.keys[1:].astype(np.uint8)] for these in counted]
    probabilities[0][:] = unigram.min()  # only a byte that was never counted falls through to here
    longest = counted[-1]
    counts = longest.table.counts[1:] * longest.scales
    in_context = counts / np.bincount(longest.contexts, counts)[longest.contexts]
    probabilities[-1] = _NGRAM_WEIGHT * in_context + (1 - _NGRAM_WEIGHT) * probabilities[-1]
    free = np.zeros(max(len(these.table.keys) for these in counted), np.float32)
    return [
        _Level(these.table, _bits(np.concatenate([[1.0], probability])), free)
        for these, probability in zip(counted, probabilities, strict=True)
    ]
