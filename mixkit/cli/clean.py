"""`mixkit clean`."""

import click

from mixkit.cli.options import json_option


@click.command("clean", short_help="Remove old cache entries and unused pieces.")
@click.option(
    "--unused-days", type=click.INT, default=30, show_default=True, metavar="N",
    help="Drop cache entries not used for this long. 0 drops all.",
)  # fmt: skip
@json_option
def command(unused_days: int, as_json: bool) -> None:
    """Free space in .mixkit/: old cache entries, and the pieces of search arms that no arm links to.

    Arms, held-out text, saved anchors, downloaded tasks and the logs of runs stay.

    \b
    Example:
      mixkit clean --unused-days 7
    """
    from mixkit.api.clean import clean_state
    from mixkit.cli.terminal import next_step, print_json, say
    from mixkit.units import count, format_size

    cleaned = clean_state(unused_days)
    if as_json:
        print_json(cleaned)
        return
    say(
        f"Freed {format_size(cleaned.freed_bytes)}: {count(cleaned.pieces, 'piece')} and "
        f"{count(cleaned.cache_entries + cleaned.eval_indexes, 'cached result')}."
    )
    next_step("see what the project holds", "mixkit", "report")
