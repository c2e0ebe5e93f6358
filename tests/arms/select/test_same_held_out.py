"""Held-out text stays the same, and out of every arm, whatever happens to the corpus."""

import json
import random
import shutil
from pathlib import Path

import numpy as np
import pytest

from fault_injections.harmless import time_passes
from mixkit import arms
from mixkit.arms.held_out.scored_text import validation_slices
from mixkit.arms.manifest import _checksum
from mixkit.config import Project
from tests.arms.corpora import documents, project_of, read, shard, texts_in, write

BUILD = ("build-arm", "--corpus=a=corpus/a", "--price=size")


@pytest.fixture
def run(cli):
    def succeeding(*arguments):
        result = cli(*arguments)
        assert result.exit_code == 0, result.stdout + result.stderr
        return result

    return succeeding


def held(folder):
    lines = Path(folder, "a.txt").read_text().splitlines()
    assert len(lines) > 10
    return lines


def leaked(folder, arm):
    return set(held(folder)) & {text for texts in texts_in(arm).values() for text in texts}


def grow(extension=".jsonl"):
    for name in ("new-1", "new-2"):
        write(f"corpus/a/{name}{extension}", documents(name, 400))


def as_released(arm):
    """Rewrite a manifest with only what version 1 had."""
    path = Path(f"{arm}.manifest.json")
    content = json.loads(path.read_text()) | {"version": 1}
    del content["held_out"], content["configured"]
    for domain in content["domains"].values():
        del domain["held_out_id"]
    path.write_text(json.dumps(content | {"checksum": _checksum(content)}))


@pytest.mark.parametrize("files", [2, 60])
@pytest.mark.parametrize("since", ["nothing", "clean", "lost state", "upgrade"])
def test_added_shards_change_neither_the_text_nor_what_compares(run, files, since):
    project_of(files, 1200, names="a")
    run(*BUILD, "--out=runs/control", "--held-out=first")
    if since == "clean":
        run("clean", "--unused-days=0")
    elif since != "nothing":
        shutil.rmtree(".mixkit")
    if since == "upgrade":
        as_released("runs/control")
    grow()
    run(*BUILD, "--out=runs/later", "--held-out=second")
    assert held("first") == held("second")
    assert not leaked("first", "runs/later")
    assert set(documents("new-1", 400)) <= set(texts_in("runs/later")["a"])
    run("verify", "runs/control", "runs/later")
    run("compare", "runs/control", "runs/later")


@pytest.mark.parametrize("extension", [".jsonl", ".txt"])
@pytest.mark.parametrize("change", ["lines in front", "appended", "resharded", "copied to a new shard"])
def test_the_text_is_followed_by_its_content(run, extension, change):
    project_of(1, 1200, extension, "a")
    run(*BUILD, "--out=control", "--held-out=first")
    source, old = f"corpus/a/0000{extension}", documents("a", 1200)
    if change == "resharded":
        shard("a", random.Random(0).sample(old, len(old)) if extension == ".jsonl" else old, 5, extension)
    elif change == "copied to a new shard":
        write(f"corpus/a/new{extension}", [*documents(1, 300), *old[::2]])
    else:
        write(source, [*documents(1, 30), *old] if change == "lines in front" else [*old, *documents(1, 30)])
    run(*BUILD, "--out=later", "--held-out=second")
    assert held("first") == held("second")
    assert not {line for line in leaked("first", "later") if len(line) > 60}
    assert len(set(old) - set(texts_in("later")["a"])) <= len(held("first")) + 5


def test_a_source_that_changes_before_any_text_is_handed_out_still_gives_up_the_same(run):
    project_of(1, 1200, names="a")
    run(*BUILD, "--out=control")
    write("corpus/a/0000.jsonl", [*documents(1, 30), *documents("a", 1200)])
    run(*BUILD, "--out=later", "--held-out=held")
    assert not leaked("held", "control") | leaked("held", "later")


def test_a_new_domain_gives_no_arm_the_text_that_was_handed_out(run):
    project_of(3, 1200, names="a")
    run(*BUILD, "--held-out=held")
    write("corpus/b/mirror.jsonl", [*documents("b", 600), *held("held")])
    run("build-arm", "--corpus=a=corpus/a", "--corpus=b=corpus/b", "--share=b=1", "--out=only-b")
    assert not leaked("held", "only-b")


def test_a_renamed_domain_keeps_its_text_and_another_corpus_under_the_name_gets_its_own(run):
    project_of(3, 1200)
    run("build-arm", "--corpus=old=corpus/a", "--price=size", "--held-out=first")
    grow()
    run(*BUILD, "--held-out=second")
    assert Path("first/old.txt").read_text().splitlines() == held("second")
    run("build-arm", "--corpus=a=corpus/b", "--price=size", "--held-out=third")
    assert set(held("third")) <= set(documents("b", 1200))


def test_a_rebuild_writes_the_text_of_its_manifest(run):
    project_of(4, 1200, names="a")
    Path("own.toml").write_text('[domains]\na = "corpus/a"\n[held_out]\nseed = 7\n')
    run("build-arm", "--config=own.toml", "--price=size", "--out=arm", "--held-out=first")
    shutil.rmtree(".mixkit")
    grow()
    run("build-arm", "--from-manifest=arm.manifest.json", "--out=again", "--held-out=second")
    assert held("first") == held("second")


@pytest.mark.parametrize("other", ["seed = 7", "share = 0"])
def test_arms_that_hold_each_others_text_are_not_compared(run, cli, other):
    project_of(4, 1200, names="a")
    Path("own.toml").write_text(f"[held_out]\n{other}\n")
    run(*BUILD, "--out=control")
    run(*BUILD, "--config=own.toml", "--out=other")
    result = cli("compare", "control", "other")
    assert (result.exit_code, "other holds the held-out text of control" in result.stderr) == (2, True)


def test_short_rows_that_the_arm_holds_are_not_scored(run):
    rng, common = random.Random(0), documents(0, 200, 8, 40)
    shard("a", [rng.choice(common) if k % 2 else f"row {k}" for k in range(6000)], 30)
    run(*BUILD, "--out=arm", "--held-out=held")
    assert all(line.startswith("row ") for line in held("held"))
    assert not leaked("held", "arm")


def test_text_is_cut_between_characters_and_slices_hold_no_repeats_or_eval_text(runtime):
    rng = random.Random(0)
    lines = ["".join(rng.choices("абвгд語🙂 ", k=120)) for _ in range(2000)]
    settings = {"domains": {"a": shard("a", lines, 40, ".txt")}, "held_out": {"max_size": 9001}}
    repeated, question = read(
        Path(arms.load_pool(Project(**settings), runtime).domains["a"].held_out[0].file.path)
    )[:2]
    write("corpus/a/quote.txt", [repeated])
    write("quiz.jsonl", [question])
    pool = arms.load_pool(Project(**settings), runtime, ["quiz.jsonl"])
    assert repeated not in arms.held_out_for_any_arm(pool, runtime)["a"].fresh.decode()
    texts = [
        each.only([span]).read().decode()
        for each in validation_slices(pool, runtime)["a"]
        for span in each.spans
    ]
    assert texts
    assert not any(repeated in text or question in text for text in texts)


@pytest.mark.parametrize("files", [2, 60])
def test_without_the_state_folder_a_new_shard_still_brings_no_copy_into_an_arm(run, files):
    project_of(files, 1200, names="a")
    run(*BUILD, "--out=control", "--held-out=first")
    as_released("control")
    time_passes(None)
    write("corpus/a/new.jsonl", [*documents(1, 300), *held("first")[::2]])
    for arm in ("later", "last"):
        shutil.rmtree(".mixkit")
        run(*BUILD, f"--out={arm}", "--held-out=first")  # it would refuse to replace other text
        assert not leaked("first", arm)


def test_the_gate_reads_held_out_tokens_again_with_the_domains_own_tokenizer(cli):
    ids = [token for text in documents("a", 400) for token in (*text.encode(), 256)]
    np.array(ids, "<u2").tofile("a.bin")
    Path("mixkit.toml").write_text('[domains]\na = { path = "a.bin", tokenizer = "bytes" }\n')
    assert cli("build-arm", "--price=size", "--for=stream", "--out=arm").exit_code == 0
    shutil.rmtree(".mixkit")
    assert "held-out-text" not in json.loads(cli("verify", "arm", "--json").stdout)["skipped"]
