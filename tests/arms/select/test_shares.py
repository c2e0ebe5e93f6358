import random
from collections import Counter
from pathlib import Path
from tempfile import mkdtemp

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mixkit.config import Project
from mixkit.errors import MixkitError, Setting
from tests.arms.corpora import (
    build,
    copies_in,
    documents,
    line,
    project_of,
    shard,
    share_error,
    sizes_in,
    texts_in,
    write,
)

HALVES = {"a": 0.5, "b": 0.5}

domains = st.tuples(
    st.sampled_from([1, 2, 7, 60]),
    st.sampled_from([".txt", ".jsonl", ".jsonl.gz", ".parquet"]),
    st.sampled_from([(10, 10), (20, 300), (900, 900), (50, 2000)]),
    st.floats(0.002, 1),
)


@settings(max_examples=25)
@given(st.lists(domains, min_size=1, max_size=4), st.none() | st.integers(20_000, 400_000), st.booleans())
def test_any_sizes_and_shares_are_met(tmp_path, monkeypatch, runtime, drawn, size, run_sized):
    monkeypatch.chdir(mkdtemp(dir=tmp_path))
    paths, shares = {}, {}
    for name, (files, extension, lengths, weight) in zip("abcd", drawn, strict=False):
        paths[name] = shard(name, documents(name, 120_000 // sum(lengths) + 60, *lengths), files, extension)
        shares[name] = weight / sum(of[3] for of in drawn)
    sized = {"run_bytes" if run_sized else "size": size, "max_epochs": 10} if size else {}
    build(Project(domains=paths), runtime, shares=shares, **sized)
    assert share_error("arm", shares) <= 0.001
    if size:
        assert sum(sizes_in("arm").values()) == pytest.approx(size, rel=0.1)


def test_short_and_long_documents_get_half_the_bytes_each_and_stay_whole():
    texts = {"a": documents(1, 9000, 10, 10), "b": documents(2, 300, 1000, 1000)}
    build(Project(domains={name: shard(name, of) for name, of in texts.items()}), shares=HALVES)
    assert share_error("arm", HALVES) <= 0.001
    assert all(set(held) <= set(texts[name]) for name, held in texts_in("arm").items())


def test_a_tiny_share_gets_its_bytes():
    manifest = build(project_of(count=6000), shares={"a": 0.9996, "b": 0.0004})
    assert sizes_in("arm")["b"] == pytest.approx(0.0004 * manifest.text_bytes, rel=0.05)


def test_no_domain_of_a_hundred_takes_the_remainder():
    build(
        project_of(count=60, extension=".txt", names=[f"d{index}" for index in range(100)]),
        price="uniform",
        size="500kB",
    )
    sizes = sizes_in("arm").values()
    assert len(sizes) == 100
    assert max(sizes) / min(sizes) < 1.02


def test_sharding_does_not_change_the_shares():
    texts = documents(1, 1000)
    other = shard("b", documents(2, 500))
    for files in (1, 1000):
        project = Project(domains={"a": shard(f"in{files}", texts, files), "b": other})
        manifest = build(project, out=f"arm{files}", price="size")
        asked = sum(len(text) + 1 for text in texts) / sum(
            len(text) + 1 for text in texts + documents(2, 500)
        )
        assert manifest.domains["a"].asked == pytest.approx(asked)
        assert share_error(f"arm{files}", {"a": asked, "b": 1 - asked}) <= 0.001


@pytest.mark.parametrize("size", [None, "90kB"])
@pytest.mark.parametrize("lengths", [(100, 900), (500, 500)])
def test_many_files_are_linked_and_nothing_is_copied(size, lengths):
    project = Project(
        domains={name: shard(name, documents(name, 333, *lengths), 333, ".txt") for name in "abc"}
    )
    shares = {"a": 0.5, "b": 0.3, "c": 0.2}
    assert build(project, shares=shares, size=size).copied_bytes == 0
    assert not copies_in("arm")
    assert share_error("arm", shares) <= 0.001


@pytest.mark.parametrize("files", [1, 3, 1000])
def test_text_is_drawn_from_all_through_a_domain(files):
    build(project_of(files, count=2000), shares=HALVES, size="60kB")
    places = {text: index for index, text in enumerate(documents("a", 2000))}
    assert {places[text] // 500 for text in texts_in("arm")["a"]} == {0, 1, 2, 3}


def test_small_files_do_not_stand_in_for_a_large_one():
    path = shard("a", documents(1, 100), 100, ".txt")
    write(f"{path}/large.txt", documents(2, 2000))
    build(Project(domains={"a": path}), price="size", size="20kB")
    held = texts_in("arm")["a"]
    assert len(set(held) & set(documents(2, 2000))) > 0.8 * len(held)


def test_the_seed_decides_the_draw():
    for seed in (1, 2):
        build(project_of(200, seed=seed), out=f"arm{seed}", shares=HALVES, size="50kB")
    assert texts_in("arm1") != texts_in("arm2")


def test_the_largest_arm_uses_up_the_domain_that_it_names():
    manifest = build(project_of(5), shares={"a": 0.2, "b": 0.8})
    assert manifest.limited_by == "b"
    held = texts_in("arm")["b"]
    assert len(held) == len(set(held)) > 0.93 * 600


def test_a_domain_too_small_is_refused_with_a_size_that_works():
    project = project_of()
    with pytest.raises(MixkitError, match=r"Domain b is too small.*size=\d+.*max_epochs=") as refusal:
        build(project, shares={"a": 0.1, "b": 0.9}, size="1MB")
    assert not Path("arm").exists()
    size, _ = (part for part in refusal.value.remedy.parts if isinstance(part, Setting))
    build(project, shares={"a": 0.1, "b": 0.9}, size=size.value)


@pytest.mark.parametrize("files", [1, 100])
def test_repeats_stay_within_the_cap_and_are_links(files):
    shares = {"a": 0.1, "b": 0.9}
    manifest = build(project_of(files), shares=shares, max_epochs=2.5)
    assert share_error("arm", shares) <= 0.001
    assert 2.45 < manifest.domains["b"].epochs <= 2.5
    assert set(Counter(texts_in("arm")["b"]).values()) == {2, 3}
    assert manifest.domains["b"].copied_bytes < 1.6 * manifest.domains["b"].available_bytes


def test_an_endless_line_is_cut_between_characters():
    Path("dna.txt").write_text("".join(random.Random(0).choices("ACGTжя", k=200_000)))
    build(Project(domains={"a": "dna.txt", "b": shard("b", documents(1, 600))}), shares=HALVES, size="100kB")
    assert share_error("arm", HALVES) <= 0.001
    assert set("".join(texts_in("arm")["a"])) == set("ACGTжя")


def test_long_documents_are_cut_at_lines():
    rng = random.Random(0)
    books = ["\n".join(line(rng, 60) for _ in range(1000)) for _ in range(4)]
    project = Project(domains={"a": shard("a", books, 1, ".parquet"), "b": shard("b", documents(1, 600))})
    build(project, shares=HALVES, size="100kB")
    assert share_error("arm", HALVES) <= 0.001
    assert set("\n".join(texts_in("arm")["a"]).split("\n")) <= set("\n".join(books).split("\n"))


def test_weights_follow_a_trainer_that_reads_json_raw():
    build(project_of(3, trainer={"raw": ["jsonl"]}), shares={"a": 0.3, "b": 0.7})
    stored = {name: sum(path.stat().st_size for path in Path("arm", name).iterdir()) for name in "ab"}
    assert stored["a"] / sum(stored.values()) == pytest.approx(0.3, abs=0.001)


def test_dropped_fasta_headers_do_not_reach_the_trainer():
    for index in range(50):
        write(f"dna/{index}.fa", [f">chromosome {index}", *documents(index, 5)])
    build(Project(domains={"a": {"path": "dna", "fasta_headers": False}}), price="size")
    assert not any(text.startswith(">") for text in texts_in("arm")["a"])


@pytest.mark.parametrize(
    ("kind", "extension"), [("jsonl", ".jsonl"), ("parquet", ".parquet"), ("text", ".txt")]
)
def test_an_arm_can_be_written_in_one_format(kind, extension):
    Path("short").mkdir()
    for index, text in enumerate(documents(1, 200, 50, 90)):
        Path(f"short/{index}.txt").write_text(text)  # no last newline: as a row, each gains one
    paths = {
        "a": "short",
        "b": shard("b", documents(2, 300), 2, ".parquet"),
        "c": shard("c", documents(3, 300), 2, ".jsonl.gz"),
    }
    shares = {"a": 0.4, "b": 0.3, "c": 0.3}
    build(Project(domains=paths, trainer={"extensions": [extension]}), shares=shares, format=kind)
    assert {"".join(path.suffixes) for path in Path("arm").glob("*/*")} == {extension}
    assert share_error("arm", shares) <= 0.001


def test_the_largest_arm_gives_up_a_little_of_its_size_to_copy_nothing():
    project = Project(domains={name: shard(name, documents(name, 60, 500, 500), 60) for name in "abc"})
    manifest = build(project, shares={"a": 0.5, "b": 0.3, "c": 0.2})
    assert [len(of.files) for of in manifest.domains.values()] == [55, 33, 22]
    assert not copies_in("arm")
    assert "4% smaller than a allows" in " ".join(manifest.notes)
