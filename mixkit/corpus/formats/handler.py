"""Define what a format must provide. Every handler passes tests/corpus/test_format_contract.py."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import IO, Any, NamedTuple

import numpy as np

from mixkit.corpus.batch import Batch, Positions, Span, Strings
from mixkit.corpus.files import SourceFile
from mixkit.corpus.names import TEXT_FIELD, Fields, Record
from mixkit.errors import MixkitError


class RowGroup(NamedTuple):
    """Rows that a file's own index lists, and that can be read without those before them."""

    on_disk: int
    rows: int
    text_bytes: int
    """An estimate."""
    stored_bytes: int


class RowSample(NamedTuple):
    """Some rows of a file, as the bytes that each dotted name holds in each row."""

    rows: int
    stored_bytes: int
    sizes: dict[str, Positions]
    not_text: set[str]
    """The names that hold numbers or binary data."""
    nested: set[str]


class JoinedFiles(NamedTuple):
    """Many small files read into one batch."""

    batch: Batch
    bounds: Positions
    """The index of each file's first document, and then the number of documents."""
    empty: Positions
    stored_bytes: Sequence[int]
    loose: Sequence[int] = ()
    """The files with rows that are not strict JSON."""


class Writer(ABC):
    """Writes one new file of a format."""

    def __init__(self, out: IO[bytes]) -> None:
        self.out = out

    @abstractmethod
    def copy(self, batch: Batch, span: Span, fields: Fields) -> None:
        """Copy a span of a batch that was read from this format. Rows keep their other fields."""

    @abstractmethod
    def add_texts(self, texts: Sequence[str], field: str) -> None:
        """Write each text as a row with one field."""

    def add_rows(self, rows: Any) -> None:
        """Write a record batch that has a column `text`. A format without columns keeps only that."""
        self.add_texts(rows[TEXT_FIELD].to_pylist(), TEXT_FIELD)

    def finish(self) -> None:  # noqa: B027
        """Write whatever was held back."""


class FormatHandler(ABC):
    """Reads and writes one format. Every command imports its module, so it imports heavy libraries late.

    The methods that are not abstract are short cuts, which a format may do without.
    """

    name: str
    endings: tuple[str, ...]
    """In lower case and without the dot, the usual one first."""
    signature: str | None = None
    """For a binary format, its name in `signatures.py`. Such a file is never compressed as a whole."""
    is_plain = False
    """Whether a file is one document, and not rows."""
    holds_tokens = False
    """Whether a file holds token ids, which only their tokenizer turns into text."""
    is_linkable = True
    """Whether a trainer can take the text from such a file. If not, arms hold it as JSON Lines."""
    has_schema = False
    """Whether any one row shows all the fields."""
    has_types = True
    """Whether a number is told from a string."""
    has_index = False
    """Whether `row_groups` lists a file's rows."""
    may_be_one_value = False
    """Whether a file of one row may be settings, or a wrapper around the real rows."""
    read_cost = 0
    """How many times slower than JSON Lines a byte on disk is to read, if it is slower."""
    sampled_files = 128
    """How many of a domain's files are sampled to choose its fields."""
    datasets_builder: str | None = None
    datatrove_reader: str | None = None

    @abstractmethod
    def batches(self, file: SourceFile, on_disk: Span | None, id_fields: Sequence[str]) -> Iterator[Batch]:
        """Read a file's text, or raise `Unreadable`. Each `start` is 0, and rows count from `on_disk`.

        `on_disk` is a range of a file that `can_seek`. Ranges that tile the file share out its rows.
        """

    @abstractmethod
    def records(self, file: SourceFile) -> Iterator[Record]:
        """Read each row with all its fields."""

    @abstractmethod
    def sample_rows(self, file: SourceFile, named: Fields) -> Iterator[RowSample]:
        """Sample the sizes of the fields. The sample may grow in search of a `named` one that it lacks."""

    @abstractmethod
    def writer(self, out: IO[bytes]) -> Writer:
        """Start a new file."""

    def batches_to_copy(self, file: SourceFile, on_disk: Span | None) -> Iterator[Batch]:
        """Read batches that `Writer.copy` can take."""
        return self.batches(file, on_disk, ())

    def batches_with(self, file: SourceFile, on_disk: Span | None, names: Fields) -> Iterator[Batch]:
        """Read batches in which `columns` can find these dotted names."""
        return self.batches(file, on_disk, ())

    def columns(self, file: SourceFile, batch: Batch, names: Fields) -> dict[str, list[Any]]:
        """Give each document's value under the starts of these dotted names that the rows have."""
        return {}

    def places(self, batch: Batch) -> Positions:
        """Give each document's place among the batch's records, of which those without text are some."""
        return batch.rows - 1 - (batch.rows_read - len(batch.rows) - batch.empty)

    def join_rows(self, stored: Sequence[Any]) -> Any:
        """Join the `stored_rows` of batches to copy."""
        return None

    def take_rows(self, stored: Any, chosen: Positions) -> Any:
        """Take some of the `stored_rows` of a batch to copy."""
        return None

    def other_inputs(self, file: SourceFile) -> str | None:
        """Return a cache key for what else the text depends on, or None where nothing may be cached yet."""
        return ""

    def rows_are_lines(self, file: SourceFile) -> bool:
        """Say whether each row is one line, and `Batch.rows` holds line numbers."""
        return False

    def can_seek(self, file: SourceFile) -> bool:
        """Say whether reading can start in the middle of the file."""
        return not file.format.compression and (self.is_plain or self.has_index or self.rows_are_lines(file))

    def row_groups(self, file: SourceFile) -> list[RowGroup]:
        """Read the index of a format that `has_index`."""
        return []

    def seems_to_hold(self, file: SourceFile, fields: Fields) -> bool:
        """Say, far sooner than a sample could, whether the text is in all these fields. False if unsure."""
        return False

    def rare_fields(self, file: SourceFile, absent: Fields) -> set[str]:
        """Find which of these fields, which a sample lacks, some row has text in. A schema hides none."""
        return set()

    def can_join(self, file: SourceFile) -> bool:
        """Say whether `join` can take the file, if it is small."""
        return False

    def join(self, like: SourceFile, contents: list[bytes], id_fields: Sequence[str]) -> JoinedFiles | None:
        """Read the decompressed contents of small files at once, each as the file `like` would be read.

        It may stop before the last file, or raise `Unreadable`. The rest are then read one by one.
        """
        return None


class TextRowsHandler(FormatHandler):
    """A format whose rows are only text, and which is not linkable. It needs only `batches`."""

    is_linkable = False
    has_schema = True

    def records(self, file: SourceFile) -> Iterator[Record]:
        for batch in self.batches(file, None, ()):
            yield from ({TEXT_FIELD: text} for text in Strings(batch.data, batch.offsets).texts())

    def columns(self, file: SourceFile, batch: Batch, names: Fields) -> dict[str, list[Any]]:
        return {TEXT_FIELD: Strings(batch.data, batch.offsets).texts()} if TEXT_FIELD in names else {}

    def sample_rows(self, file: SourceFile, named: Fields) -> Iterator[RowSample]:
        for batch in islice(self.batches(file, None, ()), 1):
            sizes = {TEXT_FIELD: np.diff(batch.offsets)}
            yield RowSample(len(batch.rows), batch.stored_bytes, sizes, set(), set())

    def writer(self, out: IO[bytes]) -> Writer:
        cause = f"mixkit does not write text as .{self.endings[0]} files."
        raise MixkitError(cause, "Use a name that ends in .jsonl, .parquet or .txt.")
