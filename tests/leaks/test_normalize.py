import html
import json
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mixkit.leaks.match.alphabet import count_symbols
from mixkit.leaks.match.normalize import normalize_texts

PLAIN = st.text(st.characters(codec="utf-8", exclude_characters="\\&<\b\f"))
TRICKY = st.lists(
    st.sampled_from(
        [b"\\", b"\\u04", b"16", b"&", b"amp;", b"&#x41;", b"<b", b">", b" class=", b"n", b"\xd0", b"\x96"]
    )
    | st.binary(max_size=3)
    | st.just(b"Some plain words, and 12 more")
).map(b"".join)


def symbols(text):
    normal = normalize_texts([text.encode() if isinstance(text, str) else text])
    return normal.symbols[normal.bounds[0] : normal.bounds[1]].tobytes()


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("Janet’s “ducks”,\n\t lay 16 EGGS — a day!", "janetsduckslay16eggsaday"),
        (r"one\ntwo \"three\" \u2019 \u0416\\\\nfour", "one two three ж four"),
        ("caf&eacute; &amp;amp; &lt;3 &#1046; &#x416; R&D", "cafe 3 ж ж rd"),
        ('<span class="k">def</span> <B>f</B>(x):<br/>', "def f x"),
        ("a < b and c > d", "a b and c d"),
        ("ＦＵＬＬ ﬁne STRASSE İstanbul ΟΔΟΣ", "full fine straße istanbul οδος"),
        (unicodedata.normalize("NFD", "한국어 café"), "한국어 cafe"),
    ],
)
def test_ways_of_writing_normalise_alike(written, plain):
    assert symbols(written) == symbols(plain) != b""


def test_different_letters_stay_different():
    letters = "abz019абвгдежщя的是了あ"
    assert len({symbols(letter) for letter in letters}) == len(letters)


@given(PLAIN)
def test_escaping_changes_nothing(text):
    assert symbols(json.dumps(json.dumps(text))) == symbols(html.escape(text)) == symbols(text)
    assert count_symbols(text) == len(symbols(text))


@given(st.lists(TRICKY, min_size=1, max_size=4))
def test_documents_normalise_apart_and_every_symbol_has_an_origin(texts):
    normal = normalize_texts(texts)
    assert [
        normal.symbols[a:b].tobytes() for a, b in zip(normal.bounds, normal.bounds[1:], strict=False)
    ] == [symbols(text) for text in texts]
    places = np.arange(normal.bounds[0], normal.bounds[-1])
    for place, start, stop in zip(places, *normal.byte_spans(places, places + 1), strict=True):
        assert normal.symbols[place] in symbols(normal.data[start:stop].tobytes())
