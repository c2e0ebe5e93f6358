"""Small corpora, as the contents of their files by name."""

import gzip
import io
import json
from pathlib import Path

import numpy as np

_WORDS = np.array(
    ["".join(each) for each in np.random.default_rng(0).choice(list("etaoinshrdlucm"), (3000, 6))]
)


def rows(seed, count=30, **fields):
    """Make rows of about 700 bytes. A field may be a function of the row's number."""
    words = _WORDS[np.random.default_rng(list(str(seed).encode())).integers(len(_WORDS), size=(count, 100))]
    return [
        {"text": " ".join(each) + "."} | {key: it(at) if callable(it) else it for key, it in fields.items()}
        for at, each in enumerate(words.tolist())
    ]


def encoded(name, rows):
    if name.endswith(".parquet"):
        import pyarrow as pa
        import pyarrow.parquet as pq

        pq.write_table(
            pa.Table.from_pylist(rows),
            out := io.BytesIO(),
            compression="none",
            use_dictionary=False,
            data_page_size=50_000,
            write_batch_size=16,
        )
        return out.getvalue()
    lines = "".join(f"{row['text'] if '.txt' in name else json.dumps(row)}\n" for row in rows).encode()
    return gzip.compress(lines, 1, mtime=0) if name.endswith(".gz") else lines


def shards(folder, files, count=30, ending="jsonl", **fields):
    names = (f"{folder}/{number:03}.{ending}" for number in range(files))
    return {name: encoded(name, rows(name, count, **fields)) for name in names}


def on_disk(folder, files):
    for name, content in files.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_bytes(content)


def tree(folder):
    return {str(it.relative_to(folder)): it.read_bytes() for it in Path(folder).rglob("*") if it.is_file()}
