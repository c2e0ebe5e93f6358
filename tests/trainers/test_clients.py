"""Built arms and their exports, in the hands of the real `datasets` and datatrove."""

import gzip
import json
from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mixkit.api.export import export_weights
from mixkit.config import Project
from tests.arms.corpora import build, documents, shard, texts_in, write

both_ways = pytest.mark.parametrize("streaming", [False, True], ids=["cached", "streaming"])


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


def run_export(project, target=None, streaming=False):
    names, program = {}, export_weights(project, "arm", target).text
    exec(program.replace("OPTIONS = {}", f"OPTIONS = dict({streaming=})"), names)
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


@both_ways
def test_the_datasets_export_loads_a_domain_of_mixed_formats(datasets, streaming):
    for extension in (".txt", ".jsonl", ".parquet"):
        shard("mixed", documents(extension, 90), 3, extension)
    project = Project(domains={"it's [mixed]": "corpus/mixed"})
    build(project, price="uniform")
    loaded = [row["text"] for row in run_export(project, "datasets", streaming)["mixture"]]
    [expected] = texts_in("arm").values()
    assert Counter(line for text in loaded for line in text.splitlines()) == Counter(expected)


def save_awkward_files():
    """Save a domain of each kind that `datasets` does not load by itself, and return the texts."""
    texts = {
        name: documents(name, 40, 40, 60) for name in ("rows", "table", "sheet", "array", "chat", "plain")
    }
    for name in texts:
        Path("corpus", name).mkdir(parents=True)
    others = [{"meta": 1}, {"meta": "one", "score": float("nan")}, {"meta": {"tags": [1, "a"]}}, {}]
    for number, other in enumerate(others):
        part = slice(10 * number, 10 * number + 10)
        rows = "".join(json.dumps({**other, "text": text}) + "\n\n" for text in texts["rows"][part])
        Path(f"corpus/rows/{number}.json.gz").write_bytes(gzip.compress(f"\ufeff{rows}".encode()))
        pages = [{"html": text, f"key{number}": number} for text in texts["table"][part]]
        pq.write_table(pa.table({f"id{number}": range(10), "page": pages}), f"corpus/table/{number}.parquet")
    sheet = [*texts["sheet"][:20], "NA", "007", 'a;b "c"\nd']
    cells = "".join('{};"{}"\r\n'.format(n, text.replace('"', '""')) for n, text in enumerate(sheet))
    Path("corpus/sheet/a.csv").write_text(f"\ufeffMy export\r\nid;text\r\n{cells}", newline="")
    Path("corpus/sheet/b.csv").write_text(
        "text, id\n" + "".join(f"{text}, x\n" for text in texts["sheet"][20:])
    )
    Path("corpus/array/a.json").write_text(json.dumps([{"text": text} for text in texts["array"]], indent=1))
    chats = (
        {"messages": [{"role": "user", "content": text}, {"role": "bot", "content": "ok"}]}
        for text in texts["chat"]
    )
    Path("corpus/chat/a.jsonl").write_text("".join(json.dumps(chat) + "\n" for chat in chats))
    Path("corpus/plain/a.txt").write_bytes("\n".join([*texts["plain"], "caf\xe9"]).encode("latin-1"))
    return texts | {
        "sheet": sheet + texts["sheet"][20:],
        "chat": [f"{text}\nok" for text in texts["chat"]],
        "plain": ["\n".join([*texts["plain"], "caf\ufffd"])],
    }


@both_ways
def test_the_datasets_export_loads_only_the_text_of_awkward_files(datasets, streaming):
    texts = save_awkward_files()
    domains = {name: f"corpus/{name}" for name in texts} | {
        "table": {"path": "corpus/table", "field": "page.html"}
    }
    project = Project(domains=domains, held_out={"share": 0})
    held = build(project, price="size").domains
    assert [name for name in held if held[name].copied_bytes] == ["rows"]  # rewritten as strict JSON
    names = run_export(project, "datasets", streaming)

    for name, source in names["sources"].items():
        assert sorted(source, key=str) == sorted(({"text": text} for text in texts[name]), key=str)
    assert Counter(row["text"] for row in names["mixture"]) == sum(map(Counter, texts.values()), Counter())


def test_datasets_does_not_answer_for_a_rebuilt_arm_from_its_cache(datasets):
    project = Project(domains={"web": shard("web", documents("web", 900))})
    for size in (90_000, 50_000):
        build(project, size=size, price="size")
        assert Counter(run_export(project, "datasets")["mixture"]["text"]) == Counter(texts_in("arm")["web"])


def test_datatrove_reads_json_lines_that_are_called_json():
    pytest.importorskip("datatrove.pipeline.readers")
    project = Project(domains={"c4": shard("c4", documents("c4", 600), 6, ".json.gz")})
    build(project, price="size")
    readers = run_export(project, "datatrove")["readers"]
    assert Counter(document.text for reader in readers for document in reader()) == every_document()


SHARES = {"short": 0.6, "long": 0.3, "rare": 0.1}


def build_stream(name, tokenizer=None, **settings):
    """Build an arm from domains whose documents begin with their initial, and are too short to be cut."""
    lengths = {"short": (12_000, 30, 70), "long": (1400, 300, 450), "rare": (900, 100, 300)}
    domains = {
        name: shard(name, [name[0].upper() + text for text in documents(name, *each)], 3)
        for name, each in lengths.items()
    }
    project = Project(domains=domains, trainer={"name": name, "tokenizer": tokenizer})
    build(project, shares=SHARES, **settings)
    return project


def assert_mixed(texts, parts=5):
    for part in np.array_split(np.array(texts, object), parts):
        sizes = np.array(
            [sum(len(text) + 1 for text in part if text[0] == name[0].upper()) for name in SHARES]
        )
        assert sizes / sizes.sum() == pytest.approx(list(SHARES.values()), abs=0.02)


@pytest.mark.parametrize(("layout", "format"), [("stream", None), ("stream", "jsonl"), ("nanochat", None)])
def test_datasets_streams_the_shares_to_each_node(datasets, layout, format):
    from datasets.distributed import split_dataset_by_node

    names = run_export(build_stream(layout, format=format), "datasets")
    texts = [row["text"] for row in names["mixture"]]
    nodes = [[row["text"] for row in split_dataset_by_node(names["mixture"], rank, 2)] for rank in (0, 1)]

    assert_mixed(texts)
    assert sorted(nodes[0] + nodes[1]) == sorted(set(texts))
    assert_mixed(nodes[0], 1)
    assert ("validation" in names) == (layout == "nanochat")
    assert not {row["text"] for row in names.get("validation", [])} & set(texts)


def test_datatrove_reads_a_stream_in_its_order():
    pytest.importorskip("datatrove.pipeline.readers")
    [reader] = run_export(build_stream("stream"), "datatrove")["readers"]
    assert_mixed([document.text for document in reader()])


def test_datatroves_token_reader_takes_the_folder_that_nanotron_is_given():
    pytest.importorskip("torch")
    yaml, loaders = pytest.importorskip("yaml"), pytest.importorskip("datatrove.utils.dataset")
    [stage] = yaml.safe_load(export_weights(build_stream("nanotron", "bytes"), "arm").text)["data_stages"]
    given = stage["data"]["dataset"]
    windows = loaders.DatatroveFolderDataset(
        *given["dataset_folder"], 1023, token_size=given["token_size_in_bytes"]
    )
    ids = np.concatenate([windows[index]["input_ids"] for index in range(len(windows))])

    assert stage["start_training_step"] == 1
    assert_mixed([text for text in "".join(map(chr, ids)).split(chr(given["vocab_size"] - 1)) if text])
