"""The gate's verdicts for programs: JSON, JUnit XML and GitHub Actions annotations."""

import os
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

import click

from mixkit.cli.flags import spelled
from mixkit.cli.verdicts import arm_name, by_check, sample, show_summary
from mixkit.errors import MixkitError
from mixkit.gate import Verdict
from mixkit.stored import to_builtins, write_text
from mixkit.units import count, printable

_ANNOTATIONS_PER_CHECK = 10  # GitHub draws ten of each severity for a step
_JUNIT_LINES_PER_CHECK = 1000
_JUNIT_START = '<?xml version="1.0" encoding="utf-8"?>\n<testsuites name="mixkit verify"'
_MESSAGE_ESCAPES = str.maketrans({"%": "%25"})  # `printable` has spelled out the line breaks
_PROPERTY_ESCAPES = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})


def json_object(verdicts: Sequence[Verdict]) -> object:
    """One arm's verdict. For several, `ok` for them all, and each verdict under `arms`."""
    arms = [{**to_builtins(verdict, spelled), "assertions": verdict.assertions} for verdict in verdicts]
    return arms[0] if len(arms) == 1 else {"ok": all(verdict.ok for verdict in verdicts), "arms": arms}


def show_annotated(verdict: Verdict) -> None:
    """One workflow command for each finding, up to a limit for each check, and then the summary."""
    for check, findings in by_check(verdict.findings).items():
        severity, shown = findings[0].severity, sample(findings, _ANNOTATIONS_PER_CHECK)
        for finding in shown:
            path = os.path.normpath(os.path.join(arm_name(verdict), finding.path))
            _annotate(severity, path, check, f"{path}: {finding.message} {spelled(finding.fix)}")
        if rest := len(findings) - len(shown):
            more = f"{count(rest, 'more finding')} of this check. --json lists them all."
            _annotate(severity, arm_name(verdict), check, more)
    show_summary(verdict)


def _annotate(severity: str, path: str, check: str, message: str) -> None:
    file = printable(path).translate(_PROPERTY_ESCAPES)
    click.echo(f"::{severity} file={file},title={check}::{printable(message).translate(_MESSAGE_ESCAPES)}")


def check_junit_path(path: str, arms: Sequence[str]) -> None:
    """A report goes neither into an arm nor over a file other than an earlier report."""
    if any(Path(path).parent.resolve().is_relative_to(os.path.realpath(arm)) for arm in arms):
        raise MixkitError(
            "lies inside the arm, where a trainer would read it.", "Choose another path.", path=path
        )
    if os.path.lexists(path) and not _is_replaceable(path):
        raise MixkitError("exists, and is not a report of mixkit's.", "Choose another path.", path=path)


def _is_replaceable(path: str) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return file.read(len(_JUNIT_START)) in (b"", _JUNIT_START.encode())


def write_junit(path: str, verdicts: Sequence[Verdict]) -> None:
    """A suite for each arm and a case for each check. Warnings are a case's output, not its failure."""
    root = ElementTree.Element("testsuites", name="mixkit verify")
    root.extend([_suite(verdict) for verdict in verdicts])
    ElementTree.indent(root)
    write_text(Path(path), f"{_JUNIT_START.splitlines()[0]}\n{ElementTree.tostring(root, 'unicode')}\n")


def _suite(verdict: Verdict) -> ElementTree.Element:
    name, groups = printable(arm_name(verdict)), by_check(verdict.findings)
    suite = ElementTree.Element("testsuite", name=name)
    for check in dict.fromkeys([*verdict.checks, *groups, *verdict.skipped]):
        assertions = str(verdict.checks.get(check, 0))
        case = ElementTree.SubElement(suite, "testcase", classname=name, name=check, assertions=assertions)
        if check in verdict.skipped:
            ElementTree.SubElement(case, "skipped", message=verdict.skipped_because[check])
        elif findings := groups.get(check):
            if findings[0].severity == "error":
                body = ElementTree.SubElement(case, "failure", message=count(len(findings), "finding"))
            else:
                body = ElementTree.SubElement(case, "system-out")
            shown = sample(findings, _JUNIT_LINES_PER_CHECK)
            body.text = "\n".join(
                printable(f"{each.path}: {each.message} {spelled(each.fix)}") for each in shown
            )
    counts = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
    suite.attrib |= {key: str(len(suite.findall(found))) for key, found in counts.items()}
    return suite
