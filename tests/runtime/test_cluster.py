"""A real Dask scheduler with two worker processes, all on loopback."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import time
from contextlib import ExitStack, chdir, contextmanager
from pathlib import Path

import psutil
import pytest

from mixkit.errors import MixkitError
from mixkit.runtime import Runtime

distributed = pytest.importorskip("distributed")

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
PIPELINE = (
    ("anchors", "--window", "50kB", "--json"),
    ("build-arm", "--price", "uniform", "--size", "300kB", "--eval", "../task.jsonl", "--out", "arm"),
    ("search", "--task", "t=../task.jsonl", "--proxy-runs", "4", "--proxy-steps", "20"),
)


@contextmanager
def process(*command):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as started:
        try:
            yield started
        finally:
            started.kill()


def until(condition):
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline, "the cluster did not get there"
        time.sleep(0.02)
    return value


class Cluster:
    def __init__(self, stack, folder):
        self.stack, self.folder = stack, folder
        card = folder / "scheduler.json"
        command = (sys.executable, "-m", "distributed.cli.dask_scheduler", *LOOPBACK, "--port", "0")
        stack.enter_context(process(*command, "--scheduler-file", card))
        until(lambda: card.exists() and card.read_text().rstrip().endswith("}"))
        self.address = json.loads(card.read_text())["address"]
        self.client = stack.enter_context(distributed.Client(self.address, set_as_default=False))

    def start_worker(self, *options, prefix=()):
        command = (sys.executable, "-m", "distributed.cli.dask_worker", self.address, *LOOPBACK, "--no-nanny")
        with chdir(self.folder):
            self.stack.enter_context(process(*prefix, *command, "--nthreads", "1", *options))

    def fill(self):
        for _ in range(2 - len(self.client.nthreads())):
            self.start_worker()
        self.client.wait_for_workers(2, timeout=120)

    def kill(self, pid):
        workers = len(self.client.nthreads())
        psutil.Process(pid).kill()
        until(lambda: len(self.client.nthreads()) < workers)


@pytest.fixture(scope="module")
def _running(tmp_path_factory):
    with ExitStack() as stack:
        yield Cluster(stack, tmp_path_factory.mktemp("cluster"))


@pytest.fixture
def cluster(_running):
    _running.fill()
    return _running


@pytest.fixture
def corpora(tmp_path):
    """Flags for two domains of real code, one plain and one JSONL, with a task that leaks into the second."""
    modules = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))[:60]
    texts = [module.read_text(encoding="utf-8")[:20_000] for module in modules]
    item = {
        "prompt": "How many herons wade past the old mill when nine leave at dusk?",
        "answer": "Seven stay.",
    }
    Path("plain").mkdir()
    for number, text in enumerate(texts[:30]):
        Path(f"plain/{number}.txt").write_text(text, encoding="utf-8")
    Path("rows.jsonl").write_text(
        "".join(f"{json.dumps({'text': t})}\n" for t in [*texts[30:], item["prompt"]])
    )
    Path("task.jsonl").write_text(json.dumps(item))
    return ("--corpus", f"plain={tmp_path}/plain", "--corpus", f"rows={tmp_path}/rows.jsonl")


def test_results_equal_the_local_ones_byte_for_byte(cli, cluster, corpora):
    def outputs(*where):
        shutil.rmtree("work", ignore_errors=True)
        Path("work").mkdir()
        with chdir("work"):
            results = [cli(*step, *corpora, *where) for step in PIPELINE]
            results.append(cli("verify", "arm", "--json", *where))
            assert [result.exit_code for result in results] == [0] * 4, [result.stderr for result in results]
            files = [path for path in Path().rglob("*") if path.is_file() and path.parts[0] != ".mixkit"]
            return results[0].stdout, results[-1].stdout, {path: path.read_bytes() for path in files}

    time.sleep(0.05)  # until the files' times can key a cache
    local = outputs("--jobs", 1)
    assert Path("automix-report.jsonl") in local[2]
    assert outputs("--jobs", 3) == local
    with distributed.get_task_stream(cluster.client) as stream:
        assert outputs("--cluster", cluster.address) == local
    assert len({task["worker"] for task in stream.data}) == 2


@pytest.mark.parametrize("trainer", ["nanochat", "megatron"])
def test_a_stream_has_the_same_bytes_as_a_local_one(trainer, cli, cluster, corpora):
    def built(folder, *where):
        Path(folder).mkdir()
        with chdir(folder):
            flags = ("--price=uniform", "--tokens=300k", "--tokenizer=bytes", "--eval=../task.jsonl")
            result = cli("build-arm", *corpora, *flags, "--for", trainer, "--out=arm", *where)
            assert result.exit_code == 0, result.stderr
            return {path: path.read_bytes() for path in Path().glob("arm*/*")}

    assert built("there", "--cluster", cluster.address) == built("here") != {}


def test_labels_give_the_same_arm_as_locally(cli, cluster, corpora):
    def built(folder, *where):
        Path(folder).mkdir()
        with chdir(folder):
            flags = ("--corpus=rows=../scored.jsonl", "--split-by=rows=score:q2", "--where=rows=score > 0")
            result = cli("build-arm", *flags, "--price=uniform", "--size=100kB", "--out=arm", *where)
            assert result.exit_code == 0, result.stderr
            return {path: path.read_bytes() for path in Path().glob("arm/*/*")}

    rows = map(json.loads, Path("rows.jsonl").read_text().splitlines())
    Path("scored.jsonl").write_text(
        "".join(f"{json.dumps(row | {'score': i % 7})}\n" for i, row in enumerate(rows))
    )
    assert built("there", "--cluster", cluster.address) == built("here") != {}


def test_a_shared_value_reaches_each_worker_once(cluster, tmp_path):
    class Index:
        def __init__(self, arrivals):
            self.arrivals = arrivals

        def __setstate__(self, state):
            vars(self).update(state)
            with open(self.arrivals, "a") as arrivals:
                print(os.getpid(), file=arrivals)

    index = Index(str(tmp_path / "arrivals"))
    with Runtime(cluster=cluster.address) as runtime:
        for _ in range(2):
            pids = runtime.map(lambda *_: time.sleep(0.02) or os.getpid(), range(20), index, label="pids")
    arrivals = Path("arrivals").read_text().split()
    assert [arrivals.count(str(pid)) for pid in set(pids)] == [1, 1]


def test_a_worker_killed_in_mid_scan_loses_nothing(cli, cluster, corpora, tmp_path):
    class DieInFirstScan(distributed.WorkerPlugin):
        name = "die"

        def transition(self, key, start, finish, **_):
            if finish == "executing" and self.scanning():
                try:
                    os.mkdir(tmp_path / "died")
                except FileExistsError:
                    return
                os.kill(os.getpid(), 9)

        def scanning(self):
            from mixkit.runtime.cluster import _shared

            return any(hasattr(value, "inspect") for value in _shared.values())

    Path("tree").mkdir()
    Path("tree/plain").mkdir()
    for source in (*Path("plain").iterdir(), Path("rows.jsonl")):
        Path("tree/plain", source.name).symlink_to(source.absolute())
    verify = ("verify", "tree", "--eval", "task.jsonl", "--json")
    cluster.client.register_plugin(DieInFirstScan())
    remote = cli(*verify, "--cluster", cluster.address)
    cluster.client.unregister_worker_plugin("die")
    assert len(cluster.client.nthreads()) == 1
    shutil.rmtree(".mixkit")
    assert (remote.exit_code, remote.stdout) == (1, cli(*verify).stdout)
    assert json.loads(remote.stdout)["leaked_ids"] == ["task:0"]


def test_a_worker_killed_in_mid_run_loses_nothing(cluster, corpora, tmp_path):
    Path("train.py").write_text(
        "import json, os, pathlib, sys, time\n"
        "stalled = pathlib.Path(sys.argv[1])\n"
        "if not stalled.exists():\n"
        "    stalled.write_text(str(os.getpid()))\n"
        "    time.sleep(200)\n"
        "pathlib.Path(sys.argv[2]).write_text(json.dumps({'loss': len(os.listdir(sys.argv[3]))}))\n"
    )
    stalled = tmp_path / "stalled"
    trainer = f"{sys.executable} {tmp_path}/train.py {stalled} {{out}} {{arm}}"
    search = ("search", *corpora, "--trainer", trainer, "--proxy-runs", "3", "--proxy-steps", "20")
    with process(sys.executable, "-m", "mixkit", *search, "--cluster", cluster.address) as searching:
        first = psutil.Process(int(until(lambda: stalled.exists() and stalled.read_text())))
        (host,) = {parent.pid for parent in first.parents()} & set(cluster.client.run(os.getpid).values())
        cluster.kill(host)
        assert searching.wait(200) == 0
    rows = [json.loads(line) for line in Path("automix-report.jsonl").read_text().splitlines()]
    assert [(row["run"], row["status"]) for row in rows] == [(1, "ok"), (2, "ok"), (3, "ok")]
    assert not first.is_running() or first.status() == psutil.STATUS_ZOMBIE


def test_runs_that_ask_for_a_gpu_go_to_the_worker_that_has_one(cluster):
    with Runtime(cluster=cluster.address) as runtime:
        with pytest.raises(MixkitError, match="--resources GPU=1"):
            runtime.workers.executor(gpus=1)
        others = set(cluster.client.run(os.getpid).values())
        cluster.start_worker("--resources", "GPU=1")
        cluster.client.wait_for_workers(3, timeout=120)
        executor = runtime.workers.executor(gpus=1)
        (pid,) = {future.result() for future in [executor.submit(os.getpid) for _ in range(12)]}
    assert pid not in others
    cluster.kill(pid)


def test_a_worker_that_cannot_see_the_files_is_named(cli, corpora, tmp_path):
    hide = ("unshare", "-rm", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', str(tmp_path / "plain"))
    if not shutil.which("unshare") or subprocess.run([*hide, "true"], check=False).returncode:
        pytest.skip("needs a mount namespace, to hide a folder from one process")
    with ExitStack() as stack:
        blind = Cluster(stack, tmp_path)
        blind.start_worker(prefix=hide)
        for command in (("anchors", *corpora), ("verify", "plain")):
            result = cli(*command, "--cluster", blind.address)
            assert result.exit_code == 2
            assert "cannot see this file" in result.stderr
            assert str(tmp_path / "plain") in result.stderr
