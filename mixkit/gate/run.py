"""Run the gate: look at an arm as the trainer will, and run every check on what is there."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from mixkit.arms.configured import configured_name
from mixkit.arms.paths import PathLike
from mixkit.config import Arm, Project, project_here
from mixkit.errors import MixkitError
from mixkit.gate.checks import CHECKS
from mixkit.gate.evidence import Evidence, gather_evidence
from mixkit.gate.findings import Finding, Verdict, Waived
from mixkit.gate.requests import VerifyRequest, save_request
from mixkit.gate.result import GateResult, VerifiedArm
from mixkit.leaks.reworded.embedding import model_name
from mixkit.runtime import Runtime, using
from mixkit.units import listed
from mixkit.urls import absolute


def verify_mixture(
    arm: PathLike,
    *,
    project: Project | None = None,
    evals: Sequence[PathLike] | PathLike = (),
    run_bytes: int | str | None = None,
    structure_only: bool = False,
    reworded: bool | None = None,
    reworded_model: str | None = None,
    record: bool = True,
    runtime: Runtime | None = None,
) -> GateResult:
    """Run every check on the folder `arm`, and report all that is wrong with it.

    The eval sets and run size of the arm's manifest are checked besides those given here and in `project`,
    which is by default the `mixkit.toml` of the current folder.
    `structure_only` reads no file's content, and `record` lists the arm for `mixkit report`.
    `reworded` and `reworded_model` replace those of `project.leaks`.
    Raises `MixkitError` if the gate cannot run: no such arm, or an eval set that is missing or empty.
    """
    request = VerifyRequest(
        real_arm_path(arm),
        tuple(map(absolute, [evals] if isinstance(evals, str | os.PathLike) else evals)),
        Arm(run_bytes=run_bytes).run_bytes,  # type: ignore[arg-type]  # settings parse and check sizes
        structure_only,
        reworded,
        reworded_model and model_name(reworded_model),
    )
    with using(runtime) as given, _with_state_outside(request.arm, given) as running:
        evidence = gather_evidence(request, project or project_here(), running)
        if record:
            save_request(running.state, request, bool(evidence.manifest or evidence.manifest_error))
    verdict = _run_checks(evidence)
    return GateResult(**vars(verdict), _passed=_verified_arm(evidence) if verdict.ok else None)


def real_arm_path(arm: PathLike) -> str:
    """Give the real path of an arm's folder, which must exist and be readable."""
    if not os.path.isdir(arm):
        cause = "not a folder" if os.path.exists(arm) else "no such folder"
        raise MixkitError(f"{cause}.", "Give the folder that the trainer will read.", path=arm)
    if not os.access(arm, os.R_OK | os.X_OK):
        raise MixkitError("permission denied.", "Run the gate as a user who may read the arm.", path=arm)
    return os.path.realpath(arm)


@contextmanager
def _with_state_outside(root: str, runtime: Runtime) -> Iterator[Runtime]:
    """Use a temporary state folder if the usual one lies in the arm, where a trainer would read it."""
    if not runtime.state.resolve().is_relative_to(root):
        yield runtime
        return
    with (
        TemporaryDirectory() as state,
        Runtime(state, jobs=runtime.workers.slots, reporter=runtime.reporter) as outside,
    ):
        yield outside


def _run_checks(evidence: Evidence) -> Verdict:
    findings: list[Finding] = []
    waived: list[Waived] = []
    assertions: dict[str, int] = {}
    skipped: dict[str, str] = {}
    for check in CHECKS:
        if reason := next(filter(None, (need.lacking(evidence) for need in check.needs)), None):
            skipped[check.name] = reason
            continue
        results = list(check.rule(evidence))
        if results:
            assertions[check.name] = len(results)
        for result in filter(None, results):
            waived.append(result) if isinstance(result, Waived) else findings.append(result)
    if unknown := evidence.held_out.unknown:
        skipped["held-out-text"] = (
            f"the sources of the held-out text of {listed(unknown)} are gone or changed"
        )
    leaked = [leak.item for leaks in evidence.content.leaks.values() for leak in leaks]
    leaked += (item for link in evidence.eval_links.values() for item in link.items)
    counted = not evidence.structure_only and not evidence.unread
    return Verdict(
        arm=evidence.tree.root,
        ok=all(finding.severity != "error" for finding in findings),
        findings=tuple(findings),
        leaked_ids=tuple(sorted(set(leaked), key=_item_order)),
        skipped=tuple(skipped),
        skipped_because=skipped,
        waived=tuple(waived),
        checks=assertions,
        files=len(evidence.names),
        text_bytes=sum(map(sum, evidence.sizes.values())) if counted else None,
        eval_items=evidence.index.items if evidence.index else 0,
        too_short_ids=tuple(evidence.index.too_short) if evidence.index else (),
        structure_only=evidence.structure_only,
        trainer=evidence.trainer_name,
        unread_files=len(evidence.unread),
        can_build_again=bool(
            evidence.manifest or configured_name(None, evidence.tree.root, evidence.project)
        ),
    )


def _item_order(item: str) -> tuple[str, int, str]:
    """Sort by set, then by number: `gsm8k:9` comes before `gsm8k:10`."""
    name, _, number = item.rpartition(":")
    return name, len(number), number


def _verified_arm(evidence: Evidence) -> VerifiedArm | None:
    if not evidence.manifest or evidence.structure_only:
        return None
    tree, content = evidence.tree, evidence.content
    return VerifiedArm(
        Path(tree.root),
        evidence.manifest,
        {
            name: () if evidence.manifest.stream else content.files[domain.folder]
            for name, domain in evidence.manifest.domains.items()
        },
        {tree.path(name): scan.text_bytes for name, scan in content.scans.items()},
    )
