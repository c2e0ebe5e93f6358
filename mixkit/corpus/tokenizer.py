"""Load a tokenizer, and turn documents into token ids and back."""

import functools
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mixkit.corpus.batch import Positions, Strings, joined
from mixkit.errors import BadTokenizer, require
from mixkit.seeds import fingerprint

if TYPE_CHECKING:
    from mixkit.corpus.token_bytes import TokenBytes

BYTE_TOKENIZER = "bytes"
"""The built-in tokenizer: ids 0 to 255 are bytes, and 256 ends a document."""

Tokens = NDArray[np.uint16] | NDArray[np.uint32]

_END_OF_TEXT = (
    "<|endoftext|>", "<|end_of_text|>", "<｜end▁of▁sentence｜>", "<eos>", "<|eos|>", "<EOS>", "</s>", "[EOS]",
    "<|bos|>", "[SEP]",
)  # fmt: skip
"""What published tokenizers call the token between documents. The first that a tokenizer has is taken."""
_JOINED_TEXTS = 128
_PROBE = "It's 12345.6 °C,  said Zoë.\n\n\tif (x[0] != ﬁ) { Привет 你好 🙂 }\r\n"


@dataclass(frozen=True)
class Tokenizer:
    """A tokenizer with its end-of-text token. Two are equal if they give the same ids."""

    name: str = field(compare=False)
    """What `load_tokenizer` takes to load it again, from any folder."""
    digest: str
    vocab_size: int
    end_of_text: int
    library: Any = field(default=None, compare=False, repr=False)
    """The `tokenizers.CompiledTokenizer`, or None for the built-in one."""
    is_byte_level: bool = field(default=True, compare=False)
    """Whether each id stands for the same bytes wherever it is."""
    separator: str = field(default="", compare=False)
    """The end-of-text token's spelling, if texts that are joined by it get the ids that each gets alone."""

    @property
    def source(self) -> str:
        """Its file or its name on the Hub: `name` without any `#TOKEN`."""
        return self.name if os.path.exists(self.name) else self.name.partition("#")[0]

    @property
    def dtype(self) -> np.dtype[Any]:
        """The narrowest integer that trainers read and that holds every id."""
        return np.dtype("<u2" if self.vocab_size <= 1 << 16 else "<u4")

    def encode(self, texts: Sequence[str]) -> tuple[Tokens, NDArray[np.int64]]:
        """Join the texts' ids, each text followed by the end-of-text token. Also give where each starts.

        A text that spells out a special token gets the ids of its letters, never that token.
        """
        groups = (texts[first : first + _JOINED_TEXTS] for first in range(0, len(texts) or 1, _JOINED_TEXTS))
        ids, offsets = zip(*(self._together(group) or self._apart(group) for group in groups), strict=True)
        return np.concatenate(ids), np.append(0, np.concatenate(list(map(np.diff, offsets))).cumsum())

    def _together(self, texts: Sequence[str]) -> tuple[Tokens, Positions] | None:
        """Encode the texts in one call, which takes a fifth less. None if one spells a special token."""
        if not self.separator:
            return None
        encoded = self.library.encode(self.separator.join([*texts, ""]), add_special_tokens=False)
        ids, special = np.from_dlpack(encoded.ids_dlpack).astype(self.dtype), self.special_ids
        places = np.flatnonzero((ids >= special[0]) & (ids <= special[-1]))
        places = places[np.isin(ids[places], special)] if special[1:] else places
        if len(places) != len(texts) or (ids[places] != self.end_of_text).any():
            return None
        return ids, np.append(0, places + 1)

    def _apart(self, texts: Sequence[str]) -> tuple[Tokens, Positions]:
        parts = list(map(self._ids, texts))
        offsets = np.cumsum([0, *(len(part) + 1 for part in parts)])
        end = np.array([self.end_of_text])
        pieces = [each for part in parts for each in (part, end)]
        ids = np.concatenate(pieces or [end[:0]], dtype=self.dtype, casting="unsafe")
        if np.count_nonzero(ids == self.end_of_text) > len(texts):  # a vocabulary that has it as a word too
            parts = [np.append(self._ids_without_end(text), end) for text in texts]
            return np.concatenate(parts).astype(self.dtype), np.cumsum([0, *map(len, parts)])
        return ids, offsets

    def decode(self, ids: NDArray[Any], offsets: Positions) -> Strings:
        """Turn each document's ids, which lie below `vocab_size`, into its text and a newline.

        Special tokens give no text, and a document without text takes no room.
        """
        if self.is_byte_level:
            return _token_bytes(self).decode(ids, offsets)
        kept = np.append(0, np.cumsum(is_word := ids != self.end_of_text))[offsets].tolist()
        words = ids[is_word].tolist()  # the library takes a list twice as fast as an array
        texts = (self.library.decode(words[start:stop]) for start, stop in pairwise(kept))
        return joined([f"{text}\n".encode() if text else b"" for text in texts])

    @functools.cached_property
    def special_ids(self) -> list[int]:
        """The ids that stand for no text."""
        added = self.library.added_tokens.items() if self.library else ()
        return sorted({self.end_of_text, *(number for number, token in added if token.special)})

    def _ids(self, text: str) -> NDArray[Any]:
        if self.library is None:
            return np.frombuffer(text.encode(), np.uint8)
        encoded = self.library.encode(text, add_special_tokens=False, encode_special_tokens=True)
        return np.from_dlpack(encoded.ids_dlpack)

    def _ids_without_end(self, text: str) -> NDArray[Any]:
        """Encode a text in parts, cut after the first letter of each end-of-text token that it spells."""
        spelled = self.library.id_to_token(self.end_of_text)
        first, *later = text.split(spelled)
        parts = [first, *(each for part in later for each in (spelled[0], spelled[1:] + part))]
        ids = np.concatenate([self._ids(part) for part in parts])
        return np.compress(ids != self.end_of_text, ids)


@functools.lru_cache(8)
def _token_bytes(tokenizer: Tokenizer) -> "TokenBytes":
    from mixkit.corpus.token_bytes import TokenBytes

    if not (library := tokenizer.library):
        return TokenBytes([*(bytes([byte]) for byte in range(256)), b""])
    # A byte-level vocabulary spells a printable byte as itself, and the others as the letters from 256 on.
    hidden = [*range(33), *range(127, 161), 173]
    spelling = {256 + i: byte for i, byte in enumerate(hidden)}
    tokens = [b""] * tokenizer.vocab_size
    for token, number in library.get_vocab().items():
        tokens[number] = token.translate(spelling).encode("latin-1", "replace")
    for number, added in library.added_tokens.items():
        tokens[number] = added.content.encode()
    for number in tokenizer.special_ids:
        tokens[number] = b""
    return TokenBytes(tokens)


def load_tokenizer(name: str, counting: bool = False) -> Tokenizer:
    """Load a `tokenizer.json`, a folder that holds one, a name on the Hugging Face Hub, or `bytes`.

    `NAME#TOKEN` also names the end-of-text token, where that has no usual spelling. One that is loaded
    only for `counting` needs none.
    """
    if name == BYTE_TOKENIZER:
        return Tokenizer(name, name, 257, 256)
    source, _, end = (name, "", "") if os.path.exists(name) else name.partition("#")
    source = os.path.join(source, "tokenizer.json") if os.path.isdir(source) else source
    stamp = None
    if os.path.exists(source):
        status = os.stat(source)
        source, stamp = os.path.abspath(source), (status.st_size, status.st_ctime_ns)
    try:
        return _load(source, end, stamp, counting)
    except BadTokenizer as error:
        error.name = name
        raise


@functools.lru_cache(8)
def _load(source: str, end: str, stamp: object, counting: bool) -> Tokenizer:
    """Load it once for each process, or again if the file's `stamp` changes."""
    loader = require("tokenizers", "tokenizers").Tokenizer
    try:
        loaded = (
            loader.from_file(source) if stamp or source.endswith(".json") else loader.from_pretrained(source)
        )
        loaded.padding = loaded.truncation = None  # a saved one may pad or cut every text to one length
        library = loaded.compile()
    except Exception as error:  # the library raises plain Exception
        raise BadTokenizer(
            f"{source} could not be loaded ({error}).",
            f"Give a tokenizer.json, its folder, a name on the Hugging Face Hub, or {BYTE_TOKENIZER!r}.",
        ) from error
    special = [token.content for token in library.added_tokens.values() if token.special]
    usual = (*_END_OF_TEXT, *(special if len(special) == 1 else ()))
    ids = (library.token_to_id(token) for token in ([end] if end else usual))
    if (end_of_text := next((each for each in ids if each is not None), 0 if counting else None)) is None:
        raise BadTokenizer(
            f"{source} has no token {end!r}." if end else f"{source} has no usual end-of-text token.",
            f"Name the token that ends a document, as in '{source}#{special[0] if special else 'TOKEN'}'.",
        )
    # Hash what it does and not its file, which another version of the library may save otherwise.
    vocabulary = sorted((number, token) for token, number in library.get_vocab().items())
    probe = library.encode(
        _PROBE + " ".join(token for _, token in vocabulary[::50]), add_special_tokens=False
    )
    digest = fingerprint(end_of_text, vocabulary, probe.ids)
    name, is_byte_level = f"{source}#{end}" if end else source, type(loaded.decoder).__name__ == "ByteLevel"
    apart = Tokenizer(name, digest, vocabulary[-1][0] + 1, end_of_text, library, is_byte_level)
    token = library.added_tokens.get(end_of_text)
    if not (is_byte_level and token and token.special) or (token.normalized and loaded.normalizer):
        return apart
    together, texts = replace(apart, separator=token.content), [_PROBE, "a", " b ", "\n\nc\n", "  ", "1", "."]
    return together if np.array_equal(together.encode(texts)[0], apart.encode(texts)[0]) else apart
