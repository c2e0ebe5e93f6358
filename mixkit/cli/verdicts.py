"""The gate's verdict as text. Thousands of findings fit on one screen, as one entry for each damaged file."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from mixkit.cli.flags import spelled
from mixkit.cli.terminal import repeated, say, shell_line
from mixkit.errors import GateFailed, Message
from mixkit.gate import Finding, Verdict
from mixkit.gate.result import ArmFailed
from mixkit.gate.tree import TOP, folder_of
from mixkit.units import count, format_size

_SHOWN, _ALL_SHOWN, _SHOWN_IN_A_FILE = 5, 50, 2
_OF_TOTALS = ("wrong-total", "wrong-share", "wrong-order")
_CONSEQUENCES = (*_OF_TOTALS, "changed-size", "changed-text", "wrong-index")
_COLORS = {"error": "red", "warning": "yellow"}


def arm_name(verdict: Verdict) -> str:
    """The arm's path: from the current folder, if it lies below that."""
    return os.path.relpath(verdict.arm) if Path(verdict.arm).is_relative_to(Path.cwd()) else verdict.arm


def by_check(findings: Sequence[Finding]) -> dict[str, list[Finding]]:
    groups: dict[str, list[Finding]] = defaultdict(list)
    for finding in findings:
        groups[finding.check].append(finding)
    return dict(groups)


@dataclass
class Entry:
    """A damaged file, or one thing that is wrong with a folder or the arm, and the findings that follow."""

    cause: Finding
    others: list[Finding] = field(default_factory=list)

    def lines(self) -> list[str]:
        """The cause's message, those of a few other findings, and the checks that only follow from it."""
        own = [each for each in self.others if each.check not in _CONSEQUENCES]
        lines = [self.cause.message, *(f"{each.check}: {each.message}" for each in own[:_SHOWN_IN_A_FILE])]
        if rest := own[_SHOWN_IN_A_FILE:]:
            lines.append(f"And {count(len(rest), 'more finding')} in this file.")
        if checks := dict.fromkeys(each.check for each in self.others if each.check in _CONSEQUENCES):
            lines.append(f"This also fails {', '.join(checks)}.")
        return lines


def entries(findings: Sequence[Finding]) -> dict[str, list[Entry]]:
    """Fold findings, which come causes first, into entries. Group those by the check of their cause."""
    found: dict[object, Entry] = {}
    damaged: dict[str, Entry] = {}  # the first file with an error in each folder, and in the whole arm
    for finding in sorted(findings, key=lambda each: (each.severity != "error", each.check in _OF_TOTALS)):
        key = finding.path if finding.path != TOP else finding
        if finding.check in _OF_TOTALS and (entry := damaged.get(finding.path) or damaged.get(TOP)):
            entry.others.append(finding)
        elif key in found:
            found[key].others.append(finding)
        else:
            entry = found[key] = Entry(finding)
            if finding.severity == "error" and finding.path != TOP and finding.check not in _OF_TOTALS:
                damaged.setdefault(folder_of(finding.path), entry)
                damaged.setdefault(TOP, entry)
    groups: dict[str, list[Entry]] = defaultdict(list)
    for entry in found.values():
        groups[entry.cause.check].append(entry)
    return groups


def shown(group: Sequence[Entry], least: int = _SHOWN) -> Sequence[Entry]:
    """All the entries of a check if they fit in a log, and otherwise the first few."""
    return group if len(group) <= _ALL_SHOWN else group[:least]


def mending_command(verdict: Verdict) -> list[str]:
    """The command that builds a failed arm again, as the running command holds it. Empty if there is none."""
    if verdict.ok or not verdict.can_build_again:
        return []
    flags = repeated(
        "evals", "run_bytes", "config", "trainer_name", "tokenizer_name", "reworded", "reworded_model"
    )
    return ["mixkit", "build-arm", f"--again={arm_name(verdict)}", *flags]


def with_commands(verdict: Verdict) -> Verdict:
    """End the fix of each error with that command."""
    if not (command := mending_command(verdict)):
        return verdict
    ending = f" Run: {shell_line(*command)}"
    return replace(
        verdict,
        findings=tuple(
            replace(each, fix=spelled(each.fix) + ending) if each.severity == "error" else each
            for each in verdict.findings
        ),
    )


def remedy_for(error: GateFailed) -> str:
    """The ending for the message of a command that a failed arm has stopped. A search's arms have none."""
    if not isinstance(error, ArmFailed) or ".mixkit" in Path(error.verdict.arm).parts:
        return ""
    command = mending_command(error.verdict)
    return f" Run: {shell_line(*command)}" if command else ""


def show(verdict: Verdict) -> None:
    for check, group in entries(with_commands(verdict).findings).items():
        severity, some = group[0].cause.severity, shown(group)
        for entry in some:
            first, *more = entry.lines()
            say(f"{severity}: {check} at {entry.cause.path}: {first}", color=_COLORS[severity])
            for line in more:
                say(f"  {line}")
        if len(group) > len(some):
            say(f"  And {len(group) - len(some):,} more files fail {check}. --json lists them all.")
        for fix in dict.fromkeys(entry.cause.fix for entry in some):
            say(Message("  fix: ", fix), wrap=False)
        say()
    show_summary(verdict)


def show_summary(verdict: Verdict) -> None:
    severities = Counter(finding.severity for finding in verdict.findings)
    found = "".join(f", {count(number, severity)}" for severity, number in severities.items())
    trainer = "a trainer that shuffles files" if verdict.trainer == "folder" else verdict.trainer
    passed = "PASSED (structure only)" if verdict.structure_only else "PASSED"
    text = "" if verdict.text_bytes is None else f", {format_size(verdict.text_bytes)} of text"
    say(
        f"{passed if verdict.ok else 'FAILED'} {arm_name(verdict)} for {trainer}{found}",
        color=("yellow" if verdict.findings else "green") if verdict.ok else "red",
    )
    made = (
        f"  {count(len(verdict.checks), 'check')} made {count(verdict.assertions, 'assertion')} "
        f"on {count(verdict.files, 'file')}{text}."
    )
    is_unsure = verdict.unread_files and not verdict.structure_only
    if not is_unsure and ("eval-leak" in verdict.checks or verdict.leaked_ids):
        made += f" Found {len(verdict.leaked_ids):,} of {count(verdict.eval_items, 'eval item')}."
    say(made)
    if is_unsure:
        unread = f"  {count(verdict.unread_files, 'file')} could not be read, and may hold anything"
        others = (
            f"At least {count(len(verdict.leaked_ids), 'eval item')} leaked." if verdict.leaked_ids else ""
        )
        say(f"{unread}. {others}".rstrip(), color="yellow")
    if short := verdict.too_short_ids:
        examples = ", ".join(short[:_SHOWN]) + (", ..." if len(short) > _SHOWN else "")
        items = count(len(short), "eval item")
        say(f"  Too short to be found by the question alone: {items} ({examples}).", color="yellow")
    for reason, number in Counter(waived.reason for waived in verdict.waived).items():
        say(f"  Waived {count(number, 'finding')}: {reason}")
    for reason in dict.fromkeys(verdict.skipped_because.values()):
        checks = ", ".join(check for check, why in verdict.skipped_because.items() if why == reason)
        say(f"  Not checked, because {reason}: {checks}.", color="yellow")
