"""Name a tokenizer for the trainers that load one from a folder or from the Hugging Face Hub."""

import os
from pathlib import Path

from mixkit.corpus.tokenizer import BYTE_TOKENIZER, Tokenizer


def pretrained_name(tokenizer: Tokenizer | None) -> tuple[str, list[str]]:
    """Give the tokenizer's folder or its name on the Hub, with notes if the trainer cannot load just that.

    A file of another name than `tokenizer.json` stands for itself, since its folder may hold another.
    """
    assert tokenizer
    name = tokenizer.source
    folder, file = os.path.split(name)
    if name == BYTE_TOKENIZER:
        return name, [
            f"The trainer has no tokenizer called {name}. Put your own byte tokenizer in its place."
        ]
    if not os.path.isfile(name):
        return name, []
    if file != "tokenizer.json":
        return name, [f"The trainer loads a folder. Copy {name} into one as tokenizer.json, and name that."]
    config = Path(folder, "tokenizer_config.json")
    if not (config.is_file() and b'"eos_token"' in config.read_bytes()):
        return folder, [
            f"Set eos_token in {config}, where the trainer looks for the token that ends a document."
        ]
    return folder, []
