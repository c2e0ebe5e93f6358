"""What a search's scores depend on, in a few words and hashes that every row of its report carries."""

from collections.abc import Mapping

import xxhash

from mixkit.config import Task
from mixkit.search.arm_builder import ArmBuilder
from mixkit.search.journal import Setup
from mixkit.search.proxies import ScoredText
from mixkit.search.space import Space
from mixkit.seeds import fingerprint


def describe(
    builder: ArmBuilder, space: Space, tasks: Mapping[str, Task], texts: Mapping[str, ScoredText]
) -> Setup:
    """Content counts and paths do not. The budget, and how runs are chosen and spread, may change freely."""
    project, settings = builder.project, builder.project.search
    if settings.trainer is not None:
        proxy = f"external trainer {_tag(settings.trainer.split())}"
    elif settings.proxy == "transformer":
        proxy = f"{settings.preset} transformer"
    else:
        proxy = f"{project.anchors.order}-gram counter"
    scoring = [(name, t.weight, t.command, t.metric, t.higher_is_better) for name, t in sorted(tasks.items())]
    bounds = sorted(zip(space.domains, space.lower.tolist(), space.upper.tolist(), strict=True))
    bounded = [each for each in bounds if each[1:] != (0, 1)]
    return {
        "corpora": f"{len(space.domains)} domains {_tag(builder.pool.digest)}",
        "tasks": f"{', '.join(sorted(tasks)) or 'default'} {_tag(scoring, texts_digest(texts))}",
        "proxy": proxy,
        "steps": f"{settings.proxy_steps} of {project.trainer.step_bytes} bytes",
        "bounds": f"on {len(bounded)} domains {_tag(bounded)}" if bounded else "none",
        "seed": str(project.seed),
    }


def texts_digest(texts: Mapping[str, ScoredText]) -> str:
    return fingerprint(
        [(name, xxhash.xxh3_128_hexdigest(t.data + t.mask.tobytes())) for name, t in sorted(texts.items())]
    )


def _tag(*values: object) -> str:
    return f"#{fingerprint(*values)[:12]}"
