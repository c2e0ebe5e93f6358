"""`mixkit anchors` on domains that have misled people."""

import gzip
import json
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mixkit.ngram.model import train

SMALL = ("--window", "40kB")


def jsonl(text, **more):
    return "".join(json.dumps({"text": line, **more}) + "\n" for line in text.decode().splitlines()).encode()


def checks(domain):
    return [finding["check"] for finding in domain["findings"]]


def test_each_window_is_the_text_at_its_place_and_the_figures_are_their_mean(anchors, write, texts):
    text = texts.words(500_000)
    for start in range(0, len(text), 25_000):
        write(f"prose/{start:06}.txt", text[start : start + 25_000])
    domain = anchors(*SMALL, prose="prose")["domains"]["prose"]
    windows = domain["windows"]
    assert (len(windows), domain["text_bytes"], domain["files"]) == (9, 500_000, 20)
    for window in windows:
        held = text[window["start"] :][:40_000]
        assert window["bpb"] == pytest.approx(train(held[:30_000]).bits(held[30_000:]).mean())
        assert int(window["file"][:6]) + window["offset"] == window["start"]
    for figure in ("bpb", "unseen", "unigram_bpb", "unseen_contexts"):
        assert domain[figure] == pytest.approx(np.mean([window[figure] for window in windows]))
    assert domain["price"] == pytest.approx(domain["bpb"] * domain["unseen"])
    assert domain["bpb"] < domain["unigram_bpb"] < domain["uniform_bpb"] == 8
    assert domain["findings"] == []


def test_the_same_text_gets_the_same_anchors_in_any_format(anchors, write, texts):
    text = texts.words(400_000)
    pq.write_table(pa.table({"text": text.decode().splitlines()}), "a.parquet", row_group_size=500)
    found = anchors(
        *SMALL,
        plain=write("a.txt", text),
        rows=write("a.jsonl", jsonl(text)),
        stream=write("a.jsonl.gz", gzip.compress(jsonl(text), 1)),
        columns="a.parquet",
    )["domains"]
    assert len({(domain["bpb"], domain["unseen"], domain["text_bytes"]) for domain in found.values()}) == 1


def test_the_seed_moves_the_windows_and_the_number_of_cores_does_not(anchors, write, texts, tmp_path):
    path = write("a.txt", texts.words(500_000))
    first = anchors(*SMALL, "--jobs=1", a=path)["domains"]
    (tmp_path / ".mixkit/cache.sqlite").unlink()
    assert anchors(*SMALL, "--jobs=3", a=path)["domains"] == first
    assert anchors(*SMALL, "--seed=1", a=path)["domains"]["a"]["windows"] != first["a"]["windows"]


def test_windows_cover_formats_by_their_bytes_and_each_format_has_figures(anchors, write, texts, cli):
    for index in range(2):
        write(f"math/a{index}.jsonl", jsonl(texts.words(150_000, vocabulary=30)))
    shards = texts.words(600_000)
    for index in range(2000):
        write(f"math/shard{index:04}.txt", shards[300 * index :][:300])
    domain = anchors(*SMALL, math="math")["domains"]["math"]
    assert [list(window["formats"]) for window in domain["windows"]] == [["jsonl"]] * 3 + [["txt"]] * 6
    assert {name: (part["files"], part["text_bytes"]) for name, part in domain["formats"].items()} == {
        "txt": (2000, 600_000),
        "jsonl": (2, 300_000),
    }
    assert domain["formats"]["jsonl"]["bpb"] < domain["formats"]["txt"]["bpb"] - 0.5
    assert "formats-disagree" in checks(domain)
    assert "Each format" in cli("anchors", *SMALL, "--corpus=math=math").stdout


def test_a_small_format_of_the_same_text_does_not_disagree(anchors, write, texts):
    write("web/a.jsonl", jsonl(texts.words(15_000)))
    write("web/b.txt", texts.words(600_000))
    domain = anchors("--window=200kB", web="web")["domains"]["web"]
    assert domain["formats"]["jsonl"]["bpb"] > domain["formats"]["txt"]["bpb"] + 0.25
    assert checks(domain) == []


def test_a_trainer_that_reads_jsonl_raw_is_told_about_the_syntax(anchors, write, texts):
    path = write("a.jsonl", jsonl(texts.words(100_000), score=0.123456789))
    assert anchors(*SMALL, a=path)["domains"]["a"]["findings"] == []
    write("mixkit.toml", b'[trainer]\nraw = ["jsonl"]\n')
    domain = anchors(*SMALL, a=path)["domains"]["a"]
    assert domain["text_bytes"] == path.stat().st_size
    assert "JSON syntax" in domain["findings"][0]["message"]


def test_a_field_that_is_a_small_part_of_the_stored_text_is_a_finding(anchors, write, texts):
    write("qa.jsonl", jsonl(texts.words(20_000), document={"html": texts.words(2000).decode()}))
    write("mixkit.toml", b'[domains]\nqa = { path = "qa.jsonl", field = "text" }\n')
    [finding] = anchors("--window=10kB")["domains"]["qa"]["findings"]
    assert "document.html" in finding["message"]


def test_a_50_gb_file_gets_windows_all_through_it_without_being_read(anchors, write, texts):
    path = write("huge.txt", texts.words(100_000))
    with path.open("r+b") as file:
        file.truncate(50 * 10**9)
    domain = anchors(*SMALL, huge=path)["domains"]["huge"]
    assert domain["text_bytes"] == 50 * 10**9
    assert [window["start"] * 9 // (50 * 10**9) for window in domain["windows"]] == list(range(9))


def test_a_large_parquet_file_is_estimated_and_gets_windows_all_through_it(anchors, texts):
    """Its last third is easy. The row groups repeat a few strings, so the file is small on disk."""
    kinds = [pa.array([texts.words(100_000, vocabulary).decode()]) for vocabulary in (2000, 10)]
    groups = [pa.table({"text": pa.DictionaryArray.from_arrays([0] * 100, kind)}) for kind in kinds]
    with pq.ParquetWriter("large.parquet", groups[0].schema, compression="none") as writer:
        for index in range(198):
            writer.write_table(groups[index >= 132])
    domain = anchors(*SMALL, large="large.parquet")["domains"]["large"]
    assert domain["text_bytes"] == pytest.approx(198 * 10**7, rel=0.05)
    assert [window["bpb"] < 1 for window in domain["windows"]] == [False] * 6 + [True] * 3


@pytest.mark.parametrize("run", [60_000, 250_000, 900_000])
def test_runs_of_filler_in_dna_are_two_modes_with_their_weights(anchors, write, texts, cli, run):
    path = write("dna.txt", b"".join(texts.dna(run * 7 // 3) + b"N" * run for _ in range(2_700_000 // run)))
    domain = anchors("--window=400kB", dna=path)["domains"]["dna"]
    filler, coding = domain["modes"]
    assert domain["verdict"] == "two-modes"
    assert (filler["bpb"], coding["bpb"]) == pytest.approx((0, 2), abs=0.05)
    assert (filler["share"], coding["share"]) == pytest.approx((0.3, 0.7), abs=0.05)
    assert "0.00 / 2.00" in cli("anchors", "--window=400kB", f"--corpus=dna={path}").stdout


def test_verdicts_follow_the_spread_of_the_windows(anchors, write, texts):
    drifting = b"".join(texts.words(100_000, vocabulary) for vocabulary in range(200, 2000, 200))
    found = anchors(
        "--window=100kB",
        even=write("even.txt", texts.dna(900_000)),
        drifting=write("drifting.txt", drifting),
        single=write("single.txt", texts.words(150_000)),
    )["domains"]
    assert [domain["verdict"] for domain in found.values()] == ["steady", "ranking", "one-window"]
    assert checks(found["even"]) == ["needs-pin"]
    assert found["single"]["bpb_interval"] is None


def test_a_small_domain_is_measured_and_priced_at_an_equal_window_size(anchors, write, texts):
    large, small = write("large.txt", texts.words(900_000)), write("small.txt", texts.words(30_000))
    found = anchors("--window=300kB", large=large, small=small)
    alone = anchors("--window=300kB", large=large)["domains"]["large"]
    large, small = found["domains"].values()
    assert (found["price_window"], small["window_bytes"], large["bpb"]) == (30_000, 30_000, alone["bpb"])
    assert small["bpb"] * small["unseen"] > 2 * alone["price"]
    assert small["price"] == pytest.approx(large["price"], rel=0.15)
    assert (checks(small), small["harder_than"]) == (["small-domain"], [])


@pytest.mark.parametrize("size", [1, 3, 20])
def test_a_domain_of_a_few_bytes_is_measured(anchors, write, size):
    domain = anchors(tiny=write("tiny.txt", b"abcdefghijklmnopqrst"[:size]))["domains"]["tiny"]
    assert (domain["text_bytes"], domain["unseen"]) == (size, 1)


def test_only_domains_that_the_windows_separate_are_ranked(anchors, write, texts):
    paths = {name: write(f"{name}.txt", texts.words(400_000)) for name in ("a", "b")}
    paths["easy"] = write("easy.txt", texts.words(400_000, vocabulary=50))
    found = anchors(*SMALL, **paths)["domains"]
    assert [domain["harder_than"] for domain in found.values()] == [["easy"], ["easy"], []]


def test_front_takes_one_window_from_the_first_bytes(anchors, write, texts):
    text = texts.words(200_000)
    domain = anchors(*SMALL, "--front", "--order=3", a=write("a.txt", text))["domains"]["a"]
    assert [window["start"] for window in domain["windows"]] == [0]
    assert domain["bpb"] == pytest.approx(train(text[:30_000], 3).bits(text[30_000:40_000]).mean())
    assert checks(domain) == ["front-window"]


def test_a_sweep_shows_that_small_samples_read_high(anchors, write, texts):
    text = b"".join(texts.words(300_000, vocabulary) for vocabulary in (100, 3000, 500))
    found = anchors("--window=100kB", "--sweep=10kB,30kB,300kB,5MB", a=write("a.txt", text))
    sweep = found["domains"]["a"]["sweep"]
    assert [step["window_bytes"] for step in sweep] == [10_000, 30_000, 100_000, 300_000]
    assert all(a["bpb"] > b["bpb"] and a["unseen"] > b["unseen"] for a, b in pairwise(sweep))
    cuts = range(225_000, 900_000, 300_000)
    smallest = [train(text[cut - 7500 : cut]).bits(text[cut : cut + 25_000]).mean() for cut in cuts]
    assert sweep[0]["bpb"] == pytest.approx(np.mean(smallest))


@pytest.mark.parametrize("flags", [[], ["--window=10kB"]])
def test_two_modes_show_in_little_text(anchors, write, texts, flags):
    path = write("a.fa", b"".join(b"N" * 20_000 + texts.dna(41_000) for _ in range(3)))
    filler, coding = anchors(*flags, dna=path)["domains"]["dna"]["modes"]
    assert (filler["bpb"], coding["bpb"], filler["share"]) == pytest.approx((0, 2, 1 / 3), abs=0.12)


def test_a_counter_is_scored_on_other_text_that_it_never_counted(anchors, write, texts):
    known, held_out = texts.words(40_000), texts.words(90_000, language=1)
    write("species/known.txt", known)
    write("species/held-out.txt", held_out)
    write("alike.jsonl", jsonl(texts.words(5000)))
    write("mixkit.toml", b'[evals]\nalike = "alike.jsonl"\n')
    flags = ["--score-on=other=species/held-out.txt", "--score-on=alike", "--score-on=species"]
    scored = anchors(*SMALL, *flags, species="species")["domains"]["species"]["scored_on"]
    assert list(scored) == ["other", "alike"]
    assert scored["other"]["bpb"] == pytest.approx(train(known[:30_000]).bits(held_out).mean())
    assert scored["alike"]["bpb_range"][0] < scored["other"]["bpb"] / 2


def test_an_eval_set_with_no_one_field_of_text_is_scored_on_all_its_strings(anchors, write, texts):
    known = texts.words(40_000)
    row = {"id": "call_0", "question": [[{"role": "user", "content": "Add two and two."}]]}
    row["function"] = [{"name": "add", "description": "The sum of two numbers."}]
    write("calls.json", (json.dumps(row) + "\n").encode() * 3)
    result = anchors(*SMALL, "--score-on=calls.json", web=write("web.txt", known))
    bits = train(known[:30_000]).bits(b"Add two and two.\nadd\nThe sum of two numbers.\n" * 3)
    assert result["domains"]["web"]["scored_on"]["calls.json"]["bpb"] == pytest.approx(bits.mean())
    assert "all of its strings" in result["notes"]


def test_tables_fit_80_columns_and_list_each_window(cli, write, texts):
    write("genomics/a.txt", texts.words(500_000))
    write("genomics/b.jsonl", jsonl(texts.words(100_000)))
    target = write("target.txt", texts.words(5000))
    flags = ["--sweep", "--each-window", f"--score-on=target={target}"]
    result = cli("anchors", *SMALL, "--corpus=genomics=genomics", *flags)
    rows = [line for line in result.stdout.splitlines() if line.startswith("genomics ")]
    assert sum(" a.txt " in row or " b.jsonl " in row for row in rows) == 9
    assert max(map(len, rows)) <= 80
    assert "mixkit build-arm" in result.stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "--corpus NAME=PATH"),
        (["--corpus=a=empty.txt"], "no text"),
        (["--corpus=a=a.txt", "--window=2"], "2MB"),
        (["--corpus=a=a.txt", "--windows=0"], "above zero"),
        (["--corpus=a=a.txt", "--order=9"], "from 1 to 8"),
        (["--corpus=a=a.txt", "--sweep=1MB,big"], "not a size"),
        (["--corpus=a=a.txt", "--score-on=b"], "NAME=PATH"),
        (["--corpus=a=a.txt", "--window=1GB"], "at most 512MiB"),
    ],
)
def test_bad_requests_are_refused_with_a_remedy(cli, write, texts, flags, message):
    write("empty.txt", b"")
    with write("a.txt", texts.words(100_000)).open("r+b") as file:
        file.truncate(2 * 10**9)
    result = cli("anchors", *flags)
    assert result.exit_code == 2
    assert message in result.stderr
