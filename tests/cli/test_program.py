"""What holds for every command."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import pytest

import mixkit
from mixkit.cli.main import COMMANDS

MIXKIT = (sys.executable, "-m", "mixkit")


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example_and_fits_80_columns(command):
    shown = subprocess.check_output(
        [*MIXKIT, command, "--help"], env=os.environ | {"COLUMNS": "80"}, text=True
    )
    assert f"mixkit {command}" in shown.partition("Example")[2]
    assert [line for line in shown.splitlines() if len(line) > 80] == []


def test_help_loads_no_heavy_library():
    ran = subprocess.run(
        [sys.executable, "-X", "importtime", *MIXKIT[1:], "--help"], capture_output=True, text=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert "click" in loaded
    assert loaded.isdisjoint({"numpy", "numba", "pyarrow", "rich", "msgspec"})


@pytest.mark.parametrize(
    ("typed", "offered"), [("mixkit bu", "build-arm"), ("mixkit anchors --counter b", "backoff")]
)
def test_the_shell_completes(typed, offered):
    asking = {"_MIXKIT_COMPLETE": "bash_complete", "COMP_WORDS": typed, "COMP_CWORD": str(typed.count(" "))}
    assert subprocess.check_output(MIXKIT, env=os.environ | asking, text=True) == f"plain,{offered}\n"


def test_a_mistyped_command_gets_a_suggestion(cli):
    result = cli("anchor")
    assert result.exit_code == 2
    assert "'anchors'" in result.stderr


def test_ctrl_c_leaves_no_traceback():
    os.mkfifo("mixkit.toml")
    with (
        subprocess.Popen([*MIXKIT, "anchors"], stderr=subprocess.PIPE, text=True) as running,
        open("mixkit.toml", "w"),
    ):
        running.send_signal(signal.SIGINT)
        assert running.stderr.read().startswith("Interrupted.")
        assert running.wait() == 130


def test_the_demo_runs_every_step_and_keeps_edits(cli):
    result = cli("demo")
    assert result.exit_code == 0, result.stderr
    folder = Path("mixkit-demo")
    steps = result.output.split("\n# ")[1:]
    assert [step for step in steps if sum(len(line) // 100 + 1 for line in step.splitlines()) > 25] == []
    assert [verdict for step in steps for verdict in re.findall("PASSED|FAILED", step)] == [
        "PASSED",
        "FAILED",
        "PASSED",
    ]
    assert "gate passed" in (folder / "mixkit-report.html").read_text()
    dropped = mixkit.load_manifest(folder / "arms/main").domains["python"].dropped
    assert [len(each.items) for each in dropped] == [1]
    ratio = mixkit.load_recommendation(folder / "automix-recommendation.json").ratio
    assert ratio["python"] > 0.25 > ratio["unicode"]

    with chdir(folder):
        assert cli("build-arm").output.count("1 leaked eval item") == 1  # said once for all three arms
        assert json.loads(cli("clean", "--json").stdout)["freed_bytes"] < 100_000  # all is in use
        shutil.rmtree(".mixkit/search")
        cleaned = json.loads(cli("clean", "--unused-days", 0, "--json").stdout)
        assert min(cleaned["pieces"], cleaned["cache_entries"], cleaned["freed_bytes"]) > 0
        assert cli("verify", "arms/heavy").exit_code == 0

    edited = (folder / "mixkit.toml").read_text().replace("python = 2", "python = 3")
    (folder / "mixkit.toml").write_text(edited)
    assert cli("demo").exit_code == 0
    assert (folder / "mixkit.toml").read_text() == edited


def test_the_demo_leaves_other_people_s_folders_alone(cli):
    Path("mine").mkdir()
    Path("mine/mixkit.toml").write_text("mine")
    assert cli("demo", "mine").exit_code == 2
    assert os.listdir("mine") == ["mixkit.toml"]
