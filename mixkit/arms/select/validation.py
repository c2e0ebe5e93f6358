"""Read the held-out text for scoring, and mark the bytes that the corpus also holds elsewhere."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mixkit import stored
from mixkit.arms.select.pool import DataPool
from mixkit.arms.select.slices import FileSlice, same_text, total
from mixkit.corpus import Span
from mixkit.errors import MixkitError
from mixkit.leaks import find_repeats
from mixkit.runtime import Memo, Runtime
from mixkit.seeds import fingerprint

_CHEAP_BYTES = 1_000_000_000
_REPEATED = Memo("repeated shares", dict[str, float])


@dataclass(frozen=True)
class HeldOutText:
    """One domain's held-out text."""

    data: bytes
    """Empty where a domain is too small to give up a line."""
    repeated: NDArray[np.bool_]
    """True for each byte that the corpus also holds elsewhere. Leave these out of a score."""

    @property
    def fresh(self) -> bytes:
        """The text without those bytes."""
        return np.frombuffer(self.data, np.uint8)[~self.repeated].tobytes()


def held_out_text(pool: DataPool, runtime: Runtime) -> dict[str, HeldOutText]:
    """Read each domain's held-out text, for arms that are drawn from this pool, and note its repeats."""
    texts = _find(pool, [each for domain in pool.domains.values() for each in domain.withheld], runtime)
    if any((shares := _shares(texts)).values()):
        runtime.reporter.note(describe_repeats(shares))
    return texts


def held_out_for_any_arm(pool: DataPool, runtime: Runtime) -> dict[str, HeldOutText]:
    """Read the held-out text so that it also suits an arm over fewer domains.

    Such an arm cannot know that one of its files is held out in another domain, so that copy is a repeat.
    """
    withheld = [each for domain in pool.domains.values() for each in same_text(domain.files, domain.held_out)]
    texts = _find(pool, withheld, runtime)
    runtime.cache.put(_REPEATED, [(_key(pool), _shares(texts))])
    return texts


def validation_slices(pool: DataPool, runtime: Runtime) -> dict[str, list[FileSlice]]:
    """Give each domain's scored text as slices: no repeats, eval text or scraps, and cut at characters."""
    texts, found = held_out_for_any_arm(pool, runtime), {}
    for name, domain in pool.domains.items():
        fraction = min(1, pool.project.held_out.max_size / (total(domain.held_out) or 1))
        data, at, slices = np.frombuffer(texts[name].data, np.uint8), 0, []
        for each in (_front(each, fraction) for each in domain.held_out):
            spans = []
            for span in each.spans:
                kept = ~texts[name].repeated[at : at + span.size]
                for start, stop in np.flatnonzero(np.diff(kept, prepend=False, append=False)).reshape(-1, 2):
                    size = len(data[at + start : at + stop].tobytes().decode(errors="ignore").encode())
                    spans.append(Span(int(start), int(start) + size).shifted(span.start))
                at += span.size
            leaked = [span for drop in domain.dropped if drop.source == each.file.path for span in drop.spans]
            slices.append(
                each.only(span for span in each.only(spans).without(leaked).spans if span.size > 15)
            )
        found[name] = [each for each in slices if each.size]
    return found


def repeated_shares(pool: DataPool, runtime: Runtime) -> dict[str, float] | None:
    """Measure how much of each domain's held-out text is repeated. None if that needs a long new pass."""
    (shares,) = runtime.cache.get(_REPEATED, [_key(pool)])
    if shares is None and sum(domain.text_bytes for domain in pool.domains.values()) <= _CHEAP_BYTES:
        return _shares(held_out_for_any_arm(pool, runtime))
    return shares


def describe_repeats(shares: Mapping[str, float]) -> str:
    if repeated := [f"{name} {max(share, 0.001):.1%}" for name, share in shares.items() if share]:
        return f"The corpus repeats some held-out text elsewhere, which is not scored: {', '.join(repeated)}."
    return "The corpus repeats none of the held-out text."


def _key(pool: DataPool) -> str:
    dropped = [drop.digest for domain in pool.domains.values() for drop in domain.dropped]
    return fingerprint(pool.digest, pool.project.held_out, dropped)


def _shares(texts: Mapping[str, HeldOutText]) -> dict[str, float]:
    return {name: float(text.repeated.mean()) for name, text in texts.items() if text.data}


def _find(pool: DataPool, withheld: Sequence[FileSlice], runtime: Runtime) -> dict[str, HeldOutText]:
    """Read the text, and find its repeats outside `withheld` in one cached pass over the corpus."""
    most = pool.project.held_out.max_size
    fractions = {name: min(1, most / (total(domain.held_out) or 1)) for name, domain in pool.domains.items()}
    scored = [
        (name, _front(each, fractions[name]))
        for name, domain in pool.domains.items()
        for each in domain.held_out
    ]
    read = runtime.map(
        FileSlice.read,
        [each for _, each in scored],
        label="Reading held-out text",
        cost=lambda each: each.file.stamp.size,
    )
    texts = {
        name: b"".join(text for (owner, _), text in zip(scored, read, strict=True) if owner == name)
        for name in pool.domains
    }

    pools = pool.domains.values()
    files = [each.file for domain in pools for each in domain.files]
    own = {each.file.path: each.spans for each in withheld}
    partitions = {each.file.path: each.scan.partitions for domain in pools for each in domain.files}
    repeats = find_repeats(texts, files, own, runtime, partitions)
    return {name: HeldOutText(text, repeats[name]) for name, text in texts.items()}


def write_held_out(texts: Mapping[str, HeldOutText], folder: Path) -> dict[str, Path]:
    """Write one `DOMAIN.txt` each, without the repeats. A file that says anything else is never replaced."""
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


def _front(held: FileSlice, fraction: float) -> FileSlice:
    """Keep the same fraction of each span, so that each file keeps its weight in the domain."""
    return held.only(Span(span.start, span.start + int(span.size * fraction)) for span in held.spans)
