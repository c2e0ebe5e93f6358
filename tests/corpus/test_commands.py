"""`mixkit init` and `mixkit inspect`."""

import json
import random
from pathlib import Path

import pytest

from mixkit.config import load_project
from tests.corpus.shards import ROWS, put, write


def words(seed, letters="etaoinshr  ", size=60_000):
    text = "".join(random.Random(seed).choices(letters, k=size))
    return "".join(text[i : i + 70] + "\n" for i in range(0, size, 70))


@pytest.fixture
def corpora():
    write("corpora/code/a.jsonl.gz", [{"content": line} for line in words(1).splitlines()])
    put('corpora/my "books"/a.txt', words(2))
    put("corpora/genomes/a.fa", ">chr1 a genome\n" + words(3, "ACGT"))
    for i in range(2):
        put(f"corpora/news-{i:02}.txt", words(4 + i))
    write(
        "corpora/evals/quiz.jsonl", [{"question": "Which river runs through the old town of Prague today?"}]
    )
    put("corpora/pictures/a.png", b"\x89PNG\r\n\x1a\n")
    put("corpora/README.md", "About")


def test_init_writes_domains_and_arms_that_build(corpora, cli):
    result = cli("init", "corpora")
    assert result.exit_code == 0
    assert "pictures is left out" in result.stderr
    project = load_project()
    assert list(project.domains) == ["code", "genomes", 'my "books"', "news"]
    assert project.domains["news"].path[0].endswith("corpora/news-*")
    assert [name for name, domain in project.domains.items() if not domain.text] == ["genomes"]
    assert project.arms["b-anchored"].pin == {"genomes": 0.05}
    assert list(project.evals) == ["evals"]
    assert cli("build-arm").exit_code == 0
    assert all(Path("arms", name).is_dir() for name in project.arms)


def test_init_never_overwrites(corpora, cli):
    put("mixkit.toml", "# mine")
    assert cli("init", "corpora").exit_code == 2
    assert Path("mixkit.toml").read_text() == "# mine"
    assert cli("init", "corpora", "--out", "corpora/code/new.toml").exit_code == 2
    assert cli("init", "corpora", "--out", "other/new.toml").exit_code == 0
    assert cli("inspect", "--config", "other/new.toml").exit_code == 0


def test_init_keeps_a_domain_that_needs_mending_and_says_why(cli):
    write("corpora/odd/a.jsonl", [{"alpha": "a\n" * 200, "beta": "b" * 300}] * 2)
    result = cli("init", "corpora")
    assert "alpha (57%)" in result.stderr
    assert "# FIX FIRST" in Path("mixkit.toml").read_text()
    assert list(load_project().domains) == ["odd"]


def test_init_on_a_folder_of_shards_and_on_an_empty_one(cli):
    Path("empty").mkdir()
    assert cli("init", "empty").exit_code == 2
    for i in range(2):
        write(f"web/train-0000{i}-of-00002.parquet", ROWS)
    assert list(json.loads(cli("init", "web", "--json").stdout)["domains"]) == ["web"]


def test_inspect_reports_each_domain(cli):
    path = write("web/a.jsonl.gz", [{"Content": "one"}, {"Content": None}, {"Content": "three"}])
    put("web/README.md", "About")
    assert json.loads(cli("inspect", "--corpus", "web=web", "--json").stdout)["domains"]["web"] == {
        "filtered_out": 0,
        "split_from": None,
        "label_fields": [],
        "duplicate_share": 0,
        "overlap": {},
        "topic": None,
        "files": 1,
        "documents": 2,
        "empty": 1,
        "disk_bytes": path.stat().st_size,
        "text_bytes": 10,
        "exact": True,
        "fields": {"Content": 1},
        "left_out": [{"name": "README.md", "reason": "describes the data"}],
        "cautions": [],
    }
    shown = cli("inspect", "--corpus", "web=web").stdout
    assert all(part in shown for part in ("10 B", "Content", "README.md", "skipped 1 row"))
