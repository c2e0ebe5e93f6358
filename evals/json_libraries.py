"""A whole `mixkit verify` of compressed JSON Lines: mixkit's JSON kernels beside pyarrow and polars.

    python evals/json_libraries.py CORPUS EVAL [--checkout DIR] [--megabytes 800] [--repeats 3]

The kernels are worth keeping only while a library makes this command over 1.5 times slower. The libraries'
figures here are a floor: they are told the schema, and do not find lines, blank rows or each row's bytes, as
a replacement must. To time a whole replacement too, give its checkout of mixkit.

CORPUS holds one folder for each domain. Its text is cut into documents of about 3 kB and written as gzip and
zstd shards, repeated to the size asked for. Each run is a new process with an empty cache, pinned to one core
or to two. The parsers take turns, and the figures are medians.
"""

import argparse
import io
import shutil
import statistics
import sys
import tempfile
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import Any

PARSERS = ("kernels", "pyarrow", "polars")
SHARDS = 8
BUFFER_BYTES = 1 << 22


def with_pyarrow(lines: bytes, names: Sequence[str]) -> Any:
    import pyarrow as pa
    import pyarrow.json as pj

    schema = pa.schema([(name, pa.string()) for name in names])
    return pj.read_json(
        pa.BufferReader(lines),
        pj.ReadOptions(use_threads=False, block_size=len(lines) + 1),
        pj.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore"),
    )


def with_polars(lines: bytes, names: Sequence[str]) -> Any:
    import polars as pl

    return pl.read_ndjson(io.BytesIO(lines), schema=dict.fromkeys(names, pl.String)).to_arrow()


def run_mixkit(parser: str) -> None:
    """Run mixkit's command line, with a library in the place of the kernels for every full read."""
    from mixkit.cli.main import program

    if parse := {"pyarrow": with_pyarrow, "polars": with_polars}.get(parser):
        from mixkit.corpus.formats import columns, json_files
        from mixkit.corpus.formats.opening import open_stream

        def tables(file: Any, id_fields: Sequence[str]) -> Iterator[tuple[Any, int]]:
            with open_stream(file) as stream:
                while lines := stream.read(BUFFER_BYTES) + stream.readline():
                    for table in parse(lines, [*file.reading.fields, *id_fields]).to_batches():
                        yield table, len(lines)

        json_files.JsonLines.batches = lambda _, file, span, ids: columns.to_batches(
            file, tables(file, ids), ids
        )
    program(sys.argv[3:])


def main() -> None:
    from reading import documents_of, pages, write
    from timing import measure, print_table

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("eval", type=Path)
    parser.add_argument("--checkout", type=Path)
    parser.add_argument("--megabytes", type=int, default=800)
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    rows, parsers = [], (*PARSERS, "checkout") if given.checkout else PARSERS
    with tempfile.TemporaryDirectory() as scratch:
        documents = documents_of(given.corpus, Path(scratch, "state"), given.megabytes * 10**6 // SHARDS)
        texts = [page for document in documents for page in pages(document)]
        for ending in (".jsonl.gz", ".jsonl.zst"):
            folder = Path(scratch, ending.rpartition(".")[2], "tree", "all")
            folder.mkdir(parents=True)
            write(first := folder / f"0{ending}", texts)
            for i in range(1, SHARDS):
                shutil.copy(first, folder / f"{i}{ending}")
            work = folder.parent.parent
            for cores in (1, 2):
                costs: dict[str, list[Any]] = {name: [] for name in parsers}
                for name in islice(cycle(parsers), len(parsers) * given.repeats):
                    shutil.rmtree(work / ".mixkit", ignore_errors=True)
                    pinned = ["taskset", "-c", f"0-{cores - 1}", sys.executable, Path(__file__).resolve()]
                    if name == "checkout":
                        pinned[:0] = ["env", f"PYTHONPATH={given.checkout.resolve()}"]
                    verify = ["verify", "tree", "--eval", given.eval.resolve(), "--jobs", cores]
                    costs[name].append(measure([*pinned, "--run", name, *verify], work, allow=(0, 1)))
                wall = {name: statistics.median(c.wall_s for c in each) for name, each in costs.items()}
                cpu = {name: statistics.median(c.cpu_s for c in each) for name, each in costs.items()}
                for name in parsers:
                    figures = wall[name], cpu[name], wall[name] / wall["kernels"], cpu[name] / cpu["kernels"]
                    rows.append((ending, cores, name, *(f"{figure:.2f}" for figure in figures)))
    print_table(("format", "cores", "parser", "wall s", "CPU s", "wall ratio", "CPU ratio"), rows)


if __name__ == "__main__":
    run_mixkit(sys.argv[2]) if sys.argv[1:2] == ["--run"] else main()
