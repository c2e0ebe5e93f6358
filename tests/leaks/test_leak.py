"""Where a leak is, what is dropped for it, and waivers."""

import pytest

from mixkit.config import Waiver
from mixkit.corpus import Piece, read, write_pieces
from mixkit.errors import MixkitError
from mixkit.leaks import spans_to_drop, waives


def without_leaks(bench, index, path):
    """The path of a copy without what `spans_to_drop` names, and how many bytes that was."""
    file, found = bench.file(path), bench.scan(index, path)
    dropped = spans_to_drop(file, found, index.leaks(found.matches), 10**12)
    edges = [0, *(edge for span in dropped for edge in span), found.text_bytes]
    kept = [
        type(dropped[0])(*pair) for pair in zip(edges[::2], edges[1::2], strict=True) if pair[0] < pair[1]
    ]
    destination = path.with_name(f"clean{path.suffix}")
    write_pieces(file, [Piece(str(destination), kept)])
    return destination, sum(span.size for span in dropped)


def test_a_leak_shows_its_row_and_text_and_only_that_row_is_dropped(bench):
    (item,) = bench.items(1, words=20)
    index = bench.index(bench.write("quiz.jsonl", [item]))
    texts = ["Nothing here.", f"Füße &amp; more: {item['question']} The end.", "Nor here."]
    path = bench.write("train.jsonl", [{"text": text} for text in texts])
    (leak,) = index.leaks(bench.scan(index, path).matches)
    assert (leak.item, leak.kind, leak.row, leak.excerpt) == ("quiz:0", "text", 2, item["question"][:-1])
    clean, size = without_leaks(bench, index, path)
    assert (size, bench.leaked(index, clean)) == (len(texts[1].encode()) + 1, [])


def test_a_large_plain_file_loses_only_the_lines_of_leaks_even_across_batches(bench):
    items = bench.items(3)
    index = bench.index(bench.write("quiz.jsonl", items))
    text = "".join(f"{bench.prose(k, 12)}\n" for k in range(500)) * 60
    edges = [batch.stop for batch in read(bench.file(bench.write("big.txt", text)))][:-1]
    assert edges
    for item, place in zip(items, [0, edges[0] - 100, len(text) - 1], strict=True):
        text = text[:place] + item["question"].replace(" ", "\n", 5) + text[place:]
    path = bench.write("big.txt", text)
    assert bench.leaked(index, path) == ["quiz:0", "quiz:1", "quiz:2"]
    clean, size = without_leaks(bench, index, path)
    assert size < 1200
    assert bench.leaked(index, clean) == []
    assert set(clean.read_text().splitlines()) <= set(text.splitlines())


def test_a_small_plain_file_is_dropped_whole_unless_it_is_much_of_its_domain(bench):
    (item,) = bench.items(1)
    index = bench.index(bench.write("quiz.jsonl", [item]))
    path = bench.write("page.txt", f"Title\n{item['question']}\nFooter\n")
    found = bench.scan(index, path)
    leaks, size = index.leaks(found.matches), found.text_bytes
    assert spans_to_drop(bench.file(path), found, leaks, 100 * size) == [(0, size)]
    assert spans_to_drop(bench.file(path), found, leaks, size) == [(len("Title\n"), size - len("Footer\n"))]


@pytest.mark.parametrize("name", ["train.jsonl", "train.txt"])
def test_an_item_repeated_endlessly_gives_a_small_result_that_covers_every_copy(bench, name):
    (item,) = bench.items(1, words=12)
    index = bench.index(bench.write("quiz.jsonl", [item]))
    texts = ["Clean start.", *[item["question"]] * 40_000, "Clean end."]
    path = bench.write(name, "\n".join(texts) if name.endswith("txt") else [{"text": text} for text in texts])
    assert len(bench.scan(index, path).matches) < 10
    clean, _ = without_leaks(bench, index, path)
    assert (
        b"".join(batch.data.data for batch in read(bench.file(clean))).split()
        == b"Clean start. Clean end.".split()
    )


def test_filler_on_both_sides_is_no_leak(bench):
    rows = [{"question": f"{item['question']} {'0, ' * 3000}"} for item in bench.items(3)]
    assert bench.found(rows, "0" * 1_000_000) == []
    assert bench.found(rows, rows[1]["question"]) == ["quiz:1"]


@pytest.mark.parametrize(
    ("waiver", "fits"),
    [
        ({"item": "quiz:1"}, True),
        ({"item": "quiz:10"}, False),
        ({"item": "Puzzles/7"}, True),
        ({"item": "quiz:*"}, True),
        ({"file": "./web/a[1].jsonl"}, True),
        ({"file": "web/*"}, True),
        ({"item": "quiz:1", "file": "code/*"}, False),
    ],
)
def test_a_waiver_fits_when_all_that_it_names_does(waiver, fits):
    assert waives(Waiver("public domain", **waiver), "quiz:1", "Puzzles/7", "web/a[1].jsonl") is fits


@pytest.mark.parametrize("waiver", [{"reason": "why not"}, {"reason": " ", "item": "quiz:1"}])
def test_a_waiver_needs_a_reason_and_something_to_waive(waiver):
    with pytest.raises(MixkitError):
        Waiver(**waiver)
