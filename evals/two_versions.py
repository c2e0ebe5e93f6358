"""Time this checkout beside another one, command by command, to see what a change costs.

Usage: python evals/two_versions.py OTHER_CHECKOUT CORPUS EVAL_SET [--repeats N]

The two take turns, each from an empty state folder, and the best time of each is shown.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from timing import MIXKIT, measure, print_table


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("other", "corpus", "eval_set"):
        parser.add_argument(name, type=lambda path: Path(path).resolve())
    parser.add_argument("--repeats", type=int, default=5)
    given = parser.parse_args()
    corpus = [f"--corpus={folder.name}={folder}" for folder in sorted(given.corpus.iterdir())]
    build = ["build-arm", *corpus, "--eval", given.eval_set, "--out", "arm"]
    commands = {
        "anchors": ["anchors", *corpus],
        "build-arm, for a run of 25.6 MB": [*build, "--price=uniform", "--run-bytes=25.6MB"],
        "build-arm, by size": [*build, "--price=size"],
        "verify, that arm": ["verify", "arm"],
    }
    checkouts = (given.other, Path(__file__).resolve().parents[1])
    times = {(name, checkout): [] for name in commands for checkout in checkouts}
    for _ in range(given.repeats + 1):  # the first round also compiles the kernels
        for checkout in checkouts:
            with tempfile.TemporaryDirectory() as work:
                for name, command in commands.items():
                    shutil.rmtree(f"{work}/.mixkit", ignore_errors=True)
                    cost = measure(["env", f"PYTHONPATH={checkout}", *MIXKIT, *command], Path(work))
                    times[name, checkout].append(cost.wall_s)
    rows = []
    for name in commands:
        other, this = (min(times[name, checkout][1:]) for checkout in checkouts)
        rows.append([name, f"{other:.2f}", f"{this:.2f}", f"{this / other - 1:+.0%}"])
    print_table(["command", "other, s", "this, s", "change"], rows)


if __name__ == "__main__":
    main()
