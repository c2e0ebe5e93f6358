"""The first `mixkit anchors` run on a large domain, as plain text and as Parquet, from a cold disk.

    python evals/anchors_large.py TEXT_FOLDER SCRATCH_FOLDER [--size 20GB]

Each domain is made from the `.txt` files of TEXT_FOLDER, measured once, and removed.
"""

import argparse
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from timing import MIXKIT, measure, print_table

from mixkit.units import format_size, parse_size

PARQUET_FILES = 10
ROW_GROUP_BYTES = 128_000_000


def write_plain(documents: list[bytes], folder: Path, size: int) -> None:
    """One file."""
    rng = np.random.default_rng(0)
    with (folder / "all.txt").open("wb") as file:
        while file.tell() < size:
            file.write(b"".join(documents[index] for index in rng.permutation(len(documents))))


def write_parquet(documents: list[bytes], folder: Path, size: int) -> None:
    """Ten Snappy files, `size` on disk in all. They differ, since mixkit leaves out copies of a file."""
    rng = np.random.default_rng(0)
    texts = pa.array([document.decode(errors="replace") for document in documents])
    rows = ROW_GROUP_BYTES * len(texts) // texts.nbytes
    for path in (folder / f"{number}.parquet" for number in range(PARQUET_FILES)):
        with pq.ParquetWriter(path, pa.schema({"text": pa.string()}), use_dictionary=False) as writer:
            while path.stat().st_size < size / PARQUET_FILES:
                writer.write_table(pa.table({"text": texts.take(rng.integers(len(texts), size=rows))}))


def first_run(folder: Path) -> list[object]:
    files = list(folder.iterdir())
    for path in files:
        with path.open("rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    with tempfile.TemporaryDirectory() as empty:
        cost = measure([*MIXKIT, "anchors", f"--corpus=large={folder}"], cwd=Path(empty))
    on_disk = format_size(sum(path.stat().st_size for path in files))
    return [len(files), on_disk, f"{cost.wall_s:.1f}", f"{cost.peak_mb:.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--size", type=parse_size, default="20GB")
    arguments = parser.parse_args()
    documents = [path.read_bytes() for path in sorted(arguments.text.glob("*.txt"))]
    writers: dict[str, Callable[[list[bytes], Path, int], None]] = {
        "plain": write_plain,
        "Parquet": write_parquet,
    }
    rows = []
    for name, write in writers.items():
        with tempfile.TemporaryDirectory(dir=arguments.scratch.absolute()) as folder:
            write(documents, Path(folder), arguments.size)
            rows.append([name, *first_run(Path(folder))])
    print_table(["format", "files", "on disk", "wall s", "peak MB"], rows)


if __name__ == "__main__":
    main()
