"""What the leak benchmarks share: eval items, pages of real text, and a way to run decon on both.

Ai2's decon is the package `decontaminate`, which needs Python 3.12. `--decon` names a Python that has it.
"""

import argparse
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from mixkit.config import Domain, Trainer
from mixkit.corpus import leaves, list_domains, read, read_records
from mixkit.runtime import Runtime

PAGE_CHARACTERS = 4000
_DECON = "import decon, sys; decon.detect(decon.Config(*sys.argv[1:]))"


class Planted(NamedTuple):
    """The text to plant for an eval row. It is read without mixkit's own items, which are under test."""

    question: str
    answer: str
    record: dict
    context: str = ""
    choices: tuple[str, ...] = ()


def shared_arguments(usage: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=usage, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("evals", type=Path, nargs="+")
    parser.add_argument("--decon", metavar="PYTHON")
    return parser


def read_planted(path: Path) -> list[Planted]:
    """The first string with a question's name, and the answer, solution or choices."""
    items = []
    for record in read_records(str(path)):
        strings = list(leaves(record))
        question = next(
            text for name, text in strings if re.search("^(question|prompt|query)(.content)?$", name)
        )
        answers = [text for name, text in strings if re.search("^answer|solution$|^options|^choices", name)]
        items.append(Planted(question, "\n".join(answers), record))
    return items


def pages(folders: Iterable[Path], runtime: Runtime) -> Iterator[str]:
    """The folders' text, cut at line ends into pages."""
    listings = list_domains(
        {str(k): Domain((str(path),)) for k, path in enumerate(folders)}, Trainer(), runtime
    )
    for file in (file for listing in listings.values() for file in listing.files):
        for batch in read(file):
            text = batch.data.tobytes().decode(errors="ignore")
            yield from re.findall(rf"(?s:.{{{PAGE_CHARACTERS}}}).*\n?", text)


def write_rows(path: Path, rows: Iterable[dict]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row, ensure_ascii=False, default=str) + "\n" for row in rows)
    return path


def decon_command(python: str, training: Path, items: list[Planted], scratch: Path) -> list[object]:
    """decon with its default settings. It writes its report to `scratch / "report"`."""
    rows = (
        {
            "eval_key": "eval",
            "eval_instance_index": k,
            "doc_id": k + 1,
            "split": "test",
            "fingerprint": str(k),
        }
        | {"question": item.question}
        | ({"answer": item.answer} if item.answer else {})
        | ({"passage": item.context} if item.context else {})
        for k, item in enumerate(items)
    )
    write_rows(scratch / "evals" / "eval.jsonl", rows)
    return [python, "-c", _DECON, training, scratch / "evals", scratch / "report"]
