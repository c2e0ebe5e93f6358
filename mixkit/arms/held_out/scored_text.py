"""Give the held-out text for scoring, and mark the bytes that the corpus also holds elsewhere."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mixkit import stored
from mixkit.arms.held_out.sets import load_sets, save_set
from mixkit.arms.remote_sources import in_earlier_arms
from mixkit.arms.select.pool import DataPool, DomainPool, list_sources, read_domains
from mixkit.arms.select.slices import FileSlice, same_text
from mixkit.corpus import Span
from mixkit.errors import MixkitError
from mixkit.leaks.held_out_overlap import edges_of, find_overlap
from mixkit.runtime import Runtime
from mixkit.units import listed

_CHEAP_BYTES = 1_000_000_000
_SCRAP_BYTES = 16


@dataclass(frozen=True)
class HeldOutText:
    """One domain's held-out text."""

    data: bytes
    """Empty where a domain is too small to give up a line."""
    in_corpus: NDArray[np.bool_]
    """True for each byte that the corpus also holds elsewhere. Leave these out of a score."""

    @property
    def fresh(self) -> bytes:
        """The text without those bytes."""
        return np.frombuffer(self.data, np.uint8)[~self.in_corpus].tobytes()


def held_out_text(pool: DataPool, runtime: Runtime) -> dict[str, HeldOutText]:
    """Give each domain's held-out text, for arms that are drawn from this pool."""
    withheld = [each for domain in pool.domains.values() for each in domain.withheld]
    return _marked(pool, _files(pool), withheld, runtime)


def held_out_for_any_arm(pool: DataPool, runtime: Runtime) -> dict[str, HeldOutText]:
    """Hand out the held-out text for scoring any arm of the project. What is scored is final from then on.

    So the overlap is sought in all of the project's domains, and in a file that is held out in another
    domain: an arm over fewer domains may hold those. Of a remote domain, the files of every built arm count.
    """
    drawn = {name: domain.held_out_set for name, domain in pool.domains.items() if domain.held_out_set}
    unsettled = [
        name for name, domain in pool.domains.items() if name in drawn and _final(domain, runtime) is None
    ]
    files = _files(pool)
    for name, domain in pool.other_domains.items() if unsettled else ():
        with suppress(MixkitError):  # no arm can hold it now, and later its files count as new
            listings = list_sources(replace(pool.project, domains={name: domain}), pool.converted, runtime)
            files += read_domains(listings, pool.index, runtime)[name]
    if unsettled:
        digests = {each.scan.digest for each in files}
        files += {
            file.scan.digest: file
            for file in in_earlier_arms(pool, runtime)
            if file.scan.digest not in digests
        }.values()
    texts = _marked(pool, files, _own_held_out(pool), runtime)
    for name in unsettled:
        sources = {each.digest for each in drawn[name].sources}
        found = pool.domains[name].held_out + pool.domains[name].own_copies
        moved_to = {each.scan.digest for each in found} - sources  # these must be searched for each arm
        known = tuple(each.scan.digest for each in files if each.scan.digest not in moved_to)
        save_set(replace(drawn[name], known=known, overlap=tuple(edges_of(texts[name].in_corpus))), runtime)
    return texts


def validation_slices(pool: DataPool, runtime: Runtime) -> dict[str, list[FileSlice]]:
    """Hand out that text as slices of the sources, less eval text and scraps, cut between characters."""
    texts = held_out_for_any_arm(pool, runtime)
    return {name: _scored_slices(domain, texts[name]) for name, domain in pool.domains.items()}


def _scored_slices(domain: DomainPool, text: HeldOutText) -> list[FileSlice]:
    if not (kept := domain.held_out_set):
        return []
    spans: dict[str, list[Span]] = {each.digest: [] for each in kept.sources}
    for (digest, part), at in zip(kept.parts, kept.bounds, strict=False):
        edges = edges_of(~text.in_corpus[at : at + part.size])
        spans[digest] += (
            Span(*pair).shifted(part.start) for pair in zip(edges[::2], edges[1::2], strict=True)
        )
    slices = []
    for each in domain.held_out:  # one that is no source has the text of a source that has changed
        leaked = [span for drop in domain.dropped if drop.source == each.file.path for span in drop.spans]
        scored = each.only(spans.get(each.scan.digest, each.spans)).without(leaked)
        slices.append(each.only(span for span in scored.spans if span.size >= _SCRAP_BYTES))
    return [each for each in slices if each.size]


def held_out_overlap(pool: DataPool, runtime: Runtime) -> dict[str, float] | None:
    """Measure how much of each domain's held-out text the corpus holds. None if that takes a long pass."""
    domains = pool.domains.values()
    if sum(domain.text_bytes for domain in domains) > _CHEAP_BYTES and any(
        domain.held_out_set and _final(domain, runtime) is None for domain in domains
    ):
        return None
    return shares_in_corpus(_marked(pool, _files(pool), _own_held_out(pool), runtime))


def describe_overlap(shares: Mapping[str, float]) -> str:
    """Say, in one sentence, how much of each domain's held-out text the corpus also holds."""
    largest = sorted(filter(shares.get, shares), key=lambda name: -shares[name])
    if parts := [f"{name} {max(shares[name], 0.001):.1%}" for name in largest]:
        return f"Held-out text that the corpus repeats is left out of validation: {listed(parts)}."
    return "The corpus repeats none of the held-out text."


def shares_in_corpus(texts: Mapping[str, HeldOutText]) -> dict[str, float]:
    """Give the share of each domain's held-out text that the corpus also holds."""
    return {name: float(text.in_corpus.mean()) for name, text in texts.items() if text.data}


def _files(pool: DataPool) -> list[FileSlice]:
    return [each for domain in pool.domains.values() for each in domain.files]


def _own_held_out(pool: DataPool) -> list[FileSlice]:
    return [
        each
        for domain in pool.domains.values()
        for each in same_text(domain.files, domain.held_out + domain.own_copies)
    ]


def _final(domain: DomainPool, runtime: Runtime) -> NDArray[np.bool_] | None:
    """Give the overlap of a domain's text if that has been handed out, perhaps since the pool was loaded."""
    if not (kept := domain.held_out_set):
        return None
    records = [kept] if kept.overlap is not None else load_sets(runtime.state, [kept.id])
    same = (each for each in records if (each.domain, each.text) == (kept.domain, kept.text))
    return next((each.in_corpus for each in same if each.overlap is not None), None)


def _marked(
    pool: DataPool, files: Sequence[FileSlice], withheld: Sequence[FileSlice], runtime: Runtime
) -> dict[str, HeldOutText]:
    """Mark the overlap: the final one, or else that with `files` outside `withheld`, in one cached pass."""
    drawn = {name: domain.held_out_set for name, domain in pool.domains.items() if domain.held_out_set}
    final = {name: _final(pool.domains[name], runtime) for name in drawn}
    parts = {
        (name, number): text
        for name, kept in drawn.items()
        if final[name] is None
        for number, text in enumerate(kept.texts)
    }
    own = {each.file.id: each.spans for each in withheld}
    partitions = {each.file.id: each.scan.partitions for each in files}
    overlap = find_overlap(parts, [each.file for each in files], own, runtime, partitions) if parts else {}
    texts = dict.fromkeys(pool.domains, HeldOutText(b"", np.zeros(0, np.bool_)))
    for name, kept in drawn.items():
        if (mask := final[name]) is None:
            mask = np.concatenate(
                [texts[name].in_corpus, *(overlap[name, k] for k in range(len(kept.parts)))]
            )
        texts[name] = HeldOutText(kept.text, mask)
    return texts


def write_held_out(texts: Mapping[str, HeldOutText], folder: Path) -> dict[str, Path]:
    """Write one `DOMAIN.txt` each, without the overlap. A file that says anything else is never replaced."""
    kept = {name: text.fresh for name, text in texts.items()}
    paths = {name: folder / f"{name}.txt" for name in kept if kept[name]}
    for name, path in paths.items():
        if path.is_symlink() or (path.exists() and (not path.is_file() or path.read_bytes() != kept[name])):
            raise MixkitError(
                "it exists and holds other text.", "Delete it, or choose another folder.", path=path
            )
    for name, path in paths.items():
        with stored.replacing(path) as scratch:
            scratch.write_bytes(kept[name])
    return paths
