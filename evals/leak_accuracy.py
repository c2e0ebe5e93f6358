"""How many planted eval items are found, and what is flagged that was not planted.

    python evals/leak_accuracy.py CORPUS EVAL_FILE... [--decon PYTHON] [--show]

CORPUS holds one folder for each domain. Every item of each eval file is planted, in each form, in the middle
of its own page of the corpus's text. For problems in the same style, the even rows are the eval set and the
odd rows the training text. The peers are decon, given a Python that has it, and any 13 words in a row.
"""

import argparse
import html
import json
import random
import re
import tempfile
import textwrap
from collections.abc import Callable
from itertools import islice
from pathlib import Path

from leak_inputs import Planted, decon_command, pages, read_planted, shared_arguments, write_rows
from timing import measure, print_table

from mixkit.config import Domain, Project, Trainer
from mixkit.corpus import list_domains, scan
from mixkit.leaks import EvalIndex, Leak, build_index, eval_sets
from mixkit.runtime import Runtime

Pairs = set[tuple[int, int]]
"""An item and the training row that holds it, both from 0."""

_OTHER_WORDS = ("certain", "several", "blue", "then", "around", "42", "another", "quickly", "its", "together")


def edited(text: str, every: int, rng: random.Random) -> str:
    """One word in `every` replaced, and at least one. Each ideograph is half a word."""
    words = list(re.finditer(r"[\u3400-\u9fff]{1,2}|[^\W\u3400-\u9fff]+", text))
    for word in words[rng.randrange(min(every, len(words))) :: every][::-1]:
        text = text[: word.start()] + rng.choice(_OTHER_WORDS) + text[word.end() :]
    return text


def whole(item: Planted) -> str:
    return f"{item.question}\n{item.answer}"


FORMS: dict[str, Callable[[Planted, random.Random], str]] = {
    "verbatim": lambda item, rng: whole(item),
    "question alone": lambda item, rng: item.question,
    "re-wrapped": lambda item, rng: textwrap.fill(whole(item), 37),
    "upper case": lambda item, rng: whole(item).upper(),
    "curly quotes": lambda item, rng: whole(item).replace("'", "’").replace('"', "“"),
    "the row as JSON": lambda item, rng: json.dumps(item.record),
    "HTML": lambda item, rng: html.escape(whole(item)).replace("\n", "<br>"),
    "1 word in 15 changed": lambda item, rng: edited(whole(item), 15, rng),
    "1 word in 8 changed": lambda item, rng: edited(whole(item), 8, rng),
    "question alone, 1 in 15 changed": lambda item, rng: edited(item.question, 15, rng),
}


def find_leaks(evals: list[Path], folders: list[Path], runtime: Runtime) -> tuple[list[Leak], EvalIndex]:
    index = build_index(eval_sets(Project(), evals, runtime.state), runtime)
    listings = list_domains({path.name: Domain((str(path),)) for path in folders}, Trainer(), runtime)
    scans = scan([file for listing in listings.values() for file in listing.files], runtime, index)
    return [leak for found in scans for leak in index.leaks(found.matches)], index


class Trial:
    """One eval set and one training file, shown to each tool."""

    def __init__(self, items: list[Planted], texts: list[str], scratch: Path) -> None:
        self.items, self.texts, self.scratch = items, texts, Path(tempfile.mkdtemp(dir=scratch))
        # Spacer rows keep neighbouring leaks of one item apart.
        rows = ({"text": part} for text in texts for part in (text, "-"))
        self.training = write_rows(self.scratch / "training" / "rows.jsonl", rows).parent
        self.too_short = 0

    def mixkit(self, runtime: Runtime, published: list[Path] | None = None) -> Pairs:
        """Look for the items' own rows, or for the `published` files that they were read from."""
        paths = published or [write_rows(self.scratch / "eval.jsonl", (item.record for item in self.items))]
        leaks, index = find_leaks(paths, [self.training], runtime)
        self.too_short = len(index.too_short)
        numbers = {item: number for number, item in enumerate(index.item_ids(index.files))}
        return {(numbers[leak.item], match.row // 2) for leak in leaks for match in leak.matches}

    def decon(self, python: str) -> Pairs:
        measure(decon_command(python, self.training, self.items, self.scratch))
        lines = (line for path in (self.scratch / "report").glob("*.jsonl") for line in path.open())
        return {(row["eval_instance_index"], row["training_line"] // 2) for row in map(json.loads, lines)}

    def thirteen_words(self) -> Pairs:
        def runs(text: str) -> set[tuple[str, ...]]:
            words = re.findall(r"\w+", text.lower())
            return set(zip(*(words[k:] for k in range(13)), strict=False))

        holders: dict[tuple[str, ...], list[int]] = {}
        for number, item in enumerate(self.items):
            for run in runs(f"{item.context}\n{whole(item)}"):
                holders.setdefault(run, []).append(number)
        return {
            (k, row)
            for row, text in enumerate(self.texts)
            for run in runs(text)
            for k in holders.get(run, ())
        }


def compare(path: Path, filler: list[str], options: argparse.Namespace, runtime: Runtime) -> None:
    items, rng, scratch = read_planted(path), random.Random(0), runtime.state
    tools: dict[str, Callable[[Trial], Pairs]] = {"mixkit": lambda trial: trial.mixkit(runtime)}
    if options.decon:
        tools |= {"decon": lambda trial: trial.decon(options.decon), "13 words": Trial.thirteen_words}
    texts = []
    for form in FORMS.values():
        for item in items:
            before, _, after = rng.choice(filler).partition("\n\n")
            texts.append(f"{before}\n{form(item, rng)}\n{after}")
    planted = Trial(items, texts, scratch)
    halves = Trial(items[::2], [whole(item) for item in items[1::2]], scratch)
    found = {name: tool(planted) for name, tool in tools.items()}
    flagged = {name: tool(halves) for name, tool in tools.items()}
    rows = []
    for place, form in enumerate(FORMS):
        wanted = {(k, place * len(items) + k) for k in range(len(items))}
        rows.append([form, *(f"{len(pairs & wanted) / len(items):.1%}" for pairs in found.values())])
        if options.show and "changed" not in form:
            print(*(f"missed, {form}: {items[k].question!r}\n" for k, _ in wanted - found["mixkit"]), end="")
    counts = (len({row for _, row in pairs}) for pairs in flagged.values())
    rows.append([f"same style: rows flagged of {len(halves.texts)}", *counts])
    for k, row in sorted(flagged["mixkit"]) if options.show else ():
        print(f"same style: {halves.items[k].question[:300]!r}\n      with: {halves.texts[row][:300]!r}")
    print_table([f"{path.name}: {len(items)} items, {planted.too_short} too short", *tools], rows)


def main() -> None:
    parser = shared_arguments(__doc__)
    parser.add_argument("--show", action="store_true", help="print what is missed and what is flagged")
    options = parser.parse_args()
    domains = sorted(path for path in options.corpus.iterdir() if path.is_dir())
    with tempfile.TemporaryDirectory() as scratch, Runtime(scratch) as runtime:
        filler = [page for domain in domains for page in islice(pages([domain], runtime), 200)]
        for path in options.evals:
            compare(path, filler, options, runtime)
        leaks, _ = find_leaks(options.evals, domains, runtime)
    print(f"\nFound in the corpus as it is: {len({leak.item for leak in leaks})} items")
    for leak in leaks if options.show else ():
        print(leak.item, repr(leak.excerpt))


if __name__ == "__main__":
    main()
