"""Load the text that arms may draw on: each domain, less its held-out text and its leaks."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import xxhash

from mixkit.arms.manifest import Dropped
from mixkit.arms.names import folder_names
from mixkit.arms.paths import PathLike
from mixkit.arms.select.converted import draw_as_unconverted
from mixkit.arms.select.held_out import draw_held_out
from mixkit.arms.select.leaked import drop_leaks
from mixkit.arms.select.slices import FileSlice, same_text, shuffled, total
from mixkit.config import EvalSet, Project, Trainer
from mixkit.corpus import Listing, list_domains, refuse, scan
from mixkit.errors import MixkitError
from mixkit.leaks import CommonText, EvalIndex, build_index, eval_sets, find_common_text
from mixkit.runtime import Runtime


@dataclass(frozen=True)
class DomainPool:
    """The text of one domain, divided into what arms may hold and what they may not."""

    files: tuple[FileSlice, ...]
    """Every file that holds text, whole."""
    slices: tuple[FileSlice, ...]
    """What an arm may hold, in the order in which it is drawn."""
    held_out: tuple[FileSlice, ...]
    withheld: tuple[FileSlice, ...]
    """`held_out`, and the same text in each file that is identical to a held-out file of any domain."""
    dropped: tuple[Dropped, ...]
    common_text: tuple[CommonText, ...] = ()
    chunk_cache: dict[object, tuple[list[FileSlice], list[FileSlice]]] = field(
        default_factory=dict, init=False, compare=False
    )
    """The chunks that run-sized arms have drawn from `slices`, kept for the next arm."""

    @cached_property
    def available_bytes(self) -> int:
        return total(self.slices)

    @cached_property
    def text_bytes(self) -> int:
        """The domain's size for pricing: with its held-out text, without its leaks."""
        return total(self.files) - sum(span.size for drop in self.dropped for span in drop.spans)


@dataclass(frozen=True)
class DataPool:
    """The pools of a project's domains, with the eval sets whose leaks were taken out."""

    project: Project
    listings: dict[str, Listing]
    domains: dict[str, DomainPool]
    evals: dict[str, EvalSet]
    index: EvalIndex | None

    @cached_property
    def digest(self) -> str:
        """A hash that changes with the text that arms can hold, and not with its place on disk."""
        digest = xxhash.xxh3_128()
        for name, pool in sorted(self.domains.items()):
            digest.update(ascii(name).encode())
            for each in (*pool.slices, *pool.held_out):
                digest.update(f"{each.scan.digest}{[tuple(span) for span in each.spans]}".encode())
        return digest.hexdigest()


def load_pool(
    project: Project, runtime: Runtime, evals: Iterable[PathLike] = (), convert: bool = False
) -> DataPool:
    """Read the project's domains once, for any number of arms. A second call finds the reads cached.

    With `convert`, files count whether or not the trainer accepts their format.
    """
    sets = eval_sets(project, evals, runtime.state)
    index = build_index(sets, runtime, project.leaks)
    listings = list_sources(project, convert, runtime)
    files = read_domains(listings, index, runtime)
    held_out = {
        name: draw_as_unconverted(files[name], project, runtime)
        if convert
        else draw_held_out(files[name], project.held_out, runtime)
        for name in files
    }
    all_held_out = [each for slices in held_out.values() for each in slices]
    domains = {}
    for name, folder in folder_names(files).items():
        common = tuple(find_common_text([each.scan for each in files[name]]))
        dropped = drop_leaks(project, name, folder, files[name], index, common, runtime) if index else []
        withheld = same_text(files[name], all_held_out)
        if not (slices := _remaining(files[name], withheld, dropped)):
            why = "all of it is eval text or held out" if files[name] else "its files hold no text"
            raise MixkitError(
                f"Domain {name} has nothing to train on: {why}.", "Correct its path, or exclude it."
            )
        domains[name] = DomainPool(
            files=tuple(files[name]),
            slices=tuple(shuffled(slices, project.seed, "draw")),
            held_out=tuple(held_out[name]),
            withheld=tuple(withheld),
            dropped=tuple(dropped),
            common_text=common,
        )
    return DataPool(project, listings, {name: domains[name] for name in files}, sets, index)


def list_sources(project: Project, convert: bool, runtime: Runtime) -> dict[str, Listing]:
    """List each domain's files, and report the cautions."""
    trainer = Trainer(tokenizer=project.trainer.tokenizer) if convert else project.trainer
    listings = list_domains(project.domains, trainer, runtime)
    for name, listing in listings.items():
        for caution in listing.cautions:
            runtime.reporter.note(f"{name}: {caution}")
    return listings


def read_domains(
    listings: Mapping[str, Listing], index: EvalIndex | None, runtime: Runtime
) -> dict[str, list[FileSlice]]:
    """Scan each domain's files, and return those that hold text."""
    scans = scan([file for listing in listings.values() for file in listing.files], runtime, index)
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
