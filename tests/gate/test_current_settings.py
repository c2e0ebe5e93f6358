"""The gate holds an arm to what is asked for now, and what it suggests mends the arm."""

import base64
import json
import os
import random
import shutil
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

import msgspec
import pytest
from hypothesis import given, settings
from msgspec import structs

from fault_injections.documents import prose
from fault_injections.projects import EVENTS, live, suggested
from fault_injections.strategies import lives
from mixkit import arms, verify_mixture
from mixkit.arms.manifest import manifest_text
from mixkit.arms.select import pool
from mixkit.search.recommendation import RECOMMENDATION_NAME
from tests.arms.corpora import documents, project_of, read, share_error, snapshot, texts_in, write
from tests.arms.select.test_same_held_out import as_released
from tests.cli.next_steps import next_step

CONFIG = """
[domains]
a = "corpus/a"
b = "corpus/b"
[arms.sized]
price = "size"
[arms.prod]
shares = { a = 0.8, b = 0.2 }
"""
RELEASED = Path(__file__).parents[1] / "released" / "0.1.0"


def configure(old="", new=""):
    Path("mixkit.toml").write_text(CONFIG.replace(old, new, 1) if old else CONFIG + new)


def failed(cli, *arguments):
    report = json.loads(cli("verify", *arguments, "--json").stdout)
    return {finding["check"] for finding in report["findings"] if finding["severity"] == "error"}


def repair(cli, *arguments):
    result = cli("verify", *arguments)
    assert result.exit_code == 1
    assert cli(*suggested(result.stdout)).exit_code == cli("verify", *arguments).exit_code == 0
    return result.stdout


@pytest.fixture
def built(cli):
    project_of(3, names="abc")
    configure()
    assert cli("build-arm").exit_code == 0


@pytest.mark.parametrize(
    ("arm", "old", "new", "key"),
    [
        ("prod", "a = 0.8, b = 0.2", "a = 0.2, b = 0.8", "arms.prod.shares"),
        ("arms/prod", "", 'size = "50kB"', "arms.prod.size"),
        ("prod", "[domains]", "seed = 3\n[domains]", "seed"),
        ("prod", "", "[held_out]\nseed = 3", "held_out.seed"),
        ("prod", '"corpus/b"', '"corpus/c"', "domains.b.path"),
        ("prod", '"corpus/b"', '{ path = "corpus/b", exclude = "0000*" }', "domains.b.exclude"),
        ("sized", "[arms.sized]", 'c = "corpus/c"\n[arms.sized]', "domains was"),
        ("sized", 'price = "size"', "shares = { a = 0.5, b = 0.5 }", "arms.sized.price"),
    ],
)
def test_a_changed_setting_fails_and_is_named(built, cli, arm, old, new, key):
    configure(old, new)
    assert failed(cli, arm) == {"changed-settings"}
    exported = cli("export", arm, "--to=folder")
    assert (exported.exit_code, exported.stdout, suggested(exported.stderr)[0]) == (1, "", "build-arm")
    assert key in repair(cli, arm)
    again = snapshot(f"arms/{Path(arm).name}")
    cli("build-arm", Path(arm).name)
    assert again == snapshot(f"arms/{Path(arm).name}")


def test_flags_other_arms_and_moves_are_no_change(built, cli, monkeypatch, tmp_path):
    assert cli("build-arm", "prod", "--size=60kB", "--seed=4", "--field=a=text").exit_code == 0
    configure('price = "size"', 'price = "uniform"')
    shutil.copytree(".", tmp_path.with_name(f"{tmp_path.name}-moved"), symlinks=True)
    monkeypatch.chdir(f"{tmp_path}-moved")
    configure("[arms.prod]", '[arms.prod]\nrole = "bet"')
    assert not failed(cli, "prod")
    configure("a = 0.8, b = 0.2", "a = 0.6, b = 0.4")
    repair(cli, "prod")
    manifest = arms.load_manifest("arms/prod")
    assert (manifest.settings.size, manifest.seed) == (60_000, 4)
    assert share_error("arms/prod", {"a": 0.6, "b": 0.4}) <= 0.001


def test_a_released_arm_is_held_to_what_the_configuration_spells_out(built, cli):
    cli("build-arm", "prod", "--size=60kB")
    as_released("arms/prod")
    assert not failed(cli, "prod")
    configure("a = 0.8, b = 0.2", "a = 0.6, b = 0.4")
    assert not verify_mixture("arms/prod").ok


def test_an_emptied_configuration_waives_nothing(cli):
    project_of(3)
    write("quiz.jsonl", [max(documents("a", 600), key=len)])
    Path("mixkit.toml").write_text('[[waivers]]\nitem = "quiz:0"\nreason = "known"\n')
    cli("build-arm", "--corpus=a=corpus/a", "--price=size", "--eval=quiz.jsonl", "--out=arm")
    assert not failed(cli, "arm")
    Path("mixkit.toml").write_text("")
    assert failed(cli, "arm") == {"eval-leak"}
    repair(cli, "arm")


def test_an_arm_without_both_manifests_is_no_foreign_tree(built, cli):
    cli("build-arm", "--price=size", "--out=own")
    for path in (*Path().glob("own.*"), *Path("arms").glob("prod.*")):
        path.unlink()
    assert failed(cli, "own") == {"bad-manifest"}
    shutil.rmtree(".mixkit")
    assert "bad-manifest" in repair(cli, "prod")


def test_the_fix_for_a_short_run_names_its_arm_and_keeps_its_mix(cli):
    project_of(3)
    Path("own.toml").write_text('[domains]\na = "corpus/a"\nb = "corpus/b"\n')
    cli("build-arm", "--config=own.toml", "--price=size")
    cli("build-arm", "--config=own.toml", "--share=a=0.3", "--share=b=0.7", "--out=it's mine")
    other = snapshot("arms")
    assert "run-drift" in repair(cli, "it's mine", "--run-bytes=40kB", "--config=own.toml")
    assert share_error("it's mine", {"a": 0.3, "b": 0.7}) <= 0.001
    assert snapshot("arms") == other


def test_a_rebuild_sets_aside_what_the_user_edited_or_linked(built, cli):
    piece = next(path for path in Path("arms/prod").glob("*/*") if not path.is_symlink())
    piece.write_text(edited := piece.read_text().replace("a", "b"))
    os.symlink(os.path.abspath("corpus/c/0000.jsonl"), "arms/prod/a/mine.jsonl")
    assert [cli("build-arm", "prod").exit_code for _ in range(2)] == [0, 0]
    kept = {
        str(piece.relative_to("arms/prod")): edited.encode(),
        "a/mine.jsonl": Path("corpus/c/0000.jsonl").absolute(),
    }
    assert snapshot("arms/prod.set-aside") == {f"1/{name}": value for name, value in kept.items()}


@pytest.mark.parametrize("state", ["kept", "lost", "handed out"])
@pytest.mark.parametrize("layout", ["folder", "stream"])
def test_held_out_text_is_found_by_content_in_an_arm_whose_records_are_in_order(
    cli, monkeypatch, state, layout
):
    project_of(1, 1500, names="a")
    build = ("build-arm", "--corpus=a=corpus/a", "--price=size", f"--for={layout}", "--out=arm")
    assert cli(*build, *["--held-out=held"] * (state == "handed out")).exit_code == 0
    remaining, right = pool._remaining, arms.load_manifest("arm").domains["a"]

    def shifted(files, withheld, dropped):
        return remaining(files, [each.only(each.spans[1:]) for each in withheld], dropped)

    with monkeypatch.context() as patch:  # a builder with a bug, which records what it should have done
        patch.setattr(pool, "_remaining", shifted)
        cli(*build)
    wrong = arms.load_manifest("arm")
    files = tuple(structs.replace(file, spans=right.files[0].spans) for file in wrong.domains["a"].files)
    forged = replace(wrong, domains={"a": replace(wrong.domains["a"], files=files, used=right.used)})
    Path("arm.manifest.json").write_text(manifest_text(forged, Path.cwd()))
    if state == "lost":
        shutil.rmtree(".mixkit")
    assert "of held-out text" in repair(cli, "arm")


def test_what_the_corpus_repeats_of_the_held_out_text_may_stay(cli):
    footer = prose(random.Random(0), 60)
    write(
        "corpus/a/x.jsonl", [f"{text}\n{footer}" for text in documents("a", 600)] + documents("a", 600)[::3]
    )
    assert cli("build-arm", "--corpus=a=corpus/a", "--price=size", "--out=arm").exit_code == 0
    shutil.rmtree(".mixkit")
    assert not failed(cli, "arm")
    os.rename("corpus", "unmounted")
    shutil.rmtree(".mixkit")
    assert "held-out-text" in verify_mixture("arm").skipped


@pytest.mark.parametrize(
    "arguments",
    [
        ("build-arm", "prod", "--out=new", "--held-out=new/prod"),
        ("build-arm", "prod", "--held-out=arms/sized/held"),
        ("build-arm", "prod", "--held-out=link"),
        ("build-arm", "--price=size", "--out=corpus/b/arm"),
        ("report", "--out=corpus/a/page.html"),
        ("report", "--out=link/page.html"),
        ("report", "--out=arms/prod/page.html"),
        ("verify", "prod", "--junit=corpus/a/gate.xml"),
        ("verify", "prod", "--junit=arms/sized/gate.xml"),
        ("verify", "arms/prod", "--junit=corpus/a/gate.xml", "--config=empty.toml"),
        ("search", "--out=arms/prod/a/report.jsonl"),
    ],
    ids=" ".join,
)
def test_no_command_writes_into_a_source_or_an_arm(built, cli, arguments):
    os.symlink("corpus/a", "link")
    Path("empty.toml").touch()
    before = snapshot("corpus"), snapshot("arms")
    result = cli(*arguments)
    assert (result.exit_code, "Choose another folder" in result.stderr) == (2, True)
    assert (snapshot("corpus"), snapshot("arms"), Path("new").exists()) == (*before, False)


@pytest.mark.parametrize(
    ("flags", "shares"),
    [
        (["--pin=c=0.2"], {"a": 0.6, "b": 0.2, "c": 0.2}),
        (["--cap=a=0.5"], {"a": 0.5, "b": 0.5}),
        (["--boost=b=9"], {"a": 0.25, "b": 0.75}),
        (["--exclude=a"], {"b": 1}),
    ],
)
def test_pins_caps_and_boosts_apply_to_a_recommendation(built, cli, flags, shares):
    recommend({"a": 0.75, "b": 0.25, "c": 0})
    configure("[arms.sized]", 'c = "corpus/c"\n[arms.sized]')
    assert cli("build-arm", f"--recommendation={RECOMMENDATION_NAME}", *flags, "--out=arm").exit_code == 0
    assert share_error("arm", shares) <= 0.001


def recommend(ratio):
    released = json.loads((RELEASED / RECOMMENDATION_NAME).read_text())
    Path(RECOMMENDATION_NAME).write_text(json.dumps(released | {"ratio": ratio, "evals": []}))


def test_a_new_recommendation_makes_its_arm_stale(built, cli):
    recommend({"a": 0.75, "b": 0.25})
    configure("", f'[arms.best]\nrecommendation = "{RECOMMENDATION_NAME}"')
    cli("build-arm", "best")
    assert not failed(cli, "best")
    recommend({"a": 0.5, "b": 0.5})
    repair(cli, "best")
    assert share_error("arms/best", {"a": 0.5, "b": 0.5}) <= 0.001


@pytest.mark.parametrize("encode", [base64.b64encode, base64.b16encode, base64.b85encode])
def test_noise_is_left_out_of_an_anchored_arm_unless_it_is_pinned(cli, encode):
    rng = random.Random(0)
    write("a.txt", [prose(rng, 50) for _ in range(500)])
    write("b.txt", [encode(rng.randbytes(300)).decode() for _ in range(500)])
    build = ("build-arm", "--corpus=a=a.txt", "--corpus=b=b.txt", "--out=arm")
    assert "--pin b=0.05" in cli(*build).stderr
    assert list(texts_in("arm")) == ["a"]
    cli(*build, "--pin=b=0.05")
    assert share_error("arm", {"a": 0.95, "b": 0.05}) <= 0.001


@pytest.mark.parametrize(
    "wrong", [["nowhere"], ["--run-bytes=lots"], ["--config=none.toml"], ["--jobs=0"], ["--nonsense"]]
)
def test_no_passing_report_outlives_a_run_that_failed_to_start(built, cli, wrong):
    assert cli("verify", "prod", "--junit=gate.xml").exit_code == 0
    assert cli("verify", "prod", *wrong, "--junit=gate.xml").exit_code == 2
    assert [suite.get("errors") for suite in ElementTree.parse("gate.xml").getroot()] == ["1"]


def test_nothing_is_said_to_be_free_of_eval_text_that_was_not_read(cli):
    write("tree/a.jsonl", documents(0, 5))
    write("quiz.jsonl", documents(1, 5, 200))
    os.symlink("nowhere", "tree/b.jsonl")
    output = cli("verify", "tree", "--eval=quiz.jsonl", "--junit=gate.xml").stdout
    assert ("Found 0" in output, "1 file could not be read" in output) == (False, True)
    assert ElementTree.parse("gate.xml").find("*/testcase[@name='eval-leak']/skipped") is not None


@pytest.mark.parametrize("form", [[], ["--github"], ["--json"]])
def test_a_name_starts_no_command_of_a_ci_runner(cli, form):
    project_of(1, names="a")
    cli("build-arm", "--corpus=a=corpus/a", "--price=size", arm := "--out=##[error]x")
    os.symlink("nowhere", f"{arm[6:]}/a/##[add-mask]y.txt")
    result = cli("verify", arm[6:], *form)
    assert (result.exit_code, "##[" in result.output) == (1, False)
    if not form:
        assert cli(*suggested(result.stdout)).exit_code == 0
        assert not failed(cli, arm[6:])


@pytest.mark.parametrize("days", [10**30, -1])
def test_clean_refuses_an_impossible_age(cli, days):
    result = cli("clean", f"--unused-days={days}")
    assert (result.exit_code, "--unused-days: expected 0 to" in result.stderr) == (2, True)


@pytest.mark.parametrize("form", [[], ["--github"]])
def test_each_damaged_file_has_one_entry(built, cli, form):
    first, second, *_ = sorted(Path("arms/sized").glob("*/*"))
    first.unlink()
    rows = read(second)
    second.unlink()
    write(second, rows[:3])
    lines = cli("verify", "sized", *form).stdout.splitlines()
    entries = [line for line in lines if line.startswith(("error", "::error"))]
    assert [(first.name in line, second.name in line) for line in entries] == [(True, False), (False, True)]
    assert "wrong-total" in "".join(lines)


def test_each_next_step_runs_as_printed(built, cli):
    shutil.move("mixkit.toml", "own.toml")
    for start in (
        ["inspect"],
        ["anchors"],
        ["build-arm"],
        ["build-arm", "prod"],
        ["verify", "prod", "--structure-only"],
        ["verify", "prod"],
        ["compare"],
    ):
        step = next_step(cli(*start, "--config=own.toml"))
        result = cli(*step)
        assert result.exit_code == 0, (step, result.stderr)


@pytest.mark.parametrize("event", EVENTS, ids=lambda event: event.__name__)
def test_each_event_in_a_projects_life_keeps_the_properties(event):
    assert sum(live(1, [event]).values()) >= 1


@settings(max_examples=10)
@given(lives)
def test_any_life_of_a_project_keeps_the_properties(monkeypatch, life):
    with TemporaryDirectory() as folder, monkeypatch.context() as patch:
        patch.chdir(folder)
        live(*life)


@pytest.mark.parametrize(
    ("front", "field"), [("", '"score": NaN'), ("", '"title": "\\ud83d"'), ("\ufeff", '"id": 1')]
)
def test_rows_that_loaders_drop_fail_the_gate_and_are_rewritten_by_the_builder(cli, front, field):
    os.makedirs("tree/a")
    for number in range(30):
        rows = (f'{{"text": "{text}", {field}}}\n' for text in documents(number, 20))
        Path(f"tree/a/{number}.jsonl").write_text(front + "".join(rows))
    assert failed(cli, "tree") == {"loose-json"}
    assert cli("build-arm", "--corpus=a=tree/a", "--price=size", "--out=arm").exit_code == 0
    rows = [
        msgspec.json.decode(line)
        for path in Path("arm/a").iterdir()
        for line in path.read_bytes().splitlines()
    ]
    assert 540 <= len(rows) == len({row["text"] for row in rows})


def test_a_suggested_build_replaces_no_earlier_arm(cli):
    project_of(3)
    corpus = ("--corpus=a=corpus/a", "--corpus=b=corpus/b")
    cli("build-arm", *corpus, "--price=size")
    before = snapshot("arms/arm")
    assert cli(*next_step(cli("anchors", *corpus))).exit_code == 0
    assert (snapshot("arms/arm"), Path("arms/arm-2").is_dir()) == (before, True)


@pytest.mark.parametrize("flag", ["--price=size", f"--recommendation={RECOMMENDATION_NAME}"])
def test_sizes_and_recommendations_in_bytes_become_shares_of_tokens(cli, monkeypatch, flag):
    project_of(3)
    recommend({"a": 0.5, "b": 0.5})
    monkeypatch.setattr(arms, "unit_bytes", lambda *_: {"a": 1.0, "b": 3.0})
    given = (
        "--corpus=a=corpus/a",
        "--corpus=b=corpus/b",
        "--for=stream",
        "--tokenizer=bytes",
        "--tokens=50000",
    )
    (arm,) = json.loads(cli("build-arm", *given, flag, "--dry-run", "--json").stdout)["arms"]
    assert arm["domains"]["a"]["asked"] == pytest.approx(0.75, abs=0.02)
