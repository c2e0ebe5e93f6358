"""List a domain's files, ready to be read."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeVar

from mixkit.config import Domain, Project, Trainer
from mixkit.corpus.discovery import cautions
from mixkit.corpus.discovery.cautions import NOT_ACCEPTED, Caution
from mixkit.corpus.discovery.identical_files import find_identical_files
from mixkit.corpus.discovery.non_data import ATTRIBUTE_FILE, NOT_TEXT, not_data
from mixkit.corpus.discovery.read_options import detect_read_options
from mixkit.corpus.discovery.true_formats import with_true_formats
from mixkit.corpus.discovery.walking import LeftOut, Walk, identity
from mixkit.corpus.files import Problem, SourceFile, disk_bytes, refuse
from mixkit.corpus.labels.attributes import list_attributes
from mixkit.corpus.labels.division import Division, NoRows, divide, parents_of
from mixkit.corpus.labels.shared_rows import shared_rows
from mixkit.corpus.remote.subsets import FetchedSubset
from mixkit.corpus.remote.view import remote_view
from mixkit.corpus.sample.estimates import FileSize
from mixkit.corpus.sample.sizes import errors, size_files
from mixkit.errors import Message, MixkitError, Setting, suggest
from mixkit.runtime import Runtime
from mixkit.units import count

if TYPE_CHECKING:
    from mixkit.corpus.topics import Topic

T = TypeVar("T")

_TINY_BYTES, _TINY_SHARE = 100_000, 0.002
_NARROWER = "If such rows lie in a few files, give the URL of those."


@dataclass(frozen=True)
class Listing:
    """The files of a domain that can be read, and what was left out."""

    files: tuple[SourceFile, ...]
    """Sorted by name. Some may hold no text."""
    left_out: tuple[LeftOut, ...] = ()
    cautions: tuple[Caution, ...] = ()
    sizes: tuple[FileSize, ...] = ()
    """Each file's exact size, where labelling has read them all."""
    filtered_out: int = 0
    """Rows that do not pass `where`."""
    split_from: str | None = None
    """The domain that it is a label of. The first label has what is said of that domain's whole files."""
    topic: "Topic | None" = None
    """The topic whose rows these are."""
    copied: tuple[str, ...] = ()
    """For each whole file that was left out as a copy, the name of the one that is read."""
    is_tiny: bool = False
    """Whether it is a label with too little text to be priced, and next to none of its split's."""
    remote: FetchedSubset | None = None
    """For a domain at a URL, the subset of it of which `files` are copies."""

    @property
    def is_partial(self) -> bool:
        return bool(self.remote and not self.remote.is_whole)

    def scaled(self, amounts: Iterable[float]) -> int:
        """Give the domain's total of something, from the amount in each file. It may be an estimate."""
        return self.remote.scaled(self.files, amounts) if self.remote else round(sum(amounts))

    @property
    def disk_bytes(self) -> int:
        return disk_bytes(self.files)

    @property
    def fields(self) -> dict[str, int]:
        """How many files are read by each choice of fields, such as `question+answer`."""
        return _count_fields(self.files)


_Listed = tuple[Domain, Listing]


def _count_fields(files: Iterable[SourceFile]) -> dict[str, int]:
    counts = Counter(file.reading.fields for file in files)
    return {"+".join(fields): number for fields, number in counts.most_common() if fields}


def list_domains(domains: Mapping[str, Domain], trainer: Trainer, runtime: Runtime) -> dict[str, Listing]:
    """List each domain, or raise `Unreadable` with every problem that shows without a full read.

    A domain that is split gives way to one for each label. Finding those takes a full read, which is cached.
    """
    return {name: listing for name, (_, listing) in _listed(domains, trainer, runtime).items()}


def split_domains(project: Project, runtime: Runtime) -> Project:
    """Replace each domain that is split with one for each of its labels, named `DOMAIN.LABEL`."""
    if not (split := {name: domain for name, domain in project.domains.items() if domain.is_split}):
        return project
    labels = _listed(split, Trainer(tokenizer=project.trainer.tokenizer), runtime)
    domains: dict[str, Domain] = {}
    for name, domain in project.domains.items():
        own = {
            label_name: found
            for label_name, (found, _) in labels.items()
            if label_name == f"{name}.{found.label}"
        }
        _add_domains(domains, own if name in split else {name: domain})
    return replace(project, domains=domains)


def reopen(
    domains: Mapping[str, Domain], paths: Mapping[str, Sequence[str]], tokenizer: str | None, runtime: Runtime
) -> dict[str, dict[str, SourceFile]]:
    """Open some files of labelled or filtered domains again, by path. Those that cannot be are left out."""
    opened: dict[str, dict[str, SourceFile]] = {}
    for whole in dict.fromkeys(domain.undivided for domain in domains.values()):
        own = {name: domain for name, domain in domains.items() if domain.undivided == whole}
        if not (
            present := tuple(sorted({path for name in own for path in paths[name] if os.path.exists(path)}))
        ):
            continue
        if (
            not whole.topics and not whole.is_remote
        ):  # those may have to be fitted again, which takes all the files
            own = {
                name: replace(domain, path=present, include=(), exclude=()) for name, domain in own.items()
            }
        with suppress(MixkitError):
            listings = list_domains(
                {name: own[name] for name in own if paths[name]}, Trainer(tokenizer=tokenizer), runtime
            )
            opened |= {
                name: {file.path: file for file in listing.files} for name, listing in listings.items()
            }
    return opened


def _add_domains(known: dict[str, T], more: Mapping[str, T]) -> None:
    if twice := known.keys() & more.keys():
        cause = f"{min(twice)!r} is the name of a domain, and of a label of another."
        raise MixkitError(cause, "Rename one of the two.")
    known.update(more)


def _listed(domains: Mapping[str, Domain], trainer: Trainer, runtime: Runtime) -> dict[str, _Listed]:
    """List the domains. The sample of a remote one grows while it has too few of the rows asked for."""
    if not any(domain.is_remote for domain in domains.values()):
        return _divided(domains, trainer, runtime)
    view = remote_view(runtime)
    while True:
        try:
            listed = _divided(domains, trainer, view)
            sampled = _sampled_labels(domains, listed)
            if not sum(view.widen_for_labels(domain, sizes) for domain, sizes in sampled.items()):
                return listed
        except NoRows as error:
            if not (domain := domains.get(error.domain) or _parents(domains)[error.domain]).is_remote:
                raise
            if view.widen(domain):
                continue
            if (fetched := view.fetch({error.domain: domain})[error.domain]).is_whole:
                raise
            looked = (
                f" That is in {len(fetched.places):,} of its {count(len(fetched.catalog.files), 'file')}."
            )
            raise MixkitError(error.cause + looked, f"{error.remedy} {_NARROWER}") from None


def _sampled_labels(domains: Mapping[str, Domain], listed: Mapping[str, _Listed]) -> dict[Domain, list[int]]:
    """Give the text bytes of each label in each remote sample, except where a sample defines the labels."""
    fitted = {each.objects for each in domains.values() if each.fits_labels and not each.topics_digest}
    sizes: dict[Domain, list[int]] = {}
    for domain, listing in listed.values():
        if listing.is_partial and domain.chooses_rows and domain.objects not in fitted:
            sizes.setdefault(domain.objects, []).append(sum(size.text_bytes for size in listing.sizes))
    return sizes


def _parents(domains: Mapping[str, Domain]) -> dict[str, Domain]:
    return {domain.split_from(name): domain for name, domain in domains.items()}


def _divided(domains: Mapping[str, Domain], trainer: Trainer, runtime: Runtime) -> dict[str, _Listed]:
    listings, problems = try_listing(domains, trainer, runtime)
    if found := [problem for each in problems.values() for problem in each]:
        sizes = size_files({name: listing.files for name, listing in listings.items()}, runtime)
        refuse([*found, *errors(sizes)])  # the damaged files too, in the same go
    parents = parents_of(domains, {name: listing.files for name, listing in listings.items()})
    for name, domain in domains.items():
        if domain.chooses_rows and (remote := listings[name].remote):
            parents[domain.undivided] = parents[domain.undivided]._replace(attributes=remote.attributes)
    divisions = dict(zip(parents, divide(list(parents.values()), runtime), strict=True)) if parents else {}
    listed: dict[str, _Listed] = {}
    tiny_labels: dict[Domain, set[str]] = {}
    for name, domain in domains.items():
        if domain.chooses_rows:
            division, is_first = divisions[whole := domain.undivided], whole not in tiny_labels
            if is_first:
                tiny_labels[whole] = _tiny_labels(listings[name], division)
            _add_domains(
                listed,
                dict(_label_listings(name, domain, listings[name], is_first, division, tiny_labels[whole])),
            )
        else:
            _add_domains(listed, {name: (domain, listings[name])})
    if parents:
        refuse(
            problem for _, problem in _counted_twice({name: listing for name, (_, listing) in listed.items()})
        )
    return listed


def _tiny_labels(files: Listing, division: Division) -> set[str]:
    """Find the tiny labels."""
    sizes = {
        label: replace(files, files=tuple(labelled.files)).scaled(size.text_bytes for size in labelled.sizes)
        for label, labelled in division.by_label.items()
    }
    least = min(_TINY_BYTES, _TINY_SHARE * sum(sizes.values()))
    return {label for label, size in sizes.items() if size < least}


def _label_listings(
    name: str, domain: Domain, files: Listing, is_first: bool, division: Division, tiny_labels: set[str]
) -> Iterator[tuple[str, _Listed]]:
    """Yield the domains that this one stands for. What is said of the whole `files` goes with the first."""
    if domain.label is not None and domain.label not in division.by_label:
        cause = f"Domain {name} is empty: no row has the label {domain.label!r}."
        raise NoRows(name, cause, suggest(domain.label, list(division.by_label)))
    whole = files if is_first else None
    if files.remote and files.is_partial and (domain.split_by or domain.topics):
        division = division._replace(cautions=(*division.cautions, files.remote.about_labels()))
    for label in division.by_label if domain.label is None else [domain.label]:
        labelled = division.by_label[label]
        notes = Listing((), remote=files.remote)
        if whole:
            share = files.scaled(file.stamp.size for file in files.files) / max(files.disk_bytes, 1)
            filtered_out = round(share * division.filtered_out)
            notes = replace(whole, cautions=whole.cautions + division.cautions, filtered_out=filtered_out)
        listing, whole = (
            replace(
                notes,
                files=tuple(labelled.files),
                sizes=tuple(labelled.sizes),
                split_from=domain.split_from(name) if label else None,
                topic=labelled.topic,
                is_tiny=label in tiny_labels,
            ),
            None,
        )
        settings = replace(
            domain, split_by=division.split_by, topics_digest=division.topics_digest, label=label or None
        )
        yield f"{name}.{label}" if domain.is_split else name, (settings, listing)


def try_listing(
    domains: Mapping[str, Domain], trainer: Trainer, runtime: Runtime
) -> tuple[dict[str, Listing], dict[str, list[Problem]]]:
    """List the whole files that can be read, and the problems of the others."""
    if not domains:
        remedy = Message("Pass ", Setting("domains", {"NAME": "PATH"}), ", or run `mixkit init DIR`.")
        raise MixkitError("No domain is given.", remedy)
    listings: dict[str, Listing] = {}
    problems, firsts = {}, dict[Domain, str]()
    remote = remote_view(runtime).fetch(domains)
    for name, domain in domains.items():
        files = replace(domain, split_by=(), where=None, topics=None, topics_digest=None, label=None)
        if domain.chooses_rows and (first := firsts.setdefault(files, name)) != name:
            listings[name], problems[name] = listings[first], list[Problem]()
        else:
            listings[name], problems[name] = _list(name, domain, remote.get(name), trainer, runtime)
    whole = {name: _all_files(listings[name]) for name in domains if not domains[name].chooses_rows}
    for name, problem in _counted_twice(whole):
        problems[name].append(problem)
    return listings, problems


def _list(
    name: str, domain: Domain, remote: FetchedSubset | None, trainer: Trainer, runtime: Runtime
) -> tuple[Listing, list[Problem]]:
    with runtime.reporter.progress(f"Listing the files of {name}", 0):
        walk = remote.walk() if remote else Walk(domain)
    runtime.workers.require_visible([file.path for file in walk.files])
    if beside := {
        identity(file) for files in list_attributes(() if remote else domain.attributes) for file in files
    }:
        walk.left_out += [
            LeftOut(file.name, ATTRIBUTE_FILE) for file in walk.files if identity(file) in beside
        ]
        walk.files = [file for file in walk.files if identity(file) not in beside]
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
    if copies := find_identical_files(files, runtime):
        left_out += [
            LeftOut(file.name, f"the same text as {copies[file.path]}")
            for file in files
            if file.path in copies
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
        *cautions.about_files(domain, remote.catalog.files if remote else files, left_out),
        *(remote.about_shards() if remote else cautions.about_shards(all_files)),
    )
    left_out.sort(key=lambda item: item.name)
    return Listing(
        files,
        tuple(left_out),
        notes,
        copied=(*copies.values(), *(remote.catalog.copied if remote else ())),
        remote=remote,
    ), bad


def _all_files(listing: Listing) -> Listing:
    """Give a remote domain's every file, fetched or not."""
    return Listing(tuple(listing.remote.catalog.files)) if listing.remote else listing


def _nothing_to_read(name: str, domain: Domain, left_out: list[LeftOut]) -> Problem:
    cause = f"the domain {name!r} has no file to read."
    if not left_out:
        return Problem(domain.path[0], "access", cause, "Check the path.")
    listed = ", ".join(f"{item.name} ({item.reason})" for item in left_out[:5])
    remedy = f"Left out: {listed}. To read such a file, give its name in the domain's path or include."
    if any(item.reason == NOT_ACCEPTED for item in left_out):
        remedy = Message(f"Left out: {listed}. ", cautions.ACCEPT_IT)
    return Problem(domain.path[0], "access", cause, remedy)


def _counted_twice(listings: Mapping[str, Listing]) -> Iterator[tuple[str, Problem]]:
    """Yield a problem for each two domains that share a file or a row, with the second one's name."""
    holders: dict[tuple[int, ...], list[tuple[str, SourceFile]]] = {}
    for name, listing in listings.items():
        for file in listing.files:
            holders.setdefault(identity(file), []).append((name, file))
    shared: dict[tuple[str, str], list[tuple[str, int]]] = {}
    for own in holders.values():
        for first, second, row in shared_rows(own) if len(own) > 1 else ():
            shared.setdefault((first, second), []).append((dict(own)[second].path, row))
    for (first, second), ((path, row), *others) in shared.items():
        both, files = f"is in both {first!r} and {second!r}", count(1 + len(others), "file")
        cause = (
            f"row {row} {both}, which share rows of {files}." if row else f"it {both}, which share {files}."
        )
        remedy = Message(
            "Give each a ", Setting("where"), " that no row of the other passes, or it counts twice."
        )
        yield (
            second,
            Problem(path, "overlap", cause, remedy if row else "Exclude it from one, or it counts twice."),
        )
