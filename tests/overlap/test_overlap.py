"""`inspect` on corpora with planted copies."""

import html
import json
from pathlib import Path

import numpy as np
import pytest

import mixkit
from mixkit.api import inspect
from mixkit.overlap import measurement

pytestmark = pytest.mark.kernels

WORDS = [word.tobytes().decode() for word in np.random.default_rng(0).integers(97, 123, (5000, 5), np.uint8)]


def text(number, words=200):
    return " ".join(WORDS[at] for at in np.random.default_rng(number).integers(len(WORDS), size=words))


def edited(original, seed):
    """Change one word in 40."""
    words = original.split()
    for at in np.random.default_rng(seed).choice(len(words), len(words) // 40):
        words[at] = f"x{seed}"
    return " ".join(words)


def as_page(original):
    return f'<div class="post"><p>{html.escape(original.upper()).replace(" ", " <b></b>", 20)}</p></div>'


def write(name, texts):
    Path(name).mkdir(exist_ok=True)
    for shard in range(2):
        Path(name, f"{shard}.jsonl").write_text(
            "".join(json.dumps({"text": it}) + "\n" for it in texts[shard::2])
        )


def inspected(*names, **options):
    return mixkit.inspect_domains(mixkit.Project(domains={name: name for name in names}), **options)


@pytest.mark.parametrize(
    "copy", [lambda it, _: it, edited, lambda it, _: as_page(it)], ids=["exact", "near", "html"]
)
def test_copies_within_and_across_domains(copy, cli):
    originals = [text(number) for number in range(300)]
    copies = [copy(each, seed) for seed, each in enumerate(originals[:100])]
    copied = len("".join(copies))
    write("wiki", originals)
    write("both", originals + copies)
    write("web", copies + [text(number) for number in range(1000, 1400)])
    write("other", [text(number) for number in range(2000, 2100)])
    flags = (f"--corpus={name}={name}" for name in ("wiki", "both", "web", "other"))
    found = json.loads(cli("inspect", *flags, "--json").stdout)["domains"]
    assert found["both"]["duplicate_share"] == pytest.approx(
        copied / (copied + len("".join(originals))), abs=0.01
    )
    assert [found[name]["duplicate_share"] for name in ("wiki", "web", "other")] == [0, 0, 0]
    assert found["wiki"]["overlap"] == pytest.approx({"both": 1, "web": 1 / 3, "other": 0}, abs=0.015)
    assert found["web"]["overlap"]["wiki"] == pytest.approx(0.2, abs=0.025)


@pytest.mark.parametrize(
    ("texts", "share"),
    [
        pytest.param([text(0, 800) + " " + text(number, 150) for number in range(1, 200)], 0, id="one menu"),
        pytest.param([text(number) for number in range(100)] + [text(0)] * 100, 0.5, id="one text often"),
        pytest.param([f"{number % 1500:04}" for number in range(2000)], 0.25, id="tiny rows"),
        pytest.param(["+-" * 20, "*/" * 20, "+-" * 20, "()" * 20], 0.25, id="no letters"),
    ],
)
def test_duplicate_share(texts, share):
    write("web", texts)
    assert inspected("web")["web"].duplicate_share == pytest.approx(share, abs=0.01)


def test_long_plain_files_are_documents_and_hold_rows():
    Path("books").mkdir()
    book = "\n".join(text(number) for number in range(2000))
    Path("books/a.txt").write_text(book)
    Path("books/b.txt").write_text(text(9000, 60_000) + "\n" + book)
    write("rows", [text(number) for number in range(1500, 2500)])
    found = inspected("books", "rows")
    assert 0.25 < found["books"].duplicate_share < 0.55
    assert found["rows"].overlap["books"] == pytest.approx(0.5, abs=0.01)


def test_a_sample_smaller_than_the_corpus_is_close(monkeypatch):
    monkeypatch.setattr(measurement, "_MOST_POINTS", 500)
    write("web", [text(number % 3000, 40) for number in np.random.default_rng(0).permutation(4000)])
    assert inspected("web")["web"].duplicate_share == pytest.approx(0.25, abs=0.05)


def test_a_changed_file_is_measured_again(cli):
    write("a", [text(1), text(2)])
    write("b", [text(3), text(4)])
    assert "b 50%" not in cli("inspect", "--corpus=a=a", "--corpus=b=b").stdout
    write("b", [text(3), text(1)])
    assert "b 50%" in cli("inspect", "--corpus=a=a", "--corpus=b=b").stdout


def test_a_large_corpus_is_measured_only_on_request(cli, monkeypatch):
    write("web", [text(1), text(2), text(1), text(3)])
    assert inspected("web", duplicates=False)["web"].duplicate_share is None
    monkeypatch.setattr(inspect, "_UNASKED_S", 0)
    result = cli("inspect", "--corpus=web=web", "--json")
    assert json.loads(result.stdout)["domains"]["web"]["overlap"] is None
    assert "--duplicates" in result.stderr
    assert inspected("web", duplicates=True)["web"].duplicate_share == pytest.approx(0.25, abs=0.01)
