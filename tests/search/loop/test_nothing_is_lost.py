"""Crashes, interruptions, failed runs and runs side by side."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest


def calls():
    """The seed and process id of each call of the trainer."""
    text = Path("calls").read_text() if Path("calls").exists() else ""
    return [tuple(map(int, line.split())) for line in text.splitlines()]


def has_ended(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return state.strip()[:1] in ("", "Z")


def as_in_a_terminal():
    os.setsid()
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def wait_for(condition):
    while not condition():
        time.sleep(0.02)


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_search_resumes_to_the_same_report(ending, search, command, trainer):
    whole = search(6, *trainer())
    report = Path("report.jsonl").read_bytes()
    Path("report.jsonl").unlink()
    Path("calls").unlink()

    words = [sys.executable, "-m", "mixkit", *command, "--proxy-runs", "6", *trainer({"4": "hang"})]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True, preexec_fn=as_in_a_terminal) as process:
        wait_for(lambda: len(calls()) == 5 or process.poll() is not None)
        assert "another search" in search(6, *trainer({"4": "hang"}), exit_code=2).stderr
        os.killpg(process.pid, ending)
        assert "Traceback" not in process.communicate()[1]
    wait_for(lambda: has_ended(calls()[-1][1]))

    assert search(6, *trainer()).best == whole.best
    assert Path("report.jsonl").read_bytes() == report
    assert [seed for seed, _ in calls()] == [0, 1, 2, 3, 4, 4, 5]


def test_a_torn_line_is_run_again_and_a_finished_search_runs_nothing(search):
    rows = search(4).rows
    Path("report.jsonl").write_bytes(Path("report.jsonl").read_bytes()[:-40])
    result = search(4)
    assert result.rows == rows
    assert "torn last line" in result.stderr
    assert "Run " not in search(4).stderr


def test_a_larger_budget_goes_on_and_ends_with_a_confirming_run(search, trainer):
    rows = search(4, *trainer()).rows
    assert search(5, *trainer()).rows[4]["ratio"] == rows[3]["ratio"]
    longer = search(9, *trainer(), "--parallel", 2).rows
    assert longer[:4] == rows
    assert [row["source"] for row in longer[4:]] == ["confirm", "propose", "propose", "confirm", "confirm"]
    assert search(3, *trainer()).rows == longer


@pytest.mark.parametrize(
    ("flags", "changed"),
    [
        (["--proxy-steps", 13], "steps"),
        (["--seed", 1], "seed"),
        (["--task", "code"], "tasks"),
        (["--cap", "code=0.5"], "bounds"),
        (["--trainer", "true {arm} {out}"], "proxy"),
        (["--corpus", "more=code-task.jsonl"], "corpora"),
    ],
)
def test_other_settings_are_refused(flags, changed, search):
    rows = search(1).rows
    result = search(2, *flags, exit_code=2)
    assert f"  {changed}: was " in result.stderr
    assert result.rows == rows


@pytest.mark.parametrize(("file", "changed"), [("prose.txt", "corpora"), ("code-task.jsonl", "tasks")])
def test_changed_content_is_refused_but_a_touched_file_is_not(file, changed, search):
    search(1, "--task", "mine=code-task.jsonl")
    Path(file).touch()
    search(2, "--task", "mine=code-task.jsonl")
    Path(file).write_text(Path(file).read_text().replace("ee", "ea"))
    assert f"  {changed}: was " in search(3, "--task", "mine=code-task.jsonl", exit_code=2).stderr


def test_bad_runs_are_recorded_and_the_search_goes_on(search, trainer):
    result = search(8, *trainer({"0": "crash", "2": "nan", "3": "hang", "5": "partial"}), "--time-limit", 3)
    statuses = ["failed", "ok", "nan", "timeout", "ok", "failed", "ok", "ok"]
    assert [row["status"] for row in result.rows] == statuses
    assert all((row["score"] is None) == bool(row["error"]) for row in result.rows)
    assert "device-side assert" in Path(result.rows[0]["log"]).read_text()
    assert (result.best["failed_runs"], result.best["baseline_score"]) == (4, None)


def test_when_the_first_runs_all_fail_it_shows_the_log_and_can_go_on_once_mended(search, trainer):
    result = search(7, *trainer({"all": "crash"}), exit_code=2)
    assert "device-side assert" in result.stderr
    assert len(result.rows) == 3
    assert not Path("automix-recommendation.json").exists()
    sources = [row["source"] for row in search(7, *trainer()).rows[3:]]
    assert sources[::3] == ["uniform", "confirm"]


def test_failures_under_a_mistyped_command_cost_the_right_one_nothing(search, trainer):
    search(2, "--trainer", "false {arm} {out}", "--no-counter-prior", exit_code=2)
    assert [row["status"] for row in search(2, *trainer()).rows] == ["failed", "failed", "ok", "ok"]


def test_parallel_runs_are_distinct_and_need_no_core_each(search, trainer):
    rows = search(9, *trainer({"all": "meet"}), "--parallel", 4, "--jobs", 1).rows
    assert sorted(row["run"] for row in rows) == list(range(1, 10))
    assert len({tuple(round(share, 3) for share in row["ratio"].values()) for row in rows[:-1]}) == 8
    assert (rows[-1]["run"], rows[-1]["source"]) == (9, "confirm")


def test_a_mix_that_a_run_is_too_short_to_hold_is_recorded_as_failed(cli, command):
    result = cli(*command, "--proxy-runs", 6, "--proxy-steps", 1, "--step-bytes", 20)
    assert "too short to hold these shares. Give more --proxy-steps." in result.stderr
    assert Path("report.jsonl").read_text().count('"status": "failed"') >= 2
