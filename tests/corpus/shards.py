"""Files written the way that other programs write them, and short ways to read them back."""

import bz2
import csv
import gzip
import io
import json
import lzma
import re
from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from hypothesis import strategies as st

from mixkit.config import Domain, Trainer
from mixkit.corpus import ReadOptions, list_domains, load_tokenizer, read, source_file
from mixkit.corpus.formats.compression import zstd
from mixkit.runtime import Runtime

COMPRESSORS = {"gz": gzip.compress, "zst": zstd.compress, "zstd": zstd.compress}
COMPRESSORS |= {"bz2": bz2.compress, "xz": lambda data: lzma.compress(data, preset=0)}
ROW_ENDINGS = [".parquet", ".arrow"] + [
    container + compression
    for container in (".jsonl", ".json", ".csv", ".tsv")
    for compression in ("", ".gz", ".zst", ".bz2", ".xz")
]
TEXTS = ["The first document.", 'Второй: "quoted", \\ and\ttabbed\non two lines', "第三 🙂"]
ROWS = [{"id": f"doc/{i}", "text": text} for i, text in enumerate(TEXTS)]

texts = st.text(st.one_of(st.sampled_from('ab \n\n"\\,\t\r'), st.characters(codec="utf-8")), max_size=80)


def put(path, data):
    """Bytes, compressed as the name says."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    data = data.encode() if isinstance(data, str) else data
    path.write_bytes(COMPRESSORS.get(path.suffix[1:].lower(), bytes)(data))
    return path


def jsonl(rows, **options):
    return "".join(json.dumps(row, **options) + "\n" for row in rows).encode()


def write(path, rows, **options):
    """Rows, or an Arrow table, in the format that the name says."""
    name, out = Path(path).name.lower(), io.BytesIO()
    if name.endswith((".parquet", ".arrow")):
        table = rows if isinstance(rows, pa.Table) else pa.Table.from_pylist(rows)
        if name.endswith(".parquet"):
            pq.write_table(table, out, **options)
        else:
            with pa.ipc.new_stream(out, table.schema) as writer:
                writer.write_table(table, max_chunksize=2)
        return put(path, out.getvalue())
    if ".csv" in name or ".tsv" in name:
        text = io.StringIO()
        writer = csv.DictWriter(text, list(rows[0]), delimiter="," if ".csv" in name else "\t")
        writer.writeheader()
        writer.writerows(rows)
        return put(path, text.getvalue())
    is_array = ".json." in f"{name}."
    return put(path, json.dumps(rows, indent=1, **options) if is_array else jsonl(rows, **options))


def listed(path, trainer=None, **settings):
    with Runtime(jobs=1) as runtime:
        return list_domains({"domain": Domain(path, **settings)}, trainer or Trainer(), runtime)["domain"]


def opened(path, *fields, **reading):
    return source_file(str(path), ReadOptions(fields, **reading))


def text_of(*files):
    return b"".join(batch.data.tobytes() for file in files for batch in read(file))


def documents(path, **settings):
    """Each row's text, as the defaults find it."""
    return [
        batch.data[start:stop].tobytes().decode().removesuffix("\n")
        for file in listed(path, **settings).files
        for batch in read(file)
        for start, stop in zip(batch.offsets, batch.offsets[1:], strict=False)
    ]


def bpe(path, texts, byte_level=True):
    """A tokenizer whose merges are the beginnings of the commonest words."""
    printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
    letters = [*map(chr, printable), *map(chr, range(256, 512 - len(printable)))]
    space = "Ġ" if byte_level else "▁"
    vocabulary = ["<|endoftext|>", *(letters if byte_level else sorted({space, *"".join(texts)} - {" "}))]
    merges = []
    for word, _ in Counter(re.findall(" ?[a-z]+", " ".join(texts))).most_common():
        word = word.replace(" ", space)
        for i in range(2, len(word) + 1):
            if word[:i] not in vocabulary and len(vocabulary) < 1000:
                vocabulary.append(word[:i])
                merges.append([word[: i - 1], word[i - 1]])
    splitter = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True}
    if not byte_level:
        splitter = {"type": "Metaspace", "replacement": space, "prepend_scheme": "never", "split": True}
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    content = {
        "version": "1.0",
        "added_tokens": [{"id": 0, "content": vocabulary[0], "special": True, **flags}],
        "pre_tokenizer": splitter,
        "decoder": splitter,
        "model": {"type": "BPE", "vocab": {it: i for i, it in enumerate(vocabulary)}, "merges": merges},
    }
    return load_tokenizer(str(put(path, json.dumps(content))))
