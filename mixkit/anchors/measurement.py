"""Measure listed domains: choose the windows that each needs, and combine their scores.

The unseen rate falls as a window grows, so prices compare only at one size. Where a domain is smaller than a
window, every other one is also measured at that size, and all prices come from those windows. The other
figures stay those of each domain's own windows.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from mixkit.anchors.cautions import domain_findings, format_disagreement
from mixkit.anchors.placement import DomainText, size_texts
from mixkit.anchors.results import (
    UNIFORM_BPB,
    AnchorProtocol,
    Anchors,
    DomainAnchor,
    FormatScores,
    MeanScores,
    load_saved,
    save,
)
from mixkit.anchors.sampling import Measurement, WindowRequest, measure_windows
from mixkit.anchors.statistics import easier_domains, verdict
from mixkit.anchors.sweep import sweep_sizes
from mixkit.anchors.transfer import Target, score_elsewhere
from mixkit.config import AnchorSettings
from mixkit.corpus import Caution, Listing
from mixkit.errors import MixkitError
from mixkit.runtime import Runtime


class _Key(NamedTuple):
    """Which windows are wanted: of one size, from a domain or from one of its formats."""

    domain: str
    format: str | None
    """None for the whole domain."""
    size: int


def measure(
    listings: Mapping[str, Listing], settings: AnchorSettings, seed: int, runtime: Runtime
) -> Anchors:
    """Measure these domains, with prices that compare among them, and save the result.

    It replaces the saved anchors unless those already hold the same windows, and perhaps more besides.
    """
    anchors, saved = measure_domains(listings, settings, seed, runtime), None
    with suppress(MixkitError):  # a damaged file is replaced
        saved = load_saved(runtime.state)
    if not (saved and _holds(saved, anchors)):
        save(anchors, runtime)
    return anchors


def _holds(saved: Anchors, anchors: Anchors) -> bool:
    return saved.protocol == anchors.protocol and all(
        (old := saved.domains.get(name))
        and (old.files_digest, old.windows) == (new.files_digest, new.windows)
        for name, new in anchors.domains.items()
    )


def measure_domains(
    listings: Mapping[str, Listing],
    settings: AnchorSettings,
    seed: int,
    runtime: Runtime,
    sweep: Sequence[int] = (),
    targets: Mapping[str, Target] | None = None,
) -> Anchors:
    """Measure each domain, also at the window sizes of `sweep`, and score its counters on `targets`."""
    protocol = AnchorProtocol(**vars(settings), seed=seed)
    domain_texts, summaries = size_texts(listings, runtime)
    sizes = (each.text_bytes for name, each in domain_texts.items() if not listings[name].is_tiny)
    price_window = min([protocol.window, *sizes])
    requests = {
        request: asked
        for name, domain_text in domain_texts.items()
        for request, asked in _requests(name, domain_text, protocol, price_window)
    }
    samples, remembered = measure_windows(requests, protocol, runtime)
    own = {
        name: _Key(name, None, _own_size(domain_text, protocol)) for name, domain_text in domain_texts.items()
    }
    if reused := [name for name, request in own.items() if request in remembered]:
        runtime.reporter.note(f"Reusing the saved anchors of {', '.join(reused)}: the files are unchanged.")
    easier = easier_domains({name: samples[request].scores for name, request in own.items()})
    swept = sweep_sizes(domain_texts, sweep, protocol, runtime)
    elsewhere = score_elsewhere(domain_texts, targets or {}, protocol, runtime)
    domains = {}
    for name, domain_text in domain_texts.items():
        sample, priced = (
            samples[own[name]],
            samples[own[name]._replace(size=min(own[name].size, price_window))].scores,
        )
        formats, disagreements = _compare_formats(own[name], domain_text, protocol, samples)
        anchor = DomainAnchor(
            **vars(summaries[name]),
            **vars(sample.scores),
            files_digest=domain_text.digest,
            price=priced.bpb * priced.unseen,
            uniform_bpb=UNIFORM_BPB,
            verdict=verdict(sample.scores, sample.modes),
            modes=sample.modes,
            harder_than=easier[name],
            findings=(),
            formats=formats,
            windows=sample.windows,
            sweep=swept[name],
            scored_on=elsewhere[name],
        )
        findings = (*anchor.cautions, *domain_findings(anchor, protocol, price_window), *disagreements)
        domains[name] = replace(anchor, findings=findings)
    return Anchors(protocol, price_window, domains)


def _own_size(domain_text: DomainText, protocol: AnchorProtocol) -> int:
    return min(protocol.window, domain_text.text_bytes)


def _requests(
    name: str, domain_text: DomainText, protocol: AnchorProtocol, price_window: int
) -> Iterator[tuple[_Key, WindowRequest]]:
    own = _own_size(domain_text, protocol)
    for size in {own, min(own, price_window)}:
        yield (
            _Key(name, None, size),
            WindowRequest(domain_text, size, modes=size == own and not protocol.front),
        )
    if len(domain_text.formats) > 1:
        largest_name, largest = next(iter(domain_text.formats.items()))
        for format_name, part in domain_text.formats.items():
            size = _own_size(part, protocol)
            yield _Key(name, format_name, size), WindowRequest(part, size)
            yield _Key(name, largest_name, size), WindowRequest(largest, size)


def _compare_formats(
    whole: _Key, domain_text: DomainText, protocol: AnchorProtocol, samples: Mapping[_Key, Measurement]
) -> tuple[dict[str, FormatScores], list[Caution]]:
    def scores(format_name: str, size: int) -> MeanScores:
        request = _Key(whole.domain, format_name, size) if len(domain_text.formats) > 1 else whole
        return samples[request].scores

    formats, findings, largest = {}, list[Caution](), next(iter(domain_text.formats))
    for name, part in domain_text.formats.items():
        size, share = _own_size(part, protocol), part.text_bytes / domain_text.text_bytes
        formats[name] = FormatScores(
            **vars(scores(name, size)), files=len(part.files), text_bytes=part.text_bytes
        )
        findings += format_disagreement(name, share, scores(name, size), largest, scores(largest, size))
    return formats, findings
