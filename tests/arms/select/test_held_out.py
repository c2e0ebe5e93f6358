import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from mixkit import arms
from mixkit.api.build_arm import plan_build, save_held_out
from mixkit.arms.held_out import scored_text as scoring
from mixkit.config import Arm, Project
from mixkit.errors import MixkitError
from tests.arms.corpora import build, documents, project_of, read, sizes_in, texts_in, write


def held_out(project, runtime):
    return arms.held_out_text(arms.load_pool(project, runtime), runtime)


@pytest.mark.parametrize("files", [1, 6, 300])
def test_every_arm_gives_up_the_same_small_slice(runtime, files):
    project = project_of(files, 1500)
    source = documents("a", 1500)
    held = held_out(project, runtime)["a"].data.decode().splitlines()
    assert 0.03 < sum(map(len, held)) / sum(map(len, source)) <= 0.05
    assert max(map(source.index, held)) - min(map(source.index, held)) > 250

    build(project, runtime, price="size", exclude=["b"])
    assert sorted(texts_in("arm")["a"] + held) == sorted(source)
    for settings in ({"run_bytes": "300kB"}, {"max_epochs": 2}, {"format": "text"}):
        build(project, runtime, price="uniform", **settings)
        assert not set(held) & set(texts_in("arm")["a"])


def test_a_file_without_newlines_gives_up_a_slice(runtime):
    Path("one.txt").write_text(" ".join(documents(1, 100)))
    project = Project(domains={"a": "one.txt"})
    held = held_out(project, runtime)["a"].data
    build(project, runtime, price="size")
    assert 0 < len(held) == Path("one.txt").stat().st_size - sizes_in("arm")["a"]


def test_a_domain_of_three_documents_keeps_them(runtime):
    project = project_of(count=3, names="a")
    assert held_out(project, runtime)["a"].data == b""
    build(project, runtime, price="size")
    assert texts_in("arm")["a"] == documents("a", 3)


def test_a_large_domain_is_scored_on_no_more_than_the_limit(runtime):
    text = held_out(project_of(100, 3000, held_out={"max_size": "5kB"}), runtime)["a"].data
    assert 4900 < len(text) <= 5000


@pytest.mark.parametrize("files", [2, 200])
def test_identical_files_build_and_do_not_smuggle_the_slice_in(runtime, files):
    project = project_of(files, 1000, names="a")
    shutil.copytree("corpus/a", "corpus/b")
    shutil.copytree("corpus/b", "corpus/a/again")
    project = replace(project, domains={"a": "corpus/a", "b": "corpus/b"})
    held = held_out(project, runtime)
    build(project, runtime, price="size")
    trained = {text for of in texts_in("arm").values() for text in of}
    for text in held.values():
        assert text.data
        assert not text.in_corpus.any()
        assert not trained & set(text.data.decode().splitlines())


def test_text_that_the_corpus_repeats_is_reported_and_not_scored(runtime, caplog):
    project = project_of(3)
    held = held_out(project, runtime)["a"].data.decode().splitlines()
    longest = max(held, key=len)
    write("corpus/b/quote.txt", [f"as they say, {longest} and so on"])
    with caplog.at_level("INFO", "mixkit"):
        paths = save_held_out(project, "held", runtime=runtime)
    assert "that the corpus repeats" in caplog.text
    assert longest not in paths["a"].read_text()
    assert min(held, key=len) in paths["a"].read_text()
    build(project, runtime, price="size")

    paths["a"].write_text("my own notes")
    with pytest.raises(MixkitError, match="holds other text"):
        save_held_out(project, "held", runtime=runtime)


def test_the_slice_follows_its_own_seed_and_not_that_of_the_draws(runtime):
    project = project_of(100, names="a")
    first, redrawn, reseeded = (
        held_out(replace(project, **change), runtime)["a"].data
        for change in ({}, {"seed": 1}, {"held_out": {"seed": 1}})
    )
    assert first == redrawn != reseeded


@pytest.mark.parametrize(("files", "most_copied"), [(10, 0.06), (18, 0.06), (21, 0), (39, 0)])
def test_holding_out_costs_a_copy_of_less_than_one_file(runtime, files, most_copied):
    manifest = build(project_of(files, 2000, names="a"), runtime, price="size")
    assert manifest.domains["a"].held_out
    assert manifest.copied_bytes <= most_copied * manifest.text_bytes


def test_an_odd_small_file_does_not_stand_for_the_domain(runtime):
    project = project_of(2, 2000, names="a")
    for index in range(6):
        write(f"corpus/a/notes{index}.jsonl", documents(index, 110))
    held = held_out(project, runtime)["a"].data.decode().splitlines()
    assert set(held) <= set(documents("a", 2000))


@pytest.mark.parametrize(("files", "extension"), [(1, ".jsonl"), (3, ".json.gz"), (100, ".jsonl")])
def test_a_converted_arm_gives_up_the_rows_that_a_raw_one_does(runtime, files, extension):
    project = project_of(files, 1000, extension, "a", trainer={"raw": ["jsonl", "json"]})
    build(project, runtime, out="raw", price="size")
    build(project, runtime, out="converted", price="size", format="text")
    held = save_held_out(project, "held", converted=True, runtime=runtime)["a"].read_text().splitlines()
    assert sorted(texts_in("raw")["a"]) == sorted(texts_in("converted")["a"])
    assert sorted(texts_in("raw")["a"] + held) == sorted(documents("a", 1000))


def test_a_plain_build_says_how_much_of_the_slice_is_repeated(runtime, cli):
    project = project_of(3)
    flags = ("build-arm", "--corpus=a=corpus/a", "--corpus=b=corpus/b", "--price=size")
    assert "left out of validation" not in cli(*flags).stdout

    held = held_out(project, runtime)["a"].data
    Path("corpus/b/quote.txt").write_bytes(held[: len(held) // 2])
    assert "left out of validation: a " in cli(*flags).stdout
    [arm] = json.loads(cli(*flags, "--json").stdout)["arms"]
    assert arm["held_out_repeated"] == pytest.approx({"a": 0.5, "b": 0}, abs=0.05)


def test_a_large_corpus_is_searched_for_repeats_only_on_request(runtime, monkeypatch):
    monkeypatch.setattr(scoring, "_CHEAP_BYTES", 1000)
    project = project_of(3)
    assert plan_build(project, Arm(price="size"), runtime=runtime).repeated is None
    save_held_out(project, "held", runtime=runtime)
    assert plan_build(project, Arm(price="size"), runtime=runtime).repeated == {"a": 0, "b": 0}


def test_a_copy_in_another_domain_is_not_scored_since_an_arm_of_that_domain_holds_it(runtime):
    project = project_of(100)
    shutil.copy(arms.load_pool(project, runtime).domains["a"].held_out[0].file.path, "corpus/b/twin.jsonl")
    build(project, runtime, price="size", exclude=["a"])
    scored = save_held_out(project, "held", runtime=runtime)["a"].read_text().splitlines()
    twin = max(read(Path("corpus/b/twin.jsonl")), key=len)
    assert twin in texts_in("arm")["b"]
    assert twin not in scored
