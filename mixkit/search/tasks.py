"""Make the text that a built-in proxy is scored on: a task's answers, or a domain's held-out text."""

import os
from collections.abc import Collection, Sequence

import numpy as np

from mixkit.arms import DataPool, describe_overlap, held_out_text
from mixkit.arms.held_out.scored_text import shares_in_corpus
from mixkit.benchmarks.downloads import BENCHMARKS
from mixkit.benchmarks.scored_text import ScoredText, task_text
from mixkit.config import Project, Task
from mixkit.errors import Message, MixkitError, Setting, suggest
from mixkit.runtime import Runtime

_ALL_IN_CORPUS = 0.99  # what is left above this is scraps at the edges of the overlap


def check_tasks(project: Project, names: Sequence[str], by_text: bool = False) -> dict[str, Task]:
    """Give the named tasks, or all of the project's. Refuses one that nothing can score.

    With `by_text`, the user's trainer scores nothing, and a task's `domain` may stand in for its text.
    """
    for name in names:
        if name not in project.tasks:
            raise MixkitError(f"There is no task {name!r}.", suggest(name, project.tasks))
    tasks = {name: project.tasks[name] for name in names or project.tasks}
    for name, task in tasks.items():
        if task.domain is not None and task.domain not in project.domains:
            raise MixkitError(
                f"there is no domain {task.domain!r}.",
                suggest(task.domain, project.domains),
                setting=f"tasks.{name}.domain",
            )
        is_scored_otherwise = task.domain if by_text else project.search.trainer
        if is_scored_otherwise is None and not has_files(name, task) and name not in project.domains:
            if "/" in name or os.path.exists(name):
                remedy = Message("Give ", Setting("tasks", {"NAME": name}), ".")
                raise MixkitError("a task's file needs a name.", remedy, path=name)
            raise MixkitError(
                f"Task {name!r} is neither a built-in benchmark nor a domain.",
                Message(suggest(name, [*BENCHMARKS, *project.domains]), " ", _give_a_file(name)),
            )
    return tasks


def own_domains(project: Project) -> dict[str, str]:
    """Name the domain that each task is known to draw on most."""
    held_out = {
        name: name for name in project.domains if not has_files(name, project.tasks.get(name, Task()))
    }
    return held_out | {name: task.domain for name, task in project.tasks.items() if task.domain}


def scored_texts(tasks: dict[str, Task], pool: DataPool, runtime: Runtime) -> dict[str, ScoredText]:
    """Make each task's text or, without tasks, each domain's held-out text."""
    if not tasks:
        if texts := held_out_texts(pool, runtime):
            return texts
        raise MixkitError("The domains are too small to hold text out.", _give_a_file("NAME"))
    texts = {name: task_text(name, task, runtime) for name, task in tasks.items() if has_files(name, task)}
    if domains := [name for name in tasks if name not in texts]:
        texts |= held_out_texts(pool, runtime, domains)
    for name in tasks.keys() - texts:
        raise MixkitError(f"Task {name}: that domain has no held-out text to score.", _give_a_file(name))
    return {name: texts[name] for name in tasks}


def estimated_texts(
    tasks: dict[str, Task], domains: Collection[str], runtime: Runtime
) -> dict[str, ScoredText | str]:
    """Choose what an estimate scores for each task: its text, or the domain from which to hold some out.

    A task that has neither is left out.
    """
    texts: dict[str, ScoredText | str] = {}
    for name, task in tasks.items():
        if has_files(name, task):
            texts[name] = task_text(name, task, runtime)
        elif (domain := name if name in domains else task.domain) and domain in domains:
            texts[name] = domain
    return texts


def held_out_texts(pool: DataPool, runtime: Runtime, domains: Sequence[str] = ()) -> dict[str, ScoredText]:
    """Give each domain's held-out text, with only the bytes outside its overlap marked for scoring."""
    domains = domains or [name for name, listing in pool.listings.items() if not listing.is_tiny]
    held = {name: text for name, text in held_out_text(pool, runtime).items() if name in domains}
    some = {name: text for name, text in held.items() if text.data}
    if any((shares := shares_in_corpus(some)).values()):
        runtime.reporter.note(describe_overlap(shares))
    texts = {
        name: ScoredText(text.data, ~text.in_corpus)
        for name, text in some.items()
        if text.in_corpus.mean() < _ALL_IN_CORPUS
    }
    if some and not texts:
        runtime.reporter.note("The corpus is nothing but repeats, so its held-out text is scored with them.")
        texts = {name: ScoredText(text.data, np.ones_like(text.in_corpus)) for name, text in some.items()}
    for name in (name for name in held if name not in texts):
        cause = "the corpus repeats its held-out text" if name in some else "it is too small to hold text out"
        runtime.reporter.note(f"{name} is left out of the score: {cause}.")
    return texts


def _give_a_file(name: str) -> Message:
    return Message("For a file of prompts and answers, give ", Setting("tasks", {name: "PATH"}), ".")


def has_files(name: str, task: Task) -> bool:
    """Say whether a task has files: a path of its own, or a pinned download."""
    return task.path is not None or name.lower() in BENCHMARKS
