"""Show the arms that a build makes or plans."""

from pathlib import Path
from typing import Self

from mixkit.api.build_arm import BuiltArm
from mixkit.arms import ArmPlan, Manifest, describe_overlap, headline, remarks
from mixkit.cli import terminal, verdicts
from mixkit.errors import Message
from mixkit.stored import free_bytes
from mixkit.units import format_size, listed

_NOT_MEASURED = "How much of the held-out text the corpus repeats is measured when it is written out."


class ArmScreen:
    """Shows each arm as it is done. Remarks on several arms wait for the end, so that each is said once."""

    def __init__(self, arms: int) -> None:
        self._arms = arms
        self._waiting: dict[tuple[str, bool], list[Path]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        by_arms: dict[tuple[Path, ...], list[tuple[str, bool]]] = {}
        for remark, paths in self._waiting.items():
            by_arms.setdefault(tuple(paths), []).append(remark)
        for own in sorted(by_arms, key=len, reverse=True):
            terminal.say("In each arm:" if len(own) == self._arms else f"In {listed(own)}:")
            for text, is_note in by_arms[own]:
                terminal.note(text) if is_note else terminal.say(Message("  ", text))

    def show(self, path: Path, arm: ArmPlan | Manifest, result: ArmPlan | BuiltArm) -> None:
        _shares_table(f"{path}{' (dry run)' * isinstance(result, ArmPlan)}: {headline(arm)}", arm)
        said = [*((text, True) for text in arm.notes), *((text, False) for text in _remarks(arm, result))]
        for text, is_note in said:
            if self._arms > 1:
                self._waiting.setdefault((text, is_note), []).append(path)
            else:
                terminal.note(text) if is_note else terminal.say(text)
        if isinstance(result, ArmPlan):
            needed, free = format_size(result.disk_bytes), format_size(free_bytes(path))
            terminal.say(f"It needs about {needed} of disk; {free} is free.")
        else:
            verdicts.show(result.gate)
        if self._arms > 1:
            terminal.say()


def _remarks(arm: ArmPlan | Manifest, result: ArmPlan | BuiltArm) -> list[str]:
    said = list(remarks(arm))
    if result.repeated is None and any(domain.held_out for domain in arm.domains.values()):
        said.append(_NOT_MEASURED)
    elif result.repeated and any(result.repeated.values()):
        said.append(describe_overlap(result.repeated))
    renamed = [
        f"{name} is in {domain.folder}/" for name, domain in arm.domains.items() if domain.folder != name
    ]
    if renamed and not arm.stream:
        said.append(f"Some trainers skip folders with these domains' names, so {listed(renamed)}.")
    return said


def _shares_table(title: str, arm: ArmPlan | Manifest) -> None:
    names = sorted(arm.domains, key=lambda name: -arm.domains[name].asked)
    rows = (
        [
            name,
            terminal.percent(domain.asked, 2),
            terminal.percent(domain.achieved, 2),
            format_size(domain.text_bytes),
            f"~{domain.epochs:.2g}" if domain.unfetched_bytes else f"{domain.epochs:.2f}",
        ]
        for name, domain in ((name, arm.domains[name]) for name in names[: terminal.ROWS_SHOWN])
    )
    share = "share of tokens" if arm.settings.tokens else "share"
    title += terminal.first_of(len(names), "largest domains")
    terminal.table(["domain", "asked", share, "text", "epochs"], rows, title=title)
