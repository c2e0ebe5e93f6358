"""The gate against every named fault, and against drawn histories of them."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings

import mixkit.gate.run
from fault_injections.faults import FAULTS
from fault_injections.harmless import HARMLESS, time_passes
from fault_injections.history import Change, Inject, play
from fault_injections.scene import EXTENSIONS, DomainRecipe, Recipe, build_scene
from fault_injections.strategies import histories, recipes
from fault_injections.streams import STREAM_FAULTS
from mixkit.gate.checks import CHECKS

EVERY_FORMAT = tuple(map(DomainRecipe, EXTENSIONS))
WAIT = Change(time_passes, 0)
RUNNABLE = [fault for fault in FAULTS if os.geteuid() or fault.name != "forbidden-file"]
STREAM_CHECKS = {fault.check for fault in STREAM_FAULTS} - {fault.check for fault in FAULTS}
FOLDER_CHECKS = [check for check in CHECKS if check.severity == "error" and check.name not in STREAM_CHECKS]


def test_the_classic_faults_are_among_at_least_25():
    names = {fault.name for fault in FAULTS}
    assert len(names) == len(FAULTS) >= 25
    assert names >= {"dangling-link", "wrong-extension", "eval-leak", "emptied-domain", "extra-file"}


@pytest.mark.parametrize("fault", RUNNABLE, ids=str)
def test_each_fault_is_caught_through_a_warm_cache(fault, build, runtime):
    taken = play(build(domains=EVERY_FORMAT), [WAIT, Inject(fault, 0)], runtime)
    assert taken[fault.name] == 1


@pytest.mark.parametrize("change", HARMLESS, ids=lambda change: change.__name__)
def test_each_harmless_change_passes(change, scene, runtime):
    assert play(scene, [WAIT, Change(change, 0)], runtime)["harmless change"] == 2


@pytest.mark.parametrize("check", FOLDER_CHECKS, ids=lambda check: check.name)
def test_switching_off_a_check_fails_the_suite(check, build, runtime, monkeypatch):
    monkeypatch.setattr(mixkit.gate.run, "CHECKS", [other for other in CHECKS if other is not check])
    fault = next(fault for fault in RUNNABLE if fault.check == check.name)
    scene = build(domains=EVERY_FORMAT[:3])
    with pytest.raises(AssertionError, match=fault.name):
        play(scene, [Inject(fault, 0)], runtime)


@settings(max_examples=60)
@given(recipes, histories)
def test_any_history_of_faults_and_repairs_keeps_the_properties(runtime, recipe: Recipe, history):
    with TemporaryDirectory() as folder:
        play(build_scene(Path(folder).resolve() / "checkout", recipe, runtime), history, runtime)
