"""Show a search's recommendation, with measured and modelled figures told apart."""

from collections.abc import Mapping

from mixkit.api.search import SearchResult
from mixkit.cli import full_scale
from mixkit.cli.terminal import ROWS_SHOWN, first_of, percent, say, table
from mixkit.errors import Message, Setting
from mixkit.search.recommendation import Change, Recommendation, mix_name
from mixkit.units import count, format_size, listed


def show(result: SearchResult) -> None:
    best, lift = result.recommendation, result.recommendation.predicted_lift
    say(best.verdict, color="yellow" if lift.within_noise else "green")
    if lift.noise and "items" not in lift.noise:
        say(lift.noise_in_words)
    _show_mix(best)
    _show_tasks(best)
    _show_unscored(best.unscored, best.baseline_name)
    if best.full_scale:
        full_scale.show(best.full_scale, "measured", lambda size: format_size(round(size)))
    scores = (f"{mix_name(name)} {mix.modelled.mean:#.4g}" for name, mix in best.mixes.items())
    say(f"Modelled losses: {', '.join(scores)}.")
    say(best.scale.assumption)
    if not best.scale.target_bytes:
        say(_ask_for_size(best), color="yellow")
    if best.scale.repeats:
        each = [f"{name} {times:,.2f} times" for name, times in best.scale.repeats.items()]
        say(f"Run {best.run} repeated text: it read {listed(each)}.")
    failed = f" {count(best.failed_runs, 'run')} failed." if best.failed_runs else ""
    say(f"Stopped because {best.stopped_because}.{failed}")
    say(f"Wrote {result.recommendation_path}, and each run to {result.report_path}.")


def _ask_for_size(best: Recommendation) -> Message:
    mix = best.mixes["recommended"]
    return Message(
        f"This mix runs out of {mix.limited_by} at {format_size(mix.largest_arm_bytes)}. For a larger run, "
        "search again with ", Setting("target_bytes"), " or ", Setting("target_tokens"), ", and another ",
        Setting("out"), ".",
    )  # fmt: skip


def _show_mix(best: Recommendation) -> None:
    names, epochs = sorted(best.ratio, key=lambda name: -best.ratio[name]), best.scale.epochs
    headers = [
        "domain",
        "share",
        "bound" * bool(best.at_bounds),
        best.baseline_name,
        *["epochs"] * bool(epochs),
    ]
    if best.held_out:
        headers += [f"{next(iter(best.held_out.values())).basis} change in held-out BPB", ""]
    rows = (
        [
            name,
            percent(best.ratio[name]),
            best.at_bounds.get(name, ""),
            percent(best.baseline[name]),
            *([f"{epochs[name]:.2f}"] if epochs else []),
            *(_change(best.held_out[name]) if name in best.held_out else ()),
        ]
        for name in names[:ROWS_SHOWN]
    )
    cut = first_of(len(names), "largest shares")
    table(headers, rows, title=cut and f"The mix{cut}", align="lrlr" + "r" * bool(epochs) + "rl")


def _show_tasks(best: Recommendation) -> None:
    lift = best.predicted_lift
    names = sorted(lift.tasks, key=lambda name: -abs(lift.tasks[name].mean))
    rows = (
        [name, f"{best.metrics[name]:#.5g}", f"{gain.mean:+.3g}", f"{gain.low:+.3g} to {gain.high:+.3g}"]
        for name, gain in ((name, lift.tasks[name]) for name in names[:ROWS_SHOWN])
    )
    headers = ["task", f"in run {best.run}", f"{lift.basis} gain over {best.baseline_name}", "90% interval"]
    cut = first_of(len(names), "that change most")
    table(headers, rows, title=cut and f"The tasks{cut}")


def _show_unscored(changes: Mapping[str, Change], baseline: str) -> None:
    if changes:
        basis = next(iter(changes.values())).basis
        table(
            ["metric", baseline, "this mix", f"{basis} change", ""],
            (
                [name, f"{each.baseline:#.5g}", f"{each.recommended:#.5g}", *_change(each)]
                for name, each in changes.items()
            ),
            title="Metrics that the score leaves out",
            align="lrrrl",
        )


def _change(change: Change) -> tuple[str, str]:
    interval = " ({:+.2g} to {:+.2g})".format(*change.interval) if change.interval else ""
    return f"{change.change:+.3g}{interval}", change.outcome
