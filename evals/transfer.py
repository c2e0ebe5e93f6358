"""Does a mix that was chosen cheaply win in a longer run of a real transformer?

usage: transfer.py CORPUS TASKS WORK [--steps 400] [--proxy-steps 100] [--seeds 3] [--preset tiny]

CORPUS has a folder for each domain. TASKS holds gsm8k_test.jsonl, HumanEval.jsonl.gz and bfcl/. Everything
is kept in WORK, and the script resumes from there. Each search has 12 runs of --proxy-steps.
"""

import argparse
import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from timing import print_table

from mixkit.api.build_arm import build_arm
from mixkit.api.search import search_mixture
from mixkit.arms import load_pool
from mixkit.config import Arm, Project
from mixkit.runtime import Runtime
from mixkit.search.proxies import ScoredText, make_proxy
from mixkit.search.setup import texts_digest
from mixkit.search.tasks import held_out_texts, scored_texts
from mixkit.seeds import fingerprint

TASKS = {"gsm8k": "gsm8k_test.jsonl", "humaneval": "HumanEval.jsonl.gz", "bfcl": "bfcl"}
SCORED = 100_000  # bytes of each domain's held-out text, and from the front of each task
DNA_SHARE = 0.064  # g x q prices DNA at zero, so it needs a pin


def candidates(project: Project, work: Path, runtime: Runtime) -> Iterator[tuple[str, Arm]]:
    def searched(proxy: str, objective: str) -> Arm:
        setting = replace(project, search=replace(project.search, proxy=proxy))
        if objective == "domains":  # the tasks stay out of the arms, but out of the score too
            setting = replace(setting, tasks={}, evals={name: t.path for name, t in project.tasks.items()})
        result = search_mixture(setting, work / f"{proxy}-{objective}" / "report.jsonl", runtime=runtime)
        return Arm(shares=result.recommendation.ratio)

    pins = {name: DNA_SHARE for name in project.domains if name == "genomics"}
    yield "uniform", Arm(price="uniform")
    yield "by size", Arm(price="size")
    yield "g x q", Arm(price="anchored", pin=pins)
    for proxy, objective in (("counter", "domains"), ("counter", "tasks"), ("transformer", "domains")):
        yield f"{proxy} search, {objective}", searched(proxy, objective)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for folder in ("corpus", "tasks", "work"):
        parser.add_argument(folder, type=Path)
    for flag, default in {"--steps": 400, "--proxy-steps": 100, "--seeds": 3, "--preset": "tiny"}.items():
        parser.add_argument(flag, type=type(default), default=default)
    given = parser.parse_args()
    project = Project(
        domains={folder.name: folder for folder in sorted(given.corpus.iterdir()) if folder.is_dir()},
        tasks={name: given.tasks / file for name, file in TASKS.items()},
        held_out={"max_size": SCORED},
        search={"proxy_steps": given.proxy_steps, "preset": given.preset},
    )
    shares, scores = {}, {}
    with Runtime(given.work / ".mixkit") as runtime:
        pool = load_pool(project, runtime)
        domains = held_out_texts(pool, runtime)
        texts = domains | scored_texts(project.tasks, pool, runtime)
        texts = {name: ScoredText(t.data[:SCORED], t.mask[:SCORED]) for name, t in texts.items()}
        transformer = make_proxy(replace(project, search=replace(project.search, proxy="transformer")), texts)
        for name, arm in candidates(project, given.work, runtime):
            arm = replace(arm, run_bytes=given.steps * project.trainer.step_bytes, max_epochs=4)
            verified = build_arm(project, arm, given.work / "arms" / name, runtime=runtime).gate.verified()
            sizes = {
                d: sum(verified.text_bytes[f.path] for f in files) for d, files in verified.domains.items()
            }
            shares[name] = [sizes.get(domain, 0) / sum(sizes.values()) for domain in project.domains]
            runs, content = [], [file.digest for file in verified.manifest.files]
            for seed in range(100, 100 + given.seeds):
                key = fingerprint(content, given.steps, given.preset, seed, texts_digest(texts))
                saved = given.work / "runs" / key / "scores.json"
                if not saved.exists():
                    metrics = transformer.run(verified, given.steps, seed, saved.parent)
                    saved.write_text(json.dumps({text: metric.value for text, metric in metrics.items()}))
                runs.append(json.loads(saved.read_text()))
            scores[name] = runs

    print_table(
        ["mix", *project.domains], ([name, *(f"{s:.3f}" for s in mix)] for name, mix in shares.items())
    )
    groups = {name: [name] for name in texts} | {"mean of domains": domains, "mean of tasks": TASKS}
    rows = []
    for label, members in groups.items():
        means = [[np.mean([run[text] for text in members]) for run in runs] for runs in scores.values()]
        rows.append([label, *(f"{np.mean(each):.3f} ± {np.std(each, ddof=1):.3f}" for each in means)])
    print_table(["bits per byte (mean ± sd over seeds)", *scores], rows)


if __name__ == "__main__":
    main()
