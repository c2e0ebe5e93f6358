"""Match the domains of earlier runs with today's: kept, renamed, added, removed, split, merged or revised."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from mixkit.errors import MixkitError, suggest
from mixkit.search.surrogates.earlier import EarlierRuns
from mixkit.search.surrogates.runs import Runs
from mixkit.sheets import match_names
from mixkit.units import listed


@dataclass(frozen=True)
class DomainChanges:
    """How today's domains came from the earlier ones."""

    earlier: tuple[str, ...]
    origins: dict[str, tuple[str, ...]]
    """For each of today's domains, the earlier ones that it holds all or some of."""
    revised: frozenset[str]
    """Today's domains whose text has changed."""

    @property
    def successors(self) -> dict[str, list[str]]:
        """For each earlier domain, those of today's that hold it."""
        successors: dict[str, list[str]] = {name: [] for name in self.earlier}
        for name, origins in self.origins.items():
            for origin in origins:
                successors[origin].append(name)
        return successors

    def __iter__(self) -> Iterator[str]:
        """Say each change in a few words."""
        successors = self.successors
        for name, origins in self.origins.items():
            if name in self.revised:
                yield f"{name} was revised"
            elif len(origins) != 1:
                yield f"{name} was merged from {listed(origins)}" if origins else f"{name} was added"
            elif len(successors[origins[0]]) == 1 and origins[0] != name:
                yield f"{name} was named {origins[0]}"
        for name, own in successors.items():
            if len(own) != 1:
                yield f"{name} was split into {listed(own)}" if own else f"{name} was removed"


def match_domains(
    earlier: Mapping[str, str | None],
    today: Mapping[str, str | None],
    was: Mapping[str, Sequence[str]] | None = None,
    revised: Collection[str] = (),
) -> DomainChanges:
    """Match two sets of domains, each given with a digest of its text where that is known.

    `was` and `revised` are the user's word. Then equal names match, then equal digests, and then names that
    extend one another, as `web` and `web.en` do.
    """
    origins = {name: tuple(own) for name, own in (was or {}).items()}
    _check(origins, earlier, today, revised)

    def unmatched() -> tuple[list[str], list[str]]:
        taken = {origin for own in origins.values() for origin in own}
        return [name for name in earlier if name not in taken], [
            name for name in today if name not in origins
        ]

    old, new = map(set, unmatched())
    named = match_names(list(earlier), list(today)) or {
        origin: name for name, origin in match_names(list(today), list(earlier)).items()
    }
    origins |= {name: (origin,) for origin, name in named.items() if origin in old and name in new}
    before, after = unmatched()
    by_digest = {earlier[name]: name for name in before if earlier[name]}
    origins |= {name: (by_digest.pop(today[name]),) for name in after if today[name] in by_digest}
    for whole, pieces in _wholes(*unmatched()).items():
        origins |= dict.fromkeys(pieces, (whole,))
    origins |= _wholes(*unmatched()[::-1])

    uses = Counter(origin for own in origins.values() for origin in own)
    kept = {name: own[0] for name, own in origins.items() if len(own) == 1 and uses[own[0]] == 1}
    differ = {name for name, old in kept.items() if len({today[name], earlier[old]} - {None}) == 2}
    changed = frozenset(differ - set(was or ()) | kept.keys() & revised)
    return DomainChanges(tuple(earlier), {name: origins.get(name, ()) for name in today}, changed)


def _wholes(wholes: Sequence[str], pieces: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """Find the names that two or more others extend. Each of those goes with the longest."""
    found: dict[str, list[str]] = {}
    known = set(wholes)
    for piece in pieces:
        starts = [piece[:at] for at, letter in enumerate(piece) if not letter.isalnum()]
        if whole := next(filter(known.__contains__, starts[::-1]), None):
            found.setdefault(whole, []).append(piece)
    return {whole: tuple(own) for whole, own in found.items() if len(own) > 1}


def _check(
    was: Mapping[str, Sequence[str]],
    earlier: Collection[str],
    today: Collection[str],
    revised: Collection[str],
) -> None:
    for setting, names in (("was", was), ("revised", revised)):
        for name in (name for name in names if name not in today):
            raise MixkitError(f"there is no domain {name!r}.", suggest(name, today), setting=setting)
    uses = Counter(origin for own in was.values() for origin in own)
    for name, own in was.items():
        for origin in own:
            if origin not in earlier:
                cause = f"the earlier runs have no domain {origin!r}."
                raise MixkitError(cause, suggest(origin, earlier), setting="was")
            if len(own) > 1 and uses[origin] > 1:
                cause = (
                    f"{origin!r} is both split and merged into {name!r}, so its part in that is not known."
                )
                raise MixkitError(cause, f"Leave {name!r} out: it then counts as added.", setting="was")


def lay_out(
    runs: Runs, changes: DomainChanges, sizes: Mapping[str, float], same_tasks: Collection[str]
) -> EarlierRuns:
    """Express earlier runs in components that today's mixes can be expressed in too.

    A split domain is taken to have held its pieces by their `sizes`. A merged one is taken to hold its
    pieces as the earlier runs did on average.
    """
    successors, usual = changes.successors, dict(zip(runs.domains, runs.mixes.mean(0) + 1e-9, strict=True))
    if not any(successors.values()):
        cause = f"the earlier runs mix {listed(runs.domains)}, and none of those is a domain now."
        raise MixkitError(cause, "Say which earlier domain each of today's was.", setting="was")

    def earlier_name(name: str) -> str:
        return f"{name} (earlier)" if name in changes.origins else name

    now: dict[str, dict[str, float]] = {}
    for name, origins in changes.origins.items():
        now[name] = {earlier_name(each): usual[each] for each in origins} if len(origins) > 1 else {name: 1}
    then: dict[str, dict[str, float]] = {}
    for name, own in successors.items():
        is_apart = not own or own[0] in changes.revised or len(changes.origins[own[0]]) > 1
        then[name] = {earlier_name(name): 1} if is_apart else {each: sizes[each] for each in own}
    components = tuple(
        dict.fromkeys(component for side in (now, then) for own in side.values() for component in own)
    )
    from_now, from_then = (
        np.array(
            [[own.get(component, 0) / sum(own.values()) for component in components] for own in side.values()]
        )
        for side in (now, then)
    )
    is_split = [any(len(successors[each]) > 1 for each in origins) for origins in changes.origins.values()]
    return EarlierRuns(
        replace(runs, domains=components, mixes=runs.mixes @ from_then),
        tuple(now),
        from_now,
        np.array(is_split) | (from_now @ from_then.sum(0) == 0),
        frozenset(same_tasks) - changes.revised,
    )
