"""The fast counter against a plain one written from the formulas."""

import math
from collections import Counter, defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mixkit.anchors import AnchorProtocol
from mixkit.anchors.windows import score, split
from mixkit.errors import MixkitError
from mixkit.ngram.model import train

pytestmark = pytest.mark.kernels

orders = st.integers(1, 8)
texts = st.one_of(
    st.binary(max_size=200),
    st.lists(st.sampled_from(b"\0\1a\xff"), max_size=300).map(bytes),
    st.lists(st.sampled_from([b"the ", b"then ", b"hen\n", b"\0\0\0", b"t"]), max_size=120).map(b"".join),
)


def close(expected):
    return pytest.approx(expected, abs=1e-5)


def ngrams(text, length):
    return [text[start : start + length] for start in range(len(text) - length + 1)]


def discounts(counts):
    n = Counter(counts)
    if n[1] and n[2] and n[3]:
        y = n[1] / (n[1] + 2 * n[2])
        found = {k: k - (k + 1) * y * n[k + 1] / n[k] for k in (1, 2, 3)}
        if min(found.values()) > 0:
            return found
    return {1: 0.5, 2: 1.0, 3: 1.5}


def plain_kneser_ney(counted, order, scored):
    even = 1 / (len(set(counted)) + 2)
    probabilities = [even] * len(scored)
    for length in range(1, order + 1):
        grams = ngrams(counted, length)
        if length < order:  # once for each byte that comes before it, and for the start of the text
            grams = [gram for _, gram in set(zip([None, *counted], grams, strict=False))]
        counts, marks = Counter(grams), [1] * min(length, 2)
        taken, totals, freed = discounts([*counts.values(), *marks]), Counter(), defaultdict(float)
        for gram, count in counts.items():
            totals[gram[:-1]] += count
            freed[gram[:-1]] += taken[min(count, 3)]
        for position, gram in enumerate(ngrams(scored, length), length - 1):
            if total := totals[gram[:-1]]:
                kept = counts[gram] and counts[gram] - taken[min(counts[gram], 3)]
                probabilities[position] = (kept + freed[gram[:-1]] * probabilities[position]) / total
        if length == 1:
            new, weight = 256 - len(counts), freed[b""] / totals[b""] if counted else 1
            excess = min((new - 2) * weight * even, 0.04)
            probabilities = [
                (probability if byte in counted else (2 * weight * even + excess) / new) / (1 + excess)
                for byte, probability in zip(scored, probabilities, strict=True)
            ]
    return [-math.log2(probability) for probability in probabilities]


def plain_backoff_bpb(counted, order, scored):
    counts = Counter(ngrams(counted, order))
    contexts = Counter(gram[:-1] for gram in ngrams(counted, order))
    bits = 0.0
    for gram in ngrams(scored, order):
        unigram = (counted.count(gram[-1:]) + 1) / (len(counted) + 256)
        seen = 0.75 * counts[gram] / contexts[gram[:-1]] + 0.25 * unigram if gram in counts else unigram
        bits -= math.log2(seen)
    return bits / len(scored)


@given(texts, orders, texts)
def test_kneser_ney_equals_the_plain_counter(counted, order, other):
    scored = counted[len(counted) // 2 :] + other + counted[:20]
    assert train(counted, order).bits(scored) == close(plain_kneser_ney(counted, order, scored))


@given(texts, orders, texts)
def test_backoff_and_the_rates_equal_the_plain_counter(counted, order, other):
    scored = counted[len(counted) // 2 :] + other + b"the then"
    found = score(train(counted, order, "backoff"), scored, AnchorProtocol("backoff", order, 0, 0, False, 0))
    grams = ngrams(scored, order)
    assert found.bpb == close(plain_backoff_bpb(counted, order, scored))
    assert found.unseen == pytest.approx(np.mean([gram not in counted for gram in grams]))
    assert found.unseen_contexts == pytest.approx(np.mean([gram[:-1] not in counted for gram in grams]))
    unigrams = [(counted.count(byte) + 1) / (len(counted) + 256) for byte in scored]
    assert found.unigram_bpb == pytest.approx(-np.log2(unigrams).mean())


def test_text_of_many_blocks_that_outgrows_the_table_equals_the_plain_counter():
    text = np.random.default_rng(0).integers(0, 70, 280_000, np.uint8).tobytes()
    counted, scored = text[:140_000], text[140_000:]
    np.testing.assert_allclose(
        train(counted, 3).bits(scored), plain_kneser_ney(counted, 3, scored), atol=1e-4
    )


@pytest.mark.parametrize(("order", "kenlm_bpb"), [(2, 2.1892), (3, 1.8367), (5, 1.5381), (8, 1.467)])
def test_kneser_ney_agrees_with_kenlm(order, kenlm_bpb):
    """The figures are KenLM 0.3.0's: `lmplz --discount_fallback` and `query`, with a token for each byte."""
    pairs = ((n * n % 997, n * n * n % 1009 % 89) for n in range(8000))
    counted, scored = split("".join(f"{a} times {b} is {a * b}.\n" for a, b in pairs).encode())
    assert train(counted, order).bits(scored).mean() == pytest.approx(kenlm_bpb, abs=0.002)


@given(texts, orders, st.data())
def test_kneser_ney_probabilities_sum_to_one(counted, order, data):
    each_byte = st.lists(st.integers(1, 9), min_size=len(counted), max_size=len(counted)).map(np.uint32)
    model = train(counted, order, repeats=data.draw(st.none() | each_byte))
    start = data.draw(st.integers(0, len(counted)))
    context = data.draw(st.binary(max_size=3)) + counted[start : start + data.draw(st.integers(0, 9))]
    assert sum(2 ** -model.bits(context + bytes([byte]))[-1] for byte in range(256)) == close(1)


@given(texts, orders, st.sampled_from(["kneser-ney", "backoff"]))
def test_reading_everything_as_often_changes_nothing(text, order, kind):
    repeated = train(text, order, kind, np.full(len(text), 7, np.uint32))
    assert repeated.bits(text + b"then") == close(train(text, order, kind).bits(text + b"then"))


@pytest.mark.parametrize("kind", ["kneser-ney", "backoff"])
def test_text_that_is_read_more_often_costs_less(kind):
    cats, dogs = b"it is a cat. " * 20, b"it is a dog. " * 20
    repeats = np.repeat(np.uint32([5, 1]), len(cats))
    even, weighted = train(cats + dogs, 5, kind), train(cats + dogs, 5, kind, repeats)
    assert weighted.bits(cats).sum() < even.bits(cats).sum()
    assert weighted.bits(dogs).sum() > even.bits(dogs).sum()


def test_an_order_that_no_key_can_hold_is_refused():
    with pytest.raises(MixkitError, match="from 1 to 8"):
        train(b"text", 9)
