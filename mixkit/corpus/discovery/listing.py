"""List a domain's files, ready to be read."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from mixkit.config import Domain, Trainer
from mixkit.corpus.discovery import cautions
from mixkit.corpus.discovery.cautions import NOT_ACCEPTED, Caution
from mixkit.corpus.discovery.copies import find_copies
from mixkit.corpus.discovery.disguised import with_true_formats
from mixkit.corpus.discovery.non_data import NOT_TEXT, not_data
from mixkit.corpus.discovery.readings import detect_read_options
from mixkit.corpus.discovery.walking import LeftOut, Walk, identity
from mixkit.corpus.files import Problem, SourceFile, disk_bytes, refuse
from mixkit.corpus.sample.sizes import errors, size_files
from mixkit.errors import Message, MixkitError, Setting
from mixkit.runtime import Runtime
from mixkit.units import count


@dataclass(frozen=True)
class Listing:
    """The files of a domain that can be read, and what was left out."""

    files: tuple[SourceFile, ...]
    """Sorted by name. Some may hold no text."""
    left_out: tuple[LeftOut, ...] = ()
    cautions: tuple[Caution, ...] = ()

    @property
    def disk_bytes(self) -> int:
        return disk_bytes(self.files)

    @property
    def fields(self) -> dict[str, int]:
        """How many files are read by each choice of fields, such as `question+answer`."""
        return _count_fields(self.files)


def _count_fields(files: Iterable[SourceFile]) -> dict[str, int]:
    counts = Counter(file.reading.fields for file in files)
    return {"+".join(fields): number for fields, number in counts.most_common() if fields}


def list_domains(domains: Mapping[str, Domain], trainer: Trainer, runtime: Runtime) -> dict[str, Listing]:
    """List each domain, or raise `Unreadable` with every problem that shows without a full read."""
    listings, problems = try_listing(domains, trainer, runtime)
    if found := [problem for each in problems.values() for problem in each]:
        sizes = size_files({name: listing.files for name, listing in listings.items()}, runtime)
        refuse([*found, *errors(sizes)])  # the damaged files too, in the same go
    return listings


def try_listing(
    domains: Mapping[str, Domain], trainer: Trainer, runtime: Runtime
) -> tuple[dict[str, Listing], dict[str, list[Problem]]]:
    """List the files that can be read, and the problems of the others."""
    if not domains:
        remedy = Message("Pass ", Setting("domains", {"NAME": "PATH"}), ", or run `mixkit init DIR`.")
        raise MixkitError("No domain is given.", remedy)
    listings, problems = {}, {}
    for name, domain in domains.items():
        listings[name], problems[name] = _list(name, domain, trainer, runtime)
    for (first, second), paths in _shared_files(listings).items():
        cause = f"it is in both {first!r} and {second!r}, which share {count(len(paths), 'file')}."
        problems[second].append(
            Problem(paths[0], "access", cause, "Exclude it from one, or it counts twice.")
        )
    return listings, problems


def _list(name: str, domain: Domain, trainer: Trainer, runtime: Runtime) -> tuple[Listing, list[Problem]]:
    walk = Walk(domain)
    runtime.workers.require_visible([file.path for file in walk.files])
    walk.files = with_true_formats(walk.files, runtime)
    walk.leave_out(not_data(walk.files, bool(domain.tokenizer)))
    found, left_out, bad = walk.files, walk.left_out, walk.problems
    if trainer.extensions:
        left_out += [LeftOut(file.name, NOT_ACCEPTED) for file in found if not file.is_accepted(trainer)]
        found = [file for file in found if file.is_accepted(trainer)]
    detected, samples = detect_read_options(found, trainer, runtime, domain.field, domain.tokenizer or "")
    files = tuple(file for file in detected if isinstance(file, SourceFile))
    for file, problem in zip(found, detected, strict=True):
        if isinstance(problem, Problem):
            if problem.kind == "not-text" and files and file.path not in walk.named:
                left_out.append(LeftOut(file.name, NOT_TEXT))
            else:
                bad.append(problem)
    if copies := find_copies(files, runtime):
        left_out += [
            LeftOut(it.name, f"the same text as {copies[it.path]}") for it in files if it.path in copies
        ]
    all_files, files = files, tuple(file for file in files if file.path not in copies)
    if not files and not bad:
        bad.append(_nothing_to_read(name, domain, left_out))
    elif domain.field and not bad and all(file.format.is_plain for file in files):
        cause = f"the domain {name!r} names the field {domain.field[0]!r}, but has only plain files."
        bad.append(Problem(domain.path[0], "field", cause, "Remove field, or correct the files' extensions."))
    sampled = [(it, each) for i, each in samples.items() if isinstance(it := detected[i], SourceFile)]
    notes = (
        *cautions.about_fields(sampled, _count_fields(files)),
        *cautions.about_syntax(sampled, files),
        *cautions.about_files(domain, files, left_out),
        *cautions.about_shards(all_files),
    )
    return Listing(files, tuple(sorted(left_out, key=lambda item: item.name)), notes), bad


def _nothing_to_read(name: str, domain: Domain, left_out: list[LeftOut]) -> Problem:
    cause = f"the domain {name!r} has no file to read."
    if not left_out:
        return Problem(domain.path[0], "access", cause, "Check the path.")
    listed = ", ".join(f"{item.name} ({item.reason})" for item in left_out[:5])
    remedy = f"Left out: {listed}. To read such a file, give its name in the domain's path or include."
    if any(item.reason == NOT_ACCEPTED for item in left_out):
        remedy = Message(f"Left out: {listed}. ", cautions.ACCEPT_IT)
    return Problem(domain.path[0], "access", cause, remedy)


def _shared_files(listings: Mapping[str, Listing]) -> dict[tuple[str, str], list[str]]:
    owners: dict[tuple[int, ...], str] = {}
    shared: dict[tuple[str, str], list[str]] = {}
    for name, listing in listings.items():
        for file in listing.files:
            if (owner := owners.setdefault(identity(file), name)) != name:
                shared.setdefault((owner, name), []).append(file.path)
    return shared
