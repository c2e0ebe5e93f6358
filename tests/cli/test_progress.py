"""Long work is never silent, on a terminal or through a pipe."""

import json
import sys
import time
from contextlib import nullcontext
from pathlib import Path

import pytest

from mixkit import Reporter, Runtime
from mixkit.cli import progress
from mixkit.cli.terminal import TerminalReporter, say
from mixkit.config import EvalSet
from mixkit.leaks import build_index


@pytest.fixture
def shown(monkeypatch, capsys):
    """Draw quickly, and give a function that waits until standard error has some text."""
    monkeypatch.setattr(progress, "TICK_S", 0.005)
    monkeypatch.setattr(progress, "PIPE_SILENCE_S", 0.01)

    def wait_for(text):
        seen, deadline = "", time.monotonic() + 30
        while text not in seen and time.monotonic() < deadline:
            time.sleep(0.01)
            seen += capsys.readouterr().err
        assert text in seen
        return seen

    return wait_for


def test_a_pipe_gets_plain_lines_even_from_work_that_reports_nothing(shown):
    with progress.STATUS.shown():
        shown("Working (")
        with TerminalReporter().progress("Reading \x1b[31m", 4) as advance:
            shown(r"Reading \x1b[31m (")
            advance(1)
            assert "\r" not in shown(": 25% (")


def test_a_terminal_s_line_is_erased_before_other_output(shown, monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    with progress.STATUS.shown(), TerminalReporter().progress("Shuffling", 2) as advance:
        advance(1)
        assert "\n" not in shown("Shuffling: [##########----------] 50%")
        say("Done.", err=True)
        assert "\r\x1b[KDone." in capsys.readouterr().err


def test_one_large_eval_file_advances_as_it_is_indexed():
    steps = {}

    class Recorder(Reporter):
        def progress(self, label, total):
            steps[label] = total, (amounts := [])
            return nullcontext(amounts.append)

    rows = ({"question": f"How many sheep has farmer number {k} in the far field?"} for k in range(50))
    Path("quiz.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    with Runtime(reporter=Recorder()) as runtime:
        build_index({"quiz": EvalSet(("quiz.jsonl",))}, runtime)
    assert steps["Indexing eval set quiz"] == (50, [1] * 50)
