"""Time streams and token files, with their gate, beside `datasets`, datatrove and the bare tokenizer.

Usage: python evals/streams.py CORPUS EVAL_SET SCRATCH [--gigabytes G] [--tokenizer NAME] [--only NAME ...]
       [--repeats N]

CORPUS holds a folder for each domain. Four domains are made from it, two as Parquet and two as JSON Lines, of
documents of about 3 kB. Each document joins runs of six words from random places of one real domain, so that
the words are real and no document repeats another. All tools get the same files, cores and shares, and start
with nothing cached. mixkit also looks for EVAL_SET and for held-out text, which the peers do not.
Its rows that end in `no-eval` have no eval set, and are otherwise the same. The jobs take turns, and each
run gets a row, since what the page cache holds can change a time by a quarter.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from timing import MIXKIT, measure, print_table

SHARES = {"prose": 0.4, "code": 0.3, "books": 0.2, "qa": 0.1}
PARQUET = ("prose", "books")
SHARD_BYTES = 100_000_000
CORES = len(os.sched_getaffinity(0))


def make_corpus(source, folder, text_bytes):
    from mixkit import Domain, Runtime, Trainer, corpus

    for seed, (name, share) in enumerate(SHARES.items()):
        if (folder / name).exists():
            continue
        with Runtime(folder / ".state") as runtime:
            files = corpus.list_domains({name: Domain(source / name)}, Trainer(), runtime)[name].files
        text = b"".join(batch.data.data for file in files for batch in corpus.read(file))
        words = text[:40_000_000].decode(errors="ignore").split(" ")
        runs = pa.array([" ".join(words[at : at + 6]) for at in range(0, len(words), 6)], pa.large_string())
        rng, run_bytes = np.random.default_rng(seed), pc.mean(pc.binary_length(runs)).as_py() + 1
        shards = int(np.ceil(share * text_bytes / SHARD_BYTES))
        (folder / name).mkdir(parents=True)
        for shard in range(shards):
            count = int(share * text_bytes / shards / run_bytes)
            ends = np.ceil(rng.lognormal(np.log(1800 / run_bytes), 1, count)).cumsum()
            chosen = runs.take(rng.integers(len(runs), size=count))
            documents = pa.LargeListArray.from_arrays(np.r_[0, ends[ends < count]].astype(np.int64), chosen)
            texts = pc.binary_join(documents, pa.scalar(" ", pa.large_string())).cast(pa.string())
            if name in PARQUET:
                pq.write_table(pa.table({"text": texts}), folder / name / f"{shard:03}.parquet", 1000)
            else:
                rows = "".join(json.dumps({"text": text}) + "\n" for text in texts.to_pylist())
                (folder / name / f"{shard:03}.jsonl").write_text(rows)


def with_datasets(folder, out, tokenizer):
    import datasets

    sources = [
        datasets.load_dataset(
            "parquet" if name in PARQUET else "json",
            data_files=f"{folder}/{name}/*",
            split="train",
            cache_dir=f"{out}/cache",
            num_proc=CORES,
        ).shuffle(0)
        for name in SHARES
    ]
    per_document = [
        SHARES[name] * len(each) / each.data.nbytes for name, each in zip(SHARES, sources, strict=True)
    ]
    mixed = datasets.interleave_datasets(sources, list(np.divide(per_document, sum(per_document))), seed=0)
    mixed.to_parquet(f"{out}/mixed.parquet")


def with_datatrove(folder, out, tokenizer):
    from datatrove.executor import LocalPipelineExecutor
    from datatrove.pipeline.readers import JsonlReader, ParquetReader
    from datatrove.pipeline.tokens import DocumentTokenizer, DocumentTokenizerMerger

    class FastTokenizer(DocumentTokenizer):
        """datatrove 0.10 cannot load tokenizers 1.0, which is many times faster. This gives it mixkit's."""

        loaded = None

        @property
        def tokenizer(self):
            from tokenizers import Tokenizer

            self.loaded = self.loaded or Tokenizer.from_pretrained(tokenizer).compile()
            return self.loaded

    def ended(documents, rank, world_size):
        for document in documents:
            document.text += "<|endoftext|>"
            yield document

    for name in SHARES:
        reader = (ParquetReader if name in PARQUET else JsonlReader)(f"{folder}/{name}")
        # The merger shuffles, so the first step need not.
        step = FastTokenizer(
            f"{out}/parts", tokenizer, save_filename=name, eos_token="<|endoftext|>", shuffle_documents=False
        )
        logs = f"{out}/logs/{name}"
        LocalPipelineExecutor([reader, ended, step], tasks=CORES, logging_dir=logs).run()
    merger = DocumentTokenizerMerger(f"{out}/parts", f"{out}/merged", "mix", seed=0)
    LocalPipelineExecutor([merger], logging_dir=f"{out}/logs/merge").run()


def bare_tokenizer_s(folder, name, text_bytes):
    """The time to encode as much text on all cores, from a twentieth of it that is already in memory."""
    from tokenizers import Tokenizer

    tokenizer, texts = Tokenizer.from_pretrained(name).compile(), []
    for domain, share in SHARES.items():
        path, size = min((folder / domain).iterdir()), 0
        rows = (
            pq.read_table(path).to_pylist()
            if domain in PARQUET
            else map(json.loads, path.read_text().splitlines())
        )
        for row in rows:
            texts.append(row["text"])
            if (size := size + len(texts[-1])) > share * text_bytes / 20:
                break
    batches = [texts[at : at + 1000] for at in range(0, len(texts), 1000)]

    def best(run):
        started = time.perf_counter()
        run()
        return (time.perf_counter() - started) * text_bytes / sum(len(text.encode()) for text in texts)

    with ThreadPoolExecutor(CORES) as pool:
        return min(
            best(lambda: [len(tokenizer.encode_batch(batch)) for batch in batches]),
            best(
                lambda: list(pool.map(lambda batch: [len(tokenizer.encode(text)) for text in batch], batches))
            ),
        )


def memory_in_use(done):
    """Sample the memory of all child processes together, with shared pages counted once. Give the peak MB."""
    peak = 0
    while not done.wait(0.25):
        with suppress(psutil.Error, OSError, IndexError):
            children = psutil.Process().children(recursive=True)
            rollups = (Path(f"/proc/{each.pid}/smaps_rollup").read_text() for each in children)
            peak = max(peak, sum(int(text.split("Pss:")[1].split()[0]) for text in rollups))
    return peak / 1000


@contextmanager
def cluster():
    """Run a scheduler and a worker per core, on loopback. Give its address and the workers' peak MB."""
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=CORES, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as local:
        statuses = [Path(f"/proc/{each.pid}/status") for each in psutil.Process().children()]
        yield (
            local.scheduler_address,
            lambda: sum(int(path.read_text().split("VmHWM:")[1].split()[0]) for path in statuses) / 1000,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("corpus", "eval_set", "scratch"):
        parser.add_argument(name, type=lambda path: Path(path).resolve())
    parser.add_argument("--gigabytes", type=float, default=5.2)
    parser.add_argument("--tokenizer", default="openai-community/gpt2")
    parser.add_argument("--only", nargs="*")
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    size, folder, work = (
        int(given.gigabytes * 1e9),
        given.scratch / f"{given.gigabytes:g}GB",
        given.scratch / "work",
    )
    make_corpus(given.corpus, folder, size)
    build = [*MIXKIT, "build-arm", "--size", size, "--out", "arm"]
    build += ["--max-epochs", "1.1"]  # to make up for the held-out text, so that all tools write as much
    build += [
        flag
        for name in SHARES
        for flag in (f"--corpus={name}={folder / name}", f"--share={name}={SHARES[name]}")
    ]
    stream, tokens = [*build, "--for=stream"], [*build, "--for=nanotron", "--tokenizer", given.tokenizer]
    searched = ["--eval", given.eval_set]
    peer = [sys.executable, __file__, "--peer"]
    commands = {
        "stream": [*stream, *searched],
        "stream-no-eval": stream,
        "stream-dask": [*stream, *searched],
        "datasets": [*peer, "with_datasets", folder, work, given.tokenizer],
        "tokens": [*tokens, *searched],
        "tokens-no-eval": tokens,
        "tokens-dask": [*tokens, *searched],
        "datatrove": [*peer, "with_datatrove", folder, work, given.tokenizer],
    }

    def rows():
        for name in (given.only if given.only is not None else [*commands, "tokenizer"]) * given.repeats:
            if name == "tokenizer":
                yield name, f"{bare_tokenizer_s(folder, given.tokenizer, size):.1f}", "", ""
                continue
            work.mkdir()
            subprocess.run(["sync"], check=True)
            try:
                if name.endswith("dask"):
                    with cluster() as (address, peak), ThreadPoolExecutor(1) as sampler:
                        together = sampler.submit(memory_in_use, done := threading.Event())
                        try:
                            cost = measure([*commands[name], "--cluster", address], work)
                        finally:
                            done.set()
                        peaks = f"{cost.peak_mb:.0f} + {peak():.0f} in the workers"
                        yield name, f"{cost.wall_s:.1f}", "", f"{peaks}, {together.result():.0f} at once"
                else:
                    cost = measure(commands[name], work)
                    yield name, f"{cost.wall_s:.1f}", f"{cost.cpu_s:.1f}", f"{cost.peak_mb:.0f}"
            finally:
                shutil.rmtree(work)

    print_table(["job", "wall s", "CPU s", "peak MB"], rows())


if __name__ == "__main__":
    globals()[sys.argv[2]](*sys.argv[3:]) if sys.argv[1] == "--peer" else main()
