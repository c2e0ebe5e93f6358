"""Train the transformer on a mix and score it, and keep the scores so that a benchmark can resume."""

import json
import time
from dataclasses import replace

import numpy as np

from mixkit import Project
from mixkit.arms import load_pool
from mixkit.benchmarks.scored_text import ScoredText, task_text
from mixkit.config import Task
from mixkit.corpus import read_records
from mixkit.search.arm_builder import ArmBuilder
from mixkit.search.proxies import make_proxy
from mixkit.search.setup import texts_digest
from mixkit.seeds import fingerprint

TASKS = {"gsm8k": "gsm8k_test.jsonl", "humaneval": "HumanEval.jsonl.gz", "bfcl": "bfcl"}
SCORED = 100_000  # bytes from the front of each text
_ITEMS, _UNSEEN_BYTES = 80, 12_000


def pile(data):
    files = sorted((data / "pile").iterdir())
    return {file.name.split(".")[0]: [row["text"] for row in read_records(file)] for file in files}


def write_rows(path, texts):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    return path


def sample_of(documents, size):
    """Score the starts of some documents, `size` bytes in all."""
    data = b"\n".join(text.encode()[: max(size // len(documents), 500)] for text in documents)[:size]
    return ScoredText(data, np.ones(len(data), bool))


def pile_project(data, work, runtime):
    """Make a project of the Pile sample, with 80 items each of three benchmarks as its tasks.

    Also give what no method sees: 80 other items of each, and an eighth of each domain's documents.
    """
    domains, tasks, evals, items, unseen = {}, {}, {}, {}, {}
    for name, texts in pile(data).items():
        aside = texts[1::8]
        domains[name] = write_rows(work / f"{name}.jsonl", [text for text in texts if text not in aside])
        unseen[name] = sample_of(aside, _UNSEEN_BYTES)
    files = {name: data / "tasks" / TASKS[name] for name in ("gsm8k", "humaneval")}
    for name, file in (files | {"hellaswag": data / "benchmarks" / "hellaswag.jsonl"}).items():
        rows = [json.dumps(row) + "\n" for row in read_records(file)][: 2 * _ITEMS]
        tasks[name], evals[f"other {name}"] = paths = [work / f"{name}-{half}.jsonl" for half in range(2)]
        for half, path in enumerate(paths):
            path.write_text("".join(rows[half::2]))
        items[f"other {name}"] = task_text(name, Task(path=str(paths[1])), runtime)
    return Project(domains=domains, tasks=tasks, evals=evals), items, unseen


class Trained:
    """Runs of the transformer on one project's domains, scored on `texts`."""

    def __init__(self, project, texts, runtime, preset="tiny", device="auto"):
        project = replace(project, search={"proxy": "transformer", "preset": preset, "device": device})
        self.builder, self.proxy = (
            ArmBuilder(load_pool(project, runtime), runtime),
            make_proxy(project, texts),
        )
        self.folder, self.key = runtime.state.parent / "trained", (preset, texts_digest(texts))

    def losses(self, ratio, steps, seed):
        """Give each text's bits per byte, after a run with its own draw of text."""
        rounded = {name: round(share, 6) for name, share in ratio.items()}

        def run():
            builder = self.builder.redrawn(seed)
            arm = builder.arm(ratio, steps * builder.project.trainer.step_bytes, self.folder / "arm")
            return {name: each.value for name, each in self.proxy.run(arm, steps, seed, self.folder).items()}

        return kept(self.folder / f"{fingerprint(self.key, rounded, steps, seed)}.json", run)[0]

    def means(self, ratio, steps, seeds, names):
        """Give each seed's mean loss on some texts."""
        return np.array([np.mean([self.losses(ratio, steps, seed)[it] for it in names]) for seed in seeds])


def kept(path, make):
    """Give what `make` gives and the CPU seconds that it took, from `path` if it has been made before."""
    if not path.exists():
        started = time.process_time()
        found = make(), time.process_time() - started
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(found))
    return json.loads(path.read_text())


def with_error(values):
    return f"{np.mean(values):.3f} ± {np.std(values, ddof=1) / np.sqrt(len(values)):.3f}"
