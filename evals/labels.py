"""Time 20 labels in every shard against the same shards as one domain, and beside filtering with `datasets`.

Usage: python evals/labels.py CORPUS EVAL_SET SCRATCH [--gigabytes G] [--format F] [--repeats N]
       [--only JOB ...] [--ways WAY ...]

CORPUS is as for streams.py, whose documents of about 3 kB are dealt into 8 shards here. Each has one of 20
labels under `meta.source`. The commonest has a quarter of the rows, and the rarest is only in the last shard.
`apart` is the same rows after they were rewritten as a folder for each label, which shows what 20 domains
cost in any case. Every run starts with nothing cached but the files and the compiled kernels.
The ways take turns, and the run with the fewest CPU seconds counts.
"""

import argparse
import json
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from streams import CORES, make_corpus
from timing import MIXKIT, measure, print_table

from mixkit.corpus import read_records, write_rows

LABELS, SHARDS = [f"Source {number} (en)" for number in range(20)], 8
WAYS = ("one", "labels", "apart", "datasets")
FORMATS = {"jsonl.zst": "json", "jsonl": "json", "parquet": "parquet"}


def write_shard(path, table):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(table, path, 1000) if path.suffix == ".parquet" else write_rows(
        path, table.to_batches(1000)
    )


def make_shards(source, scratch, text_bytes, ending):
    if (folder := scratch / ending).exists():
        return folder
    make_corpus(source, scratch / "documents", text_bytes)
    texts = [row["text"] for path in sorted(scratch.glob("documents/[!.]*/*")) for row in read_records(path)]
    rng = np.random.default_rng(0)
    for shard, rows in enumerate(np.array_split(rng.permutation(len(texts)), SHARDS)):
        weights = 1 / np.arange(1, len(LABELS) + (shard == SHARDS - 1))
        labels = rng.choice(len(weights), len(rows), p=weights / weights.sum())
        meta = [{"source": LABELS[label]} for label in labels]
        write_shard(
            folder / f"{shard}.{ending}", pa.table({"text": [texts[row] for row in rows], "meta": meta})
        )
    return folder


def make_apart(folder):
    """Rewrite the shards as a folder for each label, and give the flags for those."""
    apart = folder.with_name(f"apart-{folder.name}")
    for path in () if apart.exists() else folder.iterdir():
        rows = list(read_records(path))
        for number, label in enumerate(LABELS):
            if own := [row for row in rows if row["meta"]["source"] == label]:
                write_shard(apart / str(number) / path.name, pa.Table.from_pylist(own))
    return [f"--corpus=web.{each.name}={each}" for each in sorted(apart.iterdir())]


def with_datasets(folder, out, job, fraction):
    """Do a job as the guide to `datasets` suggests: one `filter` for each label, on the label's column."""
    import datasets

    whole = datasets.load_dataset(
        FORMATS[Path(folder).name],
        data_files=f"{folder}/*",
        split="train",
        cache_dir=f"{out}/cache",
        num_proc=CORES,
    ).flatten()
    parts = [
        whole.filter(
            lambda own, label=label: [it == label for it in own], input_columns="meta.source", batched=True
        )
        for label in whole.unique("meta.source")
    ]
    if job == "count":
        batches = (part.with_format("arrow").iter(1000) for part in parts)
        return [sum(batch["text"].nbytes for batch in own) for own in batches]
    taken = [part.shuffle(0).select(range(round(len(part) * float(fraction)))) for part in parts]
    return datasets.concatenate_datasets(taken).shuffle(0).to_parquet(f"{out}/mix.parquet")


def best(commands, work, repeats):
    costs = {way: [] for way in commands}
    for way in [*commands] * repeats:
        shutil.rmtree(work, ignore_errors=True)
        work.mkdir()
        costs[way].append(measure(commands[way], work))
    return {way: min(own, key=lambda cost: cost.cpu_s) for way, own in costs.items()}


def check_labels(folder, work):
    """Compare each label's documents with a plain count."""
    expected = Counter(
        f"web.{row['meta']['source']}" for path in folder.iterdir() for row in read_records(path)
    )
    command = [
        *MIXKIT,
        "inspect",
        f"--corpus=web={folder}",
        "--split-by=web=meta.source",
        "--no-duplicates",
        "--json",
    ]
    found = json.loads(subprocess.run(command, cwd=work, capture_output=True, check=True).stdout)["domains"]
    assert {name: each["documents"] for name, each in found.items()} == expected
    print(f"\nAll {len(found)} labels are counted exactly. The rarest has {min(expected.values())} rows.")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("corpus", type=Path)
    parser.add_argument("eval_set", type=lambda path: Path(path).absolute())
    parser.add_argument("scratch", type=lambda path: Path(path).absolute())
    parser.add_argument("--gigabytes", type=float, default=1)
    parser.add_argument("--format", choices=FORMATS, default="jsonl.zst")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", nargs="*")
    parser.add_argument("--ways", nargs="*", choices=WAYS, default=WAYS)
    args = parser.parse_args()
    text_bytes, work = int(args.gigabytes * 1e9), args.scratch / "work"
    folder = make_shards(args.corpus, args.scratch, text_bytes, args.format)
    build, half, little = ("build-arm", "--price=size", "--out=arm"), text_bytes // 2, text_bytes // 20
    jobs = {
        "count": (("inspect", "--exact", "--no-duplicates"), ("count", 1)),
        "inspect": (("inspect", "--exact"), None),
        "stream": ((*build, "--for=stream", f"--size={half}"), ("mix", 0.5)),
        "stream-eval": ((*build, "--for=stream", f"--size={half}", f"--eval={args.eval_set}"), None),
        "small-folder": ((*build, f"--size={little}"), None),
        "folder": ((*build, f"--size={half}"), None),
        "anchors": (("anchors",), None),
    }

    def row(name):
        own, peer = jobs[name]
        commands = {
            "one": [*MIXKIT, *own, f"--corpus=web={folder}"],
            "labels": [*MIXKIT, *own, f"--corpus=web={folder}", "--split-by=web=meta.source"],
            "apart": "apart" in args.ways and [*MIXKIT, *own, *make_apart(folder)],
            "datasets": peer and [sys.executable, Path(__file__).absolute(), "datasets", folder, work, *peer],
        }
        costs = best({way: commands[way] for way in args.ways if commands[way]}, work, args.repeats)
        shown = {
            way: f"{it.wall_s:.1f} s ({it.cpu_s:.1f} CPU s, {it.peak_mb:.0f} MB)" for way, it in costs.items()
        }
        if (one := costs.get("one")) and (many := costs.get("labels")):
            shown["ratio"] = f"{many.wall_s / one.wall_s:.2f} ({many.cpu_s / one.cpu_s:.2f} by CPU)"
        return [name, *(shown.get(column, "-") for column in (*args.ways, "ratio"))]

    print_table(["job", *args.ways, "labels / one"], map(row, args.only or jobs))
    if "count" in (args.only or jobs):
        check_labels(folder, work)


if __name__ == "__main__":
    with_datasets(*sys.argv[2:]) if sys.argv[1:2] == ["datasets"] else main()
