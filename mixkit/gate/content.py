"""Read each of an arm's files once, for its size, its digest and its leaks together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

from mixkit import corpus
from mixkit.config import Trainer
from mixkit.corpus import FileScan, Problem, ReadOptions, SourceFile
from mixkit.gate import other_fields
from mixkit.gate.shard_scans import ShardMatcher, scan_shards
from mixkit.gate.tree import Tree, folder_of
from mixkit.leaks import CommonText, EvalIndex, Leak, find_common_text
from mixkit.runtime import Runtime

_PLAIN = ReadOptions()


@dataclass(frozen=True)
class Content:
    """What reading an arm gave. Each file is in `scans` or in `problems`, unless it is empty or an index."""

    files: dict[str, tuple[SourceFile, ...]] = field(default_factory=dict)
    """By top-level folder."""
    scans: dict[str, FileScan] = field(default_factory=dict)
    problems: dict[str, Problem] = field(default_factory=dict)
    leaks: dict[str, list[Leak]] = field(default_factory=dict)
    outside_text: set[tuple[str, str]] = field(default_factory=set)
    """The file and item of each leak that is only in fields that were not taken as the text."""
    held_out: dict[str, FileScan] = field(default_factory=dict)
    """By path, the scans for held-out text, where the same read made those."""


def read_content(
    tree: Tree,
    listed: Mapping[str, ReadOptions],
    fields: Mapping[str, tuple[str, ...]],
    trainer: Trainer,
    index: EvalIndex | None,
    runtime: Runtime,
    recorded: Sequence[CommonText] = (),
    is_stream: bool = False,
    shard_matcher: ShardMatcher | None = None,
) -> Content:
    """Read `listed` files as their manifest says. For the rest, take a folder's `fields` or find them.

    `recorded` is what the builder found all over a domain. The arm may hold too little of it to tell.
    The scans of a stream hold each document's hash and size.
    """
    content, skip = Content(), len(tree.path(""))
    again: list[SourceFile] = []
    for folder, stamps in tree.files.items():
        known: list[SourceFile] = []
        unknown: list[SourceFile] = []
        for name, stamp in stamps.items():
            if stamp.size and not corpus.is_token_index(name):  # reading a kernel file may never end
                (known if name in listed else unknown).append(_file(tree, name, listed.get(name, _PLAIN)))
        settled, samples = corpus.detect_read_options(unknown, trainer, runtime, fields.get(folder, ()))
        content.problems.update((each.path[skip:], each) for each in settled if isinstance(each, Problem))
        readable = [file for file in settled if isinstance(file, SourceFile)]
        again += other_fields.beside_the_text(readable, samples.values())
        content.files[folder] = (*known, *readable)

    files = [file for group in content.files.values() for file in group]
    if shard_matcher:
        scans, held_out = scan_shards(files, runtime, shard_matcher)
        content.held_out.update(held_out)
    else:
        scans = corpus.scan(files, runtime, index, hash_one_in=int(is_stream))
    ends = list(accumulate(map(len, content.files.values()), initial=0))
    common = [
        *recorded,
        *(each for start, stop in pairwise(ends) for each in find_common_text(scans[start:stop])),
    ]
    for file, scan in zip(files, scans, strict=True):
        name = file.path[skip:]
        if problem := scan.error or (not scan.text_bytes and _lacking_field(file, trainer, runtime)):
            content.problems[name] = problem
        else:
            content.scans[name] = scan
        if scan.matches and index:
            content.leaks[name] = index.leaks(scan.matches, common)
    if index:
        unclear = [
            name for name, problem in content.problems.items() if problem.kind not in ("access", "limit")
        ]
        unclear += (name for name, scan in content.scans.items() if not scan.text_bytes)
        again += other_fields.in_full([_file(tree, name, _PLAIN) for name in unclear], runtime)
        for file, scan in zip(again, corpus.scan(again, runtime, index), strict=True):
            _add_leaks(content, file.path[skip:], index.leaks(scan.matches, common))
    return content


def _file(tree: Tree, name: str, reading: ReadOptions) -> SourceFile:
    stamp = tree.files[folder_of(name)][name]
    return SourceFile(tree.path(name), name.split("/", 1)[-1], corpus.format_of(name), stamp, reading)


def _add_leaks(content: Content, name: str, leaks: list[Leak]) -> None:
    """Add the leaks that only the search of the other fields found."""
    known = {leak.item for leak in content.leaks.get(name, ())}
    for leak in leaks:
        if leak.item not in known:
            content.leaks.setdefault(name, []).append(leak)
            if name in content.scans:
                content.outside_text.add((name, leak.item))


def _lacking_field(file: SourceFile, trainer: Trainer, runtime: Runtime) -> Problem | None:
    """The problem of a file that reads as empty only because its rows lack the recorded field."""
    (found,), _ = corpus.detect_read_options([file], trainer, runtime, file.reading.fields)
    return found if isinstance(found, Problem) else None
