"""Reworded items through the builder and the gate."""

import json
from pathlib import Path

import pytest

from mixkit import LeakSettings, Project, load_manifest, rebuild_arm, verify_mixture
from mixkit.corpus.formats.compression import BUFFER_BYTES
from mixkit.runtime import Runtime
from tests.arms.corpora import build, documents, shard, texts_in
from tests.leaks.test_reworded import LOOSE, MODEL, QUESTIONS, REWORDED, require_the_extra

CLEAN = documents(1, 300)
BUILD = ("build-arm", "--corpus", "a=corpus/a", "--price", "size", "--eval", "quiz.jsonl", "--out", "arm")


@pytest.fixture(autouse=True)
def quiz(bench):
    return bench.write("quiz.jsonl", [{"question": text, "answer": "9"} for text in QUESTIONS])


def project(texts, extension=".jsonl", **settings):
    path = shard("a", [*CLEAN[:100], *texts, *CLEAN[100:]], 1, extension)
    return Project(domains={"a": path}, evals={"quiz": "quiz.jsonl"}, held_out={"share": 0}, **settings)


def leaked(**choices):
    return verify_mixture("arm", **choices).leaked_ids


@pytest.mark.parametrize("extension", [".jsonl.gz", ".parquet", ".txt"])
def test_a_default_build_drops_rewordings_and_passes_its_gate(extension):
    manifest = build(project(REWORDED, extension), price="size")
    assert texts_in("arm")["a"] == CLEAN
    assert [drop.items for drop in manifest.domains["a"].dropped] == [("quiz:0", "quiz:1")]
    assert verify_mixture("arm").ok


def test_an_arm_remembers_that_it_was_built_without_the_search():
    settings = project(REWORDED, leaks=LeakSettings(reworded=False))
    build(settings, price="size")
    assert leaked() == leaked(project=settings) == ()
    assert leaked(reworded=True) == leaked(project=settings, reworded=True) == ("quiz:0", "quiz:1")
    assert rebuild_arm(settings, "arm.manifest.json", "again").gate.ok
    assert not load_manifest("again").reworded


def test_a_waiver_keeps_a_rewording():
    build(project(REWORDED, waivers=[{"item": "quiz:1", "reason": "A textbook's problem."}]), price="size")
    assert set(texts_in("arm")["a"]) - set(CLEAN) == {REWORDED[1]}
    verdict = verify_mixture("arm")
    assert verdict.ok
    assert [each.finding.item for each in verdict.waived] == ["quiz:1"]


def test_the_flags_and_the_key_switch_the_search(cli, bench):
    bench.write("tree/a/rows.jsonl", [{"text": text} for text in (CLEAN[0], REWORDED[1])])
    verify = ("verify", "tree", "--eval", "quiz.jsonl")
    (finding,) = json.loads(cli(*verify, "--json").stdout)["findings"]
    assert finding["message"].startswith('Row 2 rewords quiz:1: "212 passengers aboard')
    assert cli(*verify, "--no-reworded").exit_code == 0
    Path("mixkit.toml").write_text("[leaks]\nreworded = false\n")
    assert cli(*verify).exit_code == 0
    failed = cli(*verify, "--reworded")
    assert failed.exit_code == 1
    assert "--eval=quiz.jsonl --reworded" in failed.output


def test_the_builder_has_the_same_flags(cli):
    project(REWORDED)
    assert cli(*BUILD, "--no-reworded").exit_code == 0
    assert cli("verify", "arm", "--reworded").exit_code == 1
    assert cli(*BUILD).exit_code == 0
    assert cli("verify", "arm", "--reworded").exit_code == 0


def test_a_model_that_is_not_there_is_an_error(cli):
    project(REWORDED)
    result = cli(*BUILD, "--reworded-model", "./gone")
    assert result.exit_code == 2
    assert "--reworded-model: " in result.stderr


def test_a_build_with_the_model_passes_with_and_without_it():
    require_the_extra()
    build(project([LOOSE]), price="size")
    assert (leaked(), leaked(reworded_model=MODEL)) == ((), ("quiz:2",))
    build(project([LOOSE], leaks={"reworded_model": MODEL}), price="size")
    assert leaked() == leaked(reworded_model=MODEL) == ()


def test_a_copy_is_one_leak_and_no_rewording_of_a_twin(bench):
    twin = QUESTIONS[0].replace("How much money does she earn?", "What share of the honey is sold?")
    index = bench.index(
        bench.write("twins.jsonl", [{"question": text} for text in (QUESTIONS[0], twin, *CLEAN[:9])])
    )
    matches = bench.scan(index, bench.write("train.jsonl", [{"text": QUESTIONS[0]}])).matches
    assert (1, "reworded") in [match.detail for match in matches]
    assert [(leak.item, leak.kind, len(leak.matches)) for leak in index.leaks(matches)] == [
        ("twins:0", "text", 1)
    ]


def test_a_word_problem_is_found_by_its_context_and_a_passage_is_not(bench):
    story, _, question = QUESTIONS[0].rpartition(". ")
    passage = bench.prose("passage", 200) + QUESTIONS[1]
    rows = [{"context": story, "question": question}, {"context": passage, "question": "Where is it going?"}]
    assert bench.found([row | {"answer": "9"} for row in rows], *REWORDED) == ["quiz:0"]


@pytest.mark.parametrize("jobs", [1, 3])
def test_a_rewording_across_two_batches_is_found_whole(bench, quiz, jobs):
    with Runtime(f"state{jobs}", jobs=jobs) as bench.runtime:
        index, found = bench.index(quiz), set()
        for back in range(1, len(REWORDED[0]), 29):
            lead = BUFFER_BYTES - back
            path = bench.write(f"book{back}.txt", "\n" * lead + REWORDED[0] + "\n")
            (match,) = bench.scan(index, path).matches
            found.add((match.detail, match.span.shifted(-lead)))
    assert len(found) == 1


def test_a_fact_that_starts_a_question_is_no_leak(bench):
    start = "To make table salt, 23 grams of sodium metal and 35 grams of chlorine gas must be"
    fact = "Making table salt takes sodium, 23 grams of the metal, plus 35 grams of gaseous chlorine."
    assert bench.found([{"question": start, "choices": ["mixed", "frozen"], "answer": "A"}], fact) == []
    assert bench.found([{"question": start + " what?", "answer": "mixed"}], fact) == ["quiz:0"]


def test_lines_that_meet_where_a_leak_was_dropped_are_searched_too():
    words = REWORDED[0].split()
    halves = [" ".join(words[:15]), " ".join(words[15:])]
    manifest = build(project([halves[0], f"{QUESTIONS[1]} {CLEAN[0]}", halves[1]], ".txt"), price="size")
    assert texts_in("arm")["a"] == CLEAN
    assert [drop.items for drop in manifest.domains["a"].dropped] == [("quiz:1", "quiz:0")]
    assert verify_mixture("arm").ok
