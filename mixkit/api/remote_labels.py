"""Settle the labels of a remote domain, which show only as its files are fetched."""

from collections.abc import Iterable
from dataclasses import replace

from mixkit.config import Arm, Project, Trainer
from mixkit.corpus import list_domains, split_domains
from mixkit.corpus.remote.view import RemoteView

_LEAST_SHARE = 0.01


def named_in(arm: Arm) -> list[str]:
    """List the domains that an arm asks for by name."""
    return [*arm.domains, *arm.shares, *arm.pin, *arm.boost, *arm.cap]


def with_named_labels(project: Project, named: Iterable[str], view: RemoteView) -> Project:
    """Split the project's domains, with samples that are wide enough to hold the `named` labels."""
    split = split_domains(project, view)
    lacking = {
        name: domain.with_label(name.removeprefix(f"{parent}."))
        for name in named
        for parent, domain in project.domains.items()
        if name not in split.domains
        and name.startswith(f"{parent}.")
        and domain.is_split
        and domain.is_remote
    }
    if not lacking:
        return split
    list_domains(lacking, Trainer(tokenizer=project.trainer.tokenizer), view)
    return split_domains(project, view)


def with_later_labels(project: Project, arm: Arm, view: RemoteView) -> tuple[Project, list[str]]:
    """Add to a split project the labels that its sample lacked, and that the fetched files have.

    Also name those that stay out: any price but size would give a rare one far more text than is at hand.
    """
    splits = {
        domain.split_from(name): domain.undivided
        for name, domain in project.domains.items()
        if domain.is_remote and domain.label is not None and domain.split_from(name) != name
    }
    if arm.shares or not splits:
        return project, []
    listings = list_domains(splits, Trainer(tokenizer=project.trainer.tokenizer), view)
    sizes = {name: each.scaled(size.text_bytes for size in each.sizes) for name, each in listings.items()}
    domains, rare = dict(project.domains), []
    for name, listing in listings.items():
        if name not in domains and (parent := listing.split_from):
            whole = sum(size for other, size in sizes.items() if listings[other].split_from == parent)
            if arm.price == "size" or sizes[name] >= _LEAST_SHARE * whole:
                domains[name] = replace(splits[parent], label=name.removeprefix(f"{parent}."))
            else:
                rare.append(name)
    return replace(project, domains=domains), rare
