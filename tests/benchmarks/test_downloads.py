import hashlib
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from mixkit.benchmarks.downloads import BENCHMARKS, MIRROR_VARIABLE, Pinned, fetch, task_paths
from mixkit.config import Task
from mixkit.errors import MixkitError

CONTENT = b'{"prompt": "2 + 2", "answer": "4"}\n'
PINNED = Pinned("sums.jsonl", "owner/sums.jsonl", hashlib.sha256(CONTENT).hexdigest())


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A loopback server for the files in `folder`, which lists what it was asked for."""
    folder, asked = tmp_path / "served", []
    (folder / "owner").mkdir(parents=True)
    (folder / PINNED.source).write_bytes(CONTENT)

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *details):
            asked.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        monkeypatch.setenv(MIRROR_VARIABLE, f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield SimpleNamespace(folder=folder, asked=asked, server=server)
        server.shutdown()


def test_a_file_is_downloaded_once(mirror, tmp_path):
    assert fetch("sums", PINNED, tmp_path / "tasks").read_bytes() == CONTENT
    fetch("sums", PINNED, tmp_path / "tasks")
    assert mirror.asked == ["/owner/sums.jsonl"]


def test_a_damaged_download_is_fetched_again(mirror, tmp_path):
    fetch("sums", PINNED, tmp_path / "tasks").write_bytes(CONTENT[:-3])
    assert fetch("sums", PINNED, tmp_path / "tasks").read_bytes() == CONTENT


def test_other_content_is_refused_and_not_kept(mirror, tmp_path):
    (mirror.folder / PINNED.source).write_text("<html>Sign in</html>")
    with pytest.raises(MixkitError, match=f"SHA-256.*{PINNED.sha256}.*'sums': 'PATH'"):
        fetch("sums", PINNED, tmp_path / "tasks")
    assert not (tmp_path / "tasks").exists()


def test_a_missing_file_shows_the_path_form(mirror, tmp_path):
    with pytest.raises(MixkitError, match=r"404.*'gsm8k': 'PATH'"):
        task_paths("gsm8k", Task(), tmp_path)


def test_offline_shows_the_path_form(mirror, tmp_path):
    mirror.server.shutdown()
    mirror.server.server_close()
    with pytest.raises(MixkitError, match="'HumanEval': 'PATH'"):
        task_paths("HumanEval", Task(), tmp_path)


@pytest.mark.parametrize("name", BENCHMARKS)
def test_the_pins_are_those_of_the_published_files(name, mirror, shared_data, tmp_path):
    for pinned in BENCHMARKS[name]:
        (mirror.folder / pinned.source).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(shared_data / "tasks" / pinned.name, mirror.folder / pinned.source)
    paths = task_paths(name, Task(), tmp_path)
    assert paths == task_paths(name, Task(paths[0]), tmp_path)
    assert len(mirror.asked) == len(paths)


def test_a_task_that_is_no_benchmark_has_no_files(mirror, tmp_path):
    assert task_paths("accuracy", Task(), tmp_path) == ()
    assert mirror.asked == []
