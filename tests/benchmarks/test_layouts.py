"""The contract that every layout of a benchmark meets, as a task and as an eval set."""
# ruff: noqa: E501

import csv
import gzip
import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mixkit.benchmarks.scored_text import task_text
from mixkit.benchmarks.task_files import read_task
from mixkit.config import Project, Task
from mixkit.corpus import ReadOptions, scan, source_file
from mixkit.leaks import build_index, eval_sets


class Quiz(NamedTuple):
    q: str
    c: list[str]
    k: int

    @property
    def a(self):
        return self.c[self.k]

    @property
    def letter(self):
        return "ABC"[self.k]

    @property
    def wrong(self):
        return [choice for choice in self.c if choice != self.a]

    @property
    def scores(self):
        return {choice: int(choice == self.a) for choice in self.c}

    def columns(self, *names):
        return dict(zip(names, self.c, strict=True))

    def inline(self, pattern):
        return "".join(map(pattern.format, "ABC", self.c))


QUIZ = [
    Quiz("Which Baltic port did the Hanseatic fleet blockade in 1367?", ["Copenhagen", "Riga", "Kiel"], 0),
    Quiz(
        "Name the longest river that flows through northern Patagonia.", ["Paraná", "Río Negro", "Maipo"], 1
    ),
    Quiz("Who painted those enormous water lilies at Giverny after 1914?", ["Degas", "Manet", "C. Monet"], 2),
]
STORY = "The guide had been to many places, and liked to quiz the party as they walked."


def turns(question, answer=None):
    said = {"user": question, "assistant": answer}
    return [{"role": role, "content": content} for role, content in said.items() if content]


def objects(it, key, text):
    return [{key: letter, text: choice} for letter, choice in zip("ABC", it.c, strict=True)]


# fmt: off
FLAT = {
    "question and answer": lambda it: {"question": it.q, "answer": it.a},
    "MATH": lambda it: {"Problem": it.q, "level": "Level 2", "Solution": it.a, "answer": "7"},
    "context": lambda it: {"context": "A quiz.", "input": it.q, "target": it.a},
    "HumanEval": lambda it: {"prompt": it.q, "canonical_solution": it.a, "test": "assert True"},
    "LAMBADA": lambda it: {"context": it.q, "continuation": it.a},
    "SVAMP": lambda it: {"ID": f"chal-{it.k}", "Body": STORY, "Question": it.q, "Answer": it.a},
    "C-Eval": lambda it: {"id": 7, "question": it.q, **it.columns("A", "B", "C"), "answer": it.letter},
    "Global-MMLU": lambda it: {"question": it.q, **it.columns("option_a", "option_b", "option_c"), "answer": it.letter},
    "GPQA": lambda it: {
        "Pre-Revision Question": "Which?", "Pre-Revision Correct Answer": "That", "Question": it.q,
        "Correct Answer": it.a, "Incorrect Answer 1": it.wrong[0], "Incorrect Answer 2": it.wrong[1],
        "Sufficient Expertise?_EV_1": "True",
    },
    "SciQ": lambda it: {"question": it.q, "distractor2": it.wrong[0], "distractor1": it.wrong[1], "correct_answer": it.a, "support": ""},
    "TruthfulQA": lambda it: {"Type": "Plain", "Question": it.q, "Best Answer": it.a, "Correct Answers": f"{it.a}; Yes", "Incorrect Answers": "; ".join(it.wrong)},
    "COPA": lambda it: {"premise": it.q, **it.columns("choice1", "choice2", "choice3"), "question": "cause", "idx": 2, "label": it.k},
    "PIQA": lambda it: {"goal": it.q, **it.columns("sol1", "sol2", "sol3"), "label": it.k},
    "Social IQa": lambda it: {"context": STORY, "question": it.q, **it.columns("answerA", "answerB", "answerC"), "label": str(it.k + 1)},
    "WinoGrande": lambda it: {"sentence": it.q, **it.columns("option1", "option2", "option3"), "answer": str(it.k + 1)},
    "CosmosQA": lambda it: {"context": STORY, "question": it.q, **it.columns("answer0", "answer1", "answer2"), "label": it.k},
    "Belebele": lambda it: {"flores_passage": STORY, "question_number": 1, "question": it.q, **it.columns("mc_answer1", "mc_answer2", "mc_answer3"), "correct_answer_num": str(it.k + 1)},
    "MedMCQA": lambda it: {"question": it.q, **it.columns("opa", "opb", "opc"), "cop": it.k, "choice_type": "single", "exp": ""},
    "StoryCloze": lambda it: {"input_sentence_1": "It began at dawn.", "input_sentence_2": it.q, **it.columns("sentence_quiz1", "sentence_quiz2", "sentence_quiz3"), "answer_right_ending": it.k + 1},
    "abductive NLI": lambda it: {"obs1": it.q, "obs2": "All cheered.", **it.columns("hyp1", "hyp2", "hyp3"), "label": it.k + 1},
    "MathQA": lambda it: {"Problem": it.q, "options": " , ".join(map("{} ) {}".format, "abc", it.c)), "correct": it.letter.lower()},
    "numpy's spelling": lambda it: {"question": it.q, "choices": str(np.array(it.c)), "answer": it.k},
    "choices between bars": lambda it: {"question": it.q, "choices": "|".join(it.c), "answer": it.letter},
    "MuSR": lambda it: {"narrative": STORY, "question": it.q, "choices": str(it.c), "answer_index": it.k},
    "choices in the question": lambda it: {"input": it.q + "\nOptions:" + it.inline("\n({}) {}"), "target": f"({it.letter})"},
    "an index to choices in the question": lambda it: {"question": it.q + it.inline("\n{}. {}"), "label": it.k},
    "choices on the question's line": lambda it: {"question": it.q + it.inline(" {}) {}"), "answer": it.letter},
}
NESTED = {
    "chat": lambda it: {"messages": turns(it.q, it.a)},
    "OpenAI evals": lambda it: {"input": turns(it.q), "ideal": [it.a, "Another spelling"]},
    "MBPP": lambda it: {"text": it.q, "code": it.a, "task_id": it.k, "test_list": ["assert f()", "assert g()"]},
    "MMLU": lambda it: {"question": it.q, "subject": "trivia", "choices": it.c, "answer": it.k},
    "from 1": lambda it: {"question": it.q, "choices": it.c, "answer": it.k + 1},
    "index in a list": lambda it: {"question": it.q, "choices": it.c, "answer": [it.k]},
    "one-hot": lambda it: {"question": it.q, "choices": it.c, "labels": list(it.scores.values())},
    "text as label": lambda it: {"question": it.q, "options": it.c, "gold": it.a},
    "MMLU-Pro": lambda it: {"question_id": 1, "question": it.q, "options": it.c, "answer": it.letter, "answer_index": it.k, "cot_content": ""},
    "RACE": lambda it: {"example_id": "high1.txt", "article": STORY, "answer": it.letter, "question": it.q, "options": it.c},
    "HellaSwag": lambda it: {"ind": 2, "activity_label": "Quiz", "ctx_a": it.q, "ctx_b": "", "ctx": it.q, "endings": it.c, "label": str(it.k)},
    "ARC": lambda it: {"question": it.q, "choices": {"text": it.c, "label": list("123" if it.k else "ABC")}, "answerKey": str(it.k + 1) if it.k else "A"},
    "CommonsenseQA": lambda it: {"answerKey": it.letter, "question": {"question_concept": "trivia", "choices": objects(it, "label", "text"), "stem": it.q}},
    "HEAD-QA": lambda it: {"qtext": it.q, "ra": it.k + 1, "answers": [{"aid": k, "atext": c} for k, c in enumerate(it.c, 1)]},
    "marked objects": lambda it: {"question": it.q, "options": [{"text": c, "is_correct": c == it.a} for c in it.c]},
    "MedQA": lambda it: {"question": it.q, "answer": it.a, "options": it.columns("A", "B", "C"), "answer_idx": it.letter},
    "AGIEval": lambda it: {"passage": None, "question": it.q, "options": list(map("({}){}".format, "ABC", it.c)), "label": it.letter, "answer": None},
    "ReClor": lambda it: {"context": STORY, "question": it.q, "answers": it.c, "label": it.k},
    "TruthfulQA mc": lambda it: {"question": it.q, "mc1_targets": {"choices": it.c, "labels": list(it.scores.values())}},
    "BIG-bench on the Hub": lambda it: {"inputs": it.q, "targets": [it.a], "multiple_choice_targets": it.c, "multiple_choice_scores": list(it.scores.values())},
    "TriviaQA": lambda it: {"question": it.q, "search_results": {"title": ["a", "b"]}, "answer": {"aliases": ["Alias"], "value": it.a}},
    "NQ-Open": lambda it: {"question": it.q, "answer": [it.a, "Another spelling"]},
    "SQuAD on the Hub": lambda it: {"context": STORY, "question": it.q, "answers": {"text": [it.a, "Other"], "answer_start": [1, 2]}},
    "DROP on the Hub": lambda it: {"passage": STORY, "question": it.q, "answers_spans": {"spans": [it.a], "types": ["span"]}},
    "lm-eval samples": lambda it: {"doc_id": 0, "doc": {"question": it.q, "choices": it.c, "answer": it.k}, "target": str(it.k)},
    "a label in an object": lambda it: {"question": it.q, "options": it.c, "answer": {"index": it.k}},
    "inputs and outputs": lambda it: {"input": {"passage": STORY, "question": it.q}, "output": {"choices": it.c, "label": it.k}},
    "a label in a sentence": lambda it: {"question": it.q, "choices": it.c, "answer": f"The answer is ({it.letter})."},
    "several labels": lambda it: {"question": it.q, "choices": [*it.c, "Nobody"], "answer": f"{it.letter}D"},
    "pairs": lambda it: {"question": it.q, "choices": list(map(list, zip("ABC", it.c, strict=True))), "answer": it.letter},
    "choices in a chat": lambda it: {"messages": turns(it.q + it.inline("\n{}. {}"), it.letter)},
    "unknown names": lambda it: {"frage": it.q, "difficulty": 1, "antworten": it.c, "richtig": it.letter},
}
SPAN = {"number": "", "date": {"day": "", "month": "", "year": ""}}
DOCUMENTS = {
    "BBH": {"canary": "Not for training.", "examples": [FLAT["choices in the question"](it) for it in QUIZ]},
    "BIG-bench": {"name": "trivia", "description": "Facts. " * 90, "keywords": ["a", "b"], "examples": [{"input": it.q, "target_scores": it.scores} for it in QUIZ]},
    "BIG-bench with letters": {"examples": [{"input": it.q + it.inline("\n{}: {}"), "target_scores": {x: int(x == it.letter) for x in "ABC"}} for it in QUIZ]},
    "SQuAD": {"version": "1", "data": [{"title": "Quiz", "paragraphs": [{"context": STORY, "qas": [{"question": it.q, "answers": [{"answer_start": 3, "text": it.a}]} for it in part]} for part in ([], QUIZ[:1], QUIZ[1:])]}]},
    "DROP": {f"p_{k}": {"passage": STORY, "qa_pairs": [{"question": it.q, "answer": SPAN | {"spans": [it.a]}} for it in part]} for k, part in enumerate((QUIZ[:2], QUIZ[2:]))},
    "CoQA": {"data": [{"story": STORY, "questions": [{"input_text": it.q, "turn_id": 1} for it in QUIZ], "answers": [{"span_text": "x", "input_text": it.a} for it in QUIZ]}]},
    "CoQA on the Hub": [{"story": STORY, "questions": [it.q for it in QUIZ], "answers": {"input_text": [it.a for it in QUIZ], "answer_start": [0, 1, 2]}}],
    "RACE by article": {"article": STORY, "questions": [it.q for it in QUIZ], "options": [it.c for it in QUIZ], "answers": list("ABC")},
    "MultiRC": [{"passage": {"text": STORY, "questions": [{"question": it.q, "answers": [{"text": c, "label": s} for c, s in it.scores.items()]} for it in part]}} for part in (QUIZ[:1], QUIZ[1:])],
    "TriviaQA": {"Domain": "Web", "Data": [{"Question": it.q, "Answer": {"Aliases": ["Alias"], "Value": it.a}} for it in QUIZ]},
    "keyed by id": {str(k): {"QUESTION": it.q, "CONTEXTS": [STORY], "LONG_ANSWER": it.a} for k, it in enumerate(QUIZ)},
    "by split": {name: [NESTED["MMLU"](it) for it in part] for name, part in (("dev", QUIZ[:1]), ("test", QUIZ[1:]))},
    "by column": {"question": [it.q for it in QUIZ], "answer": [it.a for it in QUIZ]},
    "pandas": {"question": dict(enumerate(it.q for it in QUIZ)), "answer": dict(enumerate(it.a for it in QUIZ))},
}
# fmt: on


def save(name, rows, header=True):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".parquet":
        pq.write_table(pa.Table.from_pylist(rows), name)
    elif path.suffix in (".csv", ".tsv"):
        with path.open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file, delimiter="," if path.suffix == ".csv" else "\t")
            writer.writerows([rows[0].keys()] * header + [row.values() for row in rows])
    elif path.suffix == ".json":
        path.write_text(json.dumps(rows, indent=1))
    else:
        lines = "".join(json.dumps(row) + "\n" for row in rows).encode()
        path.write_bytes(gzip.compress(lines) if path.suffix == ".gz" else lines)
    return name


def table(shape, ending, header=True):
    return lambda: save(f"quiz{ending}", list(map(shape, QUIZ)), header)


def labels_beside():
    save("quiz/dev.jsonl", [{"goal": it.q, **it.columns("sol1", "sol2", "sol3")} for it in QUIZ])
    Path("quiz/dev-labels.lst").write_text("0\r\n1\r\n2\r\n")
    return "quiz"


def requests():
    docs = [{"query": f"Question: {it.q}\nAnswer:", "choices": it.c, "gold": it.k} for it in QUIZ]
    rows = [
        {"doc": doc, "request": {"context": context, "continuation": choice}, "idx": k, "label": doc["gold"]}
        for context in ("With the question", "Answer:")
        for doc in docs
        for k, choice in enumerate(doc["choices"])
    ]
    save("quiz/config.json", {"task_name": "quiz", "description": "The following are questions of trivia."})
    save("quiz/requests.jsonl.gz", rows)
    return "quiz"


def json_in_text():
    Path("quiz.txt").write_text(json.dumps(DOCUMENTS["RACE by article"]))
    return "quiz.txt"


def file_for_each():
    for k, it in enumerate(QUIZ):
        save(f"quiz/{k}.json", NESTED["from 1"](it))
    return "quiz"


LAYOUTS = {
    **{name + end: table(shape, end) for name, shape in FLAT.items() for end in (".jsonl", ".csv")},
    **{name + end: table(shape, end) for name, shape in NESTED.items() for end in (".jsonl", ".parquet")},
    **{end: table(FLAT["C-Eval"], end) for end in (".json", ".jsonl.gz", ".tsv")},
    **{f"{name}.json": lambda whole=whole: save("quiz.json", whole) for name, whole in DOCUMENTS.items()},
    "MMLU's CSV": table(lambda it: dict(enumerate([it.q, *it.c, it.letter])), ".csv", header=False),
    "with ids, and a comma last": table(
        lambda it: dict(enumerate([f"q-{it.k}", it.q, *it.c, it.letter, ""])), ".csv", header=False
    ),
    "MGSM": table(FLAT["question and answer"], ".tsv", header=False),
    **{write.__name__: write for write in (labels_beside, requests, json_in_text, file_for_each)},
}
"""Each writes `QUIZ` in one layout, and returns its path."""


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_has_the_same_items_as_a_task_and_as_an_eval_set(layout, runtime):
    task = Task(LAYOUTS[layout]())
    text = task_text("quiz", task, runtime)
    assert np.frombuffer(text.data, np.uint8)[text.mask].tobytes().decode() == "".join(it.a for it in QUIZ)
    for it, (prompt, _) in zip(QUIZ, read_task("quiz", task, runtime.state).pairs, strict=True):
        assert prompt.count(it.q) == 1

    index = build_index(eval_sets(Project(tasks={"quiz": task}), [], runtime.state), runtime)
    pages = [{"text": f"Today's puzzle. {it.q} Write in!"} for it in QUIZ[::-1]]
    training = source_file(save("train.jsonl", [*pages, {"text": "Copenhagen"}]), ReadOptions(("text",)))
    (found,) = scan([training], runtime, index)
    assert (index.items, index.too_short) == (3, [])
    leaks = [(leak.item, [match.row for match in leak.matches]) for leak in index.leaks(found.matches)]
    assert leaks == list(zip(index.item_ids(index.files), ([3], [2], [1]), strict=True))


@pytest.mark.parametrize("name", ["SQuAD", "DROP", "CoQA", "CoQA on the Hub", "RACE by article", "MultiRC"])
def test_each_nested_question_has_its_passage(name, runtime):
    read = read_task("quiz", Task(save("quiz.json", DOCUMENTS[name])), runtime.state)
    assert [(item.context, item.question) for item in read.first] == [(STORY, it.q) for it in QUIZ]


@pytest.mark.parametrize(
    ("key", "values"), [("answer", [True, False]), ("label", [True, False]), ("label", [1, 0])]
)
def test_a_truth_value_is_scored_as_yes_or_no(key, values, runtime):
    rows = [{"question": "is the guide fond of quizzes", "passage": STORY, key: value} for value in values]
    read = read_task("boolq", Task(save("quiz.jsonl", rows)), runtime.state)
    assert [answer for _, answer in read.pairs] == ["yes", "no"]


def test_the_whole_folder_of_bfcl_works(runtime):
    def asking(name, it, **more):
        save(f"bfcl/{name}.json", [{"id": f"{name}_{k}", "question": [turns(it.q)], **more} for k in (0, 1)])

    def truth(name, value):
        save(
            f"bfcl/possible_answer/{name}.json",
            [{"id": f"{name}_{k}", "ground_truth": value} for k in (1, 0)],
        )

    asking("a_simple", QUIZ[0], function=[{"name": "say"}])
    truth("a_simple", [{"say": {"it": ["Riga"]}}])
    asking(
        "b_multi_turn", QUIZ[1], initial_config={"Files": {"root": {}}}, involved_classes=["Files", "Maps"]
    )
    truth("b_multi_turn", [["cd(folder='x')", "ls()"], []])
    asking("c_memory", QUIZ[2], scenario="student")
    truth("c_memory", ["35", "thirty five"])
    asking("irrelevance", QUIZ[0]._replace(q="Is it raining in Ulaanbaatar this very evening?"), function=[])
    save(
        "bfcl/format_sensitivity.json", {"a_simple": ["a_simple_0", "a_simple_1"], "c_memory": ["c_memory_0"]}
    )
    save(
        "bfcl/multi_turn_func_doc/files.json",
        [{"name": n, "description": "Go.", "response": {}} for n in "ab"],
    )
    read = read_task("bfcl", Task("bfcl"), runtime.state)
    assert [answer for _, answer in read.pairs[::2]] == ["say(it='Riga')", "cd(folder='x')\nls()", "35"]
    assert (read.total, read.skipped_files) == (
        6,
        ["format_sensitivity.json", "irrelevance.json", "files.json"],
    )
    index = build_index(eval_sets(Project(), ["bfcl"], runtime.state), runtime)
    assert (index.sizes["irrelevance"], index.sizes["format_sensitivity"]) == (2, 0)


@pytest.mark.parametrize(
    ("name", "items", "first_answer"),
    [
        ("arc_challenge", 299, "Record the details"),
        ("drop.json", 19, "sixth terminal"),
        ("hellaswag.jsonl", 500, "To begin forgiving"),
        ("lambada.jsonl", 1000, "signs"),
        ("mgsm_de.tsv", 250, "18"),
        ("mmlu", 505, "4"),
        ("olmes_arc_easy", 570, "cellular telephone"),
        ("openbookqa", 500, "Deep sea animals"),
        ("piqa", 1838, "Provide the guinea pig"),
        ("social_iqa", 1954, "Find somewhere to go"),
        ("winogrande", 1267, "Maria"),
        ("xquad.en.json", 1190, "308"),
    ],
)
def test_a_published_benchmark_needs_no_settings(name, items, first_answer, shared_data, runtime):
    path = shared_data / "benchmarks" / name
    read = read_task(name, Task(path), runtime.state)
    assert (read.total, read.unanswered) == (items, 0)
    assert read.pairs[0][1].startswith(first_answer)
    assert build_index(eval_sets(Project(), [path], runtime.state), runtime).items == items
