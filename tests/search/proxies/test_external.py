import json
import os
import pickle
import signal
import subprocess
import sys
from pathlib import Path
from time import sleep

import psutil
import pytest

from mixkit.config import Project
from mixkit.errors import MixkitError
from mixkit.search.proxies import RunFailed, log_path, make_proxy
from mixkit.search.proxies.interface import Metric, RunTimedOut

REPORT = 'json.dump({"loss": 1}, open(sys.argv[1], "w"))'
# A child, and a grandchild that has left the session and lost its parent. Each adds its id to `pids`.
FAMILY = """
if not os.fork():
    if not os.fork():
        os.setsid()
        if os.fork():
            os._exit(0)
    print(os.getpid(), file=open("pids", "a"), flush=True)
    time.sleep(120)
    os._exit(0)
print(os.getpid(), file=open("pids", "a"), flush=True)
while len(open("pids").readlines()) < 3:
    time.sleep(0.01)
"""
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets a process adopt orphans")


def proxy(trainer, time_limit_s=None, **tasks):
    return make_proxy(Project(search={"trainer": trainer, "time_limit_s": time_limit_s}, tasks=tasks), {})


def family():
    return [int(pid) for pid in Path("pids").read_text().split()] if os.path.exists("pids") else []


def test_placeholders_are_replaced_inside_each_argument_and_nothing_else_is(arms, script):
    arguments = """{out} --data={arm} {steps}x{seed} '{"lr": {lr}}' {} $HOME ';' '$(touch hit)' *"""
    trainer = script(f'json.dump(sys.argv[2:], open("seen", "w"))\n{REPORT}', arguments)
    proxy(trainer).run(arms["digits"], 200, 7, Path("run"))

    assert "{out}" in str(arms["digits"].path)
    assert json.loads(Path("seen").read_text()) == [
        f"--data={arms['digits'].path}", "200x7", '{"lr": {lr}}', "{}", "$HOME", ";", "$(touch hit)", "*",
    ]  # fmt: skip


def test_evaluators_score_the_trainers_checkpoint_and_a_shared_one_runs_once(arms, script):
    trainer = script('pathlib.Path(sys.argv[1], "weights").write_text(sys.argv[2])', "{checkpoint} {steps}")
    both = script(
        'print("evaluating")\nsteps = int(pathlib.Path(sys.argv[2], "weights").read_text())\n'
        'json.dump({"a": {"loss": steps}, "b": {"loss": 2 * steps}}, open(sys.argv[1], "w"))',
        "{out} {checkpoint}",
    )
    tasks = {"a": {"command": both}, "b": {"command": both}, "c": {"command": script(REPORT)}}

    assert proxy(trainer, **tasks).run(arms["digits"], 5, 0, Path("run")) == {
        "a": Metric(5), "b": Metric(10), "c": Metric(1),
    }  # fmt: skip
    assert log_path(Path("run")).read_text().count("evaluating") == 1


def test_an_earlier_attempts_results_are_never_read(arms, script):
    assert proxy(script(REPORT)).run(arms["digits"], 1, 0, Path("run")) == {"loss": Metric(1)}
    with pytest.raises(RunFailed, match="wrote no results"):
        proxy(script("pass")).run(arms["digits"], 1, 0, Path("run"))


def test_a_trainer_that_fails_after_writing_results_has_failed(arms, script):
    with pytest.raises(RunFailed, match="status 1"):
        proxy(script(f"{REPORT}\nraise MemoryError('no room')")).run(arms["digits"], 1, 0, Path("run"))
    assert "MemoryError: no room" in log_path(Path("run")).read_text()


def test_a_program_that_does_not_exist_is_named(arms):
    with pytest.raises(RunFailed, match="status 127"):
        proxy("./no-such-trainer {out}").run(arms["digits"], 1, 0, Path("run"))
    assert "Could not start ./no-such-trainer" in log_path(Path("run")).read_text()


@pytest.mark.parametrize(
    ("trainer", "tasks", "message"),
    [
        ("", {}, "expected a command"),
        ("train 'open {out}", {}, "No closing quotation"),
        ("train {arm}", {}, "^trainer: the command lacks"),
        ("train {arm}", {"mine": {"command": "score"}}, r"tasks\.mine\.command: the command lacks"),
        (None, {"mine": {"command": "score {out}"}}, "Give trainer"),
        ("train {out}", {"win_rate": {}}, "win_rate is not a known loss"),
        ("train {out}", {"math": {"metric": "extractive_match"}}, "Give maximize='math' or minimize='math'"),
        ("train", {"code": {"command": "score {out}", "metric": "pass@1"}}, "pass@1 is not a known loss"),
    ],
)
def test_commands_that_cannot_work_are_refused_before_any_run(trainer, tasks, message):
    with pytest.raises(MixkitError, match=message):
        proxy(trainer, **tasks)


@on_linux
def test_a_finished_trainer_leaves_no_process_behind(arms, script):
    assert proxy(script(FAMILY + REPORT)).run(arms["digits"], 1, 0, Path("run")) == {"loss": Metric(1)}
    assert [psutil.pid_exists(pid) for pid in family()] == [False] * 3


@on_linux
def test_the_time_limit_ends_children_that_ignore_sigterm(arms, script):
    stubborn = script(f"signal.signal(signal.SIGTERM, signal.SIG_IGN){FAMILY}time.sleep(120)")
    with pytest.raises(RunTimedOut):
        proxy(stubborn, time_limit_s=4).run(arms["digits"], 1, 0, Path("run"))
    assert [psutil.pid_exists(pid) for pid in family()] == [False] * 3


@on_linux
def test_after_kill_9_the_resumed_run_starts_only_once_the_old_trainer_is_gone(arms, script):
    slow_to_end = (
        f"signal.signal(signal.SIGTERM, lambda *_: (time.sleep(1), os._exit(0))){FAMILY}time.sleep(120)"
    )
    Path("job").write_bytes(pickle.dumps((proxy(script(slow_to_end)), arms["digits"], 1, 0, Path("run"))))
    run = "import pickle; proxy, *job = pickle.load(open('job', 'rb')); proxy.run(*job)"
    with subprocess.Popen([sys.executable, "-c", run]) as search:
        while len(family()) < 3 and search.poll() is None:
            sleep(0.02)
        search.send_signal(signal.SIGKILL)

    alive = 'sum(os.path.exists(f"/proc/{pid}") for pid in open("pids").read().split())'
    resumed = proxy(script(f'json.dump({{"loss": {alive}}}, open(sys.argv[1], "w"))'))
    assert resumed.run(arms["digits"], 1, 0, Path("run")) == {"loss": Metric(0)}
    assert len(family()) == 3
