"""Set arms side by side, and judge the models trained on them."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from mixkit.anchors.measurement import measure_domains
from mixkit.api.built import find_arms
from mixkit.arms import (
    DataPool,
    HeldOutText,
    Manifest,
    converts,
    held_out_for_any_arm,
    load_manifest,
    load_pool,
    remove_arm,
)
from mixkit.arms.paths import PathLike
from mixkit.arms.select.pool import list_sources
from mixkit.compare.comparison import Comparison, Measured, compare
from mixkit.compare.held_out import check_held_out
from mixkit.compare.measured import read_measured
from mixkit.compare.ngram_baselines import NgramBaselines, held_out_baselines
from mixkit.compare.schedule import assign_roles
from mixkit.config import Domain, Project, override
from mixkit.corpus import split_domains
from mixkit.errors import Message, MixkitError, Setting
from mixkit.runtime import Runtime, using


def compare_arms(
    project: Project,
    arms: Sequence[PathLike] = (),
    *,
    measured: PathLike | None = None,
    proxy: str | None = None,
    control: str | None = None,
    runtime: Runtime | None = None,
) -> Comparison:
    """Give each arm's shares and blended baselines: by default, of every built arm.

    Models are judged too, given their held-out BPB in the CSV or JSON file `measured`, or the `proxy`
    ("counter" or "transformer") that is to be trained on each arm's mix for `project.search.proxy_steps`.
    """
    if measured and proxy:
        both = Message(Setting("measured"), " and ", Setting("proxy"), " both give the models' BPB.")
        raise MixkitError(both, "Choose one.")
    manifests = {name: load_manifest(folder) for name, folder in find_arms(project, arms).items()}
    assign_roles(manifests, control)  # a wrong name is refused before any work
    with using(runtime) as reading, suppress(MixkitError):  # the arms' own domains then stand in
        project = split_domains(project, reading)
    project = _as_built(project, manifests)
    check_held_out(manifests)
    scores, others = read_measured(measured, list(manifests), list(project.domains)) if measured else ({}, [])
    with using(runtime) as runtime:
        if others:
            runtime.reporter.note(
                f"{measured}: no arm or domain here is called {', '.join(map(repr, others))}."
            )
        shown = {name for arm in manifests.values() for name in arm.domains}.union(*scores.values())
        domains = {name: domain for name, domain in project.domains.items() if name in shown or proxy}
        converted = any(converts(arm.trainer, arm.settings) for arm in manifests.values())
        listings = list_sources(replace(project, domains=domains), converted, runtime)
        anchors = measure_domains(listings, project.anchors, project.seed, runtime)
        held_out: dict[str, NgramBaselines] = {}
        if measured or proxy:
            pool = load_pool(
                project,
                runtime,
                convert=converted and not proxy,
                like=() if proxy else list(manifests.values()),
            )
            if proxy:
                scores, texts = _run_proxy(pool, proxy, manifests, runtime)
            else:
                texts = {name: text.fresh for name, text in held_out_for_any_arm(pool, runtime).items()}
            texts = {name: texts[name] for name in domains if texts.get(name)}
            held_out = held_out_baselines(pool, texts, anchors.protocol, runtime)
    # DNA that nobody marked as such still shows itself: it has no unseen n-grams.
    not_text = [
        name
        for name, anchor in anchors.domains.items()
        if not project.domains[name].text or any(finding.check == "needs-pin" for finding in anchor.findings)
    ]
    return compare(manifests, anchors, not_text, scores, held_out, control)


def _as_built(project: Project, manifests: Mapping[str, Manifest]) -> Project:
    """Give the project the arms' own domains, where they were built from others than it has now."""
    domains: dict[str, Domain] = {}
    for arm, manifest in manifests.items():
        for name, domain in manifest.domains.items():
            if not domains.setdefault(name, domain.settings).is_same_text(domain.settings):
                raise MixkitError(
                    f"The domain {name} of {arm} is not the text that an earlier arm calls {name}, "
                    "so the two cannot be compared on it.",
                    "Build both from the same domains.",
                )
    if all(
        name in project.domains and project.domains[name].is_same_text(domain)
        for name, domain in domains.items()
    ):
        domains = project.domains
    evals = {name: manifest.evals[name] for manifest in manifests.values() for name in manifest.evals}
    return replace(project, domains=domains, evals=evals | project.evals)


def _run_proxy(
    pool: DataPool, kind: str, manifests: Mapping[str, Manifest], runtime: Runtime
) -> tuple[Measured, dict[str, bytes]]:
    """Train the proxy on each arm's mix. Return its BPB by arm and domain, and the text that was scored.

    A short run would not get a large arm's shares, so each mix gets a run-sized arm, as in a search.
    """
    from mixkit.search import proxies
    from mixkit.search.arm_builder import ArmBuilder
    from mixkit.search.tasks import held_out_texts

    project = replace(pool.project, search=replace(pool.project.search, simulate_repeats=False))
    builder = ArmBuilder(replace(pool, project=project), runtime)
    settings = override(replace(project.search, trainer=None, method="bayesian", confirm_at=()), proxy=kind)
    if not (texts := held_out_texts(pool, runtime)):
        raise MixkitError(
            "No domain has held-out text for a proxy to be scored on.",
            Message("Give ", Setting("measured"), " instead."),
        )
    proxy = proxies.make_proxy(replace(project, search=settings, tasks={}), texts)
    scores = {}
    with runtime.reporter.progress("Proxy runs", len(manifests)) as advance:
        for name, manifest in manifests.items():
            folder = runtime.state / "compare" / name
            arm = builder.arm(manifest.byte_shares, builder.run_bytes, folder / "arm")
            try:
                metrics = proxies.run_proxy(proxy, arm, settings.proxy_steps, project.seed, folder, runtime)
            finally:
                remove_arm(folder / "arm")
            scores[name] = {domain: [metric.value] for domain, metric in metrics.items()}
            advance(1)
    return scores, {name: HeldOutText(text.data, ~text.mask).fresh for name, text in texts.items()}
