"""Have real trainers' loaders take what `mixkit export` prints, and measure the shares that come out.

    python evals/consumers.py TOKENIZER_FOLDER [--python LOADER=PYTHON ...] [--only LOADER ...] [--size 20MB]

Each domain is written in an alphabet of its own, so the shares are counted from the text that a loader gives,
with no record of mixkit's. The loaders are `datasets`, `datatrove`, `megatron` (megatron-core), `olmo`
(ai2-olmo-core), `levanter` (marin-levanter) and `mosaic` (mosaicml-streaming). They do not fit in one
environment, so `--python` names the interpreter that has each. `consumer_loaders.py` runs there.
TOKENIZER_FOLDER is GPT-2's, with a `tokenizer_config.json` that names its `eos_token` for Levanter.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from consumer_loaders import BATCH, LENGTH
from timing import print_table
from tokenizers import Tokenizer

from mixkit import Arm, Project, build_arm, export_weights
from mixkit.units import parse_size

SHARES = {"latin": 0.6, "cyrillic": 0.25, "digits": 0.15}
LATER_SHARES = {"latin": 0.1, "cyrillic": 0.2, "digits": 0.7}
ALPHABETS = {"latin": "etaoinshrdlu", "cyrillic": "оеаинтсрвлкм", "digits": "0123456789"}
WORDS_A_DOCUMENT = {"latin": 150, "cyrillic": 400, "digits": 60}
TOLERANCE = 0.02

# The layout, the export's target, the loader, and the function of consumer_loaders.py.
CASES = [
    ("folder", "datasets", "datasets", "datasets_cached"),
    ("folder", "datasets", "datasets", "datasets_streaming"),
    ("stream", "datasets", "datasets", "datasets_streaming"),
    ("stream", "datasets", "datasets", "datasets_by_node"),
    ("nanochat", "datasets", "datasets", "datasets_streaming"),
    ("stream", "datatrove", "datatrove", "datatrove_text"),
    ("nanotron", "nanotron", "datatrove", "datatrove_tokens"),
    ("folder", "megatron", "megatron", "megatron_blend"),
    ("megatron", "megatron", "megatron", "megatron_in_order"),
    ("megatron", "megatron", "megatron", "megatron_samples"),
    ("folder", "olmo-core", "olmo", "olmo_mixture"),
    ("olmo-core", "olmo-core", "olmo", "olmo_in_order"),
    ("folder", "mosaic", "mosaic", "mosaic_streams"),
    ("folder", "levanter", "levanter", "levanter_mixture"),
    ("nanochat", "levanter", "levanter", "levanter_mixture"),
    ("folder stages", "levanter", "levanter", "levanter_mixture"),
    ("stream stages", "levanter", "levanter", "levanter_mixture"),
    ("nanotron stages", "nanotron", "datatrove", "datatrove_tokens"),
]


def write_corpus(size):
    rng = np.random.default_rng(0)
    for name, alphabet in ALPHABETS.items():
        words = np.array(["".join(rng.choice(list(alphabet), rng.integers(3, 9))) for _ in range(20_000)])
        os.makedirs(f"corpus/{name}")
        for shard in range(8):
            with open(f"corpus/{name}/{shard}.jsonl", "w", encoding="utf-8") as file:
                while file.tell() < size / 8:
                    text = " ".join(rng.choice(words, 20 + int(rng.exponential(WORDS_A_DOCUMENT[name]))))
                    print(json.dumps({"text": text}, ensure_ascii=False), file=file)


def tokenise_folders(arm, tokenizer):
    """Do what a user does with a folder arm: tokenise each domain, with a token after each document."""
    end = tokenizer.token_to_id("<|endoftext|>")
    for folder in Path(arm).iterdir():
        texts = (json.loads(line)["text"] for path in sorted(folder.iterdir()) for line in path.open())
        ids = [each for text in texts for each in (*tokenizer.encode(text).ids, end)]
        os.makedirs(f"{arm}.tokenized/{folder.name}")
        np.array(ids, np.uint16).tofile(f"{arm}.tokenized/{folder.name}/0.npy")


def build(kind, name, size):
    """Build the arm, or the two stages, of one kind. Returns the project and the last arm."""
    layout, _, staged = kind.partition(" ")
    domains, arm = {each: f"corpus/{each}" for each in SHARES}, f"{layout}-later" if staged else layout
    project = Project(domains=domains, trainer={"name": layout, "tokenizer": name})
    later = Arm(shares=LATER_SHARES, size=size // 2, after=os.path.abspath(layout))
    for out, settings in {layout: Arm(shares=SHARES, size=size), **({arm: later} if staged else {})}.items():
        if not os.path.exists(out):
            build_arm(project, settings, out).gate.verified()
    return project, arm


def share_error(text, shares):
    """The largest distance of a domain's share of the bytes from what was asked for."""
    sizes = np.array([len("".join(re.findall(f"[{ALPHABETS[name]}]+ ?", text)).encode()) for name in shares])
    return abs(sizes / sizes.sum() - list(shares.values())).max()


def measure(case, project, arm, python, tokenizer):
    """Give a row for each part that the loader reads: a run, a rank, a stage or the validation set."""
    kind, target, _, function = case
    steps = {"step_tokens": LENGTH * BATCH, "sequence_length": LENGTH} if "stages" in kind else {}
    Path("export.txt").write_text(export_weights(project, arm, target, **steps).text)
    script = Path(__file__).with_name("consumer_loaders.py")
    done = subprocess.run(
        [python, script, function, "export.txt", "read.pickle"], capture_output=True, text=True
    )
    if done.returncode:
        print(done.stderr[-1500:], file=sys.stderr)
        yield [kind, function, "it raised", "", "", ""], False
        return
    parts = np.load("read.pickle", allow_pickle=True)
    texts = {part: read if isinstance(read, str) else tokenizer.decode(read) for part, read in parts.items()}
    for part, text in texts.items():
        if part == "validation":
            sample = [text[start : start + 100] for start in range(0, len(text) - 100, len(text) // 200)]
            is_apart = sample and not any(each in texts["run"] for each in sample)
            yield [kind, function, part, f"{len(text.encode()) / 1e6:.1f}", "", ""], bool(is_apart)
            continue
        shares, tenth = LATER_SHARES if part == "stage 2" else SHARES, len(text) // 10
        whole = share_error(text, shares)
        worst = max(share_error(text[start * tenth :][:tenth], shares) for start in range(10))
        figures = [f"{len(text.encode()) / 1e6:.1f}", f"{whole:.4f}", f"{worst:.4f}"]
        yield [kind, function, part, *figures], whole < TOLERANCE


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "tokenizer", type=os.path.abspath, help="GPT-2's, with eos_token in tokenizer_config.json"
    )
    parser.add_argument("--python", action="append", default=[], metavar="LOADER=PYTHON")
    parser.add_argument("--only", action="append", metavar="LOADER")
    parser.add_argument("--size", type=parse_size, default="20MB", help="text in each arm")
    options = parser.parse_args()
    pythons = {name: os.path.abspath(path) for name, path in (each.split("=") for each in options.python)}
    tokenizer = Tokenizer.from_file(os.path.join(options.tokenizer, "tokenizer.json")).compile()
    rows, failed = [], False
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        os.environ |= {"HF_HOME": f"{work}/hf", "HF_HUB_OFFLINE": "1", "JAX_PLATFORMS": "cpu"}
        write_corpus(options.size * 1.2)
        build("folder", options.tokenizer, options.size)
        tokenise_folders("folder", tokenizer)
        for case in (case for case in CASES if case[2] in (options.only or [case[2]])):
            project, arm = build(case[0], options.tokenizer, options.size)
            for row, passed in measure(case, project, arm, pythons.get(case[2], sys.executable), tokenizer):
                rows.append([*row, "ok" if passed else "WRONG"])
                failed |= not passed
                print(*rows[-1], file=sys.stderr)
    print_table(["arm", "loader", "part", "MB read", "share error", "in the worst tenth", "verdict"], rows)
    sys.exit(failed)


if __name__ == "__main__":
    main()
