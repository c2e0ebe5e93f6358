"""The flags that name tasks, say how they are read and weighed, and bound the mix for them."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from mixkit.cli.options import F, bounds_options, pairs_option, take_bounds

if TYPE_CHECKING:
    from mixkit.config import Project

PROBLEM_FLAGS = ("tasks", "weight", "choices", "label", "floor", "cap", "pin", "default_floor")
"""The parameters that say what a mix is for and what bounds it, which a suggested search keeps."""
_ABOUT_TASK = (
    "A task to optimise: gsm8k, humaneval, bfcl, a benchmark's files or a domain.  "
    "[default: as configured, or every domain]"
)


def task_options(about: str = _ABOUT_TASK, name: str = "NAME") -> Callable[[F], F]:
    """`--task`, with this help, and `--weight`, `--choices` and `--label`."""

    def add(command: F) -> F:
        for flag, metavar, text in (
            ("--label", "TASK=FIELD", "The field with the right choice.  [default: detected]"),
            (
                "--choices",
                "TASK=FIELDS",
                "The fields with the choices, comma-separated.  [default: detected]",
            ),
            ("--weight", "TASK=NUMBER", "A task's weight in the score.  [default: 1]"),
        ):
            command = pairs_option(flag, metavar=metavar, help=text)(command)
        return pairs_option("--task", "tasks", metavar=f"{name}[=PATH]", help=about)(command)

    return add


def run_bounds_options(command: F) -> F:
    """The bounds on each share, with those that the real run's size sets."""
    for flag, metavar, text in (
        ("--max-epochs", "N", "The most epochs of a domain in your run.  [default: 4]"),
        ("--target-tokens", "COUNT", "Your run's size in tokens, such as 10B. Needs a tokenizer."),
        ("--target-bytes", "SIZE", "Your run's size in text, such as 20GB."),
    ):
        command = click.option(flag, metavar=metavar, help=text)(command)
    return bounds_options(command)


def with_search(project: Project, flags: dict[str, Any]) -> Project:
    """Fold the bounds and all other `flags` into `[search]`. A run's size replaces one in the other unit."""
    from dataclasses import replace

    from mixkit.config import override

    search, bounds = project.search, take_bounds(project, flags)
    if flags.get("target_bytes") or flags.get("target_tokens"):
        search = replace(search, target_bytes=None, target_tokens=None)
    return replace(project, search=override(search, **flags, **bounds))


def earlier_options(command: F) -> F:
    """`--earlier-runs`, and the flags that say what has become of their domains."""
    about = "A domain whose text has changed since the earlier runs."
    command = click.option("--revised", multiple=True, metavar="NAME", help=about)(command)
    about = "A domain's names in the earlier runs, comma-separated.  [default: its own]"
    command = pairs_option("--was", metavar="NAME=EARLIER", help=about)(command)
    about = "Learn from a search's log, or from RATIOS.csv then METRICS.csv."
    return click.option("--earlier-runs", multiple=True, type=click.Path(), help=about)(command)


def take_earlier(flags: dict[str, Any]) -> dict[str, Any]:
    """Take those flags out of `flags`, as keys of `[search]`."""
    was = {name: [each.strip() for each in typed.split(",")] for name, typed in flags.pop("was").items()}
    return {"was": was, "revised": flags.pop("revised"), "earlier_runs": flags.pop("earlier_runs")}


def with_tasks(project: Project, paths: dict[str, str | None], flags: dict[str, Any], **more: str) -> Project:
    """Fold `--task` into the project, and take its other flags out of `flags`.

    `more` gives the key of `Task` that each further flag sets.
    """
    from dataclasses import replace

    from mixkit.config import Task, override
    from mixkit.errors import MixkitError, suggest

    tasks = project.tasks | {
        name: override(project.tasks.get(name, Task()), path=path) for name, path in paths.items()
    }
    flags["choices"] = {name: typed.split(",") for name, typed in flags["choices"].items()}
    for flag, key in ({key: key for key in ("weight", "choices", "label")} | more).items():
        for name, value in flags.pop(flag).items():
            if name not in (scored := paths or tasks):
                raise MixkitError(f"no --task is named {name!r}.", suggest(name, scored), setting=flag)
            tasks[name] = override(tasks[name], **{key: value})
    return replace(project, tasks=tasks)
