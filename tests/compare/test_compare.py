import json
import random
import re
from dataclasses import replace
from pathlib import Path

import pytest
from scipy import stats

from mixkit.api.anchors import measure_anchors
from mixkit.api.build_arm import build_arm
from mixkit.api.compare import compare_arms
from mixkit.compare.measured import read_measured
from mixkit.config import Project, load_project
from mixkit.errors import MixkitError
from mixkit.runtime import Runtime
from tests.arms.corpora import build, documents, project_of, shard

CONFIG = """
[domains]
easy = "corpus/easy"
hard = "corpus/hard"
dna = { path = "corpus/dna", text = false }

[arms]
plain = { shares = { easy = 0.5, hard = 0.5 }, role = "control" }
genes = { shares = { easy = 0.1, hard = 0.3, dna = 0.6 } }
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """`genes` has the harder text, and DNA that hides it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("compare"))
        rng = random.Random(0)
        words = [text.split()[0] for text in documents("words", 400)]
        shard("easy", [" ".join(rng.choices(words, k=20)) for _ in range(200)], 10)
        shard("hard", documents("hard", 200), 10)
        shard("dna", ["".join(rng.choices("ACGT", k=4000)) for _ in range(40)], 10, ".txt")
        Path("mixkit.toml").write_text(CONFIG)
        with Runtime(jobs=1) as runtime:
            for name in ("plain", "genes"):
                build_arm(load_project(), name, runtime=runtime)
        return Path.cwd()


@pytest.fixture
def project(folder, monkeypatch):
    monkeypatch.chdir(folder)
    return load_project()


def test_bars_are_the_anchors_blended_by_share_and_a_changed_ranking_is_called_out(project):
    comparison, anchors = compare_arms(project), measure_anchors(project).domains
    easy, hard, dna = (anchors[name].bpb for name in ("easy", "hard", "dna"))
    genes = comparison.arms["genes"]

    assert genes.all_domains.ladder.counter == pytest.approx(0.1 * easy + 0.3 * hard + 0.6 * dna, abs=0.01)
    assert genes.text_domains.ladder.counter == pytest.approx(0.25 * easy + 0.75 * hard, abs=0.01)
    [note] = comparison.notes
    assert re.search("over all domains: genes .*; over text only: plain", note)
    assert not compare_arms(project, ["genes"]).notes


def test_dna_that_nobody_marked_is_kept_out_of_the_text_blend(project):
    domains = {name: replace(domain, text=True) for name, domain in project.domains.items()}
    assert compare_arms(replace(project, domains=domains)).not_text == ("dna",)


def test_folders_are_enough_without_a_configuration(project):
    assert compare_arms(Project(), ["arms/plain", "arms/genes/"]) == compare_arms(project)


def test_a_glob_may_name_the_manifests_too(project):
    assert compare_arms(project, sorted(Path("arms").glob("*"))).arms == compare_arms(project).arms


def test_models_are_judged_on_their_own_ladders_and_by_domain_against_the_control(project, cli, tmp_path):
    ladders = compare_arms(project).ladders
    between = (ladders["easy"].counter + ladders["easy"].unigram) / 2
    scores = {"plain": {"easy": 0.1, "hard": 7.0}, "genes": {"easy": between, "hard": 6.5, "dna": 9}}
    (tmp_path / "bpb.json").write_text(json.dumps(scores))
    arms = json.loads(cli("compare", "--measured", tmp_path / "bpb.json", "--json").stdout)["arms"]

    assert arms["plain"]["standings"]["easy"]["beats"] == "counter"
    assert [of["beats"] for of in arms["genes"]["standings"].values()] == ["unigram", "uniform", "none"]
    assert arms["genes"]["text_domains"]["standing"]["bpb"] == pytest.approx(
        between / 4 + 6.5 * 0.75, abs=0.01
    )
    assert arms["genes"]["against_control"]["hard"] == {"bpb": -0.5, "noise": None, "outcome": "better"}
    assert [arm["verdict"] for arm in arms.values()] == [None, "mixed"]

    shown = cli("compare", "--measured", tmp_path / "bpb.json", "--control", "genes").stdout
    assert "plain against genes: better on easy; worse on hard." in shown
    assert "plain has no measured BPB for dna" in shown


def test_seeds_tell_a_difference_from_noise(project, tmp_path):
    plain, genes = [2.0, 2.2, 2.1], [2.05, 1.95]
    scores = {"plain": {"easy": plain, "hard": [5.0, 5.01]}, "genes": {"easy": genes, "hard": [4.9, 4.91]}}
    (tmp_path / "bpb.json").write_text(json.dumps(scores))
    arm = compare_arms(project, measured=tmp_path / "bpb.json").arms["genes"]

    easy = arm.against_control["easy"]
    assert (easy.bpb - easy.noise, easy.bpb + easy.noise) == pytest.approx(
        stats.ttest_ind(genes, plain).confidence_interval()
    )
    assert (easy.outcome, arm.verdict) == ("unclear", "better")
    assert arm.all_domains.standing is None


def test_a_proxy_run_gives_the_models_scores(project):
    project = replace(project, search={"proxy_steps": 10})
    against = compare_arms(project, proxy="counter").arms["genes"].against_control
    assert (against["dna"].outcome, against["easy"].outcome) == ("better", "worse")


def test_a_model_is_held_to_the_bar_of_the_text_that_it_was_scored_on():
    """Most of this domain is one page over and over, which no score counts."""
    pages = [text for fresh in documents(1, 400) for text in (fresh, *documents("menu", 4))]
    project = Project(domains={"web": shard("web", pages, 50)}, search={"proxy_steps": 40})
    build(project, price="size")
    comparison = compare_arms(project, ["arm"], proxy="counter")
    standing = comparison.arms["arm"].standings["web"]
    assert standing.bpb > 2 * comparison.ladders["web"].counter
    assert abs(standing.margin) < 0.1 * standing.bpb
    assert comparison.arms["arm"].all_domains.standing == standing


def test_a_domain_that_no_arm_holds_is_not_read():
    project = project_of()
    project = replace(project, domains={**project.domains, "absent": "not/mounted"})
    build(project, exclude=["absent"])
    assert list(compare_arms(project, ["arm"]).ladders) == ["a", "b"]


def test_arms_that_mean_different_text_by_one_name_are_refused():
    build(project_of(), out="one", price="uniform")
    build(Project(domains={"a": "corpus/b"}), out="other", price="uniform")
    with pytest.raises(MixkitError, match="domain a of other is not the text"):
        compare_arms(Project(), ["one", "other"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["gene"], "Did you mean 'genes'"),
        (["corpus"], "no manifest"),
        (["--control", "plane"], "Did you mean 'plain'"),
        (["--measured", "absent.csv"], "absent.csv"),
    ],
)
def test_wrong_names_are_refused(project, cli, arguments, message):
    result = cli("compare", *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def read(name, content):
    Path(name).write_text(content, encoding="utf-8")
    return read_measured(name, ["code", "mix-1"], ["code", "web_dev"])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("long.csv", "arm,domain,bpb\ncode,code,1.5\ncode,web_dev,3\nmix-1,code,2.25\n"),
        (
            "long.csv",
            "Domain,train bpb,val_bpb,Model\ncode,1,1.5,code\nweb_dev,1,3,code\ncode,1,2.25,mix-1\n",
        ),
        ("wide.csv", "\ufeffResults\r\n\r\nArm;Code BPB;Web dev BPB\r\ncode;1,5;3\r\nmix-1;2,25;n/a\r\n"),
        ("pandas.csv", ",code,web_dev\ncode,1.5,3.0\nmix-1,2.25,\n"),
        ("turned.tsv", "domain\tcode\tmix-1\ncode\t1.5\t2.25\nweb_dev\t3\t\n"),
        ("nested.json", '{"code": {"code": 1.5, "web_dev": 3}, "mix-1": {"code": "2.25", "web_dev": null}}'),
        ("turned.json", '{"code": {"code": 1.5, "mix-1": 2.25}, "web_dev": {"code": 3}}'),
        ("rows.json", '[{"arm": "code", "code": 1.5, "web_dev": 3}, {"arm": "mix-1", "code": 2.25}]'),
    ],
)
def test_every_layout_gives_the_same_values(name, content):
    assert read(name, content) == ({"code": {"code": [1.5], "web_dev": [3]}, "mix-1": {"code": [2.25]}}, [])


def test_rows_are_told_apart_by_seed_and_other_names_are_reported():
    content = "arm,seed,code,hours\nmix-1,0,2.0,6\nmix-1,1,2.1,6\nolder,0,3,6\n"
    assert read("bpb.csv", content) == ({"mix-1": {"code": [2.0, 2.1]}}, ["hours", "older"])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("bpb.csv", "arm,step,code\nmix-1,100,3\nmix-1,200,2\n", "mix-1 on code is given twice"),
        ("bpb.csv", "arm,domain,loss\nmix-1,code,2\n", "Name it bpb"),
        ("bpb.csv", "arm,cdoe\nmix-1,2\n", "Did you mean 'code'"),
        ("bpb.csv", "arm,code\nmix-1,41.5\n", "is '41.5'. Give bits per byte"),
        ("bpb.csv", "arm,code\nolder,2\n", "no BPB for any of the arms"),
        ("bpb.json", '{"mix-1": {"code": NaN}}', "mix-1 on code is nan"),
        ("bpb.json", '{"mix-1": {"code": 2, "code": 3}}', "'code' is given twice"),
        ("bpb.json", '{"mix-1": {"code": 2}', "not valid JSON"),
        (
            "bpb.json",
            '{"code": {"code": 2}, "mix-1": {"code": 3}, "web_dev": {"code": 3}}',
            "arms or domains",
        ),
    ],
)
def test_unclear_files_are_refused_with_the_cause(name, content, message):
    with pytest.raises(MixkitError, match=f"{name}: .*{re.escape(message)}"):
        read(name, content)
