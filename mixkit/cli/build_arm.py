"""`mixkit build-arm`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from mixkit.cli import options
from mixkit.cli.status import GATE_FAILED
from mixkit.errors import Message, Setting

if TYPE_CHECKING:
    from pathlib import Path

    from mixkit.api.build_arm import BuiltArm
    from mixkit.arms import ArmPlan, Manifest
    from mixkit.config import Arm, Project
    from mixkit.runtime import Runtime

_SHARE_FLAGS = ("price", "shares", "recommendation")
_MIX_FLAGS = (*_SHARE_FLAGS, "boost", "pin", "cap", "exclude", "temperature")


@click.command()
@click.argument("names", nargs=-1, metavar="[ARM_NAME]...")
@options.corpus_option
@options.pairs_option("--share", "shares", metavar="NAME=SHARE", help="A domain's share. Shares sum to 1.")
@click.option(
    "--price",
    type=click.Choice(["anchored", "size", "uniform", "temperature", "unimax"]),
    help="The rule that sets the shares.  [default: anchored]",
)
@click.option(
    "--recommendation", metavar="FILE", help="Take the mix that estimate, search or tradeoff wrote."
)
@options.pairs_option("--boost", metavar="NAME=FACTOR", help="Multiply a domain's price.")
@options.pairs_option("--pin", metavar="NAME=SHARE", help="A domain's exact share.")
@options.pairs_option("--cap", metavar="NAME=SHARE", help="A domain's largest share.")
@click.option("--exclude", multiple=True, metavar="NAME", help="Leave a domain out.")
@click.option("--temperature", metavar="T", help="Shares follow size to the power 1/T.  [default: 2]")
@click.option(
    "--size",
    metavar="SIZE",
    help="The arm's text, such as 20GB.  [default: the recommendation's, or the most that fits]",
)
@click.option("--run-bytes", metavar="SIZE", help="Make the shares hold for a run that reads this much.")
@click.option(
    "--max-epochs", metavar="N", help="The most epochs of a domain.  [default: the recommendation's, or 1]"
)
@click.option(
    "--format", type=click.Choice(["jsonl", "parquet", "text"]), help="Write all files in one format."
)
@click.option(
    "--duplicates",
    type=click.Choice(["drop", "keep"]),
    help="Drop or keep exact duplicates.  [default: drop in a stream, keep in a folder]",
)
@options.trainer_options
@click.option(
    "--tokens", metavar="N", help="The arm's size in tokens, such as 10B. Shares then count tokens."
)
@click.option("--after", metavar="ARM", help="Build the stage after this arm, from unused text first.")
@options.eval_option
@options.reworded_options
@click.option(
    "--out",
    metavar="DIR",
    help="The arm's folder, or the parent of configured arms.  [default: arms/NAME]",
)
@click.option("--from-manifest", metavar="FILE", help="Rebuild exactly what a manifest records.")
@click.option("--again", metavar="ARM", help="Rebuild an arm in place, with today's data and settings.")
@click.option("--held-out", metavar="DIR", help="Also write each domain's held-out text to DIR.")
@click.option("--dry-run", is_flag=True, help="Show the plan and its disk space, and build nothing.")
@options.seed_option
@options.json_option
@options.with_project
@options.with_runtime
def command(
    project: Project,
    runtime: Runtime,
    names: tuple[str, ...],
    evals: tuple[str, ...],
    out: str | None,
    from_manifest: str | None,
    again: str | None,
    held_out: str | None,
    dry_run: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Write a mix as files for your trainer, and run the gate.

    With --for, the arm is one shuffled stream of text or tokens. Otherwise it is a folder of links, for a
    trainer that shuffles files. Given no name and no mix, it builds every configured arm.

    \b
    Example:
      mixkit build-arm --share code=0.3 --share web=0.7 --for nanochat --size 20GB
    """
    from dataclasses import replace
    from functools import partial

    from mixkit.api import build_arm as api
    from mixkit.api.build_again import settings_again
    from mixkit.api.verify import arm_folder
    from mixkit.arms import Manifest, check_output, converts
    from mixkit.cli import terminal
    from mixkit.cli.arm_tables import ArmScreen
    from mixkit.remote import NotFetched

    if again and (names or out or from_manifest):
        raise click.UsageError("--again names the arm and its place. Leave out what names another.")
    if from_manifest and (
        names or any(flags.values()) or terminal.repeated("trainer_name", "tokenizer_name", "reworded")
    ):
        raise click.UsageError("--from-manifest repeats an arm exactly. Leave out what describes another.")
    leaks = flags.pop("reworded"), flags.pop("reworded_model")
    if again:
        found = settings_again(project, arm_folder(project, again), options.configured())
        project, requests = found.project, [(found.name, _with_flags(found.arm, flags), found.folder)]
    else:
        requests = [] if from_manifest else _requests(project, names, out, flags)
    project = replace(project, leaks=project.leaks.overridden(*leaks))
    if held_out:
        trees = (
            [out or api.folder_beside(from_manifest)] if from_manifest else [path for *_, path in requests]
        )
        check_output(held_out, project, runtime.state, setting="held_out", evals=evals, arms=trees)

    results: list[dict[str, Any]] = []
    arms: list[ArmPlan | Manifest] = []
    given = {"evals": evals, "runtime": runtime}
    steps = [partial(_built, project, request, dry_run, bool(again), **given) for request in requests]
    if from_manifest:
        steps = [partial(_rebuilt, project, from_manifest, out, dry_run, **given)]
    with ArmScreen(len(steps)) as screen:
        for step in steps:
            try:
                path, result = step()
            except NotFetched as lacking:  # a dry run fetches no more than a sample
                results.append({"path": None, "fetch_files": lacking.files, "fetch_bytes": lacking.size})
                terminal.say(lacking.cause, err=as_json)
                continue
            arms.append(result.manifest if isinstance(result, api.BuiltArm) else result)
            results.append(_record(path, arms[-1], result))
            if not as_json:
                screen.show(path, arms[-1], result)

    if held_out and not dry_run:
        like = [arm for arm in arms if isinstance(arm, Manifest)]
        converted = any(converts(arm.trainer, arm.settings) for arm in arms)
        api.save_held_out(project, held_out, converted=converted, like=like, runtime=runtime)
    ok = dry_run or all(result["gate"].ok for result in results)
    if as_json:
        terminal.print_json({"ok": ok, "arms": results})
    if not ok:
        click.get_current_context().exit(GATE_FAILED)
    paths = [result["path"] for result in results]
    if dry_run:
        terminal.say("Next, build it: run the same command without --dry-run.", err=True)
    elif len(paths) > 1:
        terminal.next_step("see them side by side", "mixkit", "compare", *paths, *terminal.repeated("config"))
    else:
        weights = Message("Add ", Setting("target", "megatron"), " or another trainer for its weights.")
        export = ("mixkit", "export", *paths, *terminal.repeated("config", "store"))
        terminal.next_step("get your trainer's settings", *export, also=[] if arms[0].stream else [weights])


def _built(
    project: Project, request: tuple[str | None, Arm, Path], dry_run: bool, repair: bool, **given: Any
) -> tuple[Path, ArmPlan | BuiltArm]:
    from mixkit.api.build_arm import build_arm, plan_build

    name, arm, path = request
    if dry_run:
        return path, plan_build(project, arm, path, name=name, fetch=False, **given)
    return path, build_arm(
        project, arm, path, name=name, configured=options.configured(), repair=repair, **given
    )


def _rebuilt(
    project: Project, manifest: str, out: str | None, dry_run: bool, **given: Any
) -> tuple[Path, ArmPlan | BuiltArm]:
    from pathlib import Path

    from mixkit.api.build_arm import plan_rebuild, rebuild_arm

    if dry_run:
        plan, folder_beside = plan_rebuild(project, manifest, fetch=False, **given)
        return Path(out or folder_beside), plan
    built = rebuild_arm(project, manifest, out, configured=options.configured(), **given)
    return built.path, built


def _requests(
    project: Project, names: tuple[str, ...], out: str | None, flags: dict[str, Any]
) -> list[tuple[str | None, Arm, Path]]:
    """Work out each arm's name, settings and tree."""
    from dataclasses import replace
    from pathlib import Path

    from mixkit.arms.known import ARMS_FOLDER
    from mixkit.config import Arm, override
    from mixkit.errors import suggest

    described = any(flags[key] for key in _MIX_FLAGS)
    if flags["temperature"] and not flags["price"]:
        flags = {**flags, "price": "temperature"}
    names = tuple(dict.fromkeys(names or ([] if described else project.arms)))
    unknown = [name for name in names if name not in project.arms]
    if unknown and (len(names) > 1 or (project.arms and not described)):
        raise click.UsageError(f"There is no arm {unknown[0]!r}. {suggest(unknown[0], project.arms)}")
    if unknown or not names:
        name, arm = next(iter(names), None), override(Arm(), **flags)
        replace(project, arms={name or "arm": arm})  # refuses a name that no folder can have
        return [(name, arm, Path(out or ARMS_FOLDER / (name or "arm")))]

    return [(name, _with_flags(project.arms[name], flags), Path(out or ARMS_FOLDER, name)) for name in names]


def _with_flags(arm: Arm, flags: dict[str, Any]) -> Arm:
    """Apply flags on top of an arm's settings."""
    from dataclasses import replace

    from mixkit.config import Arm, override

    if any(flags[key] for key in _SHARE_FLAGS):
        arm = replace(arm, price=None, shares={}, recommendation=None, temperature=Arm.temperature)
    if flags["size"] or flags["tokens"]:
        arm = replace(arm, size=None, tokens=None)
    added = {key: getattr(arm, key) | flags[key] for key in ("boost", "pin", "cap")}
    return override(arm, **{**flags, **added, "exclude": arm.exclude + flags["exclude"]})


def _record(path: Path, arm: ArmPlan | Manifest, result: ArmPlan | BuiltArm) -> dict[str, Any]:
    from mixkit.arms import ArmPlan, manifest_path
    from mixkit.cli.verdicts import with_commands

    totals = ("name", "text_bytes", "copied_bytes", "steady_bytes", "limited_by", "notes")
    figures = (
        "folder",
        "asked",
        "achieved",
        "text_bytes",
        "copied_bytes",
        "epochs",
        "duplicates",
        "unfetched_bytes",
    )
    record = {key: getattr(arm, key) for key in totals} | {
        "path": path,
        "held_out_repeated": result.repeated,
        "domains": {
            name: {key: getattr(domain, key) for key in figures} for name, domain in arm.domains.items()
        },
    }
    if isinstance(result, ArmPlan):
        return record | {"disk_bytes": result.disk_bytes}
    return record | {"manifest": manifest_path(path), "gate": with_commands(result.gate.verdict)}
