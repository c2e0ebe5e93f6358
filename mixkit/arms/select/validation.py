"""The held-out text as it is scored: which of its bytes a model could have seen elsewhere in the corpus."""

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
    data: bytes
    """Empty where a domain is too small to give up a line."""
    repeated: NDArray[np.bool_]
    """True for each byte that the corpus also holds elsewhere. Leave these out of a score."""

    @property
    def fresh(self) -> bytes:
        """The text without those bytes."""
        return np.frombuffer(self.data, np.uint8)[~self.repeated].tobytes()


def held_out_text(pool: DataPool, runtime: Runtime) -> dict[str, HeldOutText]:
    """Each domain's held-out text, for arms that are cut from this stock. Repeats are noted."""
    texts = _find(
        pool, [part for domain_pool in pool.domains.values() for part in domain_pool.withheld], runtime
    )
    if any((shares := _shares(texts)).values()):
        runtime.reporter.note(describe_repeats(shares))
    return texts


def held_out_for_any_arm(pool: DataPool, runtime: Runtime) -> dict[str, HeldOutText]:
    """Also for an arm over fewer domains, which cannot know that one of its files is another domain's
    held-out file too. So such a copy counts as a repeat."""
    withheld = [
        part
        for domain_pool in pool.domains.values()
        for part in same_text(domain_pool.files, domain_pool.held_out)
    ]
    texts = _find(pool, withheld, runtime)
    runtime.cache.put(_REPEATED, [(_key(pool), _shares(texts))])
    return texts


def repeated_shares(pool: DataPool, runtime: Runtime) -> dict[str, float] | None:
    """The part of each domain's slice that is repeated. None where that takes a long pass not yet made."""
    (shares,) = runtime.cache.get(_REPEATED, [_key(pool)])
    if (
        shares is None
        and sum(domain_pool.text_bytes for domain_pool in pool.domains.values()) <= _CHEAP_BYTES
    ):
        return _shares(held_out_for_any_arm(pool, runtime))
    return shares


def describe_repeats(shares: Mapping[str, float] | None) -> str:
    if shares is None:
        return "--held-out DIR writes that text for scoring, and reports how much of it the corpus repeats."
    if repeated := [f"{name} {max(share, 0.001):.1%}" for name, share in shares.items() if share]:
        return f"The corpus repeats some held-out text elsewhere, which is not scored: {', '.join(repeated)}."
    return "The corpus repeats none of the held-out text."


def _key(pool: DataPool) -> str:
    dropped = [of.digest for domain_pool in pool.domains.values() for of in domain_pool.dropped]
    return fingerprint(pool.digest, pool.project.held_out, dropped)


def _shares(texts: Mapping[str, HeldOutText]) -> dict[str, float]:
    return {name: float(text.repeated.mean()) for name, text in texts.items() if text.data}


def _find(pool: DataPool, withheld: Sequence[FileSlice], runtime: Runtime) -> dict[str, HeldOutText]:
    """One cached pass over the corpus, in which the `withheld` text does not count."""
    most = pool.project.held_out.max_size
    fractions = {name: min(1, most / (total(of.held_out) or 1)) for name, of in pool.domains.items()}
    scored = [
        (name, _front(part, fractions[name]))
        for name, domain_pool in pool.domains.items()
        for part in domain_pool.held_out
    ]
    read = runtime.map(
        FileSlice.read,
        [part for _, part in scored],
        label="Reading held-out text",
        cost=lambda part: part.file.stamp.size,
    )
    texts = {
        name: b"".join(text for (of, _), text in zip(scored, read, strict=True) if of == name)
        for name in pool.domains
    }

    pools = pool.domains.values()
    files = [part.file for domain_pool in pools for part in domain_pool.files]
    own = {part.file.path: part.spans for part in withheld}
    parts = {part.file.path: part.scan.parts for domain_pool in pools for part in domain_pool.files}
    repeats = find_repeats(texts, files, own, runtime, parts)
    return {name: HeldOutText(text, repeats[name]) for name, text in texts.items()}


def write_held_out(texts: Mapping[str, HeldOutText], folder: Path) -> dict[str, Path]:
    """One `DOMAIN.txt` each, without the repeats. A file that says anything else is never replaced."""
    kept = {name: of.fresh for name, of in texts.items()}
    paths = {name: folder / f"{name}.txt" for name in kept if kept[name]}
    for name, path in paths.items():
        if path.is_symlink() or (path.exists() and (not path.is_file() or path.read_bytes() != kept[name])):
            raise MixkitError(f"{path} exists and holds other text. Delete it, or choose another folder.")
    for name, path in paths.items():
        with stored.replacing(path) as scratch:
            scratch.write_bytes(kept[name])
    return paths


def _front(part: FileSlice, fraction: float) -> FileSlice:
    """The same fraction of each span, so that a few large files stand for the domain as they do whole."""
    return part.only(Span(span.start, span.start + int(span.size * fraction)) for span in part.spans)
