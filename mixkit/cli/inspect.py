"""`mixkit inspect`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import TYPE_CHECKING

import click

from mixkit.cli.options import corpus_option, json_option, with_project, with_runtime
from mixkit.errors import Message

if TYPE_CHECKING:
    from mixkit.config import Project
    from mixkit.corpus import DomainSummary
    from mixkit.runtime import Runtime


@click.command()
@corpus_option
@click.option("--exact", is_flag=True, help="Read every file to its end, even in large domains.")
@json_option
@with_project
@with_runtime
def command(project: Project, runtime: Runtime, exact: bool, as_json: bool) -> None:
    """Show what each domain holds, and how it is read.

    Gives the files, documents, bytes on disk and text bytes of each domain, the field that holds its
    text, and what was left out.

    \b
    Example:
      mixkit inspect --corpus web=data/web --corpus code='data/code/*.jsonl.zst'
    """
    from mixkit.api.inspect import inspect_domains
    from mixkit.cli import terminal

    domains = inspect_domains(project, exact=exact, runtime=runtime)
    if as_json:
        terminal.print_json({"domains": domains})
        return
    show(domains)
    show_cautions(domains)
    terminal.next_step("measure them", "mixkit", "anchors", *terminal.repeated("corpus", "config"))


def show(domains: Mapping[str, DomainSummary]) -> None:
    """Print the table of sizes, and what was left out."""
    from mixkit.cli import terminal
    from mixkit.units import count, format_size, listed

    rows = []
    for name, domain in domains.items():
        about = "" if domain.exact else "~"
        sizes = format_size(domain.disk_bytes), about + format_size(domain.text_bytes)
        rows.append(
            (
                name,
                f"{domain.files:,}",
                f"{about}{domain.documents:,}",
                *sizes,
                ", ".join(domain.fields) or "-",
            )
        )
    terminal.table(("domain", "files", "documents", "on disk", "text", "field"), rows, align="lrrrrl")
    lines = []
    if not all(domain.exact for domain in domains.values()):
        lines.append("~ marks an estimate. Arms use exact sizes, which `mixkit inspect --exact` shows.")
    for name, domain in domains.items():
        if domain.empty:
            lines.append(
                f"{name}: skipped {'' if domain.exact else '~'}{count(domain.empty, 'row')} without text"
            )
        by_reason = defaultdict(list)
        for item in domain.left_out:
            by_reason[item.reason].append(item.name)
        for reason, names in by_reason.items():
            lines.append(f"{name}: left out {listed(names)} ({reason})")
    for line in [*lines, ""] if lines else ():
        terminal.say(line)


def show_cautions(domains: Mapping[str, DomainSummary]) -> None:
    from mixkit.cli import terminal

    for name, domain in domains.items():
        for caution in domain.cautions:
            terminal.note(Message(f"{name}: ", str(caution)))
