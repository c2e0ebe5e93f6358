"""`mixkit init`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from mixkit.cli.options import json_option, out_option, trainer_options, with_runtime

if TYPE_CHECKING:
    from mixkit.runtime import Runtime
    from mixkit.trainer_names import TrainerName


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(exists=True, file_okay=False), default=".")
@out_option("mixkit.toml", "The file to write, which must not exist.")
@trainer_options
@json_option
@with_runtime
def command(
    folder: str,
    out: str,
    trainer_name: TrainerName | None,
    tokenizer_name: str | None,
    runtime: Runtime,
    as_json: bool,
) -> None:
    """Write a mixkit.toml for a folder of corpora.

    Each folder in DIR (default: .) becomes a domain, as does each loose file or run of numbered shards.

    \b
    Example:
      mixkit init corpora/ --for nanogpt --tokenizer openai-community/gpt2
    """
    from mixkit.api.init import init_project
    from mixkit.cli import terminal
    from mixkit.cli.inspect import show, show_cautions

    made = init_project(folder, out, trainer=trainer_name, tokenizer=tokenizer_name, runtime=runtime)
    if as_json:
        terminal.print_json(made)
        return
    show(made.domains)
    terminal.say(f"Wrote {made.path}.")
    show_cautions(made.domains)
    for names, remark in (
        (made.dna, "looks like DNA, so it is marked text = false"),
        (made.evals, "is taken for an eval set, by its name, and kept out of arms"),
        (made.skipped, "is left out: no text was found in it, or its name cannot be written in TOML"),
    ):
        for name in names:
            terminal.note(f"{name} {remark}.")
    for name, offers in made.label_fields.items():
        for offer in offers[:1]:
            terminal.note(f"{name}: {offer} {made.path} shows how to make a domain of each.")
    for item in made.left_out:
        terminal.note(f"{item.name} is left out: {item.reason}.")
    if not made.trainer:
        terminal.note(
            f"Name your trainer under [trainer] in {made.path}. Until then an arm is a folder of links, "
            "which suits only a trainer that shuffles files: any other reads one domain after another."
        )
    for problem in made.problems:
        terminal.note(str(problem))
    config = () if out == "mixkit.toml" else ("--config", out)
    if made.problems:
        terminal.next_step("mend those files or the configuration, and check", "mixkit", "inspect", *config)
    else:
        terminal.next_step("measure the domains", "mixkit", "anchors", *config)
