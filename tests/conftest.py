import os
import socket
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from mixkit.cli import progress
from mixkit.cli.main import program
from mixkit.runtime import Runtime

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    """Every test runs in an empty folder, with its own `.mixkit/`."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def _no_progress_lines(monkeypatch):
    """A command's output does not depend on how fast the machine is."""
    monkeypatch.setattr(progress, "PIPE_SILENCE_S", float("inf"))


@pytest.fixture(autouse=True, scope="session")
def _no_downloads():
    """Task downloads go to a loopback port that is held open and never listens."""
    with socket.socket() as unanswered, pytest.MonkeyPatch.context() as patch:
        unanswered.bind(("127.0.0.1", 0))
        patch.setenv("MIXKIT_TASK_MIRROR", f"http://127.0.0.1:{unanswered.getsockname()[1]}")
        patch.setenv("no_proxy", "127.0.0.1")
        yield


@pytest.fixture
def runtime(tmp_path):
    with Runtime(tmp_path / ".mixkit", jobs=2) as running:
        yield running


@pytest.fixture
def cli():
    """Run a command; the result has `exit_code`, `stdout` and `stderr`."""
    return lambda *arguments: CliRunner().invoke(program, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="session")
def shared_data():
    """Public benchmarks and tables of runs, which are not part of the project."""
    folder = Path(os.environ.get("MIXKIT_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"needs the public data in {folder} (set MIXKIT_DATA)")
    return folder
