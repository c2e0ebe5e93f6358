"""Estimate how many tokens each domain of an arm holds, from windows spread through its text.

A row's closing newline stands in for the token that a trainer puts between documents.
"""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from mixkit.anchors.placement import DomainText, WindowGroup, read_texts, spread
from mixkit.anchors.sampling import map_groups
from mixkit.corpus import Listing, SourceFile, size_domains
from mixkit.errors import MixkitError, require
from mixkit.runtime import Runtime

BYTE_TOKENIZER = "bytes"

_WINDOW = 4000
_WINDOWS = 512


def load_tokenizer(name: str) -> Any:
    """Load a `tokenizer.json`, a folder that holds one, or a name on the Hugging Face Hub."""
    loader = require("tokenizers", "tokenizers").Tokenizer
    path = os.path.join(name, "tokenizer.json") if os.path.isdir(name) else name
    try:
        is_file = os.path.exists(path) or path.endswith(".json")
        tokenizer = loader.from_file(path) if is_file else loader.from_pretrained(name)
        # A saved tokenizer may pad or cut every text to one length, which would make all domains look alike.
        if hasattr(tokenizer, "compile"):  # tokenizers 1
            tokenizer.padding = tokenizer.truncation = None
            return tokenizer.compile()
        tokenizer.no_padding()
        tokenizer.no_truncation()
    except Exception as error:  # the library raises plain Exception
        raise MixkitError(
            f"{name} could not be loaded ({error}).",
            f"Give a tokenizer.json, its folder, a name on the Hugging Face Hub, or {BYTE_TOKENIZER!r}.",
            setting="tokenizer",
        ) from error
    return tokenizer


def bytes_per_token(
    files: Mapping[str, Sequence[SourceFile]], tokenizer: Any, seed: int, runtime: Runtime
) -> dict[str, float]:
    """Measure each domain's mean text bytes for one token."""
    window_groups, listings = {}, {name: Listing(tuple(files[name])) for name in files}
    for name, sizes in size_domains(listings, runtime).items():
        domain_text = DomainText.of(files[name], sizes)
        size = min(_WINDOW, domain_text.text_bytes)
        window_groups[name] = domain_text.window_groups(
            spread(domain_text.text_bytes, size, _WINDOWS, seed), size
        )
    ratios = {}
    for name, counts in map_groups(_count, window_groups, runtime, tokenizer).items():
        text_bytes, tokens = map(sum, zip(*counts, strict=True))
        if not tokens:
            raise MixkitError(
                f"it makes no token of the text of {name}.", "Give the trainer's own.", setting="tokenizer"
            )
        ratios[name] = text_bytes / tokens
    return ratios


def _count(window_group: WindowGroup, tokenizer: Any) -> list[tuple[int, int]]:
    return [
        (len(text), len(tokenizer.encode(text.decode(errors="replace"), add_special_tokens=False).ids))
        for text in read_texts(window_group)
    ]
