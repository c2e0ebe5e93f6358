import itertools
import json
import os
import resource
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from mixkit.arms import load_manifest
from mixkit.config import Project
from mixkit.errors import MixkitError
from mixkit.gate import verify_mixture
from tests.arms.corpora import build, project_of, share_error, snapshot

ROOT = Path(__file__).parents[3]


@pytest.mark.parametrize(
    ("situation", "states"),
    [("rebuild", [0.25, 0.75]), ("first build", [None, 0.75]), ("no exchange", [0.25, None, 0.75])],
)
def test_a_kill_at_any_step_leaves_the_old_arm_or_the_new_one(situation, states):
    command = [sys.executable, "-m", "tests.arms.write.killed_builds", situation]
    run = subprocess.run(command, env=os.environ | {"PYTHONPATH": str(ROOT)}, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    seen = json.loads(run.stdout)
    assert len(seen) > 25
    assert [state for state, _ in itertools.groupby(seen)] == states


def test_running_out_of_space_leaves_the_old_arm(runtime):
    project = project_of(2, 2000, ".txt", "abcd")
    build(project, runtime, out="out/arm", price="uniform", size="20kB")
    before, limits = snapshot("out"), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        with pytest.raises(MixkitError, match="Free some space"):
            build(project, runtime, out="out/arm", price="uniform")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert snapshot("out") == before
    assert len(os.listdir("out")) == 3


def test_builds_at_once_each_pass_and_leave_one_whole_arm():
    project = project_of(5)
    mixes = [{"a": tenths / 10, "b": 1 - tenths / 10} for tenths in range(2, 8)]
    with ThreadPoolExecutor(len(mixes)) as pool:
        list(pool.map(lambda shares: build(project, out="out/arm", shares=shares), mixes))
    assert (
        share_error("out/arm", {name: of.asked for name, of in load_manifest("out/arm").domains.items()})
        <= 0.001
    )
    assert sorted(os.listdir("out")) == ["arm", "arm.MANIFEST.md", "arm.manifest.json"]


@pytest.mark.parametrize(
    "mine", ["out/arm", "out/arm/notes.txt", "out/arm.manifest.json", "out/arm.MANIFEST.md"]
)
def test_what_mixkit_did_not_make_is_never_replaced(mine):
    Path(mine).parent.mkdir(parents=True)
    Path(mine).write_text("{}")
    before = snapshot("out")
    with pytest.raises(MixkitError, match="out/arm"):
        build(project_of(), out="out/arm", price="size")
    assert snapshot("out") == before


def test_a_file_put_into_an_arm_is_not_deleted():
    project = project_of()
    build(project, price="size")
    Path("arm/a/mine.txt").write_text("the only copy")
    with pytest.raises(MixkitError, match=r"mine\.txt"):
        build(project, price="size")
    assert Path("arm/a/mine.txt").exists()


@pytest.mark.parametrize("link", ["arm", "arm.manifest.json", "arm.MANIFEST.md", ".arm.mixkit-build"])
def test_a_link_is_never_written_through(link):
    Path("elsewhere").mkdir()
    Path(link).symlink_to("elsewhere")
    with pytest.raises(MixkitError, match="is a link"):
        build(project_of(), price="size")
    assert not os.listdir("elsewhere")


def test_a_damaged_arm_is_rebuilt_without_touching_what_it_links_to():
    project = project_of(3)
    build(project, price="size")
    shutil.rmtree("arm/a")
    Path("arm/a").symlink_to("../corpus/a")
    before = snapshot("corpus")
    build(project, price="uniform")
    assert snapshot("corpus") == before


@pytest.mark.parametrize(
    ("path", "out"),
    [
        ("corpus/a", "corpus/a/arm"),
        ("corpus/a", "corpus"),
        ("corpus/a", "door/arm"),
        ("corpus/*", "corpus/arm"),
        ("corpus/**/*.jsonl", "corpus/x/arm"),
        ("corpus/a", "."),
    ],
)
def test_source_data_is_never_written_to(path, out):
    project_of(names="a")
    Path("door").symlink_to("corpus/a")
    before = snapshot("corpus")
    with pytest.raises(MixkitError, match="another folder with out"):
        build(Project(domains={"a": path}), out=out, price="size")
    assert snapshot("corpus") == before


def test_an_arm_is_not_built_inside_another():
    project = project_of()
    build(project, price="size")
    with pytest.raises(MixkitError, match="inside the arm"):
        build(project, out="arm/second", price="size")
    assert sorted(os.listdir("arm")) == ["a", "b"]


def test_an_empty_folder_is_fine_and_the_arm_outlives_the_state_folder():
    Path("arm").mkdir()
    build(project_of(), price="uniform", run_bytes="100kB")
    shutil.rmtree(".mixkit")
    assert verify_mixture("arm").ok
