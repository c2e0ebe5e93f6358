"""The id field that holds a row's other strings."""

import pytest

from mixkit.corpus import ReadOptions, read, source_file
from mixkit.corpus.names import OTHER_FIELDS
from tests.benchmarks.test_layouts import save


@pytest.mark.parametrize("ending", [".jsonl", ".json", ".parquet", ".csv"])
@pytest.mark.parametrize("guessed", [False, True])
def test_the_other_strings_of_a_row_come_only_beside_a_guessed_field(ending, guessed):
    more = "deep" if ending == ".csv" else {"n": 7, "list": [{"key": "deep"}]}
    rows = [{"note": "one\ntwo", "text": "Page.", "more": more}, {"note": "", "text": "Next.", "more": None}]
    (batch,) = read(source_file(save(f"rows{ending}", rows), ReadOptions(("text",), guessed)), [OTHER_FIELDS])
    assert batch.data.tobytes() == b"Page.\nNext.\n"
    assert batch.ids.data.tobytes() == b"one two deep" * guessed + b"\n\n"
