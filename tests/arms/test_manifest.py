import codecs
import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from msgspec import structs

from mixkit.api.build_arm import rebuild_arm
from mixkit.arms import load_manifest
from mixkit.arms.manifest import manifest_text
from mixkit.config import Project
from mixkit.errors import MixkitError
from mixkit.gate import verify_mixture
from mixkit.runtime import Runtime
from tests.arms.corpora import build, documents, project_of, shard, snapshot, texts_in, write


@pytest.mark.parametrize("settings", [{}, {"price": "uniform", "run_bytes": "100kB", "format": "parquet"}])
def test_a_build_depends_on_neither_cache_nor_workers_nor_file_times(settings):
    for jobs in (1, 3):
        project = project_of(4, extension=".jsonl.gz")
        with Runtime(f".state{jobs}", jobs=jobs) as runtime:
            build(project, runtime, out=f"out{jobs}/arm", **settings)
            build(project, runtime, out=f"warm{jobs}/arm", **settings)
    assert snapshot("out1") == snapshot("out3") == snapshot("warm1")


def test_a_manifest_loads_as_it_was_built_also_after_a_formatter():
    manifest = build(project_of(4), price="size")
    path = Path("arm.manifest.json")
    content = json.loads(path.read_text().replace('"max_epochs": 1.0', '"max_epochs": 1'))
    formatted = json.dumps(content, indent=4, sort_keys=True).replace("\n", "\r\n")
    path.write_bytes(codecs.BOM_UTF8 + formatted.encode())
    assert list(load_manifest("arm").files) == list(manifest.files)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"seed": 0', '"seed": 1', "changed after"),
        ('"path": "a/0', '"path": "a/ 0', "changed after"),
        ('"version": 2', '"version": 9', "Upgrade"),
        ("}", "", "not a usable"),
    ],
)
def test_an_edited_manifest_is_refused(old, new, message):
    build(project_of(), price="size")
    path = Path("arm.manifest.json")
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(MixkitError, match=message):
        load_manifest("arm")


def test_a_checkout_can_move_and_so_can_an_arm_whose_corpus_lies_outside(tmp_path, monkeypatch):
    outside = os.path.abspath(shard("b", documents(2, 600), 50))
    Path("checkout").mkdir()
    monkeypatch.chdir("checkout")
    write("quiz.jsonl", documents(3, 5))
    build(
        Project(domains={"a": shard("a", documents(1, 600), 50), "b": outside}),
        evals=["quiz.jsonl"],
        price="size",
    )
    build(Project(domains={"b": outside}), out="alone/arm", price="size")
    monkeypatch.chdir(tmp_path)
    os.renames("checkout/alone", "far/away/alone")
    os.renames("checkout", "deeper/moved")
    assert verify_mixture("deeper/moved/arm").ok
    assert verify_mixture("far/away/alone/arm").ok


@pytest.mark.parametrize("settings", [{"max_epochs": 1.5}, {"run_bytes": "100kB", "format": "text"}])
def test_an_arm_is_rebuilt_from_its_manifest_with_the_corpus_elsewhere(settings):
    original = build(project_of(5), shares={"a": 0.3, "b": 0.7}, **settings)
    texts = texts_in("arm")
    shutil.rmtree("arm")
    os.renames("corpus", "mnt/data")
    os.rename("mnt/data/b/0001.jsonl", "mnt/data/b/renamed.jsonl")
    write("mnt/data/a/newer.jsonl", documents(9, 50))
    with pytest.raises(MixkitError, match="corpus/a"):
        rebuild_arm(Project(), "arm.manifest.json")

    moved = Project(domains={"a": "mnt/data/a", "b": "mnt/data/b"}, seed=7)
    built = rebuild_arm(moved, "arm.manifest.json")
    assert built.gate.ok
    assert texts_in("arm") == texts
    assert replace(built.manifest, domains={}) == replace(original, domains={})

    write("mnt/data/b/0002.jsonl", documents(8, 50))
    with pytest.raises(MixkitError, match=r"0002\.jsonl"):
        rebuild_arm(moved, "arm.manifest.json")


def test_a_manifest_cannot_lead_a_rebuild_out_of_its_tree():
    manifest = build(project_of(), price="size")
    domain = manifest.domains["a"]
    files = tuple(structs.replace(file, path="a/../../../corpus/a/0000.jsonl") for file in domain.files)
    edited = replace(manifest, domains={"a": replace(domain, files=files)})
    Path("edited.manifest.json").write_text(manifest_text(edited, Path.cwd()))
    with pytest.raises(MixkitError, match="no arm can hold"):
        rebuild_arm(Project(), "edited.manifest.json")


AWKWARD = [
    "c4-train.00.jsonl",
    "test/part.jsonl",
    "dev.JSONL",
    "x.ndjson",
    "x.jsonl",
    "X.json",
    "a b\nc|<i>.jsonl.gz",
    "notes.txt.jsonl",
    "__pycache/val_1.jsonl",
    "metadata.jsonl",
    "eval-00000-of-00001.jsonl",
    "я" * 120 + ".jsonl",
    os.fsdecode(b"caf\xe9.jsonl"),
]


def test_datasets_loads_every_file_whatever_the_names():
    datasets = pytest.importorskip("datasets")
    names = ["web_dev", "web_devset", "data", "__x", "train", "<b>|*"]
    splits = ["test/", "dev.*", "val_*", "eval-*"]
    for number in range(len(names)):
        for file in AWKWARD:
            write(f"corpus/{number}/{file}", documents(f"{number}{file!a}", 3))
    project = Project(
        domains={name: {"path": f"corpus/{i}", "include": ["*", *splits]} for i, name in enumerate(names)},
        held_out={"share": 0},
    )
    manifest = build(project, price="size")
    assert (manifest.domains["web_devset"].folder, manifest.domains["data"].folder) == ("web_devset", "data")

    loaded = datasets.load_dataset("./arm", cache_dir="cache")
    assert list(loaded) == ["train"]
    assert len(set(loaded["train"]["text"])) == len(loaded["train"]) == 3 * len(names) * len(AWKWARD)
    markdown = Path("arm.MANIFEST.md").read_text()
    assert "<b>" not in markdown
    assert "<i>" not in markdown
