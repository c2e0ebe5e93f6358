import json
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest

ALPHABETS = {"code": "abcdef(){}=_", "prose": "etaoinshrdlu", "tables": "0123456789.|"}


def lines(domain, count, seed=0):
    """Lines of words from a vocabulary that is the domain's own, so that more of them teach more."""
    letters = np.random.default_rng(0).choice(list(ALPHABETS[domain]), (3000, 5))
    words = np.array(["".join(word) for word in letters])
    return [" ".join(line) for line in np.random.default_rng(seed + 1).choice(words, (count, 10))]


@pytest.fixture
def corpora():
    """Three one-file corpora of 120 kB, and a task that resembles each."""
    for name in ALPHABETS:
        Path(f"{name}.txt").write_text("\n".join(lines(name, 2000)) + "\n")
        items = [{"prompt": line[:17], "answer": line[18:]} for line in lines(name, 50, seed=1)]
        Path(f"{name}-task.jsonl").write_text("".join(json.dumps(item) + "\n" for item in items))
    return [word for name in ALPHABETS for word in ("--corpus", f"{name}={name}.txt")]


@pytest.fixture
def write_lines(corpora):
    """Replace a corpus with other lines, each of which has some words of each of these domains."""

    def write(path, domains, seed):
        rows = zip(*(lines(name, 2000 // len(domains), seed) for name in domains), strict=True)
        Path(path).write_text("".join(" ".join(row) + "\n" for row in rows))

    return write


@pytest.fixture
def command(corpora):
    return ["search", *corpora, "--proxy-steps", "12", "--out", "report.jsonl"]


@pytest.fixture
def search(cli, command):
    """Run a search of that many runs, with more flags. The result also has the report's `rows`."""

    def run(runs, *flags, exit_code=0):
        result = cli(*command, "--proxy-runs", runs, *flags)
        assert result.exit_code == exit_code, result.output
        report, best = Path("report.jsonl"), Path("automix-recommendation.json")
        result.rows = (
            [json.loads(line) for line in report.read_text().splitlines()] if report.exists() else []
        )
        result.best = json.loads(best.read_text()) if exit_code == 0 else None
        return result

    return run


@pytest.fixture
def trainer():
    """Flags for `trainer.py`, whose runs meet the given fates: `trainer({"2": "crash"})`, by seed."""
    words = shlex.join([sys.executable, "-S", str(Path(__file__).with_name("trainer.py"))])

    def flags(plan=None, prior=False):
        Path("plan.json").write_text(json.dumps(plan or {}))
        return [
            "--trainer",
            words + " {arm} {steps} {seed} {out}",
            "--counter-prior" if prior else "--no-counter-prior",
        ]

    return flags
