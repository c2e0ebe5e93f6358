"""Labels: how they are read, what settles an unclear one, and that none is ever scored."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mixkit.benchmarks.task_files import read_task
from mixkit.config import Task
from mixkit.errors import MixkitError
from tests.benchmarks.test_layouts import save

COLOURS = ["red", "green", "blue", "grey"]


@pytest.fixture
def answers(runtime):
    def read(rows, name="quiz.jsonl", header=True, **settings):
        task = Task(save(name, rows, header), **settings)
        return [answer for _, answer in read_task("quiz", task, runtime.state).pairs]

    return read


def colours(labels):
    return [{"question": "Which colour?", "choices": COLOURS, "answer": label} for label in labels]


@given(st.lists(st.integers(0, 3), max_size=8), st.integers(0, 1), st.sampled_from([int, str, float]))
def test_the_range_of_indices_shows_where_they_start(answers, places, first, spelled):
    places = [*places, 3 * first]
    assert answers(colours(spelled(place + first) for place in places)) == [COLOURS[k] for k in places]


def test_a_late_row_can_show_where_indices_start(answers):
    assert answers(colours([2] * 500 + [4]))[0] == "green"


def test_indices_that_could_start_at_either_are_refused_until_that_is_set(answers):
    with pytest.raises(MixkitError, match=r"from 0 or from 1.*first_index"):
        answers(colours([1, 2, 3]))
    assert answers(colours([1, 3]), first_index=0) == ["green", "grey"]
    assert answers(colours([1, 3]), first_index=1) == ["red", "blue"]


@pytest.mark.parametrize("labels", [[0, 0, 4], ["A", "B", "F"], [0, 1, 9]])
def test_a_label_that_is_no_choice_is_refused(answers, labels):
    with pytest.raises(MixkitError, match=r"row 3 has the label .* none of its 4 choices"):
        answers(colours(labels))


@pytest.mark.parametrize("withheld", [-1, "", None])
def test_withheld_labels_are_skipped(answers, withheld):
    assert answers(colours([0, withheld, 2])) == ["red", "blue"]
    with pytest.raises(MixkitError, match="holds no answers"):
        answers(colours([withheld] * 3))


def test_choices_that_look_like_labels_are_told_from_labels(answers):
    def sums(labels):
        return [{"question": "Sum?", "choices": ["3", "1", "12", "2"], "answer": each} for each in labels]

    assert answers(sums([0, 1, 2, 3])) == ["3", "1", "12", "2"]
    assert answers(sums(["1", "12", "3"])) == ["1", "12", "3"]
    types = [
        {"question": "Blood?", "choices": ["O", "AB", "A", "Rh"], "answer": x} for x in ("A", "AB", "Rh")
    ]
    assert answers(types) == ["A", "AB", "Rh"]


@pytest.mark.parametrize("labels", ["ABCD", ["(A)", "(B)"], [0, 1, 2, 1], ["1", "2"]])
@pytest.mark.parametrize(("field", "named"), [("answer", None), ("label", None), ("label", "label")])
def test_labels_without_choices_are_refused_even_when_named(answers, labels, field, named):
    with pytest.raises(MixkitError, match=r"never scored.*`choices` and `label`"):
        answers([{"question": "Which is it?", field: label} for label in labels], answer=named)


def test_a_pair_of_sentences_is_no_pair_of_choices(answers):
    rows = [{"sentence1": "It rains.", "sentence2": "It is wet.", "label": label} for label in (0, 1)]
    with pytest.raises(MixkitError, match="classes"):
        answers(rows)
    assert answers(rows, classes=["follows", "does not follow"]) == ["follows", "does not follow"]


def test_small_numbers_that_are_real_answers_are_scored(answers):
    rows = [{"question": "How many?", "steps": ["Add.", "Halve."], "answer": n} for n in (2, 18, 1, 5)]
    assert answers(rows) == ["2", "18", "1", "5"]


def test_naming_the_label_as_the_answer_still_scores_the_choice(answers):
    assert answers(colours("BA"), answer="answer") == ["green", "red"]


def test_the_choices_and_the_label_can_be_named(answers):
    rows = [{"ask": "Which way?", "left": "West", "other": "East", "x": {"pick": k}} for k in (1, 0)]
    assert answers(rows, choices=["left", "other"], label="x.pick") == ["East", "West"]
    rows = [{"ask": "Way?", "ways": [{"to": "West"}, {"to": "East"}], "pick": k, "n": 1} for k in "BA"]
    assert answers(rows, choices="ways.to", label="pick") == ["East", "West"]
    with pytest.raises(MixkitError, match=r"no field 'pik'.*Did you mean 'pick'"):
        answers(rows, choices="ways.to", label="pik")


def test_columns_without_a_header_are_named_by_number(answers):
    rows = [dict(enumerate(["Which way, then?", "West", "East", "A"]))]
    assert answers(rows, "quiz.csv", header=False, answer="3") == ["East"]


def test_a_first_row_that_looks_like_a_header_is_kept(answers):
    rows = [dict(enumerate([q, "rules", "norms", x])) for q, x in (("Anomie lacks", "B"), ("Laws are", "A"))]
    assert answers(rows, "quiz.csv", header=False) == ["norms", "rules"]


def test_labels_beside_a_file_must_be_as_many_as_its_rows(answers):
    save("dev-labels.lst", [0])
    with pytest.raises(MixkitError, match="one label for each row"):
        answers([{"goal": "Go", "sol1": "Walk", "sol2": "Run"}] * 2, "dev.jsonl")


def test_a_row_whose_choices_are_malformed_is_skipped(answers):
    rows = [{"input": "Who?\n(A) John B. Smith\n(B) vitamin A. Jones", "target": f"({x})"} for x in "ABA"]
    rows[2]["input"] = "Who?\n(A) The only one"
    assert answers(rows) == ["John B. Smith", "vitamin A. Jones"]


def test_fields_that_only_look_like_choices_are_not_scored(answers):
    assert answers([{"text": "A page.", "authors": ["Al", "Bo"], "stars": 0}]) == ["A page."]
    assert answers([{"prompt": "Hi.", "options": {"top_p": 1, "seed": 0}, "response": "Hello."}]) == [
        "Hello."
    ]
    with pytest.raises(MixkitError, match="holds no answers"):
        answers([{"question": "Which?", "answers": COLOURS, "label": -1}])


def test_columns_without_a_header_in_an_unknown_order_are_refused(answers):
    rows = [dict(enumerate([x, "Which way, then?", "West", "East", "Go up"])) for x in "AB"]
    with pytest.raises(MixkitError, match="name the fields"):
        answers(rows, "quiz.csv", header=False)
