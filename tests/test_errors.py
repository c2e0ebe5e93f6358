"""Errors as data: one contract for Python callers and for the command line."""

import ast
import pickle
import re
from pathlib import Path

import pytest

import mixkit
from mixkit.corpus import Problem, Unreadable
from mixkit.errors import GateFailed, Message, MixkitError, Setting

PACKAGE = Path(mixkit.__file__).parent
REMEDY = Message("Give ", Setting("size", 20), " or less.")


@pytest.mark.parametrize(
    "error",
    [
        MixkitError("too small.", REMEDY, path="a.txt"),
        GateFailed("too small.", REMEDY, path="a.txt"),
        Unreadable(Problem("a.txt", "limit", "too small.", REMEDY)),
    ],
    ids=lambda error: type(error).__name__,
)
def test_an_error_keeps_its_data_on_the_way_from_a_worker(error):
    arrived = pickle.loads(pickle.dumps(error))
    assert (type(arrived), arrived.path, arrived.cause) == (type(error), "a.txt", "too small.")
    assert str(arrived) == "a.txt: too small. Give size=20 or less."
    assert arrived.message.spelled(lambda setting: setting.name.upper()).endswith("Give SIZE or less.")


def test_python_gets_settings_and_the_command_line_gets_flags(cli):
    Path("a.txt").write_text("".join(f"line {number}\n" for number in range(2000)))
    with pytest.raises(MixkitError) as raised:
        mixkit.build_arm(mixkit.Project(domains={"a": "a.txt"}), mixkit.Arm(price="size", size="1MB"))
    assert "max_epochs=" in raised.value.remedy
    assert "--" not in str(raised.value)
    assert "--max-epochs " in cli("build-arm", "--corpus", "a=a.txt", "--price=size", "--size=1MB").stderr


def test_a_bad_value_names_its_setting(cli):
    with pytest.raises(MixkitError) as raised:
        mixkit.Project(search={"proxy_runs": 0})
    assert raised.value.setting == "search.proxy_runs"
    assert cli("anchors", "--corpus", "a=a", "--order", 9).stderr.startswith("error: --order: ")


def test_only_the_command_line_spells_a_flag():
    from mixkit.cli.main import program

    flags = {flag for command in program.commands.values() for each in command.params for flag in each.opts}
    spelled = [
        f"{path.relative_to(PACKAGE)}:{node.lineno}"
        for path in PACKAGE.rglob("*.py")
        if path.parent.name != "cli" and path.name != "demo.py"  # the demo's configuration quotes commands
        for tree in [ast.parse(path.read_text())]
        for docstrings in [{id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Expr)}]
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and id(node) not in docstrings
        if flags.intersection(re.findall(r"--[a-z-]+", node.value))
    ]
    assert spelled == []
