"""The page, as a real browser shows it."""

import html
import json
import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

from mixkit.api.estimate import load_estimate
from mixkit.arms import load_manifest
from mixkit.report.drawing import MOST_ROWS
from mixkit.report.stream_chart import PARTS, shares_along
from mixkit.search.recommendation import load_recommendation

PAGE = Path("mixkit-report.html")
MARKUP = "<img src=x onerror=alert(1)>"
QUESTION = f"How many {MARKUP} herons wade past the old mill when nine of them leave at dusk?"
TASK, ANSWER = "<i>herons", "def count(self): return None"
ANCHORS, SEARCH = ["anchors", "--window=4kB"], ["search", "--proxy-runs=6", "--proxy-steps=4"]
FOLDER = ["build-arm", "--price=uniform", "--out=arm"]
STREAM = [*FOLDER, "--for=stream"]

# Runs inside a copy of the page, and leaves what it sees in the title.
SURVEY = """<script>
const overlapping = [], cut = [];
for (const chart of document.querySelectorAll("svg")) {
  const frame = chart.getBoundingClientRect();
  const texts = [...chart.querySelectorAll("text")].map(t => [t.textContent, t.getBoundingClientRect()])
    .filter(([text]) => /[a-z]/.test(text));
  texts.forEach(([text, a], i) => {
    if (a.left < frame.left - 1 || a.right > frame.right + 1 || a.height < 9) cut.push(text);
    for (const [other, b] of texts.slice(i + 1))
      if (a.left + 1 < b.right && b.left + 1 < a.right && a.top + 1 < b.bottom && b.top + 1 < a.bottom)
        overlapping.push([text, other]);
  });
}
document.title = JSON.stringify({
  overlapping, cut, text: document.body.textContent,
  charts: document.querySelectorAll("svg").length,
  foreign: document.querySelectorAll("img, iframe, link, object, i").length + document.scripts.length - 1,
  longest: Math.max(...[...document.querySelectorAll("table")].filter(t => t.checkVisibility())
    .map(t => t.rows.length - 1)),
  requests: performance.getEntriesByType("resource").length,
  scrolls: document.documentElement.scrollWidth > innerWidth,
});
</script>"""


def in_browser(page):
    chromium = shutil.which("chromium") or pytest.skip("needs chromium on PATH")
    surveyed = Path("surveyed.html").absolute()
    source = page.read_text(encoding="utf-8").replace("default-src 'none'; style-src 'unsafe-inline'", "")
    surveyed.write_text(source.replace("</body>", f"{SURVEY}</body>"), encoding="utf-8")
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--user-data-dir=profile",
        "--window-size=1100,900",
        "--dump-dom",
    ] + (["--no-sandbox"] if os.geteuid() == 0 else [])
    dom = subprocess.run(
        [chromium, *flags, surveyed.as_uri()], capture_output=True, check=True, text=True
    ).stdout
    return json.loads(html.unescape(re.search("<title>(.*?)</title>", dom)[1]))


def lay_out(names):
    """Write a project whose first domain leaks the task's question, and whose last holds half of that one."""
    modules = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    texts = [text for module in modules if len(text := module.read_text(errors="replace")) > 20_000]
    rows = [[text[at : at + 500] for at in range(0, 20_000, 500)] for text in texts[: len(names)]]
    rows[-1][:20] = rows[0][:20]
    rows[0].append(f"{QUESTION} {ANSWER}")
    config = ["version = 1", "[tasks]", f"{json.dumps(TASK)} = {{ path = 'task.jsonl' }}", "[domains]"]
    config.insert(3, f"{json.dumps(names[1])} = {{}}")
    for number, (name, own) in enumerate(zip(names, rows, strict=True)):
        Path(f"{number}.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in own))
        config.append(f"{json.dumps(name)} = {{ path = '{number}.jsonl' }}")
    Path("task.jsonl").write_text(json.dumps({"prompt": QUESTION, "answer": ANSWER}))
    Path("mixkit.toml").write_text("\n".join(config))


def run(cli, *steps):
    for step in steps:
        result = cli(*step)
        assert result.exit_code == 0, result.stderr


def all_but_a_search(names):
    groups = f"--group={MARKUP.replace('=', ' ')}={TASK}", f"--group=_other={names[1]}"
    return ["inspect"], ANCHORS, ["estimate"], ["tradeoff", *groups], STREAM


def sections():
    return re.findall('<h2 id="(.*?)"', PAGE.read_text())


def cells(heading):
    """Read the first table after some words of the page, as text by each row's first cell."""
    table = PAGE.read_text().partition(heading)[2].partition("<table>")[2].partition("</table>")[0]
    rows = (
        [html.unescape(re.sub("<.*?>", "", cell)).strip() for cell in re.split("<td.*?>", row)[1:]]
        for row in table.split("<tr>")[2:]
    )
    return {row[0]: row[1:] for row in rows}


def test_the_page_is_readable_and_stands_alone_with_many_domains(cli):
    names = [f"domain-{number}" + "-of-the-web" * (number % 4) for number in range(MOST_ROWS + 2)]
    lay_out(names)
    run(cli, *all_but_a_search(names), ["report"])
    seen = in_browser(PAGE)
    assert seen["charts"] == 4
    assert (seen["overlapping"], seen["cut"], seen["requests"], seen["scrolls"]) == ([], [], 0, False)
    assert seen["longest"] <= 16
    assert all(name in seen["text"] for name in [*names, "gate passed"])


def test_the_page_gives_the_stored_figures_and_names_and_leaks_stay_text(cli):
    names = ["<i>&amp;", "$\\frac{$ {{ 7*7 }}", "_русский 中文"]
    lay_out(names)
    run(cli, *all_but_a_search(names), SEARCH, ["report"])
    assert sections() == ["search", "estimate", "tradeoff", "arms", "overlap", "anchors"]
    best, estimate = load_recommendation("automix-recommendation.json"), load_estimate("mixkit-estimate.json")
    for heading, lift in (
        ('id="search"', best.predicted_lift),
        ('id="estimate"', estimate.baselines["uniform"].gain),
    ):
        shown = {name: float(row[2]) for name, row in cells(heading).items()}
        assert shown == pytest.approx({name: gain.mean for name, gain in lift.tasks.items()}, rel=0.01)
        assert shown.keys() == {TASK, names[1]}
    useful = {name: float(row[0][:-1]) / 100 for name, row in cells("How useful").items()}
    assert useful == pytest.approx(estimate.usefulness[TASK], abs=0.001)
    assert list(cells("The runs")) == list("123456")
    assert [row[:1] for row in cells("<summary>Dropped as leaked").values()] == [
        [f"{len(QUESTION + ANSWER) + 2} B"]
    ]
    other, share = cells('id="overlap"')[names[0]]
    assert (other, float(share[:-1])) == (names[2], pytest.approx(50, abs=5))

    seen = in_browser(PAGE)
    assert (seen["foreign"], seen["overlapping"], seen["cut"]) == (0, [], [])
    assert all(seen["text"].count(name) >= 5 for name in [*names, TASK])
    assert QUESTION in seen["text"]


def test_the_shares_along_a_stream_are_those_of_its_shards(cli):
    lay_out(["a", "b", "c"])
    run(cli, ["build-arm", "--for=stream", "--share=a=0.6", "--share=b=0.3", "--share=c=0.1", "--out=arm"])
    manifest = load_manifest("arm")
    rows = [
        row for shard in sorted(Path("arm").glob("*.parquet")) for row in pq.read_table(shard).to_pylist()
    ]
    owners = np.array([row["domain"] for row in rows]).repeat([len(row["text"].encode()) + 1 for row in rows])
    parts = owners.repeat(PARTS).reshape(PARTS, -1)
    expected = np.column_stack([(parts == name).mean(1) for name in manifest.domains])
    assert shares_along("arm", manifest) == pytest.approx(expected)
    Path("arm.rows.parquet").unlink()
    Path("arm.drops.jsonl").write_text("{")
    run(cli, ["report"])
    assert "along the stream" not in PAGE.read_text()
    assert "Dropped as leaked" in PAGE.read_text()


def test_an_arm_damaged_after_its_last_check_is_not_shown_as_passed(cli):
    lay_out(["a", "b"])
    run(cli, FOLDER)
    Path("arm/a", os.fsdecode(MARKUP.encode() + b"\xff.txt")).write_text(f"{QUESTION} {ANSWER}")
    run(cli, ["report"])
    page = PAGE.read_text()
    assert page.index("Do not train") < page.index("<h2") < page.index("gate failed")
    assert ("gate passed" in page, "<img" in page) == (False, False)
    assert f"{MARKUP}\\udcff.txt" in html.unescape(page)


def test_the_page_shows_what_there_is_so_far(cli):
    lay_out(["a", "b"])
    assert "nothing to report" in cli("report").stderr
    run(cli, ["estimate", "--out=mine.json"], ["report", "--estimate=mine.json"])
    assert sections() == ["estimate"]
    assert "not a readable mixkit tradeoff" in cli("report", "--tradeoff=mine.json").stderr
    run(cli, SEARCH)
    Path("automix-recommendation.json").unlink()
    run(cli, ["report"])
    assert "no recommendation yet" in PAGE.read_text()
    assert len(cells("The runs")) == 6


def test_gains_are_over_a_baseline_that_the_run_could_use(cli):
    lay_out(["a", "b", "c"])
    Path("2.jsonl").write_text("".join(Path("2.jsonl").read_text().splitlines(keepends=True)[-10:]))
    run(cli, ["estimate", "--target-bytes=30kB", "--max-epochs=1"], ["report"])
    assert "over the UniMax mix (" in PAGE.read_text()
    assert "uniform (exceeds the limit on epochs)" in cells("The baselines")


def test_a_released_search_is_shown_with_its_failed_runs(cli):
    shutil.copytree(Path(__file__).parents[1] / "released/0.1.0", "old")
    report = Path("old/automix-report.jsonl")
    first, *rest = report.read_text().splitlines()
    failed = json.loads(first) | {"status": "failed", "score": None, "metrics": {}, "error": MARKUP}
    report.write_text("\n".join([json.dumps(failed), *rest]))
    run(cli, ["report", "--search", report])
    assert cells("The recommended mix").keys() == failed["ratio"].keys()
    row = cells("The runs")[str(failed["run"])]
    assert (row[1], row[-1].endswith(MARKUP)) == ("failed", True)


def test_only_a_report_is_ever_replaced_and_never_inside_an_arm(cli):
    lay_out(["a", "b"])
    run(cli, STREAM, ["report"])
    first, source = PAGE.read_bytes(), Path("0.jsonl").read_bytes()
    assert (cli("report").exit_code, PAGE.read_bytes()) == (0, first)
    assert (cli("report", "--out", "0.jsonl").exit_code, Path("0.jsonl").read_bytes()) == (2, source)
    assert "inside the arm" in cli("report", "--out", "arm/page.html").stderr


def test_a_stage_follows_the_arm_before_it_and_gives_its_tokens(cli):
    lay_out(["a", "b", "c"])
    build = ["build-arm", "--for=nanogpt", "--tokenizer=bytes", "--price=uniform"]
    run(cli, [*build, "--tokens=9k", "--out=main"], [*build, "--tokens=3k", "--out=anneal", "--after=main"])
    run(cli, ["report"])
    main, anneal = PAGE.read_text().partition('<h2 id="arms"')[2].split("<h3>")[1:]
    assert ("9,000 tokens" in main, "A stage after" in main) == (True, False)
    assert ("3,000 tokens" in anneal, "A stage after <b>main</b>" in anneal) == (True, True)
