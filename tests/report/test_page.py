"""The page, as a real browser shows it."""

import html
import json
import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

PAGE = Path("mixkit-report.html")
MARKUP = "<img src=x onerror=alert(1)>"
QUESTION = f"How many {MARKUP} herons wade past the old mill when nine of them leave at dusk?"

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


def run_pipeline(cli, names):
    modules = [
        of for of in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py")) if of.stat().st_size > 20_000
    ]
    flags = []
    for number, name in enumerate(names):
        Path(f"{number}.txt").write_bytes(modules[number % len(modules)].read_bytes()[number:20_000])
        flags.append(f"--corpus={name}={number}.txt")
    Path("task.jsonl").write_text(json.dumps({"prompt": QUESTION, "answer": "def count(self): return None"}))
    for step in (
        ("anchors", "--window", "4kB"),
        ("build-arm", "--price", "uniform", "--out", "arm"),
        ("search", "--task", "t=task.jsonl", "--proxy-runs", 6, "--proxy-steps", 4),
    ):
        result = cli(*step, *flags)
        assert result.exit_code == 0, result.stderr


@pytest.mark.parametrize("domains", [3, 64])
def test_the_page_is_readable_and_stands_alone(cli, domains):
    names = [f"domain-{number}" + "-of-the-web" * (number % 4) for number in range(domains)]
    run_pipeline(cli, names)
    assert cli("report").exit_code == 0
    seen = in_browser(PAGE)
    assert seen["charts"] == 7
    assert (seen["overlapping"], seen["cut"], seen["requests"], seen["scrolls"]) == ([], [], 0, False)
    assert all(name in seen["text"] for name in [*names, "gate passed"])


def test_names_and_leaked_text_stay_text(cli):
    names = ["<i>&amp;", "$\\frac{$ {{ 7*7 }}", "_русский 中文"]
    run_pipeline(cli, names)
    Path(next(Path("arm").iterdir()), os.fsdecode(MARKUP.encode() + b"\xff.txt")).write_text(QUESTION)
    assert cli("verify", "arm", "--eval", "task.jsonl").exit_code == 1
    assert cli("report").exit_code == 0
    seen = in_browser(PAGE)
    assert seen["foreign"] == 0
    assert all(seen["text"].count(name) >= 5 for name in names)
    assert f"{MARKUP}\\udcff.txt" in seen["text"]
    assert f"{MARKUP} herons" in seen["text"]


def test_an_arm_damaged_after_its_last_check_is_not_shown_as_passed(cli):
    run_pipeline(cli, ["a", "b"])
    next(Path("arm/a").iterdir()).unlink()
    cli("report")
    assert "gate failed" in PAGE.read_text()
    assert "gate passed" not in PAGE.read_text()


def test_the_page_shows_what_there_is_so_far(cli):
    assert "nothing to report" in cli("report").stderr
    run_pipeline(cli, ["a", "b"])
    Path("automix-recommendation.json").unlink()
    shutil.rmtree("arm")
    cli("report")
    assert re.findall('<h2 id="(.*?)"', PAGE.read_text()) == ["anchors", "search"]
    assert "no recommendation yet" in PAGE.read_text()


def test_only_a_report_is_ever_replaced_and_never_inside_an_arm(cli):
    run_pipeline(cli, ["a", "b"])
    cli("report")
    first, source = PAGE.read_bytes(), Path("0.txt").read_bytes()
    assert (cli("report").exit_code, PAGE.read_bytes()) == (0, first)
    assert (cli("report", "--out", "0.txt").exit_code, Path("0.txt").read_bytes()) == (2, source)
    assert "inside the arm" in cli("report", "--out", "arm/a/page.html").stderr
