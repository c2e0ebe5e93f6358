"""`mixkit init`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from mixkit.cli.options import json_option, out_option, trainer_options, with_runtime

if TYPE_CHECKING:
    from mixkit.runtime import Runtime
    from mixkit.trainer_names import TrainerName


@click.command()
@click.argument("folder", metavar="[DIR|URL]", type=click.Path(), default=".")
@out_option("mixkit.toml", "The file to write, which must not exist.")
@click.option(
    "--split-by",
    multiple=True,
    metavar="[NAME=]FIELD",
    help="Make a domain of each value of this field, in all domains or in one.",
)
@trainer_options
@json_option
@with_runtime
def command(
    folder: str,
    out: str,
    split_by: tuple[str, ...],
    trainer_name: TrainerName | None,
    tokenizer_name: str | None,
    runtime: Runtime,
    as_json: bool,
) -> None:
    """Write a mixkit.toml for a folder, bucket or data set.

    Each folder in DIR (default: .) becomes a domain, as does each loose file or run of numbered shards.
    A URL is s3://, gs:// or hf://datasets/, and only a sample of it is fetched.

    \b
    Example:
      mixkit init corpora/ --for nanogpt --tokenizer openai-community/gpt2
    """
    from mixkit.api.init import init_project
    from mixkit.cli import hints, terminal
    from mixkit.cli.inspect import show, show_cautions
    from mixkit.config import load_project

    named = {name.strip(): field for name, _, field in (each.rpartition("=") for each in split_by)}
    if len(named) < len(split_by) or ("" in named and len(named) > 1):
        raise click.BadParameter("Give one FIELD, or NAME=FIELD for each domain.", param_hint="--split-by")
    made = init_project(
        folder,
        out,
        trainer=trainer_name,
        tokenizer=tokenizer_name,
        split_by=named.get("", named),
        runtime=runtime,
    )
    if as_json:
        terminal.print_json(made)
        return
    show(made.domains, {})
    terminal.say(f"Wrote {made.path}. It can also hold your tasks, your run's size and your trainer.")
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
    for problem in made.problems:
        terminal.note(str(problem))
    same = [f"--config={out}"] * (out != "mixkit.toml") + terminal.repeated("store")
    split = hints.split_flags({name: made.label_fields[name] for name in made.domains})
    if made.problems:
        terminal.next_step("fix those files or the configuration, and check", "mixkit", "inspect", *same)
        return
    if len(made.domains) == 1 and not (split or split_by):
        terminal.note(hints.HOW_TO_SPLIT)
    hints.suggest_estimate(load_project(out), *same, *split)
