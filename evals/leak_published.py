"""Read the published benchmarks for planting. Each has its own reader here, as mixkit's is under test."""

import csv
import gzip
import json
from collections.abc import Callable, Iterator
from pathlib import Path

import pyarrow as pa
from leak_inputs import Planted


def _lines(path: Path) -> list[dict]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        return list(map(json.loads, file))


def _arrow(folder: Path) -> list[dict]:
    return pa.ipc.open_stream(next(folder.glob("*.arrow"))).read_all().to_pylist()


def _choice(question: str, choices: list[str], right: int, context: str = "") -> Planted:
    return Planted(question, choices[right], {}, context, tuple(choices))


def _arc(path: Path) -> Iterator[Planted]:
    for row in _arrow(path):
        right = row["choices"]["label"].index(row["answerKey"])
        yield _choice(row.get("question") or row["question_stem"], row["choices"]["text"], right)


def _drop(path: Path) -> Iterator[Planted]:
    for entry in json.loads(path.read_bytes()).values():
        for pair in entry["qa_pairs"]:
            number, spans, date = (pair["answer"][key] for key in ("number", "spans", "date"))
            answer = number or ", ".join(spans) or " ".join(date.values())
            yield Planted(pair["question"], answer, {}, entry["passage"])


def _mgsm(path: Path) -> Iterator[Planted]:
    return (Planted(*line.split("\t"), {}) for line in path.read_text("utf-8").splitlines())


def _mmlu(path: Path) -> Iterator[Planted]:
    for subject in sorted(path.iterdir()):
        with subject.open(encoding="utf-8", newline="") as file:
            for question, *choices, letter in csv.reader(file):
                is_passage = question.startswith("This question refers")
                context, _, question = question.strip().rpartition("\n") if is_passage else ("", "", question)
                yield _choice(question, choices, "ABCD".index(letter), context)


def _olmes(path: Path) -> Iterator[Planted]:
    for doc in {row["native_id"]: row["doc"] for row in _lines(path / "requests.jsonl.gz")}.values():
        question = doc["query"].removeprefix("Question: ").removesuffix("\nAnswer:")
        yield _choice(question, doc["choices"], doc["gold"])


def _social_iqa(path: Path) -> Iterator[Planted]:
    for row in _arrow(path):
        choices = [row[f"answer{letter}"] for letter in "ABC"]
        yield _choice(row["question"], choices, int(row["label"]) - 1, row["context"])


def _squad(path: Path) -> Iterator[Planted]:
    for article in json.loads(path.read_bytes())["data"]:
        for paragraph in article["paragraphs"]:
            for pair in paragraph["qas"]:
                yield Planted(pair["question"], pair["answers"][0]["text"], {}, paragraph["context"])


READERS: dict[str, Callable[[Path], Iterator[Planted]]] = {
    "arc_challenge": _arc,
    "drop.json": _drop,
    "hellaswag.jsonl": lambda path: (_choice(r["context"], r["endings"], r["label"]) for r in _lines(path)),
    "lambada.jsonl": lambda path: (Planted(r["context"], r["continuation"], {}) for r in _lines(path)),
    "mgsm_de.tsv": _mgsm,
    "mmlu": _mmlu,
    "olmes_arc_easy": _olmes,
    "openbookqa": _arc,
    "piqa": lambda path: (_choice(r["goal"], [r["sol1"], r["sol2"]], r["label"]) for r in _arrow(path)),
    "social_iqa": _social_iqa,
    "winogrande": lambda path: (
        _choice(r["sentence"], [r["option1"], r["option2"]], int(r["answer"]) - 1) for r in _arrow(path)
    ),
    "xquad.en.json": _squad,
}
"""By the name of the benchmark's file or folder."""
