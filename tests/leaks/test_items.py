"""Items that leak in ways that no one string shows, and text that only seems to be an item."""
# ruff: noqa: E501

import html
import random

import pytest

from mixkit.leaks import find_common_text

ERRANDS = [
    ("Odalys hid the cake.", "Why did Odalys do this?", ["to surprise Kit", "for fun", "by mistake"]),
    ("Perrin sold the goat.", "What will Perrin want to do next?", ["count it", "go home", "buy hay"]),
    ("Perrin lost the key.", "What will Perrin want to do next?", ["search", "go home", "knock"]),
]
FORMS = [
    "{context} {question} {right}",
    "{context}\nQuestion: {question}\nThe correct answer is: {right}.",
    "{context}\nQ: {question}\nA. {0}\nB. {1}\nC. {2}",
    "<p>{context}</p> {question} Options: (1) {0} (2) {1} (3) {2}",
]


def errands():
    return [{"context": c, "question": q, "choices": choices, "label": "B"} for c, q, choices in ERRANDS]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("number", range(3))
def test_short_parts_that_stand_together_name_their_own_item(bench, form, number):
    context, question, choices = ERRANDS[number]
    planted = form.format(*choices, context=context, question=question, right=choices[1])
    assert bench.found(errands(), planted) == [f"quiz:{number}"]


def test_short_parts_are_no_leak_alone_or_far_apart(bench):
    context, question, choices = ERRANDS[1]
    apart = f" {bench.prose('gap', 12)} ".join([context, question, *choices])
    assert bench.found(errands(), context, question, " ".join(choices), apart) == []


@pytest.mark.parametrize(
    "planted",
    [
        "Moss grows on damp stone.",
        "Question: Moss grows on\nAnswer: damp stone",
        "Moss grows on\nA. sand\nB. damp stone\nC. ice",
        "Moss grows on\n- sand\n- damp stone\n- ice",
    ],
)
def test_a_stem_is_found_with_its_right_choice_or_all_of_them(bench, planted):
    rows = [{"question_stem": "Moss grows on", "choices": ["sand", "damp stone", "ice"], "answerKey": "B"}]
    assert bench.found(rows, planted) == ["quiz:0"]
    assert bench.found(rows, "Moss grows on damp stonework.", "Moss grows on trees, sand and ice.") == []


def test_a_dictionary_that_shares_a_phrase_with_a_question_is_no_leak(bench):
    rows = [
        {"question": "is the wapiti the largest member of the deer family", "answer": False},
        {"question": "The largest member of the deer family is", "choices": ["elk", "moose"], "answer": "B"},
        *bench.items(10),
    ]
    entries = [
        "Alces: the largest member of the deer family is so called.",
        "It is the largest member of the deer family.",
    ]
    assert bench.found(rows, *entries) == []
    for copy in (rows[0]["question"], "Is the elk the largest member of the deer family?"):
        assert bench.found(rows, copy) == ["quiz:0"]


FRAMES = {
    "after examples": lambda q, prose: "".join(f"Question: {prose(k, 15)}?\nAnswer: {prose(~k, 9)}\n\n" for k in range(3)) + f"Question: {q}\nAnswer:",
    "on one line": lambda q, prose: f"Q: {prose(q + '1', 15)}? A: {prose(q + '2', 5)}. Q: {q} A:",
    "after a passage": lambda q, prose: f"{prose(q, 120)}.\n{q}",
    "on a passage's line": lambda q, prose: f"{prose(q, 160)}. {q}",
    "before a passage": lambda q, prose: f"{q}\n\n{prose(q, 120)}.",
    "before choices": lambda q, prose: q + "".join(f" ({x}) {prose(q + x, 9)}" for x in "ABCD"),
    "before lines of choices": lambda q, prose: q + "".join(f"\n{x}. {prose(q + x, 9)}" for x in "abc"),
}  # fmt: skip


@pytest.mark.parametrize("frame", FRAMES)
def test_a_question_is_found_without_the_prompt_around_it(bench, frame):
    questions = [item["question"] for item in bench.items(12, words=16)]
    rows = [{"prompt": FRAMES[frame](question, bench.prose), "answer": "40"} for question in questions]
    assert bench.found(rows, questions[3], questions[7]) == ["quiz:3", "quiz:7"]


def test_the_examples_of_every_prompt_are_no_leak(bench):
    rows = [{"prompt": FRAMES["after examples"](item["question"], bench.prose)} for item in bench.items(12)]
    assert bench.found(rows, rows[0]["prompt"].rpartition("Question:")[0]) == []


SHARING = {
    "context": lambda passage, question: {"context": passage, "question": question},
    "unknown name": lambda passage, question: {"doc_text_en": passage, "question": question},
    "in the prompt": lambda passage, question: {"prompt": f"Passage: {passage}\nQuestion: {question}"},
    "prompt": lambda passage, question: {"prompt": passage, "answer": question},
}


@pytest.mark.parametrize("layout", SHARING)
@pytest.mark.parametrize("words", [32, 150])
def test_a_passage_that_several_rows_share_is_found_also_when_edited(bench, layout, words):
    passages = [bench.prose(f"p{k}", words) + "." for k in range(8)]
    rows = [SHARING[layout](passages[k // 6], item["question"]) for k, item in enumerate(bench.items(48, 9))]
    edited = " ".join("other" if k % 15 == 7 else word for k, word in enumerate(passages[0].split()))
    for planted in (passages[0], edited):
        assert bench.found(rows, planted) == [f"quiz:{k}" for k in range(6)]


def test_an_instruction_that_some_unrelated_rows_share_is_no_leak(bench):
    instructions = [bench.prose(f"i{k}", 50) + "." for k in range(4)]
    rows = [
        {"instruction": instructions[k % 4], "input": it["question"]} for k, it in enumerate(bench.items(32))
    ]
    assert bench.found(rows, *instructions) == []


def test_an_item_inside_a_tag_is_found(bench):
    question = "Which Baltic port did the Hanseatic fleet blockade in 1367?"
    assert bench.found([{"question": question}], f'<a class="q" title="{question}">Quiz</a>') == ["quiz:0"]
    styled = " ".join(f'<b href="x" class="a b c d e f">{word}</b>' for word in question.split())
    assert bench.found([{"question": question}], styled) == ["quiz:0"]


def test_a_string_that_starts_and_ends_inside_tags_is_found(bench):
    link = '<li class="toc"><a class="reference internal" href="../{}/index.html">{}</a></li>\n'
    page = "".join(link.format(bench.prose(k, 1), html.escape(bench.prose(~k, 2))) for k in range(30))
    for start in random.Random(0).sample(range(1500), 12):
        assert bench.found([{"prompt": page[start : start + 700]}], page) == ["quiz:0"]


@pytest.mark.parametrize(
    "form", [lambda text: repr(text.encode()), lambda text: repr(repr(text.encode())), ascii]
)
@pytest.mark.parametrize(
    "question",
    ["Какой минерал капитан тайно провёз мимо маяка?", "Où était l'élève égaré, près du château déchu?"],
)
def test_an_item_that_is_stored_as_escaped_bytes_is_found(bench, form, question):
    assert bench.found([{"question": question}], form(question)) == ["quiz:0"]


class TestTextThatIsEverywhere:
    @pytest.fixture
    def leaked_rows(self, bench):
        def find(rows, texts):
            index = bench.index(bench.write("quiz.jsonl", rows))
            found = bench.scan(index, bench.write("train.jsonl", [{"text": text} for text in texts]))
            leaks = index.leaks(found.matches, find_common_text([found]))
            return {match.row for leak in leaks for match in leak.matches}

        return find

    @pytest.mark.parametrize("field", ["context", "question"])
    @pytest.mark.parametrize("gap", [" ", ".\n"])
    def test_a_quoted_footer_is_no_evidence_but_the_rest_of_its_passage_is(
        self, bench, leaked_rows, field, gap
    ):
        own, footer = bench.prose("own", 70), bench.prose("footer", 50)
        rows = [{"question": "Why?", field: own + gap + footer}, *bench.items(5)]
        pages = [f"{bench.prose(k, 80)} {footer}" for k in range(60)]
        assert leaked_rows(rows, [f"{own} {footer}", "-", own, "-", *pages]) == {1, 3}

    def test_a_part_that_few_pages_hold_or_one_page_often_is_evidence(self, bench, leaked_rows):
        own, part = bench.prose("own", 70), bench.prose("part", 50)
        rows = [{"context": f"{own} {part}", "question": "Why?"}]
        assert leaked_rows(rows, [f"{bench.prose(k, 80)} {part}" for k in range(5)]) == {1, 2, 3, 4, 5}
        assert len(leaked_rows(rows, [f"A page. {part}", "-"] * 50)) == 50

    def test_a_whole_item_is_evidence_however_many_pages_hold_it(self, bench, leaked_rows):
        (item,) = bench.items(1)
        pages = [text for k in range(60) for text in (f"{bench.prose(k, 80)} {item['question']}", "-")]
        assert len(leaked_rows([item], pages)) == 60
