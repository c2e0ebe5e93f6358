"""Every command on domains that share their shards."""

import json
import re
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import mixkit
from mixkit.corpus import read_records
from tests.corpus.shards import put, write

SHARES = {"web.code": 0.5, "web.Wikipedia (en)": 0.3, "web.rare": 0.2}
FLAGS = (
    "--corpus",
    "web=shards",
    "--split-by",
    "web=meta.set",
    *(f"--share={k}={v}" for k, v in SHARES.items()),
)
CONFIG = """
[domains]
web = { path = "shards", split_by = ["meta.set"] }
[arms.a]
price = "size"
exclude = ["web.unlabelled"]
size = "100kB"
"""


@pytest.fixture
def corpus():
    """Each document's label, by its text. One label is only in the last shard."""
    rng, labels = np.random.default_rng(0), {}
    for shard, ending in enumerate((".jsonl.zst", ".jsonl", ".jsonl.gz")):
        rows = []
        for _ in range(600):
            label = rng.choice(["code", "Wikipedia (en)", None, "rare" if shard == 2 else "code"])
            letters = rng.integers(97, 123, rng.integers(100, 500), np.uint8)
            letters[5::6] = 32
            text = f"<{len(labels)}> {letters.tobytes().decode()}."
            labels[text] = f"web.{label or 'unlabelled'}"
            rows.append({"text": text, "meta": {"set": label}, "score": len(labels) % 5})
        write(f"shards/{shard}{ending}", rows)
    return labels


def ok(result):
    assert result.exit_code == 0, result.stdout + result.stderr
    return result


def held(arm, corpus):
    """Each document of an arm by its number, once it is shown to lie in its own label's domain."""
    manifest, numbers = mixkit.load_manifest(arm), Counter()
    folders = {domain.folder: name for name, domain in manifest.domains.items()}
    labels = list(corpus.values())
    for path in filter(Path.is_file, Path(arm).rglob("*")):
        assert not path.is_symlink()
        for row in read_records(str(path)):
            if found := re.match(r"<(\d+)>", row["text"]):
                assert labels[int(found[1])] == row.get("domain", folders.get(path.parent.name))
                numbers[int(found[1])] += 1
    return numbers


def test_inspect_and_anchors_show_each_label(cli, corpus):
    domains = json.loads(ok(cli("inspect", *FLAGS[:4], "--json")).stdout)["domains"]
    assert {name: it["documents"] for name, it in domains.items()} == Counter(corpus.values())
    assert domains["web.rare"]["text_bytes"] == sum(len(it) + 1 for it in corpus if corpus[it] == "web.rare")
    anchors = json.loads(ok(cli("anchors", *FLAGS[:4], "--window", "20kB", "--json")).stdout)["domains"]
    assert list(anchors) == list(domains)
    assert {window["file"] for window in anchors["web.rare"]["windows"]} == {"2.jsonl.gz"}
    (edu,) = mixkit.inspect_domains(
        mixkit.Project({"edu": {"path": "shards", "where": "score >= 4"}})
    ).values()
    assert (edu.documents, edu.filtered_out) == (360, 1440)


@pytest.mark.parametrize("layout", [(), ("--format", "parquet"), ("--for", "stream")])
def test_an_arm_holds_only_its_rows_and_is_rebuilt(cli, corpus, layout):
    ok(cli("build-arm", *FLAGS, "--size", "150kB", "--out", "arm", "--held-out", "held", *layout))
    numbers, texts = held("arm", corpus), list(corpus)
    assert set(numbers.values()) == {1}
    for name, share in SHARES.items():
        own = [texts[number] for number in numbers if corpus[texts[number]] == name]
        assert sum(map(len, own)) == pytest.approx(150_000 * share, rel=0.05)
        kept_back = [texts[int(it)] for it in re.findall(r"<(\d+)>", Path(f"held/{name}.txt").read_text())]
        assert {corpus[text] for text in kept_back} == {name}
        assert set(kept_back).isdisjoint(own)
    shutil.rmtree(".mixkit")
    verdict = json.loads(ok(cli("verify", "arm", "--json")).stdout)
    assert verdict["findings"] == []
    Path("shards").rename("moved")
    ok(cli("build-arm", "--from-manifest", "arm.manifest.json", "--corpus", "web=moved", "--out", "again"))
    assert held("again", corpus) == numbers


def test_the_gate_finds_held_out_text_in_a_piece(cli, corpus):
    ok(cli("build-arm", *FLAGS, "--size", "100kB", "--out", "arm", "--held-out", "held"))
    write("arm/web.code/more.jsonl", [{"text": Path("held/web.code.txt").read_text()[:2000]}])
    shutil.rmtree(".mixkit")
    assert "held-out-text" in cli("verify", "arm", "--json").stdout


def test_a_leak_is_dropped_from_its_own_label(cli, corpus):
    leaked = [text for text in corpus if corpus[text] == "web.rare"][7]
    write("quiz.jsonl", [{"question": leaked, "answer": "yes"}])
    ok(cli("build-arm", *FLAGS, "--eval", "quiz.jsonl", "--no-reworded", "--out", "arm"))
    assert list(corpus).index(leaked) not in held("arm", corpus)
    (dropped,) = [it for domain in mixkit.load_manifest("arm").domains.values() for it in domain.dropped]
    assert dropped.documents[0].row == list(corpus).index(leaked) - 1199


def test_stages_share_no_row(cli, corpus):
    ok(cli("build-arm", *FLAGS[:4], "--share=web.code=1", "--size", "60kB", "--out", "one"))
    ok(cli("build-arm", *FLAGS, "--size", "100kB", "--after", "one", "--out", "two", "--for", "stream"))
    assert held("one", corpus).keys().isdisjoint(held("two", corpus))
    other = ("build-arm", "--corpus", "edu=shards", "--price=size", "--after", "one", "--out", "three")
    assert (
        "is in both 'edu' and 'web.code of the earlier stage'" in cli(*other, "--where=edu=score > 3").stderr
    )
    ok(cli(*other, "--where=edu=meta.set = 'rare'"))


def test_a_configured_split_is_held_to_and_built_again(cli, corpus):
    put("mixkit.toml", CONFIG)
    ok(cli("build-arm"))
    assert set(mixkit.load_manifest("arms/a").domains) == set(SHARES)
    ok(cli("verify", "arms/a"))
    ok(cli("build-arm", "--again", "arms/a"))
    ok(cli("compare"))
    put("mixkit.toml", CONFIG.replace("meta.set", "score:q2").replace('"web.unlabelled"', ""))
    assert "changed-settings" in cli("verify", "arms/a", "--json").stdout
    ok(cli("build-arm", "--again", "arms/a"))
    assert list(mixkit.load_manifest("arms/a").domains) == ["web.q1", "web.q2"]
    ok(cli("verify", "arms/a"))


def test_a_tiny_label_does_not_shrink_an_anchored_arm(cli, corpus):
    write("shards/3.jsonl", [{"text": "A row that is filed under a slip.", "meta": {"set": "cdoe"}}])
    put("mixkit.toml", "[anchors]\nwindow = 20_000")
    result = ok(cli("build-arm", *FLAGS[:4], "--size=100kB", "--out=arm"))
    assert "left out: web.cdoe" in result.stdout + result.stderr
    assert mixkit.load_manifest("arm").anchors.price_window == 20_000
    words = ok(cli("export", "arm", "--to=megatron", "--tokenizer=bytes")).stdout.split()
    assert "web.Wikipedia%20(en)_text_document" in [Path(word).name for word in words]


def test_a_split_domain_stands_for_its_labels(corpus):
    write("other.jsonl", [{"text": f"Row {i} of another domain."} for i in range(100)])
    project = mixkit.Project({"web": {"path": "shards", "split_by": "score:2"}, "other": "other.jsonl"})
    assert list(mixkit.plan_build(project, mixkit.Arm("size", domains="web")).domains) == [
        "web.under-2",
        "web.2-up",
    ]
    with pytest.raises(mixkit.MixkitError, match=r"'web' is split. Name its labels: web.under-2, web.2-up"):
        mixkit.plan_build(project, mixkit.Arm(shares={"web": 1}))


def test_estimate_names_labels(cli, corpus):
    found = json.loads(
        ok(cli("estimate", *FLAGS[:4], "--task", "web.rare", "--pin=web.code=0.1", "--json")).stdout
    )
    assert found["ratio"].keys() == set(corpus.values())
    assert found["ratio"]["web.code"] == pytest.approx(0.1)


def test_inspect_and_init_offer_label_fields(cli):
    rows = [
        {
            "text": f"Document {i}.",
            "id": i % 3,
            "url": f"a/{i}",
            "score": i / 7,
            "words": i % 5,
            "language": "en",
        }
        | {"meta": json.dumps({"source": "abc"[i % 3]})}
        for i in range(60)
    ]
    write("corpora/web/0.parquet", rows)
    found = json.loads(ok(cli("inspect", "--corpus=web=corpora/web", "--json")).stdout)["domains"]["web"]
    assert [offer["split_by"] for offer in found["label_fields"]] == ["meta.source", "score:q4"]
    assert "--split-by web=meta.source" in ok(cli("inspect", "--corpus=web=corpora/web")).stderr
    ok(cli("init", "corpora"))
    assert '#   split_by = "score:q4"' in Path("mixkit.toml").read_text()


def test_attribute_files_beside_the_documents_are_offered_and_are_no_text(cli):
    write("dolma/documents/cc/0.json.gz", [{"id": i, "text": f"Document {i}."} for i in range(60)])
    rows = [{"id": i, "attributes": {"ft__hq": [[0, 9, i / 7]]}} for i in range(60)]
    write("dolma/attributes/quality/cc/0.json.gz", rows)
    Path("dolma/topics/cc").mkdir(parents=True)
    np.save("dolma/topics/cc/0__choice.npy", np.arange(60) % 3)
    notes = ok(cli("inspect", "--corpus=web=dolma")).stderr
    offers = re.findall(r"Split by it with (.*)\.", notes)
    assert [offer.rpartition("=")[2] for offer in offers] == ["topics.choice", "ft__hq:q4"]
    for offer, size in zip(offers, (20, 15), strict=True):
        found = json.loads(ok(cli("inspect", "--corpus=web=dolma", *offer.split(), "--json")).stdout)
        assert {(it["documents"], it["split_from"]) for it in found["domains"].values()} == {(size, "web")}
    made = mixkit.init_project("dolma")
    assert (list(made.domains), made.problems) == (["documents"], ())
    assert 'attributes = "dolma/attributes/quality", split_by = "ft__hq:q4"' in made.path.read_text()


def test_a_stream_says_so_when_it_cuts_most_documents(cli):
    rows = [{"text": " ".join(f"w{i}-{k}" for k in range(900)), "set": i % 12} for i in range(60)]
    write("shards/0.jsonl", rows)
    result = ok(cli("build-arm", *FLAGS[:3], "web=set", "--price=size", "--for=stream", "--out=arm"))
    assert "is cut into documents of up to" in result.stderr


def test_a_label_needs_no_quotes_in_a_table_of_shares(cli, corpus):
    put("mixkit.toml", CONFIG.replace('price = "size"', "shares = { web.code = 0.7, web.rare = 0.3 }"))
    ok(cli("build-arm"))
    assert set(mixkit.load_manifest("arms/a").domains) == {"web.code", "web.rare"}


def test_topics_label_rows_and_plain_files(cli):
    rng = np.random.default_rng(0)
    words = [
        [f"{stem}{letter}{other}" for letter in "abcdefgh" for other in "lmnop"] for stem in ("cook", "star")
    ]
    texts = [f"<{i}> " + " ".join(rng.choice(words[i % 2], 60)) for i in range(240)]
    write("web/0.jsonl", [{"text": text} for text in texts[:220]])
    for number, text in enumerate(texts[220:]):
        put(f"web/{number}.txt", text)
    flags = ("--corpus=web=web", "--topics=web=2")
    domains = json.loads(ok(cli("inspect", *flags, "--json")).stdout)["domains"]
    assert [(it["documents"], it["files"]) for it in domains.values()] == [(120, 11)] * 2
    ok(cli("build-arm", *flags, "--price=uniform", "--for=stream", "--out=arm"))
    rows = [row for path in Path("arm").iterdir() for row in read_records(str(path))]
    assert all(("cook" in row["domain"]) == ("cook" in row["text"]) for row in rows)
    assert {row["domain"] for row in rows} == domains.keys()

    shutil.rmtree(".mixkit")
    write("web/1.jsonl", [{"text": " ".join(rng.choice(words[0], 60))} for _ in range(50)])
    assert (
        "other topics for web" in cli("build-arm", "--from-manifest=arm.manifest.json", "--out=again").stderr
    )


def test_a_search_mixes_labels(cli, corpus):
    flags = ("--task=web.rare", "--pin=web.code=0.1", "--proxy-runs=3", "--proxy-steps=10")
    ok(cli("search", *FLAGS[:4], *flags))
    ratio = json.loads(Path("automix-recommendation.json").read_text())["ratio"]
    assert ratio.keys() == set(corpus.values())
    assert ratio["web.code"] == pytest.approx(0.1)
