"""Measure the shares along streams for every rank, and how much of their text is in documents that were cut.

Usage: python evals/stream_shares.py CORPUS SCRATCH [--arms TRAINER:SIZE:PRICE ...] [--max-epochs N]

CORPUS holds a folder or a file for each domain. The shares are counted from the shards with pyarrow alone. A
figure is the worst over all ranks: of any one share, which the limits are for, and of the total variation.
Text counts as cut where its row is not a whole document, for any reason.
"""

import argparse
import json
import shutil
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq
from timing import MIXKIT, measure, print_table

ARMS = ("stream:80MB:uniform", "nanochat:80MB:uniform", "stream:1GB:size", "nanochat:1GB:size")


def row_groups(path, names):
    """Give each row group's domains, as indices in `names`, and its rows' text bytes with a newline."""
    file = pq.ParquetFile(path)
    tables = map(file.read_row_group, range(file.num_row_groups))
    return [
        np.array(
            [list(map(names.index, it["domain"].to_pylist())), pc.binary_length(it["text"]).to_numpy() + 1]
        )
        for it in tables
    ]


def gaps(domains, sizes, shares, parts):
    """Give the worst gap of one share and the worst total variation, in any prefix and then in any part."""
    ends = np.r_[0, sizes.cumsum()]
    held = np.array([np.r_[0, np.cumsum(sizes * (domains == each))] for each in range(len(shares))])
    marks = np.linspace(0, ends[-1], parts + 1)
    prefixes = held[:, ends >= marks[1]] / ends[ends >= marks[1]]
    each = np.diff([np.interp(marks, ends, own) for own in held]) / marks[1]
    errors = [abs(got - shares[:, None]) for got in (prefixes, each)]
    return [figure for error in errors for figure in (error.max(), error.sum(axis=0).max() / 2)]


def rows(corpus, work, arm, max_epochs):
    trainer, size, price = arm.split(":")
    domains = [f"--corpus={path.name.partition('.')[0]}={path}" for path in sorted(corpus.glob("[!.]*"))]
    flags = [f"--for={trainer}", f"--size={size}", f"--price={price}", f"--max-epochs={max_epochs}"]
    measure([*MIXKIT, "build-arm", *domains, *flags, "--out=arm"], work)
    built = json.loads((work / "arm.manifest.json").read_text())["domains"]
    shares = np.array([each["asked"] for each in built.values()])
    paths = sorted((work / "arm").iterdir())[: -1 if trainer == "nanochat" else None]
    shards = [row_groups(path, list(built)) for path in paths]
    index = pq.read_table(work / "arm.rows.parquet").filter(pc.field("file").isin([it.name for it in paths]))
    sizes = index["text_bytes"].to_numpy()
    cut = sizes[~index["whole"].to_numpy()].sum() / sizes.sum()
    longest = min(each["longest_document"] for each in built.values())
    parts = 100 if sizes.sum() > 0.99e9 else 10
    for ranks in (1, 8 if trainer == "nanochat" else min(8, len(shards))):
        read = (
            [group for shard in shards for group in shard[rank::ranks]]
            if trainer == "nanochat"
            else [group for shard in shards[rank::ranks] for group in shard]
            for rank in range(ranks)
        )
        worst = np.max([gaps(*np.hstack(groups), shares, parts) for groups in read], axis=0)
        yield (
            f"{trainer}, {size}, {price}",
            parts,
            ranks,
            *(f"{it:.4f}" for it in worst),
            f"{longest / 1000:.1f} kB",
            f"{cut:.1%}",
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("corpus", "scratch"):
        parser.add_argument(name, type=lambda path: Path(path).resolve())
    parser.add_argument("--arms", nargs="*", default=ARMS)
    parser.add_argument("--max-epochs", default="4")
    given = parser.parse_args()

    def every():
        for arm in given.arms:
            (work := given.scratch / arm.replace(":", "-")).mkdir(parents=True)
            try:
                yield from rows(given.corpus, work, arm, given.max_epochs)
            finally:
                shutil.rmtree(work)

    heads = [
        "arm",
        "parts",
        "ranks",
        "prefix",
        "its variation",
        "part",
        "its variation",
        "cut above",
        "text cut",
    ]
    print_table(heads, every())


if __name__ == "__main__":
    main()
