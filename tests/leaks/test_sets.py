"""Eval sets: their formats, names, ids, places on disk and cache."""

import csv
import gzip
import os
import pickle
import subprocess
import sys
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mixkit.benchmarks.sets import remember_tasks
from mixkit.config import EvalSet, Project, Task
from mixkit.errors import MixkitError
from mixkit.leaks import eval_sets


def save_as(bench, name, rows):
    if name.endswith(".parquet"):
        pq.write_table(pa.Table.from_pylist(rows), name)
    elif name.endswith(".csv"):
        with open(name, "w", newline="") as file:
            csv.writer(file).writerows([rows[0].keys(), *(row.values() for row in rows)])
    elif name.endswith(".txt"):
        bench.write(name, "\n\n".join("\n".join(row.values()) for row in rows))
    else:
        Path(name).write_bytes(gzip.compress(bench.write("plain.jsonl", rows).read_bytes()))
    return Path(name).absolute()


@pytest.mark.parametrize("ending", [".jsonl.gz", ".parquet", ".csv", ".txt"])
def test_an_eval_file_and_its_copy_may_each_be_in_any_format(bench, ending):
    rows, everything = bench.items(6), [f"quiz:{k}" for k in range(6)]
    index = bench.index(save_as(bench, f"quiz{ending}", rows))
    assert bench.in_pages(index, rows[4]["question"]) == ["quiz:4"]
    assert bench.leaked(index, bench.write("other.jsonl", rows)) == everything
    assert (
        bench.leaked(bench.index(bench.write("quiz.jsonl", rows)), save_as(bench, f"copy{ending}", rows))
        == everything
    )


def test_a_copied_file_is_found_even_if_each_item_is_too_short(bench):
    rows = [{"question": f"{7 * k} + {k * k}?", "answer": f"{7 * k + k * k}"} for k in range(60)]
    index = bench.index(bench.write("sums.jsonl", rows))
    assert len(index.too_short) == 60
    assert bench.leaked(
        index, bench.write("copy.txt", "".join("{question} {answer}\n".format(**r) for r in rows))
    )


def test_plain_text_has_an_item_for_each_line_or_each_small_file(bench):
    questions = [item["question"] for item in bench.items(5, words=12)]
    assert bench.in_pages(bench.index(bench.write("lines.txt", "\r\n".join(questions))), questions[3]) == [
        "lines:3"
    ]
    for k, question in enumerate(questions):
        bench.write(f"folder/p{k}.txt", f"{question}\n\n{bench.prose(f'solution{k}', 50)}\n")
    index = bench.index("folder")
    assert (index.items, bench.in_pages(index, questions[2])) == (5, ["p2:0"])


def test_a_choice_in_a_csv_file_without_a_header_is_no_question(bench):
    choice = "the rate at which velocity changes with time"
    rows = [
        [item["question"], choice * (k == 1), "mass", "force", "heat", "A"]
        for k, item in enumerate(bench.items(3))
    ]
    index = bench.index(bench.write("physics.csv", "".join(",".join(row) + "\n" for row in rows)))
    assert (bench.in_pages(index, choice), bench.in_pages(index, rows[0][0])) == ([], ["physics:0"])


def test_the_rows_inside_one_json_object_are_items(bench):
    items = bench.items(3)
    index = bench.index(bench.write("task.json", [{"name": "A task", "examples": items}]))
    assert bench.in_pages(index, items[2]["question"]) == ["task:2"]


def test_items_are_named_for_their_set_and_a_file_counts_once(bench):
    items = bench.items(4)
    for name, item in zip(["a/test", "b/test", "c/one", "c/two"], items, strict=True):
        bench.write(f"{name}.jsonl", [item])
    project = Project(
        evals={"first": EvalSet(("a",)), "both": EvalSet(("c",))}, tasks={"job": Task("b/test.jsonl")}
    )
    index = bench.index("a/test.jsonl", "c", project=project)
    questions = [item["question"] for item in items]
    assert bench.in_pages(index, *questions) == ["both/one:0", "both/two:0", "first:0", "job:0"]
    unnamed = bench.index("a/test.jsonl", "b/test.jsonl", "c")
    assert bench.in_pages(unnamed, *questions) == ["one:0", "test:0", "test~2:0", "two:0"]
    recorded = eval_sets(project, ["c"], bench.runtime.state)
    assert eval_sets(Project(), [], bench.runtime.state, recorded) == recorded


def test_a_remembered_task_is_an_eval_set_from_then_on_even_if_the_project_moves(bench):
    items, state = bench.items(2), Path("old/.mixkit").absolute()
    for k, item in enumerate(items):
        task = Task(bench.write(f"old/{k}.jsonl", [item]), prompt="question")
        for _ in range(2):
            remember_tasks(Project(tasks={"quiz": task}), state)
    state = Path("old").rename("new").absolute() / ".mixkit"
    assert eval_sets(Project(), [], state) == {
        name: EvalSet((str(state.parent / f"{k}.jsonl"),), prompt="question")
        for k, name in enumerate(["quiz", "quiz~2"])
    }
    Path("new/0.jsonl").rename("moved.jsonl")
    with pytest.raises(MixkitError, match=r"task quiz.*gone.*searched_tasks.json"):
        eval_sets(Project(), [], state)
    assert len(eval_sets(Project(evals={"quiz": "moved.jsonl"}), [], state)) == 2


def test_answers_in_a_possible_answer_folder_belong_to_their_questions(bench):
    items = bench.items(3)
    bench.write(
        "calls/set.json", [{"id": f"call_{k}", "question": i["question"]} for k, i in enumerate(items)]
    )
    answers = [{"id": f"call_{k}", "ground_truth": [{"f": [i["answer"]]}]} for k, i in enumerate(items)]
    bench.write("calls/possible_answer/set.json", answers[::-1])
    index = bench.index("calls")
    assert (index.items, len(index.files), index.too_short) == (3, 2, [])
    assert bench.in_pages(index, items[0]["answer"]) == ["set:0"]


def test_chosen_fields_are_the_only_ones_looked_for(bench):
    (item,) = bench.items(1)
    bench.write("quiz.jsonl", [item])
    index = bench.index(project=Project(evals={"quiz": EvalSet(("quiz.jsonl",), ("answer",))}))
    assert (bench.in_pages(index, item["question"]), bench.in_pages(index, item["answer"])) == (
        [],
        ["quiz:0"],
    )
    with pytest.raises(MixkitError, match="Did you mean 'answer'"):
        bench.index(project=Project(evals={"quiz": EvalSet(("quiz.jsonl",), ("question", "anser"))}))


@pytest.mark.parametrize(
    ("eval_row", "training_row", "leaks"),
    [
        ({"task_id": "Puzzles/17"}, {"id": "Puzzles/17"}, True),
        (
            {"qid": "9b2f61c4-7d1e-4c55-8a30-5e6f7a8b9c0d"},
            {"qid": "9b2f61c4-7d1e-4c55-8a30-5e6f7a8b9c0d"},
            True,
        ),
        ({"id": 17, "source": "puzzles"}, {"id": "17", "source": "puzzles"}, True),
        ({"id": 17, "source": "puzzles"}, {"id": 17, "source": "crawl"}, False),
        (
            {"id": 17, "source": "puzzles", "split": "test"},
            {"id": 17, "source": "puzzles", "split": "train"},
            False,
        ),
        ({"id": 17}, {"id": 17}, False),
        ({"id": "doc-00017"}, {"id": "doc-00017"}, False),
        ({"id": "Puzzles/17"}, {"id": "Puzzles/170"}, False),
        *(({"id": each}, {"id": each}, False) for each in ("math-17", "Math_0017", "math/17", "wiki-en-17")),
        *(({"id": each}, {"id": each}, True) for each in ("gsm8k-17", "simple_python_17", "Mercury_7175875")),
    ],
)
def test_an_id_is_a_leak_unless_it_is_a_counter(bench, eval_row, training_row, leaks):
    index = bench.index(bench.write("quiz.jsonl", [eval_row | bench.items(1)[0]]))
    training = bench.write("train.jsonl", [{"text": "First row."}, training_row | {"text": "Other words."}])
    found = [
        (leak.item, leak.own_id, leak.kind, leak.row)
        for leak in index.leaks(bench.scan(index, training).matches)
    ]
    assert found == [("quiz:0", str(next(iter(eval_row.values()))), "id", 2)] * leaks


def test_eval_regions_are_known_through_links(bench):
    path = bench.write("evals/quiz.jsonl", bench.items(2))
    bench.write("evals/README.md", "How the answers were graded.")
    bench.write("evals2/notes.md", "Not an eval folder.")
    os.symlink("evals", "alias")
    os.link(path, "hard.jsonl")
    index, status = bench.index("alias"), os.stat("hard.jsonl")
    assert index.item_ids(index.files) == ("quiz:0", "quiz:1")
    assert os.path.samefile(index.region()[status.st_dev, status.st_ino], path)
    assert sorted(map(os.path.basename, index.region().values())) == ["README.md", "quiz.jsonl"]


@pytest.mark.parametrize("content", ["PK\x03\x04\0\0 a spreadsheet", '{"question": "Why?"}\n'])
def test_an_eval_file_that_would_be_misread_as_plain_text_is_refused(bench, content):
    with pytest.raises(MixkitError, match=r"quiz\.dat"):
        bench.index(bench.write("quiz.dat", content))


@pytest.mark.parametrize(
    ("name", "content"),
    [("x.jsonl", None), ("x.jsonl", ""), ("x.txt", " \n"), ("x.jsonl", '{"n": 1}\n'), ("x/empty.jsonl", "")],
)
def test_an_eval_path_that_is_missing_or_holds_no_items_is_refused(bench, name, content):
    if content is not None:
        bench.write(name, content)
    with pytest.raises(MixkitError, match="eval set x") as refusal:
        bench.index(bench.write("good.jsonl", bench.items(1)), name.partition("/")[0])
    assert refusal.value.path == os.path.abspath(name.partition("/")[0])


def settled(bench, rows):
    path = bench.write("quiz.jsonl", rows)
    while not bench.file(path).stamp.settled:
        time.sleep(0.02)
    return path


def test_the_cached_index_follows_the_file_and_survives_damage(bench):
    items = bench.items(2)
    key = bench.index(settled(bench, items[:1])).key
    (cached,) = bench.runtime.state.glob("leaks/*.npz")
    whole = cached.read_bytes()
    letters = items[0]["question"].replace(" ", "")[:20].encode()
    for damaged in (whole[:100], whole.replace(letters, letters[::-1]), b""):
        cached.write_bytes(damaged)
        assert bench.index("quiz.jsonl").key == key
        assert cached.read_bytes() != damaged
    assert bench.in_pages(bench.index(settled(bench, items[1:])), items[1]["question"]) == ["quiz:0"]
    assert bench.index(settled(bench, items[:1])).key == key


def test_the_cached_index_and_its_key_follow_the_code(bench, monkeypatch):
    key = bench.index(settled(bench, bench.items(2))).key
    monkeypatch.setattr("mixkit.leaks.index.eval_index.code_digest", lambda: "edited")
    assert bench.index("quiz.jsonl").key != key
    assert len(list(bench.runtime.state.glob("leaks/*.npz"))) == 2


def test_a_cached_index_is_loaded_without_the_compiler(bench):
    bench.index(settled(bench, bench.items(2)))
    code = """if True:
        import sys
        from mixkit.config import Project
        from mixkit.leaks import build_index, eval_sets
        from mixkit.runtime import Runtime
        runtime = Runtime()
        index = build_index(eval_sets(Project(), ["quiz.jsonl"], runtime.state), runtime)
        print(index.items, index.id_fields, "numba" in sys.modules)
    """
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "2 ('*',) False\n"


def test_an_index_can_be_sent_to_a_worker(bench):
    items = bench.items(2)
    sent = pickle.loads(pickle.dumps(bench.index(bench.write("quiz.jsonl", items))))
    assert bench.in_pages(sent, items[1]["answer"]) == ["quiz:1"]
