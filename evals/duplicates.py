"""Hold `inspect`'s duplicate shares and overlaps against exact counts of planted copies, and time it.

    python evals/duplicates.py accuracy DATA [--seeds 3]
    python evals/duplicates.py speed CORPUS [--megabytes 250 1000] [--domains 4 32]
    python evals/duplicates.py build CORPUS [--megabytes 250]

`accuracy` plants copies of the Pile sample's documents. The others make documents of a corpus's shuffled
lines, of which a fifth are then copies.
"""

import argparse
import html
import json
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from shuffled import Shuffler
from timing import MIXKIT, measure, print_table

import mixkit
from mixkit.corpus import read_records
from mixkit.runtime import Runtime

_SOURCES = (
    "pile_cc",
    "wikipedia_en",
    "nih_exporter",
    "pubmed_abstracts",
    "stackexchange",
    "uspto_backgrounds",
)
_SHARD_DOCUMENTS, _LINES, _COPIES = 4000, 80, 0.2


def changed(share: float):
    def change(text: str, rng: np.random.Generator) -> str:
        return " ".join(f"w{rng.integers(999)}" if rng.random() < share else word for word in text.split(" "))

    return change


def as_html(text: str, _: np.random.Generator) -> str:
    body = "".join(f'<p class="text">{html.escape(line)}</p>\n' for line in text.splitlines())
    return f'<html><body><nav><a href="/">Home</a> <a href="/about">About us</a></nav>{body}</body></html>'


KINDS = {
    "none": None,
    "exact": lambda text, _: text,
    "lower case, wrapped again": lambda text, _: "\n".join(text.lower().split()),
    "as HTML": as_html,
    "a header and a footer added": lambda text, rng: (
        f"Posted on day {rng.integers(365)}.\n{text}\nShare this!"
    ),
    "1% of words changed": changed(0.01),
    "5% of words changed": changed(0.05),
    "10% of words changed": changed(0.1),
}


def planted(texts: list[str], copy, seed: int) -> list[tuple[float, float]]:
    """Give the true and the estimated duplicate share of `a`, and overlap of each domain with the other."""
    rng = np.random.default_rng(seed)
    first, second = np.array_split(np.array(texts, object)[rng.permutation(len(texts))], 2)
    within, across = (first[: len(first) // 3], first[len(first) // 2 :]) if copy else ([], [])
    copies, moved = ([copy(text, rng) for text in some] for some in (within, across))
    domains = {"a": [*first, *copies], "b": [*second, *moved]}
    with tempfile.TemporaryDirectory() as folder, Runtime(Path(folder, ".mixkit")) as runtime:
        for name, own in domains.items():
            Path(folder, f"{name}.jsonl").write_text("".join(json.dumps({"text": it}) + "\n" for it in own))
        project = mixkit.Project(domains={name: f"{folder}/{name}.jsonl" for name in domains})
        a, b = mixkit.inspect_domains(project, runtime=runtime).values()

    def share(part, name: str) -> float:
        return sum(len(text.encode()) + 1 for text in part) / {"a": a, "b": b}[name].text_bytes

    return [
        (share(copies, "a"), a.duplicate_share),
        (share(across, "a"), a.overlap["b"]),
        (share(moved, "b"), b.overlap["a"]),
    ]


def accuracy(options) -> None:
    paths = (options.data / f"pile/{name}.jsonl.zst" for name in _SOURCES)
    texts = list(dict.fromkeys(row["text"] for path in paths for row in read_records(str(path))))

    def rows() -> Iterator[list[str]]:
        for name, copy in KINDS.items():
            runs = np.array([planted(texts, copy, seed) for seed in range(options.seeds)])
            worst = np.abs(runs[..., 1] - runs[..., 0]).max()
            yield [
                name,
                *(f"{true:.1%} / {found:.1%}" for true, found in runs.mean(axis=0)),
                f"{100 * worst:.1f}",
            ]

    headers = ("duplicate share", "a in b", "b in a")
    print_table(["copies", *(f"{each}, planted / found" for each in headers), "worst error, points"], rows())


def write_corpus(shuffler: Shuffler, folder: Path, megabytes: int, domains: int) -> list[str]:
    """Write Parquet shards, in each of which a fifth of the rows copy others. Return the flags for them."""
    rng, flags = np.random.default_rng(0), []
    for domain in range(domains):
        (own := folder / f"d{domain}").mkdir(parents=True)
        flags.append(f"--corpus=d{domain}={own}")
        left = megabytes * 1e6 / domains
        while left > 0:
            texts = shuffler.documents(min(_SHARD_DOCUMENTS, int(left / 5000) + 10), _LINES)
            copies = rng.integers(len(texts), size=round(len(texts) * _COPIES / (1 - _COPIES)))
            texts = texts.take(rng.permutation(np.r_[: len(texts), copies]))
            pq.write_table(pa.table({"text": texts}), own / f"{int(left)}.parquet", row_group_size=500)
            left -= texts.nbytes
    return flags


def timed(options, commands: dict[str, tuple[str, ...]]) -> None:
    def rows(folder: Path) -> Iterator[list[object]]:
        shuffler = Shuffler(options.corpus, folder / "state")
        for megabytes in options.megabytes:
            for domains in options.domains:
                flags, row = write_corpus(shuffler, folder / "run", megabytes, domains), [megabytes, domains]
                for name, command in commands.items():
                    if "again" not in name:
                        shutil.rmtree(folder / "run/.mixkit", ignore_errors=True)
                    cost = measure([*MIXKIT, *command, *flags], folder / "run")
                    row.append(f"{cost.wall_s:.1f} s, {cost.cpu_s:.1f} CPU s, {cost.peak_mb:.0f} MB")
                shutil.rmtree(folder / "run")
                yield row

    with tempfile.TemporaryDirectory() as folder:
        print_table(["text, MB", "domains", *commands], rows(Path(folder)))


def speed(options) -> None:
    measured = ("inspect", "--duplicates")
    timed(
        options, {"`--no-duplicates`": ("inspect", "--no-duplicates"), "first": measured, "again": measured}
    )


def build(options) -> None:
    commands = {
        f"{trainer}, {setting}": (
            "build-arm",
            "--price=size",
            f"--size={options.megabytes[0] // 2}MB",
            f"--for={trainer}",
            f"--duplicates={setting}",
            f"--out=arms/{trainer}-{setting}",
        )
        for trainer in ("folder", "stream")
        for setting in ("keep", "drop")
    }
    timed(options, commands)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    for run in (accuracy, speed, build):
        command = commands.add_parser(run.__name__)
        command.set_defaults(run=run)
        command.add_argument("data" if run is accuracy else "corpus", type=Path)
        if run is accuracy:
            command.add_argument("--seeds", type=int, default=3)
        else:
            command.add_argument("--megabytes", type=int, nargs="+", default=[250])
            command.add_argument("--domains", type=int, nargs="+", default=[4])
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
