"""The matcher for reworded items, on problems and rewordings that a model wrote for these tests."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mixkit.config.leaks import LeakSettings
from mixkit.corpus import Batch, merged
from mixkit.corpus.batch import joined
from mixkit.errors import MixkitError
from mixkit.leaks.reworded.matcher import reworded_matcher

MODEL = "Xenova/all-MiniLM-L6-v2"
QUESTIONS = [
    "Odalys keeps 14 beehives behind her orchard. Each hive yields 23 jars of honey every summer. She "
    "gives 48 jars to her neighbours and sells the rest at the market for $7 each. How much money does "
    "she earn?",
    "A ferry leaves Tromsund with 212 passengers. At the first island 37 passengers get off and 55 "
    "cyclists board. At the lighthouse half of the people leave. How many passengers remain on the ferry?",
    "Bartek paints fences. He needs three tins of varnish for each fence, and a tin costs $18. How much "
    "does he spend on varnish for 26 fences?",
    "Which of the following is a planet?",
]
REWORDED = [
    "Behind an orchard, Odalys maintains fourteen beehives, and every one produces twenty-three jars of "
    "honey per summer. After handing 48 jars to neighbours, she offers what is left at the market at "
    "$7.00 apiece. What are her earnings?",
    "There are 212 passengers aboard a ferry departing from Tromsund. 37 of them disembark on the first "
    "island, where 55 cyclists come aboard. Half of everyone then exits at the lighthouse. What is the "
    "passenger count of the ferry now?",
]
LOOSE = "For 26 fences, what will Bartek spend, if varnish is $18 a can and a fence takes three to paint?"
INSTRUCTION = (
    "Solve the puzzle below carefully, showing every intermediate calculation, then write the final value "
    "inside square brackets on a separate closing line, without units, commas or further explanation. "
)


def matcher(texts=QUESTIONS, layout=None, model=None):
    return reworded_matcher(texts, layout or [[len(texts)]], LeakSettings(reworded_model=model))


def matches(searcher, *documents):
    data, offsets = joined([each.encode() if isinstance(each, str) else each for each in documents])
    return list(searcher.inspect(Batch(data, offsets, np.arange(len(documents)) + 1)))


def items(searcher, *documents):
    return sorted({match.detail[0] for match in matches(searcher, *documents)})


def require_the_extra():
    for library in ("onnxruntime", "tokenizers", "huggingface_hub"):
        pytest.importorskip(library)


@pytest.fixture(scope="module")
def with_model():
    require_the_extra()
    return matcher(model=MODEL)


def test_a_rewording_is_found_in_its_place(bench):
    before = bench.prose(1, 200) + "\n"
    page = before + REWORDED[1] + "\n" + bench.prose(2, 200)
    ((span, detail, *_),) = matches(matcher(), page)
    assert detail == (1, "reworded")
    assert page[span.start : span.stop] == REWORDED[1].removeprefix("There are ").removesuffix(" now?")


@pytest.mark.parametrize(
    "dress",
    [
        str.upper,
        lambda text: json.dumps({"text": text.replace(" ", "\n")}),
        lambda text: "".join(f'<span class="w">{word}</span>&nbsp;' for word in text.split()),
    ],
)
def test_case_escapes_and_markup_hide_nothing(dress):
    assert items(matcher(), *map(dress, REWORDED)) == [0, 1]


@pytest.mark.parametrize(
    "text",
    [
        QUESTIONS[0].replace("14", "16").replace("23", "31").replace("48", "60"),
        "Orchard beehives yield more honey. Sell jars at a summer market, or give them to neighbours.",
        "Ilse owns 14 goats. Each gives 23 litres. She spills 48 litres and sells the rest for $7 each.",
        "212 37 55 2 14 23 48 7 3 18 26",
        "Which one of the following is a planet?",
    ],
)
def test_other_problems_topics_and_tables_pass(text):
    assert items(matcher(), text) == []


def test_a_rewording_does_not_span_documents():
    words = REWORDED[0].split()
    assert items(matcher(), " ".join(words[:15]), " ".join(words[15:])) == []


@pytest.mark.parametrize("others", [0, 300])
def test_an_instruction_that_items_share_is_no_evidence(bench, others):
    texts = [*QUESTIONS, bench.prose("last", 30)]
    searcher = matcher([INSTRUCTION + text for text in texts] + [bench.prose(k, 30) for k in range(others)])
    assert items(searcher, INSTRUCTION + "What is 5 times 9?") == []
    assert items(searcher, *REWORDED) == [0, 1]


def test_another_set_changes_nothing(bench):
    rivals = [f"{REWORDED[0]} {bench.prose(k, 5)}" for k in range(50)]
    assert matches(matcher(QUESTIONS + rivals, [[4], [50]]), *REWORDED) == matches(matcher(), *REWORDED) != []


def test_sets_without_words_find_nothing():
    assert items(matcher(["", "?", "the"], [[0], [1, 0], [2]]), *REWORDED) == []


def test_russian_is_found_too():
    question = (
        "Пекарь Григорий испёк утром 140 пирожков с капустой и 85 пирожков с вишней. До обеда он продал "
        "школьникам 96 пирожков. Сколько пирожков осталось в пекарне?"
    )
    again = (
        "Утром у пекаря Григория получилось 140 капустных пирожков и 85 вишнёвых. Школьники купили 96 штук. "
        "Сколько пирожков остаётся у пекарни?"
    )
    assert items(matcher([question]), again) == [0]


PAGE = "\n".join([REWORDED[0], "Some other words.", *REWORDED[1].split(". "), LOOSE, REWORDED[0]])
CUTS = [k for k, character in enumerate(PAGE) if character == " "]


def spans(searcher, start, stop):
    found = matches(searcher, PAGE[start:stop])
    return [match.span.shifted(start + 1000 * match.detail[0]) for match in found]


@given(st.sampled_from(CUTS), st.sampled_from(CUTS))
def test_a_part_of_a_text_has_no_match_that_the_whole_lacks(start, stop):
    searcher = matcher()
    whole = merged(spans(searcher, 0, len(PAGE)))
    assert len(whole) == 3
    assert merged([*whole, *spans(searcher, *sorted((start, stop)))]) == whole


@pytest.mark.parametrize("fixture", [None, "with_model"])
def test_overlapping_batches_find_what_one_batch_does(fixture, request):
    searcher = request.getfixturevalue(fixture) if fixture else matcher()
    whole = merged(spans(searcher, 0, len(PAGE)))
    for cut in CUTS[::3]:
        again = max(k for k in (0, *CUTS) if k <= max(0, cut - 400))
        assert merged(spans(searcher, 0, cut) + spans(searcher, again, len(PAGE))) == whole


def test_the_key_follows_the_questions_and_the_sets():
    keys = [matcher().key, matcher(QUESTIONS[:3]).key, matcher(layout=[[2], [2]]).key]
    assert len(set(keys)) == 3
    assert matcher().key == keys[0]


def test_the_model_confirms_a_loose_rewording_and_keeps_the_rest(with_model):
    assert items(matcher(), LOOSE, *REWORDED) == [0, 1]
    assert items(with_model, LOOSE, *REWORDED) == [0, 1, 2]
    assert with_model.key != matcher().key
    assert items(pickle.loads(pickle.dumps(with_model)), LOOSE) == [2]


def test_the_model_turns_down_the_same_words_on_another_subject(with_model, monkeypatch):
    text = "Bartek, jazz saxophonist, toured Poland: 3 concerts, Varnish Club, 18 encores, 26 vinyl records"
    assert items(with_model, text) == []
    monkeypatch.setattr("mixkit.leaks.reworded.search._LEAST_SIMILARITY", -1)
    assert items(with_model, text) == [2], "the text was no candidate, so the model was never asked"


def test_the_model_loads_from_a_folder(with_model):
    from huggingface_hub import hf_hub_download

    Path("model").mkdir()
    shutil.copy(hf_hub_download(MODEL, "tokenizer.json"), "model")
    with pytest.raises(MixkitError, match=r"there is no .*model\.onnx"):
        matcher(model="model")
    Path("model/model.onnx").write_text("version https://git-lfs.github.com/spec/v1")
    with pytest.raises(MixkitError, match=r"reworded_model: .*could not be loaded"):
        matcher(model="model")
    shutil.copy(hf_hub_download(MODEL, "onnx/model.onnx"), "model")
    assert matcher(model="model").key == with_model.key
    assert items(matcher(model="model"), LOOSE) == [2]
