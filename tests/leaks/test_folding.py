import html
import json
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mixkit.leaks.match.alphabet import length
from mixkit.leaks.match.normalize import fold_texts

PLAIN = st.text(st.characters(codec="utf-8", exclude_characters="\\&<\b\f"))
TRICKY = st.lists(
    st.sampled_from(
        [b"\\", b"\\u04", b"16", b"&", b"amp;", b"&#x41;", b"<b", b">", b" class=", b"n", b"\xd0", b"\x96"]
    )
    | st.binary(max_size=3)
    | st.just(b"Some plain words, and 12 more")
).map(b"".join)


def symbols(text):
    folded = fold_texts([text.encode() if isinstance(text, str) else text])
    return folded.symbols[folded.bounds[0] : folded.bounds[1]].tobytes()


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
def test_ways_of_writing_fold_alike(written, plain):
    assert symbols(written) == symbols(plain) != b""


def test_different_letters_stay_different():
    letters = "abz019абвгдежщя的是了あ"
    assert len({symbols(letter) for letter in letters}) == len(letters)


@given(PLAIN)
def test_escaping_changes_nothing(text):
    assert symbols(json.dumps(json.dumps(text))) == symbols(html.escape(text)) == symbols(text)
    assert length(text) == len(symbols(text))


@given(st.lists(TRICKY, min_size=1, max_size=4))
def test_documents_fold_apart_and_every_symbol_has_an_origin(texts):
    folded = fold_texts(texts)
    assert [
        folded.symbols[a:b].tobytes() for a, b in zip(folded.bounds, folded.bounds[1:], strict=False)
    ] == [symbols(text) for text in texts]
    places = np.arange(folded.bounds[0], folded.bounds[-1])
    for place, start, stop in zip(places, *folded.origins(places, places + 1), strict=True):
        assert folded.symbols[place] in symbols(folded.data[start:stop].tobytes())
