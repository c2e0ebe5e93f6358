import json
import re
from pathlib import Path

import numpy as np
import pytest

from mixkit.search.report import RunRecord, open_report

DOMAINS = ("web", "books", "forums")
NEEDS = np.array([0.6, 0.3, 0.1])


def losses(mixes):
    return 3 - NEEDS * np.log(mixes + 0.01)


def save(name, columns, values):
    rows = np.column_stack([np.arange(len(values)), values])
    np.savetxt(name, rows, "%.6g", ",", header=",".join(["index", *columns]), comments="")


@pytest.fixture
def mixes():
    mixes = np.random.default_rng(0).dirichlet(np.ones(3), 24)
    save("ratios.csv", DOMAINS, mixes)
    save("metrics.csv", ["x_loss", "y_loss", "z_loss"], losses(mixes))
    return mixes


@pytest.fixture
def fit(cli, mixes):
    return lambda *flags: json.loads(cli("fit", "ratios.csv", "metrics.csv", "--json", *flags).stdout)


def test_predictions_come_in_order_for_the_chosen_metrics(fit):
    asked = np.array([[0.1, 0.2, 0.7], [0.7, 0.2, 0.1], [0.3, 0.4, 0.3]])
    save("mixes.csv", DOMAINS[::-1], asked[:, ::-1])
    for flags, expected in (((), losses(asked).mean(1)), (("--metric", "x*"), losses(asked)[:, 0])):
        predictions = fit("--predict", "mixes.csv", *flags)["predictions"]
        assert [each["mean"] for each in predictions] == pytest.approx(expected, abs=0.02)
        assert all(0 < each["sd"] < 0.05 for each in predictions)


@pytest.mark.parametrize(
    ("added", "scale", "said"),
    [(1, 1, "h was added.* fitted together"), (0, 0.5, "their domains are today's.* at another scale")],
)
def test_three_runs_with_a_new_domain_or_scale_learn_the_rest_from_earlier_runs(cli, added, scale, said):
    rng, needs, domains = np.random.default_rng(1), np.linspace(0.1, 0.6, 8), list("abcdefgh")

    def table(name, mixes, columns, scale=1.0):
        save(f"{name}.csv", domains[:columns], mixes[:, :columns])
        values = scale * (3 - needs * np.log(mixes + 0.05 * mixes[:, ::-1] + 0.01))
        save(f"{name}-losses.csv", [f"t{n}_loss" for n in range(8)], values)
        return values.mean(1)

    table("old", np.pad(rng.dirichlet(np.ones(8 - added), 40), ((0, 0), (0, added))), 8 - added)
    table("new", rng.dirichlet(np.ones(8), 3), 8, scale)
    truth = table("asked", rng.dirichlet(np.ones(8), 60), 8, scale)

    def error(*flags):
        ran = cli("fit", "new.csv", "new-losses.csv", "--predict=asked.csv", "--json", *flags)
        return np.std([each["mean"] for each in json.loads(ran.stdout)["predictions"]] - truth), ran.stderr

    informed, notes = error("--earlier-runs=old.csv", "--earlier-runs=old-losses.csv")
    assert informed < 0.7 * error()[0]
    assert re.search(f"Learning from 40 earlier runs: {said}", notes, re.DOTALL)


def test_a_table_of_several_sizes_is_predicted_at_the_largest_and_carried_on(cli, mixes):
    mixes = np.vstack([mixes, mixes[:6] ** 2 / (mixes[:6] ** 2).sum(1, keepdims=True)])
    sizes = np.repeat([1e6, 1e7, 1e8], [24, 3, 3])

    def at(size, mixes):
        return 1 + (np.reshape(size, (-1, 1)) / 1e6) ** -0.2 * losses(mixes)

    save("ratios.csv", [*DOMAINS, "params"], np.column_stack([mixes, sizes]))
    save("metrics.csv", ["x_loss", "y_loss", "z_loss"], at(sizes, mixes))
    save("asked.csv", DOMAINS, mixes[:8])
    ran = cli("fit", "ratios.csv", "metrics.csv", "--predict=asked.csv", "--target-size=1B", "--json")
    found = json.loads(ran.stdout)
    assert [each["mean"] for each in found["predictions"]] == pytest.approx(
        at(1e8, mixes[:8]).mean(1), abs=0.02
    )
    true_lift = np.subtract(*at(1e9, np.array([[1 / 3] * 3, list(found["ratio"].values())])).mean(1))
    assert found["full_scale"]["lift"]["low"] < true_lift < found["full_scale"]["lift"]["high"]
    assert "no table has the column" in cli("fit", "ratios.csv", "metrics.csv", "--size-column=n").stderr


def test_the_recommendation_is_near_the_optimum_and_validated(fit):
    result = fit()
    assert list(result["ratio"].values()) == pytest.approx(NEEDS, abs=0.03)
    assert result["predicted_lift"]["overall"]["low"] > 0
    assert result["accuracy"]["held_out_runs"] == 24
    assert result["accuracy"]["rank_correlation"] > 0.95


def test_cross_validation_does_not_flatter_noise(fit):
    save("metrics.csv", ["loss"], np.random.default_rng(1).normal(size=24))
    accuracy = fit()["accuracy"]
    assert accuracy["rank_correlation"] < 0.4
    assert accuracy["error"] > 0.9 * accuracy["spread"]


def test_the_recommendation_stays_where_runs_were_tried_and_keeps_to_pins(fit, mixes):
    assert fit("--metric", "x*", "--no-validate")["ratio"]["web"] <= mixes[:, 0].max() + 1e-5
    result = fit("--pin", "forums=0.4", "--next", "3", "--no-validate")
    upcoming = [each["ratio"] for each in result["next_mixes"]]
    assert [ratio["forums"] for ratio in (result["ratio"], *upcoming)] == [0.4] * 4
    assert len({round(ratio["web"], 3) for ratio in upcoming}) == 3


@pytest.mark.parametrize("run", [["--target-bytes=1MB"], ["--target-tokens=1M", "--tokenizer=bytes"]])
def test_no_share_needs_more_epochs_than_the_real_run_allows(fit, run):
    for name, lines in (("web", 10_000), ("books", 100_000)):
        Path(f"{name}.txt").write_text("".join(f"{line:09}\n" for line in range(lines)))
    corpora = ["--corpus=web=web.txt", "--corpus=books=books.txt", "--no-from-text", "--no-validate"]
    assert fit(*corpora)["ratio"]["web"] > 0.5
    found = fit(*corpora, *run, "--max-epochs=2", "--next=2")
    most = 2 * 0.95 * 100_000 / 1_000_000  # a twentieth of the domain is held out
    assert found["ratio"]["web"] == pytest.approx(most, abs=0.002)
    assert all(each["ratio"]["web"] <= most + 0.002 for each in found["next_mixes"])
    notes = " ".join(found["notes"])
    assert "2 epochs of your run: web." in notes
    assert "The epochs of forums are not limited" in notes


def test_the_text_says_which_domain_helps_which_metric(cli, mixes):
    result = cli("fit", "ratios.csv", "metrics.csv", "--next", "1", "--predict", "ratios.csv", "--validate")
    helped = {words[0]: words[2] for words in map(str.split, result.stdout.splitlines()) if len(words) == 4}
    assert helped.items() >= {"x_loss": "web", "y_loss": "books", "z_loss": "forums"}.items()
    assert "On 24 held-out runs" in result.stdout


def test_a_report_is_fitted_with_its_own_weights_and_directions(cli, mixes):
    weights = {"loss": 0.75, "accuracy": -0.25}
    with open_report(Path("report.jsonl")) as report:
        for run, (mix, (x, y, _)) in enumerate(zip(mixes.tolist(), losses(mixes).tolist(), strict=True), 1):
            ratio, metrics = dict(zip(DOMAINS, mix, strict=True)), {"loss": x, "accuracy": 5 - y}
            report.append(
                RunRecord(run, "ok", "initial", ratio, metrics, 0.75 * x - 0.25 * (5 - y), weights=weights)
            )
        report.append(RunRecord(25, "failed", "propose", ratio))
        scores = [row.score for row in report.records[:-1]]
    result = cli("fit", "report.jsonl", "--predict", "ratios.csv", "--json")
    assert [each["mean"] for each in json.loads(result.stdout)["predictions"]] == pytest.approx(
        scores, abs=0.02
    )
    assert "1 failed run" in result.stderr


def test_one_mix_is_too_few(cli):
    save("ratios.csv", DOMAINS, [NEEDS, NEEDS])
    save("metrics.csv", ["loss"], [3.1, 3.2])
    result = cli("fit", "ratios.csv", "metrics.csv")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "two different mixes" in result.stderr


@pytest.mark.parametrize(
    ("sizes", "message"),
    [
        (["1M,5", "1M,5", ",5", "60M,5"], "'params': '' is no size"),
        (["small,5", "small,5", "large,5", "large,5"], "'small' is no size"),
        (["1.000.000,5", "1 000 000,5", "60 000 000,5", "60M,5"], "gives each run's size"),
        (["1M,5", "1M,50", "60M,5", "60M,5"], "group the runs in other ways"),
    ],
)
def test_runs_of_unclear_sizes_are_not_fitted_as_one(cli, sizes, message):
    rows = [f"{size},0.{at},0.{10 - at},3.{at}1" for at, size in enumerate(sizes, 1)]
    Path("runs.csv").write_text("\n".join(["params,steps,web,code,loss", *rows]))
    assert message in cli("fit", "runs.csv").stderr


def test_one_mix_at_a_size_is_never_fitted(cli):
    small = ["1M,0.5,0.5,3.61", "1M,0.9,0.1,3.82", "1M,0.1,0.9,3.73"]
    for name, rows in {
        "all": [*small, "1B,0.8,0.2,2.55"],
        "small": small,
        "large": ["1B,0.8,0.2,2.55"],
    }.items():
        Path(f"{name}.csv").write_text("\n".join(["params,web,code,loss", *rows]))
    ran = cli("fit", "all.csv", "--json")
    assert "Left out the runs of size 1e+09" in ran.stderr
    assert json.loads(ran.stdout)["predicted"]["mean"] == pytest.approx(3.6, abs=0.2)
    assert "at another scale" in cli("fit", "large.csv", "--earlier-runs=small.csv").stderr
    assert "they are left out" in cli("fit", "small.csv", "--earlier-runs=large.csv").stderr
