"""What a build says about the text that it drops, and what it keeps although an item quotes it."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from mixkit.api.build_arm import build_arm, rebuild_arm
from mixkit.arms.write.drops import drop_summary
from mixkit.config import Arm, Project
from mixkit.errors import MixkitError
from tests.arms.corpora import documents
from tests.benchmarks.test_layouts import QUIZ, save


def project_with(**texts):
    domains = {name: save(f"corpus/{name}.jsonl", [{"text": text} for text in texts[name]]) for name in texts}
    return Project(domains=domains, evals={"quiz": "quiz.jsonl"}, held_out={"share": 0})


@pytest.fixture
def project():
    save("quiz.jsonl", [{"question": it.q, "choices": it.c, "answer": it.letter} for it in QUIZ])
    leaks = [f"Homework. {QUIZ[1].q.upper()}", f"{QUIZ[1].q} {'Long. ' * 500}", QUIZ[2].q]
    return project_with(a=[*documents(1, 50), *leaks], b=documents(2, 50))


def review(arm="arm"):
    return list(map(json.loads, Path(f"{arm}.drops.jsonl").read_text().splitlines()))


def test_each_dropped_document_is_shown_beside_its_item_also_after_a_rebuild(project):
    build_arm(project, Arm(price="size"), "arm")
    assert [
        (each["row"], each["item"], each["match"], each["prompt"], each["answer"]) for each in review()
    ] == [
        (51, "quiz:1", QUIZ[1].q.upper()[:-1], QUIZ[1].q, QUIZ[1].a),
        (52, "quiz:1", QUIZ[1].q[:-1], QUIZ[1].q, QUIZ[1].a),
        (53, "quiz:2", QUIZ[2].q[:-1], QUIZ[2].q, QUIZ[2].a),
    ]
    rebuild_arm(project, "arm.manifest.json", "again")
    assert review("again") == review()


def test_the_summary_gives_each_domains_loss_and_the_costliest_items_first(project):
    manifest = build_arm(project, Arm(price="size"), "arm").manifest
    lost = sum(each["text_bytes"] for each in review())
    parts, largest = drop_summary(manifest.domains)
    assert parts.endswith(f"items: {lost / (lost + manifest.domains['a'].available_bytes):.2%} of a.")
    assert largest.startswith("The largest: quiz:1 (3.1")


def test_the_review_goes_with_the_drops_and_never_replaces_a_users_file(project):
    build_arm(project, Arm(price="size"), "arm")
    build_arm(project_with(a=documents(1, 50)), Arm(price="size"), "arm")
    assert not Path("arm.drops.jsonl").exists()
    save("arm.drops.jsonl", [{"mine": True}])
    with pytest.raises(MixkitError, match="not written by mixkit"):
        build_arm(project, Arm(price="size"), "arm")


@pytest.mark.parametrize("trainer", ["folder", "stream"])
def test_a_quoted_footer_stays_and_passes_the_gate_even_in_a_small_arm(trainer):
    own, footer = (" ".join(documents(seed, 9))[:400] for seed in (7, 8))
    save("quiz.jsonl", [{"context": f"{own} {footer}", "question": "Why?"}])
    project = project_with(a=[*(f"{text} {footer}" for text in documents(1, 300)), f"{own} {footer}"])
    project = replace(project, trainer={"name": trainer})
    for size in (None, "8kB"):
        built = build_arm(project, Arm(price="size", size=size), "arm")
        assert built.gate.ok
        assert [each["row"] for each in review()] == [301]
    assert built.manifest.domains["a"].documents < 20
    assert "Kept 300 documents of a" in list(drop_summary(built.manifest.domains))[-1]
