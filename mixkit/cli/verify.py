"""`mixkit verify`."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

import click

from mixkit.cli.options import (
    eval_option,
    json_option,
    reworded_options,
    trainer_options,
    with_project,
    with_runtime,
)
from mixkit.cli.status import GATE_FAILED

if TYPE_CHECKING:
    from mixkit.config import Project
    from mixkit.gate import Verdict
    from mixkit.runtime import Runtime


class _Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Withdraw an earlier report before anything can fail, so that CI uploads no old pass."""
        words = [
            part for word in args for part in (word.split("=", 1) if word.startswith("--junit=") else [word])
        ]
        for flag, path in pairwise(words):
            if flag == "--junit" and not ctx.resilient_parsing:
                from mixkit.cli.ci_formats import withdraw_junit

                withdraw_junit(path)
        return super().parse_args(ctx, args)


@click.command("verify", cls=_Command)
@click.argument("arms", metavar="DIR...", nargs=-1, required=True, type=click.Path())
@eval_option
@trainer_options
@click.option("--run-bytes", metavar="SIZE", help="Also check that a run of this size gets the shares.")
@click.option("--structure-only", is_flag=True, help="Skip the checks that read the files' content.")
@reworded_options
@json_option
@click.option("--github", is_flag=True, help="Print the findings as GitHub Actions annotations.")
@click.option(
    "--junit",
    type=click.Path(dir_okay=False),
    help="Also write a JUnit XML report to this file.",
)
@with_project
@with_runtime
def command(
    project: Project,
    runtime: Runtime,
    arms: tuple[str, ...],
    evals: tuple[str, ...],
    run_bytes: str | None,
    structure_only: bool,
    reworded: bool | None,
    reworded_model: str | None,
    as_json: bool,
    github: bool,
    junit: str | None,
) -> None:
    """Run the gate: check files, shares, order and eval leaks.

    Each DIR is read as its trainer will read it, and need not be built by mixkit. The exit status is 0 for a
    pass, 1 for errors found, and 2 if the gate could not run.

    \b
    Example:
      mixkit verify arms/arm --eval tasks/gsm8k.jsonl
    """
    from mixkit.api.verify import arm_folder, verify_arms
    from mixkit.arms import check_output
    from mixkit.cli import ci_formats, terminal
    from mixkit.cli.verdicts import show

    if as_json and github:
        raise click.UsageError("--json and --github both print to standard output. Choose one.")
    if junit:
        ci_formats.check_junit_path(junit)
        trees = [arm_folder(project, arm) for arm in arms]
        check_output(junit, project, runtime.state, setting="junit", evals=evals, arms=trees)
    results = verify_arms(
        project,
        arms,
        evals=evals,
        run_bytes=run_bytes,
        structure_only=structure_only,
        reworded=reworded,
        reworded_model=reworded_model,
        runtime=runtime,
    )
    verdicts = [result.verdict for result in results]
    if junit:
        ci_formats.write_junit(junit, verdicts)
    if as_json:
        terminal.print_json(ci_formats.json_object(verdicts))
    else:
        for verdict in verdicts:
            (ci_formats.show_annotated if github else show)(verdict)
        _next_step(verdicts)
    if not all(verdict.ok for verdict in verdicts):
        click.get_current_context().exit(GATE_FAILED)


def _next_step(verdicts: list[Verdict]) -> None:
    from mixkit.arms import manifest_path
    from mixkit.cli.terminal import next_step, repeated
    from mixkit.cli.verdicts import arm_name

    flags = repeated(
        "evals", "run_bytes", "reworded", "reworded_model", "config", "trainer_name", "tokenizer_name"
    )
    if failed := [arm_name(verdict) for verdict in verdicts if not verdict.ok]:
        next_step("apply the fixes and check again", "mixkit", "verify", *failed, *flags)
    elif verdicts[0].structure_only:
        next_step("check the content too", "mixkit", "verify", *map(arm_name, verdicts), *flags)
    elif len(verdicts) == 1 and manifest_path(verdicts[0].arm).exists():
        export = ("mixkit", "export", arm_name(verdicts[0]), *repeated("config", "store"))
        next_step("get your trainer's settings", *export)
    else:
        next_step("train, or put the verdict on a page", "mixkit", "report", *repeated("config"))
