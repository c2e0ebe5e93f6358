"""A source that changes in the middle of a build stops it, and spoils nothing that is kept."""

import time
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest

from fault_injections.harmless import time_passes
from fault_injections.projects import Interrupter
from mixkit import arms
from mixkit.api.build_arm import build_arm, save_held_out
from mixkit.config import Arm
from mixkit.errors import MixkitError
from mixkit.runtime import Runtime
from mixkit.search.arm_builder import ArmBuilder
from tests.arms.corpora import documents, project_of, texts_in, write

EVEN = {"a": 0.5, "b": 0.5}


def rewrite(extension):
    write(f"corpus/a/0000{extension}", [*documents("front", 25), *documents("a", 600)])
    time_passes(None)


def held_lines(project, runtime, folder):
    return {
        line
        for line in save_held_out(project, folder, runtime=runtime)["a"].read_text().splitlines()
        if len(line) > 60
    }


@pytest.mark.parametrize("extension", [".txt", ".jsonl"])
def test_at_any_step_the_build_stops_or_is_right_and_the_next_is_right(tmp_path, monkeypatch, extension):
    stopped = 0
    for step in count(1):
        (folder := tmp_path / str(step)).mkdir()
        monkeypatch.chdir(folder)
        project = project_of(extension=extension)
        time.sleep(0.025)
        interrupter = Interrupter(step, lambda: rewrite(extension))
        with Runtime(reporter=interrupter) as runtime:
            passed = False
            with suppress(MixkitError):
                passed = build_arm(project, Arm(shares=EVEN), "first", runtime=runtime).gate.ok
            if interrupter.steps < step:
                break
            stopped += not passed
            assert build_arm(project, Arm(shares=EVEN), "second", runtime=runtime).gate.ok
            for arm in ["second", "first"][: 1 + passed]:
                assert not held_lines(project, runtime, "held") & set(texts_in(arm)["a"])
    assert stopped >= 3


def test_a_search_keeps_no_piece_that_was_cut_from_changed_text(runtime):
    project = project_of(extension=".txt")
    time_passes(None)
    builder = ArmBuilder(arms.load_pool(project, runtime), runtime)
    builder.arm({"b": 1}, 50_000, Path("warm"))
    rewrite(".txt")
    with pytest.raises(MixkitError, match="changed while it was read"):
        builder.arm(EVEN, 100_000, Path("arm"))
    write("corpus/a/0000.txt", documents("a", 600))
    ArmBuilder(arms.load_pool(project, runtime), runtime).arm(EVEN, 100_000, Path("arm"))
    held = held_lines(project, runtime, "held")
    allowed = "\n".join(line for line in documents("a", 600) if line not in held)
    assert all(line in allowed for line in texts_in("arm")["a"])
