"""Work out what a set of arms will cost to train, what each run will read, and in which order."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, get_args

from mixkit.arms.drift import MAX_DRIFT, run_drift, total_variation
from mixkit.arms.manifest import ArmDomain, Manifest
from mixkit.errors import Message, MixkitError, Setting, suggest
from mixkit.units import format_size

Role = Literal["hypothesis", "control", "bet"]

_NOTED_EPOCHS = 1.05


@dataclass(frozen=True)
class Pace:
    """How long a trainer takes, in seconds."""

    step_s: float
    start_up_s: float = 0.0


@dataclass(frozen=True)
class DomainUse:
    """What one run reads of one domain."""

    read_bytes: int
    """On average over the trainer's shuffles."""
    consumed: float
    """The fraction of the domain's available text that the run sees."""
    epochs: float
    """How many times the run reads the text that the arm holds of it. Above 1, text is repeated."""


@dataclass(frozen=True)
class PlannedRun:
    """One training run on one arm."""

    arm: str
    role: Role
    hours: float
    arm_bytes: int
    consumed: float
    """The fraction of the arm that the run reads. Above 1, it starts the arm again."""
    drift: float
    """The share of the run's bytes that come from the wrong domain, on average."""
    domains: dict[str, DomainUse]


@dataclass(frozen=True)
class RunPlan:
    """One run for each arm, all of the same length."""

    steps: int
    run_bytes: int
    pace: Pace
    hours: float
    runs: tuple[PlannedRun, ...]
    """In the order to run them: the hypothesis may fail alone, and the bets matter only after its control."""
    notes: tuple[str, ...]


def assign_roles(arms: Mapping[str, Manifest], control: str | None = None) -> dict[str, Role]:
    """Give each arm its stated role, or else the one that its price suggests.

    The control is the first arm priced by size, or uniformly, or simply the first. The hypothesis is the
    first of the rest without a boost.
    """
    roles: dict[str, Role] = {name: arm.settings.role for name, arm in arms.items() if arm.settings.role}
    if control is not None:
        if control not in arms:
            raise MixkitError(
                f"no arm here is called {control!r}.", suggest(control, arms), setting="control"
            )
        roles = {name: role for name, role in roles.items() if role != "control"} | {control: "control"}
    for role in ("control", "hypothesis"):
        free = {name: arm.settings for name, arm in arms.items() if name not in roles}
        if role in roles.values() or not free:
            continue
        if role == "hypothesis":
            roles[min(free, key=lambda name: bool(free[name].boost))] = "hypothesis"
        elif len(arms) > 1:
            first = min(free, key=lambda name: (free[name].price != "size", free[name].price != "uniform"))
            roles[first] = "control"
    return {name: roles.get(name, "bet") for name in arms}


def schedule(
    arms: Mapping[str, Manifest], steps: int, step_bytes: int, pace: Pace, control: str | None = None
) -> RunPlan:
    """Plan one run of `steps` on each arm: the hypothesis, then the control, then the bets."""
    run_bytes, hours = steps * step_bytes, (pace.start_up_s + steps * pace.step_s) / 3600
    roles = assign_roles(arms, control)
    runs = tuple(
        _run(name, arms[name], roles[name], run_bytes, hours)
        for name in sorted(arms, key=lambda name: get_args(Role).index(roles[name]))
    )
    notes = tuple(note for run in runs for note in _notes(run, arms[run.arm], run_bytes))
    return RunPlan(steps, run_bytes, pace, hours * len(runs), runs, notes)


def _run(name: str, arm: Manifest, role: Role, run_bytes: int, hours: float) -> PlannedRun:
    uses = {
        domain: _use(arm.domains[domain], round(run_bytes * share))
        for domain, share in arm.byte_shares.items()
    }
    return PlannedRun(
        name, role, hours, arm.text_bytes, run_bytes / arm.text_bytes, _drift(arm, run_bytes), uses
    )


def _drift(arm: Manifest, run_bytes: int) -> float:
    """Simulate a run's shuffles of a folder. A stream is mixed already, so a run gets its shares."""
    asked = {name: domain.asked for name, domain in arm.domains.items()}
    if arm.stream:
        return total_variation({name: domain.achieved for name, domain in arm.domains.items()}, asked)
    sizes = {name: [file.text_bytes for file in domain.files] for name, domain in arm.domains.items()}
    return run_drift(sizes, asked, run_bytes).mean


def _use(domain: ArmDomain, read_bytes: int) -> DomainUse:
    copies = domain.duplicates
    available = domain.available_bytes - copies.kept_bytes
    distinct = max(min(domain.text_bytes - min(copies.repeated_bytes, copies.kept_bytes), available), 1)
    return DomainUse(read_bytes, min(read_bytes, distinct) / available, read_bytes / distinct)


def _notes(run: PlannedRun, arm: Manifest, run_bytes: int) -> list[str]:
    notes: list[str] = []
    if run.drift > MAX_DRIFT:
        drifts = f"a run of {format_size(run_bytes)} takes {run.drift:.0%} of its bytes from the wrong domain"
        fix = Setting("run_bytes", run_bytes)
        notes.append(Message(f"{run.arm}: {drifts} on average. Build the arm again with ", fix, "."))
    if arm.stream and run_bytes < arm.steady_bytes:
        steady = format_size(arm.steady_bytes)
        notes.append(f"{run.arm}: its shares are checked from {steady} on, and this run is shorter.")
    if repeated := [
        f"{name} {use.epochs:.2f} times" for name, use in run.domains.items() if use.epochs > _NOTED_EPOCHS
    ]:
        notes.append(f"{run.arm}: the run repeats text. It reads {', '.join(repeated)}.")
    return notes
