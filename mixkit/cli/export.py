"""`mixkit export`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from mixkit.cli.options import ABOUT_TOKENIZER, eval_option, json_option, with_project, with_runtime

if TYPE_CHECKING:
    from mixkit.config import Project
    from mixkit.runtime import Runtime

_DIFFERENCE_SHOWN = 0.0001


@click.command("export")
@click.argument("arm", type=click.Path())
@click.option(
    "--to",
    "target",
    metavar="TRAINER",
    help="The trainer: folder, stream, datasets, datatrove, nanochat, litgpt, nanogpt, modded-nanogpt, "
    "megatron, levanter, marin, nanotron, olmo-core or mosaic.  [default: the arm's own]",
)
@click.option("--tokenizer", metavar="NAME", help=ABOUT_TOKENIZER)
@click.option(
    "--tokenized",
    metavar="FOLDER|URL",
    help="Where the trainer keeps tokenised data.  [default: ARM.tokenized]",
)
@click.option("--uploaded", metavar="URL", help="Have the trainer read your copy of the arm at this URL.")
@click.option(
    "--step-tokens", metavar="N", help="Print the schedule of all stages, at this many tokens a step."
)
@click.option(
    "--sequence-length", type=int, metavar="N", help="Tokens in a sequence, for Levanter's schedule."
)
@eval_option
@json_option
@with_project
@with_runtime
def command(
    project: Project,
    runtime: Runtime,
    arm: str,
    target: str | None,
    tokenizer: str | None,
    tokenized: str | None,
    uploaded: str | None,
    step_tokens: str | None,
    sequence_length: int | None,
    evals: tuple[str, ...],
    as_json: bool,
) -> None:
    """Run the gate, and print your trainer's settings for an arm.

    ARM is a path or a configured name. A folder's shares become weights in the trainer's unit.

    \b
    Example:
      mixkit export arms/arm --to megatron --tokenizer tokenizer.json
    """
    from mixkit.api.export import export_weights
    from mixkit.cli import terminal
    from mixkit.cli.hints import ADD_MEASURED
    from mixkit.units import parse_count, printable

    export = export_weights(
        project,
        arm,
        target,
        tokenizer=tokenizer,
        tokenized=tokenized,
        uploaded=uploaded,
        step_tokens=None if step_tokens is None else parse_count(step_tokens),
        sequence_length=sequence_length,
        evals=evals,
        runtime=runtime,
    )
    if as_json:
        terminal.print_json(export)
        return
    terminal.write(printable(export.text, keep_lines=True))
    differing = [
        f"{name}: {domain.share:.2%} of bytes is {domain.weight:.2%} of {export.unit} "
        f"({domain.bytes_per_unit:,.2f} bytes each)"
        for name, domain in sorted(export.domains.items(), key=lambda item: -item[1].weight)
        if abs(domain.share - domain.weight) >= _DIFFERENCE_SHOWN
    ]
    for line in differing[: terminal.ROWS_SHOWN]:
        terminal.say(line, err=True)
    if more := differing[terminal.ROWS_SHOWN :]:
        terminal.say(f"And {len(more):,} more. --json has them all.", err=True)
    for note in export.notes:
        terminal.note(note)
    compare = ("mixkit", "compare", arm, *terminal.repeated("config", "store"))
    terminal.next_step(
        "train with these settings, and see the baselines to beat", *compare, also=[ADD_MEASURED]
    )
