"""Words, pairs and windows, on inputs that stop at every place near a buffer's end."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mixkit.corpus.batch import joined
from mixkit.leaks.reworded.pairs import find_regions
from mixkit.leaks.reworded.questions import MOST_WORDS
from mixkit.leaks.reworded.scoring import score_windows
from mixkit.leaks.reworded.table import build_table
from mixkit.leaks.reworded.words import find_words

pytestmark = pytest.mark.kernels

PIECES = [
    *"Eggs the twenty five sixty-one x 3rd 1,200.50 7. , . - _ < & é ж 的 😀".split(),  # noqa: SIM905
    *[" ", " ", "\n", "\\n", "\\u0416", "&eacute;", '<span class="k">', "</b>", "ACGT" * 9, "e\u0301"],
]


def hashes(text):
    return find_words(*joined([text.encode()])).hashes.tolist()


def windows(table, *texts):
    data, offsets = joined([text.encode() for text in texts])
    words = find_words(data, offsets)
    return score_windows(
        table.questions, data, words, find_regions(table.pairs, table.questions, words), 0.0
    )[0]


@pytest.mark.parametrize("padding", ["", " " * 80])
@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("The EGGS of a hen", "egg, hens"),
        ("purchased", "purchasing"),
        ("twenty-five, twenty, five and a dozen", "25 20 5 12"),
        ("$1,200.50 or 1,234,567", "1200.5 1234567"),
        ("1,2,3 and 10,20", "1 2 3 10 20"),
        ("Café\\nnoir <b>crème</b>", "caf&eacute; noir cre\u0300me"),
        ("ПРИВЕТ мир", "привет \\u043cир"),
        ("你好", "你 好"),
    ],
)
def test_ways_of_writing_give_the_same_words(first, second, padding):
    assert hashes(first + padding) == hashes(second) != []


def test_different_numbers_differ():
    numbers = hashes("seven seventeen seventy 0.7 0.07 7.7 77 700 7,000")
    assert len(set(numbers)) == len(numbers) == 9


@given(st.lists(st.sampled_from(PIECES), max_size=60).map("".join))
def test_words_do_not_depend_on_where_the_text_lies(text):
    assert all(hashes(" " * lead + text + " " * (80 * (lead % 2))) == hashes(text) for lead in range(70))


@pytest.mark.parametrize("tail", ["1,234.5", "twenty-one", "word&eacute;", "a" * 70, "<b>ж的", "ab " * 30])
def test_a_document_may_end_anywhere_and_takes_nothing_from_the_next(tail):
    for lead in (0, 55, 63, 64, 71, 72):
        for cut in range(len(tail.encode()) + 1):
            parts = [b"." * lead + tail.encode()[:cut], tail.encode()[cut:]]
            both, alone = (
                find_words(*joined(parts)),
                [find_words(*joined([part])).hashes.tolist() for part in parts],
            )
            assert both.hashes.tolist() == alone[0] + alone[1]
            assert both.bounds[1] == len(alone[0])


def test_text_with_a_word_in_every_other_byte_fits():
    assert [len(hashes("1 " * size + "1")) for size in range(80)] == list(range(1, 81))


@pytest.mark.parametrize("size", [0, 1, 2, 4, 5, MOST_WORDS - 1, MOST_WORDS, MOST_WORDS + 1, 5 * MOST_WORDS])
def test_a_question_of_any_length_is_found_up_to_both_ends_of_a_batch(size):
    text = " ".join(f"w{k}x" for k in range(size))
    found = windows(build_table([text], [[1]]), text)
    covered = {word for _, first, last in found for word in range(first, last + 1)}
    assert covered == set(range(size) if size > 5 else ())


def test_more_regions_and_windows_than_the_first_buffers_hold():
    text = " ".join(f"w{k}x" for k in range(14))
    found = windows(build_table([text], [[1]]), *[text] * 5000)
    assert len(np.unique(found[:, 1] // 14)) == 5000
