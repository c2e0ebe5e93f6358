"""What a search finds, and what it says about it."""

import json
from pathlib import Path

import pytest

from mixkit.api.search import search_mixture
from mixkit.config import Project
from mixkit.search.recommendation import load_recommendation
from mixkit.search.report import read_report

BEST = {"code": 0.6, "prose": 0.3, "tables": 0.1}


def arm_text(row):
    return b"".join(file.read_bytes() for file in Path(row["log"]).parent.glob("arm/*/*")).decode()


@pytest.mark.parametrize("resembled", ["code", "tables"])
def test_the_recommendation_favours_the_corpus_that_the_task_resembles(resembled, search):
    result = search(6, "--task", f"mine={resembled}-task.jsonl", "--json")
    best = result.best
    assert json.loads(result.stdout).items() <= best.items()
    assert [row["source"] for row in result.rows][::5] == ["uniform", "confirm"]
    assert best["ratio"][resembled] > 0.8
    assert best["score"] == result.rows[best["run"] - 1]["score"] < best["baseline_score"]
    assert best["ratio"] == result.rows[best["run"] - 1]["ratio"]
    assert not best["predicted_lift"]["within_noise"]
    assert [name for name, effect in best["effects"].items() if effect["mean"] < 0] == [resembled]


def test_the_python_api_scores_held_out_text_by_default(corpora, runtime):
    project = Project(
        domains={name: f"{name}.txt" for name in BEST}, search={"proxy_runs": 3, "proxy_steps": 12}
    )
    result = search_mixture(project, runtime=runtime)
    assert list(result.rows) == read_report("automix-report.jsonl")
    assert result.recommendation == load_recommendation("automix-recommendation.json")
    for row in result.rows:
        assert row.metrics.keys() == BEST.keys()
        assert row.score == pytest.approx(sum(row.metrics.values()) / 3)


@pytest.mark.parametrize("runs", [1, 2])
def test_a_tiny_budget_is_kept_and_claims_nothing(runs, search):
    result = search(runs, "--task", "mine=code-task.jsonl")
    assert len(result.rows) == runs
    assert result.best["predicted_lift"]["within_noise"]
    assert "within the noise" in result.stdout


def test_a_trainer_leads_to_its_best_mix_and_the_search_stops_early(search, trainer):
    result = search(40, *trainer(prior=True), "--min-improvement", 0.01)
    assert result.best["ratio"] == pytest.approx(BEST, abs=0.06)
    assert len(result.rows) < 40
    assert "expected improvement" in result.best["stopped_because"]
    assert search(40, *trainer(prior=True), "--min-improvement", 0.01).rows == result.rows


def test_runs_that_blow_up_to_a_finite_loss_do_not_mislead_the_search(search, trainer):
    result = search(10, *trainer({"2": 150.0, "4": 1e308}))
    assert [row["status"] for row in result.rows[2:5]] == ["ok", "ok", "nan"]
    assert result.best["ratio"] == pytest.approx(BEST, abs=0.1)
    assert "Run 3 scored far worse" in result.stderr


def test_without_a_task_flag_a_trainer_need_not_report_the_configured_tasks(search, trainer):
    Path("mixkit.toml").write_text('[tasks]\nmine = "code-task.jsonl"\n')
    assert "no result fits 'mine'" in search(1, *trainer(), "--task", "mine", exit_code=2).stderr
    result = search(2, *trainer())
    assert result.best["metrics"].keys() == BEST.keys()
    assert "made of code (lower is better), prose" in result.stderr


def test_a_run_far_larger_than_the_corpora_reads_a_small_arm_many_times(search, trainer):
    for name in BEST:
        Path(f"{name}.txt").write_bytes(Path(f"{name}.txt").read_bytes()[:3000])
    row = search(2, *trainer(), "--proxy-steps", 2000).rows[1]
    files = list(Path(row["log"]).parent.glob("arm/*/*"))
    sizes = {name: sum(file.stat().st_size for file in files if file.parent.name == name) for name in BEST}
    assert len(files) < 2000
    assert {name: size / sum(sizes.values()) for name, size in sizes.items()} == pytest.approx(
        row["ratio"], abs=0.005
    )


def test_weights_and_directions_make_the_score(search, trainer):
    row = search(1, *trainer(), "--task", "code", "--task", "prose", "--weight", "code=3").rows[0]
    assert row["score"] == pytest.approx(0.75 * row["metrics"]["code"] + 0.25 * row["metrics"]["prose"])
    Path("report.jsonl").unlink()
    best = search(5, *trainer({"all": "accuracy"}), "--task", "accuracy", "--maximize", "accuracy").best
    assert best["metrics"]["accuracy"] == -best["score"] > 0.7


def test_every_run_keeps_the_bounds_the_pins_and_the_cap_on_repeats(search, trainer):
    result = search(6, *trainer(), "--pin", "tables=0.2", "--floor", "prose=0.35", "--target-bytes", "500kB",
                    "--max-epochs", 1.8)  # fmt: skip
    for ratio in (row["ratio"] for row in result.rows):
        assert sum(ratio.values()) == pytest.approx(1)
        assert ratio["tables"] == 0.2
        assert max(ratio.values()) * 500_000 <= 1.8 * 120_000
        assert ratio["prose"] >= 0.35


def test_a_target_that_the_corpora_cannot_fill_is_refused(search):
    assert "raise --max-epochs" in search(4, "--target-bytes", "1GB", exit_code=2).stderr


def test_pins_that_leave_one_mix_take_one_run(search):
    result = search(4, "--pin", "code=0.5", "--pin", "prose=0.5")
    assert [row["ratio"] for row in result.rows] == [pytest.approx({"code": 0.5, "prose": 0.5, "tables": 0})]


def test_corpora_smaller_than_a_run_are_repeated_and_it_says_so(search):
    result = search(1, "--proxy-steps", 200)
    assert "code (114 kB) above a share of 0.11" in result.stderr
    assert result.best["scale"]["repeats"]["code"] == pytest.approx(200 * 5120 / 3 / 114_000, rel=0.05)


def test_no_arm_holds_an_item_of_any_task_even_one_that_is_not_scored(search):
    items = [json.loads(Path(f"{name}-task.jsonl").read_text().splitlines()[0]) for name in ("code", "prose")]
    planted = "".join(f"{item['prompt']} {item['answer']}\n" for item in items)
    Path("code.txt").write_text(Path("code.txt").read_text() + planted)
    Path("mixkit.toml").write_text('[tasks]\nother = "prose-task.jsonl"\n')
    result = search(1, "--task", "mine=code-task.jsonl", "--proxy-steps", 200)
    assert result.rows[0]["metrics"].keys() == {"mine"}
    text = arm_text(result.rows[0])
    assert len(text) > 1_000_000
    assert not any(item["answer"] in text for item in items)


def test_after_a_domain_changes_a_search_offers_its_old_runs_and_probes_that_domain(
    search, trainer, write_lines
):
    search(8, *trainer())
    write_lines("tables.txt", ["tables"], 9)
    refusal = search(9, *trainer(), exit_code=2).stderr
    assert "tables was revised" in refusal
    assert "--earlier-runs report.jsonl" in refusal

    Path("report.jsonl").rename("old.jsonl")
    result = search(5, *trainer(), "--earlier-runs", "old.jsonl")
    assert "Learning from 8 earlier runs: tables was revised." in result.stderr
    less, more = (row["ratio"] for row in result.rows if row["source"] == "initial")
    assert more["tables"] / more["code"] == pytest.approx(9 * less["tables"] / less["code"], rel=0.01)
    assert more["prose"] / more["code"] == pytest.approx(less["prose"] / less["code"], rel=0.01)
    assert result.best["ratio"] == pytest.approx(BEST, abs=0.15)


def test_earlier_runs_put_the_first_proposal_near_the_best(search, trainer):
    search(8, *trainer(), "--out", "earlier.jsonl", "--seed", 5)
    rows = search(3, *trainer(), "--earlier-runs", "earlier.jsonl").rows
    assert rows[2]["ratio"] == pytest.approx(BEST, abs=0.1)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--task", "gsm8"], "Did you mean 'gsm8k'?"),
        (["--task", "mine=nowhere.jsonl"], "nowhere.jsonl"),
        (["--weight", "mine=2"], "no --task is named 'mine'"),
        (["--cap", "cod=0.2"], "Did you mean 'code'?"),
        (["--proxy-steps", "0"], "--proxy-steps"),
        (["--out", "code.txt"], "code.txt"),
        (["--out", "automix-recommendation.json"], "the recommendation has that name"),
    ],
)
def test_mistakes_are_refused_before_any_run(flags, message, search):
    result = search(2, *flags, exit_code=2)
    assert message in result.stderr
    assert result.rows == []


def test_nothing_is_written_into_a_corpus_or_over_another_file(search):
    Path("web").mkdir()
    Path("web/page.txt").write_text("A page.\n")
    assert "web" in search(1, "--corpus", "web=web", "--out", "web/runs/report.jsonl", exit_code=2).stderr
    assert [path.name for path in Path("web").iterdir()] == ["page.txt"]
    Path("automix-recommendation.json").write_text("{}")
    assert "would replace it" in search(1, exit_code=2).stderr
    assert Path("automix-recommendation.json").read_text() == "{}"


def test_held_out_text_that_the_corpus_repeats_is_not_scored(search):
    Path("tables.txt").write_text("Page not found. Go back to the home page, or try a search.\n" * 2000)
    result = search(1)
    assert result.rows[0]["metrics"].keys() == {"code", "prose"}
    assert "tables is left out of the score" in result.stderr
