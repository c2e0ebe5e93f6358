"""How many whole items of published benchmarks are found, and how many in a corpus that holds none.

    python evals/leak_recall.py CORPUS BENCHMARK... [--decon PYTHON] [--show]

Each BENCHMARK is one of `leak_published.READERS`, and mixkit reads it as it is. Every item is planted in each
form in a page of its own, and counts as found when that page is flagged for that very item. Of a form's
spellings, the worst is reported. The peers are given each item's question, right answer and passage.
False alarms are counted in `books`, `prose` and `qa`.
"""

import random
import string
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import islice
from pathlib import Path

from leak_accuracy import Pairs, Trial, find_leaks
from leak_inputs import Planted, pages, shared_arguments
from leak_published import READERS
from timing import print_table

from mixkit.runtime import Runtime

CLEAN_DOMAINS = ("books", "prose", "qa")
_PASSAGE_CHARACTERS = 200


def lettered(item: Planted, pattern: str) -> str:
    return "".join(map(pattern.format, string.ascii_uppercase, item.choices))


FORMS: dict[str, list[Callable[[Planted], str]]] = {
    "with its answer": [
        lambda it: f"{it.context}\n{it.question} {it.answer}",
        lambda it: f"{it.context}\nQuestion: {it.question}\nAnswer: {it.answer}",
    ],
    "with its choices": [
        lambda it: f"{it.context}\nQuestion: {it.question}" + lettered(it, "\n{}. {}"),
        lambda it: f"{it.context} {it.question}\nOptions:" + lettered(it, " ({}) {}"),
    ],
    "with its answer, without its context": [lambda it: f"Q: {it.question}\nA: {it.answer}"],
    "a shared passage alone": [lambda it: it.context],
}


def plants(items: list[Planted]) -> list[tuple[tuple[str, int], int, str]]:
    """List each form that applies to each item: its name and spelling, the item's number and the text."""
    holders = Counter(item.context for item in items)
    applies = [
        lambda it: True,
        lambda it: it.choices,
        lambda it: it.context,
        lambda it: holders[it.context] > 1 and len(it.context) >= _PASSAGE_CHARACTERS,
    ]
    return [
        ((name, spelling), number, form(item))
        for (name, forms), has_form in zip(FORMS.items(), applies, strict=True)
        for spelling, form in enumerate(forms)
        for number, item in enumerate(items)
        if has_form(item)
    ]


def flagged(trial: Trial, paths: list[Path], decon: str | None, runtime: Runtime) -> dict[str, Pairs]:
    found = {"mixkit": trial.mixkit(runtime, paths)}
    return found | ({"decon": trial.decon(decon), "13 words": trial.thirteen_words()} if decon else {})


def main() -> None:
    parser = shared_arguments(__doc__)
    parser.add_argument("--show", action="store_true", help="print what is missed and what is flagged")
    options, rng = parser.parse_args(), random.Random(0)
    benchmarks = {path: list(READERS[path.name](path)) for path in options.evals}
    folders = [options.corpus / name for name in CLEAN_DOMAINS]
    with tempfile.TemporaryDirectory() as scratch, Runtime(scratch) as runtime:
        filler = [page[:1000] for folder in folders for page in islice(pages([folder], runtime), 200)]
        rows = []
        for path, items in benchmarks.items():
            planted = plants(items)
            texts = [f"{rng.choice(filler)}\n{text}\n{rng.choice(filler)}" for *_, text in planted]
            found = flagged(Trial(items, texts, runtime.state), [path], options.decon, runtime)
            cells = []
            for form in FORMS:
                spellings = defaultdict(set)
                for row, ((name, spelling), number, _) in enumerate(planted):
                    if name == form:
                        spellings[spelling].add((number, row))
                shares = [
                    [len(pairs & each) / len(each) for each in spellings.values()] for pairs in found.values()
                ]
                cells.append(" / ".join(f"{100 * min(each):.1f}" for each in shares if each))
                for _, row in (
                    sorted(set().union(*spellings.values()) - found["mixkit"]) if options.show else ()
                ):
                    print(f"missed in {path.name}: {planted[row][2][-200:]!r}")
            others = sum(number != planted[row][1] for number, row in found["mixkit"] if row < len(items))
            rows.append([path.name, len(items), *cells, others])
        print_table([f"% found by {' / '.join(found)}", "items", *FORMS, "other items named"], rows)

        leaks, _ = find_leaks(list(benchmarks), folders, runtime)
        alarms = {"mixkit": len({leak.item for leak in leaks})}
        if options.decon:
            every = [item for items in benchmarks.values() for item in items]
            trial = Trial(every, list(pages(folders, runtime)), runtime.state)
            for name, pairs in (("decon", trial.decon(options.decon)), ("13 words", trial.thirteen_words())):
                alarms[name] = len({number for number, _ in pairs})
    print(f"\nItems found in {', '.join(CLEAN_DOMAINS)} as they are: {alarms}")
    for leak in leaks if options.show else ():
        print(leak.item, repr(leak.excerpt))


if __name__ == "__main__":
    main()
