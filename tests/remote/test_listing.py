"""What a URL reaches, and what a sample says of it."""

import json
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mixkit import MixkitError
from mixkit.arms import load_manifest
from mixkit.config import Domain, Trainer
from mixkit.corpus import LeftOut, list_domains
from mixkit.corpus.remote.order import spread_order
from mixkit.corpus.remote.subsets import SampleSize
from tests.remote.corpora import encoded, on_disk, rows, shards, tree

_NAMES = (
    "a/train-0.jsonl", "a/train-1.jsonl", "a/test-0.jsonl", "a/README.md", "a/.cache/x.jsonl",
    "a/deep/er/b c+d%20é.jsonl", "ab/[1].jsonl", "ab/2.jsonl.gz", "ab/metadata.json",
)  # fmt: skip


@pytest.mark.parametrize(
    ("paths", "settings"),
    [
        (["a"], {}),
        (["a/"], {"exclude": ("deep",)}),
        (["a*"], {"include": ("*.gz",)}),
        (["*/*.jsonl"], {}),
        (["**/b*.jsonl", "ab"], {}),
        (["a/test-0.jsonl", "a/train-?.jsonl"], {}),
        (["ab/[1].jsonl"], {}),
    ],
)
def test_a_url_reaches_what_the_same_path_does_on_disk(s3, runtime, paths, settings):
    files = {name: encoded(name, rows(name, 3)) for name in _NAMES} | {"ab/metadata.json": b'{\n"rows": 3}'}
    files["a/train-2.jsonl"] = files["a/train-1.jsonl"]
    s3.put(files | {"a/": b""})
    on_disk("copy", files)
    local, remote = (
        list_domains({"web": Domain(tuple(f"{top}/{it}" for it in paths), **settings)}, Trainer(), runtime)[
            "web"
        ]
        for top in ("copy", s3.url)
    )
    assert [file.name for file in remote.files] == [file.name for file in local.files]
    assert set(local.left_out) - set(remote.left_out) <= {LeftOut("a/.cache/", "hidden")}


@pytest.mark.parametrize("ending", ["jsonl", "json.gz", "txt", "parquet"])
def test_large_files_are_sized_from_ranges(s3, run, ending):
    size = s3.put(files := shards("web", 4, count=3000, ending=ending))
    web = json.loads(run(f"inspect --corpus web={s3.url}/web --json").stdout)["domains"]["web"]
    assert s3.proxy.sent < 0.2 * size
    assert (web["files"], web["exact"], web["duplicate_share"]) == (4, False, None)
    assert web["disk_bytes"] == size
    assert web["text_bytes"] == pytest.approx(4 * 3000 * 701, rel=0.03)
    assert web["documents"] == (4 if ending == "txt" else pytest.approx(12_000, rel=0.03))
    run(f"build-arm --corpus web={s3.url}/web --size 100kB --no-reworded --out arm")
    (whole,) = load_manifest("arm").domains["web"].objects  # and no excerpt
    assert Path(whole.source).read_bytes() == files[whole.url.split("/", 3)[3]]


def test_a_sample_scales_each_format_and_gives_the_anchors_of_the_whole(s3, run):
    size = s3.put(files := shards("web", 40, count=300) | shards("web/old", 4, count=1500, ending="jsonl.gz"))
    on_disk("copy", files)
    local, remote = (
        json.loads(run(f"anchors --corpus web={top}/web --window 100kB --json").stdout)["domains"]["web"]
        for top in ("copy", s3.url)
    )
    assert s3.proxy.sent < 0.35 * size
    assert remote["text_bytes"] == pytest.approx(local["text_bytes"], rel=0.02)
    assert remote["bpb"] == pytest.approx(local["bpb"], rel=0.02)
    assert not remote["exact"]
    exact = json.loads(run(f"inspect --corpus web={s3.url}/web --exact --no-duplicates --json").stdout)
    assert (exact["domains"]["web"]["text_bytes"], exact["domains"]["web"]["exact"]) == (
        local["text_bytes"],
        True,
    )


def test_a_file_of_tokens_comes_with_its_index(s3, run):
    on_disk("text", shards("web", 3))
    run("build-arm --corpus web=text --for megatron --tokenizer bytes --out tokens")
    s3.put({f"tokens/{name}": content for name, content in tree("tokens").items() if "train" in name})
    sizes = [
        json.loads(run(f"inspect --corpus t={top}/*train*.bin --tokenizer bytes --json").stdout)["domains"][
            "t"
        ]
        for top in ("tokens", f"{s3.url}/tokens")
    ]
    assert sizes[0]["documents"] == sizes[1]["documents"] > 50


def test_what_is_wrong_with_the_whole_domain_shows_without_fetching_it(s3, run):
    s3.put({f"web/part-{at:05}-of-00060.jsonl": encoded("", rows(at)) for at in range(60) if at != 41})
    s3.put({"web/part-00003-of-00060.parquet": encoded(".parquet", rows(3))})
    cautions = run(f"inspect --corpus web={s3.url}/web").stderr
    assert "part-00041-of-00060" in cautions
    assert "part-00003-of-00060.parquet may hold the same text" in cautions
    twice = run(f"inspect --corpus web={s3.url}/web --corpus one={s3.url}/web/part-00017*", status=2)
    assert "is in both 'web' and 'one'" in twice.stderr
    assert "matches nothing" in run(f"inspect --corpus web={s3.url}/wbe", status=2).stderr
    assert "404" in run(f"inspect --corpus web={s3.url}-x/web", status=2).stderr
    assert "cannot list" in run(f"inspect --corpus web={s3.proxy.url}/web/*.jsonl", status=2).stderr
    on_disk("here", shards("code", 1))
    inside = run(f"inspect --corpus web={s3.url}/web --corpus code=here --store here/copies", status=2)
    assert "never writes to" in inside.stderr
    assert "is a URL" in run(f"build-arm --corpus web={s3.url}/web --out {s3.url}/arm", status=2).stderr


@pytest.mark.parametrize(
    "paths",
    [["ftp://host/a"], ["hf://owner/name"], ["s3:///a"], ["s3://buck*/a"], ["s3://bucket/a", "here"],
     ["https://host.invalid/get?id=1&token=a", "https://host.invalid/get?id=2&token=a"]],
)  # fmt: skip
def test_a_url_that_cannot_be_read_is_refused_at_once(paths):
    with pytest.raises(MixkitError):
        Domain(tuple(paths))


def test_without_the_extra_the_error_names_it(s3, run, monkeypatch):
    monkeypatch.setitem(sys.modules, "obstore.store", None)
    assert "pip install '.[remote]'" in run(f"inspect --corpus web={s3.url}/web", status=2).stderr


@given(st.integers(1, 300), st.integers(0, 9))
def test_the_first_files_lie_all_through_the_domain(total, seed):
    order = spread_order([f"{at:03}" for at in range(total)], seed, "fetch")
    assert sorted(order) == list(range(total))
    for parts in (2, 4, 8, 16):
        assert len({place * parts // total for place in order[:parts]}) == min(parts, total)


def test_long_documents_take_a_longer_range_and_not_the_file(s3, run):
    books = [" ".join(each["text"] for each in rows(at, 150)) for at in range(30)]
    size = s3.put(
        {f"web/{at}.jsonl": encoded("", [{"text": f"{at} {it}"} for it in books]) for at in range(8)}
    )
    web = json.loads(run(f"inspect --corpus web={s3.url}/web --json").stdout)["domains"]["web"]
    assert web["text_bytes"] == pytest.approx(size, rel=0.01)
    assert s3.proxy.sent < 0.3 * size


def test_each_label_gets_the_sample_that_a_domain_would(s3, run, monkeypatch):
    monkeypatch.setattr("mixkit.api.inspect.FOR_A_LOOK", SampleSize(1, 1, label_bytes=150_000))
    total = s3.put(shards("pile", 100, kind=lambda at: f"k{at % 10}"))
    found = json.loads(run(f"inspect --corpus p={s3.url}/pile --split-by p=kind --json").stdout)
    assert len(found["domains"]) == 10
    assert 1_400_000 < s3.proxy.sent < 0.8 * total
