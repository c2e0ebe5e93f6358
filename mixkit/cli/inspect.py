"""`mixkit inspect`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import TYPE_CHECKING

import click

from mixkit.cli.options import (
    corpus_option,
    json_option,
    pairs_option,
    trainer_options,
    with_project,
    with_runtime,
)
from mixkit.errors import Message, Setting

if TYPE_CHECKING:
    from mixkit.api.inspect import InspectedDomain, TaskSummary
    from mixkit.config import Project
    from mixkit.corpus import DomainSummary
    from mixkit.corpus.labels.suggestions import LabelField
    from mixkit.runtime import Runtime

_SHOWN_END, _SHOWN_PASSAGES, _SHOWN_OF_TOPIC = 39, 2, 180
_SHOWN_OVERLAP, _SHOWN_OTHERS, _SHOWN_EXAMPLES = 0.01, 3, 2


@click.command()
@corpus_option
@click.option("--exact", is_flag=True, help="Read every file, in place of estimating large domains.")
@click.option(
    "--duplicates/--no-duplicates",
    default=None,
    help="Measure duplicates and overlap.  [default: up to 5 GB of text]",
)
@pairs_option(
    "--task",
    "tasks",
    metavar="NAME[=PATH]",
    help="Show how this task is scored and checked for leaks.",
)
@trainer_options
@json_option
@with_project
@with_runtime
def command(
    project: Project,
    runtime: Runtime,
    exact: bool,
    duplicates: bool | None,
    tasks: dict[str, str | None],
    as_json: bool,
) -> None:
    """Show each domain's size, fields and duplicates, and each task.

    \b
    Example:
      mixkit inspect --corpus web=data/web --task arc=tasks/arc_challenge
    """
    from mixkit.api.inspect import inspect_domains, inspect_tasks
    from mixkit.cli import hints, terminal
    from mixkit.config import Task, override

    given = {name: override(project.tasks.get(name, Task()), path=path) for name, path in tasks.items()}
    project = override(project, tasks=project.tasks | given)
    summaries = inspect_tasks(project, list(tasks), runtime=runtime)
    domains = (
        inspect_domains(project, exact=exact, duplicates=duplicates, runtime=runtime)
        if project.domains or not summaries
        else {}
    )
    if as_json:
        terminal.print_json({"domains": domains, "tasks": summaries})
        return
    if domains:
        show(domains, _duplicates(domains))
        _show_topics(domains)
        show_cautions(domains)
        for name, domain in domains.items():
            for offer in domain.label_fields:
                terminal.note(_offer(name, offer))
    for name, summary in summaries.items():
        _show_task(name, summary, examples=_SHOWN_EXAMPLES if tasks else 1)
    if domains:
        same = terminal.repeated("corpus", "config", "tasks", "trainer_name", "tokenizer_name")
        hints.suggest_estimate(
            project,
            *same,
            *hints.split_flags({name: domain.label_fields for name, domain in domains.items()}),
        )


def _offer(name: str, offer: LabelField) -> Message:
    files = Message(Setting("attributes", {name: offer.attributes}), " ") if offer.attributes else ""
    return Message(
        f"{name}: {offer} Split by it with ", files, Setting("split_by", {name: offer.split_by}), "."
    )


def _duplicates(domains: Mapping[str, InspectedDomain]) -> dict[str, tuple[str, str]]:
    """Give the cells for each measured domain's duplicates, and for the others that hold its text."""
    cells = {}
    for name, domain in domains.items():
        if (overlap := domain.overlap) is not None:
            others = [other for other in overlap if overlap[other] >= _SHOWN_OVERLAP]
            others.sort(key=overlap.__getitem__, reverse=True)
            shown = [f"{other} {overlap[other]:.0%}" for other in others[:_SHOWN_OTHERS]]
            shown += [f"and {len(others) - len(shown)} more"] if others[len(shown) :] else []
            cells[name] = f"{domain.duplicate_share:.1%}", ", ".join(shown) or "-"
    return cells


def _show_topics(domains: Mapping[str, InspectedDomain]) -> None:
    from mixkit.cli import terminal

    first_names = {domain.topic: name for name, domain in reversed(list(domains.items())) if domain.topic}
    for name, domain in domains.items():
        if (topic := domain.topic) and first_names[topic] == name:  # a field may split it further
            terminal.say(f"{name}: {', '.join(topic.words)}")
            for example in topic.examples[:_SHOWN_EXAMPLES]:
                terminal.say(f"  > {example[:_SHOWN_OF_TOPIC]}")
            terminal.say("")


def _show_task(name: str, task: TaskSummary, examples: int) -> None:
    from mixkit.cli import terminal
    from mixkit.units import count, listed

    facts = [count(task.items, "item")]
    facts += [f"{task.scored:,} of them scored"] if task.scored < task.items else []
    facts += [f"{count(task.unanswered, 'row')} without an answer"] if task.unanswered else []
    facts += [f"no answers in {listed(task.skipped_files)}"] if task.skipped_files else []
    terminal.say(f"Task {name}: {'; '.join(facts)}.")
    for example, found in zip(task.examples[:examples], task.looked_for, strict=False):
        terminal.say(f"  prompt      {_brief(example.prompt)}")
        terminal.say(f"  scored      {_brief(example.answer)}")
        for place, parts in enumerate(found[:_SHOWN_PASSAGES] or [["nothing: it is too short"]]):
            terminal.say(f"  {'' if place else 'looked for':10}  {_brief(' + '.join(parts))}")
        if more := found[_SHOWN_PASSAGES:]:
            terminal.say(f"  {'':10}  and {count(len(more), 'more passage')}")
    terminal.say("")


def _brief(text: str) -> str:
    """Put a text on one line, without its middle if it is long."""
    text = " ".join(text.split())
    return text if len(text) <= 2 * _SHOWN_END + 7 else f"{text[:_SHOWN_END]} [...] {text[-_SHOWN_END:]}"


def show(domains: Mapping[str, DomainSummary], duplicates: Mapping[str, tuple[str, str]]) -> None:
    """Print the table of sizes, and what was left out."""
    from mixkit.cli import terminal
    from mixkit.units import format_size

    rows = []
    for name, domain in domains.items():
        about = "" if domain.exact else "~"
        sizes = format_size(domain.disk_bytes), about + format_size(domain.text_bytes)
        counts = f"{domain.files:,}", f"{about}{domain.documents:,}"
        rows.append((name, *counts, *sizes, ", ".join(domain.fields) or "-", *duplicates.get(name, ())))
    headers = ["domain", "files", "documents", "on disk", "text", "field"]
    terminal.table(headers + ["duplicates", "also in"] * bool(duplicates), rows, align="lrrrrlrl")
    if duplicates:
        terminal.say("Duplicates and overlap are shares of a sample's text, and count near copies.")
    if not all(domain.exact for domain in domains.values()):
        terminal.say("~ marks an estimate. `mixkit inspect --exact` reads every file.")
    show_left_out(domains)


def show_left_out(domains: Mapping[str, DomainSummary]) -> None:
    from mixkit.cli import terminal
    from mixkit.units import count, listed

    lines = []
    for own_name, domain in domains.items():
        name = domain.split_from or own_name
        if domain.empty:
            lines.append(
                f"{name}: skipped {'' if domain.exact else '~'}{count(domain.empty, 'row')} without text"
            )
        if domain.filtered_out:
            lines.append(f"{name}: `where` leaves out {count(domain.filtered_out, 'row')}")
        by_reason = defaultdict(list)
        for item in domain.left_out:
            by_reason[item.reason].append(item.name)
        for reason, names in by_reason.items():
            lines.append(f"{name}: left out {listed(names)} ({reason})")
    for line in lines:
        terminal.say(line)


def show_cautions(domains: Mapping[str, DomainSummary]) -> None:
    from mixkit.cli import terminal

    for name, domain in domains.items():
        for caution in domain.cautions:
            terminal.note(Message(f"{domain.split_from or name}: ", str(caution)))
