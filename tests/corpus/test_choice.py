"""Finding the text among a row's fields."""

import pyarrow as pa
import pytest

from mixkit.config import Trainer
from mixkit.corpus import Unreadable, scan
from tests.corpus.shards import TEXTS, documents, listed, put, text_of, write

LONG = "A passage that goes on for a good while. " * 20
NESTED = [{"id": "7f3a", "question": "Why?", "document": {"title": "T", "html": LONG}}] * 3
both = pytest.mark.parametrize("ending", [".jsonl", ".parquet"])


def checks(listing):
    return {caution.check: caution.message for caution in listing.cautions}


@both
@pytest.mark.parametrize("name", ["text", "TEXT", "Content", "raw_content", "body", "code", "Article"])
def test_usual_names_in_any_case(ending, name):
    path = write(f"a{ending}", [{"url": f"https://example.org/{'x' * 300}", name: text} for text in TEXTS])
    assert documents(path) == TEXTS
    assert listed(path).fields == {name: 1}


@both
@pytest.mark.parametrize(
    ("row", "text"),
    [
        (
            {"messages": [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Yes?"}]},
            "Hi\nYes?",
        ),
        ({"conversations": [{"from": "human", "value": "Hi"}, {"from": "gpt", "value": "Yes?"}]}, "Hi\nYes?"),
        ({"messages": [{"content": [{"type": "text", "text": "Hi"}]}], "system": "Be kind"}, "Be kind\nHi"),
        ({"answer": "Four", "id": "a", "question": "Two and two?"}, "Two and two?\nFour"),
        ({"output": "Done", "input": "", "instruction": "Do it"}, "Do it\nDone"),
        ({"Question": "Two and two?", "Answer": 4}, "Two and two?\n4"),
        ({"question": "Q", "context": LONG, "answers": {"text": ["A"], "start": [3]}}, f"{LONG}\nQ\nA"),
        (NESTED[0], LONG),
        (NESTED[0] | {"answer": "So."}, LONG),
        (NESTED[0] | {"text": "A title"}, LONG),
        ({"id": "a", "question": "Why?", "evidence": {"snippet": LONG}}, LONG),
        ({"text": LONG, "html": LONG * 5}, LONG),
        ({"query": "Why?", "answers": ["So."], "passages": {"passage_text": [LONG], "url": ["u"]}}, LONG),
        ({"question": "Why?", "answer": "So.", "pages": {"wiki_context": [LONG]}}, LONG),
        ({"question": {"text": "Why?"}, "document": {"html": LONG, "tokens": {"token": LONG.split()}}}, LONG),
        ({"raw_content": LONG, "meta": LONG * 3, "quality_signals": "[0, 1]" * 900}, LONG),
        ({"question_text": "Why?", "answer_text": LONG}, f"Why?\n{LONG}"),
    ],
    ids=lambda value: "-".join(value) if isinstance(value, dict) else "",
)
def test_the_text_of_common_shapes(ending, row, text):
    assert documents(write(f"a{ending}", [row] * 2)) == [text] * 2


def test_the_order_of_keys_does_not_change_the_order_of_text():
    rows = [{"question": "Q", "answer": "A"}, {"answer": "A", "question": "Q"}]
    assert documents(write("a.jsonl", rows)) == ["Q\nA", "Q\nA"]


@both
def test_no_clear_text_is_refused_with_the_candidates(ending):
    with pytest.raises(Unreadable, match=r"alpha \(75%\), beta \(25%\)"):
        listed(write(f"a{ending}", [{"alpha": LONG * 3, "beta": LONG}]))
    for row in ({"text": "A title", "payload": LONG}, {"url": f"https://{LONG}", "label": "spam"}, {"n": 1}):
        with pytest.raises(Unreadable, match="no field is clearly the text"):
            listed(write(f"b{ending}", [row]))


def test_a_split_table_is_not_read_as_one_document():
    table = {"columns": ["url", "text"], "index": [0, 1], "data": [["a", LONG], ["b", LONG]]}
    with pytest.raises(Unreadable, match="orient='records'"):
        listed(write("a.json", [table]))


def test_a_field_can_be_named_by_a_flag(cli):
    flags = "inspect", f"--corpus=a={write('a.jsonl', [{'alpha': LONG, 'beta': LONG}])}"
    assert "--field DOMAIN=FIELD" in cli(*flags).stderr
    result = cli(*flags, "--field=a=beta, alpha")
    assert "beta+alpha" in result.stdout
    assert "--field=a=beta, alpha" in result.stdout + result.stderr
    assert "'b' is no domain" in cli(*flags, "--field=b=beta").stderr


def test_images_and_token_ids_are_not_text():
    table = pa.table({"caption": [LONG], "picture": [b"\x89PNG\0" * 10_000]})
    assert documents(write("a.parquet", table)) == [LONG]
    for ending, column in ((".parquet", b"\x89PNG\0"), (".parquet", [1, 2]), (".jsonl", [1, 2])):
        with pytest.raises(Unreadable, match="no field is clearly the text"):
            listed(write(f"b{ending}", [{"content": column}]))


def test_one_parquet_shard_among_many_with_its_passages_elsewhere():
    for i in range(20):
        write(f"d/{i:02}.parquet", [NESTED[0] | {"text": "A title"} if i == 7 else {"text": LONG}])
    assert documents("d") == [LONG] * 20


@both
def test_null_and_empty_text_is_skipped_and_counted(ending, runtime):
    rows = [{"id": "a", "text": text, "title": "T"} for text in ("one", None, "", "two")] + [{"id": "b"}]
    (result,) = scan(listed(write(f"a{ending}", rows)).files, runtime)
    assert (result.documents, result.empty, result.text_bytes) == (2, 3, 8)


@both
def test_a_named_field_that_one_file_lacks(ending):
    write(f"d/a{ending}", NESTED)
    write(f"d/b{ending}", [{"question": "Why?", "document": {"htm": LONG}}])
    with pytest.raises(Unreadable, match=rf"b{ending}: it has no field 'document.html'.*'document.htm'"):
        listed("d", field=["question", "document.html"])
    with pytest.raises(Unreadable, match=r"no field 'document'.*document\.html"):
        listed(f"d/a{ending}", field="document")


def test_a_named_field_on_plain_files_is_refused():
    with pytest.raises(Unreadable, match="only plain files"):
        listed(put("a.txt", "text"), field="text")


def test_a_named_short_field_is_read_with_a_caution():
    listing = listed(write("a.parquet", NESTED), field="question")
    assert text_of(*listing.files) == b"Why?\n" * 3
    assert "'document.html' holds 99%" in checks(listing)["text-unread"]
    assert not listed("a.parquet").cautions


def test_one_odd_shard_among_more_than_are_surveyed():
    for i in range(300):
        write(f"d/{i:03}.jsonl", [{"content" if i == 151 else "text": f"doc {i}"}])
    assert documents("d") == [f"doc {i}" for i in range(300)]
    assert "text in 299 files, content in 1 file" in checks(listed("d"))["fields-differ"]


@both
def test_rows_that_differ_in_field_are_all_read(ending):
    rows = [{"text": "one", "content": None}, {"text": None, "content": LONG}]
    assert documents(write(f"a{ending}", rows)) == ["one", LONG]


@pytest.mark.parametrize("ending", [".jsonl", ".parquet", ".csv"])
def test_a_row_whose_text_the_sample_missed_is_refused_not_skipped(ending):
    path = write(f"a{ending}", [{"text": LONG, "content": None}] * 2000 + [{"text": None, "content": "late"}])
    with pytest.raises(Unreadable, match=r"2001 has no text in 'text'.*\['text', 'content'\]"):
        documents(path)
    assert documents(path, field=["text", "content"])[-1] == "late"
    assert len(documents(path, field="text")) == 2000


def test_a_trainer_that_reads_json_raw():
    path = write("a.jsonl.gz", [{"id": "x" * 30, "text": "y" * 49}] * 5)
    listing = listed(path, Trainer(raw="jsonl"))
    assert len(text_of(*listing.files)) == 5 * 102
    assert "about 51% of those bytes are JSON syntax" in checks(listing)["json-syntax"]


def test_json_in_a_plain_file_gets_a_caution():
    assert (
        "seems to hold JSON"
        in checks(listed(write("a.txt", [{"label": "a", "score": 1}] * 2)))["json-syntax"]
    )


def test_a_trainer_that_reads_no_nested_column_is_not_handed_the_short_one():
    path, trainer = write("a.parquet", NESTED), Trainer(nested=False)
    with pytest.raises(Unreadable, match=r"nested column 'document\.html'"):
        listed(path, trainer)
    assert "text-unread" in checks(listed(path, trainer, field="question"))


@pytest.mark.parametrize(
    ("row", "rare", "text"),
    [
        ({"instruction": "Add them.", "output": "Three."}, "input", "Add them.\nRare.\nThree."),
        ({"messages": [{"role": "user", "content": "Hello."}]}, "system", "Rare.\nHello."),
    ],
)
def test_a_part_that_only_a_late_row_has_is_read(row, rare, text):
    assert documents(write("a.jsonl", [*[row] * 50_000, row | {rare: "Rare."}, row]))[-2] == text
