"""What a search hands to the user's trainer, and what it makes of the answer."""

import json
from pathlib import Path

import pytest


def calls():
    return [line.split() for line in Path("calls").read_text().splitlines()] if Path("calls").exists() else []


def test_a_metric_of_unknown_direction_costs_one_run_and_the_remedy_mends_it(search, trainer):
    flags = trainer({"all": "accuracy"})
    refused = search(4, *flags, exit_code=2)
    assert (len(calls()), refused.rows) == (1, [])
    assert "--task accuracy with --maximize accuracy or --minimize accuracy" in " ".join(
        refused.stderr.split()
    )

    search(4, *flags, "--task", "accuracy", exit_code=2)
    search(4, *flags, "--task", "accuracy", "--minimize", "accuracy", "--maximize", "accuracy", exit_code=2)
    assert len(calls()) == 1
    lowest = search(3, *flags, "--task", "accuracy", "--minimize", "accuracy")
    assert (lowest.rows[0]["source"], lowest.rows[0]["weights"]) == ("uniform", {"accuracy": 1})


def test_runs_that_go_on_at_once_have_gpus_of_their_own(search, trainer, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "9,8,7,6,5,4,3,GPU-a")
    search(5, *trainer({"all": "meet"}), "--parallel", 4, "--gpus", 2)
    seen = [json.loads(Path(f"seen-{seed}.json").read_text())["gpus"] for seed in range(5)]

    assert sorted(seen[:4]) == ["3,GPU-a", "5,4", "7,6", "9,8"]
    assert seen[4] in seen[:4]


def test_more_gpus_than_the_machine_has_are_refused_before_any_run(search, trainer, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0,1")
    refused = search(4, *trainer(), "--parallel", 3, "--gpus", 1, exit_code=2)
    assert ("--parallel 2" in refused.stderr, calls()) == (True, [])


def test_the_trainer_is_handed_each_mix_in_its_own_layout(search, trainer):
    Path("mixkit.toml").write_text('[trainer]\nextensions = [".bin"]\n')
    flags = [*trainer(prior=True), "--for", "nanogpt"]
    assert "tokenizer" in search(3, *flags, exit_code=2).stderr
    result = search(3, *flags, "--tokenizer", "bytes")

    for row in result.rows:
        seen = json.loads(Path(f"seen-{row['seed']}.json").read_text())
        assert seen["files"] == ["train.bin", "val.bin"]
        assert seen["shares"] == pytest.approx(row["ratio"], abs=0.03)
    assert "--for=nanogpt" in result.stderr.replace("--for ", "--for=")
    Path("mixkit.toml").unlink()
    assert "layout: was nanogpt" in search(4, *trainer(), exit_code=2).stderr


def test_naming_the_folder_layout_resumes_a_report_that_names_none(search, trainer):
    first = search(2, *trainer()).rows
    assert "layout" not in first[0]["setup"]
    assert search(3, *trainer(), "--for", "folder", "--tokenizer", "bytes").rows[:2] == first
