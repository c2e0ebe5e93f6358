import json
from pathlib import Path

import pytest


@pytest.fixture
def tokenizer():
    """One token for each word, saved with a length limit and padding that must not be applied."""
    pytest.importorskip("tokenizers")
    content = {
        "version": "1.0",
        "truncation": {"max_length": 8, "strategy": "LongestFirst", "stride": 0, "direction": "Right"},
        "padding": {
            "strategy": {"Fixed": 8}, "direction": "Right", "pad_to_multiple_of": None,
            "pad_id": 0, "pad_type_id": 0, "pad_token": "?",
        },
        "added_tokens": [],
        "pre_tokenizer": {"type": "WhitespaceSplit"},
        "model": {"type": "WordLevel", "vocab": {"?": 0}, "unk_token": "?"},
    }  # fmt: skip
    Path("tokenizer.json").write_text(json.dumps(content))
    return "tokenizer.json"
