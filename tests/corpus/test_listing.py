"""Which files a domain has."""

import os
import zipfile
from pathlib import Path

import pytest

from mixkit.config import Domain, Trainer
from mixkit.corpus import Unreadable, expand, list_domains
from tests.corpus.shards import ROWS, TEXTS, documents, jsonl, listed, put, text_of, write


def names(listing):
    return [file.name for file in listing.files]


def left_out(listing):
    return {item.name: item.reason for item in listing.left_out}


def lay_out(*paths):
    for path in paths:
        put(path, f"text of {path}")


def test_a_hugging_face_cache_is_read_through_its_links():
    write("hub/blobs/x.parquet", ROWS).rename("hub/blobs/0a1b2c")
    Path("hub/snapshots/main").mkdir(parents=True)
    Path("hub/snapshots/main/train.parquet").symlink_to("../../blobs/0a1b2c")
    assert documents("hub/snapshots/main") == documents("hub") == TEXTS


def test_a_whole_cache_folder_gives_the_main_snapshot_and_nothing_else():
    put("hub/refs/main", "new")
    for revision, name, content in (
        ("new", "train.jsonl", jsonl(ROWS)),
        ("new", "README.md", b"# A card"),
        ("old", "train.jsonl", jsonl(ROWS[:1])),
    ):
        blob = put(f"hub/blobs/{len(content)}", content)
        Path(f"hub/snapshots/{revision}").mkdir(parents=True, exist_ok=True)
        Path(f"hub/snapshots/{revision}/{name}").symlink_to(f"../../blobs/{blob.name}")
    assert documents("hub") == TEXTS
    assert set(left_out(listed("hub"))) == {"blobs/", "refs/", "snapshots/old/", "snapshots/new/README.md"}
    assert documents("hub/snapshots/old") == TEXTS[:1]


def test_what_datasets_keeps_beside_its_shards_is_left_out():
    for name in ("data-00000-of-00001.arrow", "cache-3136e96ac924a75a.arrow"):
        write(f"d/{name}", ROWS)
    put("d/demo.py", "class Demo(datasets.GeneratorBasedBuilder):\n")
    assert documents("d") == TEXTS


def test_a_downloaded_data_sets_paperwork_is_left_out_and_listed():
    write("d/data/train.jsonl", ROWS)
    lay_out("d/README.md", "d/.gitattributes", "d/dataset_info.json", "d/.cache/x.txt", "d/LICENSE")
    lay_out("d/license_0001.txt")
    put("d/stats.json", '{"rows": 3, "name": "demo"}')
    listing = listed("d")
    assert names(listing) == ["data/train.jsonl", "license_0001.txt"]
    assert set(left_out(listing)) == {
        "README.md", ".gitattributes", "dataset_info.json", ".cache/", "LICENSE", "stats.json",
    }  # fmt: skip


def test_paperwork_is_read_only_when_asked_for_by_name():
    lay_out("d/a/README.md", "d/b/README.md")
    for path in ("d", "d/*/*"):
        with pytest.raises(Unreadable, match=r"no file to read.*README\.md"):
            listed(path)
    assert (
        names(listed("d/*/README.md"))
        == names(listed("d", include="README*"))
        == ["a/README.md", "b/README.md"]
    )
    assert names(listed("d/a/README.md")) == ["README.md"]


def test_mixkits_own_files_in_a_corpus_folder_are_not_data():
    lay_out("a.txt", "mixkit.toml", ".mixkit/pieces/p.txt", "automix-report.jsonl")
    lay_out("arms/mix/web/copy.txt", "arms/mix.manifest.json", "arms/mix.MANIFEST.md")
    assert names(listed(".")) == ["a.txt"]


def test_a_file_that_is_reached_twice_counts_once():
    lay_out("d/a.txt", "d/sub/b.txt")
    Path("d/link.txt").symlink_to("a.txt")
    Path("d/alias").symlink_to("sub")
    os.link("d/a.txt", "d/hard.txt")
    listing = listed(["d", "d/*.txt", "d/**/b.txt"])
    assert names(listing) == ["a.txt", "sub/b.txt"]
    assert set(left_out(listing)) == {"link.txt", "hard.txt", "alias/"}


def test_two_domains_that_reach_one_file_are_refused(runtime):
    lay_out("one/a.txt", "two/b.txt")
    Path("two/c.txt").symlink_to("../one/a.txt")
    with pytest.raises(Unreadable, match=r"c\.txt: it is in both 'one' and 'two'"):
        list_domains({"one": Domain("one"), "two": Domain("two")}, Trainer(), runtime)


def test_loops_and_pipes_do_not_hang():
    lay_out("d/a.txt")
    Path("d/again").symlink_to(".")
    Path("d/and-again").symlink_to(".")
    os.mkfifo("d/pipe.jsonl")
    assert names(listed("d")) == names(listed("d/**/*.txt")) == ["a.txt"]
    assert left_out(listed("d"))["pipe.jsonl"] == "not a regular file"
    with pytest.raises(Unreadable, match="not a regular file"):
        listed("d/pipe.jsonl")
    Path("d/self.txt").symlink_to("self.txt")
    with pytest.raises(Unreadable, match=r"self\.txt: Too many levels"):
        listed("d")


def test_awkward_names(cli):
    for name in ("a b.jsonl", "c\nd.parquet", os.fsdecode(b"\xff.parquet"), "[e]*.csv"):
        write(f"d [1]/{name}", ROWS)
    put("d [1]/" + os.fsdecode(b".\xfe\x1b[31m"), "hidden")
    assert documents("d [1]") == TEXTS * 4
    for flags in ((), ("--json",)):
        result = cli("inspect", "--corpus", "d=d [1]", *flags)
        assert result.exit_code == 0
        assert "\x1b" not in result.stdout


@pytest.mark.parametrize(
    ("path", "settings", "expected"),
    [
        ("d/*.txt", {}, ["a.txt"]),
        ("d/**/*.txt", {}, ["a.txt", "old/c.txt", "x/old/d.txt"]),
        ("d/**", {"include": "*.md"}, ["b.md"]),
        ("d", {"exclude": "old"}, ["a.txt", "b.md"]),
        ("d", {"exclude": "/old/"}, ["a.txt", "b.md", "x/old/d.txt"]),
        ("d", {"include": ["x/**", "[!a].??"]}, ["b.md", "x/old/d.txt"]),
        ("d", {"include": "*.txt", "exclude": "old/*.txt"}, ["a.txt", "x/old/d.txt"]),
        (["d/old", "d/x/*"], {}, ["old/c.txt", "x/old/d.txt"]),
    ],
)
def test_globs(path, settings, expected):
    lay_out("d/a.txt", "d/b.md", "d/old/c.txt", "d/x/old/d.txt")
    listing = listed(path, **settings)
    assert names(listing) == expected
    assert not listing.cautions


def test_paths_and_globs_that_match_nothing_are_reported():
    lay_out("d/a.txt")
    for path in ("e", ["d", "d/*.json"], ["d", "d/**/*.json"]):
        with pytest.raises(Unreadable, match="Check the path"):
            listed(path)
    assert "'*.tmp' matches no file" in str(listed("d", exclude="*.tmp").cautions[0])


def test_source_code_and_latin1_are_text_and_binary_files_never_are():
    put("d/Makefile", "all:\n")
    put("d/main.zig", b"// caf\xe9\n")
    put("d/logo.png", b"\x89PNG\r\n\x1a\n" + b"x" * 100)
    put("d/tokens.bin", bytes(range(256)))
    listing = listed("d")
    assert text_of(*listing.files) == b"all:\n// caf\xe9\n"
    assert left_out(listing) == {"logo.png": "not text", "tokens.bin": "not text"}
    assert "Left out 2 files" in str(listing.cautions[0])
    with pytest.raises(Unreadable, match="binary"):
        listed(["d/Makefile", "d/logo.png"])


def test_data_that_cannot_be_read_as_named_is_refused_not_left_out():
    lay_out("d/a.txt")
    with zipfile.ZipFile("d/more.zip", "w") as archive:
        archive.writestr("b.txt", "text")
    put("d/shard-0001", jsonl(ROWS))
    put("d/shard.jsonl.br", bytes(range(256)))
    with pytest.raises(Unreadable) as caught:
        listed("d")
    assert [Path(problem.path).name for problem in caught.value.problems] == [
        "more.zip",
        "shard-0001",
        "shard.jsonl.br",
    ]


def test_files_that_the_trainer_would_skip_are_left_out_with_a_caution():
    lay_out("d/a.txt", "d/b.text")
    write("d/c.parquet", ROWS)
    listing = listed("d", Trainer(extensions=".txt"))
    assert names(listing) == ["a.txt", "b.text"]
    assert "c.parquet" in str(listing.cautions[0])


def test_expand(tmp_path):
    lay_out("d/b.txt", "d/a.txt", "d/README.md")
    assert expand(["d"]) == [str(tmp_path / "d/a.txt"), str(tmp_path / "d/b.txt")]
