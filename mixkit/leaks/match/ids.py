"""The ids of eval rows, and training rows that carry one.

An id such as `HumanEval/3` is enough by itself. A row number counts only with the name of its source.
"""

import functools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from mixkit.corpus.batch import Strings

_USUAL_FIELDS = ("id", "task_id", "uid", "source_id", "metadata.id")
_ORIGIN_FIELDS = ("source", "dataset", "split")
_ID_FIELD = re.compile(r"(?i:(?:.*[._ -])?(?:[guq]|uu|gu)?id)|.*[a-z]I[dD]")
_COUNTING_WORDS = re.compile(
    r"[\W\d_]+|(?<![a-z])(?:id|idx|index|row|line|item|record|doc|document|page|chunk|shard|data|train|sample"
    r"|example|question|problem|task|[a-z]{1,2})(?![a-z])"
)
_RANDOM = re.compile(r"(?=.{16})(?:.*?[1-9a-f]){12}")


@functools.lru_cache(4096)
def is_id_field(name: str) -> bool:
    return bool(_ID_FIELD.fullmatch(name))


def identity(record: Mapping[str, Any]) -> dict[str, str]:
    """The top-level fields of a row that may say which row it is."""
    return {
        name: " ".join(str(value).split())
        for name, value in record.items()
        if isinstance(value, str | int) and (name in _ORIGIN_FIELDS or is_id_field(name))
    }


def id_field(rows: Sequence[Mapping[str, str]]) -> str:
    """The field that tells a file's rows apart, if it has one."""
    names = sorted(filter(is_id_field, rows[0] if rows else ()), key=lambda name: name.lower() != "id")
    return next((name for name in names if 2 * len({row.get(name) for row in rows}) > len(rows)), "")


def id_key(row: Mapping[str, str], field: str) -> str:
    """What a training row must carry to be this row: the id, or `ID SOURCE SPLIT` by tabs, or nothing."""
    value = row.get(field, "")
    named = _COUNTING_WORDS.sub("", value.lower()) and (len(value) >= 24 or any(map(str.isdigit, value)))
    if named or _RANDOM.match(value.lower()):
        return value
    source, dataset, split = (row.get(name, "") for name in _ORIGIN_FIELDS)
    return f"{value}\t{source or dataset}\t{split}" if value and (source or dataset) else ""


@dataclass(frozen=True)
class IdLookup:
    fields: tuple[str, ...]
    """The fields of a training row to look at; the last three are its origin, where that is needed."""
    items: dict[bytes, list[tuple[int, bytes, bytes]]]
    """For each id: the item, its source and its split."""

    @classmethod
    def of(cls, eval_fields: Sequence[str], keys: Sequence[str]) -> "IdLookup":
        items: dict[bytes, list[tuple[int, bytes, bytes]]] = {}
        for item, key in enumerate(keys):
            if key:
                value, source, split = (*key.encode(errors="replace").split(b"\t"), b"", b"")[:3]
                items.setdefault(value, []).append((item, source, split))
        origin = _ORIGIN_FIELDS if any("\t" in key for key in keys) else ()
        return cls((*dict.fromkeys([*_USUAL_FIELDS, *eval_fields]), *origin) if items else (), items)

    def find(self, ids: Strings) -> Iterator[tuple[int, int]]:
        """The document and the item for each id of a batch that is an eval row's."""
        values = ids.data.tobytes().split(b"\n")
        if self.items.keys().isdisjoint(values):
            return
        has_origin = self.fields[-1] == _ORIGIN_FIELDS[-1]
        for document in range(len(ids.offsets) - 1):
            row = ids.data[ids.offsets[document] : ids.offsets[document + 1]].tobytes().split(b"\n")[:-1]
            source, dataset, split = row[-3:] if has_origin else (b"", b"", b"")
            for value in set(row[:-3] if has_origin else row):
                for item, its_source, its_split in self.items.get(value, ()):
                    same_split = not split or its_split in (b"", split)
                    if not its_source or (its_source == (source or dataset) and same_split):
                        yield document, item
