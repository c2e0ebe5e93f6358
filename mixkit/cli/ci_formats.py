"""The gate's verdicts for programs: JSON, JUnit XML and GitHub Actions annotations."""

import os
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from xml.etree import ElementTree

from mixkit.cli.flags import inert, spelled
from mixkit.cli.terminal import write
from mixkit.cli.verdicts import arm_name, by_check, entries, show_summary, shown, with_commands
from mixkit.errors import MixkitError
from mixkit.gate import Verdict
from mixkit.gate.check import Need
from mixkit.gate.checks import CHECKS
from mixkit.stored import to_builtins, write_text
from mixkit.units import count, printable

_ANNOTATIONS_PER_CHECK = 10  # GitHub draws ten of each severity for a step
_JUNIT_LINES_PER_CHECK = 1000
_JUNIT_START = '<?xml version="1.0" encoding="utf-8"?>\n<testsuites name="mixkit verify"'
_OF_TEXT = {check.name for check in CHECKS if Need.TEXT in check.needs}
_MESSAGE_ESCAPES = str.maketrans({"%": "%25"})  # `printable` has spelled out the line breaks
_PROPERTY_ESCAPES = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})


def json_object(verdicts: Sequence[Verdict]) -> object:
    """One arm's verdict. For several, `ok` for them all, and each verdict under `arms`."""
    arms = [
        {**to_builtins(with_commands(verdict), spelled), "assertions": verdict.assertions}
        for verdict in verdicts
    ]
    return arms[0] if len(arms) == 1 else {"ok": all(verdict.ok for verdict in verdicts), "arms": arms}


def show_annotated(verdict: Verdict) -> None:
    """One workflow command for each entry, up to a limit for each check, and then the summary."""
    for check, group in entries(with_commands(verdict).findings).items():
        severity, some = group[0].cause.severity, shown(group, _ANNOTATIONS_PER_CHECK)
        for entry in some:
            path = os.path.normpath(os.path.join(arm_name(verdict), entry.cause.path))
            _annotate(severity, path, check, f"{path}: {' '.join(entry.lines())} {spelled(entry.cause.fix)}")
        if rest := len(group) - len(some):
            more = f"This check fails for {count(rest, 'more file')}. --json lists them all."
            _annotate(severity, arm_name(verdict), check, more)
    show_summary(verdict)


def _annotate(severity: str, path: str, check: str, message: str) -> None:
    file, message = inert(printable(path)).translate(_PROPERTY_ESCAPES), inert(printable(message))
    write(f"::{severity} file={file},title={check}::{message.translate(_MESSAGE_ESCAPES)}")


def withdraw_junit(path: str) -> None:
    """Replace an earlier report with one that says that the gate has not finished, in case it never does."""
    if os.path.isfile(path) and os.path.getsize(path) and _is_replaceable(path):
        suite = ElementTree.Element("testsuite", name="mixkit verify", tests="1", failures="0", errors="1")
        case = ElementTree.SubElement(suite, "testcase", classname="mixkit verify", name="gate-ran")
        ElementTree.SubElement(case, "error", message="The gate did not run to its end. Its log says why.")
        _write(path, [suite])


def check_junit_path(path: str) -> None:
    """A report replaces no file other than an earlier report."""
    if os.path.lexists(path) and not _is_replaceable(path):
        raise MixkitError("exists, and is not a report of mixkit's.", "Choose another path.", path=path)


def _is_replaceable(path: str) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return file.read(len(_JUNIT_START)) in (b"", _JUNIT_START.encode())


def write_junit(path: str, verdicts: Sequence[Verdict]) -> None:
    """A suite for each arm and a case for each check. Warnings are a case's output, not its failure."""
    _write(path, [_suite(with_commands(verdict)) for verdict in verdicts])


def _write(path: str, suites: Sequence[ElementTree.Element]) -> None:
    root = ElementTree.Element("testsuites", name="mixkit verify")
    root.extend(suites)
    ElementTree.indent(root)
    write_text(Path(path), f"{_JUNIT_START.splitlines()[0]}\n{ElementTree.tostring(root, 'unicode')}\n")


def _suite(verdict: Verdict) -> ElementTree.Element:
    name, groups = printable(arm_name(verdict)), by_check(verdict.findings)
    suite = ElementTree.Element("testsuite", name=name)
    for check in dict.fromkeys([*verdict.checks, *groups, *verdict.skipped]):
        assertions = str(verdict.checks.get(check, 0))
        case = ElementTree.SubElement(suite, "testcase", classname=name, name=check, assertions=assertions)
        if findings := groups.get(check):
            if findings[0].severity == "error":
                body = ElementTree.SubElement(case, "failure", message=count(len(findings), "finding"))
            else:
                body = ElementTree.SubElement(case, "system-out")
            lines = (f"{each.path}: {each.message} {spelled(each.fix)}" for each in findings)
            body.text = "\n".join(map(printable, islice(lines, _JUNIT_LINES_PER_CHECK)))
        elif check in verdict.skipped:
            ElementTree.SubElement(case, "skipped", message=verdict.skipped_because[check])
        elif verdict.unread_files and check in _OF_TEXT:
            unread = f"{count(verdict.unread_files, 'file')} could not be read"
            ElementTree.SubElement(case, "skipped", message=unread)
    counts = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
    suite.attrib |= {key: str(len(suite.findall(found))) for key, found in counts.items()}
    return suite
