"""Measure listed domains: choose the windows that each needs, and combine their scores."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from mixkit.anchors.cautions import domain_findings, format_disagreement
from mixkit.anchors.placement import Layout, lay_out
from mixkit.anchors.results import (
    UNIFORM_BPB,
    AnchorProtocol,
    Anchors,
    DomainAnchor,
    Figures,
    FormatFigures,
    load_saved,
    save,
)
from mixkit.anchors.sampling import Probe, Sample, take_samples
from mixkit.anchors.statistics import easier_domains, verdict
from mixkit.anchors.sweep import sweep_sizes
from mixkit.anchors.transfer import Target, score_elsewhere
from mixkit.config import AnchorSettings
from mixkit.corpus import Caution, Listing
from mixkit.errors import MixkitError
from mixkit.runtime import Runtime


class _Request(NamedTuple):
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
    anchors, saved = survey(listings, settings, seed, runtime), None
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


def survey(
    listings: Mapping[str, Listing],
    settings: AnchorSettings,
    seed: int,
    runtime: Runtime,
    sweep: Sequence[int] = (),
    targets: Mapping[str, Target] | None = None,
) -> Anchors:
    """Measure each domain, also at the window sizes of `sweep`, and score its counters on `targets`."""
    protocol = AnchorProtocol(**vars(settings), seed=seed)
    layouts, summaries = lay_out(listings, runtime)
    price_window = min([protocol.window, *(layout.text_bytes for layout in layouts.values())])
    probes = {
        request: probe
        for name, layout in layouts.items()
        for request, probe in _probes(name, layout, protocol, price_window)
    }
    samples, remembered = take_samples(probes, protocol, runtime)
    own = {name: _Request(name, None, _own_size(layout, protocol)) for name, layout in layouts.items()}
    if reused := [name for name, request in own.items() if request in remembered]:
        runtime.reporter.note(f"Reusing the saved anchors of {', '.join(reused)}: the files are unchanged.")
    easier = easier_domains({name: samples[request].figures for name, request in own.items()})
    swept = sweep_sizes(layouts, sweep, protocol, runtime)
    elsewhere = score_elsewhere(layouts, targets or {}, protocol, runtime)
    domains = {}
    for name, layout in layouts.items():
        sample, priced = samples[own[name]], samples[_Request(name, None, price_window)].figures
        formats, disagreements = _compare_formats(own[name], layout, protocol, samples)
        anchor = DomainAnchor(
            **vars(summaries[name]),
            **vars(sample.figures),
            files_digest=layout.digest,
            price=priced.bpb * priced.unseen,
            uniform_bpb=UNIFORM_BPB,
            verdict=verdict(sample.figures, sample.modes),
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


def _own_size(layout: Layout, protocol: AnchorProtocol) -> int:
    return min(protocol.window, layout.text_bytes)


def _probes(
    name: str, layout: Layout, protocol: AnchorProtocol, price_window: int
) -> Iterator[tuple[_Request, Probe]]:
    own = _own_size(layout, protocol)
    for size in {own, price_window}:
        yield _Request(name, None, size), Probe(layout, size, modes=size == own and not protocol.front)
    if len(layout.formats) > 1:
        largest_name, largest = next(iter(layout.formats.items()))
        for format_name, part in layout.formats.items():
            size = _own_size(part, protocol)
            yield _Request(name, format_name, size), Probe(part, size)
            yield _Request(name, largest_name, size), Probe(largest, size)


def _compare_formats(
    whole: _Request, layout: Layout, protocol: AnchorProtocol, samples: Mapping[_Request, Sample]
) -> tuple[dict[str, FormatFigures], list[Caution]]:
    def figures(format_name: str, size: int) -> Figures:
        request = _Request(whole.domain, format_name, size) if len(layout.formats) > 1 else whole
        return samples[request].figures

    formats, findings, largest = {}, list[Caution](), next(iter(layout.formats))
    for name, part in layout.formats.items():
        size, share = _own_size(part, protocol), part.text_bytes / layout.text_bytes
        formats[name] = FormatFigures(
            **vars(figures(name, size)), files=len(part.files), text_bytes=part.text_bytes
        )
        findings += format_disagreement(name, share, figures(name, size), largest, figures(largest, size))
    return formats, findings
