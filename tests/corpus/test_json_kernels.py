"""The fast parser against Python's own."""

import json
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mixkit.corpus import Unreadable
from mixkit.corpus.formats import json_parser
from mixkit.corpus.formats.utf8 import is_utf8
from mixkit.corpus.names import values
from tests.corpus.shards import opened, put, text_of, texts

pytestmark = pytest.mark.kernels

keys = st.sampled_from(["a", "b", "a.b", "text", "é"])
scalars = st.none() | st.booleans() | st.integers() | st.floats() | texts
anything = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner), max_leaves=8
)
records = st.dictionaries(keys, anything)


def expected(record, fields):
    found = [value for field in fields for name, value in values(record) if name in (field, f"{field}.text")]
    strings = (value if isinstance(value, str) else json.dumps(value) for value in found if value == value)
    kept = [
        text for text, value in zip(strings, (v for v in found if v == v), strict=True) if value is not None
    ]
    return "".join(f"{text}\n" for text in kept if text).encode()


@settings(max_examples=80)
@given(
    st.lists(records, max_size=3), st.lists(st.sampled_from(["a", "a.b", "é"]), unique=True), st.booleans()
)
def test_fields_are_taken_as_python_would(rows, fields, escaped):
    path = put("a.jsonl", "\n".join(json.dumps(row, ensure_ascii=escaped) for row in rows))
    assert text_of(opened(path, *fields)) == b"".join(expected(row, fields) for row in rows)


@settings(max_examples=150)
@given(records, st.data())
def test_a_changed_line_is_refused_exactly_when_python_refuses_it(record, data):
    line = json.dumps({"x": record, "y": [1.5e-9, -0, "\u00e9", [], {}]})
    at = data.draw(st.integers(1, len(line)))
    line = (
        line[:at]
        + data.draw(st.text('{}[]",:\\ue0-.\t\x00 ', max_size=2))
        + line[at + data.draw(st.integers(0, 2)) :]
    )
    try:
        valid = bool(json.loads(line))
    except ValueError:
        valid = False
    try:
        read = text_of(opened(put("a.jsonl", line), "absent")) == b""
    except Unreadable:
        read = False
    assert read == valid


@settings(max_examples=150)
@given(
    st.lists(st.sampled_from(b"a\x80\x8f\x90\x9f\xa0\xbf\xc0\xc2\xe0\xe1\xed\xf0\xf1\xf4\xf5"), max_size=5),
    st.sampled_from(["é" * 40, "a" * 1020, "a" * 1022, "a" * 1023, "a" * 3000]),
)
def test_utf8_is_judged_as_python_judges_it(sample, before):
    data = b"   " + before.encode() + bytes(sample) + b" " * 70
    assert is_utf8(np.frombuffer(bytearray(data), np.uint8), 3, len(data)) == (
        data.decode(errors="ignore").encode() == data
    )


@pytest.mark.parametrize("bad", [b"\xff", b"\xc0\xaf", b"\xed\xa0\x80", b"\xe2\x82"])
@pytest.mark.parametrize("key", [b"text", b"unread"])
def test_bytes_that_are_not_utf8_are_refused_in_any_field(bad, key):
    with pytest.raises(Unreadable, match="line 2 is not UTF-8"):
        text_of(opened(put("a.jsonl", b'{"text": "a"}\n{"%b": "%b"}\n' % (key, bad)), "text"))


@pytest.mark.parametrize(
    ("later", "text"),
    [
        ('{"a.b": "x"}', "x"),
        ('{"a": {"b.text": "x"}}', "x"),
        ('{"a": [{"b": "x"}]}', "x"),
        ('{"a": {"b": {"text": "x"}}}', "x"),
        ('{"a": {"b": 1.50}}', "1.50"),
        ('{"a": {"b": 1e2}}', "1e2"),
        ('{"a": {"b": 2.0}}', "2.0"),
    ],
)
@pytest.mark.parametrize("first", ['"7"', "7"])
def test_a_later_row_of_another_shape_is_read(first, later, text):
    path = put("a.jsonl", f'{{"a": {{"b": {first}}}}}\n{later}\n')
    assert text_of(opened(path, "a.b")).decode() == f"7\n{text}\n"


@pytest.mark.parametrize("layout", ["lines", "array", "values"])
def test_a_buffer_may_end_at_any_byte(layout, monkeypatch):
    rows = [{"text": 'é"\\🙂\b', "n": [-float("inf"), 1.5e-7, None, {}]}, {"text": "b"}] * 2
    lines = [
        json.dumps(row, ensure_ascii=i < 2, indent=1 if layout == "values" else None)
        for i, row in enumerate(rows)
    ]
    content = f"[{', '.join(lines)}]" if layout == "array" else "\n".join(lines)
    file = opened(put("a.jsonl" if layout == "lines" else "a.json", content), "text")
    for size in range(1, len(content)):
        monkeypatch.setattr(json_parser, "BUFFER_BYTES", size)
        assert text_of(file).decode() == "".join(row["text"] + "\n" for row in rows)


@pytest.mark.parametrize(
    "content", ["[{},]", "[{} {}]", "[{}]{}", "[,{}]", "[{}", "[1]", "{},\n{}", '[{"a": tru}]']
)
def test_a_broken_json_file_is_refused(content):
    with pytest.raises(Unreadable):
        text_of(opened(put("a.json", content), "text"))


def test_runs_of_escapes_at_every_alignment():
    draw = random.Random(0)
    found = ["".join(draw.choices('\\\\\\"\n\t\r\b/nu é', k=draw.randrange(1, 200))) for _ in range(3000)]
    lines = [
        json.dumps({"text": text}, ensure_ascii=i % 2).replace("/", "\\/") for i, text in enumerate(found)
    ]
    assert text_of(opened(put("a.jsonl", "\n".join(lines)), "text")).decode() == "\n".join(found) + "\n"
