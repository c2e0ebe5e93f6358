"""The whole `mixkit verify` command beside decon, on the same JSON Lines and cores.

    python evals/leak_speed.py CORPUS EVAL_FILE... [--decon PYTHON] [--sizes 130MB 2GB] [--scratch DIR]

The text is pages drawn at random from CORPUS, which holds one folder for each domain, in files of 32 MB.
Each run of mixkit starts with an empty `.mixkit/`, so it indexes the eval sets too; its kernels are compiled.
"""

import json
import random
import re
import shutil
import sys
import tempfile
from pathlib import Path

from leak_inputs import decon_command, pages, read_planted, shared_arguments
from timing import MIXKIT, measure, print_table

from mixkit.runtime import Runtime
from mixkit.units import format_size, parse_size

_FILE_BYTES = 32_500_000
_PYARROW = "import sys, glob, pyarrow.json as j\nfor p in glob.glob(sys.argv[1] + '/*'): j.read_json(p)"


def write_arm(folder: Path, texts: list[bytes], size: int) -> None:
    folder.mkdir(parents=True)
    rng = random.Random(0)
    for number in range(round(size / _FILE_BYTES) or 1):
        with (folder / f"{number:04}.jsonl").open("wb") as file:
            while file.tell() < min(size, _FILE_BYTES):
                file.write(b'{"id": "page/%d/%d", "text": %b}\n' % (number, file.tell(), rng.choice(texts)))


def write_eval_set(path: Path, texts: list[bytes], size: int) -> None:
    """Items of 40 and 110 words, in runs of five from random places, so that no two are alike."""
    rng = random.Random(0)
    words = [
        word for text in rng.sample(texts, 5000) for word in re.findall(r"[a-zA-Z]{2,12}", json.loads(text))
    ]
    runs = [" ".join(words[k : k + 5]) for k in range(0, len(words), 5)]
    with path.open("w") as file:
        for number in range(size // 900):
            question, answer = (" ".join(rng.choices(runs, k=count)) for count in (8, 22))
            file.write(f'{{"id": "large/{number}", "question": "{question}?", "answer": "{answer}."}}\n')


def large_eval_set(scratch: Path, texts: list[bytes], size: int) -> None:
    path = scratch / "large.jsonl"
    write_eval_set(path, texts, size)
    write_arm(scratch / "arm" / "pages", texts, _FILE_BYTES)
    costs = [measure([*MIXKIT, "verify", "arm", "--eval", path], scratch, allow=(0, 1)) for _ in range(2)]
    row = [
        format_size(path.stat().st_size),
        f"{costs[0].cpu_s:.0f}",
        f"{costs[0].peak_mb:.0f}",
        f"{costs[1].cpu_s:.1f}",
    ]
    print_table(["Eval set", "verify, with indexing (CPU s)", "peak (MB)", "again (CPU s)"], [row])


def main() -> None:
    parser = shared_arguments(__doc__)
    parser.add_argument("--sizes", type=parse_size, nargs="+", default=[130_000_000, 2_000_000_000])
    parser.add_argument("--large-eval", type=parse_size, help="instead, index an eval set of this size")
    parser.add_argument("--scratch", type=Path)
    options = parser.parse_args()
    items = [item for path in options.evals for item in read_planted(path)]
    flags = [word for path in options.evals for word in ("--eval", path.absolute())]
    rows = []
    with tempfile.TemporaryDirectory(dir=options.scratch) as folder, Runtime(folder) as runtime:
        scratch, domains = runtime.state, sorted(path for path in options.corpus.iterdir() if path.is_dir())
        texts = [json.dumps(page, ensure_ascii=False).encode() for page in pages(domains, runtime)]
        if options.large_eval:
            large_eval_set(scratch, texts, options.large_eval)
            return
        for size in options.sizes:
            data = scratch / "arm" / "pages"
            write_arm(data, texts, size)
            verify, costs = [*MIXKIT, "verify", data.parent, *flags], []
            for _ in range(3):
                shutil.rmtree(scratch / ".mixkit", ignore_errors=True)
                costs.append(measure(verify, scratch))
            cold = sorted(cost.wall_s for cost in costs)[1]
            again, floor = measure(verify, scratch), measure([sys.executable, "-c", _PYARROW, data])
            rows.append(
                [format_size(size), f"{cold:.2f}", f"{again.wall_s:.2f}", f"{floor.wall_s:.2f}", "", ""]
            )
            if options.decon:
                peer = measure(decon_command(options.decon, data, items, scratch)).wall_s
                rows[-1][-2:] = f"{peer:.1f}", f"{peer / cold:.1f}"
            shutil.rmtree(data)
    print_table(
        ["JSON Lines", "verify (s)", "again (s)", "pyarrow reads it (s)", "decon (s)", "decon / verify"], rows
    )


if __name__ == "__main__":
    main()
