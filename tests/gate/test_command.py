"""`mixkit verify`: its exit status and its four outputs."""

import json
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from fault_injections.edit import Edit
from fault_injections.faults import leaks

ODD_NAME = os.fsdecode(b"a,b:c 100%\n::error::<x>&\x1b[31m\xff.txt")


def test_a_clean_arm_passes_and_the_summary_counts(scene, cli):
    result = cli("verify", scene.arm)
    assert result.exit_code == 0
    report = json.loads(cli("verify", scene.arm, "--json").stdout)
    assert f"{len(report['checks'])} checks made {report['assertions']} assertions" in result.stdout


def test_json_has_the_public_shape(scene, cli):
    path, item = leaks.eval_leak.inject(Edit(scene, 0))
    result = cli("verify", scene.arm, "--json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["ok"], report["leaked_ids"], report["skipped"]) == (1, False, [item], [])
    finding = report["findings"][0]
    assert (finding["check"], finding["severity"]) == ("eval-leak", "error")
    assert finding["path"] == str(path.relative_to(scene.arm))
    assert item in finding["message"]
    assert finding["fix"]


def test_one_failing_arm_fails_the_run_and_all_are_reported(scene, cli):
    os.mkdir("empty")
    result = cli("verify", "empty", scene.arm, "--json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["ok"], [arm["ok"] for arm in report["arms"]]) == (
        1,
        False,
        [False, True],
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nowhere"], "no such folder"),
        (["checkout/mixkit.toml"], "not a folder"),
        (["checkout/arms"], "holds arms"),
        (["--eval", "nowhere.jsonl"], "nowhere.jsonl"),
        (["--run-bytes", "lots"], "not a size"),
        (["--run-bytes", "0"], "above zero"),
        (["--json", "--github"], "Choose one"),
        (["--junit", "checkout/corpus/d0/0.txt"], "not a report"),
        (["--junit", "checkout/arms/mix/gate.xml"], "inside the arm"),
    ],
)
def test_could_not_run_is_status_2(arguments, cause, scene, cli):
    result = cli("verify", scene.arm, *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr


def test_structure_only_says_what_it_did_not_check(scene, cli):
    output = cli("verify", scene.arm, "--structure-only").stdout
    assert "PASSED (structure only)" in output
    assert "eval-leak" in output.partition("Not checked")[2]


def test_thousands_of_findings_fit_on_a_screen(cli):
    os.mkdir("tree")
    for number in range(2000):
        os.symlink("nowhere", f"tree/{number}.txt")
    output = cli("verify", "tree").stdout
    assert len(output.splitlines()) < 20
    assert "1,995 more" in output
    assert len(json.loads(cli("verify", "tree", "--json").stdout)["findings"]) == 2000


@pytest.fixture
def odd_tree():
    os.mkdir("tree")
    os.symlink("nowhere", Path("tree", ODD_NAME))
    return "tree"


def test_an_odd_name_stays_text_in_the_terminal_and_exact_in_json(odd_tree, cli):
    assert r"100%\n::error::<x>&\x1b[31m" in cli("verify", odd_tree).stdout
    assert json.loads(cli("verify", odd_tree, "--json").stdout)["findings"][0]["path"] == ODD_NAME


def test_an_odd_name_cannot_start_a_workflow_command(odd_tree, cli):
    lines = cli("verify", odd_tree, "--github").stdout.splitlines()
    (annotation,) = (line for line in lines if line.lstrip().startswith("::"))
    _, properties, message = annotation.split("::", 2)
    escaped = r"a%2Cb%3Ac 100%25\n%3A%3Aerror%3A%3A<x>&\x1b[31m\udcff.txt"
    assert properties == f"error file=tree/{escaped},title=broken-link"
    assert "100%25" in message


def test_junit_is_well_formed_and_can_be_written_again(odd_tree, cli):
    assert [cli("verify", odd_tree, "--junit", "gate.xml").exit_code for _ in range(2)] == [1, 1]
    (suite,) = ElementTree.parse("gate.xml").getroot()
    assert "<x>&" in suite.find("testcase[@name='broken-link']/failure").text
    assert suite.find("testcase[@name='eval-leak']/skipped").get("message") == "no eval set was given"
    assert (suite.get("failures"), int(suite.get("tests"))) == ("1", len(suite))


def test_an_arm_can_be_given_by_its_name_or_by_a_glob_that_takes_in_its_manifests(scene, cli, monkeypatch):
    monkeypatch.chdir(scene.root)
    scene.config.write_text(f"{scene.config.read_text()}[arms.mix]\n")
    for arms in (["mix"], Path("arms").glob("mix*")):
        assert json.loads(cli("verify", *arms, "--json").stdout)["arm"] == str(scene.arm)


def test_the_stand_alone_script_gives_the_gates_exit_status(scene):
    def status(arm):
        script = Path(__file__).parents[2] / "verify" / "verify_mixture.py"
        return subprocess.run([sys.executable, script, arm], capture_output=True).returncode

    assert status(scene.arm) == 0
    (scene.arm / "lost.txt").symlink_to("nowhere")
    assert (status(scene.arm), status("no-such-arm")) == (1, 2)
