"""Ways to damage a stream of text or tokens, each with the check that must catch it.

Each takes the arm's folder, which was built with the `bytes` tokenizer from several domains. A fault in the
settings returns the trainer that the gate is then told of.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from mixkit.arms import load_manifest
from mixkit.arms.manifest import manifest_text
from mixkit.arms.paths import ROW_INDEX, manifest_path
from mixkit.config import Trainer

Injection = Callable[[Path], Trainer | None]

TEXT, TOKENS = ("stream", "nanochat"), ("nanogpt", "modded-nanogpt", "megatron", "nanotron", "olmo-core")
SEVERAL_FILES = (*TEXT, "litgpt", "modded-nanogpt", "nanotron", "olmo-core")
EVERY = (*TEXT, "litgpt", *TOKENS)


@dataclass(frozen=True)
class StreamFault:
    check: str
    trainers: tuple[str, ...]
    """Those whose files can have it."""
    inject: Injection

    def __str__(self) -> str:
        return self.inject.__name__.replace("_", "-")


STREAM_FAULTS: list[StreamFault] = []


def _fault(check: str, *trainers: str) -> Callable[[Injection], None]:
    return lambda inject: STREAM_FAULTS.append(StreamFault(check, trainers, inject))


def _files(arm: Path, role: str = "training") -> list[Path]:
    return [arm / shard.path for shard in load_manifest(arm).shards if shard.role == role]


def _swap(first: Path, second: Path) -> None:
    content = first.read_bytes()
    first.write_bytes(second.read_bytes())
    second.write_bytes(content)


@_fault("changed-text", *SEVERAL_FILES)
def shards_swapped(arm: Path) -> None:
    _swap(*_files(arm)[:2])


@_fault("changed-text", "nanochat", "litgpt", *TOKENS)
def validation_swapped_in(arm: Path) -> None:
    _swap(_files(arm)[0], _files(arm, "validation")[0])


@_fault("missing-file", *EVERY)
def shard_renamed(arm: Path) -> None:
    path = _files(arm)[0]
    path.rename(path.with_stem(f"z{path.stem}"))


@_fault("wrong-order", *TEXT)
def shard_sorted_by_domain(arm: Path) -> None:
    path = _files(arm)[0]
    table = pq.read_table(path)
    pq.write_table(table.sort_by("domain"), path, row_group_size=len(table) // 64)


@_fault("wrong-share", *TEXT)
def domains_relabelled(arm: Path) -> None:
    table = pq.read_table(path := _files(arm)[0])
    pq.write_table(table.set_column(1, "domain", [[table["domain"][0].as_py()] * len(table)]), path)


@_fault("changed-size", *EVERY)
def shard_cut_short(arm: Path) -> None:
    os.truncate(path := _files(arm)[-1], path.stat().st_size * 3 // 8 * 2)


@_fault("corrupt-file", "modded-nanogpt")
def header_miscounts(arm: Path) -> None:
    np.memmap(_files(arm)[0], np.int32, shape=256)[2] += 1


@_fault("corrupt-file", "megatron", "nanotron")
def index_cut_short(arm: Path) -> None:
    os.truncate(path := _files(arm, "index")[0], path.stat().st_size - 8)


@_fault("corrupt-file", *TOKENS)
def ids_of_another_tokenizer(arm: Path) -> None:
    np.memmap(_files(arm)[0], np.uint16, offset=1024)[:] += 1000


@_fault("wrong-index", *EVERY)
def row_index_lost(arm: Path) -> None:
    manifest_path(arm, ROW_INDEX).unlink()


@_fault("changed-tokenizer", *TOKENS)
def tokenizer_changed(arm: Path) -> None:
    manifest = load_manifest(arm)
    assert manifest.stream
    forged = replace(manifest, stream=replace(manifest.stream, tokenizer_digest="of an older tokenizer"))
    manifest_path(arm).write_text(manifest_text(forged, arm.parent))


@_fault("wrong-layout", *EVERY)
def another_trainer(arm: Path) -> Trainer:
    return Trainer(name="stream" if load_manifest(arm).trainer.name == "nanochat" else "nanochat")


@_fault("stage-overlap", *EVERY)
def earlier_stage_lost(arm: Path) -> None:
    manifest = load_manifest(arm)
    forged = replace(manifest, settings=replace(manifest.settings, after=str(arm.with_name("gone"))))
    manifest_path(arm).write_text(manifest_text(forged, arm.parent))


@_fault("repeated-document", *TEXT, *TOKENS)
def repeats_unrecorded(arm: Path) -> None:
    manifest = load_manifest(arm)
    domains = {name: replace(each, available_bytes=10**12) for name, each in manifest.domains.items()}
    manifest_path(arm).write_text(manifest_text(replace(manifest, domains=domains), arm.parent))
