"""`mixkit init` on a URL."""

import json
import os
import shlex

from mixkit import load_project
from tests.remote.corpora import encoded, on_disk, rows


def labelled(name, number):
    sources = ("law", "code", "news")
    return encoded(name, rows(name, number, source=lambda at: sources[at % 3]))


def test_a_prefix_gets_the_domains_that_the_same_folder_does(s3, run):
    names = (
        "web/a.jsonl",
        "web/b.jsonl",
        "news-00.jsonl",
        "news-01.jsonl",
        "test/a.jsonl",
        "evals/quiz.jsonl",
    )
    files = {f"corpora/{name}": encoded(name, rows(name, 20)) for name in names}
    s3.put(files | {"corpora/README.md": b"About", "corpora-old/a.jsonl": files["corpora/web/a.jsonl"]})
    on_disk("copy", files)
    local = json.loads(run("init copy/corpora --out local.toml --json").stdout)
    remote = json.loads(run(f"init {s3.url}/corpora --json").stdout)
    assert [remote[key] for key in ("evals", "left_out")] == [local[key] for key in ("evals", "left_out")]
    assert {name: each["text_bytes"] for name, each in remote["domains"].items()} == {
        name: each["text_bytes"] for name, each in local["domains"].items()
    }
    assert {name: domain.path for name, domain in load_project().domains.items()} == {
        "news": (f"{s3.url}/corpora/news-*",),
        "web": (f"{s3.url}/corpora/web",),
    }
    run("build-arm a-size")


def test_a_data_set_is_named_after_itself_and_its_label_is_offered(hub, run):
    hub.put(
        {f"data/train-{k}.jsonl": labelled(f"train-{k}.jsonl", 300) for k in range(2)} | {"README.md": b"A"}
    )
    name = hub.name.partition("/")[2]
    hint = run(f"init {hub.url}").stderr.partition("Next, ")[2].splitlines()[0].partition(": mixkit ")[2]
    assert shlex.split(hint) == ["estimate", f"--split-by={name}=source"]
    assert list(json.loads(run(hint, "--json").stdout)["ratio"]) == [
        f"{name}.{each}" for each in ("code", "law", "news")
    ]


def test_a_url_that_reaches_nothing_writes_no_configuration(s3, run):
    assert "matches nothing" in run(f"init {s3.url}/none", status=2).stderr
    assert not os.path.exists("mixkit.toml")


def test_shards_in_chunk_folders_are_one_corpus_that_init_can_split(s3, run):
    names = [f"slim/train/chunk{chunk}/{k}.jsonl" for chunk in (1, 2) for k in range(3)]
    s3.put({name: labelled(name, 90) for name in names})
    run(f"init {s3.url}/slim/train --split-by web=source", status=2)
    run(f"init {s3.url}/slim/train --split-by source --for Stream")
    assert list(json.loads(run("estimate --json").stdout)["ratio"]) == ["slim.code", "slim.law", "slim.news"]
    run("build-arm")
    assert "and 5 more: it has no field 'body'" in run("inspect --field slim=body", status=2).stderr
