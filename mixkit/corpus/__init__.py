"""Turn files into documents. This is the only code that knows a format.

Positions are text offsets: bytes into a file's text, after decompression and extraction.
"""

from mixkit.corpus.batch import Batch, Positions, Span, Strings, merged
from mixkit.corpus.cutting.cuts import TextUnits, boundaries
from mixkit.corpus.cutting.pieces import Piece, converted_options, write_pieces, write_rows
from mixkit.corpus.discovery.cautions import Caution
from mixkit.corpus.discovery.field_sample import FieldSample
from mixkit.corpus.discovery.listing import Listing, list_domains, reopen, split_domains
from mixkit.corpus.discovery.non_data import clutter, not_data
from mixkit.corpus.discovery.read_options import detect_read_options
from mixkit.corpus.discovery.walking import LeftOut, expand
from mixkit.corpus.files import Format, Problem, ReadOptions, SourceFile, Unreadable, refuse
from mixkit.corpus.formats.problems import require_unchanged
from mixkit.corpus.formats.registry import accepts, format_of
from mixkit.corpus.formats.strict_json import LooseRows
from mixkit.corpus.formats.token_layouts import TokenFormat, is_token_index, write_tokens
from mixkit.corpus.formats.tokens import token_counts
from mixkit.corpus.names import is_metadata, leaves
from mixkit.corpus.ranges import read_slice, read_text
from mixkit.corpus.reader import (
    Partition,
    options_for_everything,
    partitions_of,
    read,
    read_records,
    rows_on_lines,
    source_file,
)
from mixkit.corpus.sample.estimates import FileSize, sum_sizes
from mixkit.corpus.sample.text_ranges import read_ranges, seekable
from mixkit.corpus.scanning.file_scan import FileScan
from mixkit.corpus.scanning.matches import Match, Matcher
from mixkit.corpus.scanning.scans import scan
from mixkit.corpus.scanning.small_files import scan_small_files
from mixkit.corpus.summary import DomainSummary, size_domains, summarize
from mixkit.corpus.tokenizer import BYTE_TOKENIZER, Tokenizer, load_tokenizer

__all__ = [
    "BYTE_TOKENIZER",
    "Batch",
    "Caution",
    "DomainSummary",
    "FieldSample",
    "FileScan",
    "FileSize",
    "Format",
    "LeftOut",
    "Listing",
    "LooseRows",
    "Match",
    "Matcher",
    "Partition",
    "Piece",
    "Positions",
    "Problem",
    "ReadOptions",
    "SourceFile",
    "Span",
    "Strings",
    "TextUnits",
    "TokenFormat",
    "Tokenizer",
    "Unreadable",
    "accepts",
    "boundaries",
    "clutter",
    "converted_options",
    "detect_read_options",
    "expand",
    "format_of",
    "is_metadata",
    "is_token_index",
    "leaves",
    "list_domains",
    "load_tokenizer",
    "merged",
    "not_data",
    "options_for_everything",
    "partitions_of",
    "read",
    "read_ranges",
    "read_records",
    "read_slice",
    "read_text",
    "refuse",
    "reopen",
    "require_unchanged",
    "rows_on_lines",
    "scan",
    "scan_small_files",
    "seekable",
    "size_domains",
    "source_file",
    "split_domains",
    "sum_sizes",
    "summarize",
    "token_counts",
    "write_pieces",
    "write_rows",
    "write_tokens",
]
