"""`mixkit clean`."""

import click

from mixkit.cli.options import json_option, store_option


@click.command("clean")
@click.option(
    "--unused-days", type=click.INT, default=30, show_default=True, metavar="N",
    help="Drop cache entries not used for this long. 0 drops all.",
)  # fmt: skip
@store_option
@json_option
def command(unused_days: int, store: str | None, as_json: bool) -> None:
    """Delete old cache entries, and stored files that no arm uses.

    Arms, held-out text, anchors, downloaded tasks and the logs of runs stay.

    \b
    Example:
      mixkit clean --unused-days 7
    """
    from mixkit.api.clean import clean_state
    from mixkit.cli.progress import STATUS
    from mixkit.cli.terminal import TerminalReporter, print_json, say
    from mixkit.runtime import Runtime
    from mixkit.units import count, format_size

    with STATUS.shown(), Runtime(store=store, reporter=TerminalReporter()) as runtime:
        cleaned = clean_state(unused_days, runtime=runtime)
    if as_json:
        print_json(cleaned)
        return
    fetched = f"{count(cleaned.fetched_files, 'fetched file')}, " if cleaned.fetched_files else ""
    say(
        f"Freed {format_size(cleaned.freed_bytes)}: {fetched}{count(cleaned.pieces, 'cut file')} and "
        f"{count(cleaned.cache_entries + cleaned.eval_indexes, 'cached result')}."
    )
