"""The gate's verdict as text. Thousands of findings fit on one screen, as a few for each check."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from mixkit.cli.terminal import say
from mixkit.errors import Message
from mixkit.gate import Finding, Verdict
from mixkit.units import count, format_size

_SHOWN = 5
_COLORS = {"error": "red", "warning": "yellow"}


def arm_name(verdict: Verdict) -> str:
    """The arm's path: from the current folder, if it lies below that."""
    return os.path.relpath(verdict.arm) if Path(verdict.arm).is_relative_to(Path.cwd()) else verdict.arm


def by_check(findings: Sequence[Finding]) -> dict[str, list[Finding]]:
    groups: dict[str, list[Finding]] = defaultdict(list)
    for finding in findings:
        groups[finding.check].append(finding)
    return dict(groups)


def sample(findings: Sequence[Finding], size: int) -> list[Finding]:
    """Pick findings to show: every file's first before any file's second, so that none is hidden."""
    seen: Counter[str] = Counter()
    turns: list[tuple[int, int]] = []
    for finding in findings:
        seen[finding.path] += 1
        turns.append((seen[finding.path], len(turns)))
    return [findings[index] for index in sorted(index for _, index in sorted(turns)[:size])]


def show(verdict: Verdict) -> None:
    for check, findings in by_check(verdict.findings).items():
        severity, shown = findings[0].severity, sample(findings, _SHOWN)
        say(f"{severity}: {check} ({count(len(findings), 'finding')})", color=_COLORS[severity])
        for finding in shown:
            say(f"  at {finding.path}: {finding.message}")
        if len(findings) > len(shown):
            files = count(len({finding.path for finding in findings}), "file")
            say(f"  and {len(findings) - len(shown):,} more. --json lists them all, in {files}.")
        for fix in dict.fromkeys(finding.fix for finding in shown):
            say(Message("  fix: ", fix))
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
    say(
        f"  {count(len(verdict.checks), 'check')} made {count(verdict.assertions, 'assertion')} "
        f"on {count(verdict.files, 'file')}{text}."
    )
    if "eval-leak" in verdict.checks or verdict.leaked_ids:
        say(f"  Found {len(verdict.leaked_ids):,} of {count(verdict.eval_items, 'eval item')} in the arm.")
    if short := verdict.too_short_ids:
        examples = ", ".join(short[:_SHOWN]) + (", ..." if len(short) > _SHOWN else "")
        items = count(len(short), "eval item")
        say(f"  Too short to be found by the question alone: {items} ({examples}).", color="yellow")
    for reason, number in Counter(waived.reason for waived in verdict.waived).items():
        say(f"  Waived {count(number, 'finding')}: {reason}")
    for reason in dict.fromkeys(verdict.skipped_because.values()):
        checks = ", ".join(check for check, why in verdict.skipped_because.items() if why == reason)
        say(f"  Not checked, because {reason}: {checks}.", color="yellow")
