"""Made-up corpora in which every line names its domain, and readers that follow each trainer."""

import gzip
import json
import re
import struct
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import mixkit

END = 256


def make_document(domain, number, size, rng):
    letters = rng.integers(97, 123, (max(size // 80, 1), 64), np.uint8)
    letters[:, 5::6] = 32
    return "\n".join(f"<{domain}:{number}> {line.tobytes().decode()}é" for line in letters)


class Corpus:
    """Three domains in three formats."""

    shares = {"web": 0.6, "books": 0.15, "code": 0.25}  # noqa: RUF012

    def __init__(self, size=400_000, document=400, spread=0.7, seed=0):
        rng, self.documents = np.random.default_rng(seed), {}
        for name in self.shares:
            sizes = rng.lognormal(np.log(document), spread, 4 * size // document + 2)
            sizes = sizes[: sizes.cumsum().searchsorted(size) + 2].astype(int)
            self.documents[name] = [make_document(name, k, each, rng) for k, each in enumerate(sizes)]
            Path(name).mkdir(exist_ok=True)
        self.write()

    def write(self):
        for shard in range(2):
            rows = "".join(json.dumps({"text": text}) + "\n" for text in self.documents["web"][shard::2])
            Path(f"web/{shard}.jsonl.gz").write_bytes(gzip.compress(rows.encode(), 1))
        pq.write_table(pa.table({"text": self.documents["books"]}), "books/all.parquet", row_group_size=50)
        for number, text in enumerate(self.documents["code"]):
            Path(f"code/{number}.txt").write_text(text)

    def project(self, trainer="stream", tokenizer="bytes", **settings):
        domains = {name: name for name in self.shares}
        return mixkit.Project(domains=domains, trainer={"name": trainer, "tokenizer": tokenizer}, **settings)

    def build(self, trainer="stream", out="arm", project=None, runtime=None, **arm):
        settings = mixkit.Arm(**{"shares": self.shares, **arm})
        built = mixkit.build_arm(project or self.project(trainer), settings, out, runtime=runtime)
        assert built.gate.findings == ()
        return built


class Readers:
    """Each gives the training documents in the trainer's order, and the validation documents."""

    @staticmethod
    def domain(text):
        return re.search(r"<(\w+):", text)[1]

    @staticmethod
    def split_ids(ids, decode=None, end=END):
        decode = decode or (lambda each: bytes(each.astype(np.uint8)).decode())
        assert ids[-1] == end
        return [decode(each[:-1]) for each in np.split(ids, np.flatnonzero(ids == end)[:-1] + 1)]

    def read(self, trainer, arm="arm"):
        def files(pattern):
            return sorted(Path(arm).glob(pattern))

        def texts(paths):
            return [text for path in paths for text in pq.read_table(path)["text"].to_pylist()]

        def bare(pattern):
            return [text for path in files(pattern) for text in self.split_ids(np.fromfile(path, np.uint16))]

        def headed(pattern):
            found = []
            for path in files(pattern):
                ids = np.fromfile(path, np.uint16, offset=1024)
                assert np.fromfile(path, np.int32, 3).tolist() == [20240520, 1, len(ids)]
                found += self.split_ids(np.roll(ids, -1))
            return found

        def indexed(prefix):
            index, ids = (
                Path(arm, f"{prefix}.idx").read_bytes(),
                np.fromfile(f"{arm}/{prefix}.bin", np.uint16),
            )
            magic, _, code, count, _ = struct.unpack_from("<9sQBQQ", index)
            assert (magic, code) == (b"MMIDIDX\0\0", 8)
            ends = np.frombuffer(index, np.int32, count, 34).cumsum()
            assert ends.tolist() == (np.flatnonzero(ids == END) + 1).tolist()
            return self.split_ids(ids)

        def lines(paths):
            return [line for path in paths for line in path.read_text().splitlines()]

        return {
            "stream": lambda: (texts(files("*.parquet")), None),
            "nanochat": lambda: (texts(files("*.parquet")[:-1]), texts(files("*.parquet")[-1:])),
            "litgpt": lambda: (lines(files("*.txt")[1:]), lines(files("*.txt")[:1])),
            "nanogpt": lambda: (bare("train.bin"), bare("val.bin")),
            "modded-nanogpt": lambda: (headed("*_train_*.bin"), headed("*_val_*.bin")),
            "megatron": lambda: (indexed("train_text_document"), indexed("val_text_document")),
            "nanotron": lambda: (bare("train/*.ds"), bare("val/*.ds")),
            "olmo-core": lambda: (bare("train/*.npy"), bare("val/*.npy")),
        }[trainer]()

    @staticmethod
    def gaps(labels, sizes, shares, parts=10):
        """The worst total variation of any prefix from the first part on, and of any part."""
        labels, ends = np.array(labels), np.r_[0, np.cumsum(sizes)]
        held = np.array([np.r_[0, np.cumsum(np.where(labels == name, sizes, 0))] for name in shares])
        asked, marks = np.array(list(shares.values()))[:, None], np.linspace(0, ends[-1], parts + 1)
        late = ends >= marks[1]
        each = np.diff([np.interp(marks, ends, own) for own in held]) / marks[1]
        return abs(held[:, late] / ends[late] - asked).sum(0).max() / 2, abs(each - asked).sum(0).max() / 2


@pytest.fixture
def make_corpus():
    return Corpus


@pytest.fixture
def corpus():
    return Corpus()


@pytest.fixture
def readers():
    return Readers()


@pytest.fixture
def bpe(corpus):
    """Save a small byte-level tokenizer, whose merges are pairs of letters."""
    tokenizers = pytest.importorskip("tokenizers")

    def save(path="tokenizer.json", merges=60, spare=0):
        printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
        others = [byte for byte in range(256) if byte not in printable]
        alphabet = [*map(chr, printable), *(chr(256 + k) for k in range(len(others)))]
        pairs = [(chr(97 + k // 26), chr(97 + k % 26)) for k in range(merges)]
        tokens = [*(f"<spare{k}>" for k in range(spare)), *alphabet, *map("".join, pairs), "<|endoftext|>"]
        level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": True}
        end = {"id": len(tokens) - 1, "content": tokens[-1], "special": True}
        end |= dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
        model = {"type": "BPE", "vocab": {token: k for k, token in enumerate(tokens)}, "merges": pairs}
        content = {
            "version": "1.0",
            "added_tokens": [end],
            "pre_tokenizer": level,
            "decoder": level,
            "model": model,
        }
        Path(path).write_text(json.dumps(content))
        return tokenizers.Tokenizer.from_file(path).compile()

    return save
