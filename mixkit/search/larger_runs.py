"""Run the baseline and the recommended mix at larger sizes, to say what the mix is worth in the real run.

Each size is a small search of its own, for a given mix, with its report beside the search's.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from mixkit.config import Project
from mixkit.errors import Message
from mixkit.search.extrapolation import FullScaleLift, SizedLift, extrapolate
from mixkit.search.loop import AllRunsFailed, Search, false_starts, run_search
from mixkit.search.outcome import Outcome, mean_score
from mixkit.search.proxies import Proxy
from mixkit.search.report import RunRecord, open_report
from mixkit.search.samplers.given import GivenMixSampler
from mixkit.search.setup import sized
from mixkit.seeds import fingerprint, generator
from mixkit.units import format_size

_BUDGET = 7  # a search with this many stops after two runs of each mix


def full_scale_lift(
    search: Search, records: Sequence[RunRecord], report: Path, proxy_for: Callable[[Project], Proxy]
) -> FullScaleLift | None:
    """Make or resume the runs of `confirm_at`. None if there are none, or too few measured a lift."""
    settings, reporter = search.settings, search.runtime.reporter
    outcome = Outcome.of(search.space, search.surrogate, records, settings.method == "doremi")
    if not settings.confirm_at:
        return None
    if outcome.is_baseline:
        reporter.note("The baseline is recommended, so there is no gain to confirm with larger runs.")
        return None
    sizes, ratio = _measured(search, outcome), outcome.best.ratio
    for number, (steps, preset) in enumerate(settings.larger_sizes, 1):
        own = replace(settings, proxy_steps=steps, preset=preset, proxy_runs=_BUDGET, confirm_at=())
        project = replace(search.builder.project, search=own)
        builder = replace(search.builder, pool=replace(search.builder.pool, project=project))
        setup = search.setup | sized(project) | {"mix": fingerprint(ratio)[:12]}
        larger = replace(
            search,
            settings=own,
            seed=search.seed + 1000 * number,
            sampler=GivenMixSampler(search.space, search.space.mix(ratio), "the search"),
            builder=builder,
            proxy=proxy_for(project),
            setup=setup,
            folder=search.folder / fingerprint(setup)[:8],
        )
        reporter.note(f"Running both mixes on {format_size(builder.run_bytes)}.")
        with open_report(report.with_suffix(f".{steps}-steps.jsonl")) as opened:
            opened.repair()
            budget = _BUDGET + false_starts(larger.own(opened.records))
            try:
                run_search(replace(larger, settings=replace(own, proxy_runs=budget)), opened)
            except AllRunsFailed as error:  # the search's own result still stands
                reporter.note(Message(error.cause, " This size is left out until the search is run again."))
            made = larger.own(opened.records)
            if any(record.ok for record in made):
                sizes += _measured(larger, Outcome.of(search.space, search.surrogate, made, is_given=True))
    if len(sizes) < 2:
        reporter.note("Too few runs succeeded to extrapolate the gain.")
        return None
    return extrapolate(sizes, settings.target_bytes or sizes[-1].size, generator(search.seed, "full scale"))


def _measured(search: Search, outcome: Outcome) -> list[SizedLift]:
    if outcome.lift.basis != "measured" or not outcome.contrast:
        return []
    return [SizedLift(search.builder.run_bytes, mean_score(outcome.contrast.baseline), outcome.lift.overall)]
