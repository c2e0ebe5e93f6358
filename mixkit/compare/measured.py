"""Read trained models' held-out BPB as people write it down: a long table, a wide one, or nested JSON."""

import difflib
import json
import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from mixkit.arms.paths import PathLike
from mixkit.compare.comparison import Measured
from mixkit.errors import MixkitError
from mixkit.sheets import is_missing, read_sheet

_LARGEST_FILE = 10_000_000
_LARGEST_BPB = 16.0  # twice what guessing gives: a perplexity or a percentage, then
_ARM_COLUMNS = ("arm", "arm name", "model", "run", "name")
_BPB = re.compile(r"\b(bpb|bits (per )?byte)\b")
_NOT_BPB = re.compile(r"\b(train|training|std|sd|stderr|se|err|error)\b")
_FORM = 'Give the columns arm, domain and bpb, or JSON like {"ARM": {"DOMAIN": 2.31}}.'

Record = dict[str, Any]


def read_measured(path: PathLike, arms: Sequence[str], domains: Sequence[str]) -> tuple[Measured, list[str]]:
    """Read the values, and list the other names, which are passed over unless they look misspelt."""
    try:
        cells = list(_cells(_records(Path(path)), arms, domains))
        arm_of = _matched([arm for arm, *_ in cells], arms, "arm")
        domain_of = _matched([domain for _, domain, *_ in cells], domains, "domain")
        found: dict[str, dict[str, dict[object, float]]] = {}
        passed_over: dict[str, None] = {}
        for arm, domain, seed, written in cells:
            if arm not in arm_of or domain not in domain_of:
                passed_over[domain if arm in arm_of else arm] = None
                continue
            for index, value in enumerate(written if isinstance(written, list) else [written]):
                if not _is_blank(str(value).strip()):
                    seeds = found.setdefault(arm_of[arm], {}).setdefault(domain_of[domain], {})
                    if (seed, index) in seeds:
                        raise MixkitError(
                            f"{arm} on {domain} is given twice.", "Keep one value, or add a column seed."
                        )
                    seeds[seed, index] = _bpb(value, f"{arm} on {domain}")
        if not found:
            raise MixkitError(f"no BPB for any of the arms {', '.join(arms)} on {', '.join(domains)}.", _FORM)
    except MixkitError as error:
        error.path = error.path or os.fspath(path)
        raise
    measured = {
        arm: {name: list(found[arm][name].values()) for name in domains if name in found[arm]}
        for arm in found
    }
    return measured, list(passed_over)


def _records(path: Path) -> list[Record]:
    if os.path.getsize(path) > _LARGEST_FILE:
        raise MixkitError("over 10 MB, too large for a table of BPB.", _FORM)
    if path.suffix.lower() != ".json":
        columns = read_sheet(path).columns
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    try:
        content = json.loads(path.read_bytes(), object_pairs_hook=_object)
    except (ValueError, RecursionError) as error:
        raise MixkitError(f"not valid JSON ({error}).", _FORM) from None
    if (
        isinstance(content, dict)
        and len(lists := [value for value in content.values() if isinstance(value, list)]) == 1
    ):
        content = lists[0]  # rows under a key such as "results"
    if isinstance(content, dict):
        return [{"": key, **inner} for key, inner in content.items() if isinstance(inner, dict)]
    return [row for row in content if isinstance(row, dict)] if isinstance(content, list) else []


def _object(pairs: list[tuple[str, Any]]) -> Record:
    keys = [key for key, _ in pairs]
    if len(set(keys)) < len(keys):
        raise MixkitError(f"the key {max(keys, key=keys.count)!r} is given twice.", "Keep one.")
    return dict(pairs)


def _key(name: object) -> str:
    """Reduce a name to its words, without case or separators."""
    return re.sub(r"[\W_]+", " ", unicodedata.normalize("NFKC", str(name))).strip().casefold()


def _cells(
    records: list[Record], arms: Sequence[str], domains: Sequence[str]
) -> Iterator[tuple[str, str, str, Any]]:
    """Yield each arm, domain, seed and value."""
    columns = {_key(column): column for record in records for column in record}
    if not columns:
        return
    arm_column = next((columns[name] for name in _ARM_COLUMNS if name in columns), None)
    domain_column, seed_column = columns.get("domain"), columns.get("seed", "seed")
    label = next(column for column in (domain_column, arm_column, *columns.values()) if column is not None)
    labels = {_key(record.get(label)) for record in records}
    by_domain = domain_column is not None or (arm_column is None and _are_domains(labels, arms, domains))
    values = [column for key, column in columns.items() if _BPB.search(key) and not _NOT_BPB.search(key)]
    if arm_column and domain_column and len(values) != 1:
        raise MixkitError(
            f"expected one column of bits per byte among {', '.join(columns.values())}.", "Name it bpb."
        )
    for record in records:
        name, seed = str(record.get(label, "")), str(record.get(seed_column, "")).strip()
        if arm_column and domain_column:
            yield str(record.get(arm_column, "")), name, seed, record.get(values[0])
            continue
        for column, value in record.items():
            if column not in (label, seed_column):
                yield (column, name, seed, value) if by_domain else (name, column, seed, value)


def _are_domains(labels: set[str], arms: Sequence[str], domains: Sequence[str]) -> bool:
    """Whether the rows of a table without headings are domains. An arm may be named after a domain."""
    as_arms, as_domains = (len(labels & set(map(_key, names))) for names in (arms, domains))
    if as_arms == as_domains > 0:
        raise MixkitError("its rows could be arms or domains.", "Put them in a column named arm or domain.")
    return as_domains > as_arms


def _matched(written: Sequence[str], known: Sequence[str], what: str) -> dict[str, str]:
    """Find the known name for each written one, which may carry `bpb` before or after it."""
    matched = {}
    for name in dict.fromkeys(written):
        keys = (_key(name), _BPB.sub("", _key(name)).strip())
        fitting = [name.strip()] if name.strip() in known else [each for each in known if _key(each) in keys]
        if len(fitting) == 1:
            matched[name] = fitting[0]
    absent = [name for name in known if name not in matched.values()]
    for name in dict.fromkeys(written):
        if name not in matched and (close := difflib.get_close_matches(name, absent, n=1, cutoff=0.7)):
            raise MixkitError(f"there is no {what} {name!r}.", f"Did you mean {close[0]!r}?")
    return matched


def _is_blank(cell: str) -> bool:
    """Whether a value is absent. NaN and infinity are not: they show a model that diverged."""
    return is_missing(cell) and not re.search(r"(?i)nan|inf", cell)


def _bpb(written: object, place: str) -> float:
    """Parse a BPB. None runs to thousands, so a comma can only be a decimal one."""
    text = str(written).strip().replace(",", ".")
    if not re.fullmatch(r"\+?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text) or not 0 < float(text) <= _LARGEST_BPB:
        raise MixkitError(
            f"{place} is {written!r}.", f"Give bits per byte, from 0 to {_LARGEST_BPB:g}, or leave it empty."
        )
    return float(text)
