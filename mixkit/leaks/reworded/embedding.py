"""Embed text with a sentence-embedding model in ONNX format, from a folder or the Hugging Face Hub."""

import functools
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mixkit.errors import MixkitError, require
from mixkit.seeds import file_digest, fingerprint

Vector = NDArray[np.float32]

_EXTRA = "reworded"
_REMEDY = (
    "Give a folder or a name on the Hugging Face Hub that has tokenizer.json and onnx/model.onnx, "
    "such as Xenova/all-MiniLM-L6-v2."
)
_MOST_TOKENS = 256


@dataclass(frozen=True)
class Embedder:
    """A model by its name and the hash of its files. Each process loads it when it first needs it."""

    name: str
    digest: str

    def embed(self, text: str) -> Vector:
        """Give the mean of a text's token vectors, at unit length."""
        return _embed(self, text)


def model_name(name: str) -> str:
    """Make a folder's path absolute, and leave a name on the Hub as it is."""
    return os.path.abspath(name) if os.path.exists(name) or name.startswith(".") else name


def load_embedder(name: str) -> Embedder:
    """Find a model, download it if need be, and check that it runs."""
    name = model_name(name)
    embedder = Embedder(name, _digest(_files(name)))
    _load(embedder)
    return embedder


def _unusable(name: str, why: object) -> MixkitError:
    return MixkitError(f"{name} could not be loaded ({why}).", _REMEDY, setting="reworded_model")


def _files(name: str) -> tuple[Path, Path]:
    """Find the tokenizer and the network. A folder may also have `model.onnx` at its top."""
    if os.path.isabs(name):
        top = Path(name, "model.onnx")
        files = Path(name, "tokenizer.json"), top if top.is_file() else Path(name, "onnx/model.onnx")
        if missing := next((file for file in files if not file.is_file()), None):
            raise _unusable(name, f"there is no {missing}")
        return files
    download = require("huggingface_hub", _EXTRA).hf_hub_download
    try:
        return Path(download(name, "tokenizer.json")), Path(download(name, "onnx/model.onnx"))
    except Exception as error:  # the Hub's client has no one base class
        raise _unusable(name, error) from error


def _digest(files: tuple[Path, Path]) -> str:
    return fingerprint(*map(file_digest, files))


@functools.lru_cache(2)
def _load(embedder: Embedder) -> tuple[Any, Any]:
    onnx, tokenizers = require("onnxruntime", _EXTRA), require("tokenizers", _EXTRA)
    files = _files(embedder.name)
    if _digest(files) != embedder.digest:
        raise MixkitError(
            f"{embedder.name} is not the model with which this run began.",
            "Give every worker the same files, and run the command again.",
            setting="reworded_model",
        )
    options = onnx.SessionOptions()
    options.intra_op_num_threads = 1  # the scan has a thread for each core already
    try:
        tokenizer = tokenizers.Tokenizer.from_file(str(files[0]))
        tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(max_length=_MOST_TOKENS)
        model = tokenizer.compile(), onnx.InferenceSession(files[1], options, ["CPUExecutionProvider"])
        _run(*model, "Does it run?")
    except Exception as error:  # both libraries raise plain Exception
        raise _unusable(embedder.name, error) from error
    return model


@functools.lru_cache(20_000)
def _embed(embedder: Embedder, text: str) -> Vector:
    return _run(*_load(embedder), text)


def _run(tokenizer: Any, session: Any, text: str) -> Vector:
    """Embed one text alone, since padding in a batch would let its neighbours change the last digits."""
    ids = np.array([tokenizer.encode(text).ids], np.int64)
    known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    ((tokens,), *_) = session.run(None, {each.name: known[each.name] for each in session.get_inputs()})
    mean: Vector = np.atleast_2d(tokens).mean(axis=0)
    return mean / np.linalg.norm(mean)
