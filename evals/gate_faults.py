"""Hold the gate to its four properties over many drawn corpora, arms and histories of faults.

python evals/gate_faults.py --examples 10000
"""

import argparse
import contextlib
import faulthandler
import shutil
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st
from timing import print_table

sys.path.append(str(Path(__file__).parents[1]))

from fault_injections.faults import FAULTS
from fault_injections.history import Step, play
from fault_injections.projects import live
from fault_injections.scene import Recipe, Scene, build_scene
from fault_injections.strategies import histories, lives, recipes
from mixkit.runtime import Runtime

HANG_S = 120
UNTIMED = settings(deadline=None, database=None, suppress_health_check=list(HealthCheck))


def build_scenes(folder: Path, arms: int, first_seed: int, runtime: Runtime) -> list[Scene]:
    """Building an arm costs more than a whole history, so examples work on copies of these."""
    scenes: list[Scene] = []

    @seed(first_seed)
    @settings(UNTIMED, max_examples=arms)
    @given(recipes)
    def build(recipe: Recipe) -> None:
        scenes.append(build_scene(Path(mkdtemp(dir=folder)), recipe, runtime))

    build()
    return scenes


def run(scenes: list[Scene], examples: int, first_seed: int, runtime: Runtime) -> Counter[str]:
    taken: Counter[str] = Counter()

    @seed(first_seed)
    @settings(UNTIMED, max_examples=examples)
    @given(st.sampled_from(scenes), histories)
    def example(scene: Scene, history: list[Step]) -> None:
        faulthandler.dump_traceback_later(HANG_S, exit=True)
        with TemporaryDirectory() as folder:
            copy = shutil.copytree(scene.root, Path(folder).resolve() / "checkout", symlinks=True)
            taken.update(play(replace(scene, root=copy), history, runtime))
        taken["example"] += 1
        if not taken["example"] % 500:
            print(f"{taken['example']:,} examples passed", file=sys.stderr)

    example()
    return taken


def run_lives(examples: int, first_seed: int) -> Counter[str]:
    taken: Counter[str] = Counter()

    @seed(first_seed)
    @settings(UNTIMED, max_examples=examples)
    @given(lives)
    def example(life) -> None:
        faulthandler.dump_traceback_later(HANG_S, exit=True)
        with TemporaryDirectory() as folder, contextlib.chdir(folder):
            taken.update(live(*life))

    example()
    return taken


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--examples", type=int, default=10_000)
    parser.add_argument("--arms", type=int, default=500)
    parser.add_argument("--lives", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with TemporaryDirectory() as folder, Runtime(Path(folder, "state"), jobs=1) as runtime:
        scenes = build_scenes(Path(folder).resolve(), options.arms, options.seed, runtime)
        taken = run(scenes, options.examples, options.seed, runtime)
    injected = {fault.name: taken[fault.name] for fault in FAULTS}
    print_table(
        ["examples", "faults injected", "repairs", "harmless changes", "runs of the gate"],
        [
            [
                taken["example"],
                sum(injected.values()),
                taken["repair"],
                taken["harmless change"],
                taken.total(),
            ]
        ],
    )
    print("\nTimes injected:", ", ".join(f"{name} {times}" for name, times in injected.items()))
    lived = run_lives(options.lives, options.seed)
    print(
        f"\nIn {options.lives} lives of a project:",
        ", ".join(f"{name} {times}" for name, times in lived.items()),
    )


if __name__ == "__main__":
    main()
