import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mixkit.corpus import Span, scan
from mixkit.leaks import find_overlap
from mixkit.leaks.held_out import HeldOutMatcher


@given(st.integers(0, 170), st.integers(30, 130), st.integers(0, 20))
def test_exactly_the_repeated_words_are_marked(bench, first, count, padding):
    words = bench.prose("held", 300).split()
    held, repeat = " ".join(words), " ".join(words[first : first + count])
    path = bench.write("corpus.jsonl", [{"text": f"{'9' * padding} {repeat.upper()} 9"}])
    (mask,) = find_overlap({"a": held.encode()}, [bench.file(path)], {}, bench.runtime).values()
    start = held.index(repeat)
    assert np.flatnonzero(mask).tolist() == list(range(start, start + len(repeat)))


def test_the_slice_itself_is_no_repeat_and_boilerplate_is_marked_everywhere(bench):
    footer = bench.prose("footer", 30)
    pages = [f"{k}{bench.prose(k, 50)}{k}\n{footer}\n" for k in range(6)]
    file, held = bench.file(bench.write("pages.txt", "".join(pages))), "".join(pages[1:4]).encode()
    own = {file.path: [Span(len(pages[0]), len(pages[0]) + len(held))]}
    texts = {"web": held, "empty": b"", "other": bench.prose("other", 99).encode()}
    for _ in ("first", "cached"):
        masks = find_overlap(texts, [file], own, bench.runtime)
        assert np.frombuffer(held, np.uint8)[masks["web"]].tobytes().decode() == f"{footer}\n" * 3
        assert (len(masks["empty"]), masks["other"].any()) == (0, False)
    assert find_overlap(texts, [file], {}, bench.runtime)["web"][:-1].all()


def test_a_short_row_is_a_repeat_whole_and_a_short_line_inside_a_long_text_is_not(bench):
    rows = ["yes", "Q: why?\nA: no", f"{bench.prose('a', 60)}\nreturn x\n{bench.prose('b', 60)}", "not so"]
    file = bench.file(bench.write("rows.jsonl", [{"text": row} for row in rows]))
    held = b"yes\nreturn x\nQ: why?\nA: no\nnot so short\n"
    (mask,) = find_overlap({"a": held}, [file], {}, bench.runtime).values()
    assert np.frombuffer(held, np.uint8)[~mask].tobytes() == b"return x\nnot so short\n"


@pytest.mark.kernels
@given(st.integers(0, 150), st.integers(60, 130), st.integers(0, 20))
def test_a_copied_passage_is_found_at_any_alignment_with_its_place(bench, first, count, padding):
    words = bench.prose("held", 300).split()
    held, passage = " ".join(words), " ".join(words[first : first + count])
    path = bench.write("corpus.jsonl", [{"text": "other"}, {"text": f"{'9' * padding} {passage.upper()} 9"}])
    (found,) = scan([bench.file(path)], bench.runtime, HeldOutMatcher([b"front\n", held.encode()]))
    ((_, (start, stop), row, *_),) = found.matches
    assert (row, held[start - 6 : stop - 6]) == (2, passage)
