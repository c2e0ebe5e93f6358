"""Which rows each label's domain holds, in every format."""

import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mixkit import Domain, MixkitError, Project, Trainer
from mixkit.corpus import (
    Piece,
    Span,
    list_domains,
    read,
    read_slice,
    reader,
    scan,
    split_domains,
    write_pieces,
)
from mixkit.corpus.formats import json_files
from mixkit.corpus.labels.naming import escaped, shortened
from mixkit.corpus.scanning import scans
from mixkit.runtime import Runtime
from tests.corpus.shards import documents, jsonl, listed, put, write

ROWS = [
    {
        "id": f"d{i}",
        "text": f"Document {i}." if i != 4 else "",
        "kind": ["a", "b c", None][i % 3],
        "score": i / 2,
    }
    for i in range(12)
]


def numbers(listing):
    return [
        int(text.split()[1].rstrip("."))
        for file in listing.files
        for batch in read(file)
        for text in batch.data.tobytes().decode().splitlines()
    ]


def held(path="web", others=None, **settings):
    """The numbers of each domain's documents."""
    with Runtime(jobs=1) as runtime:
        listings = list_domains({"web": Domain(path, **settings), **(others or {})}, Trainer(), runtime)
    return {name: numbers(listing) for name, listing in listings.items()}


def rows_with(values, key="meta"):
    return [{"text": f"Document {i}.", key: value} for i, value in enumerate(values)]


@pytest.mark.parametrize("ending", [".jsonl", ".jsonl.zst", ".json", ".parquet", ".arrow", ".csv", ".tsv.gz"])
def test_each_format_splits_filters_and_is_cut(ending, runtime):
    write(f"web/0{ending}", ROWS)
    assert held(split_by="kind") == {
        "web.a": [0, 3, 6, 9],
        "web.b c": [1, 7, 10],
        "web.unlabelled": [2, 5, 8, 11],
    }
    assert held(where="score >= 3 AND (kind = 'a' OR kind IS NULL)") == {"web": [6, 8, 9, 11]}
    assert held(split_by="score:1:4.5") == {
        "web.under-1": [0, 1],
        "web.1-to-4.5": [2, 3, 5, 6, 7, 8],
        "web.4.5-up": [9, 10, 11],
    }
    (file,) = list_domains({"web": Domain("web", split_by="kind")}, Trainer(), runtime)["web.a"].files
    write_pieces(file, [Piece(f"piece{ending}", [Span(12, 48)])])
    assert documents(f"piece{ending}") == ["Document 3.", "Document 6.", "Document 9."]
    assert held(f"piece{ending}", split_by="id") == {"web.d3": [3], "web.d6": [6], "web.d9": [9]}


@pytest.mark.parametrize("ending", [".jsonl", ".parquet"])
@pytest.mark.parametrize(
    "wrap",
    [
        lambda it: {"of": {"set": it}},
        lambda it: json.dumps({"of": {"set": it}}),
        lambda it: repr({"of": {"set": it}}),
        lambda it: {"of": {"set": [it, "other"]}},
        lambda it: {"of": [{"set": it, "bytes": 3}, {"set": "other", "bytes": 1}]},
        lambda it: {"of.set": it},
    ],
)
def test_a_field_is_found_at_any_depth(ending, wrap):
    write(f"web/0{ending}", rows_with([wrap("x"), wrap("y"), None, wrap("x")]))
    assert held(split_by="meta.of.set") == {"web.x": [0, 3], "web.y": [1], "web.unlabelled": [2]}
    assert held(where="meta.of.set IS NOT NULL") == {"web": [0, 1, 3]}


def test_a_map_column_has_fields():
    meta = pa.array([[("set", "x")], [("set", "y")]], pa.map_(pa.string(), pa.string()))
    write("web/0.parquet", pa.table({"text": ["Document 0.", "Document 1."], "meta": meta}))
    assert held(split_by="meta.set") == {"web.x": [0], "web.y": [1]}


def test_values_become_names():
    values = ["Wikipedia (en)", "text/html", "a=b", 3, 3.0, "3", True, " ", "unlabelled", "x" * 200]
    write("web/0.jsonl", rows_with(values))
    found = held(split_by="meta")
    assert found.pop(next(name for name in found if "xxx" in name)) == [9]
    assert found == {
        "web.Wikipedia (en)": [0],
        "web.text%2Fhtml": [1],
        "web.a%3Db": [2],
        "web.3": [3, 4, 5],
        "web.true": [6],
        "web.unlabelled": [7],
        "web.%75nlabelled": [8],
    }


@given(st.sets(st.tuples(*[st.text(st.sampled_from("%2FE5./ a\n\ud800"), min_size=1, max_size=30)] * 2)))
def test_distinct_pairs_get_distinct_safe_names(pairs):
    names = {"web." + shortened(f"{escaped(a, False)}.{escaped(b, True)}") for a, b in pairs}
    assert len(names) == len(pairs)
    assert all(name == name.strip() and name.isprintable() for name in names)
    Project(domains=dict.fromkeys(names, "web"))


def test_pairs_and_quantiles_count_the_rows_that_pass(runtime):
    write("web/0.jsonl", ROWS[:6])
    write("web/1.jsonl", ROWS[6:])
    settings = {"split_by": ["kind", "score:q2"], "where": "score >= 2.5 AND kind IS NOT NULL"}
    assert held(**settings) == {"web.a.q1": [6], "web.a.q2": [9], "web.b c.q1": [7], "web.b c.q2": [10]}
    domains = split_domains(Project({"web": Domain("web", **settings)}), runtime).domains
    assert domains["web.a.q1"].split_by == ("kind", "score:q2:4.5")


def test_where_reads_lists_text_and_shards_that_lack_the_field():
    write("web/0.jsonl", rows_with([["en", "fr"], [], ["de"]], "tags"))
    write("web/1.jsonl", [{"text": "Document 33."}])
    assert held(where="NOT array_contains(tags, 'en')") == {"web": [1, 2]}
    assert "1 file has a value in 'tags': 1.jsonl" in str(listed("web", where="tags IS NOT NULL").cautions[0])
    assert held(where="length(text) > 11") == {"web": [33]}


def test_numbers_in_a_csv_file_compare_as_numbers():
    write(
        "web/0.csv",
        [{"text": "Document 0.", "up": 10, "down": 9}, {"text": "Document 1.", "up": 2, "down": 11}],
    )
    assert held(where="up > down") == {"web": [0]}


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"split_by": "knid"}, "no row of web has a value in 'knid'. Did you mean 'kind'"),
        ({"split_by": "kind:q2"}, "holds 'a', which is no number"),
        ({"split_by": "score:3:1"}, "do not rise"),
        ({"where": "kind = a"}, "Text goes in single quotes"),
        ({"where": "score >"}, "is not a SQL expression"),
        ({"where": "score > avg(score)"}, "depends on other rows"),
        ({"where": "2 <= score < 4"}, "Join comparisons with AND"),
        ({"where": "kind = 'a' OR (score > 2 & kept)"}, "Join comparisons with AND"),
        ({"split_by": ["score:2", "3"]}, "Put a colon before each edge: score:2:3"),
        ({"where": "score + 1"}, "not true or false"),
        ({"where": "kind > 3"}, "cannot be judged on rows such as kind = 'a'"),
        ({"where": "score > 99"}, "none of its 11 rows passes"),
        ({"split_by": "kind", "label": "b"}, "no row has the label 'b'"),
    ],
)
def test_a_wrong_setting_is_named(settings, words):
    write("web/0.jsonl", ROWS)
    with pytest.raises(MixkitError, match=words):
        held(**settings)


@pytest.fixture
def opened(monkeypatch):
    """The JSON files that are read for their text, in order."""
    names, batches = [], json_files.JsonLines.batches
    monkeypatch.setattr(
        json_files.JsonLines,
        "batches",
        lambda self, file, *more: names.append(file.name) or batches(self, file, *more),
    )
    return names


def test_too_many_values_are_refused_before_all_is_read(opened):
    for shard in range(30):
        write(f"web/{shard:02}.jsonl", rows_with([f"{shard}-{i}" for i in range(400 + shard)]))
    with pytest.raises(MixkitError, match=r"more than 1,000 values in web.*a coarser field"):
        held(split_by="meta")
    assert opened.count("29.jsonl") < opened.count("00.jsonl")


def test_too_many_numbers_are_to_be_split_into_ranges():
    write("web/0.jsonl", rows_with([i / 7 for i in range(1100)]))
    with pytest.raises(MixkitError, match="meta:q4"):
        held(split_by="meta")


def test_labels_that_look_alike_stay_apart_with_a_caution(runtime):
    write("web/0.jsonl", rows_with(["Sport", "sport ", "news"]))
    listings = list_domains({"web": Domain("web", split_by="meta")}, Trainer(), runtime)
    (caution,) = [caution for each in listings.values() for caution in each.cautions]
    assert (len(listings), caution.check) == (3, "labels-alike")
    assert "'Sport' and 'sport%20'" in caution.message


def test_true_and_one_are_two_labels():
    write("web/0.jsonl", rows_with([1, True, 1.0, False, 0]))
    assert held(split_by="meta") == {"web.0": [4], "web.1": [0, 2], "web.false": [3], "web.true": [1]}


def test_single_precision_scores_are_the_numbers_that_they_show():
    scores = np.array([3.1, 2.7], np.float32)
    Path("web").mkdir()
    pq.write_table(pa.table({"text": ["Document 0.", "Document 1."], "score": scores}), "web/0.parquet")
    np.save("web/0__more.npy", scores)
    assert held(where="(score >= 3.1) & (score <= 3.1)") == {"web": [0]}
    assert held(split_by="more", attributes="web/*.npy") == {"web.2.7": [1], "web.3.1": [0]}


def test_one_read_serves_every_label_and_every_filter(opened, runtime):
    write("web/0.jsonl.gz", rows_with([i % 20 for i in range(200)]))
    filters = {f"only{i}": Domain("web", where=f"meta = {i}") for i in range(20)}
    for domains in ({"web": Domain("web", split_by="meta")}, filters):
        opened.clear()
        files = [file for each in list_domains(domains, Trainer(), runtime).values() for file in each.files]
        assert [each.documents for each in scan(files, runtime)] == [10] * 20
        assert len(opened) == 2


def test_domains_may_share_files_but_no_row():
    write("web/0.jsonl", ROWS)
    low = {"low": Domain("web", where="score < 3")}
    assert held(where="score >= 3", others=low) == {"web": [6, 7, 8, 9, 10, 11], "low": [0, 1, 2, 3, 5]}
    for settings, row in (({"where": "score > 2"}, 6), ({}, 1), ({"split_by": "kind"}, 1)):
        with pytest.raises(MixkitError, match=rf"0.jsonl: row {row} is in both 'web.*' and 'low'"):
            held(**settings, others=low)


@pytest.mark.parametrize("ending", [".jsonl", ".parquet"])
def test_a_rare_label_is_reached_in_a_late_partition(ending, runtime, monkeypatch):
    for module in (reader, scans):
        monkeypatch.setattr(module, "PARTITION_BYTES", 1000)
    values = ["rare" if i in (280, 299) else "ab"[i % 2] for i in range(300)]
    write(f"web/0{ending}", rows_with(values), **{"row_group_size": 25} if ending == ".parquet" else {})
    for name, listing in list_domains({"web": Domain("web", split_by="meta")}, Trainer(), runtime).items():
        rows = [i for i, value in enumerate(values) if name == f"web.{value}"]
        text = "".join(f"Document {i}.\n" for i in rows).encode()
        (file,), (size,), (found,) = listing.files, listing.sizes, scan(listing.files, runtime)
        assert [row - 1 for batch in read(file) for row in batch.rows] == rows
        assert (size.text_bytes, size.partitions) == (len(text), found.partitions)
        assert len(found.partitions) > 3
        spans = [Span(2, 5), Span(len(text) - 20, len(text))]
        assert read_slice(file, spans, size.partitions) == text[2:5] + text[-20:]


def dolma(rows):
    spans = [[[0, 10, row["score"]], [10, 40, row["score"] + 4]] if row["kind"] else [] for row in rows]
    return [{"id": row["id"], "attributes": {"fast__hq": own}} for row, own in zip(rows, spans, strict=True)]


def test_dolma_attributes_go_with_their_shards_row_for_row():
    for folder, rows in (("a", ROWS[:6]), ("b", ROWS[6:])):
        put(f"web/documents/{folder}/0.json.gz", jsonl(rows[:2]) + b"\n" + jsonl(rows[2:]))
        write(f"web/attributes/quality/{folder}/0.jsonl.gz", dolma(rows))
    found = held(attributes="web/attributes/quality", split_by="fast__hq:6")
    assert found == {"web.under-6": [0, 1, 3], "web.6-up": [6, 7, 9, 10], "web.unlabelled": [2, 5, 8, 11]}
    found = held(
        "web/documents/b", attributes="web/attributes", where="attributes.fast__hq > 7 AND kind = 'a'"
    )
    assert found == {"web": [9]}


@pytest.mark.parametrize("ending", [".jsonl.zst", ".parquet"])
def test_an_array_labels_its_shard(ending):
    Path("topics").mkdir()
    for name, rows in (("shard_1", ROWS[:6]), ("shard_10", ROWS[6:])):
        write(f"web/{name}{ending}", rows)
        np.save(f"topics/{name}__choice.npy", [row["score"] // 2 for row in rows])
        np.save(f"topics/{name}__logits.npy", [[3, row["score"]] for row in rows])
        np.save(f"web/{name}.npy", [str(row["kind"]) for row in rows])
    expected = {"web.0": [0, 1, 2, 3], "web.1": [5, 6, 7], "web.2": [8, 9, 10, 11]}
    assert held(attributes="topics", split_by="topics.choice") == expected
    assert held(attributes="topics", where="topics.logits = 1") == {"web": [7, 8, 9, 10, 11]}
    assert held(attributes="web/*.npy", split_by="label")["web.a"] == [0, 3, 6, 9]


@pytest.mark.parametrize(
    ("name", "rows", "words"),
    [
        ("0", ROWS[:-1], r"it has 11 rows, but .*0.jsonl has 12"),
        ("0", ROWS * 2, r"it has 24 rows, but .*0.jsonl has 12"),
        ("0", ROWS[::-1], "it has the id 'd11' where .* has 'd0'"),
        ("1", ROWS, "0.jsonl: it has no attribute file in"),
    ],
)
def test_attributes_that_do_not_fit_are_refused(name, rows, words):
    write("web/0.jsonl", ROWS)
    write(f"quality/{name}.jsonl", dolma(rows))
    with pytest.raises(MixkitError, match=words):
        held(attributes="quality", split_by="fast__hq:6")


def test_a_changed_attribute_file_changes_the_labels():
    write("web/0.jsonl", ROWS[:2])
    for labels in ("xy", "yx"):
        put("kinds/0.txt", "\r\n".join([*labels, "", ""]))
        assert held(attributes="kinds", split_by="kinds") == {f"web.{it}": [i] for i, it in enumerate(labels)}
