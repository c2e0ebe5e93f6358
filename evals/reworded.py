"""How many reworded items mixkit finds, how many it flags in innocent text, and what the search costs.

    python evals/reworded.py CORPUS DATA [--model NAME]
    python evals/reworded.py CORPUS DATA --cost 2GB [--items 100000] [--model NAME] [--scratch DIR]

CORPUS holds one folder for each domain. DATA holds `tasks/`, `benchmarks/`, `pile/` and `reworded/`.
The weights and thresholds were chosen on the first half of each benchmark, so the second half is the test.
"""

import argparse
import csv
import json
import random
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from leak_inputs import pages, write_rows
from leak_speed import write_arm, write_eval_set
from timing import MIXKIT, measure, print_table

from mixkit.config import Domain, LeakSettings, Project, Trainer
from mixkit.corpus import Batch, list_domains, read_records, scan
from mixkit.corpus.batch import joined
from mixkit.leaks import EvalIndex, Leak, build_index, eval_sets
from mixkit.runtime import Runtime
from mixkit.units import format_size, parse_size

_SUBJECTS = ("abstract_algebra", "high_school_us_history", "sociology")
_BFCL = "tasks/bfcl/BFCL_v4_simple_python.json"


class Benchmark(NamedTuple):
    name: str
    rows: list[dict]
    """Each has a `question` and an `answer`."""
    reworded: dict[int, str]
    """By the number of the row."""

    def texts(self, rows: range) -> list[tuple[int, str]]:
        """These rows as a training split would hold them, and their rewordings."""
        originals = [(k, f"{self.rows[k]['question']}\n{self.rows[k]['answer']}") for k in rows]
        return originals + [(k, self.reworded[k]) for k in rows if k in self.reworded]

    @property
    def halves(self) -> tuple[range, range]:
        middle = (len(self.rows) + 1) // 2
        return range(middle), range(middle, len(self.rows))


def benchmarks(data: Path) -> Iterator[Benchmark]:
    def reworded(name: str, step: int = 1) -> dict[int, str]:
        rows = enumerate(read_records(str(data / "reworded" / f"{name}.jsonl")))
        return {step * k: row["text"] for k, row in rows if row["text"].strip()}

    yield Benchmark(
        "GSM8K", list(read_records(str(data / "tasks/gsm8k_test.jsonl"))), reworded("gsm8k_even_rows", 2)
    )
    rows = read_records(str(data / "tasks/HumanEval.jsonl.gz"))
    functions = [{"question": row["prompt"], "answer": row["canonical_solution"]} for row in rows]
    yield Benchmark("HumanEval, rewritten", functions, reworded("humaneval_python"))
    yield Benchmark("HumanEval, in C", functions, reworded("humaneval_c"))
    for subject in _SUBJECTS:
        with (data / f"benchmarks/mmlu/{subject}_test.csv").open(encoding="utf-8", newline="") as file:
            questions = [
                {"question": row[0], "answer": row[1 + "ABCD".index(row[5])]} for row in csv.reader(file)
            ]
        yield Benchmark(f"MMLU {subject.replace('_', ' ')}", questions, reworded(f"mmlu_{subject}"))


class Bench(NamedTuple):
    runtime: Runtime
    modes: dict[str, LeakSettings]

    def write(self, rows: Iterable[dict]) -> Path:
        return write_rows(Path(tempfile.mkdtemp(dir=self.runtime.state)) / "rows.jsonl", rows)

    def indexes(self, *evals: Path) -> list[EvalIndex]:
        sets = eval_sets(Project(), evals, self.runtime.state)
        return [build_index(sets, self.runtime, settings) for settings in self.modes.values()]

    def leaks(self, index: EvalIndex, *paths: Path) -> list[Leak]:
        domains = {str(k): Domain((str(path),)) for k, path in enumerate(paths)}
        files = [
            file for each in list_domains(domains, Trainer(), self.runtime).values() for file in each.files
        ]
        return [leak for found in scan(files, self.runtime, index) for leak in index.leaks(found.matches)]


def recall(bench: Bench, benchmark: Benchmark, hosts: list[str]) -> Iterator[list[object]]:
    """Plant each rewording in the middle of a page, with an empty page between one and the next."""
    rng, rows = random.Random(0), []
    for text in benchmark.reworded.values():
        lines = rng.choice(hosts).splitlines(keepends=True)
        lines.insert(len(lines) // 2, text + "\n")
        rows += [{"text": "".join(lines)}, {"text": "."}]
    planted, row_of = bench.write(rows), {item: 2 * k + 1 for k, item in enumerate(benchmark.reworded)}
    found = [
        {
            _row(leak)
            for leak in bench.leaks(index, planted)
            if row_of.get(_row(leak)) in {m.row for m in leak.matches}
        }
        for index in bench.indexes(bench.write(benchmark.rows))
    ]
    for name, half in zip(("first", "second"), benchmark.halves, strict=True):
        items = benchmark.reworded.keys() & half
        yield [benchmark.name, name, len(items), *(f"{len(each & items) / len(items):.1%}" for each in found)]


def same_style(bench: Bench, benchmark: Benchmark) -> Iterator[list[object]]:
    """Index one half and search the other. Then hold each item of the whole set against all the others."""
    whole = bench.indexes(bench.write(benchmark.rows))
    everything = benchmark.texts(range(len(benchmark.rows)))
    batch = Batch(*joined([text.encode() for _, text in everything]), np.arange(len(everything)) + 1)
    against_all = [
        {
            match.detail[0]
            for match in index.inspect(batch)
            if match.detail[0] != everything[batch.offsets.searchsorted(match.span.start, "right") - 1][0]
        }
        for index in whole
    ]
    for name, half, other in zip(("first", "second"), benchmark.halves, benchmark.halves[::-1], strict=True):
        innocent = benchmark.texts(other)
        path = bench.write({"text": text} for _, text in innocent)
        indexes = bench.indexes(bench.write(benchmark.rows[k] for k in half))
        flagged = (len({leak.item for leak in bench.leaks(index, path)}) for index in indexes)
        yield [benchmark.name, name, len(half), f"the other half: {len(innocent):,}", *flagged]
        flagged = (len(each & set(half)) for each in against_all)
        yield [benchmark.name, name, len(half), f"all others: {len(everything) - 1:,}", *flagged]


def other_text(bench: Bench, corpus: Path, data: Path) -> Iterator[list[object]]:
    """Search real text for the items of every benchmark, and print each that is flagged as reworded."""
    tasks = (data / "tasks/gsm8k_test.jsonl", data / "tasks/HumanEval.jsonl.gz", data / _BFCL)
    indexes = bench.indexes(*tasks, *sorted((data / "benchmarks").iterdir()))
    for name, paths in (("the corpus", _domains(corpus)), ("The Pile's sample", [data / "pile"])):
        found = [bench.leaks(index, *paths) for index in indexes]
        for leak in (leak for leak in found[-1] if leak.kind == "reworded"):
            print(f"{name}: {leak.item}: {leak.excerpt!r}")
        yield [name, indexes[0].items, *(len({leak.item for leak in leaks}) for leaks in found)]


def cost(bench: Bench, options: argparse.Namespace) -> Iterator[list[object]]:
    """Time the whole `verify` with an empty `.mixkit/`: the median of three, with the modes taken in turn."""
    scratch, data = bench.runtime.state, options.data.absolute()
    texts = [
        json.dumps(page, ensure_ascii=False).encode()
        for page in pages(_domains(options.corpus), bench.runtime)
    ]
    write_arm(scratch / "arm" / "pages", texts, options.cost)
    evals = [data / "tasks/gsm8k_test.jsonl", data / "tasks/HumanEval.jsonl.gz", data / _BFCL]
    if options.items:
        evals = [scratch / "large.jsonl"]
        write_eval_set(evals[0], texts, 900 * options.items)
    costs = {name: [] for name in bench.modes}
    for name, settings in [*bench.modes.items()] * 3:
        flags = [f"--eval={path}" for path in evals] + ["--no-reworded"] * (not settings.reworded)
        flags += [f"--reworded-model={settings.reworded_model}"] if settings.reworded_model else []
        shutil.rmtree(scratch / ".mixkit", ignore_errors=True)
        costs[name].append(measure([*MIXKIT, "verify", "arm", *flags], scratch, allow=(0, 1)))
    for name, runs in costs.items():
        run = sorted(runs, key=lambda run: run.wall_s)[1]
        yield [name, format_size(options.cost), f"{run.wall_s:.1f}", f"{run.cpu_s:.1f}", f"{run.peak_mb:.0f}"]


def _domains(corpus: Path) -> list[Path]:
    return sorted(path for path in corpus.iterdir() if path.is_dir())


def _row(leak: Leak) -> int:
    return int(leak.item.rpartition(":")[2])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", help="also measure with this embedding model")
    parser.add_argument("--cost", type=parse_size, help="instead, time `verify` on this much text")
    parser.add_argument("--items", type=int, help="with --cost, look for this many made-up items")
    parser.add_argument("--scratch", type=Path)
    options = parser.parse_args()
    modes = {"copies alone": LeakSettings(reworded=False), "no model": LeakSettings()}
    modes |= {"with the model": LeakSettings(reworded_model=options.model)} if options.model else {}
    with tempfile.TemporaryDirectory(dir=options.scratch) as folder, Runtime(folder) as runtime:
        bench = Bench(runtime, modes)
        if options.cost:
            print_table(["Search", "Text", "wall (s)", "CPU (s)", "peak (MB)"], cost(bench, options))
            return
        hosts, sets = list(pages([options.corpus / "prose"], runtime)), list(benchmarks(options.data))
        rows = (row for each in sets for row in recall(bench, each, hosts))
        print_table(["Found", "half", "rewordings", *modes], rows)
        rows = (row for each in sets for row in same_style(bench, each))
        print_table(["Flagged", "half", "items", "innocent texts", *modes], rows)
        print_table(["Flagged in", "items", *modes], list(other_text(bench, options.corpus, options.data)))


if __name__ == "__main__":
    main()
