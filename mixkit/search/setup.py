"""Describe what a search's scores depend on. Every run in the report carries this, to check a resume."""

from collections.abc import Mapping

import xxhash

from mixkit.arms.layouts import layout_for
from mixkit.compare.bounds import stated_bounds
from mixkit.config import Arm, Project, Task
from mixkit.corpus import load_tokenizer
from mixkit.search.arm_builder import ArmBuilder
from mixkit.search.proxies import ScoredText
from mixkit.search.report import Setup
from mixkit.seeds import fingerprint


def describe(builder: ArmBuilder, tasks: Mapping[str, Task], texts: Mapping[str, ScoredText]) -> Setup:
    """Sum up the text, tasks, proxy, steps, bounds and seed. Paths, budget and sampler may change freely.

    A trainer's layout is among them unless it is a folder, which reports without the key were made with.
    """
    project, settings = builder.project, builder.project.search
    space = stated_bounds(settings, builder.available_bytes)
    scoring = [(name, t.weight, t.command, t.metric, t.higher_is_better) for name, t in sorted(tasks.items())]
    bounds = sorted(zip(space.domains, space.lower.tolist(), space.upper.tolist(), strict=True))
    bounded = [each for each in bounds if each[1:] != (0, 1)]
    setup = {
        "corpora": f"{len(space.domains)} domains {_tag(builder.pool.digest)}",
        "tasks": f"{', '.join(sorted(tasks)) or 'default'} {_tag(scoring, texts_digest(texts))}",
        **sized(project),
        "bounds": f"on {len(bounded)} domains {_tag(bounded)}" if bounded else "none",
        "seed": str(project.seed),
    }
    if settings.method == "doremi":
        setup["method"] = f"DoReMi with a step of {settings.doremi_step:g}"
    if builder.simulates_repeats:
        setup["repeats"] = f"as in a run of {settings.target_bytes} bytes"
    if settings.trainer is not None and (layout := layout_for(project.trainer, Arm())):
        tokenizer = layout.token_format and project.trainer.tokenizer
        setup["layout"] = layout.trainer + (f" {_tag(load_tokenizer(tokenizer).digest)}" if tokenizer else "")
    return setup


def sized(project: Project) -> Setup:
    """Give the part of the setup that says how large a run is."""
    settings = project.search
    command = "" if settings.trainer is None else f" {_tag(settings.trainer.split())}"
    steps = f"{settings.proxy_steps} of {project.trainer.step_bytes} bytes"
    return {"proxy": proxy_name(project) + command, "steps": steps}


def proxy_name(project: Project) -> str:
    """Name the proxy, as a report's setup records it."""
    settings = project.search
    if settings.trainer is not None:
        return "external trainer"
    is_counter = settings.proxy == "counter"
    return f"{project.anchors.order}-gram counter" if is_counter else f"{settings.preset} transformer"


def texts_digest(texts: Mapping[str, ScoredText]) -> str:
    """Hash the tasks' texts, and which of their bytes are scored."""
    return fingerprint(
        [(name, xxhash.xxh3_128_hexdigest(t.data + t.mask.tobytes())) for name, t in sorted(texts.items())]
    )


def _tag(*values: object) -> str:
    return f"#{fingerprint(*values)[:12]}"
