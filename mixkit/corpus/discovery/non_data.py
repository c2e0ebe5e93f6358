"""Decide which of the files that a path reaches are not training data. Every command follows this rule.

`clutter` knows the names that are never data. `not_data` judges the rest by the files beside them: a script
is data among scripts, and not among shards.
"""

import math
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from mixkit.corpus.files import Problem, SourceFile, disk_bytes
from mixkit.corpus.formats.opening import first_bytes
from mixkit.corpus.formats.registry import format_of
from mixkit.corpus.formats.signatures import signature
from mixkit.corpus.formats.token_layouts import is_token_index, may_hold_ids
from mixkit.corpus.names import is_usual

NOT_TEXT = "not text"
OTHER_SPLIT = "another split than train"
ATTRIBUTE_FILE = "an attribute file"
BESIDE_TOKENS = "text beside files of tokens"

_DESCRIBES = "describes the data"
_TOKEN_INDEX = "an index of a file of tokens"
_REVISION_LETTERS = 64
_PAPERWORK = re.compile(
    r"(readme([._-][a-z]{2})?|licen[cs]e|copying|notice|citation|dataset_card|(md5|sha\d+)sums?|checksums?)"
    r"(\.(md|txt|rst|cff))?|(dataset_infos?|dataset_dict|state)\.json|_(success|metadata|common_metadata)"
    r"|.*\.(md5|sha1|sha256|sha512|crc|lock)|thumbs\.db|desktop\.ini|dvc\.yaml",
    re.IGNORECASE,
)
_NEVER_DATA = {
    _DESCRIBES: _PAPERWORK,
    "made by mixkit": re.compile(
        r"mixkit(\.toml|-estimate\.json)|.+\.(manifest\.json|MANIFEST\.md)|automix-(report\.jsonl|recommendation\.json)"
    ),
    "a copy that `datasets` cached": re.compile(r"cache-[0-9a-f]{16}(_\d+_of_\d+)?\.arrow"),
    "a backup": re.compile(r".*(~|\.(bak|orig|swp))"),
    "a log": re.compile(r"wget-log(\.\d+)?|nohup\.out|slurm-[\d_]+\.(out|err)"),
}
_STAND_IN = re.compile(
    r"\.(?:(incomplete|crdownload|filepart|gstmp|aria2|!qB|!ut|dvc)"
    r"|(?:[0-9a-f]{8}\.)?(part|partial|tmp|temp|download)|(?!\d+$)[0-9a-fA-F]{8})$"
)
"""Endings of a file that stands for one to come: always, after a known ending, and after a shard's."""

_TEXT_FILE = re.compile(r"\.(txt|text|fa|fasta|fna|faa|ffn)(\.\w+)?$", re.IGNORECASE)
_PAGE = re.compile(r"\.(md|markdown|rst|tex|org|adoc|html?|xml)(\.\w+)?$", re.IGNORECASE)
_PROGRAM = re.compile(r"\.(ipynb|cfg|conf|ini|env|slurm|sbatch|bash|bat|ps1|jinja)$|(Make|Docker)file$")
_TOOL = re.compile(r"prep|download|fetch|convert|process|tokeni[sz]|extract|clean|filter|dedup")
_LOGS = re.compile(r"(^|[/_])logs?/|\.log(\.\d+)?(\.gz)?$")
_OUTPUT = re.compile(r"\.(out|err)$|(^|/)(log|stdout|stderr)(\.txt)?$")
_NOTES = re.compile(
    r"(requirements|robots|notes?|todo|change(s|log)|version|info|stats|statistics|summary|metadata|meta|"
    r"manifest|index|datasheet|schema|config|croissant|vocab|merges|tokenizer(_config)?|special_tokens_map|"
    r"added_tokens|urls?|links|files|file_?list|paths|\w+\.paths)"
    r"(\.(txt|json|jsonl|csv|tsv|md|html|bpe))?(\.gz)?",
    re.IGNORECASE,
)
_SUGGESTS_LIST = re.compile(r"url|link|list|path|file|log|manifest|index|sum|download")
_LINES = {
    "a list of files or URLs": re.compile(
        rb"\s*((wget|curl) .*|([0-9a-f]{32,} [ *]?)?(\w+://\S+|[\w./=-]+\.(jsonl?|parquet|arrow|gz|zst|xz|bz2"
        rb"|csv|txt|tar|zip|bin|npy))(\s+[\w./-]+)?)\s*"
    ),
    "a log": re.compile(
        rb"\W{0,2}(\d{4}[-/]\d\d[-/]\d\d[ T]\d\d:\d\d|(INFO|DEBUG|WARN(ING)?|ERROR)\b| *\d+%\|).*", re.DOTALL
    ),
}
_HELD_OUT = r"test|val|valid|validation|dev|eval|held_?out|holdout"
_SPLIT = re.compile(rf"(?<![a-z])(train(?:ing)?|{_HELD_OUT})(?![a-z])")
_LONE_SPLIT = re.compile(rf"(^|/)({_HELD_OUT})([-_.]?\d[^/]*|\.[^/]*|/.*)?$")
_CLEAR_SPLIT = re.compile(r"(^|/)(test|val|valid|validation|held_?out|holdout)([-_]?\d[^/]*$|\.[^/]*$|$|/)")
_NUMBERS = re.compile(r"\d[\da-f]*")

_MOST_OPENED = 256
_FEW = 16
_SMALL_BYTES = 1 << 20
_LEAST_TEXT = 250


def clutter(name: str, is_folder: bool = False) -> str | None:
    """Say why a file or folder of this name, found in a folder, is not data. None if it may be."""
    name = name.rpartition("/")[2]
    if name.startswith("."):
        return "hidden"
    if is_folder:
        return "made by a program" if name in ("__MACOSX", "__pycache__") else None
    if is_token_index(name) or name.endswith(".ds.loss"):
        return _TOKEN_INDEX
    if _stands_for(name):
        return "a DVC pointer" if name.endswith(".dvc") else "an unfinished download"
    for reason, pattern in _NEVER_DATA.items():
        if pattern.fullmatch(name):
            return reason
    return None


def _stands_for(name: str) -> str | None:
    """Return the name of the file for which this one is a pointer or a download in progress."""
    if not (found := _STAND_IN.search(name)):
        return None
    coming = name[: found.start()].removesuffix("_" if found[1] == "gstmp" else "")
    named = format_of(coming)
    return (
        coming if found[1] or (found[2] and named.known) or named.compression or not named.is_plain else None
    )


def missing_data(path: str, exists: Callable[[str], bool] = os.path.exists) -> Problem | None:
    """Report a pointer or an unfinished download whose data is not there."""
    coming = _stands_for(path)
    if not coming or (exists(coming) and not path.endswith(".aria2")):
        return None
    name = os.path.basename(coming)
    if path.endswith(".dvc"):
        cause = f"it is a DVC pointer to {name}, which is not there."
        return Problem(path, "damage", cause, "Fetch the data with `dvc pull`, or exclude it.")
    cause = f"it is an unfinished download of {name}."
    return Problem(path, "damage", cause, "Finish the download, or exclude it to do without.")


def cache_clutter(folder: str) -> str | None:
    """Say why this folder of a Hugging Face cache is not data, which is reached through one snapshot."""
    parent, name = os.path.split(folder)
    if name != "snapshots" and os.path.isdir(f"{parent}/snapshots"):
        if any(os.path.isdir(f"{parent}/{each}") for each in ("blobs", "refs")):
            return "read through the cache's snapshot"
    elif parent.endswith("/snapshots"):
        with suppress(OSError, ValueError), open(f"{parent}/../refs/main", encoding="ascii") as reference:
            main = reference.read(_REVISION_LETTERS).strip()
            if main and main != name and os.path.isdir(f"{parent}/{main}"):
                return "another revision than main"
    return None


def not_data(files: Sequence[SourceFile], has_tokenizer: bool = False) -> dict[str, str]:
    """Say, by path, why each file that only goes with a domain's data is no part of it.

    `has_tokenizer` says that the domain names a tokenizer of its own, and so is one of tokens.
    """
    rest = _by_kind(files)
    reasons: dict[str, str] = {}
    text_or_tokens = partial(_text_or_tokens, has_tokenizer)
    for rule in (_attributes, _logs_and_lists, _notes, _programs, _other_splits, text_or_tokens):
        if found := dict(rule(rest)):
            reasons |= found
            rest = _Kinds(*([file for file in kind if file.path not in found] for kind in rest))
    if arrays := {path: reason for path, reason in reasons.items() if reason == NOT_TEXT}:
        return arrays | not_data([file for file in files if file.path not in arrays])  # they were no shards
    return reasons if len(reasons) < len(files) else {}


class _Kinds(NamedTuple):
    shards: list[SourceFile]
    """Files of rows or tokens."""
    texts: list[SourceFile]
    """Plain files that are named like text, or like nothing known."""
    pages: list[SourceFile]
    programs: list[SourceFile]
    settings: list[SourceFile]
    """`.json` files of one object, and tables that are named like a description, without a field of text."""


_Reasons = Iterator[tuple[str, str]]


def _base(file: SourceFile) -> str:
    return file.name.rpartition("/")[2]


def _by_kind(files: Sequence[SourceFile]) -> _Kinds:
    kinds, opened = _Kinds([], [], [], [], []), 0
    for file in files:
        if file.format.is_plain:
            is_text = _TEXT_FILE.search(file.name) if file.format.known else not _PROGRAM.search(file.name)
            kind = kinds.texts if is_text else kinds.pages if _PAGE.search(file.name) else kinds.programs
        elif opened < _MOST_OPENED and (file.format.may_be_one_value or _NOTES.fullmatch(_base(file))):
            kind, opened = kinds.settings if _lacks_text(file) else kinds.shards, opened + 1
        else:
            kind = kinds.shards
        kind.append(file)
    return kinds


def _lacks_text(file: SourceFile) -> bool:
    head = first_bytes(file)[0].decode(errors="replace") if file.format.compression in ("", "gz") else ""
    keys = re.findall(r'"([\w ]+)" ?:', head) or re.findall(r"\w+", head.partition("\n")[0])
    may_describe = re.match(r"\s*\{\s*\n", head) or _NOTES.fullmatch(_base(file)) or _LOGS.search(file.name)
    return bool(head and may_describe) and not any(map(is_usual, keys))


def _attributes(kinds: _Kinds) -> _Reasons:
    """Find Dolma's attributes: the shards in a folder `attributes` beside one called `documents`."""
    names = {file.path: f"/{file.name}" for file in kinds.shards}
    roots = {name.partition("/documents/")[0] for name in names.values()}
    for path, name in names.items():
        root, found, _ = name.partition("/attributes/")
        if found and root in roots:
            yield path, ATTRIBUTE_FILE


def _logs_and_lists(kinds: _Kinds) -> _Reasons:
    """Find logs and lists of URLs, by name or by their first lines, unless the domain is made of them."""
    found = {
        file.path: "a log"
        for file in (*kinds.texts, *kinds.settings)
        if _LOGS.search(file.name) or (_OUTPUT.search(file.name) and file.stamp.size < _SMALL_BYTES)
    }
    texts = [file for file in kinds.texts if file.path not in found]
    if len(texts) > _MOST_OPENED:
        texts = [file for file in texts if _SUGGESTS_LIST.search(file.name.lower())][:_MOST_OPENED]
    for file in texts:
        head, is_whole = first_bytes(file) if file.format.compression in ("", "gz") else (b"", False)
        if signature(head):  # such as a pointer, which is refused
            continue
        lines = [line for line in head.splitlines()[: None if is_whole else -1] if line.strip()][:20]
        for reason, pattern in _LINES.items():
            if 5 * sum(map(bool, map(pattern.fullmatch, lines))) > 4 * len(lines):
                found[file.path] = reason
    if found:
        others = (*kinds.texts, *kinds.pages, *kinds.programs)
        rest = [file for file in others if file.path not in found and not _NOTES.fullmatch(_base(file))]
        if kinds.shards or len(rest) >= len(found) or 2 * disk_bytes(rest) > disk_bytes(others):
            yield from found.items()


def _notes(kinds: _Kinds) -> _Reasons:
    """Find the few files that describe the others, and the tables of documents beside OLMo's arrays."""
    notes = [file for file in kinds.texts if file.stamp.size < _SMALL_BYTES and _NOTES.fullmatch(_base(file))]
    other_text = disk_bytes(kinds.texts) - disk_bytes(notes)
    if len(notes) <= _FEW and (kinds.shards or disk_bytes(notes) < other_text):
        yield from ((file.path, _DESCRIBES) for file in notes)
    if kinds.shards or other_text:
        yield from ((file.path, _DESCRIBES) for file in kinds.settings if _NOTES.fullmatch(_base(file)))
    arrays = {
        file.path.removesuffix(".npy") + ".csv.gz" for file in kinds.shards if file.path.endswith(".npy")
    }
    for file in kinds.shards if arrays else ():
        if file.path in arrays and re.match(rb"\d+,\d+,", first_bytes(file)[0]):
            yield file.path, _TOKEN_INDEX


def _programs(kinds: _Kinds) -> _Reasons:
    """Find the few scripts beside a larger body of shards or text, and the few pages beside shards."""
    shard_bytes = disk_bytes(kinds.shards)
    texts = (
        file for file in kinds.texts if file.format.known or file.stamp.size > _SMALL_BYTES
    )  # else, maybe code
    data_bytes = shard_bytes + disk_bytes(texts) / 4
    if (kinds.shards or data_bytes > _LEAST_TEXT) and all(
        _TOOL.search(_base(file)) for file in kinds.programs
    ):
        data_bytes = math.inf
    for group, reason, bar in (
        (kinds.programs, "a program beside the data", data_bytes),
        (kinds.pages, _DESCRIBES, shard_bytes),
    ):
        size = disk_bytes(group)
        if 100 * size < shard_bytes or (len(group) <= _FEW and size < min(bar, _SMALL_BYTES)):
            yield from ((file.path, reason) for file in group if file.stamp.size < _SMALL_BYTES)


def _other_splits(kinds: _Kinds) -> _Reasons:
    """Find validation and test splits beside the training split, which may not be called so."""
    training, held_out = list[SourceFile](), list[SourceFile]()
    for file in (*kinds.shards, *kinds.texts):
        if words := _SPLIT.findall(file.name.lower()):
            (training if words[-1].startswith("train") else held_out).append(file)
    if len(held_out) in (0, len(kinds.shards) + len(kinds.texts)):
        return
    shapes, has_shards = set(map(_shape, training)), not all(file.format.is_plain for file in training)
    for file in held_out:
        name, is_shard = file.name.lower(), not file.format.is_plain
        if training:
            is_split = bool((is_shard and has_shards) or _LONE_SPLIT.search(name) or _shape(file) in shapes)
        else:
            is_split = bool(_CLEAR_SPLIT.search(name) if is_shard else _CLEAR_SPLIT.fullmatch(name))
        if is_split:
            yield file.path, OTHER_SPLIT


def _shape(file: SourceFile) -> str:
    """Return a name without its split, its numbers and its ending."""
    name = file.name.lower()
    stem = name if _SPLIT.search(file.own_extension.lower()) else name[: len(name) - len(file.own_extension)]
    return _NUMBERS.sub("", _SPLIT.sub("*", stem))


def _text_or_tokens(has_tokenizer: bool, kinds: _Kinds) -> _Reasons:
    """Keep one of the two. Arrays beside text are its labels, or its own tokens, which would count twice."""
    arrays = [file for file in kinds.shards if file.format.handler.holds_tokens]
    texts = (
        [file for kind in kinds for file in kind if not file.format.handler.holds_tokens] if arrays else []
    )
    if not texts:
        return
    token_bytes = disk_bytes(filter(may_hold_ids, arrays))
    if has_tokenizer or (len(arrays) == len(kinds.shards) and 10 * disk_bytes(texts) < token_bytes):
        yield from ((file.path, BESIDE_TOKENS) for file in texts)
    else:
        yield from ((file.path, NOT_TEXT) for file in arrays)
