import json
import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mixkit.errors import MixkitError
from mixkit.search.report import RunRecord, open_report, read_report

REPORT = Path("report.jsonl")


def row(run, **changes):
    scored = {"metrics": {"loss": run / 3}, "score": run / 3, "weights": {"loss": 1.0}}
    return RunRecord(run, "ok", "propose", {"wéb\n": 0.25, "code": 0.75}, **scored | changes)


def append(*rows):
    with open_report(REPORT) as report:
        report.repair()
        for each in rows:
            report.append(each)


@given(st.floats(0, 1))
def test_a_report_cut_anywhere_is_completed_to_the_same_bytes(part):
    REPORT.unlink(missing_ok=True)
    rows = [row(run) for run in (1, 2, 3)]
    append(*rows)
    whole = REPORT.read_bytes()
    cut = whole[: round(part * len(whole))]
    REPORT.write_bytes(cut)
    kept = read_report(REPORT)
    assert kept == rows[: cut.count(b"\n") + whole[len(cut) :].startswith(b"\n")]
    append(*rows[len(kept) :])
    assert REPORT.read_bytes() == whole


@pytest.mark.parametrize("tail", [b'{"run": 3, "status": "o', b"\0" * 50, b'{"format": "mix\n'])
def test_a_torn_last_line_never_swallows_the_next_row(tail):
    append(row(1))
    REPORT.write_bytes(REPORT.read_bytes() + tail)
    append(row(2))
    assert [json.loads(line)["run"] for line in REPORT.read_text().splitlines()] == [1, 2]


def test_a_report_saved_by_an_editor_reads_the_same():
    append(row(1), row(2))
    REPORT.write_bytes(b"\xef\xbb\xbf" + REPORT.read_bytes().replace(b"\n", b"\r\n\r\n"))
    append(row(3))
    assert read_report(REPORT) == [row(1), row(2), row(3)]


@pytest.mark.parametrize(
    "content", [b"my notes", b'{"text": "a document"}\n', b'{"text": "cut', b"\x1f\x8b\xff\n"]
)
def test_another_kind_of_file_is_left_alone(content):
    REPORT.write_bytes(content)
    with pytest.raises(MixkitError, match="not a search's log"):
        append(row(1))
    assert REPORT.read_bytes() == content


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"run": 2,', '"run": 2', "line 2: not a row"),
        ('"run": 2,', '"run": 1,', "run 1 is there twice"),
        ('"version": 2, "run": 2', '"version": 3, "run": 2', "Upgrade mixkit"),
        ('"score": 1.0', '"score": NaN', "line 3: not a row"),
        ('"score": 1.0', '"score": null', "lacks its score"),
    ],
)
def test_damage_that_no_crash_explains_is_refused(old, new, message):
    append(row(1), row(2), row(3))
    REPORT.write_text(damaged := REPORT.read_text().replace(old, new))
    with pytest.raises(MixkitError, match=message):
        append(row(4))
    assert REPORT.read_text() == damaged


def test_one_search_writes_a_report_at_a_time():
    with open_report(REPORT) as report:
        with pytest.raises(MixkitError, match="another search"):
            append(row(2))
        report.append(row(1))
    append(row(2))
    assert len(read_report(REPORT)) == 2


def test_a_search_that_records_nothing_leaves_no_file():
    append()
    assert not REPORT.exists()


def test_a_pipe_is_refused_without_waiting():
    os.mkfifo(REPORT)
    with pytest.raises(MixkitError, match="not a regular file"):
        append(row(1))
