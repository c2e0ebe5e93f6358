"""Find training rows that carry an eval row's id.

An id such as `HumanEval/3` is enough by itself. A counter such as `17` or `math-17`, which any dataset
might use, counts only with the name of its source.
"""

import re
from collections.abc import Iterator, Mapping, Sequence

from mixkit.benchmarks.names import ORIGIN_FIELDS, is_id_field
from mixkit.corpus.batch import Strings

IdKey = tuple[int, str, str, str]
"""An item's number, its id, and the source and split that must come with it, if any."""

_USUAL_FIELDS = ("id", "task_id", "uid", "source_id", "metadata.id")
_COUNTING_WORDS = re.compile(
    r"[\W\d_]+|(?<![a-z])(?:id|idx|index|row|line|item|record|doc|document|page|chunk|shard|data|train|sample"
    r"|example|question|problem|task|[a-z]{1,2})(?![a-z])"
)
_PROPER_NAME = re.compile(r"^[A-Z][^/]*/|[a-z][A-Z]|[A-Za-z]\d+[A-Za-z]|[1-9]\d{5}|\d\D+\d+\D+\d")
"""What sets one word and a number apart from a counter: `Mbpp/2`, `gsm8k-2`, `Mercury_7175875`."""
_RANDOM = re.compile(r"(?=.{16})(?:.*?[1-9a-f]){12}")


def id_field(rows: Sequence[Mapping[str, str]]) -> str:
    """Choose the field that tells a file's rows apart, if it has one."""
    names = sorted(filter(is_id_field, rows[0] if rows else ()), key=lambda name: name.lower() != "id")
    return next((name for name in names if 2 * len({row.get(name) for row in rows}) > len(rows)), "")


def id_keys(rows: Sequence[Mapping[str, str]], field: str, first: int) -> Iterator[IdKey]:
    """Say what a training row must carry to be each of these items, which are numbered from `first`."""
    for item, row in enumerate(rows, first):
        value = row.get(field, "")
        source, dataset, split = (row.get(name, "") for name in ORIGIN_FIELDS)
        if _names_a_benchmark(value) or _RANDOM.match(value.lower()):
            yield item, value, "", ""
        elif value and (source or dataset):
            yield item, value, source or dataset, split


def _names_a_benchmark(value: str) -> bool:
    """Whether an id is more than a number behind one ordinary word."""
    words = _COUNTING_WORDS.sub(" ", value.lower()).split()
    if not words or not (len(value) >= 24 or any(map(str.isdigit, value))):
        return False
    return len(words) > 1 or len(value) >= 24 or bool(_PROPER_NAME.search(value))


class IdLookup:
    """Looks up the `fields` of training rows. The last three are `ORIGIN_FIELDS`, where a key needs them."""

    def __init__(self, eval_fields: Sequence[str], keys: Sequence[IdKey]) -> None:
        self.items: dict[bytes, list[tuple[int, bytes, bytes]]] = {}
        for item, *texts in keys:
            value, source, split = (text.encode(errors="replace") for text in texts)
            self.items.setdefault(value, []).append((item, source, split))
        origin = ORIGIN_FIELDS if any(source for *_, source, _ in keys) else ()
        self.fields = (*dict.fromkeys([*_USUAL_FIELDS, *eval_fields]), *origin) if keys else ()

    def find(self, ids: Strings) -> Iterator[tuple[int, int]]:
        """Give the document and the item for each id of a batch that is an eval row's."""
        if not self.items or self.items.keys().isdisjoint(ids.data.tobytes().split(b"\n")):
            return
        has_origin = self.fields[-1] == ORIGIN_FIELDS[-1]
        for document in range(len(ids.offsets) - 1):
            row = ids.data[ids.offsets[document] : ids.offsets[document + 1]].tobytes().split(b"\n")
            del row[len(self.fields) :]
            source, dataset, split = row[-3:] if has_origin else (b"", b"", b"")
            for value in set(row[:-3] if has_origin else row):
                for item, its_source, its_split in self.items.get(value, ()):
                    same_split = not split or its_split in (b"", split)
                    if not its_source or (its_source == (source or dataset) and same_split):
                        yield document, item
