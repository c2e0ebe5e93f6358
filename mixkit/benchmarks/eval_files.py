"""Read the files of a benchmark as items. Tasks and the leak check both read through `EvalReader`."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, groupby, tee

from mixkit.benchmarks import bfcl, labels
from mixkit.benchmarks.items import Item, Record
from mixkit.benchmarks.names import is_within
from mixkit.benchmarks.plain_text import plain_items
from mixkit.benchmarks.row_parser import as_item
from mixkit.benchmarks.rows import question_rows, rows_in_text
from mixkit.benchmarks.sets import EvalFile, set_name
from mixkit.benchmarks.thinning import thinned
from mixkit.config import EvalSet
from mixkit.corpus import format_of, leaves, read_records
from mixkit.errors import MixkitError, suggest

_FOLDER_OF_ITEMS = 3


@dataclass(frozen=True)
class EvalReader:
    """Reads one eval set, and refuses one in which nothing could be looked for."""

    key: str
    settings: EvalSet
    files: list[EvalFile]
    _whole: dict[str, list[Item]] = field(default_factory=dict, init=False)
    """Each file's items, where the sample took them all, so that a small set is parsed once."""

    def items(self, file: EvalFile) -> Iterator[Item]:
        """Read a file's items, each with the text of its right answer where that can be told."""
        ahead, items = tee(self._unanswered(file))
        convention = self._stated_convention or labels.find_convention(ahead) or self._convention_of_set
        del ahead  # or it would keep every item
        has_text = False
        for item in labels.answered(items, convention):
            has_text = has_text or bool(item.fields)
            yield item
        if not has_text and file.path in self.settings.path and not self.only_answers(file):
            raise self._no_items(file.path)

    def sample(self, limit: int) -> tuple[list[Item], int]:
        """Take up to `limit` items from all through the set, with labels unread, and count them all."""
        rows, total = thinned(((file, row) for file in self.files for row in self.rows(file)), limit)
        records = (row for _, row in rows if self.settings.field and isinstance(row, dict))
        names = dict.fromkeys(name for record in records for name, _ in leaves(record))
        for wanted in self.settings.field:
            if rows and not any(is_within(name, wanted) for name in names):
                cause = f"no row of eval set {set_name(self.key)} has text in {wanted!r}."
                raise MixkitError(cause, suggest(wanted, names), path=self.settings.path[0])
        items = [self._item(file, row) for file, row in rows]
        if not any(item.fields for item in items):
            raise self._no_items(self.settings.path[0])
        if len(items) == total:
            self._whole.clear()
            for (file, _), item in zip(rows, items, strict=True):
                self._whole.setdefault(file.path, []).append(item)
        return items, total

    def rows(self, file: EvalFile) -> Iterator[Record | Item]:
        """Read one row for each item. Plain text has no rows, and comes as items."""
        if self.only_answers(file):
            return iter(())
        if format_of(file.path).is_plain:
            text = "".join(row["text"] for row in read_records(file.path))
            in_json = rows_in_text(text) if format_of(file.path).known else []
            return iter(in_json) if in_json else plain_items(file.path, text, self._file_is_item)
        rows = question_rows(file.path, among_others=file.path not in self.settings.path)
        answers = bfcl.other_half(file.path)
        return bfcl.with_answers(rows, answers) if answers in self._paths else rows

    def only_answers(self, file: EvalFile) -> bool:
        """Whether a file holds the answers to another file's questions, and is read with that one."""
        return bfcl.is_answer_file(file.path) and bfcl.other_half(file.path) in self._paths

    def _unanswered(self, file: EvalFile) -> Iterator[Item]:
        return (self._item(file, row) for row in self._whole.get(file.path) or self.rows(file))

    def _item(self, file: EvalFile, row: Record | Item) -> Item:
        if isinstance(row, Item):
            return row
        try:
            item = as_item(row, self.settings)
        except KeyError as error:
            cause = f"a row has no field {error.args[0]!r}, which the settings of {set_name(self.key)} name."
            raise MixkitError(cause, suggest(error.args[0], map(str, row)), path=file.path) from None
        is_call = bfcl.is_question_row(row) and not (self.settings.prompt or self.settings.answer)
        return bfcl.as_call(item, row) if is_call else item

    @property
    def _stated_convention(self) -> str | None:
        return {0: labels.FROM_0, 1: labels.FROM_1, None: None}[self.settings.first_index]

    @cached_property
    def _convention_of_set(self) -> str | None:
        return labels.find_convention(chain.from_iterable(map(self._unanswered, self.files)))

    @cached_property
    def _paths(self) -> set[str]:
        return {file.path for file in self.files}

    @cached_property
    def _file_is_item(self) -> bool:
        return sum(format_of(file.path).is_plain for file in self.files) >= _FOLDER_OF_ITEMS

    def _no_items(self, path: str) -> MixkitError:
        cause = f"eval set {set_name(self.key)} holds no items with text, so nothing could be looked for."
        return MixkitError(cause, "Correct its path, or download it again.", path=path)


def items_by_id(
    sets: Mapping[str, EvalSet], files: Sequence[EvalFile], ids: Collection[str]
) -> dict[str, Item]:
    """Read the items that have these ids, each of the form `SET:ROW`."""
    wanted = {each.rpartition(":")[0] for each in ids}
    found: dict[str, Item] = {}
    for key, group in groupby(files, lambda file: file.set):
        reader = EvalReader(key, sets[key], list(group))
        for file in (file for file in reader.files if file.id_prefix in wanted):
            named = ((f"{file.id_prefix}:{row}", item) for row, item in enumerate(reader.items(file)))
            found |= {name: item for name, item in named if name in ids}
    return found
