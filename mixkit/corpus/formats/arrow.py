"""Read and write Arrow IPC files: the stream that `datasets` saves, and the file with a footer."""

from typing import IO, Any

from mixkit.corpus.batch import Span
from mixkit.corpus.files import SourceFile
from mixkit.corpus.formats.tables import TableHandler, Tables, open_binary

_FILE_MARKER, _STREAM_END = b"ARROW1", b"\xff\xff\xff\xff\0\0\0\0"


class Arrow(TableHandler):
    """Record batches one after another."""

    name = signature = datasets_builder = "arrow"
    endings = ("arrow", "feather")

    def tables(self, file: SourceFile, on_disk: Span | None = None) -> Tables:
        import pyarrow as pa

        from mixkit.corpus.formats.columns import without_views

        with open_binary(file, "Arrow's end marker", _last_bytes) as source:
            has_footer = source.read(len(_FILE_MARKER)) == _FILE_MARKER
            source.seek(0)
            reader = (pa.ipc.open_file if has_footer else pa.ipc.open_stream)(source)
            tables = map(reader.get_batch, range(reader.num_record_batches)) if has_footer else reader
            passed = 0
            for number, table in enumerate(tables, 1):
                table.validate(full=True)
                reached = source.size() * number // reader.num_record_batches if has_footer else source.tell()
                yield without_views(table), reached - passed
                passed = reached

    def table_writer(self, out: IO[bytes], schema: Any) -> Any:
        import pyarrow as pa

        return pa.ipc.new_stream(out, schema)


def _last_bytes(head: bytes) -> bytes:
    return _FILE_MARKER if head.startswith(_FILE_MARKER) else _STREAM_END
