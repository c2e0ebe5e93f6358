import gzip
import json
import time
import zlib
from pathlib import Path

import numpy as np
import pytest

import mixkit
from mixkit import Project, Reporter, Runtime, estimate_mixture
from mixkit.arms import load_manifest
from mixkit.corpus import read_records
from mixkit.experts import sampling
from mixkit.ngram import model
from mixkit.runtime import Stamp
from mixkit.search.cross_validation import rank_correlation

KINDS = ("web", "code", "math")
CORPORA = [f"--corpus={kind}={kind}.jsonl" for kind in KINDS]


def documents(kind, count, seed=0, words=40):
    """Random text in a vocabulary of the kind's own."""
    letters = np.random.default_rng(zlib.crc32(kind.encode())).integers(97, 123, (300, 5), np.uint8)
    vocabulary = [bytes(word).decode() for word in letters]
    return [" ".join(row) for row in np.random.default_rng(seed).choice(vocabulary, (count, words))]


def write(name, rows):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return name


def corpus(name, texts):
    return write(f"{name}.jsonl", ({"text": text} for text in texts))


def task(name, answers):
    return write(name, ({"question": f"Item {i}?", "answer": text} for i, text in enumerate(answers)))


def secrets(count):
    """Text that no model can predict without having seen it: 26 letters cost 4.7 bits each."""
    letters = np.random.default_rng(7).integers(97, 123, (count, 30, 7), np.uint8)
    return [" ".join(bytes(word).decode() for word in row) for row in letters]


@pytest.fixture(autouse=True)
def corpora():
    for kind in KINDS:
        corpus(kind, documents(kind, 400))
    task("quiz.jsonl", documents("code", 150, 1) + documents("math", 50, 1))


@pytest.fixture
def estimate(cli):
    def run(*flags):
        ran = cli("estimate", *CORPORA, "--json", *flags)
        assert ran.exit_code == 0, ran.stderr
        return json.loads(ran.stdout)

    return run


def test_the_mix_follows_what_the_task_needs_and_starves_no_domain(estimate):
    found = estimate("--task=quiz=quiz.jsonl")
    assert found["ratio"] == pytest.approx({"web": 1 / 30, "code": 0.725, "math": 0.242}, abs=0.01)
    assert found["at_bounds"] == {"web": "floor"}
    assert found["usefulness"]["quiz"] == pytest.approx({"web": 0, "code": 0.75, "math": 0.25}, abs=0.01)
    share = found["intervals"]["code"]
    assert share["high"] - share["low"] == pytest.approx(3.3 * np.sqrt(0.75 * 0.25 / 200), rel=0.35)
    assert not found["within_noise"]
    assert all(each["gain"]["overall"]["low"] > 0 for each in found["baselines"].values())
    assert estimate("--task=quiz=quiz.jsonl", "--floor=web=0")["ratio"]["web"] < 0.001


def test_bounds_and_weights_hold(estimate):
    flags = ("--task=code", "--task=math", "--weight=math=3", "--pin=web=0.2")
    assert estimate(*flags)["ratio"] == pytest.approx({"web": 0.2, "code": 0.2, "math": 0.6}, abs=0.01)
    capped = estimate(*flags, "--cap=math=0.5")
    assert capped["ratio"] == pytest.approx({"web": 0.2, "code": 0.3, "math": 0.5})
    assert capped["at_bounds"] == {"web": "fixed", "math": "cap"}


def test_predictions_come_in_order_with_columns_matched_by_name(estimate):
    Path("mixes.csv").write_text("run,train_Math,train_web,train_code\na,.1,.8,.1\nb,.8,.1,.1\nc,0,0,1\n")
    found = estimate("--predict=mixes.csv")["predictions"]
    assert [min(each["tasks"], key=each["tasks"].get) for each in found] == ["web", "math", "code"]
    assert [each["mean"] for each in found] == pytest.approx([np.mean([*e["tasks"].values()]) for e in found])


def test_an_arm_is_built_from_it_at_the_runs_size_without_the_task(cli, estimate):
    leaked = documents("code", 150, 1)[:5]
    corpus("code", documents("code", 400) + leaked)
    found = estimate("--task=quiz=quiz.jsonl", "--target-bytes=200kB", "--max-epochs=1")
    assert found["at_bounds"]["code"] == "cap"
    built = cli("build-arm", *CORPORA, "--recommendation=mixkit-estimate.json", "--out=arm")
    assert built.exit_code == 0, built.stderr
    texts = {
        kind: [row["text"] for file in Path("arm", kind).iterdir() for row in read_records(file)]
        for kind in KINDS
    }
    shares = {kind: sum(map(len, own)) / 200_000 for kind, own in texts.items()}
    assert shares == pytest.approx(found["ratio"], abs=0.02)
    assert not set(leaked) & set(texts["code"])


def test_experts_see_no_copy_of_a_task(estimate):
    task("secret.jsonl", secrets(60))
    corpus("web", documents("web", 400) + secrets(60))
    assert estimate("--task=secret=secret.jsonl")["losses"]["mean"] > 4.4


def test_experts_see_no_copy_of_their_own_held_out_text(estimate):
    corpus("web", secrets(300) * 3)
    assert estimate()["losses"]["tasks"]["web"] > 4.4


def test_experts_see_no_eval_set_and_none_of_the_projects_held_out_text(cli, runtime):
    """The task is unlike any of that text, but has its vocabulary: it gains only if an expert saw some."""
    task("other.jsonl", documents("rare", 100))
    task("probe.jsonl", documents("rare", 50, 1))
    corpus("web", documents("web", 200) + documents("rare", 100) + documents("web", 200, 1))
    project = Project(domains={kind: f"{kind}.jsonl" for kind in KINDS}, tasks={"probe": "probe.jsonl"})
    seen = estimate_mixture(project, None, runtime=runtime).losses.mean
    assert estimate_mixture(project, None, evals=["other.jsonl"], runtime=runtime).losses.mean > seen + 2

    held = mixkit.save_held_out(project, "held", runtime=runtime)
    trained = []
    with pytest.MonkeyPatch.context() as patch:
        train = model.train
        patch.setattr(model, "train", lambda text, order: trained.append(text) or train(text, order))
        estimate_mixture(project, None, runtime=runtime)
    lines = [line for path in held.values() for line in path.read_bytes().splitlines() if len(line) > 100]
    assert lines
    assert trained
    assert not any(line in text for line in lines for text in trained)


def test_domains_that_are_alike_stay_near_uniform_and_seldom_claim_a_gain(runtime):
    claims = 0
    for seed in range(8):
        domains = {f"d{k}": corpus(f"d{k}-{seed}", documents("web", 300, 10 * seed + k)) for k in range(4)}
        tasks = {"quiz": task(f"quiz-{seed}.jsonl", documents("web", 100, 10 * seed + 9))}
        found = estimate_mixture(Project(domains=domains, tasks=tasks, seed=seed), None, runtime=runtime)
        claims += not found.within_noise
        assert found.baselines["uniform"].gain.overall.mean < 0.003
    assert claims <= 1


def test_the_seed_decides_the_result_and_the_cores_do_not(estimate):
    assert estimate("--jobs=1") == estimate("--jobs=2") != estimate("--seed=1")


def test_one_more_domain_costs_one_expert(monkeypatch):
    trained, train = [], model.train
    monkeypatch.setattr(model, "train", lambda text, order: trained.append(len(text)) or train(text, order))
    while not Stamp.of(Path("quiz.jsonl").stat()).settled:  # until then, nothing is cached
        time.sleep(0.01)
    for kinds, halves in ((KINDS[:2], 4), (KINDS, 6)):
        estimate_mixture(
            Project(domains={kind: f"{kind}.jsonl" for kind in kinds}, tasks={"q": "quiz.jsonl"})
        )
        assert len(trained) == halves


def test_a_large_compressed_file_is_read_from_its_front_and_that_is_said(monkeypatch):
    class Notes(Reporter):
        def note(self, message):
            notes.append(str(message))

    notes = []
    monkeypatch.setattr(sampling, "_REACH_BYTES", 500)
    monkeypatch.setattr(sampling, "_WINDOW_BYTES", 400)
    corpus("sorted", documents("web", 1000) + documents("code", 1000))
    Path("sorted.jsonl.gz").write_bytes(gzip.compress(Path("sorted.jsonl").read_bytes()))
    useful = {}
    for path in ("sorted.jsonl", "sorted.jsonl.gz"):
        with Runtime(reporter=Notes()) as runtime:
            project = Project(domains={"both": path, "math": "math.jsonl"}, tasks={"q": "quiz.jsonl"})
            useful[path] = estimate_mixture(project, None, runtime=runtime).usefulness["q"]["both"]
        assert any("first part only: both" in note for note in notes) == path.endswith(".gz")
    assert useful["sorted.jsonl"] == pytest.approx(0.75, abs=0.02)
    assert useful["sorted.jsonl.gz"] < 0.6


def test_the_screen_tells_modelled_from_measured_and_names_the_next_step(cli):
    ran = cli("estimate", *CORPORA, "--task=quiz=quiz.jsonl")
    assert "code 75%, math 25%" in ran.stdout
    assert "modelled, not measured" in ran.stdout
    assert "mixkit build-arm --recommendation=mixkit-estimate.json" in ran.stderr
    ran = cli("estimate", *CORPORA)  # each domain serves only itself, so nothing beats uniform
    assert "within the noise" in ran.stdout
    assert "build-arm" not in ran.stderr


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--task=cod", "Did you mean 'code'"),
        ("--out=quiz.jsonl", "is no estimate, and would be replaced"),
        ("--out=web.jsonl", "the domain web"),
        ("--target-bytes=1GB", "Give less than --target-bytes 1"),
        ("--after=nowhere", "depend on its size"),
        ("--task=./quiz.jsonl", "--task NAME=./quiz.jsonl"),
        ("--predict=mixes.csv", "the column 'books' is no domain"),
        ("--corpus=tiny=tiny.txt", "tiny: there is too little text to score"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(cli, flag, message):
    Path("mixes.csv").write_text("web,books\n.5,.5\n")
    Path("tiny.txt").write_text("a")
    before = {path: path.read_bytes() for path in Path().glob("*.json*")}
    ran = cli("estimate", *CORPORA, flag)
    assert ran.exit_code == 2
    assert message in ran.stderr
    assert {path: path.read_bytes() for path in Path().glob("*.json*")} == before


def test_fit_starts_from_the_text_and_needs_no_names(cli):
    """Three runs cannot show which of four domains the metric needs. The text does."""
    rng = np.random.default_rng(0)
    mixes = rng.dirichlet(np.ones(4), 43)
    losses = 3 - 0.75 * np.log(mixes[:, 1]) - 0.25 * np.log(mixes[:, 2])
    header = "web,code,math,no_text"
    np.savetxt(
        "runs.csv", np.column_stack([mixes, losses])[:3], "%.6f", ",", header=f"{header},m_loss", comments=""
    )
    np.savetxt("mixes.csv", mixes[3:], "%.6f", ",", header=header, comments="")

    def rank(*flags):
        found = json.loads(cli("fit", "runs.csv", "--predict=mixes.csv", "--json", *flags).stdout)
        return rank_correlation(np.array([each["mean"] for each in found["predictions"]]), losses[3:]), found

    with_text, found = rank(*CORPORA, "--task=m_loss=quiz.jsonl")
    assert with_text > max(0.97, rank()[0])
    assert any("no text for no_text" in note for note in found["notes"])
    assert "fewer than two domains" in cli("fit", "runs.csv", "--corpus=other=web.jsonl").stderr


def test_a_label_of_one_row_does_not_shrink_the_arm(cli):
    rows = [{"text": text, "kind": kind} for kind in KINDS for text in documents(kind, 400)]
    write("all.jsonl", [*rows, {"text": documents("typo", 1)[0], "kind": "typo"}])
    split = ("--corpus=all=all.jsonl", "--split-by=all=kind")
    assert json.loads(cli("estimate", *split, "--json").stdout)["ratio"]["all.typo"] == 0
    assert cli("build-arm", *split, "--recommendation=mixkit-estimate.json").exit_code == 0
    assert mixkit.load_manifest("arms/arm").text_bytes > 200_000


def test_a_baseline_that_the_run_cannot_be_given_is_never_the_advice(cli):
    corpus("math", documents("math", 100))
    ran = cli("estimate", *CORPORA, "--target-bytes", "400kB")
    assert "The uniform mix would read some domain more than 4 times" in ran.stdout
    assert "train on the uniform" not in ran.stderr


def test_a_later_stage_gets_only_the_epochs_that_the_earlier_one_left(cli, estimate):
    def build(*flags):
        built = cli("build-arm", *CORPORA, "--for=stream", "--recommendation=mixkit-estimate.json", *flags)
        assert built.exit_code == 0, built.stderr
        return built.output

    first = estimate("--task=quiz=quiz.jsonl", "--target-bytes=400kB")
    build("--out=one")
    alone = estimate("--task=quiz=quiz.jsonl", "--target-bytes=250kB")
    assert "code gets" in build("--out=two", "--after=one")
    second = estimate("--task=quiz=quiz.jsonl", "--target-bytes=250kB", "--after=one")
    assert (second["at_bounds"]["code"], "code" in alone["at_bounds"]) == ("cap", False)
    assert first["scale"]["epochs"]["code"] < second["scale"]["epochs"]["code"] <= 4
    assert "code gets" not in build("--out=two", "--after=one")
    built = load_manifest("two").domains
    assert {name: each.achieved for name, each in built.items()} == pytest.approx(second["ratio"], abs=0.002)
    assert built["code"].epochs == pytest.approx(second["scale"]["epochs"]["code"], rel=0.05)


def test_a_recommendation_that_is_missing_or_for_other_domains_is_named(cli, estimate):
    build = ("build-arm", *CORPORA[:2], "--recommendation=mixkit-estimate.json")
    assert "Run `mixkit estimate`" in cli(*build).stderr
    estimate()
    assert "mixkit-estimate.json: it has domains that are not defined here: math" in cli(*build).stderr
