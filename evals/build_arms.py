"""Time `build-arm` on a folder of corpora, and the arms of a search.

    python evals/build_arms.py CORPUS_FOLDER SCRATCH_FOLDER

Each subfolder of CORPUS_FOLDER is a domain. SCRATCH_FOLDER is created, and removed afterwards.
"""

import shutil
import statistics
import sys
import time
from pathlib import Path

import numpy as np
from timing import MIXKIT, measure, print_table

from mixkit import arms
from mixkit.config import Arm, Project
from mixkit.runtime import Runtime
from mixkit.units import format_size

RUN_BYTES = 10_240_000
BUILDS = {
    "by size, empty cache": ["--price", "size"],
    "by size, again": ["--price", "size"],
    "uniform, 20 MB": ["--price", "uniform", "--size", "20MB"],
    "uniform, for a run of 25.6 MB": ["--price", "uniform", "--run-bytes", "25.6MB"],
}


def builds(domains: dict[str, Path], scratch: Path) -> list[tuple[str, ...]]:
    corpora = [f"--corpus={name}={path}" for name, path in domains.items()]
    rows = []
    for number, (name, flags) in enumerate(BUILDS.items()):
        cost = measure([*MIXKIT, "build-arm", *corpora, *flags, "--out", f"arm{number}"], scratch)
        manifest = arms.load_manifest(scratch / f"arm{number}")
        achieved = {name: domain.text_bytes for name, domain in manifest.domains.items()}
        asked = {name: domain.asked for name, domain in manifest.domains.items()}
        error = arms.total_variation(achieved, asked)
        sizes = map(format_size, (manifest.text_bytes, manifest.copied_bytes))
        rows.append((name, *sizes, f"{error:.5f}", f"{cost.wall_s:.1f} s", f"{cost.peak_mb:.0f} MB"))
    return rows


def search_arms(domains: dict[str, Path], scratch: Path) -> list[tuple[object, ...]]:
    rng, seconds, rows = np.random.default_rng(0), [], []
    with Runtime(scratch / ".mixkit") as runtime:
        pool = arms.load_pool(Project(domains=domains), runtime)
        for run in range(1, 101):
            shares = dict(zip(domains, rng.dirichlet(np.ones(len(domains))), strict=True))
            started = time.perf_counter()
            plan = arms.plan_arm(pool, shares, Arm(run_bytes=RUN_BYTES, max_epochs=1000), runtime)
            arms.write_arm(plan, runtime.state / "search" / str(run), runtime, share_pieces=True)
            seconds.append(time.perf_counter() - started)
            if run in (1, 12, 100):
                pieces = sum(path.lstat().st_size for path in (runtime.state / "pieces").iterdir())
                rows.append((run, format_size(pieces), f"{statistics.median(seconds):.2f} s"))
    return rows


def main(corpus: str, folder: str) -> None:
    domains = {path.name: path for path in sorted(Path(corpus).resolve().iterdir()) if path.is_dir()}
    scratch = Path(folder).resolve()
    scratch.mkdir()
    try:
        print_table(
            ("build", "text", "copied", "share error", "wall", "peak memory"), builds(domains, scratch)
        )
        print_table(("search arms", "shared pieces", "median time an arm"), search_arms(domains, scratch))
    finally:
        shutil.rmtree(scratch)


if __name__ == "__main__":
    main(*sys.argv[1:])
