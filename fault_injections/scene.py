"""A small project on disk: a corpus, an eval set, a configuration and an arm that the real builder made."""

import random
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from fault_injections.documents import Row, eval_item, page, prose, write_rows
from mixkit.arms import Manifest, load_pool, plan_arm, write_arm
from mixkit.arms.paths import ArmPaths
from mixkit.config import CONFIG_NAME, Arm, load_project
from mixkit.gate import GateResult, verify_mixture
from mixkit.runtime import Runtime

EXTENSIONS = (".txt", ".jsonl", ".jsonl.gz", ".jsonl.zst", ".parquet", ".csv")
EVAL_SET = "quiz"
_EVAL_ITEMS = 4
_SPARE_PAGES = 6  # in an arm of 1 kB, one word is more than the tolerance on shares


@dataclass(frozen=True)
class DomainRecipe:
    extension: str
    files: int = 5
    weight: int = 1


@dataclass(frozen=True)
class Recipe:
    domains: tuple[DomainRecipe, ...] = tuple(map(DomainRecipe, EXTENSIONS))
    seed: int = 0
    kind: Literal["largest", "repeated", "run-sized", "converted", "foreign"] = "largest"
    """A foreign arm is the largest one without its manifests, as another tool would leave it."""
    leaky_corpus: bool = False
    """Whether the corpus holds an eval item, which the builder must leave out."""


@dataclass
class Scene:
    root: Path
    """The checkout, which holds all the rest. It can move."""
    recipe: Recipe
    manifest: Manifest = field(repr=False)
    """As built. Its paths outside the tree are those of that time."""
    items: list[Row] = field(repr=False)

    @property
    def foreign(self) -> bool:
        return self.recipe.kind == "foreign"

    @property
    def arm(self) -> Path:
        return self.root / "arms" / "mix"

    @property
    def paths(self) -> ArmPaths:
        return ArmPaths(self.arm)

    @property
    def config(self) -> Path:
        return self.root / CONFIG_NAME

    @property
    def eval_file(self) -> Path:
        return self.root / "evals" / f"{EVAL_SET}.jsonl"

    def verify(self, runtime: Runtime) -> GateResult:
        return verify_mixture(self.arm, project=load_project(self.config), record=False, runtime=runtime)


def build_scene(root: Path, recipe: Recipe, runtime: Runtime) -> Scene:
    rng = random.Random(recipe.seed)
    items = [eval_item(rng, number) for number in range(_EVAL_ITEMS)]
    (root / "evals").mkdir(parents=True)
    write_rows(root / "evals" / f"{EVAL_SET}.jsonl", items)
    (root / "evals" / "README.md").write_text(prose(rng, 30))
    lines = ["[evals]", f'{EVAL_SET} = "evals"', "[domains]"]
    for number, domain in enumerate(recipe.domains):
        (folder := root / "corpus" / f"d{number}").mkdir(parents=True)
        for shard in range(domain.files):
            rows = [page(rng) for _ in range(rng.randint(2, 5) + _SPARE_PAGES // domain.files)]
            if recipe.leaky_corpus and number == 0 and shard == 1:
                rows.append(page(rng, items[0]["question"]))
            write_rows(folder / f"{shard}{domain.extension}", rows)
        lines.append(f'd{number} = "corpus/d{number}"')
    (root / CONFIG_NAME).write_text("\n".join(lines) + "\n")

    pool = load_pool(load_project(root / CONFIG_NAME), runtime)
    total = sum(domain.weight for domain in recipe.domains)
    shares = {f"d{number}": domain.weight / total for number, domain in enumerate(recipe.domains)}
    fits = int(min(pool.domains[name].available_bytes / share for name, share in shares.items()))
    settings = {
        "repeated": Arm(size=fits * 3 // 2, max_epochs=2),
        "run-sized": Arm(run_bytes=fits * 3 // 4),
        "converted": Arm(format="jsonl"),
    }.get(recipe.kind, Arm())
    manifest = write_arm(plan_arm(pool, shares, settings, runtime), root / "arms" / "mix", runtime)
    scene = Scene(root, recipe, manifest, items)
    if scene.foreign:
        scene.paths.json.unlink()
        scene.paths.markdown.unlink()
    return scene
