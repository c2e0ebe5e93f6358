import json
import shlex
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from mixkit.api.build_arm import build_arm
from mixkit.api.plan import plan_runs
from mixkit.compare.schedule import Pace, schedule
from mixkit.config import Arm
from tests.arms.corpora import build, project_of


def test_the_worked_example_and_the_order_of_runs(cli, runtime):
    arms = {"a-heavy": {"boost": {"a": 2}}, "b-size": {"price": "size"}, "c-anchored": {}}
    project = project_of(files=10, count=200, arms=arms)
    for name in arms:
        build_arm(project, name, runtime=runtime)
    shown = cli("plan", "--steps", 5000, "--step-bytes", 5120, "--step-ms", 4081).stdout
    assert "5,000 steps at 4,081 ms are 25.6 MB and 5.67 h an arm, 17.0 h for 3 arms." in shown

    def order(**options):
        return [(run.arm, run.role) for run in plan_runs(project, steps=1, step_ms=1, **options).runs]

    assert order() == [("c-anchored", "hypothesis"), ("b-size", "control"), ("a-heavy", "bet")]
    assert order(control="c-anchored") == [
        ("b-size", "hypothesis"),
        ("c-anchored", "control"),
        ("a-heavy", "bet"),
    ]


def test_a_run_on_a_stream_gets_its_shares_in_bytes(runtime):
    project = project_of(files=10, count=600, trainer={"name": "stream", "step_bytes": 1000})
    manifest = build_arm(
        project, Arm(shares={"a": 0.7, "b": 0.3}, size=100_000), "arm", runtime=runtime
    ).manifest
    plan = plan_runs(project, ["arm"], steps=101, step_ms=1)
    assert plan.runs[0].drift < 0.001
    assert not plan.notes
    assert plan.runs[0].domains["a"].read_bytes == pytest.approx(70_700, rel=0.01)
    assert "this run is shorter" in plan_runs(project, ["arm"], steps=1, step_ms=1).notes[0]
    in_tokens = replace(manifest, domains={k: replace(d, achieved=0.5) for k, d in manifest.domains.items()})
    assert schedule({"arm": in_tokens}, 101, 1000, Pace(1)).runs[0].domains == plan.runs[0].domains


def test_repeats_come_from_a_small_arm_and_from_a_small_domain():
    project = project_of(files=10, count=200, trainer={"step_bytes": 1000})
    manifest = build(project, shares={"a": 0.9, "b": 0.1}, size=100_000, max_epochs=3)
    schedule = plan_runs(project, ["arm"], steps=200, step_ms=1)
    [run], (a, b) = schedule.runs, manifest.domains.values()

    assert run.consumed == pytest.approx(2, rel=0.01)
    assert (run.domains["a"].consumed, run.domains["b"].epochs) == pytest.approx((1, 2), rel=0.02)
    assert run.domains["a"].epochs == pytest.approx(180_000 / a.available_bytes, rel=0.01)
    assert run.domains["b"].consumed == pytest.approx(10_000 / b.available_bytes, rel=0.02)
    assert "the run repeats text" in schedule.notes[-1]


def test_a_run_too_short_for_its_shares_is_called_out():
    project = project_of(files=10, count=200, trainer={"step_bytes": 1000})
    build(project, price="uniform")
    assert "run_bytes=5000" in plan_runs(project, ["arm"], steps=5, step_ms=1).notes[0]
    build(project, price="uniform", run_bytes=5000)
    assert not plan_runs(project, ["arm"], steps=5, step_ms=1).notes


def test_the_time_a_step_is_measured_by_running_the_trainer_on_the_tree(cli):
    build(project_of(count=100), price="uniform")
    source = (
        "import sys, time; print(*sys.argv[1:], file=open('calls', 'a')); time.sleep(int(sys.argv[2]) / 12)"
    )
    trainer = shlex.join([sys.executable, "-c", source, "{arm}", "{steps}"])
    schedule = json.loads(cli("plan", "arm", "--steps", 3600, "--trainer", trainer, "--json").stdout)

    assert Path("calls").read_text().splitlines() == [f"{Path('arm').resolve()} {steps}" for steps in (30, 5)]
    assert schedule["hours"] == pytest.approx(
        schedule["pace"]["step_s"] + schedule["pace"]["start_up_s"] / 3600
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Give either --step-ms"),
        (["--step-ms", "nan"], "above zero"),
        (["--measure"], "--trainer to measure it"),
        (["--trainer", "true {arm}"], "lacks {steps}"),
        (["--trainer", "false {steps}"], "status 1. Its log is"),
    ],
)
def test_a_time_that_cannot_be_known_is_refused(cli, arguments, message):
    build(project_of(count=100), price="uniform")
    result = cli("plan", "arm", "--steps", 10, *arguments)
    assert result.exit_code == 2
    assert message in result.stderr
