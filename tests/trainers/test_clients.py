"""Built arms and their exports, in the hands of the real `datasets` and datatrove."""

from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mixkit.api.export import export_weights
from mixkit.config import Project
from tests.arms.corpora import build, documents, shard, texts_in, write


@pytest.fixture
def datasets(tmp_path, monkeypatch):
    module = pytest.importorskip("datasets")
    monkeypatch.setattr(module.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(module.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    return module


@pytest.fixture
def awkward():
    """Names that make `datasets` drop files, if they reach the tree."""
    for name in ("c4-train.00", "c4-train.01", "plain", "test/part", "data-00000-of-00002"):
        write(f"corpus/c4/{name}.jsonl", documents(name, 60))
    return Project(domains={"c4": "corpus/c4", "web_dev": shard("web_dev", documents("web", 400), 7)})


def run_export(project, target):
    names = {}
    exec(export_weights(project, "arm", target).text, names)
    return names


def every_document():
    texts = Counter(text for texts in texts_in("arm").values() for text in texts)
    assert len(texts) == texts.total() > 400
    return texts


@pytest.mark.parametrize("format", [None, "parquet", "text"])
def test_datasets_loads_every_document_of_an_arm_once(datasets, awkward, format):
    build(awkward, price="uniform", format=format)
    loaded = datasets.load_dataset(str(Path("arm").resolve()))
    assert list(loaded) == ["train"]
    assert Counter(loaded["train"]["text"]) == every_document()


@pytest.mark.parametrize("format", [None, "parquet"])
def test_datatrove_reads_every_document_of_an_arm_once(awkward, format):
    readers = pytest.importorskip("datatrove.pipeline.readers")
    build(awkward, price="uniform", format=format)
    on_the_tree = (readers.ParquetReader if format else readers.JsonlReader)(str(Path("arm").resolve()))
    exported = run_export(awkward, "datatrove")["readers"]

    assert Counter(document.text for document in on_the_tree()) == every_document()
    assert Counter(document.text for reader in exported for document in reader()) == every_document()


def test_interleaving_by_the_exported_probabilities_gives_the_byte_shares(datasets):
    shares = {"short": 0.5, "long": 0.3, "nested": 0.2}
    pages = [{"html": f"n{text}"} for text in documents("nested", 3000, 90, 110)]
    Path("corpus").mkdir()
    pq.write_table(pa.table({"id": range(len(pages)), "document": pages}), "corpus/nested.parquet")
    domains = {
        "short": shard("short", [f"s{text}" for text in documents("short", 40_000, 8, 12)], 4, ".jsonl.gz"),
        "long": shard("long", [f"l{text}" for text in documents("long", 1500, 150, 250)], 4),
        "nested": {"path": "corpus/nested.parquet", "field": "document.html"},
    }
    project = Project(domains=domains)
    manifest = build(project, shares=shares)
    names = run_export(project, "datasets")
    by_default = datasets.interleave_datasets(
        list(names["sources"].values()), list(names["probabilities"].values()), seed=1
    )

    epoch = names["mixture"][:]["text"]
    assert sum(len(text) + 1 for text in epoch) == manifest.text_bytes
    for texts in (epoch, epoch[: len(epoch) // 2], by_default[:]["text"]):
        sizes = [sum(len(text) + 1 for text in texts if text[0] == name[0]) for name in shares]
        assert (
            sum(abs(size / sum(sizes) - s) for size, s in zip(sizes, shares.values(), strict=True)) / 2 < 0.02
        )


def test_the_datasets_export_loads_a_domain_of_mixed_formats(datasets):
    for extension in (".txt", ".jsonl", ".parquet"):
        shard("mixed", documents(extension, 90), 3, extension)
    project = Project(domains={"it's [mixed]": "corpus/mixed"})
    build(project, price="uniform")
    loaded = run_export(project, "datasets")["mixture"]["text"]
    [expected] = texts_in("arm").values()
    assert Counter(line for text in loaded for line in text.splitlines()) == Counter(expected)
