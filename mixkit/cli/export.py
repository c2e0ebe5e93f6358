"""`mixkit export`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from mixkit.cli.options import eval_option, json_option, with_project, with_runtime

if TYPE_CHECKING:
    from mixkit.config import Project
    from mixkit.runtime import Runtime


@click.command("export", short_help="Print what your trainer needs to read a verified arm.")
@click.argument("arm", type=click.Path())
@click.option(
    "--to",
    "target",
    metavar="TRAINER",
    help="folder, stream, datasets, datatrove, nanochat, litgpt, nanogpt, modded-nanogpt, megatron, "
    "levanter, marin, nanotron, olmo-core or mosaic.  [default: the arm's own]",
)
@click.option(
    "--tokenizer",
    metavar="FILE|NAME",
    help="For weights in tokens: a tokenizer.json, its folder, a Hugging Face name, or `bytes`.",
)
@click.option(
    "--tokenized", metavar="FOLDER|URL", help="Where tokenised data and caches lie.  [default: ARM.tokenized]"
)
@click.option(
    "--uploaded", metavar="URL", help="Where you have put a copy of the arm, for the trainer to read."
)
@click.option(
    "--step-tokens", metavar="N", help="Tokens in a step. Prints the schedule of all stages up to ARM."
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
    """Run the gate on ARM, a folder or a configured name, and print the trainer's own configuration for
    it. For a folder, that has weights. A share of bytes is not a share of tokens or of documents, so each is
    measured.

    \b
    Example:
      mixkit export anchored --to megatron --tokenizer tokenizer.json
    """
    from mixkit.api.export import export_weights
    from mixkit.cli import terminal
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
    click.echo(printable(export.text, keep_lines=True))
    if export.unit != "bytes":
        for name, domain in export.domains.items():
            terminal.say(
                f"{name}: {domain.share:.2%} of bytes is {domain.weight:.2%} of {export.unit} "
                f"({domain.bytes_per_unit:,.2f} bytes each)",
                err=True,
            )
    for note in export.notes:
        terminal.note(note)
    flags = (*terminal.repeated("config"), "--measured", "bpb.csv")
    terminal.next_step("train, then judge the model", "mixkit", "compare", arm, *flags)
