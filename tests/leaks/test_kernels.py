"""Kernels on inputs that stop at every place near a buffer's end. CI runs these with bounds checks on."""

import numba
import numpy as np
import pytest

from mixkit.corpus import Batch
from mixkit.leaks.match.ngram_set import NgramSet
from mixkit.leaks.match.normalize import MARGIN, normalize, normalize_texts
from mixkit.leaks.match.simd import load

pytestmark = pytest.mark.kernels


def documents(*texts):
    """Arrays with no byte to spare after the last text."""
    return np.frombuffer(b"".join(texts), np.uint8).copy(), np.cumsum([0, *map(len, texts)])


def matches(index, *texts):
    found = index.inspect(Batch(*documents(*texts), np.arange(len(texts)) + 1))
    return [match for match in found if match.detail[1] != "reworded"]


def test_a_wide_read_past_the_end_is_caught_where_bounds_are_checked():
    read = numba.njit(lambda data, at: load(data, at), boundscheck=True)
    assert read(np.ones(9, np.uint8), 1) == 0x0101010101010101
    for at in (-1, 2):
        with pytest.raises(IndexError):
            read(np.ones(9, np.uint8), at)


@pytest.mark.parametrize(
    "tail", ["\\u0416", "&amp;amp;eacute;", "&#x416;", "&zzzzzzzz;", '</span class="k">', "ж한的😀", "\\n"]
)
def test_text_may_end_inside_anything_that_is_decoded(tail):
    for lead in range(34):
        for cut in range(len(tail.encode()) + 1):
            text = b"a" * lead + tail.encode()[:cut]
            alone = normalize(*documents(text))
            symbols = alone.symbols[MARGIN:-MARGIN].tobytes()
            assert symbols.startswith(b"a" * lead)
            followed = normalize(*documents(text, tail.encode()[cut:]))
            assert followed.symbols[MARGIN : followed.bounds[1]].tobytes() == symbols
            places = np.arange(*alone.bounds)
            assert (alone.byte_spans(places, places + 1)[1] <= len(text)).all()


def test_text_that_fills_the_symbol_buffer_fits():
    for size in range(40):
        assert len(normalize_texts([b"a" * size, "的".encode() * size]).symbols) == 4 * size + 2 * MARGIN


@pytest.mark.parametrize("number", [0, 1])
def test_a_copy_may_be_cut_off_by_either_end_of_the_batch(bench, number):
    questions = [item["question"] for item in bench.items(2, words=20)]
    index = bench.index(bench.write("quiz.jsonl", [{"question": text} for text in questions]))
    whole = questions[number][:-1].encode()
    edited = whole[:3] + b"xx" + whole[4:-4] + b"xx" + whole[-3:]
    for text in (whole, edited):
        assert [match.detail[:2] for match in matches(index, text)] == [(number, "text")]
        for cut in range(len(text)):
            for part in (text[:cut], text[cut:]):
                found = matches(index, part)
                assert all(0 <= match.span.start < match.span.stop <= len(part) for match in found)
                assert not found or len(part) > len(text) / 2


def test_more_copies_than_the_first_buffer_holds_are_all_found(bench):
    (item,) = bench.items(1, words=12)
    index = bench.index(bench.write("quiz.jsonl", [item]))
    for count in (255, 256, 257, 1000):
        assert len(matches(index, *[item["question"].encode()] * count)) == count


def test_a_repeat_may_reach_either_end_of_both_texts(bench):
    held = bench.prose("held", 40).replace(" ", "").encode()
    ngrams = NgramSet.from_texts([b"", b"short", held])
    for size in range(len(held) + 1):
        for start in (0, len(held) - size):
            found = np.zeros(len(ngrams.text.symbols), np.bool_)
            ngrams.search(*documents(held[start : start + size]), found)
            spans = np.stack(ngrams.byte_spans(found), axis=1) - len(b"short")
            assert spans.tolist() == [[start, start + size]] * (size >= 48)
