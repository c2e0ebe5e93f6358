"""Load the text that arms may draw on: each domain, less its held-out text, leaks and duplicates."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import xxhash

from mixkit.arms.held_out.copies import find_held_out_copies
from mixkit.arms.held_out.earlier_draws import HeldOutDraws
from mixkit.arms.held_out.sets import HeldOutSet, as_held_out, slices_of
from mixkit.arms.layouts import LAYOUTS
from mixkit.arms.manifest import Dropped, DuplicateCounts, HeldOut, Manifest, UsedText
from mixkit.arms.names import folder_names
from mixkit.arms.paths import PathLike
from mixkit.arms.select.duplicates import PoolDuplicates, counted_one_in, drops_duplicates, pool_duplicates
from mixkit.arms.select.leaked import drop_leaks
from mixkit.arms.select.remote_files import RemoteText, choose_more
from mixkit.arms.select.slices import FileSlice, by_file, same_text, shuffled, total
from mixkit.benchmarks.remote_sets import refresh_sets
from mixkit.config import Arm, Domain, EvalSet, Project, Trainer
from mixkit.corpus import Listing, list_domains, refuse, scan
from mixkit.corpus.remote.view import remote_view
from mixkit.errors import Message, MixkitError, Setting
from mixkit.leaks import CommonText, EvalIndex, build_index, eval_sets, find_common_text
from mixkit.remote import RemoteObject
from mixkit.runtime import Runtime


@dataclass(frozen=True)
class DomainPool:
    """The text of one domain, divided into what arms may hold and what they may not."""

    files: tuple[FileSlice, ...]
    """Every file that holds text, whole."""
    slices: tuple[FileSlice, ...]
    """What an arm may hold, in the order in which it is drawn."""
    held_out_set: HeldOutSet | None
    """None for a domain that is too small to give up a line."""
    held_out: tuple[FileSlice, ...]
    """Where that text lies now."""
    own_copies: tuple[FileSlice, ...]
    """Copies of it in the domain's later files, which every arm leaves out, so that they are no overlap."""
    withheld: tuple[FileSlice, ...]
    """`held_out`, and the copies of any domain's held-out text that an arm must leave out too."""
    dropped: tuple[Dropped, ...]
    common_text: tuple[CommonText, ...] = ()
    dropped_duplicates: int | None = None
    """The text bytes of the duplicates that were taken out of `slices`. None where those are kept."""
    unfetched_bytes: int = 0
    """An estimate of what a remote domain's other files would add to `slices`."""
    chunk_cache: dict[object, tuple[list[FileSlice], list[FileSlice]]] = field(
        default_factory=dict, init=False, compare=False
    )
    """The chunks that run-sized arms have drawn from `slices`, kept for the next arm."""

    @cached_property
    def available_bytes(self) -> int:
        return total(self.slices)

    @property
    def domain_bytes(self) -> int:
        """The available text of the whole domain, fetched or not."""
        return self.available_bytes + self.unfetched_bytes

    @property
    def held_out_records(self) -> tuple[HeldOut, ...]:
        """`withheld`, as a manifest records it."""
        own = {each.file.path: each.spans for each in self.held_out}
        copies = (each.without(own.get(each.file.path, ())) for each in self.withheld)
        return (*map(as_held_out, self.held_out), *(as_held_out(each, True) for each in copies if each.size))

    @cached_property
    def text_bytes(self) -> int:
        """The domain's size for pricing: with its held-out text, without its leaks and dropped copies."""
        leaked = sum(span.size for drop in self.dropped for span in drop.spans)
        return total(self.files) - leaked - (self.dropped_duplicates or 0) + self.unfetched_bytes


@dataclass(frozen=True)
class DataPool:
    """The pools of a project's domains, with the eval sets whose leaks were taken out."""

    project: Project
    listings: dict[str, Listing]
    domains: dict[str, DomainPool]
    evals: dict[str, EvalSet]
    index: EvalIndex | None
    converted: bool
    other_domains: dict[str, Domain]
    """The project's domains that were not read."""
    hashed_one_in: int = 1
    """The sample of documents whose hashes the scans hold."""
    eval_objects: tuple[RemoteObject, ...] = ()
    is_sample: bool = False
    """Whether it only sizes the domains, from a sample of the remote ones and with nothing taken out."""

    def count_duplicates(self, arm: Mapping[str, Iterable[FileSlice]]) -> dict[str, DuplicateCounts]:
        """Count each domain's duplicates, given the slices that an arm holds."""
        if any(own.dropped_duplicates is None for own in self.domains.values()):
            return _duplicates(self.domains, self.hashed_one_in).counts_in(arm)
        return {
            name: DuplicateCounts(dropped_bytes=own.dropped_duplicates) for name, own in self.domains.items()
        }

    @cached_property
    def digest(self) -> str:
        """A hash that changes with the text that arms can hold, and not with its place on disk."""
        digest = xxhash.xxh3_128()
        for name, pool in sorted(self.domains.items()):
            digest.update(ascii(name).encode())
            for each in (*pool.slices, *pool.held_out):
                digest.update(f"{each.scan.digest}{[tuple(span) for span in each.spans]}".encode())
        return digest.hexdigest()


Needs = Callable[[DataPool], Mapping[str, float]]
"""Says how many text bytes each domain must have available, given their sizes."""


def load_pool(
    project: Project,
    runtime: Runtime,
    evals: Iterable[PathLike] = (),
    convert: bool = False,
    *,
    only: Sequence[str] = (),
    like: Sequence[Manifest] = (),
    near: Sequence[Path] = (),
    arm: Arm | None = None,
    earlier: Iterable[UsedText] = (),
    needs: Needs = lambda pool: {},
) -> DataPool:
    """Read the project's domains once, for any number of arms. A second call finds the reads cached.

    With `convert`, files count whether or not the trainer accepts their format. With `only`, the other
    domains are not read. `like` and `near` say which arms' held-out text to keep, as for `HeldOutDraws`.
    The trainer and `arm` say whether duplicates are taken out. A copy that `earlier` stages hold then stays.
    Of a remote domain, files are fetched for its held-out text, and then until the pool meets `needs`.
    """
    others = {name: domain for name, domain in project.domains.items() if only and name not in only}
    project = replace(project, domains={name: project.domains[name] for name in only or project.domains})
    sets = eval_sets(project, evals, runtime.state)
    eval_objects = refresh_sets(sets, runtime)
    index = build_index(sets, runtime, project.leaks)
    drops = drops_duplicates(project.trainer, arm or Arm())
    hashes_all = drops or project.trainer.name in LAYOUTS  # a stream is cut where its documents end
    draws, view, earlier = HeldOutDraws(project, runtime, like, near), remote_view(runtime), list(earlier)
    taken: set[tuple[str, str]] = set()
    if any(domain.is_remote for domain in project.domains.values()):
        taken = draws.sources(convert) | {("", text.source) for text in earlier}
    while True:
        listings = list_domains(project.domains, reading_trainer(project, convert), view)
        one_in = 1 if hashes_all else counted_one_in(sum(each.disk_bytes for each in listings.values()))
        files = read_domains(listings, index, runtime, one_in)
        texts = {
            name: RemoteText(listing.remote, files[name])
            for name, listing in listings.items()
            if listing.remote
        }
        pool = DataPool(
            project, listings, {}, sets, index, convert, others, one_in, eval_objects=eval_objects
        )
        if any(text.fetched.subset.sample_bytes for text in texts.values()):
            sized = {name: _sized(name, own) for name, own in files.items()}
            pool = replace(pool, domains=_with_unfetched(sized, texts), is_sample=True)
        elif choose_more(project, texts, {}, {}, taken, view):
            continue  # the held-out text is drawn only once all of its files are there
        else:
            draws.within = {name: text.held_out_files(project.held_out) for name, text in texts.items()}
            domains = _domain_pools(pool, files, draws, earlier if drops else None, runtime)
            pool = replace(pool, domains=_with_unfetched(domains, texts))
        available = {name: own.available_bytes for name, own in pool.domains.items()}
        if not texts or not choose_more(project, texts, needs(pool), available, taken, view):
            _report_cautions(listings, runtime)
            return pool


def _sized(name: str, files: Sequence[FileSlice]) -> DomainPool:
    if not files:
        raise _nothing_to_train_on(name, "its files hold no text")
    return DomainPool(tuple(files), tuple(files), None, (), (), (), ())


def _with_unfetched(domains: dict[str, DomainPool], texts: Mapping[str, RemoteText]) -> dict[str, DomainPool]:
    return {
        name: replace(own, unfetched_bytes=texts[name].unfetched_bytes(own.text_bytes))
        if name in texts
        else own
        for name, own in domains.items()
    }


def _nothing_to_train_on(name: str, why: str) -> MixkitError:
    return MixkitError(f"Domain {name} has nothing to train on: {why}.", "Correct its path, or exclude it.")


def _domain_pools(
    pool: DataPool,
    files: Mapping[str, Sequence[FileSlice]],
    draws: HeldOutDraws,
    earlier: Sequence[UsedText] | None,
    runtime: Runtime,
) -> dict[str, DomainPool]:
    """Take out each domain's held-out text, its leaks and, unless `earlier` is None, its copies."""
    project, index = pool.project, pool.index
    chosen = draws.choose(files, pool.converted)
    elsewhere = [kept for name in pool.other_domains for kept in draws.fitting(name, pool.converted)[:1]]
    held_out, copies = _locate(chosen, elsewhere, files, runtime)
    own_copies = {
        name: find_held_out_copies([kept], files[name], runtime)[0]
        for name, kept in chosen.items()
        if kept.recovered and kept.overlap is None
    }
    copies += (each for slices in own_copies.values() for each in slices)
    domains = {}
    for name, folder in folder_names(files).items():
        common = tuple(find_common_text([each.scan for each in files[name]]))
        dropped = drop_leaks(project, name, folder, files[name], index, common, runtime) if index else []
        withheld = same_text(files[name], copies)
        if not (slices := _remaining(files[name], withheld, dropped)):
            why = "all of it is eval text or held out" if files[name] else "its files hold no text"
            raise _nothing_to_train_on(name, why)
        domains[name] = DomainPool(
            files=tuple(files[name]),
            slices=tuple(shuffled(slices, project.seed, "draw")),
            held_out_set=chosen.get(name),
            held_out=tuple(held_out.get(name, ())),
            own_copies=tuple(own_copies.get(name, ())),
            withheld=tuple(withheld),
            dropped=tuple(dropped),
            common_text=common,
        )
    domains = {name: domains[name] for name in files}
    if earlier is not None:
        distinct = _duplicates(domains, pool.hashed_one_in).without_duplicates(earlier)
        domains = {name: _with_only(name, own, distinct[name]) for name, own in domains.items()}
    return domains


def _duplicates(domains: Mapping[str, DomainPool], one_in: int) -> PoolDuplicates:
    return pool_duplicates({name: own.slices for name, own in domains.items()}, one_in)


def _with_only(name: str, domain: DomainPool, distinct: Sequence[FileSlice]) -> DomainPool:
    if not distinct:
        raise MixkitError(
            f"Domain {name} has nothing of its own to train on: other domains hold all of its documents.",
            Message("Exclude it, or give ", Setting("duplicates", "keep"), "."),
        )
    return replace(
        domain, slices=tuple(distinct), dropped_duplicates=domain.available_bytes - total(distinct)
    )


def _locate(
    chosen: Mapping[str, HeldOutSet],
    elsewhere: Sequence[HeldOutSet],
    files: Mapping[str, Sequence[FileSlice]],
    runtime: Runtime,
) -> tuple[dict[str, list[FileSlice]], list[FileSlice]]:
    """Find each domain's held-out text, by content where its source has changed, and all that is withheld."""
    every = [each for own in files.values() for each in own]
    held_out = {name: slices_of(kept.sources, files[name]) for name, kept in chosen.items()}
    for name, kept in chosen.items():
        if len(held_out[name]) < len(kept.sources):
            held_out[name] = by_file(
                [*held_out[name], *find_held_out_copies([kept], files[name], runtime)[0]]
            )
    final = [kept for kept in (*chosen.values(), *elsewhere) if kept.overlap is not None]
    found = (
        *held_out.values(),
        *(slices_of(kept.sources, every) for kept in final),
        *find_held_out_copies(final, every, runtime),
    )
    return held_out, [each for slices in found for each in slices]


def list_sources(project: Project, convert: bool, runtime: Runtime) -> dict[str, Listing]:
    """List each domain's files, and report the cautions."""
    listings = list_domains(project.domains, reading_trainer(project, convert), runtime)
    _report_cautions(listings, runtime)
    return listings


def reading_trainer(project: Project, convert: bool) -> Trainer:
    """Give the trainer settings by which sources are read. A converted arm takes any format."""
    return Trainer(tokenizer=project.trainer.tokenizer) if convert else project.trainer


def _report_cautions(listings: Mapping[str, Listing], runtime: Runtime) -> None:
    for name, listing in listings.items():
        for caution in listing.cautions:
            runtime.reporter.note(f"{listing.split_from or name}: {caution}")


def read_domains(
    listings: Mapping[str, Listing], index: EvalIndex | None, runtime: Runtime, hash_one_in: int = 0
) -> dict[str, list[FileSlice]]:
    """Scan each domain's files, and return those that hold text."""
    scans = scan(
        [file for listing in listings.values() for file in listing.files], runtime, index, hash_one_in
    )
    refuse(found.error for found in scans)
    remaining = iter(scans)
    return {
        name: [
            FileSlice.whole(file, found)
            for file, found in zip(listing.files, remaining, strict=False)
            if found.text_bytes
        ]
        for name, listing in listings.items()
    }


def _remaining(
    files: Iterable[FileSlice], withheld: Iterable[FileSlice], dropped: Iterable[Dropped]
) -> list[FileSlice]:
    holes = {each.file.path: each.spans for each in withheld}
    for drop in dropped:
        holes[drop.source] = holes.get(drop.source, ()) + drop.spans
    slices = (each.without(holes[each.file.path]) if each.file.path in holes else each for each in files)
    return [each for each in slices if each.size]
