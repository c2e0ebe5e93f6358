"""Full reads of JSONL, JSONL.gz, JSONL.zst and Parquet on one core: mixkit beside datatrove's readers.

    python evals/reading.py CORPUS [--megabytes 200]

CORPUS holds one folder for each domain. Its text is written again in each format, once in its own documents
and once cut at lines into documents of about 3 kB, the size of a typical web page's text. Each reader runs
in a process of its own, pinned to one core; the figure is its best CPU time of three, after imports.

With `--tokenizer`, the pages are also written in each format of tokens and read back as text, with every
check, beside the tokenizer library's own `decode` on ids that are in memory.
"""

import argparse
import gzip
import json
import multiprocessing
import os
import random
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import get_args

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import zstandard
from timing import print_table

from mixkit.config import Domain, Trainer
from mixkit.corpus import (
    ReadOptions,
    SourceFile,
    TokenFormat,
    list_domains,
    load_tokenizer,
    read,
    source_file,
    write_tokens,
)
from mixkit.runtime import Runtime

ENDINGS = (".jsonl", ".jsonl.gz", ".jsonl.zst", ".parquet")
PAGE_BYTES = 3000


def documents_of(corpus: Path, state: Path, size: int) -> list[str]:
    with Runtime(state) as runtime:
        files = list_domains({"all": Domain((str(corpus),))}, Trainer(), runtime)["all"].files
    found = [
        batch.data[start:stop].tobytes().decode(errors="replace")
        for file in files
        for batch in read(file)
        for start, stop in pairwise(batch.offsets)
    ]
    random.Random(0).shuffle(found)
    return found[: len(found) * size // sum(map(len, found))]


def pages(document: str) -> Iterator[str]:
    start = 0
    while start < len(document):
        stop = document.find("\n", start + PAGE_BYTES) + 1 or len(document)
        yield document[start:stop]
        start = stop


def write(path: Path, texts: list[str]) -> None:
    rows = [
        {"text": text, "id": f"doc/{i}", "url": f"https://example.org/{i}"} for i, text in enumerate(texts)
    ]
    if path.suffix == ".parquet":
        pq.write_table(pa.Table.from_pylist(rows), path, row_group_size=1000)
        return
    data = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()
    compress = {".gz": lambda data: gzip.compress(data, 6), ".zst": zstandard.compress}.get(
        path.suffix, bytes
    )
    path.write_bytes(compress(data))


def with_mixkit(path: Path) -> int:
    file = source_file(str(path), ReadOptions(("text",), guessed=True))
    assert isinstance(file, SourceFile)
    return sum(len(batch.rows) for batch in read(file))


def with_datatrove(path: Path) -> int:
    from datatrove.pipeline.readers import JsonlReader, ParquetReader
    from datatrove.utils.logging import logger

    logger.remove()
    reader = ParquetReader if path.suffix == ".parquet" else JsonlReader
    return sum(1 for _ in reader(str(path.parent), glob_pattern=path.name)())


def decoder_alone(path: Path) -> int:
    """The floor: reading and decompressing, and for Parquet pyarrow's decoding of the text column."""
    from isal import igzip

    if path.suffix == ".parquet":
        return sum(map(len, pq.ParquetFile(path).iter_batches(256, columns=["text"], use_threads=False)))
    with {".gz": igzip.open, ".zst": zstandard.open}.get(path.suffix, open)(path, "rb") as stream:
        return sum(1 for _ in iter(lambda: stream.read(1 << 20), b""))


def token_rows(texts: list[str], name: str, folder: Path) -> Iterator[tuple[str, ...]]:
    tokenizer = load_tokenizer(name)
    ids, offsets = tokenizer.encode(texts)
    ids.tofile(part := folder / "part")
    listed = ids.tolist()
    theirs, _ = timed(
        lambda _: sum(len(tokenizer.library.decode(listed[a:b])) for a, b in pairwise(offsets)), part
    )
    for token_format in get_args(TokenFormat):
        path = folder / token_format / ("shard.ds" if token_format == "datatrove" else "shard.bin")
        write_tokens(path, token_format, tokenizer, [(ids, np.diff(offsets))])
        ours, size = timed(partial(decoded_bytes, tokenizer.name), path)
        yield token_format, f"{size / ours / 1e6:,.0f}", f"{size / theirs / 1e6:,.0f}", f"{theirs / ours:.1f}"


def decoded_bytes(tokenizer: str, path: Path) -> int:
    file = source_file(str(path), ReadOptions(tokenizer=tokenizer))
    assert isinstance(file, SourceFile)
    return sum(len(batch.data) for batch in read(file))


def timed(reader: Callable[[Path], int], path: Path) -> tuple[float, int]:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    runs = []
    for _ in range(3):
        started = time.process_time()
        documents = reader(path)
        runs.append((time.process_time() - started, documents))
    return min(runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--megabytes", type=int, default=200)
    parser.add_argument("--tokenizer")
    arguments = parser.parse_args()
    rows = []
    with (
        tempfile.TemporaryDirectory() as scratch,
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as fresh,
    ):
        whole = documents_of(arguments.corpus, Path(scratch), arguments.megabytes * 10**6)
        short = [page for document in whole for page in pages(document)]
        for texts in (short, whole):
            megabytes = sum(len(text.encode()) + 1 for text in texts) / 1e6
            for ending in ENDINGS:
                write(path := Path(scratch, f"shard{ending}"), texts)
                (ours, found), (theirs, expected), (floor, _) = (
                    fresh.submit(timed, reader, path).result()
                    for reader in (with_mixkit, with_datatrove, decoder_alone)
                )
                assert found == expected == len(texts)
                speeds = (f"{megabytes / seconds:,.0f}" for seconds in (ours, theirs, floor))
                rows.append((f"{1000 * megabytes / found:.0f} kB", ending, *speeds, f"{theirs / ours:.1f}"))
        decoded = list(token_rows(short, arguments.tokenizer, Path(scratch))) if arguments.tokenizer else []
    print_table(("document", "format", "mixkit MB/s", "datatrove MB/s", "decoder alone MB/s", "ratio"), rows)
    if decoded:
        print_table(("tokens", "mixkit MB/s", "library's decode MB/s", "ratio"), decoded)


if __name__ == "__main__":
    main()
