"""What one proxy run costs, and what it learns: python evals/proxies.py CORPUS_FOLDER

Each subfolder is a domain. Every run trains on the uniform mix and scores 50 kB of each held-out text.
"""

import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean

from timing import print_table

from mixkit.arms import load_pool
from mixkit.config import Project, override
from mixkit.runtime import Runtime
from mixkit.search.arm_builder import ArmBuilder
from mixkit.search.proxies import make_proxy
from mixkit.search.tasks import held_out_texts

RUNS = [("counter", 200), ("counter", 2000), ("counter", 20_000), ("tiny", 200), ("small", 200)]


def rows(project, runtime):
    builder = ArmBuilder(load_pool(project, runtime), runtime)
    texts = held_out_texts(builder.pool, runtime)
    for name, steps in [RUNS[0], *RUNS]:  # the first run loads the kernels
        search = {} if name == "counter" else {"proxy": "transformer", "preset": name, "device": "cpu"}
        proxy = make_proxy(override(project, search=search), texts)
        shares = dict.fromkeys(project.domains, 1 / len(project.domains))
        arm = builder.arm(shares, steps * project.trainer.step_bytes, runtime.state / "arm")
        started = time.perf_counter()
        metrics = proxy.run(arm, steps, 0, runtime.state / "run")
        yield (
            name,
            steps,
            f"{time.perf_counter() - started:.2f}",
            f"{fmean(m.value for m in metrics.values()):.3f}",
        )


if __name__ == "__main__":
    domains = {path.name: path for path in sorted(Path(sys.argv[1]).resolve().iterdir()) if path.is_dir()}
    with tempfile.TemporaryDirectory() as state, Runtime(state) as runtime:
        measured = list(rows(Project(domains=domains, held_out={"max_size": "50kB"}), runtime))
    print_table(["proxy", "steps", "seconds", "mean held-out BPB"], measured[1:])
