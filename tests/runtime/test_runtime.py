import os
import shutil
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mixkit
from mixkit.runtime import Memo, Runtime, Stamp

SQUARES = Memo("squares", int)


def square(number, calls):
    calls.append(number)
    return number * number


def squares(numbers, memo=SQUARES):
    """The results, and the numbers that had to be computed."""
    calls = []
    with Runtime() as runtime:
        return runtime.map(square, numbers, calls, label="squares", memo=memo), sorted(calls)


@given(st.lists(st.integers(0, 20_000_000)), st.integers(1, 4))
def test_results_keep_their_order_however_they_are_bundled(numbers, jobs):
    with Runtime(jobs=jobs) as runtime:
        assert runtime.map(square, numbers, [], label="squares", cost=int) == [n * n for n in numbers]


def test_only_new_items_are_computed():
    squares([1, 2])
    assert squares([2, 3, 1]) == ([4, 9, 1], [3])
    assert squares([1], Memo("other settings", int)) == ([1], [1])


def test_a_result_that_may_not_hold_is_not_kept():
    memo = Memo("even", int, keep=lambda result: result % 2 == 0)
    squares([1, 2], memo)
    assert squares([1, 2], memo) == ([1, 4], [1])


def test_names_that_are_not_utf_8_are_cached_too(runtime):
    memo, name = Memo("names", str), os.fsdecode(b"caf\xe9")
    runtime.cache.put(memo, [(name, name)])
    assert runtime.cache.get(memo, [name, None, "other"]) == [name, None, None]


def test_interrupted_work_resumes():
    def fail_last(number):
        if number == 49:
            raise KeyboardInterrupt
        return number * number

    with Runtime(jobs=1) as runtime, pytest.raises(KeyboardInterrupt):
        runtime.map(fail_last, range(50), label="squares", memo=SQUARES)
    results, calls = squares(range(50))
    assert results == [n * n for n in range(50)]
    assert 49 in calls
    assert len(calls) <= 3


@given(st.lists(st.tuples(st.integers(0, 10**6), st.integers(0, 255)), min_size=1, max_size=300))
def test_a_damaged_cache_never_changes_a_result(damage):
    path = Path(".mixkit/cache.sqlite")
    path.unlink(missing_ok=True)
    expected, _ = squares(range(150))
    content = bytearray(path.read_bytes())
    for place, byte in damage:
        content[place % len(content)] = byte
    path.write_bytes(content)
    assert squares(range(150))[0] == expected


def test_an_edited_entry_is_computed_again():
    squares([3])
    with sqlite3.connect(".mixkit/cache.sqlite") as database:
        database.execute("UPDATE pages SET content = replace(content, ':9', ':8')")
    assert squares([3]) == ([9], [3])


def test_a_cache_that_is_no_database_heals():
    Path(".mixkit").mkdir()
    Path(".mixkit/cache.sqlite").write_text("not a database" * 100)
    squares([3])
    assert squares([3]) == ([9], [])


def test_a_cache_that_cannot_be_written_only_costs_time():
    Path(".mixkit").touch()
    assert squares([3]) == squares([3]) == ([9], [3])


def test_only_unused_entries_are_forgotten(runtime):
    squares([1])
    squares([2])
    with sqlite3.connect(runtime.cache.path) as database:
        database.execute("UPDATE uses SET day = day - 40")
    squares([1])
    assert runtime.cache.forget(30)[0] == 1
    assert squares([1, 2])[1] == [2]


def test_an_edit_that_restores_size_and_time_changes_the_key():
    def key():
        while not (found := Stamp.of(path.stat()).key):
            time.sleep(0.01)
        return found

    path = Path("file")
    path.write_text("one")
    before, status = key(), path.stat()
    path.write_text("two")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert key() != before


def test_a_cached_result_does_not_outlive_the_code_that_made_it(tmp_path):
    shutil.copytree(Path(mixkit.__file__).parent, "mixkit", ignore=shutil.ignore_patterns("__pycache__"))
    script = (
        "import os; from mixkit.runtime import Memo, Runtime\n"
        "runtime = Runtime()\n"
        "print(runtime.map(lambda _: os.getpid(), [0], label='', memo=Memo('', int)))"
    )

    def result():
        return subprocess.check_output([sys.executable, "-c", script])

    first = result()
    assert result() == first
    with open("mixkit/units.py", "a") as source:
        source.write("LATER = True\n")
    assert result() != first


def test_the_library_leaves_the_allocator_alone():
    script = (
        "import sys; calls = []\n"
        "sys.addaudithook(lambda event, args: event == 'ctypes.dlsym' and calls.append(args[1]))\n"
        "import mixkit.ngram.model, mixkit.api.search; assert 'mallopt' not in calls"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
