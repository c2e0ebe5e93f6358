import json
import pickle
import shutil
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mixkit.api.clean import clean_state
from mixkit.config import Domain, Trainer
from mixkit.corpus import list_domains
from mixkit.corpus.batch import joined
from mixkit.corpus.topics import sample, topic_model
from mixkit.corpus.topics.terms import count_terms, find_terms, numbered
from mixkit.errors import MixkitError
from mixkit.runtime import Reporter, Runtime

SUBJECTS = {
    "cooking": "flour butter oven dough sugar simmer garlic onion recipe whisk skillet pepper",
    "sailing": "harbour anchor keel rudder mast tide buoy starboard hull regatta jib knot",
    "russian": "Река гора город дорога солнце зима ветер поле Небо озеро берег лес",
    "chinese": "经济 市场 银行 贸易 投资 价格 增长 企业 政策 货币 利率 股票",
}
FILLER = "the of and a to in is that it with as for was on"


def document(subject, rng):
    words = SUBJECTS[subject].split() + (FILLER.split() if SUBJECTS[subject].isascii() else [])
    return ("" if subject == "chinese" else " ").join(rng.choice(words, rng.integers(30, 80))) + "."


def shard(path, subjects, seed=0):
    rng = np.random.default_rng(seed)
    texts = [document(subject, rng) for subject in subjects]
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    return texts


def files_in(folder, runtime):
    return list_domains({"web": Domain((str(folder),))}, Trainer(), runtime)["web"].files


def labels(model, texts):
    return model.label(joined([text.encode() for text in texts])).tolist()


@pytest.fixture
def web(tmp_path):
    shard(tmp_path / "web/a.jsonl", list(SUBJECTS) * 60)
    return tmp_path / "web"


def test_each_subject_gets_a_topic_named_by_its_words(web, runtime):
    model = topic_model("web", files_in(web, runtime), 4, 0, runtime)
    rng = np.random.default_rng(9)
    for subject, words in SUBJECTS.items():
        (topic,) = set(labels(model, [document(subject, rng) for _ in range(30)]))
        assert all(word in words.lower().split() for word in model.names[topic].split("-"))
        assert labels(model, model.topics[topic].examples) == [topic] * 3
    assert len(set(model.names)) == 4


def test_the_model_outlives_new_shards_other_seeds_and_clean(web, runtime):
    first = topic_model("web", files_in(web, runtime), 4, 0, runtime)
    texts = shard(web / "b.jsonl", ["sailing", "russian"] * 300, seed=1)
    clean_state(0, runtime=runtime)
    later = pickle.loads(pickle.dumps(topic_model("web", files_in(web, runtime), 4, 7, runtime)))
    assert (later.digest, labels(later, texts)) == (first.digest, labels(first, texts))


def test_a_fit_does_not_depend_on_the_workers(web, tmp_path):
    shard(web / "b.jsonl", list(SUBJECTS) * 20, seed=1)
    digests = set()
    for jobs in (1, 2):
        with Runtime(tmp_path / f"state{jobs}", jobs=jobs) as runtime:
            digests.add(topic_model("web", files_in(web, runtime), 2, 0, runtime).digest)
    assert len(digests) == 1


def test_other_files_under_the_same_name_are_noted(web, tmp_path):
    notes, reporter = [], Reporter()
    reporter.note = notes.append
    with Runtime(tmp_path / "state", reporter=reporter) as runtime:
        topic_model("web", files_in(web, runtime), 4, 0, runtime)
        assert "other files" not in "".join(notes)
        shutil.rmtree(web)
        shard(web / "new.jsonl", ["cooking"])
        topic_model("web", files_in(web, runtime), 4, 0, runtime)
    assert "other files" in notes[-1]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [('"name": "', '"name": "x', "was changed"), ('"version": 1', '"version": 2', "Upgrade")],
)
def test_an_edited_or_newer_model_is_refused(web, runtime, old, new, message):
    path = topic_model("web", files_in(web, runtime), 4, 0, runtime).path
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(MixkitError, match=message):
        topic_model("web", files_in(web, runtime), 4, 0, runtime)


@pytest.mark.parametrize(
    ("texts", "count", "message"),
    [
        (["one text, again"] * 99, 2, "1 distinct document"),
        ([f"the same words {number}" for number in range(100, 199)], 3, "too little variety"),
        (["a b", "b c"], 201, "2 to 200 topics"),
    ],
)
def test_topics_that_cannot_be_found_are_refused(tmp_path, runtime, texts, count, message):
    (tmp_path / "a.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    with pytest.raises(MixkitError, match=message):
        topic_model("web", files_in(tmp_path / "a.jsonl", runtime), count, 0, runtime)


def test_the_sample_is_fair_to_sorted_shards_of_unequal_sizes(tmp_path, runtime, monkeypatch):
    monkeypatch.setattr(sample, "SAMPLED_DOCUMENTS", 400)
    shard(tmp_path / "web/a.jsonl", ["cooking"] * 2000 + ["sailing"] * 1000)
    for number in range(200):
        shard(tmp_path / f"web/{number}.jsonl", ["sailing"] * 5, seed=number + 1)
    texts, weights = sample.sample_documents(files_in(tmp_path / "web", runtime), 0, runtime)
    cooking = [bool(set(text.decode().split()) & set(SUBJECTS["cooking"].split())) for text in texts]
    assert 300 < len(texts) <= 500
    assert np.average(cooking, weights=weights) == pytest.approx(0.5, abs=0.07)


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("Straße, 2024!", ["Straße", ",", "2024", "!"]),
        ("東京都 ok", ["東京", "京都", "都", "ok"]),
        ("ACGT" * 11 + " end", ["ACGT"] * 11 + ["end"]),
    ],
)
def test_terms(text, terms):
    assert [text.encode()[start:stop].decode() for _, start, stop, _ in find_terms(text.encode())] == terms


@pytest.mark.kernels
@given(st.lists(st.binary(max_size=60) | st.text(max_size=60).map(str.encode), max_size=5))
def test_any_bytes_are_counted_as_each_document_alone(texts):
    alone = [Counter(find_terms(text)[:, 0].tolist()) for text in texts]
    vocabulary = np.array(sorted(set().union(*alone)), np.int32)
    terms, counts, bounds = count_terms(joined(texts), numbered(vocabulary))
    for number, wanted in enumerate(alone):
        own = slice(*bounds[number : number + 2])
        assert dict(zip(vocabulary[terms[own]].tolist(), counts[own].tolist(), strict=True)) == wanted


def test_inspect_shows_each_topics_words_and_examples(web, cli):
    command = "inspect", f"--corpus=web={web}", "--topics=web=4"
    shown, domains = cli(*command).stdout, json.loads(cli(*command, "--json").stdout)["domains"]
    assert [each["documents"] for each in domains.values()] == [60] * 4
    for name, domain in domains.items():
        assert f"{name}: {', '.join(domain['topic']['words'])}" in shown
        assert domain["topic"]["examples"][0][:40] in shown
