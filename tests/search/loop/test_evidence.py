"""What a recommendation rests on, and what it says of its costs."""

import json
import re
import shutil
from pathlib import Path

import pytest

from tests.cli.next_steps import next_steps

RELEASED = Path(__file__).parents[2] / "released" / "0.1.0"


def test_repeats_read_other_text_and_the_unscored_domains_losses_are_shown(search, cli):
    result = search(12, "--task", "mine=code-task.jsonl", "--target-bytes", "300kB", "--max-epochs", 2)
    best, repeats = result.best, [row for row in result.rows if row["source"] in ("uniform", "confirm")]
    assert len({row["score"] for row in repeats}) == len(repeats) == 5
    lift = best["predicted_lift"]
    assert (lift["basis"], lift["noise"], lift["within_noise"]) == ("measured", ["runs", "items"], False)
    assert best["at_bounds"]["code"] == "cap"
    assert re.search(r"^code +\S+% +cap ", result.stdout, re.MULTILINE)
    assert min(best["ratio"].values()) >= 0.1 / 3
    assert best["held_out"]["code"]["interval"][1] < 0 < best["held_out"]["tables"]["interval"][0]
    assert list(best["mixes"]) == ["recommended", "uniform", "by size", "UniMax", "g x q"]

    (build,) = next_steps(result)
    assert cli(*build).exit_code == 0
    built = json.loads(Path("arms/arm.manifest.json").read_text())
    assert sum(each["text_bytes"] for each in built["domains"].values()) == pytest.approx(300_000, rel=0.02)

    once = cli(*build, "--max-epochs", 1, "--out", "arms/once")
    assert "epochs: code gets" in once.output
    assert json.loads(Path("arms/once.manifest.json").read_text())["domains"]["code"]["text_bytes"] < 120_000

    Path("code.txt").write_text(Path("code.txt").read_text()[:60_000])
    shrunk = cli(*build, "--out", "arms/shrunk")
    assert "epochs: code gets" in shrunk.output
    assert "repeats all of its text" not in shrunk.output


def test_alike_domains_end_near_uniform_and_the_next_step_is_not_that_mix(search, cli, write_lines):
    for seed, name in enumerate(("prose", "tables"), 5):
        write_lines(f"{name}.txt", ["code"], seed)
    result = search(12, "--task", "mine=code-task.jsonl", "--cap", "code=0.9")
    assert result.best["predicted_lift"]["within_noise"]
    assert list(result.best["ratio"].values()) == pytest.approx([1 / 3] * 3, abs=0.1)
    assert "--target-bytes" in result.stdout

    more, baseline = next_steps(result)
    assert not any("--recommendation" in word for word in baseline)
    assert cli(*baseline).exit_code == 0
    assert "Resuming after 12 runs" in cli(*more, "--proxy-runs", 13).stderr


def test_what_a_cap_turns_away_goes_to_the_next_most_useful_text(search, write_lines):
    write_lines("prose.txt", ["code", "prose"], 7)
    best = search(8, "--task", "mine=code-task.jsonl", "--cap", "code=0.4").best
    assert best["at_bounds"] == {"code": "cap", "tables": "floor"}


def test_a_trainer_s_unscored_metrics_are_measured_and_held_out_losses_modelled(search, trainer):
    result = search(6, *trainer(), "--task", "code")
    unscored, held_out = result.best["unscored"], result.best["held_out"]
    assert {name: each["basis"] for name, each in unscored.items()} == {
        "prose": "measured",
        "tables": "measured",
    }
    assert (
        unscored["prose"]["baseline"]
        == result.rows[0]["unscored"]["prose"]
        < unscored["prose"]["recommended"]
    )
    assert held_out["code"]["basis"] == "modelled"
    assert held_out["code"]["recommended"] < held_out["code"]["baseline"]
    assert "worse" in result.stdout
    assert "not for the tasks' items" in result.stdout


def test_the_default_floor_can_be_lowered_for_one_domain_or_for_all(search):
    flags = ["--task", "mine=code-task.jsonl"]
    assert search(2, *flags, "--floor", "prose=0").rows[1]["ratio"] == pytest.approx(
        {"code": 29 / 30, "prose": 0, "tables": 1 / 30}, abs=1e-3
    )
    Path("report.jsonl").unlink()
    assert search(2, *flags, "--default-floor", 0).rows[1]["ratio"]["code"] > 0.999


def test_a_report_of_the_first_version_is_resumed(search):
    flags = ["--task", "mine=code-task.jsonl"]
    keys = json.loads((RELEASED / "automix-report.jsonl").read_text().splitlines()[0])
    old = [{key: row[key] for key in keys} | {"version": 1} for row in search(4, *flags).rows]
    Path("report.jsonl").write_text("".join(json.dumps(row) + "\n" for row in old))
    shutil.copy(RELEASED / "automix-recommendation.json", ".")
    assert "items" not in search(4, *flags).best["predicted_lift"]["noise"]
    result = search(12, *flags)
    assert result.rows[:4] == old
    assert result.best["predicted_lift"]["noise"] == ["runs", "items"]


def test_larger_runs_carry_the_lift_to_the_target_and_are_not_made_twice(search, cli):
    flags = ["--task", "mine=code-task.jsonl", "--proxy-steps", 3, "--target-bytes", "110kB"]
    assert "more steps than" in search(6, *flags, "--confirm-at", 2, exit_code=2).stderr
    result = search(6, *flags, "--confirm-at", "6,12")
    full = result.best["full_scale"]
    assert [each["size"] for each in full["sizes"]] == [3 * 5120, 6 * 5120, 12 * 5120]
    assert full["sizes"][0]["baseline_score"] > full["sizes"][2]["baseline_score"]
    assert (full["target"], full["lift"]["mean"] > 0, "extrapolated" in result.stdout) == (
        110_000,
        True,
        True,
    )
    larger = Path("report.12-steps.jsonl").read_text()
    assert [json.loads(line)["source"] for line in larger.splitlines()] == ["uniform"] * 2 + ["confirm"] * 2
    assert search(6, *flags, "--confirm-at", "6,12").best == result.best
    assert Path("report.12-steps.jsonl").read_text() == larger


def test_a_size_whose_runs_all_fail_is_left_out_and_tried_again(search, trainer):
    crashes = {str(seed): "crash" for seed in range(1000, 1006)}
    for _ in range(2):
        result = search(6, *trainer(crashes), "--confirm-at", 20)
        assert (result.best["full_scale"], "This size is left out" in result.stderr) == (None, True)
    assert len(search(6, *trainer(), "--confirm-at", 20).best["full_scale"]["sizes"]) == 2


def test_earlier_runs_of_another_task_do_not_move_the_start(search):
    search(5, "--task", "old=code-task.jsonl")
    Path("report.jsonl").rename("old.jsonl")
    rows = search(2, "--task", "new=prose-task.jsonl", "--earlier-runs", "old.jsonl").rows
    assert rows[1]["ratio"]["prose"] > 0.9
    flags = ("--task", "new=prose-task.jsonl", "--earlier-runs", "report.jsonl")
    assert "count once" in search(2, *flags).stderr


def test_more_runs_are_not_advised_where_pins_leave_one_mix(search):
    assert "Next, build this mix" in search(6, "--pin=code=0.5", "--pin=prose=0.3").stderr
