"""What is a copy of an item, and what only looks like one."""

import html
import json
import random
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mixkit.config import Trainer
from mixkit.corpus import read_records

QUESTION = (
    'Odile\'s bakery sells 14 "morning" loaves & 9 rolls every hour. If it opens for 6 hours on Tuesday, '
    "and a café takes half of the rolls, how many things are left for everyone else?"
)
ANSWER = "Each hour brings 14 + 9 = 23 things, so 138 in all.\nThe café takes 27 rolls, which leaves 111."
WHOLE = f"{QUESTION}\n{ANSWER}"
INSTRUCTION = (
    "You are a careful assistant. Read the problem below, think it through step by step, check each of your "
    "calculations twice, and then give the final answer alone on the last line of your reply. "
)
LICENCE = """\
# Copyright (c) 2021 The Example Authors
# Permission is hereby granted, free of charge, to any person obtaining a copy of this software and
# associated documentation files (the "Software"), to deal in the Software without restriction, including
# without limitation the rights to use, copy, modify, merge, publish, distribute, sublicense, and/or sell
# copies of the Software, subject to the following conditions:
"""


def with_changes(text, every, first=0):
    return " ".join("certain" if k % every == first else word for k, word in enumerate(text.split()))


@pytest.mark.parametrize(
    "planted",
    [
        WHOLE,
        textwrap.fill(WHOLE, 23),
        WHOLE.upper(),
        WHOLE.replace("'", "’").replace('"', "”"),
        json.dumps({"q": WHOLE}),
        html.escape(WHOLE),
        " ".join(f'<span class="word">{word}</span>' for word in WHOLE.split()),
        QUESTION,
        ANSWER,
        with_changes(QUESTION, 15),
        with_changes(QUESTION, 7, 3),
        QUESTION.replace("every hour.", "every hour (weather and staffing permitting)."),
    ],
)
def test_an_item_in_a_long_page_is_found_in_any_form(bench, planted):
    assert bench.found([*bench.items(3), {"question": QUESTION, "answer": ANSWER}], planted) == ["quiz:3"]


@pytest.mark.parametrize(
    "question",
    [
        "Which Baltic port did the Hanseatic fleet blockade in 1367?",
        "Сколько яблок осталось у Маши после того, как она угостила троих друзей?",
        "小明有十二个苹果，分给三个朋友后还剩几个？",
        "철수는 사과 열두 개를 친구 세 명에게 나누어 주었습니다. 몇 개가 남았습니까?",
        "كم تفاحة بقيت مع ليلى بعد أن أعطت ثلاثا لأصدقائها؟",
    ],
)
@pytest.mark.parametrize("form", [str, str.upper, json.dumps])
def test_a_short_question_is_found_in_any_script(bench, question, form):
    assert bench.found([{"question": question, "answer": "3"}], form(question)) == ["quiz:0"]
    assert bench.found([{"question": question, "answer": "3"}], question[: len(question) // 2]) == []


def test_json_lines_that_the_trainer_reads_raw_are_searched_through_their_escapes(bench):
    rows = [{"question": "Сколько ёжиков\nживёт в «тумане» на дальней опушке?"}, {"question": WHOLE}]
    index = bench.index(bench.write("quiz.jsonl", rows))
    training = bench.write("train.jsonl", [{"text": json.dumps(row)} for row in rows])
    assert bench.leaked(index, training, Trainer(raw=("jsonl",))) == ["quiz:0", "quiz:1"]


@given(st.integers(0, 19), st.integers(8, 15), st.integers(0, 7), st.text("xy ", max_size=12))
def test_an_edited_item_is_found_wherever_it_lies(bench, number, every, first, padding):
    items = bench.items(20)
    assert bench.found(items, padding + with_changes(items[number]["question"], every, first)) == [
        f"quiz:{number}"
    ]


def test_an_idiom_is_no_leak(bench):
    prompt = 'def measure(string):\n    """Say how many characters the given string is made of."""\n'
    rows = [{"prompt": prompt, "canonical_solution": "    return len(string)\n"}]
    assert bench.found(rows, "def size(string):\n    return len(string)\n") == []
    assert bench.found(rows, prompt) == ["quiz:0"]


@pytest.mark.parametrize("holders", [1, 12])
def test_a_licence_header_is_no_leak(bench, holders):
    code = [f"def f():\n    '{bench.prose(f'code{k}', 14)}'" for k in range(12)]
    rows = [{"prompt": LICENCE * (k < holders) + code[k]} for k in range(12)]
    assert bench.found(rows, LICENCE + "def unrelated(): pass") == []
    assert bench.found(rows, code[0]) == ["quiz:0"]


@pytest.mark.parametrize("count", [2, 40])
@pytest.mark.parametrize("apart", [False, True])
def test_an_instruction_that_every_item_repeats_is_no_leak(bench, count, apart):
    questions = [item["question"] for item in bench.items(count, words=10)]
    rows = [
        {"instruction": INSTRUCTION, "input": q} if apart else {"prompt": INSTRUCTION + q} for q in questions
    ]
    assert bench.found(rows, INSTRUCTION, INSTRUCTION + "What is the tallest mountain in Wales?") == []
    assert bench.found(rows, questions[1]) == bench.found(rows, INSTRUCTION + questions[1]) == ["quiz:1"]


def test_problems_from_one_template_are_told_apart(bench):
    rng = random.Random(0)
    problems = [
        f"{rng.choice(['Ann', 'Bob', 'Cy'])} brings {melons} melons to the market in the morning and sells "
        f"{sold} of them before lunch. How many melons are left at the end of the day?"
        for melons, sold in zip(rng.sample(range(500, 999), 400), rng.sample(range(2, 499), 400), strict=True)
    ]
    rows = [{"question": problem} for problem in problems[::2]]
    assert bench.found(rows, *problems[1::2]) == []
    assert len(bench.found(rows, *problems[::2])) == len(rows)


def test_an_unchanged_copy_names_its_own_item_and_not_its_near_twin(bench):
    twin = QUESTION.replace("Odile", "Marcus").replace("14", "20")
    rows = [{"question": QUESTION}, {"question": twin}, *bench.items(10)]
    assert bench.found(rows, twin) == ["quiz:1"]
    assert bench.found(rows, f"{twin} {with_changes(QUESTION, 15, 7)}") == ["quiz:0", "quiz:1"]
    index = bench.index(bench.write("a.jsonl", rows[:1]), bench.write("b.jsonl", rows[1:]))
    assert bench.in_pages(index, twin) == ["a:0", "b:0"]


@pytest.mark.parametrize(
    "frame", ["Name the keeper of lighthouse number {}", "{} gulls circle the lighthouse"]
)
def test_part_of_a_longer_number_is_another_number(bench, frame):
    rows = [{"question": frame.format(k) + " at dawn" * frame.startswith("{")} for k in range(30)]
    assert bench.found(rows, rows[17]["question"]) == ["quiz:17"]


def test_a_problem_in_the_same_style_is_no_leak_but_a_near_copy_is(bench):
    rows = [{"question": QUESTION, "answer": ANSWER}]
    other = (
        "Tom's stall sells 3 kites every hour. If it opens for 6 hours on Tuesday, how many things are sold?"
    )
    assert bench.found(rows, other) == []
    assert bench.found(rows, QUESTION.replace("Odile", "Marcus").replace("14", "20")) == ["quiz:0"]


def test_a_stock_question_counts_only_with_its_choices(bench):
    rows = [
        {"question": "Which of the following is correct?", "choices": ["Tin", "Argon", "Brass", "Quartz"]}
    ]
    assert bench.found(rows, "Which of the following is correct?\nA. Oak\nB. Elm\nC. Fir\nD. Yew") == []
    assert bench.found(rows, "Which of the following is correct? (a) Tin (b) Argon (c) Brass (d) Quartz") == [
        "quiz:0"
    ]


def test_the_few_uncommon_words_of_a_question_are_no_leak(bench):
    topics = ["asynchronous message passing", *(bench.prose(k, 5) for k in range(20))]
    rows = [{"question": f"Which of these library calls does the program use for {t}?"} for t in topics]
    assert bench.found(rows, "This chapter is about asynchronous message passing.") == []
    assert bench.found(rows, rows[0]["question"]) == ["quiz:0"]


def test_a_phrase_of_a_short_question_is_no_leak(bench):
    rows = [{"question": "Who is the president of the United States?"}]
    assert bench.found(rows, "She wrote to the President of the United States.") == []


def test_a_chat_row_is_found_by_its_question_and_not_by_its_pleasantries(bench):
    ask = "Name the longest river that flows through northern Patagonia."
    turns = [
        ("system", "Be brief."),
        ("assistant", "Is there anything else that I can help you with?"),
        ("user", ask),
    ]
    rows = [{"messages": [{"role": role, "content": content} for role, content in turns]}]
    assert bench.found(rows, ask) == ["quiz:0"]
    assert bench.found(rows, turns[1][1]) == []


def test_a_question_is_found_without_the_answer_that_shares_its_field(bench):
    rows = [{"text": f"Question: {i['question']}\nAnswer: {i['answer']}"} for i in bench.items(6, words=12)]
    assert bench.found(rows, bench.items(6, words=12)[4]["question"]) == ["quiz:4"]


def test_part_of_a_long_passage_is_a_leak_but_a_phrase_of_it_is_not(bench):
    words = bench.prose("passage", 2000).split()
    rows = [{"context": " ".join(words), "question": "Why?"}]
    assert bench.found(rows, " ".join(words[700:760])) == ["quiz:0"]
    assert bench.found(rows, " ".join(words[700:715])) == []


def test_items_too_short_to_find_are_reported(bench):
    rows = [
        {"question": "What is 2 + 2?", "answer": "4"},
        *bench.items(2),
        {"question": "Yes?", "answer": None},
    ]
    index = bench.index(bench.write("quiz.jsonl", rows))
    assert (index.items, index.too_short) == (4, ["quiz:0", "quiz:3"])
    assert bench.in_pages(index, "What is 2 + 2? 4") == []


def test_every_question_of_the_public_tasks_is_found(bench, shared_data):
    tasks = shared_data / "tasks"
    texts = [row["question"] for row in read_records(tasks / "gsm8k_test.jsonl")]
    texts += [row["prompt"] for row in read_records(tasks / "HumanEval.jsonl.gz")]
    index = bench.index(tasks / "gsm8k_test.jsonl", tasks / "HumanEval.jsonl.gz", tasks / "bfcl")
    assert (index.items, len(index.too_short)) == (1319 + 164 + 400, 0)
    for form in (str, lambda text: with_changes(text, 15, 7)):
        training = bench.write("train.jsonl", [{"text": form(text)} for text in texts])
        assert len(bench.leaked(index, training)) >= (len(texts) if form is str else 0.95 * len(texts))
