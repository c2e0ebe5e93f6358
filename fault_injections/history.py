"""Play faults, repairs and harmless changes on a scene, and hold the gate to its properties at each step.

1. An undamaged arm passes, also once every fault is repaired.
2. A damaged arm fails, and each fault in it is reported by its own check.
3. A harmless change alters neither.
4. The gate gives a verdict: it raises nothing, and the caller's time limit shows that it does not hang.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from fault_injections.edit import Edit, Unfit
from fault_injections.fault import Fault
from fault_injections.scene import Scene
from mixkit.gate import GateResult
from mixkit.gate.check import Need
from mixkit.gate.checks import CHECKS
from mixkit.runtime import Runtime

_NEED_MANIFEST = {check.name for check in CHECKS if Need.MANIFEST in check.needs}


@dataclass(frozen=True)
class Inject:
    fault: Fault
    seed: int


@dataclass(frozen=True)
class Repair:
    which: int


@dataclass(frozen=True)
class Change:
    apply: Callable[[Edit], None]
    seed: int


Step = Inject | Repair | Change


@dataclass(frozen=True)
class Damage:
    """A fault in force."""

    fault: Fault
    edit: Edit
    path: str | None
    item: str | None


def play(scene: Scene, steps: Iterable[Step], runtime: Runtime) -> Counter[str]:
    """Raise `AssertionError` where the gate breaks a property. Count the steps that could be taken."""
    taken: Counter[str] = Counter()
    damages: list[Damage] = []
    _hold(scene.verify(runtime), damages)
    for step in steps:
        if name := _take(step, scene, damages):
            taken[name] += 1
            _hold(scene.verify(runtime), damages)
    if damages:
        for damage in damages:
            damage.edit.undo()
        _hold(scene.verify(runtime), [])
        taken["repair"] += 1
    return taken


def _take(step: Step, scene: Scene, damages: list[Damage]) -> str | None:
    if isinstance(step, Repair):
        if not damages:
            return None
        damages.pop(step.which % len(damages)).edit.undo()
        return "repair"
    edit = Edit(scene, step.seed, [damage.edit for damage in damages])
    try:
        if isinstance(step, Change):
            step.apply(edit)
            return "harmless change"
        damages.append(inject(step.fault, edit))
    except Unfit:
        edit.undo()
        return None
    return step.fault.name


def inject(fault: Fault, edit: Edit) -> Damage:
    if edit.scene.foreign and fault.check in _NEED_MANIFEST:
        raise Unfit
    sign = fault.inject(edit)
    path, item = sign if isinstance(sign, tuple) else (sign, None)
    return Damage(fault, edit, str(Path(path).relative_to(edit.scene.arm)) if path else None, item)


def _hold(result: GateResult, damages: list[Damage]) -> None:
    faults = [damage.fault.name for damage in damages]
    assert result.ok == (not damages), f"with the faults {faults}, the gate found {result.findings}"
    for damage in damages:
        check = damage.fault.check
        if len(damages) > 1 and check in result.skipped:  # another fault took what this check needs
            continue
        paths = {finding.path for finding in result.errors if finding.check == check}
        assert damage.path in paths if damage.path else paths, (
            f"{check} missed {damage.fault} at {damage.path}, among {faults}. Found: {result.findings}"
        )
        assert damage.item in (None, *result.leaked_ids), f"{damage.item} is not among {result.leaked_ids}"
