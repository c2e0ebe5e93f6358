"""Show a search's runs and its recommendation, with measured and modelled figures told apart."""

from collections.abc import Mapping

from mixkit.api.search import SearchResult
from mixkit.cli import full_scale
from mixkit.cli.terminal import say, table
from mixkit.errors import Message, Setting
from mixkit.search.recommendation import Change, Recommendation
from mixkit.search.surrogates import Interval
from mixkit.units import format_size, listed

_BOUNDS = {"floor": "At its floor", "cap": "At its cap", "fixed": "Fixed by its bounds"}


def show(result: SearchResult) -> None:
    best, lift = result.recommendation, result.recommendation.predicted_lift
    table(
        ["run", "source", "status", "score", "predicted", "expected gain"],
        (
            [row.run, row.source, row.status, *map(_figure, (row.score, row.predicted)),
             _figure(row.expected_improvement and round(row.expected_improvement, 9), 2)]
            for row in result.rows
        ),
        align="rll",
    )  # fmt: skip
    _show_mixes(best)
    rows = [[name, _figure(best.metrics[name]), *_interval(gain)] for name, gain in lift.tasks.items()]
    rows.append(["score", _figure(best.score), *_interval(lift.overall)])
    table(["task", f"run {best.run}", f"{lift.basis} lift over {best.baseline_name}", "90% interval"], rows)
    _show_changes("Each domain's held-out loss, in bits per byte", "domain", best.held_out, best)
    _show_changes("Metrics that the score leaves out", "metric", best.unscored, best)
    for bound, words in _BOUNDS.items():
        if names := [name for name, held in best.at_bounds.items() if held == bound]:
            say(f"{words}: {listed(names)}.")
    say(best.verdict, color="yellow" if lift.within_noise else "green")
    if lift.noise_in_words:
        say(lift.noise_in_words)
    if best.full_scale:
        full_scale.show(best.full_scale, "measured", lambda size: format_size(round(size)))
    say(best.scale.assumption)
    if not best.scale.target_bytes:
        say(_ask_for_size(best), color="yellow")
    if repeated := [f"{name} {times:,.2f} times" for name, times in best.scale.epochs.items() if times > 1]:
        say(f"Your run will read {listed(repeated)}.")
    if best.scale.repeats:
        each = [f"{name} {times:,.2f} times" for name, times in best.scale.repeats.items()]
        say(f"Run {best.run} repeated text: it read {listed(each)}.")
    say(f"Stopped because {best.stopped_because}.")
    if best.improvement_correlation is not None:
        say(f"Expected and measured improvement correlate at {best.improvement_correlation:.2f}.")
    say(f"Wrote {result.report_path} and {result.recommendation_path}.")


def _ask_for_size(best: Recommendation) -> Message:
    mix, corpus = best.mixes["recommended"], format_size(best.scale.corpus_bytes or 0)
    return Message(
        f"This mix fills at most {format_size(mix.largest_arm_bytes)} from the corpora's {corpus}, since "
        f"{mix.limited_by} then runs out. If your run is larger, search again with its ",
        Setting("target_bytes"), " or ", Setting("target_tokens"), ", and another ", Setting("out"), ".",
    )  # fmt: skip


def _show_mixes(best: Recommendation) -> None:
    table(
        ["domain", "share", "at", *list(best.mixes)[1:], "modelled effect of 10% more"],
        (
            [
                name,
                f"{share:.1%}",
                best.at_bounds.get(name, ""),
                *(f"{mix.ratio[name]:.1%}" for mix in list(best.mixes.values())[1:]),
                _with_margin(best.effects[name], "+.3g"),
            ]
            for name, share in best.ratio.items()
        ),
        title="Recommended mix, beside the simple baselines",
        align="lrl",
    )
    table(
        ["mix", "measured score", "runs", "modelled score", "largest arm"],
        (
            [name, _figure(mix.measured), len(mix.runs), _with_margin(mix.modelled, "#.5g"),
             format_size(mix.largest_arm_bytes)]
            for name, mix in best.mixes.items()
        ),
        title="A lower score is better, and ± is a 90% interval",
    )  # fmt: skip


def _show_changes(title: str, kind: str, changes: Mapping[str, Change], best: Recommendation) -> None:
    if changes:
        table(
            [kind, best.baseline_name, "this mix", "change", "90% interval", ""],
            (
                [name, _figure(each.baseline), _figure(each.recommended), f"{each.change:+.3g}",
                 "{:+.3g} to {:+.3g}".format(*each.interval) if each.interval else "", each.outcome]
                for name, each in changes.items()
            ),
            title=f"{title} ({next(iter(changes.values())).basis})",
            align="lrrrrl",
        )  # fmt: skip


def _figure(value: float | None, digits: int = 5) -> str:
    return "" if value is None else f"{value:#.{digits}g}"


def _interval(interval: Interval) -> tuple[str, str]:
    return f"{interval.mean:+.3g}", f"{interval.low:+.3g} to {interval.high:+.3g}"


def _with_margin(interval: Interval, form: str) -> str:
    return f"{interval.mean:{form}} ± {interval.high - interval.mean:.2g}"
