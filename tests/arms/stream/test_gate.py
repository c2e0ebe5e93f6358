"""The gate on streams: it reads the written bytes as the named trainer does."""

import json
import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import mixkit
from fault_injections.streams import STREAM_FAULTS
from mixkit.arms.layouts import LAYOUTS

QUESTION = "Which of the seventeen lighthouse keepers first rowed across the frozen strait at midnight?"


def failed(arm="arm", **project):
    return {finding.check for finding in mixkit.verify_mixture(arm, project=mixkit.Project(**project)).errors}


@pytest.mark.parametrize("trainer", LAYOUTS)
def test_each_fault_is_caught_by_its_check_through_a_warm_cache(trainer, corpus):
    corpus.build(trainer, "sound/arm", size="2.5MB", max_epochs=5)
    for fault in (fault for fault in STREAM_FAULTS if trainer in fault.trainers):
        shutil.rmtree("damaged", ignore_errors=True)
        arm = Path(shutil.copytree("sound", "damaged")).absolute() / "arm"
        assert failed(arm) == set()
        named = fault.inject(arm)
        assert fault.check in failed(arm, **({"trainer": named} if named else {})), str(fault)


@pytest.mark.parametrize("trainer", LAYOUTS)
def test_a_tree_of_links_fails_for_a_trainer_that_reads_in_order(trainer, corpus, cli):
    corpus.build("folder", size="300kB")
    assert "PASSED arm for a trainer that shuffles files" in cli("verify", "arm").stdout
    for tree in ("arm", shutil.copytree("arm", "without-manifest")):
        result = cli("verify", tree, "--for", trainer, "--json")
        report = json.loads(result.stdout)
        assert (result.exit_code, report["trainer"]) == (1, trainer)
        assert "wrong-layout" in [finding["check"] for finding in report["findings"]]


def test_a_pass_names_the_trainer(corpus, cli):
    corpus.build("nanochat", size="200kB")
    assert "PASSED arm for nanochat" in cli("verify", "arm").stdout


def test_another_tokenizer_fails(corpus, bpe, cli):
    bpe("ours.json"), bpe("theirs.json", merges=50)
    corpus.build(project=corpus.project("megatron", "ours.json"), size="200kB")
    shutil.copy("ours.json", "same.json")
    assert failed(trainer={"tokenizer": "same.json"}) == set()
    assert "changed-tokenizer" in cli("verify", "arm", "--tokenizer", "theirs.json").stdout
    shutil.copy("theirs.json", "ours.json")
    assert "changed-tokenizer" in failed()


def test_a_bad_tokenizer_is_blamed_on_the_file_or_the_flag_that_named_it(corpus, bpe, cli):
    Path("mixkit.toml").write_text('[domains]\nweb = "web"\n[trainer]\ntokenizer = "gone.json"\n')
    build = ("build-arm", "--for=nanogpt", "--price=size", "--out=arm")
    assert "error: mixkit.toml: trainer.tokenizer: " in cli(*build).stderr
    assert "error: --tokenizer: " in cli(*build, "--tokenizer", "other.json").stderr


@pytest.mark.parametrize("trainer", LAYOUTS)
def test_a_leak_is_found_after_decoding_and_can_be_waived_by_its_source(trainer, corpus):
    corpus.documents["books"] = [f"{text} {QUESTION}" for text in corpus.documents["books"]]
    corpus.write()
    Path("quiz.jsonl").write_text(json.dumps({"question": QUESTION}) + "\n")
    corpus.build(trainer, size="100kB")
    assert mixkit.verify_mixture("arm", evals=["quiz.jsonl"]).leaked_ids == ("quiz:0",)
    waivers = [{"file": "books/all.parquet", "reason": "known"}]
    assert corpus.build(
        project=corpus.project(trainer, evals={"quiz": "quiz.jsonl"}, waivers=waivers), size="100kB"
    ).gate.waived


def test_a_stream_from_another_tool_is_held_to_its_own_shares(corpus):
    rows = [{"text": text, "domain": name} for name, texts in corpus.documents.items() for text in texts] * 2
    Path("theirs").mkdir()
    pq.write_table(pa.Table.from_pylist(rows), "theirs/0.parquet")
    assert failed("theirs", trainer={"name": "stream"}) == {"wrong-order"}
    corpus.build(size="2.5MB", max_epochs=5)
    shutil.copytree("arm", "copied")
    result = mixkit.verify_mixture("copied", project=mixkit.Project(trainer={"name": "stream"}))
    assert (result.findings, result.checks["wrong-order"] > 0) == ((), True)


def test_tokens_from_another_tool_can_be_gated_and_mixed(corpus, readers):
    Path("theirs").mkdir()
    texts = [*corpus.documents["web"], f"<web:leak> {QUESTION}"]
    np.array([each for text in texts for each in (*text.encode(), 256)], np.uint16).tofile("theirs/train.bin")
    Path("quiz.jsonl").write_text(json.dumps({"question": QUESTION}) + "\n")
    settings = {"trainer": {"name": "nanogpt", "tokenizer": "bytes"}, "evals": {"quiz": "quiz.jsonl"}}
    assert failed("theirs", **settings) == {"eval-leak"}
    project = mixkit.Project(
        domains={"web": "theirs/train.bin", "books": "books", "code": "code"}, **settings
    )
    corpus.build(project=project, size="500kB")
    assert sum(text in texts for text in readers.read("nanogpt")[0]) > 500


@pytest.mark.parametrize(
    ("built", "lost", "trainer"),
    [
        ("megatron", "*.idx", "megatron"),
        ("nanotron", "*.metadata", "nanotron"),
        ("modded-nanogpt", "", "nanogpt"),
    ],
)
def test_tokens_from_another_tool_need_their_trainers_header_and_index(built, lost, trainer, corpus):
    corpus.build(built, size="100kB")
    shutil.copytree("arm", "whole")
    shutil.copytree("arm", "theirs", ignore=shutil.ignore_patterns(lost))
    assert failed("whole", trainer={"name": built, "tokenizer": "bytes"}) == set()
    assert failed("theirs", trainer={"name": trainer, "tokenizer": "bytes"}) == {"wrong-layout"}


def test_a_line_that_another_shard_repeats_is_no_held_out_text():
    common = "Every shard of this corpus has this one line of boilerplate somewhere in it, numbered {}."
    for name in "ab":
        Path(name).mkdir()
        for shard in range(6):
            rng = np.random.default_rng([ord(name), shard])
            texts = [f"{rng.bytes(99).hex()}\n{common.format(name * 9 + str(k))}" for k in range(400)]
            Path(f"{name}/{shard}.jsonl").write_text(
                "".join(json.dumps({"text": text}) + "\n" for text in texts)
            )
    for seed in range(3):
        project = mixkit.Project(domains={"a": "a", "b": "b"}, trainer={"name": "stream"}, seed=seed)
        assert mixkit.build_arm(project, mixkit.Arm(price="uniform"), f"arm{seed}").gate.findings == ()


def test_a_short_run_gets_the_shares_of_a_stream_built_for_it(make_corpus):
    corpus = make_corpus(size=900_000, document=30_000)
    corpus.build(size="1MB")
    assert not mixkit.verify_mixture("arm", run_bytes="20kB").ok
    assert corpus.build(size="1MB", run_bytes="20kB").gate.checks["run-drift"] == 1
